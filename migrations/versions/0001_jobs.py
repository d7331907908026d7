"""Keys, jobs with their steps and outputs, data sets and models."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "keys",
        sa.Column("seq", INTEGER, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("secret_hash", sa.Text(), nullable=False),
        sa.Column("made_by", sa.Text(), nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("revoked_at", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["made_by"], ["keys.id"], name=op.f("fk_keys_made_by")),
        sa.PrimaryKeyConstraint("seq", name=op.f("pk_keys")),
        sa.UniqueConstraint("id", name=op.f("uq_keys_id")),
        sa.UniqueConstraint("secret_hash", name=op.f("uq_keys_secret_hash")),
    )
    op.create_index(op.f("ix_keys_made_by"), "keys", ["made_by"], unique=False)
    op.create_table(
        "sessions",
        sa.Column("token_hash", sa.Text(), nullable=False),
        sa.Column("key_hash", sa.Text(), nullable=False),
        sa.Column("guard_hash", sa.Text(), nullable=True),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("token_hash", name=op.f("pk_sessions")),
    )
    op.create_table(
        "workers",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("lane", sa.Text(), nullable=False),
        sa.Column("alive_until", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_workers")),
    )
    op.create_table(
        "datasets",
        sa.Column("seq", INTEGER, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("key_id", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("arrays", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["key_id"], ["keys.id"], name=op.f("fk_datasets_key_id")),
        sa.PrimaryKeyConstraint("seq", name=op.f("pk_datasets")),
        sa.UniqueConstraint("id", name=op.f("uq_datasets_id")),
    )
    op.create_index(op.f("ix_datasets_key_id"), "datasets", ["key_id"], unique=False)
    op.create_table(
        "jobs",
        sa.Column("seq", INTEGER, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("key_id", sa.Text(), nullable=False),
        sa.Column("batch_id", sa.Text(), nullable=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("version", INTEGER, nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("lane", sa.Text(), nullable=False),
        sa.Column("turn", INTEGER, nullable=True),
        sa.Column("fingerprint", sa.Text(), nullable=True),
        sa.Column("reused", sa.Boolean(), nullable=False),
        sa.Column("source_seq", INTEGER, nullable=True),
        sa.Column("expires_at", sa.Double(), nullable=True),
        sa.Column("planned_seconds", sa.Double(), nullable=False),
        sa.Column("done_seconds", sa.Double(), nullable=False),
        sa.Column("shard_wall_seconds", sa.Double(), nullable=False),
        sa.Column("core_seconds", sa.Double(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("started_at", sa.Double(), nullable=True),
        sa.Column("finished_at", sa.Double(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["key_id"], ["keys.id"], name=op.f("fk_jobs_key_id")),
        sa.ForeignKeyConstraint(["source_seq"], ["jobs.seq"], name=op.f("fk_jobs_source_seq")),
        sa.PrimaryKeyConstraint("seq", name=op.f("pk_jobs")),
        sa.UniqueConstraint("id", name=op.f("uq_jobs_id")),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "ix_jobs_batch",
        "jobs",
        ["batch_id"],
        unique=False,
        sqlite_where=sa.text("batch_id IS NOT NULL"),
        postgresql_where=sa.text("batch_id IS NOT NULL"),
    )
    op.create_index(
        "ix_jobs_expiry",
        "jobs",
        ["expires_at"],
        unique=False,
        sqlite_where=sa.text("expires_at IS NOT NULL"),
        postgresql_where=sa.text("expires_at IS NOT NULL"),
    )
    op.create_index(op.f("ix_jobs_key_id_seq"), "jobs", ["key_id", "seq"], unique=False)
    op.create_index(
        "ix_jobs_key_turn",
        "jobs",
        ["key_id", "lane", "turn"],
        unique=False,
        sqlite_where=sa.text("turn IS NOT NULL"),
        postgresql_where=sa.text("turn IS NOT NULL"),
    )
    op.create_index(op.f("ix_jobs_kind_seq"), "jobs", ["kind", "seq"], unique=False)
    op.create_index(
        "ix_jobs_reuse",
        "jobs",
        ["fingerprint", "status"],
        unique=False,
        sqlite_where=sa.text("fingerprint IS NOT NULL"),
        postgresql_where=sa.text("fingerprint IS NOT NULL"),
    )
    op.create_index(
        "ix_jobs_source",
        "jobs",
        ["source_seq"],
        unique=False,
        sqlite_where=sa.text("source_seq IS NOT NULL"),
        postgresql_where=sa.text("source_seq IS NOT NULL"),
    )
    op.create_index(op.f("ix_jobs_status_seq"), "jobs", ["status", "seq"], unique=False)
    op.create_index(
        "ix_jobs_turn",
        "jobs",
        ["lane", "turn", "seq"],
        unique=False,
        sqlite_where=sa.text("turn IS NOT NULL"),
        postgresql_where=sa.text("turn IS NOT NULL"),
    )
    op.create_table(
        "models",
        sa.Column("seq", INTEGER, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("key_id", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("arrays", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["key_id"], ["keys.id"], name=op.f("fk_models_key_id")),
        sa.PrimaryKeyConstraint("seq", name=op.f("pk_models")),
        sa.UniqueConstraint("id", name=op.f("uq_models_id")),
    )
    op.create_index(op.f("ix_models_key_id"), "models", ["key_id"], unique=False)
    op.create_table(
        "receipts",
        sa.Column("key_id", sa.Text(), nullable=False),
        sa.Column("token", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("made_id", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["key_id"], ["keys.id"], name=op.f("fk_receipts_key_id")),
        sa.PrimaryKeyConstraint("key_id", "token", name=op.f("pk_receipts")),
    )
    op.create_table(
        "job_bodies",
        sa.Column("job_seq", INTEGER, nullable=False),
        sa.Column("params", sa.Text(), nullable=False),
        sa.Column("result", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["job_seq"], ["jobs.seq"], name=op.f("fk_job_bodies_job_seq"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("job_seq", name=op.f("pk_job_bodies")),
    )
    op.create_table(
        "ledger_entries",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("job_seq", INTEGER, nullable=False),
        sa.Column("shard", sa.Text(), nullable=False),
        sa.Column("share", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["job_seq"], ["jobs.seq"], name=op.f("fk_ledger_entries_job_seq"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_ledger_entries")),
    )
    op.create_index(
        op.f("ix_ledger_entries_job_seq_id"), "ledger_entries", ["job_seq", "id"], unique=False
    )
    op.create_table(
        "row_chunks",
        sa.Column("job_seq", INTEGER, nullable=False),
        sa.Column("stop", INTEGER, nullable=False),
        sa.Column("rows", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["job_seq"], ["jobs.seq"], name=op.f("fk_row_chunks_job_seq"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("job_seq", "stop", name=op.f("pk_row_chunks")),
    )
    op.create_table(
        "steps",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("job_seq", INTEGER, nullable=False),
        sa.Column("phase", sa.Text(), nullable=False),
        sa.Column("definition", sa.Text(), nullable=True),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("progress", sa.Double(), nullable=False),
        sa.Column("attempts", INTEGER, nullable=False),
        sa.Column("crashes", INTEGER, nullable=False),
        sa.Column("token", sa.Text(), nullable=True),
        sa.Column("worker_id", sa.Text(), nullable=True),
        sa.Column("claimed_at", sa.Double(), nullable=True),
        sa.Column("lease_until", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(
            ["job_seq"], ["jobs.seq"], name=op.f("fk_steps_job_seq"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_steps")),
    )
    op.create_index(
        op.f("ix_steps_job_seq_token_id"), "steps", ["job_seq", "token", "id"], unique=False
    )
    op.create_index(
        "ix_steps_lease",
        "steps",
        ["lease_until"],
        unique=False,
        sqlite_where=sa.text("lease_until IS NOT NULL"),
        postgresql_where=sa.text("lease_until IS NOT NULL"),
    )
    op.create_table(
        "tags",
        sa.Column("job_seq", INTEGER, nullable=False),
        sa.Column("tag", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["job_seq"], ["jobs.seq"], name=op.f("fk_tags_job_seq"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("job_seq", "tag", name=op.f("pk_tags")),
    )
    op.create_index(op.f("ix_tags_tag_job_seq"), "tags", ["tag", "job_seq"], unique=False)
    if op.get_bind().dialect.name == "postgresql":
        # They are compressed already, and PostgreSQL's second attempt takes longer than the write.
        for table in ("datasets", "models"):
            op.execute(f"ALTER TABLE {table} ALTER COLUMN arrays SET STORAGE EXTERNAL")
