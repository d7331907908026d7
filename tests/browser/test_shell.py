"""What every screen shares: signing in and out, outages, drafts, paging and downloads."""

import re

import httpx
import pytest
from playwright.sync_api import expect

from tests.browser.pages import GUARD, button, downloaded, key_of, look, outage, sign_in, visit

COUNT = {"kind": "threshold.count", "params": {"n": 1}}


def shown(page, script):
    """Puts what the script builds from the shell's modules on the page."""
    page.evaluate(
        """async (names) => {
          const main = document.querySelector("script").src;
          const modules = names.map((name) => import(new URL(`shell/${name}.js`, main)));
          const shell = Object.assign({}, ...(await Promise.all(modules)));
          shell.fill(document.querySelector("main"), shell.el("h1", {}, "Trial"), await (SCRIPT));
        }""".replace("SCRIPT", script),
        ["api", "dom", "downloads", "forms", "notice", "paging"],
    )


def test_signing_in_by_keyboard_and_out_tells_the_truth(page, api):
    page.goto("")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    look(page, "sign-in")
    page.keyboard.press("Tab")
    page.keyboard.type(key_of(api))
    page.keyboard.press("Enter")
    page.set_viewport_size({"width": 320, "height": 700})
    page.get_by_role("link", name="Data sets").click()
    expect(page.get_by_role("heading", name="Data sets")).to_be_visible()
    with outage(page):
        button(page, "Sign out").click()
        expect(page.get_by_text("You are still signed in")).to_be_visible()
    button(page, "Sign out").click()
    expect(page.get_by_text("You have signed out")).to_be_visible()
    assert page.request.get("v1/me").status == 401


def test_a_live_screen_outlasts_an_outage_and_the_end_of_its_session(page, api):
    sign_in(page, api)
    shown(
        page,
        """(() => {
          const node = shell.el("p", { class: "live" });
          const count = async () => `${(await shell.get("/v1/jobs")).items.length} jobs`;
          shell.whileShown(node, async () => shell.fill(node, await count()));
          return node;
        })()""",
    )
    expect(page.get_by_text("0 jobs")).to_be_visible()
    with outage(page):
        expect(page.get_by_text("The service does not answer")).to_be_visible()
        expect(page.get_by_text("0 jobs")).to_be_hidden()
        api.submit(**COUNT)
    expect(page.get_by_text("1 jobs")).to_be_visible()
    page.context.clear_cookies()
    expect(page.get_by_text("Your session has ended")).to_be_visible()
    look(page, "session-ended")
    api.submit(**COUNT)
    page.get_by_label("Key").fill(key_of(api))
    button(page, "Sign in").click()
    expect(page.get_by_text("2 jobs")).to_be_visible()


def test_a_draft_outlasts_a_reload_and_is_its_owners_alone(page, api, service):
    form = """shell.form({ label: "Send", draft: "trial" },
      () => { throw shell.invalid("n", "is too odd") }, shell.field("Size", shell.input("n")))"""
    sign_in(page, api)
    shown(page, form)
    page.get_by_label("Size").fill("7")
    button(page, "Send").click()
    expect(page.get_by_label("Size")).to_have_accessible_description("is too odd")
    for person, expected in ((service.key(), ""), (api, "7")):
        sign_in(page, person)
        shown(page, form)
        expect(page.get_by_label("Size")).to_have_value(expected)
    button(page, "Sign out").click()
    button(page, "remove the drafts").click()
    assert page.evaluate("Object.keys(localStorage)") == ["guard"]


def test_a_request_whose_answer_was_lost_makes_one_job(page, api):
    sign_in(page, api)
    shown(page, f"shell.action('Run', () => shell.postOnce('/v1/jobs', {COUNT}))")
    page.route("**/v1/jobs", lambda route: (route.fetch(), route.abort()), times=1)
    button(page, "Run").click()
    expect(page.get_by_role("main").get_by_role("alert")).to_contain_text("does not answer")
    for expected in (1, 2):
        with page.expect_response("**/v1/jobs"):
            button(page, "Run").click()
        assert len(api.get("/v1/jobs").json()["items"]) == expected


def test_paging_skips_nothing_and_a_download_has_its_name(page, api):
    rows = f"/v1/jobs/{api.finish(api.submit('threshold.list', {'n': 3}))['id']}/rows"
    sign_in(page, api)
    shown(
        page,
        f"""Promise.all([
          shell.paged(
            (cursor) => shell.get("{rows}", {{ query: {{ limit: 50, cursor }} }}), () => ""),
          shell.download("Rows", "{rows}.csv", shell.fileName(["Größe: 3/4", "rows"], "csv")),
        ])""",
    )
    with outage(page):
        button(page, "Next").click()
        expect(page.get_by_role("main").get_by_role("alert")).to_contain_text("does not answer")
    button(page, "Next").evaluate("(next) => { next.click(); next.click(); }")
    expect(page.get_by_text("51 to 100 of 104")).to_be_visible()
    name, text = downloaded(page, page.get_by_role("link", name="Rows"))
    assert (name, len(text.splitlines())) == ("Größe-3-4-rows.csv", 1 + 104)


def test_the_check_of_a_screen_can_fail(page, api):
    sign_in(page, api)
    visit(page, "nowhere")
    expect(page.get_by_role("heading", name="There is no such page")).to_be_visible()
    shown(page, "shell.input('unlabelled')")
    with pytest.raises(AssertionError, match=re.compile("label")):
        look(page, "faulty")


def test_a_cookie_alone_changes_nothing_and_dies_with_its_key(service):
    made = service.admin.post("/v1/keys", json={"name": "browser"}).json()
    job = {"kind": "threshold.count", "params": {"n": 1}}
    with httpx.Client(base_url=service.url) as visitor:
        assert visitor.post("/session", json={"key": made["key"]}).status_code == 403
        cookie = visitor.post("/session", json={"key": made["key"]}, headers=GUARD).headers[
            "Set-Cookie"
        ]
        assert ("HttpOnly" in cookie, "SameSite=Strict" in cookie, made["key"] in cookie) == (
            True,
            True,
            False,
        )
        assert visitor.get("/v1/jobs").status_code == 200
        assert visitor.post("/v1/jobs", json=job).status_code == 401
        assert (
            visitor.post("/v1/jobs", json=job, headers={"X-CSRF-Token": "x" * 20}).status_code
            == 401
        )
        assert visitor.post("/v1/jobs", json=job, headers=GUARD).status_code == 202
        assert visitor.delete("/session").status_code == 403
        service.admin.delete(f"/v1/keys/{made['id']}")
        assert visitor.get("/v1/jobs").status_code == 401
