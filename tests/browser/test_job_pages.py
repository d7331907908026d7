"""Examples, jobs and data sets."""

import json
import re

import httpx
from playwright.sync_api import expect

from tests.browser.pages import GUARD, MARKUP, look, sign_in
from tests.drawings import digit_set, idx_file


def test_the_printed_link_works_once_and_xor_is_one_click_away(page, service):
    link = re.search(r"http\S+/#/link/(\S+)", service.logs())
    page.goto(link[0])
    xor = page.get_by_role("button", name=re.compile("Run: .*XOR")).first
    expect(xor).to_be_in_viewport()
    look(page, "gallery")
    xor.click()
    expect(page.get_by_role("heading", name="Not separable, and here is why")).to_be_visible()
    expect(page.get_by_role("cell", name="stays silent")).to_have_count(2)
    expect(page.get_by_role("heading", name="Why no unit computes XOR")).to_be_visible()
    expect(page.get_by_role("row", name="3: (1, 1)")).to_contain_text("w1 + w2 ≤ θ")
    look(page, "xor")
    assert (
        httpx.post(f"{service.url}/session", json={"link": link[1]}, headers=GUARD).status_code
        == 401
    )


def test_an_edited_example_shows_its_error_then_its_progress_and_can_be_cancelled(page, api):
    sign_in(page, api)
    page.get_by_role("link", name="Edit: Threshold functions of 4 inputs").click()
    for n, expected in (
        (99, "params.n: should be less"),
        (10, re.compile(r"% done, about \d+ \w+ left")),
    ):
        page.get_by_label("Parameters, as JSON").fill(f'{{"n": {n}}}')
        page.get_by_role("button", name="Run", exact=True).click()
        expect(page.get_by_text(expected)).to_be_visible()
    api.finish(api.submit("threshold.list", {"n": 3}, tags=[MARKUP]))
    page.get_by_role("link", name="Jobs").click()
    expect(page.get_by_role("row")).to_have_count(3)
    look(page, "jobs")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("cancelled")).to_be_visible()
    page.get_by_role("link", name="threshold.list").click()
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_text("51 to 100 of 104")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Rows as CSV").click()
    assert len(download.value.path().read_text().splitlines()) == 1 + 104


def test_an_upload_shows_how_it_was_read_and_its_text_stays_text(page, api):
    sign_in(page, api)
    page.get_by_role("link", name="Data sets").click()
    rows = "".join(f"{n % 7},5;{n % 5};{'tall' if n % 7 > 3 else 'short'}\n" for n in range(60))
    table = f"height;<img src=x onerror=alert(1)>;class\n{rows}".encode()
    page.set_input_files(
        "[type=file]", {"name": "<b>.csv", "mimeType": "text/csv", "buffer": table}
    )
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("heading", name="<b>.csv")).to_be_visible()
    expect(page.get_by_role("columnheader", name="<img src=x onerror=alert(1)>")).to_be_visible()
    expect(page.get_by_role("definition").filter(has_text="comma")).to_be_visible()
    assert page.locator("main img, main b").count() == 0
    look(page, "dataset")
    page.get_by_role("button", name="Train").click()
    expect(page.get_by_text("test accuracy", exact=True)).to_be_visible()
    look(page, "training")


def test_a_job_is_shown_and_edited_without_its_defaults(page, api):
    params = {"dataset": "xor", "model": {"type": "knn", "k": 1}}
    job = api.finish(api.submit("train", params))
    sign_in(page, api)
    page.goto(f"/#/jobs/{job['id']}")
    expect(page.get_by_text("dataset: xor, model: {type: knn, k: 1}")).to_be_visible()
    page.get_by_role("link", name="Edit and run again").click()
    editor = page.get_by_label("Parameters, as JSON")
    assert json.loads(editor.input_value()) == params
    page.get_by_text("Type knn").click()
    expect(page.get_by_text("A tied vote")).to_be_visible()
    editor.fill("{}")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(editor).to_have_accessible_description(re.compile("params.dataset"))
    expect(editor).to_be_focused()
    look(page, "editor")


def test_a_traces_steps_are_shown_once(page, api):
    job = api.finish(api.submit("perceptron.trace", {"dataset": "xor"}))
    sign_in(page, api)
    page.goto(f"/#/jobs/{job['id']}")
    expect(page.get_by_role("heading", name="Steps")).to_be_visible()
    expect(page.get_by_text("steps", exact=True)).to_have_count(0)
    look(page, "trace")


def test_a_wide_diagram_scrolls_on_a_narrow_screen_instead_of_shrinking(page, api):
    job = api.finish(api.submit("network.run", {"network": {"layers": [{"weights": [[1]]}] * 6}}))
    sign_in(page, api)
    page.goto(f"/#/jobs/{job['id']}")
    expect(page.locator("figure.wide")).to_be_visible()
    look(page, "diagram")
    page.set_viewport_size({"width": 360, "height": 800})
    assert page.get_by_alt_text("The network").bounding_box()["width"] >= 720


def test_images_are_uploaded_with_their_labels_and_measurements_offer_regression(page, api):
    def upload(**files):
        page.get_by_role("link", name="Data sets").click()
        for name, data in files.items():
            file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
            page.set_input_files(f"[name={name}]", file)
        page.get_by_role("button", name="Upload").click()

    sign_in(page, api)
    images, labels = digit_set(6)
    upload(file=idx_file(images), labels=idx_file(labels))
    expect(page.get_by_text("6 images of 28 × 28 pixels")).to_be_visible()
    upload(file=b"town,price\nAyr,1234567.25\nAyr,2.5\nEly,3.75\n")
    expect(page.get_by_role("cell", name="1234567.25")).to_be_visible()
    expect(page.get_by_text("Ayr, Ely")).to_be_visible()
    expect(page.get_by_role("option")).to_have_text(["mlp", "knn"])
