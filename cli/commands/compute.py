"""The short commands. They need no service; with `--url` they go through its queue."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cli import output
from cli.connection import KeyDir, Url
from cli.data_options import Ignore, Labels, Read, Target, pairs, read_options
from cli.errors import CommandError, Exit
from cli.output import AsJson

if TYPE_CHECKING:
    from cli.backends import Backend

app = typer.Typer()
PANEL = "Computing, here or with --url"
Plot = Annotated[Path | None, typer.Option(help="Draw the result into this .svg or .png file.")]


@app.command(rich_help_panel=PANEL)
def count(
    n: Annotated[int, typer.Argument(help="The number of inputs.")],
    estimate: Annotated[bool, typer.Option("--estimate", help="Only sample it.")] = False,
    plot: Plot = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Count the Boolean functions of N inputs that one perceptron can compute."""
    params = {"n": n, "estimate": estimate}
    result = _run(_backend(url, data_dir, plot), "threshold.count", params, plot)
    output.show(result, as_json)


@app.command(rich_help_panel=PANEL, context_settings={"ignore_unknown_options": True})
def check(
    function: Annotated[str, typer.Argument(help='Such as "a xor b", or the truth table 0110.')],
    strict: Annotated[bool, typer.Option("--strict", help="Fire on > instead of >=.")] = False,
    plot: Plot = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Find weights that compute a Boolean function, or prove that there are none."""
    subject = "truth_table" if re.fullmatch("[01-]{2,}", function) else "expression"
    params = {subject: function, "comparison": ">" if strict else ">="}
    output.show(_run(_backend(url, data_dir, plot), "threshold.check", params, plot), as_json)


@app.command(rich_help_panel=PANEL)
def train(
    data: Annotated[str, typer.Argument(help="A file, a built-in name or a data set's id.")],
    target: Target = None,
    model: Annotated[
        str, typer.Option(help="perceptron, mlp, tree, knn, svm or lenet.")
    ] = "perceptron",
    setting: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A model's setting, such as epochs=20."),
    ] = None,
    test: Annotated[str | None, typer.Option(help="Data to test on, given as DATA is.")] = None,
    test_fraction: Annotated[float | None, typer.Option(help="0 trains on all rows.")] = None,
    seed: int = 0,
    labels: Labels = None,
    ignore: Ignore = None,
    read: Read = None,
    save: Annotated[Path | None, typer.Option(help="Write the weights to this .npz file.")] = None,
    plot: Plot = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Train a model and test it."""
    where, options = _backend(url, data_dir, plot), read_options(target, ignore, read)
    params = {
        "dataset": _dataset(where, data, labels, options),
        "test": test and _dataset(where, test, None, options),
        "model": {"type": model, **{name: _value(text) for name, text in pairs(setting, "--set")}},
        "test_fraction": test_fraction,
        "seed": seed,
    }
    result = _run(where, "train", params, plot)
    if save:
        output.save(where.weights(result["model_id"]), save)
    if not url and not as_json:
        del result["model_id"]
    output.show(result, as_json)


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
    as_json: AsJson = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Run a job of any kind from a file."""
    from cli.job_files import read_job
    from core.spreadsheets import csv_text
    from linsep import codec

    where = _backend(url, data_dir, plot)
    result = _run(where, plot=plot, **read_job(file))
    if rows and rows.suffix.lower() == ".csv":
        listed = list(where.rows())
        rows.write_text("".join(csv_text([listed] if listed else [])), "utf-8", newline="")
    elif rows:
        rows.write_text("".join(f"{codec.dumps(row)}\n" for row in where.rows()))
    output.show(result, as_json)


def _backend(url: str | None, data_dir: Path | None, plot: Path | None) -> "Backend":
    from cli.backends import backend

    if plot and plot.suffix.lower() not in (".svg", ".png"):
        raise CommandError("--plot takes a file that ends in .svg or .png", Exit.BAD_INPUT)
    return backend(url, data_dir)


def _run(where: "Backend", kind: str, params: Any, plot: Path | None, **beside: Any) -> Any:
    result = where.run(kind, params, **beside)
    if plot:
        output.save(where.plot(plot.suffix.lower()[1:]), plot)
    return result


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
    typer.echo("\n".join(map(output.plain, notes)), err=True)
    return str(summary["id"])


def _value(text: str) -> Any:
    from linsep import codec

    try:
        return codec.loads(text)
    except ValueError:
        return text
