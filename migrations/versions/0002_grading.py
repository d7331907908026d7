"""Assignments, submissions, grades and webhooks."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "assignments",
        sa.Column("seq", INTEGER, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("key_id", sa.Text(), nullable=False),
        sa.Column("version", INTEGER, nullable=False),
        sa.Column("seed", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=False),
        sa.Column("outline", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["key_id"], ["keys.id"], name=op.f("fk_assignments_key_id")),
        sa.PrimaryKeyConstraint("seq", name=op.f("pk_assignments")),
        sa.UniqueConstraint("id", name=op.f("uq_assignments_id")),
    )
    op.create_index(op.f("ix_assignments_key_id"), "assignments", ["key_id"], unique=False)
    op.create_table(
        "students",
        sa.Column("key_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("details", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["key_id"], ["keys.id"], name=op.f("fk_students_key_id")),
        sa.PrimaryKeyConstraint("key_id", "name", name=op.f("pk_students")),
    )
    op.create_table(
        "webhooks",
        sa.Column("seq", INTEGER, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("key_id", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("events", sa.Text(), nullable=False),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["key_id"], ["keys.id"], name=op.f("fk_webhooks_key_id")),
        sa.PrimaryKeyConstraint("seq", name=op.f("pk_webhooks")),
        sa.UniqueConstraint("id", name=op.f("uq_webhooks_id")),
    )
    op.create_index(op.f("ix_webhooks_key_id"), "webhooks", ["key_id"], unique=False)
    op.create_table(
        "deliveries",
        sa.Column("seq", INTEGER, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("webhook_seq", INTEGER, nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("next_attempt_at", sa.Double(), nullable=True),
        sa.Column("attempts", sa.Text(), nullable=False),
        sa.Column("payload", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["webhook_seq"],
            ["webhooks.seq"],
            name=op.f("fk_deliveries_webhook_seq"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("seq", name=op.f("pk_deliveries")),
        sa.UniqueConstraint("id", name=op.f("uq_deliveries_id")),
    )
    op.create_index(op.f("ix_deliveries_created_at"), "deliveries", ["created_at"], unique=False)
    op.create_index(
        op.f("ix_deliveries_next_attempt_at"), "deliveries", ["next_attempt_at"], unique=False
    )
    op.create_index(
        op.f("ix_deliveries_webhook_seq_seq"), "deliveries", ["webhook_seq", "seq"], unique=False
    )
    op.create_table(
        "editions",
        sa.Column("assignment_seq", INTEGER, nullable=False),
        sa.Column("version", INTEGER, nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("document", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["assignment_seq"],
            ["assignments.seq"],
            name=op.f("fk_editions_assignment_seq"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("assignment_seq", "version", name=op.f("pk_editions")),
    )
    op.create_table(
        "submissions",
        sa.Column("seq", INTEGER, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("assignment_seq", INTEGER, nullable=False),
        sa.Column("student", sa.Text(), nullable=False),
        sa.Column("key_id", sa.Text(), nullable=False),
        sa.Column("submitted_at", sa.Double(), nullable=False),
        sa.Column("counted", sa.Text(), nullable=False),
        sa.Column("carried", sa.Text(), nullable=False),
        sa.Column("notes", sa.Text(), nullable=False),
        sa.Column("answers", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["assignment_seq"],
            ["assignments.seq"],
            name=op.f("fk_submissions_assignment_seq"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(["key_id"], ["keys.id"], name=op.f("fk_submissions_key_id")),
        sa.PrimaryKeyConstraint("seq", name=op.f("pk_submissions")),
        sa.UniqueConstraint("id", name=op.f("uq_submissions_id")),
    )
    op.create_index(
        op.f("ix_submissions_assignment_seq_student_seq"),
        "submissions",
        ["assignment_seq", "student", "seq"],
        unique=False,
    )
    op.create_table(
        "variants",
        sa.Column("assignment_seq", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("statement", sa.Text(), nullable=False),
        sa.Column("posed", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["assignment_seq"],
            ["assignments.seq"],
            name=op.f("fk_variants_assignment_seq"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("assignment_seq", "name", name=op.f("pk_variants")),
    )
    op.create_table(
        "grades",
        sa.Column("seq", INTEGER, nullable=False),
        sa.Column("submission_seq", INTEGER, nullable=False),
        sa.Column("number", INTEGER, nullable=False),
        sa.Column("version", INTEGER, nullable=False),
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("graded_at", sa.Double(), nullable=True),
        sa.Column("marking", sa.Text(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["submission_seq"],
            ["submissions.seq"],
            name=op.f("fk_grades_submission_seq"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("seq", name=op.f("pk_grades")),
        sa.UniqueConstraint("job_id", name=op.f("uq_grades_job_id")),
        sa.UniqueConstraint(
            "submission_seq", "number", name=op.f("uq_grades_submission_seq_number")
        ),
    )
