"""Which views a job has, which the API may ask, and drawing one, which loads matplotlib."""

from collections.abc import Callable, Iterator
from typing import Any

from pydantic import BaseModel

from core.base.context import Context, Inputs
from core.base.errors import Refusal
from core.figures.canvas import render
from core.jobs.catalogue import KINDS
from core.jobs.kinds import (
    compare_plots,
    network_plots,
    network_regions_plots,
    network_simulate_plots,
    perceptron_trace_plots,
    regions_plots,
    threshold_check_plots,
    threshold_count_plots,
    train_plots,
)
from core.jobs.local import MemoryContext
from core.jobs.stored import read
from core.jobs.views import Job, StoredJob, View
from linsep import codec
from linsep.codec import Json

_VIEWS: dict[str, Callable[[Job[Any, Any], Inputs], Iterator[View]]] = {
    "compare": compare_plots.compare_views,
    "learning_curve": compare_plots.curve_views,
    "network.construct": network_plots.construct_views,
    "network.regions": network_regions_plots.views,
    "network.run": network_plots.run_views,
    "network.simulate": network_simulate_plots.views,
    "perceptron.trace": perceptron_trace_plots.views,
    "regions.bound": regions_plots.bound_views,
    "regions.count": regions_plots.arrangement_views,
    "regions.list": regions_plots.arrangement_views,
    "threshold.check": threshold_check_plots.views,
    "threshold.count": threshold_count_plots.count_views,
    "threshold.list": threshold_count_plots.list_views,
    "train": train_plots.train_views,
}


class NoPlot(Refusal):
    """The job has no such view."""


def choose(job: StoredJob, inputs: Inputs, name: str | None) -> View:
    """The named view, or else the default. Raises `NoPlot` with the reason."""
    views = declared(job, inputs)
    drawable = [view for view in views if not view.why_not]
    for view in drawable:
        if name in (None, view.name):
            return view
    missing = "no plot" if name is None else f"no view {name!r}"
    reasons = [f": {view.why_not}" for view in views if name in (None, view.name)]
    others = f"; it has {', '.join(view.name for view in drawable)}" if drawable else ""
    raise NoPlot(f"this {job.kind} job has {missing}{''.join(reasons[:1])}{others}")


def draw(job: StoredJob, context: Context, name: str | None, file_type: str) -> bytes:
    view = choose(job, context, name)
    return render(view.draw, view.title, context, file_type)


def draw_locally(
    kind_name: str,
    params: BaseModel,
    result: Json,
    context: MemoryContext,
    file_type: str,
    view: str | None = None,
) -> bytes:
    """A plot of the job that ran last in `context`. Raises `Refusal` if it has none."""
    job = StoredJob(kind_name, codec.loads(codec.dumps(params.model_dump())), result, context.rows)
    return draw(job, context, view, file_type)


def declared(job: StoredJob, inputs: Inputs) -> list[View]:
    """The views of the job's kind. The default is the first without a `why_not`."""
    if job.kind not in _VIEWS:
        return []
    kind = KINDS[job.kind]
    params = read(kind.as_run(job.params, job.result), kind.params)
    typed = Job(params, read(job.result, *kind.results), job.rows)
    return list(_VIEWS[job.kind](typed, inputs))
