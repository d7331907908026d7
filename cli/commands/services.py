"""An operator's commands, which run the service and look after it. They use its settings."""

import socket
from pathlib import Path
from typing import Annotated

import typer

import linsep
from cli.errors import CommandError

app = typer.Typer()
RUNNING = "Running the service"
UPKEEP = "Looking after the service"

Port = Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")]
DataDir = Annotated[
    Path | None,
    typer.Option(help="Holds the admin key, and the database and queue unless set elsewhere."),
]
Workers = Annotated[
    int | None, typer.Option(min=1, help="Size of the count lane.", show_default="the core count")
]


@app.command(rich_help_panel=RUNNING)
def serve(port: Port = 8000, data_dir: DataDir = None, workers: Workers = None) -> None:
    """Run everything on this machine: migrations, the API on 127.0.0.1, and workers."""
    from cli import launch

    launch.serve(launch.prepare(data_dir), port, workers)


@app.command(rich_help_panel=RUNNING)
def api(
    port: Port = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    processes: Annotated[int, typer.Option(min=1)] = 1,
    data_dir: DataDir = None,
) -> None:
    """Run the API alone."""
    from cli import launch

    launch.api(launch.prepare(data_dir), host, port, processes)


@app.command(rich_help_panel=RUNNING)
def worker(
    lane: Annotated[
        list[str] | None,
        typer.Option(help="quick (which brings bulk), bulk, train or count.", show_default="all"),
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(min=1, help="Processes for each named lane, or else for the count lane."),
    ] = None,
    data_dir: DataDir = None,
) -> None:
    """Run workers alone."""
    from cli import launch

    launch.worker(launch.prepare(data_dir), lane or [], workers)


@app.command(rich_help_panel=RUNNING)
def migrate(data_dir: DataDir = None) -> None:
    """Create or upgrade the database's tables."""
    from cli import launch

    launch.migrate(launch.prepare(data_dir))
    print("The database is up to date.")


@app.command(rich_help_panel=RUNNING)
def warm() -> None:
    """Compile the kernels now, so that no first job waits for them."""
    from core.jobs.catalogue import KINDS
    from core.jobs.local import run_job

    for kind in KINDS.values():
        for params in kind.examples.values():
            run_job(kind.name, params)
    print("The kernels are compiled.")


@app.command(rich_help_panel=UPKEEP)
def backup(file: Path, data_dir: DataDir = None) -> None:
    """Copy everything that is stored into one new file."""
    from cli import launch
    from store import upkeep

    with launch.current_database(launch.prepare(data_dir)) as database:
        upkeep.back_up(database, file)
    print(f"Backed up to {file}.")


@app.command(rich_help_panel=UPKEEP)
def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)], data_dir: DataDir = None
) -> None:
    """Fill an empty database, SQLite or PostgreSQL, from a backup."""
    from cli import launch
    from store import upkeep

    with launch.open_database(launch.prepare(data_dir)) as database:
        upkeep.restore(database, file)
    print(f"Restored from {file}.")


@app.command(rich_help_panel=UPKEEP)
def prune(
    days: Annotated[float, typer.Option(min=0, help="Delete jobs that ended longer ago.")],
    keep_tag: Annotated[list[str] | None, typer.Option(help="Spare jobs with this tag.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count them.")] = False,
    data_dir: DataDir = None,
) -> None:
    """Delete old jobs with their results. Data sets, models and grades stay."""
    from cli import launch
    from store import upkeep

    with launch.current_database(launch.prepare(data_dir)) as database:
        count = upkeep.prune(database, days, keep_tag or [], dry_run=dry_run)
    print(f"Jobs {'to delete' if dry_run else 'deleted'}: {count}")


@app.command(rich_help_panel=UPKEEP)
def health(
    url: Annotated[str | None, typer.Option(help="Check this API instead.")] = None,
    data_dir: DataDir = None,
) -> None:
    """Exit with 0 if this host's workers are alive and reach the database."""
    if url:
        linsep.Client(url, key="none", retries=0).request("GET", "/readyz")
        return

    from cli import launch
    from store import workers

    with launch.current_database(launch.prepare(data_dir)) as database:
        if not workers.on_host(database, socket.gethostname()):
            raise CommandError("no worker on this host is alive")
