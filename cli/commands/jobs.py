"""`linsep jobs`."""

from itertools import islice
from typing import Annotated, Literal

import typer

from cli import output
from cli.connection import connect, follow, path_of
from cli.errors import CommandError, Exit
from cli.options import AsJson, Destination, Id, KeyDir, PlotView, Url

app = typer.Typer(name="jobs", help="Submit, follow and manage jobs.", no_args_is_help=True)
_COLUMNS = ("id", "kind", "status", "progress", "created_at", "tags")


@app.command()
def submit(
    file: Annotated[typer.FileBinaryRead, typer.Argument(help="JSON or YAML; - is stdin.")],
    as_json: AsJson = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Queue a job from a file and print its id."""
    from cli.documents import read_job

    job = connect(url, data_dir).submit(**read_job(file))
    output.show(job.json, as_json) if as_json else print(job.id)


@app.command("list")
def list_jobs(
    status: list[str] | None = None,
    kind: list[str] | None = None,
    tag: list[str] | None = None,
    limit: Annotated[int, typer.Option(min=1)] = 20,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """List jobs, newest first."""
    filters = {"status": status, "kind": kind, "tag": tag, "limit": min(limit, 1000)}
    found = connect(url, data_dir).pages("/v1/jobs", **filters)
    output.table(islice(found, limit), _COLUMNS, as_json)


@app.command()
def show(job: Id, as_json: AsJson = False, url: Url = None, data_dir: KeyDir = None) -> None:
    """Show a job as it stands."""
    output.show(connect(url, data_dir).job(job).json, as_json)


@app.command()
def wait(job: Id, as_json: AsJson = False, url: Url = None, data_dir: KeyDir = None) -> None:
    """Follow a job to its end and print its result."""
    client = connect(url, data_dir)
    output.show(follow(client, client.job(job)).json["result"], as_json)


@app.command()
def cancel(job: Id, url: Url = None, data_dir: KeyDir = None) -> None:
    """Stop a job, keeping its finished shards."""
    print(connect(url, data_dir).cancel(job).status)


@app.command()
def retry(job: Id, url: Url = None, data_dir: KeyDir = None) -> None:
    """Resume a failed or cancelled job."""
    print(connect(url, data_dir).retry(job).status)


@app.command()
def delete(job: Id, url: Url = None, data_dir: KeyDir = None) -> None:
    """Delete a job that has ended."""
    connect(url, data_dir).delete(job)


@app.command()
def download(
    job: Id,
    what: Literal["rows.csv", "rows.jsonl", "ledger", "plot.svg", "plot.png"],
    file: Destination = None,
    view: PlotView = None,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Download a job's rows, ledger or plot."""
    if view and not what.startswith("plot"):
        raise CommandError("--view is for plot.svg and plot.png", Exit.BAD_INPUT)
    path = f"{path_of('jobs', job)}/{what}"
    content = connect(url, data_dir).http.send("GET", path, query={"view": view}).content
    if not content:
        output.note("The job has listed no rows. `linsep jobs show` gives its status and result.")
    output.save(content, file)
