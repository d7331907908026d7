"""The options and arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from cli.errors import CommandError, Exit

Id = Annotated[str, typer.Argument(metavar="ID")]
Url = Annotated[
    str | None,
    typer.Option(envvar="LINSEP_URL", help="The service. Its key is LINSEP_KEY, or the local one."),
]
KeyDir = Annotated[
    Path | None, typer.Option("--data-dir", help="Where the local service keeps its admin key.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
Destination = Annotated[Path | None, typer.Option("--output", "-o", help="Instead of stdout.")]
PlotView = Annotated[
    str | None, typer.Option(help="Which of the job's plots.", show_default="the first")
]
Student = Annotated[str | None, typer.Option(help="Whose variant.")]
Seed = Annotated[str | None, typer.Option(envvar="LINSEP_SEED", help="In place of the file's.")]
Target = Annotated[str | None, typer.Option(help="The column to learn.", show_default="the last")]
Labels = Annotated[Path | None, typer.Option(help="A second file that holds the labels.")]
Ignore = Annotated[list[str] | None, typer.Option(help="Leave this column out.")]
Read = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=VALUE", help="Another option for reading, such as decimal=comma."),
]


def read_options(
    target: str | None, ignore: list[str] | None, read: list[str] | None
) -> dict[str, Any]:
    from core.data.files.options import LIST_OPTIONS

    options: dict[str, Any] = {"target": target, "ignore": ignore}
    for name, value in pairs(read, "--read"):
        options[name] = [*(options.get(name) or []), value] if name in LIST_OPTIONS else value
    return options


def pairs(given: list[str] | None, option: str) -> list[tuple[str, str]]:
    if wrong := next((item for item in given or [] if "=" not in item), None):
        raise CommandError(f"{option} takes NAME=VALUE, not {wrong!r}", Exit.BAD_INPUT)
    return [(name, value) for name, _, value in (item.partition("=") for item in given or [])]
