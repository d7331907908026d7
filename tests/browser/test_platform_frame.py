"""linsep in the frame of a learning platform, which is another site."""

import json
import shutil
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.browser.pages import MARKUP, WIDE, button, look, sign_in
from tests.courses import NUMBER, RIGHT, Course
from tests.lti.platforms import Platform, Sheet, openedx  # noqa: F401

NO_STORAGE_IN_FRAMES = """if (window !== top) for (const name of ["sessionStorage", "localStorage"])
  Object.defineProperty(window, name, { get() { throw new DOMException("denied"); } });"""


@pytest.fixture
def link(openedx, service):  # noqa: F811
    return Platform(openedx, service).link()


@pytest.fixture
def strict_page(browser, tmp_path):
    """In a Chromium whose own setting blocks third-party cookies."""
    (tmp_path / "Default").mkdir()
    blocking = {"profile": {"cookie_controls_mode": 1, "block_third_party_cookies": True}}
    (tmp_path / "Default" / "Preferences").write_text(json.dumps(blocking))
    # The second undoes Playwright's list, which turns off the partitioned storage that users have.
    args = ["--disable-gpu", "--disable-features=Translate", "--disable-background-networking"]
    with browser.browser_type.launch_persistent_context(
        tmp_path, executable_path=shutil.which("chromium"), args=args, viewport=WIDE
    ) as tabs:
        page, errors = tabs.pages[0], []
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert errors == []


def framed(page, link, address):
    page.goto(f"{link.platform.openedx.url}/course?{urlencode({'tool': address})}")
    return page.frame_locator("iframe")


def test_from_choosing_an_assignment_to_its_score_without_cookies(strict_page, link, service):
    page, course = strict_page, Course(service)
    course.set([NUMBER], title=MARKUP)
    code = course.teacher.post(f"{course.home}/connection-codes").json()["code"]

    frame = framed(page, link, link.login_url("teacher", "instructor", choosing=True))
    frame.get_by_label("Connection code").fill(code)
    button(frame, "Connect that course").click()
    expect(frame.get_by_role("cell", name="Published")).to_be_visible()
    button(frame, f"Choose {MARKUP}").click()
    expect(frame.get_by_text("successfully saved in the LMS")).to_be_visible()

    frame = framed(page, link, link.login_url("ada"))
    expect(frame.get_by_role("heading", level=1)).to_have_text(MARKUP)
    tried = '() => ((document.cookie = "a=b; SameSite=None; Secure"), document.cookie)'
    assert frame.locator("body").evaluate(tried) == ""
    frame.get_by_role("textbox").fill("7919")
    frame.get_by_role("button", name="Hand in").first.click()
    link.expect(ada=(1, 1))
    assert page.context.cookies() == []
    button(frame, "Sign out").click()
    expect(frame.get_by_text("open the link again")).to_be_visible()

    frame = framed(page, link, f"{service.url}/lti/launch")
    expect(frame.get_by_role("heading")).to_have_text("linsep cannot open this")
    with page.expect_console_message(lambda line: "frame-ancestors" in line.text):
        framed(page, link, f"{service.url}/")


def test_a_frame_that_may_store_nothing_offers_a_new_window(browser, link):
    Sheet(link)
    with browser.new_context() as tabs:
        tabs.add_init_script(NO_STORAGE_IN_FRAMES)
        frame = framed(tabs.new_page(), link, link.login_url("ada"))
        with tabs.expect_page() as opened:
            frame.get_by_role("link", name="Open linsep in a new window").click()
        expect(opened.value.get_by_role("heading", level=1)).to_have_text("Sheet 1")


def test_staff_pull_the_class_list_and_see_what_has_not_arrived(page, link, service):
    course = Course(service)
    course.set()
    link.connect(course.teacher.post(f"{course.home}/connection-codes").json()["code"])
    link.enrol("ada", "bo", "cy")
    course.submit(RIGHT, "ada@example.edu")
    sign_in(page, course.teacher, f"{course.home.removeprefix('/v1/')}/platform")
    button(page, "Pull the class list").click()
    expect(page.get_by_text("lists 3 students: 2 added")).to_be_visible()
    look(page, "connections")
    page.goto(f"#/assignments/{course.id}/platform")
    expect(page.get_by_role("row", name="ada@example.edu")).to_contain_text("No column")
    look(page, "platform-scores")
