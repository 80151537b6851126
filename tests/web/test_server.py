import socket

import pytest
from fastapi import FastAPI

from narrative.runtime.errors import InputError
from narrative.web.server import Address, run


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "::1"])
def test_loopback_needs_no_authentication(host):
    address = Address(host)
    address.check(authenticated=False)
    assert address.names == (host.replace("::1", "[::1]"),)


@pytest.mark.parametrize(
    "address", [Address("0.0.0.0"), Address("clinic.test"), Address(aliases=("clinic.test",))]
)
def test_any_other_address_needs_authentication(address):
    with pytest.raises(InputError, match="no authentication"):
        address.check(authenticated=False)


@pytest.mark.parametrize("aliases", [(), ("*",), ("http://clinic.test",), ("clinic.test:80",)])
def test_all_interfaces_need_a_plain_host_name(aliases):
    with pytest.raises(InputError, match="name or address"):
        Address("0.0.0.0", aliases=aliases).check(authenticated=True)


def test_a_busy_port_is_a_clear_error():
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(InputError, match="`port`"):
        run(FastAPI(), Address(port=busy.getsockname()[1]), authenticated=False)


def test_a_bad_certificate_is_a_clear_error(tmp_path):
    (tmp_path / "bad.pem").write_text("nothing")
    with pytest.raises(InputError, match="PEM"):
        run(FastAPI(), Address(port=0, certificate=tmp_path / "bad.pem"), authenticated=False)
