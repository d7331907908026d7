"""`linsep mnist`."""

import statistics
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

import linsep
from cli import mnist_files
from cli.connection import connect, follow
from cli.errors import CommandError, Exit
from cli.options import AsJson, KeyDir, Url
from linsep import codec

app = typer.Typer(
    name="mnist",
    help="Get the MNIST digits, and reproduce the lecture's table of error rates.",
    no_args_is_help=True,
)

Folder = Annotated[
    Path | None,
    typer.Option(
        "--from", exists=True, file_okay=False, help="Take the four IDX files from this folder."
    ),
]
Mirror = Annotated[str, typer.Option(help="Download the four .gz files from under this URL.")]
Cache = Annotated[
    Path | None, typer.Option(help="Keep downloads here, instead of in the user's cache folder.")
]


@dataclass(frozen=True)
class Baseline:
    title: str
    lecture_error: float
    model: dict[str, Any]
    preprocess: dict[str, Any]
    seeded: bool
    """Whether the seed changes more than the picks among images that are equally far."""


TABLE = {
    "knn": Baseline("3-NN", 0.024, {"type": "knn", "k": 3}, {"deskew": True}, seeded=False),
    "mlp": Baseline(
        "MLP 400-300-10",
        0.016,
        {"type": "mlp", "hidden": [300]},
        {"deskew": True, "crop": 20},
        seeded=True,
    ),
    "lenet": Baseline("LeNet-5", 0.009, {"type": "lenet"}, {"deskew": True}, seeded=True),
    "svm": Baseline("SVM", 0.011, {"type": "svm"}, {"deskew": True}, seeded=False),
}


@app.command()
def get(
    folder: Folder = None,
    mirror: Mirror = mnist_files.MIRROR,
    cache: Cache = None,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Put the training and test sets into the service, and print their ids as JSON."""
    with connect(url, data_dir) as client:
        print(codec.dumps(stored_ids(client, folder, mirror, cache)))


@app.command()
def table(
    only: Annotated[
        list[str] | None, typer.Option(help=f"Train just this one of {', '.join(TABLE)}.")
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, help="Report the median of this many seeds.")] = 3,
    as_json: AsJson = False,
    folder: Folder = None,
    mirror: Mirror = mnist_files.MIRROR,
    cache: Cache = None,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Train the lecture's four models, and print their test errors beside the lecture's."""
    if unknown := sorted({*(only or ())} - TABLE.keys()):
        message = f"--only {unknown[0]} is not in the table; choose from {', '.join(TABLE)}"
        raise CommandError(message, Exit.BAD_INPUT)
    with connect(url, data_dir) as client:
        ids = stored_ids(client, folder, mirror, cache)
        chosen = [baseline for name, baseline in TABLE.items() if name in (only or TABLE)]
        lines = [_measure(client, baseline, ids, seeds) for baseline in chosen]
    if as_json:
        print(codec.dumps(lines, indent=2))
    else:
        _print(lines)


def stored_ids(
    client: "linsep.Client", folder: Path | None, mirror: str, cache: Path | None
) -> dict[str, str]:
    """The two data sets' ids. One that the service has from an earlier run is used again."""
    from platformdirs import user_cache_path

    def fetch(file: mnist_files.File) -> bytes:
        if folder:
            return mnist_files.from_folder(file, folder)
        return mnist_files.from_mirror(file, mirror, cache or user_cache_path("linsep") / "mnist")

    stored = {dataset["name"]: dataset["id"] for dataset in client.pages("/v1/datasets")}
    ids = {}
    for role, part in mnist_files.PARTS.items():
        name = f"mnist-{role}-{part.images.sha256[:8]}"
        if name not in stored:
            files = {"file": (name, fetch(part.images)), "labels": ("labels", fetch(part.labels))}
            uploaded = client.request("POST", "/v1/datasets", files=files)
            typer.echo(f"Checked and stored {uploaded['rows']:,} {role} images.", err=True)
            stored[name] = uploaded["id"]
        ids[role] = stored[name]
    return ids


def job_params(baseline: Baseline, ids: dict[str, str], seed: int) -> dict[str, Any]:
    data = {"dataset": ids["train"], "test": ids["test"]}
    return {**data, "model": baseline.model, "preprocess": baseline.preprocess, "seed": seed}


def _measure(
    client: "linsep.Client", baseline: Baseline, ids: dict[str, str], seeds: int
) -> dict[str, Any]:
    runs = []
    for seed in range(seeds if baseline.seeded else 1):
        began = time.perf_counter()
        job = client.submit("train", job_params(baseline, ids, seed))
        result = follow(client, job, f"{baseline.title}, seed {seed}").result
        error = round(1 - result["test_accuracy"], 6)
        seconds = round(time.perf_counter() - began, 2)
        runs.append({"error": error, "seconds": seconds, "model_id": result["model_id"]})
    return {
        "model": baseline.title,
        "lecture_error": baseline.lecture_error,
        "error": round(statistics.median(run["error"] for run in runs), 6),
        "runs": runs,
    }


def _print(lines: list[dict[str, Any]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    figures = (Column(title, justify="right") for title in ("Lecture", "linsep", "Seconds"))
    shown = Table("Test error", *figures, Column("Model (seed 0)", overflow="fold"), box=None)
    for line in lines:
        seconds = statistics.median(run["seconds"] for run in line["runs"])
        errors = f"{line['lecture_error']:.1%}", f"{line['error']:.2%}"
        shown.add_row(line["model"], *errors, f"{seconds:.1f}", line["runs"][0]["model_id"])
    Console().print(shown)
