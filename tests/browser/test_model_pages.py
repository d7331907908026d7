"""Data sets, and the models that are trained on them."""

import csv
import re

from playwright.sync_api import expect

from core.data.files.options import ReadOptions
from tests.browser.pages import button, downloaded, look, sign_in, visit
from tests.drawings import digit_set, idx_file


def choose(page, name, data, field="file"):
    page.set_input_files(
        f"[name={field}]", {"name": name, "mimeType": "text/plain", "buffer": data}
    )


def confirm(page, label):
    button(page, label).click()
    button(page.get_by_role("dialog"), label).click()


def test_an_upload_is_shown_as_text_read_again_and_deleted(page, api):
    sign_in(page, api, "data")
    names = page.locator("main form [name]").evaluate_all("(all) => all.map((one) => one.name)")
    assert set(names) == {"file", "labels", *ReadOptions.model_fields}
    rows = "".join(f"{n % 7},5;{n % 5};{'tall' if n % 7 > 3 else 'short'}\n" for n in range(60))
    choose(page, "<b>.csv", f"height;<img src=x onerror=alert(1)>;class\n{rows}".encode())
    button(page, "Upload").click()
    expect(page.get_by_role("heading", name="<b>.csv")).to_be_visible()
    expect(page.get_by_role("columnheader", name="<img src=x onerror=alert(1)>")).to_be_visible()
    expect(page.get_by_role("definition").filter(has_text="comma")).to_be_visible()
    assert page.locator("main img, main b").count() == 0
    look(page, "dataset")
    page.get_by_role("link", name="Read again with other options").click()
    page.get_by_label("The column to learn").fill("weight")
    button(page, "Read again").click()
    expect(page.get_by_label("The column to learn")).to_have_accessible_description(
        re.compile("there is no column 'weight'")
    )
    look(page, "read-again")
    page.get_by_label("The column to learn").fill("height")
    page.get_by_label("Then delete the earlier reading").check()
    button(page, "Read again").click()
    expect(page.get_by_text("to learn “height”")).to_be_visible()
    [stored] = api.get("/v1/datasets").json()["items"]
    page.reload()
    page.get_by_role("link", name="Read again with other options").click()
    expect(page.get_by_text("choose <b>.csv again")).to_be_visible()
    expect(page.get_by_label("The column to learn")).to_have_value("height")
    visit(page, f"data/{stored['id']}")
    confirm(page, "Delete")
    expect(page.get_by_text("None yet")).to_be_visible()


def test_images_are_uploaded_with_their_labels_and_measurements_offer_regression(page, api):
    sign_in(page, api, "data")
    images, labels = digit_set(6)
    choose(page, "images", idx_file(images))
    choose(page, "labels", idx_file(labels), "labels")
    button(page, "Upload").click()
    expect(page.get_by_text("6 images of 28 × 28 pixels")).to_be_visible()
    visit(page, "data")
    choose(page, "prices", b"town,price\nAyr,1234567.25\nAyr,2.5\nEly,3.75\nEly,4.5\nEly,5.5\n")
    button(page, "Upload").click()
    expect(page.get_by_role("cell", name="1234567.25")).to_be_visible()
    expect(page.get_by_role("option")).to_have_text(["Multilayer perceptron", "Nearest neighbours"])
    page.get_by_label("Model").select_option("knn")
    page.get_by_role("link", name="Choose its settings first").click()
    expect(page.get_by_label("Data set").locator(":checked")).to_contain_text("prices")
    page.get_by_label("k", exact=True).fill("1")
    button(page, "Run").click()
    expect(page.locator(".lead")).to_contain_text("The model gets an RMSE of")


def test_models_are_used_compared_downloaded_and_deleted(page, api):
    rows = "".join(f"{n}.25,{'ab'[n % 2]},{'=big' if n > 19 else 'small'}\n" for n in range(40))
    upload = api.post("/v1/datasets", files={"file": ("toys.csv", f"size,kind,class\n{rows}")})
    given = {"dataset": upload.json()["id"], "folds": 2, "seed": 7, "test_fraction": 0.3}
    options = {"models": [{"type": "tree"}], "grid": {"min_gain": [123456.7, 0]}}
    compared = api.finish(api.submit("compare", given | options))
    line = api.result("train", given | {"model": {"type": "perceptron", "unit": "sigmoid"}})
    sign_in(page, api, f"jobs/{compared['id']}")
    expect(page.get_by_role("row", name="tree, min_gain: 123456.7")).to_contain_text("50%")
    expect(page.get_by_role("row", name="tree, min_gain: 0")).to_contain_text("best")
    look(page, "compared")
    page.get_by_role("link", name="Use the model").click()
    page.get_by_role("link", name="Compare with others").click()
    page.get_by_label("Select Perceptron on toys.csv").check()
    look(page, "models")
    button(page, "Compare selected").click()
    expect(page.get_by_role("row", name="Test accuracy").get_by_role("cell")).to_have_text(
        [f"{round(100 * each['test_accuracy'], 2):g}%" for each in (compared["result"], line)]
    )
    page.get_by_label("size").fill("big")
    button(page, "Predict").click()
    expect(page.get_by_label("size")).to_have_attribute("aria-invalid", "true")
    page.get_by_label("size").fill("38.5")
    button(page, "Predict").click()
    expect(page.get_by_role("row", name="38.5").get_by_role("cell")).to_have_text(
        ["38.5, a", "=big", "=big"]
    )
    look(page, "comparison")
    page.get_by_role("link", name="B: Perceptron", exact=True).click()
    name, _ = downloaded(page, page.get_by_role("link", name="ONNX"))
    assert name == f"Perceptron-on-toys-csv-{line['model_id'][-6:]}.onnx"
    page.get_by_label("Predict for").select_option("A file")
    choose(page, "new.csv", b"kind,size\nb,1\na,39\n")
    button(page, "Predict").click()
    _, text = downloaded(page, button(page, "Save as CSV"))
    saved = list(csv.reader(text.splitlines()))[1:]
    assert [row[:2] for row in saved] == [["2", "small"], ["3", "'=big"]]
    asked = {"rows": [[1, "b"], [39, "a"]], "probabilities": True}
    answer = api.post(f"/v1/models/{line['model_id']}/predict", json=asked).json()
    assert [list(map(float, row[2:])) for row in saved] == answer["probabilities"]
    look(page, "model")
    page.get_by_role("link", name="Train further").click()
    expect(page.get_by_label("Seed")).to_have_value("7")
    expect(page.get_by_label("Test fraction")).to_have_value("0.3")
    page.go_back()
    confirm(page, "Delete")
    expect(page.get_by_role("checkbox")).to_have_count(1)
    api.delete(f"/v1/jobs/{compared['id']}")
    page.get_by_role("link", name="Decision tree on toys.csv").click()
    expect(page.get_by_text("its job, which has been deleted")).to_be_visible()
