"""Filling in a question's form as a student does: by its labels, knowing nothing of its type."""

from playwright.sync_api import expect

from tests.browser.pages import button


def question(page, name):
    return page.locator(f"section:has(button[aria-label$=': {name}'])")


def hand_in(card):
    card.locator("button.primary").click()
    expect(card.locator("[aria-disabled]")).to_have_count(0)


def fill_in(card, form, answer):
    for field in form:
        if (value := _at(answer, field["path"])) is not None:
            _FILLERS[field["kind"]](card, field, value)


def _at(value, path):
    for step in path:
        value = value.get(step) if isinstance(value, dict) else value and value[step]
    return value


def _text(value):
    if isinstance(value, list):
        return f"({', '.join(map(_text, value))})"
    return ("no", "yes")[value] if isinstance(value, bool) else str(value)


def _enter(card, label, value):
    card.locator(f"[aria-label='{label}']").fill(_text(value))


def _single(card, field, value):
    card.get_by_label(field["label"], exact=True).fill(_text(value))


def _choices(card, field, value):
    group = card.get_by_role("group", name=field["label"], exact=True)
    for each in value if field["several"] else [value]:
        group.locator(f"[value='{_text(each)}']").check()


def _vector(card, field, value, prefix=""):
    for entry, each in zip(field["entries"], value, strict=True):
        _enter(card, f"{prefix}{field['label']}, {entry}", each)


def _matrix(card, field, value):
    for name, row in zip(field["rows"], value, strict=True):
        for column, each in zip(field["columns"], row, strict=True):
            _enter(card, f"{field['label']}, {name}, column {column}", each)


def _table(card, field, rows):
    group = card.get_by_role("group", name=field["label"], exact=True)
    for number, row in enumerate(rows, 1):
        if number > 3:
            button(group, "Add a row").click()
        for column in field["columns"]:
            prefix, value = f"{field['label']}, row {number}, ", _at(row, column["path"])
            if column["kind"] == "vector":
                _vector(group, column, value, prefix)
            elif column["kind"] == "choices":
                group.get_by_label(prefix + column["label"]).select_option(_text(value))
            else:
                _enter(group, prefix + column["label"], value)


def _layers(card, field, layers):
    before = field["inputs"]
    for layer, given in zip(field["layers"], layers, strict=True):
        for index, unit in enumerate(layer["units"]):
            for source, weight in zip(before, given["weights"][index], strict=True):
                _enter(card, f"Weight from {source} to {unit}", weight)
            for place, source in enumerate(layer["units"] if layer["recurrent"] else ()):
                back = given["recurrent"][index][place]
                _enter(card, f"Weight from {source} a step before to {unit}", back)
            _enter(card, f"Bias of {unit}", given["biases"][index])
        before = layer["units"]


def _tree(card, field, node, tests=()):
    place = f"Where {' and '.join(tests)}" if tests else "At the root"
    menu = card.get_by_label(place, exact=True)
    if not isinstance(node, dict):
        menu.select_option(label=f"Class {node}")
        return
    menu.select_option(label=f"Split on {node['split']}")
    if is_cut := "threshold" in node:
        _enter(card, f"{place}, threshold", node["threshold"])
    for value, child in node["branches"].items():
        test = f"{value.replace('<=', '≤')} threshold" if is_cut else f"= {value}"
        _tree(card, field, child, (*tests, f"{node['split']} {test}"))


_FILLERS = {
    "number": _single,
    "text": _single,
    "choices": _choices,
    "vector": _vector,
    "matrix": _matrix,
    "table": _table,
    "layers": _layers,
    "tree": _tree,
}
