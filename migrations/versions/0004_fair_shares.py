"""The party whose turns a job takes, and webhooks whose receivers are gone."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_WAITING = sa.text("turn IS NOT NULL")


def upgrade() -> None:
    op.add_column("jobs", sa.Column("party", sa.Text(), nullable=False, server_default=""))
    op.drop_index("ix_jobs_key_turn", "jobs")
    _index_waiting("ix_jobs_line", "key_id", "party", "lane", "turn")
    op.add_column("webhooks", sa.Column("disabled_at", sa.Double(), nullable=True))


def downgrade() -> None:
    op.drop_column("webhooks", "disabled_at")
    op.drop_index("ix_jobs_line", "jobs")
    _index_waiting("ix_jobs_key_turn", "key_id", "lane", "turn")
    op.drop_column("jobs", "party")


def _index_waiting(name: str, *columns: str) -> None:
    op.create_index(name, "jobs", columns, sqlite_where=_WAITING, postgresql_where=_WAITING)
