"""`linsep datasets`."""

from pathlib import Path

from cli import output
from cli.connection import KeyDir, Url, connect
from cli.data_options import Ignore, Labels, Read, Target, read_options
from cli.output import AsJson
from cli.resources import commands_for

app = commands_for("datasets", "Upload and manage data sets.", ("id", "name", "rows", "target"))


@app.command()
def upload(
    file: Path,
    target: Target = None,
    labels: Labels = None,
    ignore: Ignore = None,
    read: Read = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Store a file as a data set, and show how it was read."""
    options = read_options(target, ignore, read)
    output.show(connect(url, data_dir).upload(file, labels=labels, **options), as_json)
