"""Examples, the list of jobs, and a job's page."""

import re

import httpx
from playwright.sync_api import expect

from tests.browser.pages import (
    GUARD,
    MARKUP,
    button,
    downloaded,
    key_of,
    look,
    outage,
    sign_in,
    visit,
)
from tests.courses import PAST, Course

AND = {"rows": [[0, 0], [0, 1], [1, 0], [1, 1]], "labels": [0, 0, 0, 1]}


def finished(api, kind, params, **beside):
    return f"jobs/{api.finish(api.submit(kind, params, **beside))['id']}"


def test_the_printed_link_works_once_and_xor_is_one_click_away(page, service):
    link = re.search(r"http\S+/#/link/(\S+)", service.logs())
    page.goto(link[0])
    xor = button(page, "Run: Why no unit computes XOR")
    xor.wait_for()
    look(page, "gallery")
    expect(xor).to_be_in_viewport()
    xor.click()
    expect(page.get_by_role("heading", name="Not separable, and here is why")).to_be_visible()
    expect(page.get_by_role("cell", name="stays silent")).to_have_count(2)
    expect(page.get_by_role("heading", name="Why no unit computes XOR")).to_be_visible()
    expect(page.get_by_role("row", name="3: (1, 1)")).to_contain_text("w1 + w2 ≤ θ")
    look(page, "xor")
    name, text = downloaded(page, page.get_by_role("link", name="PNG").first)
    assert re.fullmatch(r"Why-no-unit-computes-XOR-\w+-[\w-]+\.png", name)
    assert text[1:4] == "PNG"
    again = httpx.post(f"{service.url}/session", json={"link": link[1]}, headers=GUARD)
    assert again.status_code == 401


def test_a_running_job_is_never_shown_as_it_was_before_an_outage(page, api):
    job = api.submit("threshold.count", {"n": 10})
    try:
        sign_in(page, api, f"jobs/{job['id']}")
        expect(page.get_by_role("progressbar")).to_be_visible()
        with outage(page):
            expect(page.get_by_text("The service does not answer")).to_be_visible()
            expect(page.get_by_role("progressbar")).to_be_hidden()
        expect(page.get_by_text(re.compile(r"% done, about \d+ \w+ left"))).to_be_visible()
        page.context.clear_cookies()
        expect(page.get_by_text("Your session has ended")).to_be_visible()
        expect(page.get_by_text("% done")).to_be_hidden()
    finally:
        api.post(f"/v1/jobs/{job['id']}/cancel")
    page.get_by_label("Key").fill(key_of(api))
    page.keyboard.press("Enter")
    expect(page.get_by_role("main").get_by_text("cancelled")).to_be_visible()
    button(page, "Retry").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    visit(page, "jobs")
    look(page, "running")
    api.post(f"/v1/jobs/{job['id']}/cancel")
    expect(page.get_by_role("table").get_by_text("cancelled")).to_be_visible()


def test_jobs_are_named_filtered_and_deleted(page, api):
    listing = finished(api, "threshold.list", {"n": 3}, tags=[MARKUP])
    for n in (1, 2):
        finished(api, "threshold.count", {"n": n}, name=f"Count {n}")
    sign_in(page, api, listing)
    with outage(page):
        button(page, "Next").click()
        expect(page.get_by_role("main").get_by_text("does not answer")).to_be_visible()
    button(page, "Next").evaluate("(next) => { next.click(); next.click(); }")
    expect(page.get_by_text("51 to 100 of 104")).to_be_visible()
    button(page, "Rename").click()
    page.keyboard.type("<b>All 3\n")
    expect(page.get_by_role("heading", name="<b>All 3")).to_be_visible()
    name, text = downloaded(page, page.get_by_role("link", name="Rows as CSV"))
    assert (name, len(text.splitlines())) == ("b-All-3-rows.csv", 1 + 104)
    visit(page, "jobs")
    page.get_by_role("link", name=MARKUP).click()
    expect(page.get_by_role("checkbox")).to_have_count(1)
    page.get_by_label("Tag").fill("")
    page.get_by_label("Name contains").fill("count")
    page.get_by_label("Status").select_option("succeeded")
    button(page, "Filter").click()
    for n in (1, 2):
        page.get_by_label(f"Select Count {n}").check()
    button(page, "Delete selected").click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.get_by_text("No job fits these filters")).to_be_visible()
    visit(page, listing)
    button(page, "Delete").click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.get_by_text("None yet")).to_be_visible()


def test_a_trace_is_told_in_a_sentence(page, api):
    def sentence(**params):
        result = api.result("perceptron.trace", {"dataset": AND, **params})
        told = "async (result) => (await import('./static/jobs/trace.js')).traceSentences(result)"
        return page.evaluate(told, result)

    # The start is right for every row, so these are the final weights.
    start = {"weights": ["123456.7", 1], "bias": 123457}
    sign_in(page, api, finished(api, "perceptron.trace", {"dataset": AND, "start": start}))
    expect(page.locator(".lead")).to_have_text(
        "After 0 updates in 1 pass, every row is right. "
        "The final line is 123456.7·x1 + x2 − 123457 = 0. The bias, 123457, is subtracted. "
        "So the unit fires when 123456.7·x1 + x2 ≥ 123457."
    )
    expect(page.get_by_role("columnheader", name="bias (subtracted)")).to_be_visible()
    expect(page.get_by_text("steps", exact=True)).to_have_count(0)
    look(page, "trace")
    assert sentence(
        start={"weights": [1, 1], "bias": "-3/2"}, bias="added", on_zero="silent"
    ).endswith(
        "x1 + x2 + (−3/2) = 0. The bias, −3/2, is added. So the unit fires when x1 + x2 > 3/2."
    )
    assert "no line" in sentence(dataset={"rows": [[1, 1]], "labels": [1]}, bias="none")
    assert "for class 1. Each bias is subtracted" in sentence(vectors="per_class")


def test_a_stored_number_is_shown_and_edited_as_it_was_given(page, api):
    params = {"dataset": {"rows": [[123456.7], [2**64 + 1]], "labels": [0, 1]}, "rate": "123456.7"}
    job = api.submit("perceptron.trace", {**params, "max_steps": 1})
    sign_in(page, api, "jobs")
    expect(page.get_by_text(f"((123456.7), ({2**64 + 1}))")).to_contain_text("rate: 123456.7")
    visit(page, f"new/perceptron.trace/{job['id']}")
    expect(page.get_by_label("Rate", exact=True)).to_have_value("123456.7")
    expect(page.get_by_label("Points", exact=True)).to_have_value(f"123456.7, 0\n{2**64 + 1}, 1")


def test_a_plot_that_is_missing_or_fails_says_why(page, api):
    none = finished(api, "regions.bound", {"hyperplanes": 9, "dimension": 3, "steps": 0})
    huge = finished(
        api, "threshold.check", {"dataset": {"rows": [[0], ["1e300"]], "labels": [0, 1]}}
    )
    wide = finished(api, "network.run", {"network": {"layers": [{"weights": [[1]]}] * 6}})
    sign_in(page, api, none)
    expect(page.get_by_text("up to 7 lines in 2 dimensions")).to_be_visible()
    visit(page, huge)
    expect(page.get_by_role("figure").first).to_contain_text("scale the job's numbers down")
    look(page, "failed-plot")
    busy = {"status": 429, "json": {"detail": "too many requests"}}
    page.route("**/plot.svg?view=network", lambda route: route.fulfill(**busy), times=2)
    visit(page, wide)
    expect(page.get_by_text("This plot was not drawn. Too many requests")).to_be_visible()
    button(page, "Try again").click()
    expect(page.locator("figure.wide")).to_be_visible()
    look(page, "diagram")
    page.set_viewport_size({"width": 360, "height": 800})
    assert page.get_by_alt_text("The network").bounding_box()["width"] >= 720


def test_a_student_who_may_run_examples_is_offered_nothing_more(page, service):
    course = Course(service)
    course.set(due=PAST)
    course.teacher.patch(course.home, json={"allows_examples": True}).raise_for_status()
    sign_in(page, course.key("student", "ada"), "examples")
    refused = []
    page.on("response", lambda answer: answer.status >= 400 and refused.append(answer.url))
    page.get_by_role("link", name="Edit: A line between two classes").click()
    page.get_by_label("Name of the job").fill("Mine")
    button(page, "Run").click()
    expect(page.get_by_role("heading", name="Separable")).to_be_visible()
    expect(page.get_by_role("main").get_by_role("button")).to_have_count(0)
    visit(page, "jobs")
    expect(page.get_by_role("link", name="Mine")).to_be_visible()
    expect(page.get_by_role("checkbox")).to_have_count(0)
    assert refused == []


def test_the_api_page_uploads_for_whoever_is_signed_in(page, api):
    # Swagger UI takes seconds to lay out every route.
    document = api.get("/openapi.json").json()
    document["paths"] = {"/v1/datasets": document["paths"]["/v1/datasets"]}
    page.route("**/openapi.json", lambda route: route.fulfill(json=document))
    sign_in(page, api, "jobs")
    page.goto("docs")
    page.get_by_text("Upload a data set", exact=True).click()
    table = {"name": "or.csv", "mimeType": "text/csv", "buffer": b"a,b,y\n0,0,0\n0,1,1\n1,0,1\n"}
    page.locator("[type=file]").first.set_input_files(table)
    with page.expect_response(lambda answer: answer.request.method == "POST") as answer:
        page.locator("button.execute").click()
    assert answer.value.ok, answer.value.text()
    expect(page.locator(".curl-command")).not_to_contain_text("CSRF")
    assert api.get("/v1/datasets").json()["items"][0]["features"] == ["a", "b"]
