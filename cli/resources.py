"""The `list`, `show` and `delete` commands that data sets, models and keys have in common."""

from collections.abc import Sequence
from typing import Annotated
from urllib.parse import quote

import typer

from cli import output
from cli.connection import KeyDir, Url, connect
from cli.output import AsJson

Id = Annotated[str, typer.Argument(metavar="ID")]


def path_of(resource: str, item: str) -> str:
    return f"/v1/{resource}/{quote(item, '')}"


def commands_for(
    resource: str,
    about: str,
    columns: Sequence[str],
    *,
    remove: str | None = "delete",
    shown: bool = True,
) -> typer.Typer:
    app = typer.Typer(name=resource, help=about, no_args_is_help=True)

    @app.command("list", help="List them, newest first.")
    def _list(as_json: AsJson = False, url: Url = None, data_dir: KeyDir = None) -> None:
        output.table(connect(url, data_dir).pages(f"/v1/{resource}"), columns, as_json)

    def show(item: Id, as_json: AsJson = False, url: Url = None, data_dir: KeyDir = None) -> None:
        output.show(connect(url, data_dir).request("GET", path_of(resource, item)), as_json)

    if shown:
        app.command(help="Describe one.")(show)

    def _remove(item: Id, url: Url = None, data_dir: KeyDir = None) -> None:
        connect(url, data_dir).request("DELETE", path_of(resource, item))

    if remove:
        app.command(remove, help=f"{remove.capitalize()} one.")(_remove)

    return app
