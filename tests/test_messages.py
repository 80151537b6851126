"""Python and HTTP callers have no flags, so only the command line may name one."""

import ast
import re

from tests.conftest import ROOT

FLAG = re.compile(r"(?<![\w-])--[a-z][\w-]*")
# A command that can be typed whole is advice for anyone: it has an argument before its flags.
WHOLE_COMMAND = re.compile(r"(?:narrative|dask) \w+ [^-\s`][^`\n]*")


def flags_in(source):
    """The flags in a module's strings, with a placeholder for each value of an f-string."""
    found, pieces = [], set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.JoinedStr):
            pieces |= set(node.values)
            text = "".join(p.value if isinstance(p, ast.Constant) else "X" for p in node.values)
        elif isinstance(node, ast.Constant) and node not in pieces:
            text = str(node.value)
        else:
            continue
        found += FLAG.findall(WHOLE_COMMAND.sub("", text))
    return found


def test_the_scan_finds_flags_and_passes_whole_commands():
    assert flags_in("f'Give {x} --train-size'; 'Use `narrative train --from`.'") == [
        "--train-size",
        "--from",
    ]
    assert flags_in("f'Run `dask worker {address} --nthreads 1`.'") == []


def test_no_message_below_the_command_line_names_a_flag():
    package = ROOT / "narrative"
    files = [file for file in package.rglob("*.py") if package / "cli" not in file.parents]
    named = {str(file.relative_to(package)): flags_in(file.read_text("utf-8")) for file in files}
    assert {file: flags for file, flags in named.items() if flags} == {}
