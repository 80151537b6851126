"""The manual's links lead somewhere, and what it prints is what the product takes."""

import re
import shlex

import click
import pytest
import yaml
from fastapi.testclient import TestClient

from narrative.cli import commands
from narrative.learners.registry import ENSEMBLE, learner_class
from narrative.learners.settings import load_settings
from narrative.model.loading import BUILT_IN
from narrative.model.prevalence import level_named
from narrative.records.plan import several
from narrative.web.service import create_app
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
CODE_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose_of(page):
    return CODE_BLOCK.sub("", page.read_text("utf-8"))


def blocks_of(page, language):
    return [code for kind, code in CODE_BLOCK.findall(page.read_text("utf-8")) if kind == language]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@every_page
def test_relative_links_and_anchors_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose_of(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    assert broken == []


def typed_lines(page):
    """Each whole command, in a block or within a sentence."""
    blocks = blocks_of(page, "sh") + blocks_of(page, "bat")
    lines = [line.strip() for code in blocks for line in code.splitlines()]
    return lines + re.findall(r"`(narrative app|narrative [^`]* --out [^`]*)`", prose_of(page))


def arguments_of(program, pages=PAGES):
    lines = [line for page in pages for line in typed_lines(page)]
    return [shlex.split(line)[1:] for line in lines if line.startswith(f"{program} ")]


def printed_commands():
    """What follows `narrative`, also where the SLURM script passes it on."""
    script = "pipelines/train.slurm"
    jobs = [["train", *words[words.index(script) + 1 :]] for words in arguments_of("sbatch")]
    return sorted({shlex.join(words) for words in arguments_of("narrative") + jobs})


@every_page
def test_printed_commands_suit_cmd_exe(page):
    """It has no comments, single quotes, `export` or continued lines."""
    portable = [line for line in typed_lines(page) if not line.startswith(("make ", "python -m "))]
    assert [line for line in portable if re.search(r"[#']|^export |\\$", line)] == []


def test_printed_make_targets_and_benchmarks_exist():
    for target, *_ in arguments_of("make"):
        assert f"\n{target}:" in (ROOT / "Makefile").read_text("utf-8")
    text = "".join(page.read_text("utf-8") for page in PAGES)
    for name, rest in re.findall(r"python -m pipelines\.benchmarks\.([a-z_]+)([^`\n]*)", text):
        source = (ROOT / "pipelines" / "benchmarks" / f"{name}.py").read_text("utf-8")
        assert [flag for flag in re.findall(r"--[\w-]+", rest) if f'"{flag}"' not in source] == []


def test_printed_requests_are_answered(model):
    requests = arguments_of("curl")
    assert requests
    with TestClient(create_app(model, None), base_url="http://localhost") as client:
        for address, *options in requests:
            given = dict(zip(options[::2], options[1::2], strict=True))
            headers = dict([given["-H"].split(": ")])
            answer = client.post(f"http://{address}", content=given["-d"], headers=headers)
            assert answer.status_code == 200, answer.text


@pytest.mark.parametrize("line", printed_commands())
def test_printed_commands_parse_and_name_real_values(line):
    command, words = commands, shlex.split(line)
    while isinstance(command, click.Group):
        command = command.get_command(click.Context(command), words.pop(0))
    given = command.make_context("narrative", words).params

    def values(name):
        return filter(None, several(given.get(name)))

    for method in {*values("method"), *values("methods")} - {ENSEMBLE}:
        learner_class(method)
    for level in [*values("hiv"), *values("malaria"), *(given.get("prevalence") or {}).values()]:
        level_named(level)
    for config in values("config"):
        assert config.endswith(".yaml") or load_settings(config)
    written = re.findall(r"^train .*--out (\S+)", "\n".join(printed_commands()), re.MULTILINE)
    assert {*values("model"), *values("models"), *values("source")} <= {*BUILT_IN, *written}


@pytest.mark.parametrize("name", ["configuration.md", "interva-insilicova.md"])
def test_printed_defaults_are_the_defaults(name):
    blocks = blocks_of(ROOT / "docs" / name, "yaml")
    assert load_settings(yaml.safe_load("".join(blocks))) == load_settings()


@every_page
def test_printed_settings_load(page):
    for block in blocks_of(page, "yaml"):
        load_settings(yaml.safe_load(block))
