import pytest

from tests.lti.platforms import Platform, openedx  # noqa: F401


@pytest.fixture
def platform(openedx, service):  # noqa: F811
    """On each deployment."""
    return Platform(openedx, service)


@pytest.fixture
def local(shared_services):
    return shared_services("local")


@pytest.fixture
def link(openedx, local):  # noqa: F811
    """On the local deployment alone, for what does not depend on the database."""
    return Platform(openedx, local).link()
