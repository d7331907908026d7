"""The SQLAlchemy models of LTI."""

from typing import Annotated, Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from store.grading.tables import Course, OfAssignment
from store.tables import Base, Created, JsonText, Serial

OfPlatform = Annotated[str, mapped_column(ForeignKey("lti_platforms.id", ondelete="CASCADE"))]
OfContext = Annotated[int, mapped_column(ForeignKey("lti_contexts.seq", ondelete="CASCADE"))]


class SigningKey(Base):
    """The one key with which linsep signs what it sends to platforms."""

    __tablename__ = "lti_signing_key"

    seq: Mapped[Serial]
    id: Mapped[str]
    pem: Mapped[str]
    created_at: Mapped[Created]


class Platform(Base):
    __tablename__ = "lti_platforms"
    __table_args__ = (UniqueConstraint("issuer", "client_id"),)

    seq: Mapped[Serial]
    id: Mapped[str] = mapped_column(unique=True)
    issuer: Mapped[str]
    client_id: Mapped[str]
    details: Mapped[Any] = mapped_column(JsonText)
    """The rest of its `Registration`."""
    created_at: Mapped[Created]


class Invitation(Base):
    """A secret that works once: to register a platform, or to connect a course to one."""

    __tablename__ = "lti_invitations"

    secret_hash: Mapped[str] = mapped_column(primary_key=True)
    purpose: Mapped[str]
    details: Mapped[Any] = mapped_column(JsonText)
    expires_at: Mapped[float]


class Context(Base):
    """A platform's course, connected to one of linsep's."""

    __tablename__ = "lti_contexts"
    __table_args__ = (UniqueConstraint("platform_id", "deployment_id", "context_id"),)

    seq: Mapped[Serial]
    id: Mapped[str] = mapped_column(unique=True)
    platform_id: Mapped[OfPlatform]
    deployment_id: Mapped[str]
    context_id: Mapped[str]
    course_id: Mapped[str] = mapped_column(ForeignKey(Course.id, ondelete="CASCADE"), index=True)
    title: Mapped[str]
    members_url: Mapped[str | None]
    created_at: Mapped[Created]


class Account(Base):
    """One person in one of a platform's courses."""

    __tablename__ = "lti_accounts"
    __table_args__ = (UniqueConstraint("context_seq", "subject"),)

    seq: Mapped[Serial]
    context_seq: Mapped[OfContext]
    subject: Mapped[str] = mapped_column(index=True)
    student_id: Mapped[str | None] = mapped_column(index=True)
    key_id: Mapped[str | None] = mapped_column(ForeignKey("keys.id"), index=True)
    """What their launches act as. Nobody knows its secret."""


class Link(Base):
    """A link to an assignment, with the column of the platform's gradebook that belongs to it."""

    __tablename__ = "lti_links"
    __table_args__ = (UniqueConstraint("context_seq", "resource_link_id"),)

    seq: Mapped[Serial]
    context_seq: Mapped[OfContext]
    resource_link_id: Mapped[str]
    assignment_seq: Mapped[OfAssignment] = mapped_column(index=True)
    line_item: Mapped[str]


class Launch(Base):
    """A launch that was accepted, and then the session that it began."""

    __tablename__ = "lti_launches"

    nonce: Mapped[str] = mapped_column(primary_key=True)
    platform_id: Mapped[OfPlatform]
    claims: Mapped[Any] = mapped_column(JsonText)
    ticket_hash: Mapped[str | None]
    """Until the browser that posted the launch has exchanged its ticket for a session."""
    token_hash: Mapped[str | None] = mapped_column(unique=True)
    key_id: Mapped[str | None] = mapped_column(ForeignKey("keys.id"))
    """None until the person has been admitted to a course."""
    expires_at: Mapped[float] = mapped_column(index=True)
