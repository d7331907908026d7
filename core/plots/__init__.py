"""Figures, drawn from finished jobs. Only drawing one loads matplotlib."""

from typing import TYPE_CHECKING

from linsep import codec

if TYPE_CHECKING:
    from pydantic import BaseModel

    from core.jobs.local import MemoryContext


def draw_locally(
    kind_name: str,
    params: "BaseModel",
    result: codec.Json,
    context: "MemoryContext",
    file_type: str,
    view: str | None = None,
) -> bytes:
    """A plot of the job that ran last in `context`. Raises `Refusal` if it has none."""
    from core.plots.catalogue import choose
    from core.plots.render import render
    from core.plots.views import Finished

    job = Finished(kind_name, codec.loads(codec.dumps(params.model_dump())), result, context.rows)
    return render(choose(job, context, view), job, context, file_type)
