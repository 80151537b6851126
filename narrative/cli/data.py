"""DATA and the options for reading it, shared by every command."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from narrative.cli.options import PATH, together


def _column(name: str, what: str) -> Any:
    return click.option(
        f"--{name}", f"read_{name}", metavar="COLUMN", help=f"The column of {what}."
    )


_OPTIONS = together(
    _column("id", "IDs"),
    _column("text", "narratives"),
    _column("label", "known causes"),
    _column("sex", "sexes"),
    _column("age", "ages: years, unless it names a unit"),
    _column("site", "sites"),
    click.option("--form", "read_form", metavar="NAME", help="who2016 or who2022 [detected]."),
    click.option(
        "--module",
        "read_module",
        type=click.Choice(["adult", "child", "neonate"], case_sensitive=False),
        help="Keep the deaths of one module.",
    ),
    click.option(
        "--join", "read_join", type=PATH, multiple=True, help="Add answers by ID. Repeatable."
    ),
    click.option(
        "--symptoms",
        "read_symptoms",
        metavar="GLOB",
        multiple=True,
        help='The answer columns, such as "q_*". Repeatable.',
    ),
    click.option(
        "--ignore", "read_ignore", metavar="GLOB", multiple=True, help="Columns to leave out."
    ),
    click.option(
        "--no-hce", "read_no_hce", is_flag=True, help="Drop health-care experience items."
    ),
    click.option("--word-items", "read_word_items", is_flag=True, help="Use PHMRC's word_* items."),
    click.option(
        "--language", "read_language", metavar="CODE", help="Of the narratives, as sw [detected]."
    ),
    click.option(
        "--glossary", "read_glossary", type=PATH, help="A CSV of local terms and their English."
    ),
    click.option("--encoding", "read_encoding", metavar="NAME", help="Such as cp1252 [detected]."),
    click.option(
        "--sheet", "read_sheet", metavar="NAME", help='A sheet, or "*" for all [detected].'
    ),
)


def data_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Pass the command `data`, and `reading`: the keyword arguments that were given for `read`."""

    @wraps(command)
    def with_reading(*positional: Any, **arguments: Any) -> Any:
        names = [name for name in arguments if name.startswith("read_")]
        given = {name.removeprefix("read_"): arguments.pop(name) for name in names}
        reading = {name: value for name, value in given.items() if value}
        if reading.pop("no_hce", False):
            reading["hce"] = False
        return command(*positional, reading=reading, **arguments)

    # Click lists options from the last decorator applied to the first. These are seldom needed, so
    # they are made the first, and the command's own options lead its help.
    commands_options = vars(with_reading).pop("__click_params__", [])
    vars(_OPTIONS(with_reading))["__click_params__"] += commands_options
    return click.argument("data", type=PATH)(with_reading)
