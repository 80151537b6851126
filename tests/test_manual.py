"""The manual's links lead somewhere, and what it prints is what the product takes."""

import re
import shlex

import click
import pytest
import yaml

from narrative.cli import commands
from narrative.learners.registry import ENSEMBLE, learner_class
from narrative.learners.settings import load_settings
from narrative.model.loading import BUILT_IN
from narrative.model.prevalence import level_named
from narrative.records.plan import several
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


def printed_commands():
    """The arguments of each whole command, in a block or within a sentence."""
    lines = []
    for page in PAGES:
        for code in blocks_of(page, "sh") + blocks_of(page, "bat"):
            lines += code.replace("\\\n", " ").splitlines()
        lines += re.findall(r"`(narrative [^`]* --out [^`]*)`", prose_of(page))
    found = (re.search(r"(?:^\s*|bin/|Scripts\\)narrative +(.*)", line) for line in lines)
    return sorted({shlex.join(shlex.split(match[1], comments=True)) for match in found if match})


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
