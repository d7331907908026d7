"""Reads a job's stored JSON as the kind's own models, converting only what is looked at.

The JSON was validated before it was stored. Validating it again would take seconds for a large job,
which the API cannot spare, and would refuse a result's number that is longer than users may send.
"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cache
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, cast, get_args, get_origin

from pydantic import BaseModel

from core.exact.rationals import from_wire
from linsep.codec import Json

Model = TypeVar("Model", bound=BaseModel)
_IS_RATIONAL = re.compile(r"-?\d+(/\d+)?").fullmatch


def read(value: Json, *models: type[Model]) -> Model:
    """`value` as the model whose fields it has. Only fields can be read, and lists only as
    sequences; for a model's methods, or to hand it to other code, see `validated`."""
    return cast("Model", _convert(value, models))


def validated(model: Model) -> Model:
    """The real model behind one that `read` gave, or behind a part of that."""
    return model.__class__.model_validate(cast("_Fields", model).stored_json)


def _convert(value: Json, types: tuple[Any, ...]) -> Any:
    """`value` is of one of `types`, none of which is a union."""
    if isinstance(value, str):
        if str not in types and (int in types or Fraction in types):
            if not _IS_RATIONAL(value):
                return value  # a formula, where the field allows one
            number = from_wire(value)
            return number if int in types else Fraction(number)
    elif isinstance(value, Decimal):
        return float(value) if float in types else value
    elif isinstance(value, list):
        return _Items(value, items) if (items := _item_types(types, list)) else value
    elif isinstance(value, dict):
        if models := [each for each in types if hasattr(each, "model_fields")]:
            return _Fields(value, min(models, key=lambda m: len(value.keys() ^ _keys(m).values())))
        items = _item_types(types, dict)
        return {key: _convert(item, items) for key, item in value.items()}
    return value


class _Fields:
    def __init__(self, value: dict[str, Json], model: type[BaseModel]) -> None:
        self.stored_json, self._model = value, model

    @property  # type: ignore[misc]
    def __class__(self) -> type[BaseModel]:  # type: ignore[override]
        """For `isinstance`."""
        return self._model

    def __getattr__(self, name: str) -> Any:
        if (key := _keys(self._model).get(name)) is None:
            raise AttributeError(f"{name!r} is not a field of {self._model.__name__}")
        field = self._model.model_fields[name]
        if key not in self.stored_json and not field.is_required():
            return field.get_default(call_default_factory=True)
        value = self.__dict__[name] = _convert(self.stored_json[key], _members(field.annotation))
        return value


class _Items(Sequence[Any]):
    def __init__(self, items: list[Json], types: tuple[Any, ...]) -> None:
        self._items, self._types = items, types

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Any]:
        return (_convert(item, self._types) for item in self._items)

    def __getitem__(self, at: int | slice) -> Any:
        if isinstance(at, slice):
            return _Items(self._items[at], self._types)
        return _convert(self._items[at], self._types)


@cache
def _keys(model: type[BaseModel]) -> dict[str, str]:
    """Each field's key in JSON."""
    return {name: field.serialization_alias or name for name, field in model.model_fields.items()}


@cache
def _item_types(types: tuple[Any, ...], container: type) -> tuple[Any, ...]:
    items = [get_args(each)[-1] for each in types if get_origin(each) is container]
    return tuple(member for item in items for member in _members(item))


def _members(annotation: Any) -> tuple[Any, ...]:
    """The types in a union, or the one type, without `Annotated`."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _members(parts[0])
    if origin in (Union, UnionType):
        return tuple(member for part in parts for member in _members(part))
    return (annotation,)
