"""Migrations, backups and pruning, on SQLite and PostgreSQL."""

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import MetaData, select, text, update

from linsep.settings import Settings
from store import admission, jobs, keys, schema, upkeep
from store.database import Database
from store.errors import Conflict
from store.tables import Base, Job

REVISIONS = [
    script.revision
    for script in ScriptDirectory.from_config(schema.alembic_config()).walk_revisions()
]
ADMIN = keys.Caller(keys.ROOT_ID, "admin", "admin", None)
SAMPLES = {bool: True, bytes: b"\0\xff", float: 0.1, int: 1, str: '{"ü":0.10000000000000000001}'}


def reflected(connection):
    layout = MetaData()
    layout.reflect(connection, only=lambda name, _: name != "alembic_version")
    return layout.sorted_tables


def fill(database):
    """A row in every table with every column set. Equal values satisfy the foreign keys."""
    with database.write() as connection:
        for table in reflected(connection):
            row = {column.name: SAMPLES[column.type.python_type] for column in table.columns}
            connection.execute(table.insert(), row)


def contents(database):
    with database.read() as connection:
        return {
            table.name: [dict(row) for row in connection.execute(select(table)).mappings()]
            for table in reflected(connection)
        }


def submit(database, **options):
    return admission.submit(
        database, ADMIN.id, admission.NewJob("k", 1, {}, "count", 9, **options), None, 9
    )


def test_the_migrations_make_what_the_models_say(database):
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


@pytest.mark.parametrize("revision", REVISIONS)
def test_upgrading_keeps_every_value(deployment, tmp_path, revision):
    database = Database(Settings(data_dir=tmp_path, **deployment))
    schema.migrate(database, revision)
    fill(database)
    before = contents(database)
    schema.migrate(database)
    schema.require_current(database)
    after = contents(database)
    database.engine.dispose()
    for name, (row,) in before.items():
        assert [{column: kept[column] for column in row} for kept in after[name]] == [row]


def test_a_database_from_a_newer_version_is_refused_untouched(database):
    fill(database)
    with database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    before = contents(database)
    for action in (schema.migrate, schema.require_current):
        with pytest.raises(Conflict, match="newer linsep"):
            action(database)
    assert contents(database) == before


def test_a_backup_holds_everything(database, tmp_path):
    fill(database)
    upkeep.back_up(database, tmp_path / "backup")
    other = Database(Settings(data_dir=tmp_path / "other"))
    upkeep.restore(other, tmp_path / "backup")
    assert contents(other) == contents(database)
    with pytest.raises(Conflict, match="exists"):
        upkeep.back_up(database, tmp_path / "backup")
    with pytest.raises(Conflict, match="already holds data"):
        upkeep.restore(database, tmp_path / "backup")


def test_a_restored_database_takes_new_jobs_and_a_damaged_backup_is_refused(database, tmp_path):
    source = Database(Settings(data_dir=tmp_path / "source"))
    schema.migrate(source)
    fill(source)
    upkeep.back_up(source, tmp_path / "backup")
    (tmp_path / "cut").write_bytes((tmp_path / "backup").read_bytes()[:50_000])
    with pytest.raises(Conflict, match="not a whole linsep backup"):
        upkeep.restore(database, tmp_path / "cut")
    upkeep.restore(database, tmp_path / "backup")
    assert contents(database) == contents(source)
    keys.set_root(database, "secret")
    assert jobs.get(database, ADMIN, submit(database))["status"] == "queued"


def test_pruning_spares_the_recent_the_unfinished_and_the_tagged(database):
    keys.set_root(database, "secret")
    old, kept, recent, waiting = (submit(database, tags=[tag]) for tag in ("a", "keep", "b", "c"))
    for job_id in (old, kept, recent):
        jobs.cancel(database, ADMIN, job_id)
    with database.write() as connection:
        connection.execute(update(Job).where(Job.id.in_([old, kept])).values(finished_at=1.0))
    assert upkeep.prune(database, 30, ["keep"], dry_run=True) == 1
    assert upkeep.prune(database, 30, ["keep"], dry_run=False) == 1
    assert {job["id"] for job in contents(database)["jobs"]} == {kept, recent, waiting}
