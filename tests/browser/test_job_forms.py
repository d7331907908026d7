"""The forms that are derived from the kinds' schemas."""

import re
from fractions import Fraction

from playwright.sync_api import expect

from core.jobs.catalogue import offered
from linsep import codec
from tests.browser.pages import button, look, sign_in, visit

_THROUGH_THE_FORM = """async (cases) => {
  const modules = ["params/form", "params/json", "params/schema", "jobs/kinds", "shell/dom"];
  const { parameters, parse, asAsked, kindNamed, el } = Object.assign(
    {}, ...(await Promise.all(modules.map((name) => import(`./static/${name}.js`)))));
  const found = [];
  for (const [name, text, isStored] of cases) {
    const kind = await kindNamed(name);
    const given = isStored ? asAsked(parse(text), kind.params_schema) : parse(text);
    const { node, read } = parameters(kind, given, { datasets: [], models: [] });
    found.push([read(), el("form", {}, node).elements["#json"].checked]);
  }
  return found;
}"""
AWKWARD = {
    "train": {
        "dataset": {
            "rows": [["1", "a, b", True, None], ['say "x"', "(c)", False, 10**30 + 1]],
            "labels": ["true", " no"],
            "features": ["sepal length", "a;b", "3", "[d]"],
        },
        "model": {"type": "mlp", "hidden": [], "class_weight": {"true": 2}, "shuffle": False},
        "seed": 2**32 - 1,
    },
    "perceptron.trace": {
        "dataset": "xor",
        "rate": "1234567/10",
        "order": [3, 0],
        "decay": {},
        "start": {"weights": ["-1/3", "-1/20"], "bias": "100"},
    },
    "regions.count": {"hyperplanes": [["1 + sqrt(5)", 1, 0]], "polynomial": False},
    "network.regions": {"model": "an-id", "box": [[-1, "1/3"]], "estimate": True},
}


def last_params(page, api):
    expect(page.get_by_role("link", name="Edit and run again")).to_be_visible()
    return codec.loads(api.get(f"/v1/jobs/{page.url.split('/')[-1]}").text)["params"]


def test_every_example_passes_through_its_fields_unchanged(page, api):
    kinds = {kind.name: kind for kind in offered()}
    given = [(kind.name, params) for kind in offered() for params in kind.examples.values()]
    cases, expected = [], []
    for name, params in [*given, *AWKWARD.items()]:
        stored = kinds[name].params.model_validate(codec.loads(codec.dumps(params))).model_dump()
        cases += [(name, codec.dumps(params), False), (name, codec.dumps(stored), True)]
        expected += [stored, stored]
    sign_in(page, api, "jobs")
    found = page.evaluate(_THROUGH_THE_FORM, cases)
    for (name, text, _), stored, (sent, is_json) in zip(cases, expected, found, strict=True):
        again = kinds[name].params.model_validate(codec.loads(sent)).model_dump()
        if name == "network.run":  # the truth table is the default, and the form says so
            again["truth_table"] = stored["truth_table"]
        assert (again, is_json) == (stored, False), text


def test_a_truth_table_is_clicked_and_its_draft_is_kept(page, api):
    sign_in(page, api, "new/threshold.check/0")
    button(page, "Add an input").click()
    button(page, "Output for 0 0 1").focus()
    page.keyboard.press("Space")
    expect(button(page, "Output for 0 0 1")).to_be_focused()
    expect(button(page, "Output for 0 0 1")).to_have_attribute("aria-pressed", "true")
    look(page, "truth-table")
    page.reload()
    expect(page.get_by_label("Truth table", exact=True)).to_have_value("01000011")
    visit(page, "jobs")
    page.go_back()
    expect(page.get_by_role("button", pressed=True)).to_have_count(3)
    page.context.clear_cookies()
    button(page, "Run").click()
    expect(page.get_by_text("What you have typed is kept")).to_be_visible()
    sign_in(page, api, "new/threshold.check/0")
    page.route("**/v1/jobs?*", lambda route: (route.fetch(), route.abort()), times=1)
    button(page, "Run").click()
    expect(page.get_by_role("main").get_by_text("does not answer")).to_be_visible()
    button(page, "Run").click()
    assert last_params(page, api)["truth_table"] == "01000011"
    assert len(api.get("/v1/jobs").json()["items"]) == 1


def test_points_are_typed_as_rows_and_numbers_stay_as_typed(page, api):
    sign_in(page, api, "new/perceptron.trace/0")
    points = page.get_by_label("Points", exact=True)
    for typed, fault in (("1 2 0\n3 1", "Line 2 has 2 values"), ("1,5 2,5 0", "mixes commas")):
        points.fill(typed)
        button(page, "Run").click()
        expect(points).to_have_accessible_description(re.compile(fault))
        expect(points).to_be_focused()
    points.fill("(123456.7, 1/3, +1)\n−.5\t0.12345678901234567890123\t-1\n")
    expect(page.get_by_text("2 points with 2 features, and 2 different labels")).to_be_visible()
    page.get_by_label("Rate", exact=True).fill("-1")
    button(page, "Run").click()
    expect(page.get_by_label("Rate", exact=True)).to_have_attribute("aria-invalid", "true")
    look(page, "points")
    page.get_by_label("Rate", exact=True).fill("0.25")
    button(page, "Run").click()
    params = last_params(page, api)
    assert [list(map(Fraction, row)) for row in params["dataset"]["rows"]] == [
        [Fraction(1234567, 10), Fraction(1, 3)],
        [Fraction(-1, 2), Fraction(12345678901234567890123, 10**23)],
    ]
    assert params["dataset"]["labels"] == [1, -1]
    page.get_by_role("link", name="Edit and run again").click()
    expect(page.get_by_label("Rate", exact=True)).to_have_value("0.25")
    expect(points).to_have_value("123456.7, 1/3, 1\n-0.5, 0.12345678901234567890123, -1")


def test_a_list_of_models_is_edited_as_fields_or_as_json(page, api):
    sign_in(page, api, "new/compare/1")
    button(page, "Remove model 1").click()
    button(page, "Add a model").click()
    page.get_by_role("combobox", name="Model 3").select_option("mlp")
    page.get_by_role("group", name="Model 3").get_by_label("Hidden").fill("4 x")
    page.reload()
    hidden = page.get_by_role("group", name="Model 3").get_by_label("Hidden")
    page.get_by_label("Edit as JSON").click()
    expect(hidden).to_have_accessible_description(re.compile("“x” is not a whole number"))
    look(page, "compare-form")
    hidden.fill("4 2")
    page.get_by_label("Edit as JSON").check()
    text = page.get_by_label("Parameters, as JSON")
    assert codec.loads(text.input_value()) == {
        "dataset": "majority-9",
        "models": [{"type": "knn"}, {"type": "perceptron"}, {"type": "mlp", "hidden": [4, 2]}],
    }
    text.fill('{"dataset": "xor", "models": [{"type": "svm", "c": 1}]}')
    page.get_by_label("Edit as JSON").click()
    expect(text).to_have_accessible_description(re.compile("cannot hold this JSON"))
    button(page, "Run").click()
    expect(text).to_have_accessible_description(re.compile(r"models\[0\].c: is not a known field"))
    text.fill('{"dataset": "xor", "models": [{"type": "svm", "C": 123456.7}]}')
    page.get_by_label("Edit as JSON").uncheck()
    expect(page.get_by_label("C", exact=True)).to_have_value("123456.7")
    button(page, "Discard it").click()
    expect(page.get_by_role("combobox", name="Model 1")).to_have_value("tree")
    expect(page.get_by_role("combobox", name="Model 3")).to_have_value("perceptron")


def test_only_the_chosen_alternative_is_sent(page, api):
    sign_in(page, api, "new/network.regions/0")
    look(page, "network-form")
    visit(page, "new/regions.count/0")
    page.get_by_label("Given as").select_option("family")
    expect(page.get_by_label("Equations", exact=True)).to_be_hidden()
    page.get_by_label("Family", exact=True).select_option("braid")
    button(page, "Run").click()
    expect(page.get_by_label("n", exact=True)).to_have_accessible_description(
        re.compile("is required with family")
    )
    page.get_by_label("n", exact=True).fill("4")
    page.keyboard.press("Enter")
    expect(page.get_by_text("24 regions.")).to_be_visible()
