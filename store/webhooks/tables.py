"""The SQLAlchemy models of webhooks."""

from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from store.lti.tables import Account, Link, Platform
from store.tables import Base, Created, JsonText, OfKey, Serial


class Webhook(Base):
    __tablename__ = "webhooks"

    seq: Mapped[Serial]
    id: Mapped[str] = mapped_column(unique=True)
    key_id: Mapped[OfKey] = mapped_column(index=True)
    url: Mapped[str]
    events: Mapped[Any] = mapped_column(JsonText)
    secret: Mapped[str]
    """Kept as it is, since every message is signed with it."""
    disabled_at: Mapped[float | None]
    """When its receiver answered 410."""
    created_at: Mapped[Created]


class Delivery(Base):
    """A message to a webhook, or the newest score for one account in one platform's column."""

    __tablename__ = "deliveries"
    __table_args__ = (
        Index(None, "webhook_seq", "seq"),
        Index(None, "account_seq", "link_seq", unique=True),
    )

    seq: Mapped[Serial]
    id: Mapped[str] = mapped_column(unique=True)
    webhook_seq: Mapped[int | None] = mapped_column(ForeignKey("webhooks.seq", ondelete="CASCADE"))
    status: Mapped[str]
    """`pending`, `delivered` or `failed`; or `withheld`, for a score that may not go yet."""
    created_at: Mapped[Created] = mapped_column(index=True)
    next_attempt_at: Mapped[float | None] = mapped_column(index=True)
    """When it is due, if it ever is. Claiming it moves this on, which serves as a lease."""
    attempts: Mapped[Any] = mapped_column(JsonText)
    payload: Mapped[Any] = mapped_column(JsonText)
    platform_id: Mapped[str | None] = mapped_column(ForeignKey(Platform.id, ondelete="CASCADE"))
    link_seq: Mapped[int | None] = mapped_column(
        ForeignKey(Link.seq, ondelete="CASCADE"), index=True
    )
    account_seq: Mapped[int | None] = mapped_column(ForeignKey(Account.seq, ondelete="CASCADE"))
