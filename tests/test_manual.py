"""The manual's links lead somewhere, and what it prints is what the product takes."""

import re
import shlex

import click
import pytest
import yaml

from narrative.cli import commands
from narrative.learners.settings import load_settings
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


def test_printed_commands_name_real_options():
    lines = [line for page in PAGES for code in blocks_of(page, "sh") for line in code.splitlines()]
    printed = [line for line in lines if line.split()[:1] == ["narrative"]]
    assert printed
    for line in printed:
        command, words = commands, shlex.split(line, comments=True)[1:]
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), words.pop(0))
        assert command, line
        options = {name for param in command.params for name in param.opts + param.secondary_opts}
        assert {word for word in words if word.startswith("--")} <= options, line


@pytest.mark.parametrize("name", ["configuration.md", "interva-insilicova.md"])
def test_printed_defaults_are_the_defaults(name):
    blocks = blocks_of(ROOT / "docs" / name, "yaml")
    assert load_settings(yaml.safe_load("".join(blocks))) == load_settings()
