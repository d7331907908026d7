"""`linsep datasets`, `keys` and `models`, and the commands that all stored things share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from cli import output
from cli.connection import connect, path_of
from cli.options import AsJson, Id, Ignore, KeyDir, Labels, Read, Target, Url, read_options

app = typer.Typer()


def commands_for(
    resource: str,
    about: str,
    columns: Sequence[str],
    *,
    remove: str | None = "delete",
    shown: bool = True,
) -> typer.Typer:
    group = typer.Typer(name=resource, help=about, no_args_is_help=True)

    @group.command("list", help="List them, newest first.")
    def _list(as_json: AsJson = False, url: Url = None, data_dir: KeyDir = None) -> None:
        output.table(connect(url, data_dir).pages(f"/v1/{resource}"), columns, as_json)

    def show(item: Id, as_json: AsJson = False, url: Url = None, data_dir: KeyDir = None) -> None:
        output.show(connect(url, data_dir).request("GET", path_of(resource, item)), as_json)

    if shown:
        group.command(help="Describe one.")(show)

    def _remove(item: Id, url: Url = None, data_dir: KeyDir = None) -> None:
        connect(url, data_dir).request("DELETE", path_of(resource, item))

    if remove:
        group.command(remove, help=f"{remove.capitalize()} one.")(_remove)

    return group


datasets = commands_for(
    "datasets", "Upload and manage data sets.", ("id", "name", "rows", "target")
)


@datasets.command()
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


_KEY_COLUMNS = ("id", "name", "role", "created_at", "revoked_at")
keys = commands_for("keys", "Make and revoke API keys.", _KEY_COLUMNS, remove="revoke", shown=False)


@keys.command()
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


models = commands_for(
    "models",
    "Use and manage models.",
    ("id", "type", "dataset", "test_accuracy", "baseline_accuracy", "created_at"),
)


@models.command()
def predict(
    model: Id,
    file: Annotated[Path, typer.Argument(help="A table of rows, or a picture.")],
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Each class's too.")
    ] = False,
    unseen: Annotated[
        str | None, typer.Option(help="With `missing`, a new category is a gap.")
    ] = None,
    ignore: Ignore = None,
    read: Read = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Print a prediction for each row."""
    options = read_options(None, ignore, read) | {"probabilities": probabilities, "unseen": unseen}
    predictions = connect(url, data_dir).predict(model, file, **options)
    if as_json:
        output.show({"predictions": predictions, **vars(predictions)}, as_json)
        return
    for note in predictions.notes:
        output.note(note)
    if probabilities:
        output.note(f"probabilities of {predictions.classes}")
    for at, label in enumerate(predictions):
        chances = predictions.probabilities[at] if predictions.probabilities else []
        print(output.plain(label), *(f"{chance:.4f}" for chance in chances), sep="\t")


@models.command()
def export(
    model: Id,
    file: Annotated[Path, typer.Argument(help="Its ending decides: .npz, .onnx, or else JSON.")],
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Save a model's weights and encoding."""
    weights = {".npz": "weights.npz", ".onnx": "model.onnx"}.get(file.suffix.lower(), "weights")
    output.save(connect(url, data_dir).download(f"{path_of('models', model)}/{weights}"), file)


for each in (datasets, keys, models):
    app.add_typer(each)
