"""Which views a job has, which the API may ask, and drawing one, which loads matplotlib."""

from pydantic import BaseModel

from core.base.context import Context, Inputs
from core.base.discovery import modules_in
from core.base.errors import Refusal
from core.jobs import kinds
from core.jobs.local import MemoryContext
from core.jobs.views import Finished, View
from linsep import codec
from linsep.codec import Json

_MODULES = {name: module for module in modules_in(kinds) for name in getattr(module, "KINDS", ())}


class NoPlot(Refusal):
    """The job has no such view."""


def available(job: Finished, inputs: Inputs) -> list[View]:
    """The default is the first."""
    return [view for view in _declared(job, inputs) if not view.lack]


def choose(job: Finished, inputs: Inputs, name: str | None) -> View:
    """The named view, or else the default. Raises `NoPlot` with the reason."""
    declared = _declared(job, inputs)
    drawable = [view for view in declared if not view.lack]
    for view in drawable:
        if name in (None, view.name):
            return view
    missing = "no plot" if name is None else f"no view {name!r}"
    reasons = [f": {view.lack}" for view in declared if name in (None, view.name)]
    others = f"; it has {', '.join(view.name for view in drawable)}" if drawable else ""
    raise NoPlot(f"this {job.kind} job has {missing}{''.join(reasons[:1])}{others}")


def draw(job: Finished, context: Context, name: str | None, file_type: str) -> bytes:
    from core.figures.render import render

    view = choose(job, context, name)
    return render(lambda sheet: view.draw(sheet, job), view.title, context, file_type)


def draw_locally(
    kind_name: str,
    params: BaseModel,
    result: Json,
    context: MemoryContext,
    file_type: str,
    view: str | None = None,
) -> bytes:
    """A plot of the job that ran last in `context`. Raises `Refusal` if it has none."""
    job = Finished(kind_name, codec.loads(codec.dumps(params.model_dump())), result, context.rows)
    return draw(job, context, view, file_type)


def _declared(job: Finished, inputs: Inputs) -> list[View]:
    module = _MODULES.get(job.kind)
    return list(module.views(job, inputs)) if module else []
