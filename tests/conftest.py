"""Fixtures for both deployments. TEST_POSTGRESQL_URL and TEST_REDIS_URL name the servers."""

import itertools
import os
from contextlib import ExitStack, contextmanager

import pytest

from linsep.settings import Settings
from store import schema
from store.database import Database
from tests import servers
from tests.harness import Service, empty_postgresql, require

DEPLOYMENTS = ["local", "production"]
# Each of the two test processes has eight of Redis's sixteen databases.
_SHARED_REDIS = 8 * (os.environ.get("PYTEST_XDIST_WORKER") == "gw1")
_redis_databases = itertools.cycle(range(_SHARED_REDIS + 1, _SHARED_REDIS + 8))


def server_url(name):
    require(os.environ.get(name), f"PostgreSQL and Redis: set {name}, or run .ci/run")
    return os.environ[name]


@contextmanager
def deployment_settings(deployment, redis_database):
    if deployment == "local":
        yield {}
        return
    broker_url = f"{server_url('TEST_REDIS_URL')}/{redis_database}"
    with empty_postgresql(server_url("TEST_POSTGRESQL_URL")) as database_url:
        yield {"database_url": database_url, "broker_url": broker_url}


@pytest.fixture(params=DEPLOYMENTS)
def deployment(request):
    """The settings for an empty database and broker."""
    with deployment_settings(request.param, next(_redis_databases)) as settings:
        yield settings


@pytest.fixture
def database(deployment, tmp_path):
    database = Database(Settings(data_dir=tmp_path, **deployment), connections=8)
    schema.migrate(database)
    yield database
    database.engine.dispose()


@pytest.fixture(scope="session")
def shared_services(tmp_path_factory):
    """Starts each deployment once. pytest would stop one whenever a test needs the other."""
    running = {}

    def service_of(deployment):
        if deployment not in running:
            settings = stack.enter_context(deployment_settings(deployment, _SHARED_REDIS))
            folder = tmp_path_factory.mktemp("service")
            running[deployment] = stack.enter_context(Service(folder, **settings))
        return running[deployment]

    with ExitStack() as stack:
        yield service_of
        for service in running.values():
            assert "Traceback" not in service.logs(), service.logs()


@pytest.fixture(scope="session", params=DEPLOYMENTS)
def service(request, shared_services):
    """A running service that tests share. One that harms it starts its own instead."""
    return shared_services(request.param)


@pytest.fixture
def api(service):
    """A client of the shared service, with a user key that owns nothing yet."""
    with service.key() as client:
        yield client
        # A count that a failed test left behind would slow every later one.
        for job in client.get("/v1/jobs?status=queued&status=running").json().get("items", ()):
            client.post(f"/v1/jobs/{job['id']}/cancel")


@pytest.fixture(scope="session")
def own_servers():
    """A PostgreSQL and a Redis that no shared service uses. Leave them running."""
    require(servers.ARE_INSTALLED, "PostgreSQL and Redis installed")
    with servers.private_servers() as both:
        yield both
