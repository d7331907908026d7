"""Turns a result's counts into `int` and its rationals into `Fraction`, as its schema says."""

import functools
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from linsep.codec import Json, exact_integer

_SHAPES_KEPT = 16


def decoder(schema: Json = None) -> Callable[[Json], Any]:
    """Text that only looks like a number, such as a truth table or a label, stays text."""
    return _Decoder([schema or {}], (schema or {}).get("$defs", {})).decode


class _Decoder:
    """For one place in a result. Its schemas are read once, for all the values there."""

    def __init__(self, schemas: list[Json], definitions: Json) -> None:
        self._definitions = definitions
        self._options = [one for schema in schemas for one in _options(schema, definitions)]
        formats = {schema.get("format") for schema in self._of_type("string")}
        self._read_text = _READERS.get(formats.pop(), str) if len(formats) == 1 else str
        self._fields = functools.lru_cache(_SHAPES_KEPT)(self._find_fields)

    def decode(self, value: Json) -> Any:
        kind = type(value)
        if kind is str:
            return self._read_text(value)
        if kind is Decimal:
            return float(value)
        if kind is list:
            fixed, rest = self._items
            if not fixed:
                return list(map(rest.decode, value))
            head = [each.decode(item) for each, item in zip(fixed, value, strict=False)]
            return head + list(map(rest.decode, value[len(fixed) :]))
        if kind is dict:
            return {name: each.decode(value[name]) for name, each in self._fields(*value)}
        return value

    def _of_type(self, name: str) -> list[Json]:
        return [schema for schema in self._options if schema.get("type") == name]

    @functools.cached_property
    def _items(self) -> "tuple[list[_Decoder], _Decoder]":
        """The decoders of a tuple's first items, and that of all others."""
        arrays = self._of_type("array")
        fixed = max((len(schema.get("prefixItems", ())) for schema in arrays), default=0)
        decoders = [
            _Decoder([_item_schema(schema, index) for schema in arrays], self._definitions)
            for index in range(fixed + 1)
        ]
        return decoders[:-1], decoders[-1]

    def _find_fields(self, *names: str) -> "list[tuple[str, _Decoder]]":
        """An object's names tell which members of a union can describe it."""
        given = set(names)
        fitting = [one for one in self._of_type("object") if given >= {*one.get("required", ())}]
        return [
            (name, _Decoder([_field_schema(one, name) for one in fitting], self._definitions))
            for name in names
        ]


def _rational(text: str) -> Fraction:
    top, _, bottom = text.partition("/")
    return Fraction(exact_integer(top), exact_integer(bottom) if bottom else None)


_READERS: dict[str, Callable[[str], Any]] = {"count": exact_integer, "rational": _rational}


def _options(schema: Json, definitions: Json) -> list[Json]:
    """The members of a union."""
    if not isinstance(schema, dict):
        return []
    if "$ref" in schema:
        return _options(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if members := schema.get("anyOf") or schema.get("oneOf"):
        return [one for member in members for one in _options(member, definitions)]
    return [schema]


def _item_schema(schema: Json, index: int) -> Json:
    fixed = schema.get("prefixItems", ())
    return fixed[index] if index < len(fixed) else schema.get("items")


def _field_schema(schema: Json, name: str) -> Json:
    return schema.get("properties", {}).get(name, schema.get("additionalProperties"))


decode = decoder()
"""For a value that holds no counts or rationals."""
