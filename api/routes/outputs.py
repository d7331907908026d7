"""What a job gives besides its result: its rows, its ledger and its plots."""

import base64
import logging
from collections.abc import Iterable, Iterator
from typing import Any

from flask import Response
from flask_openapi import APIBlueprint
from pydantic import Field

from api.auth import allow_examples, caller
from api.dispatch import CallersInputs, compute
from api.openapi import file_response
from api.problems import Problem
from api.schemas import Body, ById, Paging, Query, Reply
from api.service import database, service
from core.base.spreadsheets import csv_text
from core.base.values import Name
from core.jobs import ledger, plots, steps
from core.jobs.catalogue import KINDS
from core.jobs.kinds import plot
from core.jobs.views import StoredJob
from linsep import codec
from linsep.codec import Json
from store import jobs, outputs
from store.database import UNAVAILABLE
from store.errors import Conflict, Missing

blueprint = APIBlueprint("outputs", __name__, url_prefix="/v1/jobs", abp_tags=[{"name": "jobs"}])
log = logging.getLogger(__name__)
JSON_LINES = "application/jsonl"
MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png"}
_ONLY_A_PICTURE = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


class RowPaging(Paging):
    limit: int = Field(1000, ge=1, le=10_000)


class RowList(Body):
    items: list[dict[str, Any]]
    total: int
    """So far, if the job is still running."""
    next_cursor: str | None
    """It is also the number of the next row."""


@blueprint.get("/<id>/rows", responses={200: RowList})
@allow_examples
def get_rows(path: ById, query: RowPaging) -> Reply:
    """Page through what a job lists, also while it runs"""
    job_seq, start = outputs.locate(database(), caller(), path.id), int(query.cursor or 0)
    lines, total = outputs.some_rows(database(), job_seq, start, query.limit)
    items, stop = codec.Verbatim(codec.joined(lines)), start + len(lines)
    return {"items": items, "total": total, "next_cursor": str(stop) if stop < total else None}


@blueprint.get("/<id>/rows.jsonl", responses={200: file_response(JSON_LINES)})
@allow_examples
def download_rows_as_json_lines(path: ById) -> Reply:
    """Download a job's rows as JSON Lines"""
    text = ("\n".join(lines) + "\n" for lines in _chunks(path.id))
    return download(text, JSON_LINES, f"{path.id}.jsonl")


@blueprint.get("/<id>/rows.csv", responses={200: file_response("text/csv")})
@allow_examples
def download_rows_as_csv(path: ById) -> Reply:
    """Download a job's rows as CSV"""
    chunks = (codec.loads(codec.joined(lines)) for lines in _chunks(path.id))
    return download(csv_text(chunks), "text/csv", f"{path.id}.csv")


@blueprint.get("/<id>/ledger", responses={200: file_response(JSON_LINES)})
@allow_examples
def download_ledger(path: ById) -> Reply:
    """Download an enumeration's finished shards

    `linsep ledger` checks the file.
    """
    job = jobs.get(database(), caller(), path.id)
    steps.as_enumeration(KINDS[job["kind"]])
    heading = ledger.Heading(
        **{name: job[name] for name in ("kind", "version", "params", "result")}
    )
    entries = outputs.ledger_entries(database(), outputs.locate(database(), caller(), path.id))
    return download(ledger.write(heading, entries), JSON_LINES, f"{path.id}.ledger.jsonl")


def download(content: Iterable[str] | bytes, media_type: str, name: str) -> Response:
    response = Response(
        content if isinstance(content, bytes) else _whole(content), mimetype=media_type
    )
    response.headers.set("Content-Disposition", "attachment", filename=name)
    return response


def _whole(content: Iterable[str]) -> Iterator[str]:
    """Once the status has been sent, only a broken connection can tell that the rest is missing."""
    try:
        yield from content
    except (Missing, Conflict, *UNAVAILABLE) as error:
        log.warning("a download was cut off: %s", error)
        raise ConnectionAbortedError from error


def _chunks(job_id: str) -> Iterator[list[str]]:
    job_seq = outputs.locate(database(), caller(), job_id)
    return outputs.row_lines(database(), job_seq, 0, outputs.row_count(database(), job_seq))


class PlotQuery(Query):
    view: Name | None = None
    """One of those that `/v1/jobs/{id}/plots` lists. By default the first."""


class PlotView(Body):
    view: str
    title: str


class UndrawnView(PlotView):
    reason: str


class PlotList(Body):
    items: list[PlotView]
    """The default is the first."""
    undrawn: list[UndrawnView]
    """The views of its kind that this job does not have."""


@blueprint.get("/<id>/plots", responses={200: PlotList})
@allow_examples
def list_plots(path: ById) -> Reply:
    """List the views that a job can be drawn in"""
    views = plots.declared(_finished(path.id), CallersInputs(service().limits))
    named = [({"view": view.name, "title": view.title}, view.why_not) for view in views]
    return {
        "items": [view for view, reason in named if not reason],
        "undrawn": [view | {"reason": reason} for view, reason in named if reason],
    }


@blueprint.get("/<id>/plot.svg", responses={200: file_response(MEDIA_TYPES["svg"])})
@allow_examples
def get_plot_as_svg(path: ById, query: PlotQuery) -> Reply:
    """Draw a job's result as SVG"""
    return _drawn(path.id, query.view, "svg")


@blueprint.get("/<id>/plot.png", responses={200: file_response(MEDIA_TYPES["png"])})
@allow_examples
def get_plot_as_png(path: ById, query: PlotQuery) -> Reply:
    """Draw a job's result as PNG"""
    return _drawn(path.id, query.view, "png")


def _finished(job_id: str) -> StoredJob:
    job = jobs.get(database(), caller(), job_id)
    if job["status"] != "succeeded":
        detail = f"only a job that has succeeded has plots, and its status is {job['status']}"
        raise Problem(409, detail)
    return StoredJob(job["kind"], job["params"], job["result"])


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
    job_seq = outputs.locate(database(), caller(), job_id)
    return list(map(codec.loads, outputs.some_rows(database(), job_seq, 0, count)[0]))
