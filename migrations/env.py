"""Run by Alembic, inside the transaction that `store.schema` has begun."""

from alembic import context

import store.grading.tables
import store.lti.tables
import store.webhooks.tables  # noqa: F401 (importing tables adds them to the metadata)
from store.tables import Base

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    transactional_ddl=True,
)
context.run_migrations()
