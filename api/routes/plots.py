"""A finished job's plots."""

import base64

from flask import Response
from flask_openapi import APIBlueprint

from api.auth import RUNS_JOBS, allow, caller
from api.intake import CallersInputs, compute
from api.openapi import file_response
from api.problems import Problem
from api.service import database, service
from api.wire import Answer, ById, Flat, View
from core.base.values import Name
from core.jobs import plots
from core.jobs.kinds import plot
from core.jobs.views import Finished
from linsep import codec
from linsep.codec import Json
from store import jobs, outputs

blueprint = APIBlueprint("plots", __name__, url_prefix="/v1/jobs", abp_tags=[{"name": "jobs"}])
MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png"}
_ONLY_A_PICTURE = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


class PlotQuery(Flat):
    view: Name | None = None
    """One of those that `/v1/jobs/{id}/plots` lists. By default the first."""


class PlotView(View):
    view: str
    title: str


class PlotList(View):
    items: list[PlotView]
    """The default is the first."""


@blueprint.get("/<id>/plots", responses={200: PlotList})
@allow(*RUNS_JOBS)
def list_plots(path: ById) -> Answer:
    """List the views that a job can be drawn in"""
    views = plots.available(_finished(path.id), CallersInputs(service().limits))
    return {"items": [{"view": view.name, "title": view.title} for view in views]}


@blueprint.get("/<id>/plot.svg", responses={200: file_response(MEDIA_TYPES["svg"])})
@allow(*RUNS_JOBS)
def get_plot_as_svg(path: ById, query: PlotQuery) -> Answer:
    """Draw a job's result as SVG"""
    return _drawn(path.id, query.view, "svg")


@blueprint.get("/<id>/plot.png", responses={200: file_response(MEDIA_TYPES["png"])})
@allow(*RUNS_JOBS)
def get_plot_as_png(path: ById, query: PlotQuery) -> Answer:
    """Draw a job's result as PNG"""
    return _drawn(path.id, query.view, "png")


def _finished(job_id: str) -> Finished:
    job = jobs.get(database(), caller(), job_id)
    if job["status"] != "succeeded":
        detail = f"only a job that has succeeded has plots, and its status is {job['status']}"
        raise Problem(409, detail)
    return Finished(job["kind"], job["params"], job["result"])


def _drawn(job_id: str, name: str | None, file_type: plot.FileType) -> Response:
    job = _finished(job_id)
    try:
        view = plots.choose(job, CallersInputs(service().limits), name)
    except plots.NoPlot as lack:
        raise Problem(404, lack.message) from None
    params = plot.PlotParams(
        kind=job.kind,
        params=job.params,
        result=job.result,
        rows=_first_rows(job_id, view.rows) if view.rows else [],
        view=view.name,
        file_type=file_type,
    )
    file = base64.b64decode(compute(plot.KIND, params)["file"])
    response = Response(file, mimetype=MEDIA_TYPES[file_type])
    name = f"{job_id}-{view.name}.{file_type}"
    response.headers.set("Content-Disposition", "inline", filename=name)
    response.headers["Content-Security-Policy"] = _ONLY_A_PICTURE
    return response


def _first_rows(job_id: str, count: int) -> list[Json]:
    holder = outputs.holder(database(), caller(), job_id)
    return list(map(codec.loads, outputs.some_rows(database(), holder, 0, count)))
