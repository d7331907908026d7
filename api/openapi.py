"""The OpenAPI document and its offline page."""

import functools
from collections.abc import Mapping
from importlib.resources import files
from typing import Any
from urllib.parse import quote

from flask import Blueprint, render_template, request
from flask_openapi import OpenAPI
from flask_openapi.utils import parse_body
from pydantic import BaseModel

from api.problems import MEDIA_TYPE, ProblemDocument
from core.jobs.requests import ManyJobs, OneJob

_SCHEMAS = "#/components/schemas"
_PROBLEM = {
    "description": "A problem document that says what is wrong and how to mend it.",
    "content": {MEDIA_TYPE: {"schema": {"$ref": f"{_SCHEMAS}/{ProblemDocument.__name__}"}}},
}


def json_body(model: type[BaseModel], examples: Mapping[str, Any]) -> dict[str, Any]:
    schema = {"$ref": f"{_SCHEMAS}/{model.__name__}"}
    shown = {title: {"summary": title, "value": value} for title, value in examples.items()}
    content = {"application/json": {"schema": schema, "examples": shown}}
    return {"required": True, "content": content}


def example_body(model: type[BaseModel], **example: Any) -> dict[str, Any]:
    return json_body(model, {"Example": example})


def file_response(*media_types: str) -> dict[str, Any]:
    return {"description": "A file.", "content": {media_type: {} for media_type in media_types}}


def register(app: OpenAPI) -> None:
    swagger = files("flask_openapi_swagger") / "templates" / "swagger"
    pages = Blueprint("docs", __name__, static_folder=str(swagger), static_url_path="/docs/assets")
    pages.add_url_rule("/docs", "page", lambda: render_template("docs.html"))
    document = functools.cache(lambda: _document(app))
    pages.add_url_rule("/openapi.json", "document", lambda: document() | _servers())
    app.register_blueprint(pages)


def _servers() -> dict[str, Any]:
    return {"servers": [{"url": quote(request.script_root)}]} if request.script_root else {}


def _document(app: OpenAPI) -> dict[str, Any]:
    """Say once, for every route, what flask-openapi would have each one repeat."""
    app.openapi_version = "3.1.0"
    for model in (OneJob, ManyJobs):  # their views leave the body to `dispatch`
        app.components_schemas.update(parse_body(model)[1])
    document: dict[str, Any] = app.api_doc
    for path, operations in document["paths"].items():
        for operation in operations.values():
            operation["responses"].pop("422", None)
            operation["responses"].update({"4XX": _PROBLEM, "5XX": _PROBLEM})
            operation.setdefault("parameters", []).extend(operation.pop("x-headers", []))
            if path.startswith("/v1"):
                operation["security"] = [{"key": []}]
    return document
