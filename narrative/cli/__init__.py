"""The `narrative` command. Each module here turns one command's arguments into a function call."""

import atexit
import errno
import gc
import io
import logging
import sys
from importlib import import_module

import click

from narrative.runtime.errors import InputError, with_flags

COMMANDS = (
    "app", "demo", "check", "train", "predict", "explain", "csmf", "report", "validate",
    "robustness", "tune", "vectors", "evaluate", "serve", "review",
)  # fmt: skip

# Any other flag is spelt as its Python option.
_FLAGS = {
    "hce": "--no-hce",
    "source": "--from",
    "learners": "--learner",
    "models": "--model",
}


class _FlagFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return with_flags(super().format(record), _FLAGS)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return import_module(f"narrative.cli.{cmd_name}").command


@click.group(cls=_Commands, epilog="Add --debug to any command to see tracebacks.")
@click.version_option(package_name="narrative-va")
def commands() -> None:
    """Assign causes of death from verbal autopsies."""


def _describe(error: Exception) -> tuple[str, int]:
    if isinstance(error, InputError):
        return with_flags(str(error), _FLAGS), 2
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "The disk is full. Nothing was lost: free some space and run the command again.", 2
    if isinstance(error, OSError) and error.filename:
        return f"Cannot use {error.filename}: {error.strerror}. Check the path and its rights.", 2
    # Python and libraries put the offending value into these, and it may be a cell of the data.
    quotes_values = isinstance(error, ValueError | LookupError | TypeError)
    fault = type(error).__name__ if quotes_values else f"{type(error).__name__}: {error}"
    return f"{fault}. Run again with --debug to see where it failed.", 1


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Bad input exits with 2 and one paragraph."""
    if arguments is None:
        arguments = sys.argv[1:]
        # Collecting garbage while importing and at exit is a quarter of a short run.
        gc.set_threshold(500_000)
        atexit.register(gc.freeze)
        # Redirected output on Windows has a code page, such as cp1252, that lacks most letters.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("narrative")
    log.handlers = [logging.StreamHandler()]
    log.handlers[0].setFormatter(_FlagFormatter())
    log.setLevel(logging.INFO)
    try:
        commands([argument for argument in arguments if argument != "--debug"], "narrative")
    except Exception as error:
        if "--debug" in arguments:
            raise
        message, code = _describe(error)
        click.echo(f"Error: {message}", err=True)
        sys.exit(code)
