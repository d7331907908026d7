"""The short commands. They need no service; with `--url` they go through its queue."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cli import output
from cli.connection import KeyDir, Url
from cli.data_options import Ignore, Labels, Read, Target, pairs, read_options
from cli.errors import CommandError, Exit
from cli.output import AsJson, View

if TYPE_CHECKING:
    from cli.backends import Backend

app = typer.Typer()
PANEL = "Computing, here or with --url"
Plot = Annotated[Path | None, typer.Option(help="Draw the result into this .svg or .png file.")]


@app.command(rich_help_panel=PANEL)
def count(
    n: Annotated[int, typer.Argument(help="The number of inputs.")],
    estimate: Annotated[bool, typer.Option("--estimate", help="Only sample it.")] = False,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Reuse no count that the service has.")
    ] = False,
    plot: Plot = None,
    view: View = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Count the Boolean functions of N inputs that one perceptron can compute."""
    where, draw = _prepare(url, data_dir, plot, view)
    output.show(where.run("threshold.count", {"n": n, "estimate": estimate}, fresh=fresh), as_json)
    draw()


@app.command(rich_help_panel=PANEL, context_settings={"ignore_unknown_options": True})
def check(
    function: Annotated[str, typer.Argument(help='Such as "a xor b", or the truth table 0110.')],
    strict: Annotated[bool, typer.Option("--strict", help="Fire on > instead of >=.")] = False,
    plot: Plot = None,
    view: View = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Find weights that compute a Boolean function, or prove that there are none."""
    where, draw = _prepare(url, data_dir, plot, view)
    params = {**_subject(function), "comparison": ">" if strict else ">="}
    output.show(where.run("threshold.check", params), as_json)
    draw()


@app.command(rich_help_panel=PANEL)
def train(
    data: Annotated[str, typer.Argument(help="A file, a built-in name or a data set's id.")],
    target: Target = None,
    model: Annotated[
        str, typer.Option(help="perceptron, mlp, tree, knn, svm or lenet.")
    ] = "perceptron",
    setting: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="A model's setting, as epochs=20 or hidden=8,4."
        ),
    ] = None,
    test: Annotated[str | None, typer.Option(help="Data to test on, given as DATA is.")] = None,
    test_fraction: Annotated[float | None, typer.Option(help="0 trains on all rows.")] = None,
    seed: int = 0,
    labels: Labels = None,
    ignore: Ignore = None,
    read: Read = None,
    save: Annotated[Path | None, typer.Option(help="Write the weights to this .npz file.")] = None,
    plot: Plot = None,
    view: View = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Train a model and test it."""
    where, draw = _prepare(url, data_dir, plot, view)
    options = read_options(target, ignore, read)
    params = {
        "dataset": _dataset(where, data, labels, options),
        "test": test and _dataset(where, test, None, options),
        "model": {
            "type": model,
            **{name: _value(name, text) for name, text in pairs(setting, "--set")},
        },
        "test_fraction": test_fraction,
        "seed": seed,
    }
    result = where.run("train", params)
    output.show(result if url or as_json else result | {"model_id": None}, as_json)
    if save:
        output.save(where.weights(result["model_id"]), save)
    draw()


@app.command(rich_help_panel=PANEL)
def run(
    file: Annotated[
        typer.FileBinaryRead,
        typer.Argument(help='JSON or YAML with "kind" and "params"; - is stdin.'),
    ],
    rows: Annotated[
        Path | None, typer.Option(help="Write its rows to this .csv or .jsonl.")
    ] = None,
    plot: Plot = None,
    view: View = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Run a job of any kind from a file."""
    from cli.job_files import read_job
    from core.base.spreadsheets import csv_text
    from linsep import codec

    where, draw = _prepare(url, data_dir, plot, view)
    output.show(where.run(**read_job(file)), as_json)
    if rows and rows.suffix.lower() == ".csv":
        listed = list(where.rows())
        rows.write_text("".join(csv_text([listed] if listed else [])), "utf-8", newline="")
    elif rows:
        rows.write_text(codec.dump_lines(where.rows()))
    draw()


def _prepare(
    url: str | None, data_dir: Path | None, plot: Path | None, view: str | None
) -> tuple["Backend", Callable[[], None]]:
    """Where to run, and what draws the plot. Call that last, so that its failure loses nothing."""
    from cli.backends import backend

    if view and not plot:
        raise CommandError("--view needs --plot FILE", Exit.BAD_INPUT)
    if plot and plot.suffix.lower() not in (".svg", ".png"):
        raise CommandError("--plot takes a file that ends in .svg or .png", Exit.BAD_INPUT)
    where = backend(url, data_dir)

    def draw() -> None:
        if plot:
            output.save(where.plot("svg" if plot.suffix.lower() == ".svg" else "png", view), plot)

    return where, draw


def _subject(function: str) -> dict[str, str]:
    """Bits are a truth table also with gaps: as an expression, `0 1 1 0` would be a product."""
    if re.fullmatch("[01-]{2,}", bits := re.sub(r"[\s,\[\]]", "", function)):
        return {"truth_table": bits}
    is_gate = function.lower() in ("and", "or", "xor", "nand", "nor", "xnor")
    return {"expression": f"x1 {function} x2" if is_gate else function}


def _dataset(where: "Backend", given: str, labels: Path | None, options: dict[str, Any]) -> str:
    """Anything that exists, or is not shaped like a name or an id, is taken for a file."""
    if re.fullmatch("[a-z0-9-]+", given) and not Path(given).is_file():
        return given
    summary = where.upload(Path(given), labels, options)
    reading = summary["reading"]
    notes = [
        f"{given}: {summary['rows']} rows, {len(summary['features'])} features, "
        f"learning {summary['target']!r}",
        *(f"left out {column['column']!r}: {column['reason']}" for column in reading["ignored"]),
        *reading["notes"],
    ]
    for note in notes:
        output.note(note)
    return str(summary["id"])


def _value(name: str, text: str) -> Any:
    from linsep import codec

    if name == "hidden" and not text.startswith("["):
        text = f"[{text}]"
    try:
        return codec.loads(text)
    except ValueError:
        return text
