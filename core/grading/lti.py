"""The messages of LTI 1.3: what a platform says of people and courses, and what it is told."""

import hashlib
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from core.base.values import ONE_LINE
from core.grading.assignment import student_name
from linsep.codec import Json

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
DEEP_LINKING = "https://purl.imsglobal.org/spec/lti-dl/claim/"
GRADES_CLAIM = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
MEMBERS_CLAIM = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
SCORE_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
MEMBERS_SCOPE = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
ASSIGNMENT_PARAMETER = "linsep_assignment"
"""The custom parameter by which a link names its assignment."""
_COURSE_ROLE = re.compile(r"http://purl\.imsglobal\.org/vocab/lis/v2/membership[#/](.+)|(\w+)")

CourseRole = Literal["instructor", "assistant", "student"]
Identifier = Literal["email", "sis_id"]


def _label(value: object) -> str:
    """Text that is only shown is tidied rather than refused."""
    text = value if isinstance(value, str) else ""
    return "".join(filter(str.isprintable, " ".join(text.split())))[:180]


Id = Annotated[str, StringConstraints(min_length=1, max_length=500, pattern=ONE_LINE)]
Address = Annotated[str, StringConstraints(min_length=1, max_length=2000, pattern=ONE_LINE)]
Label = Annotated[str, BeforeValidator(_label)]
# PHP writes an empty object as [].
Parameters = Annotated[dict[str, Any], BeforeValidator(lambda value: value or {})]


class Message(BaseModel):
    """Platforms add fields of their own, which are ignored, and some write ids as numbers."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)


@dataclass(frozen=True)
class Person:
    subject: str
    """The platform's id for them, which never changes."""
    role: CourseRole | None
    name: str
    identifiers: Mapping[Identifier, str]

    def vouched(self, trusted: Collection[str]) -> dict[str, str]:
        found = self.identifiers.items()
        return {kind: student_name(value) for kind, value in found if value and kind in trusted}

    def own_name(self, platform_id: str) -> str:
        """One that no roster has, since people can often choose the name that they are shown by."""
        mark = hashlib.sha256(f"{platform_id} {self.subject}".encode()).hexdigest()[:8]
        return student_name(f"{self.name or 'Student'} ({mark})")


def role_of(roles: Iterable[str]) -> CourseRole | None:
    """Only roles in the course count: Canvas also lists those that a person has elsewhere."""
    matches = filter(None, map(_COURSE_ROLE.fullmatch, roles))
    held = {(match[1] or match[2]).partition("#")[::2] for match in matches}
    main = {role for role, _ in held}
    parts = {part for role, part in held if role == "Instructor"}
    # Canvas calls its assistants instructors too, and Open edX makes students forum assistants.
    if any(part.startswith(("TeachingAssistant", "Grader")) for part in parts):
        return "student" if "Learner" in main else "assistant"
    if main & {"Instructor", "Administrator"}:
        return "instructor"
    return "student" if "Learner" in main else None


class _Described(Message):
    name: Label = ""
    given_name: Label = ""
    family_name: Label = ""
    email: Label = ""
    email_verified: bool | None = None

    def _person(self, subject: str, roles: list[str], sis_id: str) -> Person:
        name = self.name or _label(f"{self.given_name} {self.family_name}")
        email = self.email if "@" in self.email and self.email_verified is not False else ""
        return Person(subject, role_of(roles), name, {"email": email, "sis_id": sis_id})


class CourseClaim(Message):
    id: Id
    title: Label = ""
    label: Label = ""


class LinkClaim(Message):
    id: Id


class GradesClaim(Message):
    lineitem: Address | None = None


class MembersClaim(Message):
    context_memberships_url: Address | None = None


class DeepLinkingClaim(Message):
    deep_link_return_url: Address
    accept_types: list[str]
    data: Any = None


class Launch(_Described):
    """The claims of an `id_token` whose signature has been checked."""

    sub: Id
    message_type: Literal["LtiResourceLinkRequest", "LtiDeepLinkingRequest"] = Field(
        validation_alias=f"{CLAIM}message_type"
    )
    version: Literal["1.3.0"] = Field(validation_alias=f"{CLAIM}version")
    deployment_id: Id = Field(validation_alias=f"{CLAIM}deployment_id")
    roles: list[str] = Field(validation_alias=f"{CLAIM}roles")
    context: CourseClaim = Field(validation_alias=f"{CLAIM}context")
    resource_link: LinkClaim | None = Field(None, validation_alias=f"{CLAIM}resource_link")
    custom: Parameters = Field({}, validation_alias=f"{CLAIM}custom")
    lis: Parameters = Field({}, validation_alias=f"{CLAIM}lis")
    grades: GradesClaim = Field(GradesClaim(), validation_alias=GRADES_CLAIM)
    members: MembersClaim = Field(MembersClaim(), validation_alias=MEMBERS_CLAIM)
    deep_linking: DeepLinkingClaim | None = Field(
        None, validation_alias=f"{DEEP_LINKING}deep_linking_settings"
    )

    @property
    def person(self) -> Person:
        # Canvas leaves the name of a variable in place of a value that it lacks.
        sis_id = _label(self.lis.get("person_sourcedid"))
        return self._person(self.sub, self.roles, "" if sis_id.startswith("$") else sis_id)

    @property
    def title(self) -> str:
        return self.context.title or self.context.label or "Course"

    @property
    def assignment_id(self) -> str:
        return _label(self.custom.get(ASSIGNMENT_PARAMETER))

    @property
    def is_deep_linking(self) -> bool:
        return self.message_type == "LtiDeepLinkingRequest"


class Member(_Described):
    user_id: Id
    roles: list[str]
    status: str = "Active"
    lis_person_sourcedid: Label = ""

    @property
    def person(self) -> Person:
        roles = self.roles if self.status == "Active" else []
        return self._person(self.user_id, roles, self.lis_person_sourcedid)


class MemberPage(Message):
    members: list[Member]


def chosen_link(launch: Launch, url: str, assignment_id: str, title: str, points: Json) -> Json:
    """The claims that answer a deep-linking request with a link to one assignment."""
    assert launch.deep_linking
    item: dict[str, Json] = {"type": "ltiResourceLink", "title": title, "url": url}
    item["custom"] = {ASSIGNMENT_PARAMETER: assignment_id}
    if points:
        item["lineItem"] = {"label": title, "scoreMaximum": points, "resourceId": assignment_id}
    data = launch.deep_linking.data
    return {
        f"{CLAIM}message_type": "LtiDeepLinkingResponse",
        f"{CLAIM}version": launch.version,
        f"{CLAIM}deployment_id": launch.deployment_id,
        f"{DEEP_LINKING}content_items": [item],
    } | ({} if data is None else {f"{DEEP_LINKING}data": data})


def score_message(score: Mapping[str, Json], sent_at: float) -> Json:
    """What Assignment and Grade Services take. A message with no `scoreGiven` clears the score."""
    is_missing = score["status"] == "missing"
    message = {
        "userId": score["subject"],
        "timestamp": _moment(sent_at),
        "activityProgress": "Initialized" if is_missing else "Completed",
        "gradingProgress": "NotReady" if is_missing else "FullyGraded",
        # Or else Canvas counts each regrade as an attempt.
        "https://canvas.instructure.com/lti/submission": {"new_submission": score["is_new_work"]},
    }
    if score["status"] == "graded" and score["max_score"]:
        message |= {"scoreGiven": score["score"], "scoreMaximum": score["max_score"]}
    if score["status"] == "excused":
        message["comment"] = "Excused."
    if score["submitted_at"]:  # or else Canvas calls it late if it arrives after the deadline
        message["submission"] = {"submittedAt": _moment(float(score["submitted_at"]))}
    return message


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")
