"""`/v1/kinds`: the catalogue."""

import functools
import inspect
from typing import Any, Union

from flask_openapi import APIBlueprint
from pydantic import BaseModel, TypeAdapter

from api import examples
from api.auth import allow_examples, caller
from api.schemas import OFFERED, Body, ById, Reply
from core.jobs.kind import AnyKind, Enumeration
from store.errors import Missing

blueprint = APIBlueprint("kinds", __name__, url_prefix="/v1", abp_tags=[{"name": "jobs"}])


class KindBrief(Body):
    name: str
    description: str
    examples: dict[str, Any]
    """Parameters by title."""


class KindList(Body):
    items: list[KindBrief]


class KindSchemas(KindBrief):
    """JSON Schemas. Exact numbers are strings of the format `count` or `rational`."""

    has_ledger: bool
    params_schema: dict[str, Any]
    result_schema: dict[str, Any]
    row_schema: dict[str, Any] | None


@blueprint.get("/kinds", responses={200: KindList})
@allow_examples
def list_kinds() -> Reply:
    """List the kinds of job, with examples"""
    return {"items": [brief for kind in OFFERED if (brief := _own(_brief(kind), kind))["examples"]]}


@blueprint.get("/kinds/<id>", responses={200: KindSchemas})
@allow_examples
def get_kind(path: ById) -> Reply:
    """Describe a kind of job"""
    for kind in OFFERED:
        if kind.name == path.id:
            return _own(_described(kind), kind)
    raise Missing("kind of job")


def _own(described: dict[str, Any], kind: AnyKind) -> dict[str, Any]:
    """A student is offered only the examples that they may run."""
    is_student = caller().role == "student"
    return described | {"examples": examples.within_limits(kind)} if is_student else described


def _brief(kind: AnyKind) -> dict[str, Any]:
    return {"name": kind.name, "description": inspect.getdoc(kind), "examples": kind.examples}


@functools.cache
def _described(kind: AnyKind) -> dict[str, Any]:
    return _brief(kind) | {
        "has_ledger": isinstance(kind, Enumeration),
        "params_schema": kind.params.model_json_schema(),
        "result_schema": _schema(kind.results),
        "row_schema": _schema(kind.rows) if kind.rows else None,
    }


def _schema(shapes: tuple[type[BaseModel], ...]) -> dict[str, Any]:
    any_of: Any = Union[shapes]  # noqa: UP007
    return TypeAdapter(any_of).json_schema(mode="serialization")
