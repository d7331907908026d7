"""Brings a database to this version's schema, or says why it cannot be used."""

from importlib.resources import files

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, func, select

from store.database import Database
from store.errors import Conflict

_MIGRATION_LOCK = 0x6C696E736570


def alembic_config(connection: Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(files("migrations")).replace("%", "%%"))
    return config


def migrate(database: Database, revision: str = "head") -> None:
    """In one transaction, so that a failure leaves the database as it was."""
    with database.write() as connection:
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql("SET LOCAL lock_timeout = 0")
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        if not _is_current(connection):
            command.upgrade(alembic_config(connection), revision)


def require_current(database: Database) -> None:
    with database.read() as connection:
        if not _is_current(connection):
            raise Conflict("the database needs its migrations: run `linsep migrate` first")


def _is_current(connection: Connection) -> bool:
    scripts = ScriptDirectory.from_config(alembic_config())
    found = MigrationContext.configure(connection).get_current_revision()
    if found is not None and found not in {script.revision for script in scripts.walk_revisions()}:
        raise Conflict(f"the database is from a newer linsep (revision {found}); upgrade linsep")
    return found == scripts.get_current_head()
