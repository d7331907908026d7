"""One headless Chromium and one local service for all of the page's tests."""

import pytest

from tests.browser.pages import chromium, new_page


@pytest.fixture(scope="session")
def service(shared_services):
    return shared_services("local")


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, service):
    with new_page(browser, service.url) as page:
        yield page
