"""A job's long outputs: its rows, paged or as a file, and its ledger."""

from collections.abc import Iterable, Iterator
from typing import Any

from flask import Response
from flask_openapi import APIBlueprint
from pydantic import Field

from api.auth import RUNS_JOBS, allow, caller
from api.openapi import file_response
from api.service import database
from api.wire import Answer, ById, Paging, View
from core.base.spreadsheets import csv_text
from core.jobs import ledger, steps
from core.jobs.catalogue import KINDS
from linsep import codec
from store import jobs, outputs

blueprint = APIBlueprint("outputs", __name__, url_prefix="/v1/jobs", abp_tags=[{"name": "jobs"}])
JSON_LINES = "application/jsonl"


class RowPaging(Paging):
    limit: int = Field(1000, ge=1, le=10_000)


class Rows(View):
    items: list[dict[str, Any]]
    total: int
    """So far, if the job is still running."""
    next_cursor: str | None
    """It is also the number of the next row."""


@blueprint.get("/<id>/rows", responses={200: Rows})
@allow(*RUNS_JOBS)
def get_rows(path: ById, query: RowPaging) -> Answer:
    """Page through what a job lists, also while it runs"""
    holder, start = outputs.holder(database(), caller(), path.id), int(query.cursor or 0)
    lines = outputs.some_rows(database(), holder, start, query.limit)
    total, stop = outputs.row_count(database(), holder), start + len(lines)
    items = codec.Verbatim(codec.joined(lines))
    return {"items": items, "total": total, "next_cursor": str(stop) if stop < total else None}


@blueprint.get("/<id>/rows.jsonl", responses={200: file_response(JSON_LINES)})
@allow(*RUNS_JOBS)
def download_rows_as_json_lines(path: ById) -> Answer:
    """Download a job's rows as JSON Lines"""
    text = ("\n".join(lines) + "\n" for lines in _chunks(path.id))
    return download(text, JSON_LINES, f"{path.id}.jsonl")


@blueprint.get("/<id>/rows.csv", responses={200: file_response("text/csv")})
@allow(*RUNS_JOBS)
def download_rows_as_csv(path: ById) -> Answer:
    """Download a job's rows as CSV"""
    chunks = (codec.loads(codec.joined(lines)) for lines in _chunks(path.id))
    return download(csv_text(chunks), "text/csv", f"{path.id}.csv")


@blueprint.get("/<id>/ledger", responses={200: file_response(JSON_LINES)})
@allow(*RUNS_JOBS)
def download_ledger(path: ById) -> Answer:
    """Download an enumeration's finished shards

    `linsep ledger` checks the file.
    """
    job = jobs.get(database(), caller(), path.id)
    steps.as_enumeration(KINDS[job["kind"]])
    heading = ledger.Heading(
        **{name: job[name] for name in ("kind", "version", "params", "result")}
    )
    entries = outputs.ledger_entries(database(), outputs.holder(database(), caller(), path.id))
    return download(ledger.write(heading, entries), JSON_LINES, f"{path.id}.ledger.jsonl")


def download(content: Iterable[str] | bytes, media_type: str, name: str) -> Response:
    response = Response(content, mimetype=media_type)
    response.headers.set("Content-Disposition", "attachment", filename=name)
    return response


def _chunks(job_id: str) -> Iterator[list[str]]:
    return outputs.row_lines(database(), outputs.holder(database(), caller(), job_id))
