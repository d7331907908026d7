"""An assignment as its instructor writes it, and the outline of it that submissions need."""

import hmac
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from fractions import Fraction
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from core.base.values import Name, Strict
from core.grading.question import Amount, AsText, Share
from core.grading.questions import catalogue
from linsep import codec
from linsep.codec import Json

DEFAULT_POOL = 200
Level = Literal["score", "reason", "answer"]
_EARLIEST, _LATEST = datetime(1970, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)


def student_name(typed: str) -> str:
    """An e-mail address names one student, in whatever case it is typed."""
    return typed.lower() if "@" in typed else typed


def _moment(value: object, read: ValidatorFunctionWrapHandler) -> Any:
    """A number is refused, since 20300301 would be read as seconds since 1970."""
    if isinstance(value, datetime) or (isinstance(value, str) and ":" in value):
        with suppress(ValidationError):
            return read(value)
    raise ValueError("should be a time with its offset from UTC, such as 2030-03-01T23:59+01:00")


def _known_type(name: str) -> str:
    if name not in catalogue.TYPES:
        raise ValueError(f"should be one of {', '.join(catalogue.TYPES)}")
    return name


Moment = Annotated[
    AwareDatetime,
    Field(strict=False, ge=_EARLIEST, le=_LATEST),
    WrapValidator(_moment),
    PlainSerializer(datetime.isoformat),
]
QuestionType = Annotated[
    str, AfterValidator(_known_type), Field(json_schema_extra={"enum": list(catalogue.TYPES)})
]


class LatePolicy(Strict):
    until: Moment
    penalty: Share = Fraction(0)
    """The share of the score that a late submission loses."""


class Extension(Strict):
    due: Moment | None = None
    extra_attempts: int = Field(default=0, ge=0, le=1000)


class Rules(Strict):
    title: Annotated[Name, AsText]
    description: str = Field("", max_length=50_000)
    opens: Moment | None = None
    """Until then, students cannot see it."""
    due: Moment | None = None
    late: LatePolicy | None = None
    max_attempts: int | None = Field(None, ge=1, le=1000)
    """For each question. An answer that is not graded uses none."""
    extensions: dict[Annotated[Name, BeforeValidator(student_name)], Extension] = {}
    """By student."""
    keep: Literal["best", "latest"] = "best"
    """Which of a student's scores on a question goes into the gradebook."""
    feedback: Level = "reason"
    show_grades: Literal["immediately", "after_due", "withheld"] = "immediately"

    @model_validator(mode="after")
    def _times_are_in_order(self) -> Self:
        times = [t for t in (self.opens, self.due, self.late and self.late.until) if t]
        if times != sorted(times):
            raise ValueError("opens, due and late.until should come in that order")
        if self.due is None and (self.late or self.show_grades == "after_due"):
            raise ValueError("`late` and `show_grades: after_due` need `due`")
        return self

    def due_for(self, student: str | None) -> datetime | None:
        return self.extensions.get(student or "", Extension()).due or self.due

    def closes_for(self, student: str | None) -> datetime | None:
        due = self.due_for(student)
        return max(due, self.late.until) if due and self.late else due

    def attempts_for(self, student: str | None) -> int | None:
        extra = self.extensions.get(student or "", Extension()).extra_attempts
        return self.max_attempts and self.max_attempts + extra

    def penalty(self, student: str, submitted_at: float) -> Fraction:
        due = self.due_for(student)
        is_late = due is not None and submitted_at > due.timestamp()
        return self.late.penalty if self.late and is_late else Fraction(0)

    def is_open(self, now: float) -> bool:
        return self.opens is None or now >= self.opens.timestamp()

    def shows_grades(self, student: str, now: float) -> bool:
        if self.show_grades == "after_due" and (closes := self.closes_for(student)):
            return now > closes.timestamp()
        return self.show_grades == "immediately"


class Heading(Strict):
    id: Annotated[Name, AsText]
    type: QuestionType
    points: Amount = Fraction(1)
    feedback: Level | None = None


class WrittenQuestion(Heading):
    """Its other fields depend on its type. Any of them may be a `{"draw": …}`."""

    model_config = ConfigDict(extra="allow")

    variants: list[dict[str, Any]] = Field([], max_length=1000)
    """Each student gets one of these sets of fields, in place of the question's own."""
    pool: int = Field(DEFAULT_POOL, ge=1, le=1000)
    """How many variants are drawn."""


class AssignmentDocument(Rules):
    seed: Annotated[Name, AsText] | None = Field(None, min_length=8)
    """Secret. It decides who gets which variant; by default the service makes one."""
    conventions: dict[str, Any] = {}
    """Each question takes those that its type knows, unless it sets them itself."""
    questions: list[WrittenQuestion] = Field(min_length=1, max_length=200)

    @model_validator(mode="after")
    def _ids_differ(self) -> Self:
        [(commonest, times)] = Counter(each.id for each in self.questions).most_common(1)
        if times > 1:
            raise ValueError(f"two questions have the id {commonest!r}; rename one")
        return self


class Item(Heading):
    stamp: str
    """Changes with anything that could change the question's variants."""
    slots: int

    def slot_for(self, seed: str, student: str) -> int:
        return int.from_bytes(secret_bytes(seed, "student", self.id, student)) % self.slots

    def variant_name(self, slot: int) -> str:
        return f"{self.stamp}/{slot}"


class Outline(Rules):
    questions: list[Item]

    @property
    def max_score(self) -> Fraction:
        return sum((item.points for item in self.questions), Fraction(0))

    def variant_names(self, seed: str, student: str) -> dict[str, str]:
        return {item.id: item.variant_name(item.slot_for(seed, student)) for item in self.questions}


def secret_bytes(seed: str, *purpose: Json) -> bytes:
    """The same for the same arguments, and unpredictable without the seed."""
    return hmac.digest(seed.encode(), codec.dumps(purpose, sort_keys=True).encode(), "sha256")
