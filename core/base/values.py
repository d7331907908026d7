"""The building blocks of parameters and results, and how exact numbers travel as JSON."""

from typing import Annotated

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    StringConstraints,
    WithJsonSchema,
)

from linsep.codec import exact_integer, exact_text

ONE_LINE = r"^[^\x00-\x1f\x7f]+$"


class Strict(BaseModel):
    """Input: unknown fields are refused, and `"3"` is not 3. Field docstrings go into OpenAPI."""

    model_config = ConfigDict(
        strict=True, extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


class Output(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


Count = Annotated[
    int,
    BeforeValidator(lambda value: exact_integer(value) if isinstance(value, str) else value),
    PlainSerializer(exact_text),
    WithJsonSchema({"type": "string", "format": "count", "pattern": "^-?[0-9]+$"}),
]
"""An integer in a result. It travels as a string, since JavaScript and jq round above 2^53."""

Name = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=ONE_LINE)]
"""Short text for a column of its own: one line, and no NUL, which PostgreSQL refuses."""
