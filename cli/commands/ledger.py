"""`linsep ledger`."""

from typing import Annotated

import typer

from cli.errors import CommandError, Exit

app = typer.Typer()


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
    import random

    from core.base.documents import read_text
    from core.base.errors import Refusal
    from core.jobs.ledger import read
    from core.jobs.local import MemoryContext
    from linsep import codec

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
    agrees = ", and add up to the job's result" if is_finished else ""
    typer.echo(f"The {size} shards cover the work exactly once{agrees}.", err=True)
    for index in sorted({*(shard or []), *random.sample(range(size), min(sample, size))}):
        if not loaded.recomputes(index, MemoryContext()):
            raise CommandError(f"shard {index} gives another share than the ledger's")
        typer.echo(f"Shard {index} gives the same share again.", err=True)
    print(codec.dumps(total, indent=2))
