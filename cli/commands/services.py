"""The commands that run the service."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()
PANEL = "Running the service"

Port = Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")]
DataDir = Annotated[
    Path | None,
    typer.Option(help="Holds the admin key, and the database and queue unless set elsewhere."),
]
Workers = Annotated[
    int | None, typer.Option(min=1, help="Size of the count lane.", show_default="the core count")
]


@app.command(rich_help_panel=PANEL)
def serve(port: Port = 8000, data_dir: DataDir = None, workers: Workers = None) -> None:
    """Run everything on this machine: migrations, the API on 127.0.0.1, and workers."""
    from cli import launch

    launch.serve(launch.prepare(data_dir), port, workers)


@app.command(rich_help_panel=PANEL)
def api(
    port: Port = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    processes: Annotated[int, typer.Option(min=1)] = 1,
    data_dir: DataDir = None,
) -> None:
    """Run the API alone."""
    from cli import launch

    launch.api(launch.prepare(data_dir), host, port, processes)


@app.command(rich_help_panel=PANEL)
def worker(
    lane: Annotated[
        list[str] | None, typer.Option(help="quick, train or count.", show_default="all")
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


@app.command(rich_help_panel=PANEL)
def migrate(data_dir: DataDir = None) -> None:
    """Create or upgrade the database's tables."""
    from cli import launch

    launch.migrate(launch.prepare(data_dir))
    print("The database is up to date.")


@app.command(rich_help_panel=PANEL)
def warm() -> None:
    """Compile the kernels now, so that no first job waits for them."""
    from core.jobs.catalogue import KINDS
    from core.jobs.local import run_job

    for kind in KINDS.values():
        for params in kind.examples.values():
            run_job(kind.name, params)
    print("The kernels are compiled.")
