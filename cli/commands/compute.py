"""The commands that compute with no service. Those that take `--url` then go through its queue."""

import random
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from cli import output
from cli.backends import Backend, ServiceBackend
from cli.errors import CommandError, Exit
from cli.options import (
    AsJson,
    Ignore,
    KeyDir,
    Labels,
    PlotView,
    Read,
    Target,
    Url,
    pairs,
    read_options,
)
from core.base.errors import Refusal
from linsep import codec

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
    view: PlotView = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Count the Boolean functions of N inputs that one perceptron can compute."""
    backend, draw = _prepare(url, data_dir, plot, view)
    params = {"n": n, "estimate": estimate}
    output.show(backend.run("threshold.count", params, fresh=fresh), as_json)
    draw()


@app.command(rich_help_panel=PANEL, context_settings={"ignore_unknown_options": True})
def check(
    function: Annotated[str, typer.Argument(help='Such as "a xor b", or the truth table 0110.')],
    strict: Annotated[bool, typer.Option("--strict", help="Fire on > instead of >=.")] = False,
    plot: Plot = None,
    view: PlotView = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Find weights that compute a Boolean function, or prove that there are none."""
    backend, draw = _prepare(url, data_dir, plot, view)
    params = {**_subject(function), "comparison": ">" if strict else ">="}
    output.show(backend.run("threshold.check", params), as_json)
    draw()


@app.command(rich_help_panel=PANEL)
def train(
    data: Annotated[str, typer.Argument(help="A file, a built-in name or a data set's id.")],
    target: Target = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            help="perceptron, mlp, tree, knn, svm or lenet. Several are compared.",
            show_default="perceptron",
        ),
    ] = None,
    setting: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="A model's setting, as epochs=20 or hidden=8,4."
        ),
    ] = None,
    tried: Annotated[
        list[str] | None,
        typer.Option(
            "--try", metavar="NAME=VALUE", help="A value to compare, as --try k=1 --try k=5."
        ),
    ] = None,
    folds: Annotated[int | None, typer.Option(help="Cross-validate on this many.")] = None,
    start_from: Annotated[
        str | None, typer.Option(metavar="ID", help="With --url, a stored model to go on from.")
    ] = None,
    test: Annotated[str | None, typer.Option(help="Data to test on, given as DATA is.")] = None,
    test_fraction: Annotated[float | None, typer.Option(help="0 trains on all rows.")] = None,
    seed: int = 0,
    labels: Labels = None,
    ignore: Ignore = None,
    read: Read = None,
    save: Annotated[
        Path | None, typer.Option(help="Write the model to this .npz or .onnx file.")
    ] = None,
    plot: Plot = None,
    view: PlotView = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Train a model and test it, or compare several and keep the best."""
    backend, draw = _prepare(url, data_dir, plot, view)
    options = read_options(target, ignore, read)
    settings = {name: _value(name, text) for name, text in pairs(setting, "--set")}
    if start_from and settings and not model:
        raise CommandError("with --start-from, --set needs the type as --model", Exit.BAD_INPUT)
    models = [{"type": name, **settings} for name in model or ["perceptron"] * (not start_from)]
    grid: dict[str, list[Any]] = {}
    for name, text in pairs(tried, "--try"):
        grid.setdefault(name, []).append(_value(name, text))
    compares = bool(grid) or len(models) > 1
    params = {
        "dataset": _dataset(backend, data, labels, options),
        "test": test and _dataset(backend, test, None, options),
        **({"models": models, "grid": grid} if compares else {"model": next(iter(models), None)}),
        "test_fraction": test_fraction,
        "seed": seed,
        "folds": folds,
        "start_from": start_from,
    }
    given = {name: value for name, value in params.items() if value is not None}
    result = backend.run("compare" if compares else "train", given)
    output.show(result if as_json else _for_people(result, grid, is_stored=bool(url)), as_json)
    if save:
        name = "model.onnx" if save.suffix.lower() == ".onnx" else "weights.npz"
        output.save(backend.export(result["model_id"], name), save)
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
    view: PlotView = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Run a job of any kind from a file."""
    from cli.documents import read_job
    from core.base.spreadsheets import csv_text

    backend, draw = _prepare(url, data_dir, plot, view)
    output.show(backend.run(**read_job(file)), as_json)
    if rows and rows.suffix.lower() == ".csv":
        listed = list(backend.rows())
        rows.write_text("".join(csv_text([listed] if listed else [])), "utf-8", newline="")
    elif rows:
        rows.write_text(codec.dump_lines(backend.rows()))
    draw()


@app.command(rich_help_panel="Checking results")
def ledger(
    file: Annotated[
        typer.FileBinaryRead, typer.Argument(help="From `linsep jobs download ID ledger`.")
    ],
    shard: Annotated[
        list[int] | None, typer.Option(min=0, help="Recompute this shard; the first is 0.")
    ] = None,
    sample: Annotated[int, typer.Option(min=0, help="Recompute this many, chosen at random.")] = 0,
) -> None:
    """Check that a ledger covers its work exactly once, add it up, and recompute shards."""
    from core.base.documents import read_text
    from core.jobs.ledger import read
    from core.jobs.local import MemoryContext

    loaded = read(read_text(file.read()).encode().splitlines())
    size = len(loaded.entries)
    if shard and max(shard) >= size:
        raise CommandError(f"the ledger's shards are numbered 0 to {size - 1}", Exit.BAD_INPUT)
    is_finished = loaded.heading.result is not None
    try:
        total = loaded.total()
    except Refusal:
        if is_finished:
            raise
        raise Refusal("this ledger's job had not finished; download it again once it has") from None
    shards, add = (f"{size} shards cover", "add") if size > 1 else ("one shard covers", "adds")
    agrees = f", and {add} up to the job's result" if is_finished else ""
    typer.echo(f"The {shards} the work exactly once{agrees}.", err=True)
    for index in sorted({*(shard or []), *random.sample(range(size), min(sample, size))}):
        if not loaded.recomputes(index, MemoryContext()):
            raise CommandError(f"shard {index} gives another share than the ledger's")
        typer.echo(f"Shard {index} gives the same share again.", err=True)
    print(codec.dumps(total, indent=2))


def _prepare(
    url: str | None, data_dir: Path | None, plot: Path | None, view: str | None
) -> tuple[Backend, Callable[[], None]]:
    """Where to run, and what draws the plot. Call that last, so that its failure loses nothing."""
    if view and not plot:
        raise CommandError("--view needs --plot FILE", Exit.BAD_INPUT)
    if plot and plot.suffix.lower() not in (".svg", ".png"):
        raise CommandError("--plot takes a file that ends in .svg or .png", Exit.BAD_INPUT)
    if url:
        backend: Backend = ServiceBackend(url, data_dir)
    else:
        from cli.local import LocalBackend

        backend = LocalBackend()

    def draw() -> None:
        if plot:
            output.save(backend.plot("svg" if plot.suffix.lower() == ".svg" else "png", view), plot)

    return backend, draw


def _for_people(
    result: dict[str, Any], grid: dict[str, list[Any]], *, is_stored: bool
) -> dict[str, Any]:
    """The scores come last, and so stay on the screen."""
    shown = {name: result[name] for name in ("history", "details", "seconds")} | result
    if "candidates" in result:
        shown["candidates"] = _candidate_lines(result, grid)
    return shown | {"settings": None, "model_id": result["model_id"] if is_stored else None}


def _candidate_lines(result: dict[str, Any], grid: dict[str, list[Any]]) -> list[dict[str, Any]]:
    """What was varied and how it did, narrow enough for a table."""
    shown = ("mean_accuracy", "std_accuracy", "balanced_accuracy", "mean_log_loss", "mean_rmse")
    return [
        {
            "model": each["model"],
            **{name: each["settings"].get(name) for name in grid},
            **{name: (each["cross_validation"] or {}).get(name) for name in shown},
            "note": "chosen" if at == result["best"] else each["error"] and each["error"][:40],
        }
        for at, each in enumerate(result["candidates"])
    ]


def _subject(function: str) -> dict[str, str]:
    """Bits are a truth table also with gaps: as an expression, `0 1 1 0` would be a product."""
    if re.fullmatch("[01-]{2,}", bits := re.sub(r"[\s,\[\]]", "", function)):
        return {"truth_table": bits}
    is_gate = function.lower() in ("and", "or", "xor", "nand", "nor", "xnor")
    return {"expression": f"x1 {function} x2" if is_gate else function}


def _dataset(backend: Backend, given: str, labels: Path | None, options: dict[str, Any]) -> str:
    """Anything that exists, or is not shaped like a name or an id, is taken for a file."""
    if re.fullmatch("[a-z0-9-]+", given) and not Path(given).is_file():
        return given
    summary = backend.upload(Path(given), labels, options)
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
    if name == "hidden" and not text.startswith("["):
        text = f"[{text}]"
    try:
        return codec.loads(text)
    except ValueError:
        return text
