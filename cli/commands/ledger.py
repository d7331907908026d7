"""`linsep ledger`."""

from typing import Annotated

import typer

from cli.errors import CommandError

app = typer.Typer()


@app.command(rich_help_panel="Checking results")
def ledger(
    file: Annotated[typer.FileBinaryRead, typer.Argument(help="From GET /v1/jobs/ID/ledger.")],
    shard: Annotated[
        list[int] | None, typer.Option(min=0, help="Recompute this shard; the first is 0.")
    ] = None,
    sample: Annotated[int, typer.Option(min=0, help="Recompute this many, chosen at random.")] = 0,
) -> None:
    """Check that a ledger covers its work exactly once, add it up, and recompute shards."""
    import random

    from core.jobs.ledger import read
    from core.jobs.local import MemoryContext
    from linsep import codec

    loaded = read(file)
    size = len(loaded.entries)
    if shard and max(shard) >= size:
        raise CommandError(f"the ledger's shards are numbered 0 to {size - 1}")
    total = loaded.total()
    typer.echo(f"The {size} shards cover the work exactly once.", err=True)
    for index in sorted({*(shard or []), *random.sample(range(size), min(sample, size))}):
        if not loaded.recomputes(index, MemoryContext()):
            raise CommandError(f"shard {index} gives another share than the ledger's")
        typer.echo(f"Shard {index} gives the same share again.", err=True)
    print(codec.dumps(total, indent=2))
