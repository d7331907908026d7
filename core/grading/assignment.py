"""An assignment as its instructor writes it, and the outline of it that submissions need."""

import hmac
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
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
    TypeAdapter,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
    model_validator,
)

from core.base.values import Name, Strict
from core.grading import spelling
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


_SHARE: TypeAdapter[Fraction] = TypeAdapter(Share)
_PLAIN_SHARE = re.compile(r"[0-9]+(/[0-9]+|(\.[0-9]+)?%?)")


def _as_written(share: object) -> str:
    value = _SHARE.validate_python(share)
    return str(share) if _PLAIN_SHARE.fullmatch(str(share)) else spelling.text(value)


WrittenShare = Annotated[
    str,
    BeforeValidator(_as_written),
    WithJsonSchema({"anyOf": [{"type": "number"}, {"type": "string"}]}, mode="validation"),
]
"""Students are shown it, so `0.3`, `30%` and `3/10` stay as they are. Any other spelling, such as
`0,3` or `½`, becomes one of these, which are all that a page has to read."""


class LatePolicy(Strict):
    until: Moment
    penalty: WrittenShare = "0"
    """The share of the score that a late submission loses."""


class Extension(Strict):
    due: Moment | None = None
    extra_attempts: int = Field(default=0, ge=0, le=1000)


@dataclass(frozen=True)
class Terms:
    """An assignment's deadlines and attempts for one student, with their extension."""

    due: datetime | None
    closes: datetime | None
    max_attempts: int | None
    late_penalty: Fraction

    def penalty(self, submitted_at: float) -> Fraction:
        is_late = self.due is not None and submitted_at > self.due.timestamp()
        return self.late_penalty if is_late else Fraction(0)

    def is_closed(self, now: float) -> bool:
        return self.closes is not None and now > self.closes.timestamp()

    @property
    def is_practice(self) -> bool:
        return self.closes is None and self.max_attempts is None


class Rules(Strict):
    title: Annotated[Name, AsText]
    description: str = Field("", max_length=50_000)
    draft: bool = False
    """Only staff can see it, and nobody can submit to it."""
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

    def terms(
        self, extension: Extension | None = None, platform_due: datetime | None = None
    ) -> Terms:
        """The latest due date counts, so no extension leaves a student behind the class."""
        dates = [each for each in (self.due, extension and extension.due) if each]
        due = max(*dates, platform_due or dates[0]) if dates else None
        extra = extension.extra_attempts if extension else 0
        return Terms(
            due=due,
            closes=max(due, self.late.until) if due and self.late else due,
            max_attempts=self.max_attempts and self.max_attempts + extra,
            late_penalty=_SHARE.validate_python(self.late.penalty) if self.late else Fraction(0),
        )

    def is_open(self, now: float) -> bool:
        return not self.draft and (self.opens is None or now >= self.opens.timestamp())

    def shows_grades(self, terms: Terms, now: float) -> bool:
        if self.show_grades == "after_due":
            return terms.is_closed(now)
        return self.show_grades == "immediately"


class QuestionHeading(Strict):
    id: Annotated[Name, AsText]
    type: QuestionType
    points: Amount = Fraction(1)
    feedback: Level | None = None
    accept_earlier: bool = False
    """An answer may also be right for the question as it was before an edit."""


class WrittenQuestion(QuestionHeading):
    """Its other fields depend on its type. Any of them may be a `{"draw": …}`."""

    model_config = ConfigDict(extra="allow")

    variants: list[dict[str, Any]] = Field([], max_length=1000)
    """Each student gets one of these sets of fields, in place of the question's own."""
    pool: int = Field(DEFAULT_POOL, ge=1, le=1000)
    """How many variants are drawn."""
    was: Annotated[Name, AsText] | None = None
    """Its id in the version before, whose answers and scores it takes over."""

    @property
    def body(self) -> dict[str, Json]:
        """All that could change its variants."""
        return self.model_dump(exclude={"points", "feedback", "accept_earlier", "was"})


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


class Item(QuestionHeading):
    stamp: str
    """Changes with anything that could change the question's variants."""
    slots: int

    def slot_for(self, seed: str, student: str) -> int:
        if self.slots == 1:
            return 0
        return int.from_bytes(secret_bytes(seed, "student", self.id, student)) % self.slots

    def variant_name(self, slot: int) -> str:
        return f"{self.stamp}/{slot}"


class Outline(Rules):
    questions: list[Item]
    graded_from: int = 1
    """The first version that grades as this one does. Older grades no longer count."""

    @property
    def max_score(self) -> Fraction:
        return sum((item.points for item in self.questions), Fraction(0))

    def variant_names(self, seed: str, student: str, kept: Mapping[str, str]) -> dict[str, str]:
        """By question. `kept` has the variants that the student has kept through edits."""
        return {
            item.id: kept.get(item.id) or item.variant_name(item.slot_for(seed, student))
            for item in self.questions
        }

    def grades_like(self, other: "Outline") -> bool:
        def marked(outline: Outline) -> list[Json]:
            return [item.model_dump(exclude={"feedback"}) for item in outline.questions]

        return marked(self) == marked(other)


def secret_bytes(seed: str, *purpose: Json) -> bytes:
    """The same for the same arguments, and unpredictable without the seed."""
    return hmac.digest(seed.encode(), codec.dumps(purpose, sort_keys=True).encode(), "sha256")
