"""Driving the web page. SCREENSHOTS names a folder in which `look` keeps pictures of it."""

import os
import shutil
from contextlib import contextmanager

import httpx
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect, sync_playwright

from tests.harness import require

MARKUP = "<img src=x onerror=\"document.title='run'\">"
GUARD = {"X-CSRF-Token": "a-guard-of-sixteen-or-more"}
WIDE, NARROW = {"width": 1100, "height": 800}, {"width": 320, "height": 700}
_VIOLATIONS = """async (options) => {
  const { violations } = await axe.run({ ...options, resultTypes: ["violations"] });
  return violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`));
}"""
# All that a change of width and colours can break.
_LOOKS = ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]


@contextmanager
def chromium():
    require(program := shutil.which("chromium"), "chromium on the PATH")
    expect.set_options(timeout=60_000)
    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@contextmanager
def new_page(browser, url, **options):
    """Fails if a script throws, breaks the content security policy, or asks another host."""
    with browser.new_context(base_url=f"{url}/", viewport=WIDE, **options) as tabs:
        page, errors, hosts = tabs.new_page(), [], set()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and errors.append(line.text))
        page.on("request", lambda request: hosts.add(httpx.URL(request.url).host))
        yield page
        assert errors == []
        assert hosts <= {httpx.URL(url).host, ""}


def key_of(api):
    return api.headers["Authorization"].split()[1]


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def settle(page):
    expect(page.locator("main:not([aria-busy]) h1")).to_be_visible()


def sign_in(page, api, path=""):
    """Opens the screen at `#/path` with this client's key."""
    page.context.clear_cookies()
    page.goto("about:blank")
    page.goto(f"#/{path}")
    page.get_by_label("Key").fill(key_of(api))
    page.keyboard.press("Enter")
    expect(button(page, "Sign out")).to_be_visible()
    settle(page)


def visit(page, path):
    page.evaluate(
        """(hash) => location.hash === hash || new Promise((resolve) => {
          addEventListener("hashchange", () => resolve(), { once: true });
          location.hash = hash;
        })""",
        f"#/{path}",
    )
    settle(page)


@contextmanager
def outage(page):
    page.context.set_offline(True)
    yield
    page.context.set_offline(False)


def downloaded(page, control):
    """The name and text of the file that a click on this saves."""
    with page.expect_download() as download:
        control.click()
    return download.value.suggested_filename, download.value.path().read_text(errors="replace")


def look(page, name):
    """axe-core finds nothing, and nothing is wider than the screen: narrow and dark, then wide."""
    settle(page)
    page.wait_for_function("() => [...document.images].every((image) => image.complete)")
    assert page.evaluate("() => [...document.images].every((image) => image.naturalWidth)")
    if not page.evaluate("() => 'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    for size, scheme, rules in ((NARROW, "dark", {"runOnly": _LOOKS}), (WIDE, "light", {})):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        page.evaluate(
            "async () => { for (const _ of '123') await new Promise(requestAnimationFrame) }"
        )
        if folder := os.environ.get("SCREENSHOTS"):
            page.evaluate("scrollTo(0, 0)")
            page.screenshot(path=f"{folder}/{name}-{size['width']}.png", full_page=True)
        assert page.evaluate("() => document.documentElement.scrollWidth") <= size["width"]
        violations = page.evaluate(_VIOLATIONS, rules)
        assert not violations, "\n".join(violations)
