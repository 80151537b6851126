from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Barrier

import httpx
import pytest

from narrative.web.review import people
from narrative.web.review.export import final_causes, history
from tests.web.review.studies import form

pytestmark = pytest.mark.slow


def test_killing_the_server_under_twenty_reviewers_loses_and_duplicates_nothing(
    study, place, serve
):
    store = study(size=50)
    tokens = people.add(store, [f"R{number}" for number in range(20)])
    confirmed, unanswered = [], {}
    together, saves = Barrier(20), count(1)

    def work(name, url, process=None):
        with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
            client.get(f"/enter/{tokens[name]}")
            together.wait(120)
            try:
                while True:
                    if name not in unanswered:  # else send it again, as a reload would
                        path = client.get("/next").headers["location"]
                        if "done" in path:
                            return
                        unanswered[name] = path, form(client.get(path), cause="Stroke")
                    path, fields = unanswered[name]
                    assert client.post(path, data=fields).status_code == 303
                    confirmed.append((f"VA-{int(path.rpartition('/')[2]):03}", name))
                    del unanswered[name]
                    if process and next(saves) == 30:
                        process.kill()
            except httpx.TransportError:
                assert process, "the second server is never killed"

    def kept():
        return sorted(history(store)[["id", "reviewer"]].itertuples(index=False, name=None))

    with ThreadPoolExecutor(20) as pool:
        process, url = serve(place)
        list(pool.map(lambda name: work(name, url, process), tokens))
        assert process.wait() == -9
        assert 30 <= len(confirmed) < 100
        second, url = serve(place)
        assert set(confirmed) <= set(kept())
        list(pool.map(lambda name: work(name, url), tokens))
    assert kept() == sorted(confirmed) and len(set(confirmed)) == 100
    assert len(final_causes(store)) == 50

    second.terminate()
    log = "".join(server.stdout.read() for server in (process, second))
    assert not any(secret in log for secret in [*tokens.values(), "paralysis", "VA-0"])
