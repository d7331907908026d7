"""A course may let its students run the lectures' examples."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    off = sa.false()
    op.add_column(
        "courses", sa.Column("allows_examples", sa.Boolean(), nullable=False, server_default=off)
    )
