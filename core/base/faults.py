"""pydantic's validation errors in the user's terms: the field as it was sent, and the mend."""

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from core.base.values import ONE_LINE, Output
from linsep.codec import Json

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
