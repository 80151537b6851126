"""One autoescaping template environment for every page."""

import math
from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined


def number(value: float | None, digits: int = 3, sign: str = "") -> str:
    """A fixed number of decimals, or a dash for a value that does not exist."""
    if value is None or math.isnan(value):
        return "\N{EN DASH}"
    return f"{value:{sign}z.{digits}f}".replace("-", "\N{MINUS SIGN}")


def percent(share: float | None, digits: int = 0) -> str:
    if share is None or math.isnan(share):
        return number(None)
    return f"{number(100 * share, digits)}%"


@cache
def environment() -> Environment:
    """Templates come from reports/templates, and have the filters `number` and `percent`."""
    pages = Environment(
        loader=PackageLoader("narrative.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    pages.filters.update(number=number, percent=percent)
    return pages


@cache
def environment_with(package: str, folder: str = "templates") -> Environment:
    """The same, for a package's own templates, which may extend and import the shared ones."""
    loaders = [PackageLoader(package, folder), PackageLoader("narrative.reports")]
    return environment().overlay(loader=ChoiceLoader(loaders))


def render(template: str, /, **context: Any) -> str:
    return environment().get_template(template).render(context)
