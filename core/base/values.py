"""The building blocks of parameters and results, and their faults in the user's terms."""

from typing import Annotated

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    StringConstraints,
    ValidationError,
    WithJsonSchema,
)
from pydantic_core import ErrorDetails

from linsep.codec import Json, exact_integer, exact_text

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


MOST_FAULTS = 10
_MESSAGES = {
    "missing": "is required",
    "extra_forbidden": "is not a known field; check its spelling or leave it out",
    "bool_type": "should be true or false",
    "string_type": "should be text; put it in quotes",
    "model_type": "should be an object",
    "model_attributes_type": "should be an object",
}


class Fault(Output):
    field: str
    message: str

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message


def faults_of(error: ValidationError, sent: Json) -> list[Fault]:
    """`sent` is what was validated, or None if that was flat, as a query is."""
    faults = (_fault(details, sent) for details in error.errors(include_url=False)[:MOST_FAULTS])
    return list(dict.fromkeys(faults))


def _fault(details: ErrorDetails, sent: Json) -> Fault:
    location, kind, context = details["loc"], details["type"], details.get("ctx", {})
    if isinstance(sent, dict):
        location = _as_sent(location, sent, is_missing=kind == "missing")
    message = _MESSAGES.get(kind, details["msg"].removeprefix("Value error, "))
    if context.get("pattern") == ONE_LINE:
        message = "should be one line, without tabs or other control characters"
    if kind in ("union_tag_invalid", "union_tag_not_found"):
        location += (context["discriminator"].strip("'"),)
        known = context.get("expected_tags")
        message = f"should be one of {known}" if known else _MESSAGES["missing"]
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:80]}" for part in location)
    return Fault(field=path.removeprefix("."), message=message.replace("Input should", "should"))


def _as_sent(
    location: tuple[int | str, ...], sent: Json, *, is_missing: bool
) -> tuple[int | str, ...]:
    """Drop the names of union members, which pydantic puts in a path but the user never wrote."""
    kept = []
    for part in location[: len(location) - is_missing]:
        in_list = isinstance(sent, list) and isinstance(part, int) and part < len(sent)
        if in_list or (isinstance(sent, dict) and part in sent):
            kept.append(part)
            sent = sent[part]
    return (*kept, location[-1]) if is_missing else tuple(kept)
