"""`linsep models`."""

from pathlib import Path
from typing import Annotated

import typer

from cli import output
from cli.connection import KeyDir, Url, connect
from cli.output import AsJson
from cli.resources import Id, commands_for, path_of

app = commands_for(
    "models", "Use and manage models.", ("id", "type", "test_accuracy", "created_at")
)


@app.command()
def predict(
    model: Id,
    file: Annotated[Path, typer.Argument(help="A table of rows, or a picture.")],
    as_json: AsJson = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Print a prediction for each row."""
    predictions = connect(url, data_dir).predict(model, file)
    if as_json:
        output.show({"predictions": predictions}, as_json)
    else:
        print(*map(output.plain, predictions), sep="\n")


@app.command()
def export(
    model: Id,
    file: Annotated[Path, typer.Argument(help="NumPy arrays if it ends in .npz, or else JSON.")],
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Save a model's weights and encoding."""
    weights = "weights.npz" if file.suffix.lower() == ".npz" else "weights"
    output.save(connect(url, data_dir).download(f"{path_of('models', model)}/{weights}"), file)
