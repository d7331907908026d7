"""Turns a result's counts into `int` and its rationals into `Fraction`, as its schema says."""

from decimal import Decimal
from fractions import Fraction
from typing import Any

from linsep.codec import Json, exact_integer

_JSON_TYPES: dict[type, str] = {dict: "object", list: "array", str: "string"}


def decode(value: Json, schema: Json = None) -> Any:
    """Text that only looks like a number, such as a truth table or a label, stays text."""
    return _decode(value, [schema or {}], (schema or {}).get("$defs", {}))


def _decode(value: Json, schemas: list[Json], definitions: Json) -> Any:
    if isinstance(value, Decimal):
        return float(value)
    if type(value) not in _JSON_TYPES:
        return value
    fitting = [one for schema in schemas for one in _options(schema, value, definitions)]
    if isinstance(value, str):
        formats = {schema.get("format") for schema in fitting}
        if formats == {"count"}:
            return exact_integer(value)
        return Fraction(*map(exact_integer, value.split("/"))) if formats == {"rational"} else value
    if isinstance(value, list):
        return [
            _decode(item, [_item_schema(schema, index) for schema in fitting], definitions)
            for index, item in enumerate(value)
        ]
    return {
        name: _decode(item, _field_schemas(fitting, name), definitions)
        for name, item in value.items()
    }


def _options(schema: Json, value: Json, definitions: Json) -> list[Json]:
    """The members of a union that can describe the value."""
    if not isinstance(schema, dict):
        return []
    if "$ref" in schema:
        return _options(definitions[schema["$ref"].rpartition("/")[2]], value, definitions)
    if members := schema.get("anyOf") or schema.get("oneOf"):
        return [one for member in members for one in _options(member, value, definitions)]
    fits = schema.get("type") == _JSON_TYPES[type(value)]
    return [schema] if fits and all(name in value for name in schema.get("required", ())) else []


def _item_schema(schema: Json, index: int) -> Json:
    fixed = schema.get("prefixItems", ())
    return fixed[index] if index < len(fixed) else schema.get("items")


def _field_schemas(schemas: list[Json], name: str) -> list[Json]:
    return [one.get("properties", {}).get(name, one.get("additionalProperties")) for one in schemas]
