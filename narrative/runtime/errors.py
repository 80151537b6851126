"""The one error that users are meant to see."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message is one paragraph that names the cause and the remedy."""


def option(name: str) -> str:
    """Name an option in a message, so that it suits Python, HTTP and the command line alike."""
    return f"the `{name}` option"


def with_flags(message: str, flags: Mapping[str, str]) -> str:
    """The message for the command line. `flags` has the options whose flag is spelt otherwise."""

    def flag(match: re.Match[str]) -> str:
        return flags.get(match[1], "--" + match[1].replace("_", "-"))

    return re.sub(r"[Tt]he `(\w+)` option", flag, message)


def listing(names: Iterable[object], most: int = 12) -> str:
    """Join names for a message, cutting a long list short."""
    every = [str(name) for name in names]
    rest = f" and {len(every) - most} more" if len(every) > most else ""
    return ", ".join(every[:most]) + rest


def suggestion(wrong: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or else lists them."""
    choices = list(valid)
    near = get_close_matches(wrong, choices, n=1)
    return f"Did you mean '{near[0]}'?" if near else f"Choose from: {listing(choices, 24)}."
