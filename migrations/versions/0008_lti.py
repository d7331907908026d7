"""Learning platforms, their courses, people and launches; and scores in the delivery queue."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TEXT, TIME = sa.Text(), sa.Double[float]()
OWNERS = {
    "platform_id": "lti_platforms.id",
    "course_id": "courses.id",
    "context_seq": "lti_contexts.seq",
    "assignment_seq": "assignments.seq",
    "link_seq": "lti_links.seq",
    "account_seq": "lti_accounts.seq",
}
"""By column, the rows with which a row is deleted."""


def upgrade() -> None:
    _table("lti_signing_key", seq=INTEGER, id=TEXT, pem=TEXT, created_at=TIME)
    _table("lti_invitations", secret_hash=TEXT, purpose=TEXT, details=TEXT, expires_at=TIME)
    _table(
        "lti_platforms",
        {"unique": ["id", "issuer client_id"]},
        seq=INTEGER,
        id=TEXT,
        issuer=TEXT,
        client_id=TEXT,
        details=TEXT,
        created_at=TIME,
    )
    _table(
        "lti_contexts",
        {
            "unique": ["id", "platform_id deployment_id context_id"],
            "optional": ["members_url"],
            "indexed": ["course_id"],
        },
        seq=INTEGER,
        id=TEXT,
        platform_id=TEXT,
        deployment_id=TEXT,
        context_id=TEXT,
        course_id=TEXT,
        title=TEXT,
        members_url=TEXT,
        created_at=TIME,
    )
    _table(
        "lti_accounts",
        {
            "unique": ["context_seq subject"],
            "optional": ["student_id", "key_id"],
            "indexed": ["subject", "student_id", "key_id"],
        },
        seq=INTEGER,
        context_seq=INTEGER,
        subject=TEXT,
        student_id=TEXT,
        key_id=TEXT,
    )
    _table(
        "lti_links",
        {"unique": ["context_seq resource_link_id"], "indexed": ["assignment_seq"]},
        seq=INTEGER,
        context_seq=INTEGER,
        resource_link_id=TEXT,
        assignment_seq=INTEGER,
        line_item=TEXT,
    )
    _table(
        "lti_launches",
        {
            "unique": ["token_hash"],
            "optional": ["ticket_hash", "token_hash", "key_id"],
            "indexed": ["expires_at"],
        },
        nonce=TEXT,
        platform_id=TEXT,
        claims=TEXT,
        ticket_hash=TEXT,
        token_hash=TEXT,
        key_id=TEXT,
        expires_at=TIME,
    )
    # SQLite makes the table anew for this. No other table refers to it, so nothing cascades.
    with op.batch_alter_table("deliveries") as deliveries:
        deliveries.alter_column("webhook_seq", existing_type=INTEGER, nullable=True)
        for name, kind in (("platform_id", TEXT), ("link_seq", INTEGER), ("account_seq", INTEGER)):
            table, column = OWNERS[name].split(".")
            deliveries.add_column(sa.Column(name, kind))
            deliveries.create_foreign_key(
                f"fk_deliveries_{name}", table, [name], [column], ondelete="CASCADE"
            )
    op.create_index(
        "ix_deliveries_account_seq_link_seq",
        "deliveries",
        ["account_seq", "link_seq"],
        unique=True,
    )
    op.create_index("ix_deliveries_link_seq", "deliveries", ["link_seq"])


def _table(table: str, rules: dict[str, list[str]] | None = None, /, **columns: Any) -> None:
    """The first column is the primary key."""
    rules = rules or {}
    parts: list[Any] = [
        sa.Column(name, kind, nullable=name in rules.get("optional", ()))
        for name, kind in columns.items()
    ]
    parts.append(sa.PrimaryKeyConstraint(next(iter(columns)), name=f"pk_{table}"))
    for names in map(str.split, rules.get("unique", ())):
        parts.append(sa.UniqueConstraint(*names, name=f"uq_{table}_{'_'.join(names)}"))
    for name in columns:
        if target := (OWNERS | {"key_id": "keys.id"}).get(name):
            label, ondelete = f"fk_{table}_{name}", "CASCADE" if name in OWNERS else None
            parts.append(sa.ForeignKeyConstraint([name], [target], label, ondelete=ondelete))
    op.create_table(table, *parts)
    for name in rules.get("indexed", ()):
        op.create_index(f"ix_{table}_{name}", table, [name])
