"""The work behind `GET /v1/jobs/{id}/plot.svg` and `plot.png`."""

import base64
from typing import Any, Literal

from core.base.context import Context, Inputs
from core.base.values import Output, Strict
from core.jobs.kind import HiddenKind

FileType = Literal["svg", "png"]
_USUAL_SECONDS = 0.3


class PlotParams(Strict):
    """The finished job travels whole, since a step can read no other job."""

    kind: str
    params: Any
    result: Any
    rows: list[Any]
    view: str
    file_type: FileType


class PlotFile(Output):
    file: str
    """In base64."""


class Plot(HiddenKind[PlotParams]):
    """Draws one view of a finished job."""

    name = "plot"
    params = PlotParams
    results = (PlotFile,)

    def cost(self, params: PlotParams, inputs: Inputs) -> float:
        return _USUAL_SECONDS

    def run(self, params: PlotParams, context: Context) -> PlotFile:
        from core.jobs.plots import draw
        from core.jobs.views import StoredJob

        job = StoredJob(params.kind, params.params, params.result, params.rows)
        drawn = draw(job, context, params.view, params.file_type)
        return PlotFile(file=base64.b64encode(drawn).decode())


KIND = Plot()
