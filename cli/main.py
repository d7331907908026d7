"""The entry point: gathers the commands, and turns users' errors into one line each."""

import atexit
import gc
import sys

import typer

from cli import commands
from cli.errors import explain
from cli.output import plain
from core.base.discovery import modules_in
from linsep import __version__

app = typer.Typer(
    help="Exact threshold logic, region counting and neural networks, as a job service.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for group in modules_in(commands):
    app.add_typer(group.app)


@app.callback(invoke_without_command=True)
def _options(version: bool = typer.Option(False, "--version", help="Show the version.")) -> None:
    if version:
        print(f"linsep {__version__}")
        raise typer.Exit


def main() -> None:
    # Imports and large results make many objects and few cycles, and the collector's usual pace
    # takes a quarter of their time. Its last sweep, at exit, frees nothing that matters.
    gc.set_threshold(10_000, 3, 3)
    atexit.register(gc.freeze)
    # httpx imports a command line of its own, with rich and Pygments, unless that fails.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    try:
        app()
    except Exception as error:
        if (explained := explain(error)) is None:
            raise
        print(f"linsep: {plain(explained)}", file=sys.stderr)
        sys.exit(explained.code)
