"""Which views a job has. This runs in the API, so it draws nothing."""

from core.discovery import modules_in
from core.errors import Refusal
from core.jobs.context import Inputs
from core.plots import kinds
from core.plots.views import Finished, View

_MODULES = {name: module for module in modules_in(kinds) for name in module.KINDS}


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


def _declared(job: Finished, inputs: Inputs) -> list[View]:
    module = _MODULES.get(job.kind)
    return list(module.views(job, inputs)) if module else []
