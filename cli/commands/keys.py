"""`linsep keys`."""

from typing import Annotated

import typer

from cli import output
from cli.connection import KeyDir, Url, connect
from cli.output import AsJson
from cli.resources import commands_for

_COLUMNS = ("id", "name", "role", "created_at", "revoked_at")
app = commands_for("keys", "Make and revoke API keys.", _COLUMNS, remove="revoke", shown=False)


@app.command()
def create(
    name: str,
    role: Annotated[
        str, typer.Option(help="user, instructor, grader, student, monitor or admin.")
    ] = "user",
    as_json: AsJson = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Make a key and print its secret, which cannot be shown again."""
    made = connect(url, data_dir).request("POST", "/v1/keys", json={"name": name, "role": role})
    output.show(made, as_json) if as_json else print(made["key"])
