"""One headless Chromium and one local service for all of the page's tests."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.pages import new_page
from tests.harness import require


@pytest.fixture(scope="session")
def service(shared_services):
    return shared_services("local")


@pytest.fixture(scope="package")
def browser():
    require(chromium := shutil.which("chromium"), "chromium on the PATH")
    expect.set_options(timeout=60_000)
    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def page(browser, service):
    with new_page(browser, service.url) as page:
        yield page
