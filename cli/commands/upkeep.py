"""An operator's commands. They use the service's settings, and work while it runs."""

from pathlib import Path
from typing import Annotated

import typer

from cli.commands.services import DataDir
from cli.errors import CommandError

app = typer.Typer()
PANEL = "Looking after the service"


@app.command(rich_help_panel=PANEL)
def backup(file: Path, data_dir: DataDir = None) -> None:
    """Copy everything that is stored into one new file."""
    from cli import launch
    from store import schema, upkeep

    with launch.open_database(launch.prepare(data_dir)) as database:
        schema.require_current(database)
        upkeep.back_up(database, file)
    print(f"Backed up to {file}.")


@app.command(rich_help_panel=PANEL)
def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)], data_dir: DataDir = None
) -> None:
    """Fill an empty database, SQLite or PostgreSQL, from a backup."""
    from cli import launch
    from store import upkeep

    with launch.open_database(launch.prepare(data_dir)) as database:
        upkeep.restore(database, file)
    print(f"Restored from {file}.")


@app.command(rich_help_panel=PANEL)
def prune(
    days: Annotated[float, typer.Option(min=0, help="Delete jobs that ended longer ago.")],
    keep_tag: Annotated[list[str] | None, typer.Option(help="Spare jobs with this tag.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count them.")] = False,
    data_dir: DataDir = None,
) -> None:
    """Delete old jobs with their results. Data sets, models and grades stay."""
    from cli import launch
    from store import schema, upkeep

    with launch.open_database(launch.prepare(data_dir)) as database:
        schema.require_current(database)
        count = upkeep.prune(database, days, keep_tag or [], dry_run=dry_run)
    print(f"Jobs {'to delete' if dry_run else 'deleted'}: {count}")


@app.command(rich_help_panel=PANEL)
def health(
    url: Annotated[str | None, typer.Option(help="Check this API instead.")] = None,
    data_dir: DataDir = None,
) -> None:
    """Exit with 0 if this host's workers are alive and reach the database."""
    if url:
        from linsep import Client

        Client(url, key="none", retries=0).request("GET", "/readyz")
        return
    import socket

    from cli import launch
    from store import schema, workers

    with launch.open_database(launch.prepare(data_dir)) as database:
        schema.require_current(database)
        if not workers.on_host(database, socket.gethostname()):
            raise CommandError("no worker on this host is alive")
