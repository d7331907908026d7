"""What holds for every type of question: forms, secrets, no free guesses and no free credit."""

import copy
from random import Random

import pytest

from core.base.documents import read_document
from core.base.errors import Refusal
from core.grading import forms, spelling
from core.grading.question import Question
from core.grading.questions import catalogue
from core.grading.template import answers_template
from linsep import codec
from tests.unit.grading.specimens import CONTEXT, SPECIMENS, pose, variants

every_type = pytest.mark.parametrize("name", SPECIMENS)


def test_there_is_a_specimen_of_every_type():
    assert set(map(catalogue.class_of, SPECIMENS.values())) == set(catalogue.CLASSES)


def at(answer, path):
    for step in path:
        answer = answer.get(step) if isinstance(answer, dict) else answer[step]
        if answer is None:
            break
    return answer


def put(answer, path, value):
    if not path:
        return value
    step, *rest = path
    if isinstance(step, int):
        answer = [*(answer or []), *[None] * (step + 1 - len(answer or []))]
        answer[step] = put(answer[step], rest, value)
        return answer
    return (answer or {}) | {step: put((answer or {}).get(step), rest, value)}


def entered(form, model, typed=spelling.text, picked=None):
    """What a page sends, knowing only the form, when each box is filled in from `model`."""
    answer = None
    for field in form:
        if field["when"] and at(answer, field["when"]["path"]) != field["when"]["value"]:
            continue
        value = at(model, field["path"])
        is_skipped = value is None and field["optional"]
        answer = put(answer, field["path"], "" if is_skipped else box(field, value, typed, picked))
    return answer


def box(field, value, typed, picked):
    def row(values, labels):
        assert len(values) == len(labels)
        return list(map(typed, values))

    def rows(values, names, columns):
        assert len(values) == len(names)
        return [row(each, columns) for each in values]

    def pick(value, offered):
        value = {True: "yes", False: "no"}[value] if isinstance(value, bool) else str(value)
        assert value in offered
        return picked(offered) if picked else value

    def tree(node):
        if not isinstance(node, dict):
            return pick(node, field["classes"])
        [split] = [each for each in field["attributes"] if each["name"] == node["split"]]
        assert set(node["branches"]) <= set(split["branches"])
        below = node["branches"]
        branches = {name: tree(below[name]) if name in below else "" for name in split["branches"]}
        threshold = typed(node["threshold"]) if split["threshold"] else ""
        return {"split": split["name"], "threshold": threshold, "branches": branches}

    match field["kind"]:
        case "number" | "text":
            return typed(value)
        case "choices":
            offered = [option["value"] for option in field["options"]]
            return [pick(v, offered) for v in value] if field["several"] else pick(value, offered)
        case "vector":
            return row(value, field["entries"])
        case "matrix":
            return rows(value, field["rows"], field["columns"])
        case "table":
            blank = entered(field["columns"], value[0], lambda _: "", lambda _: "") if value else ""
            return [*(entered(field["columns"], each, typed, picked) for each in value), blank]
        case "tree":
            return tree(value)
    layers, before = [], field["inputs"]
    for given, layer in zip(value, field["layers"], strict=True):
        units = layer["units"]
        parts = {"weights": rows(given["weights"], units, before)}
        if layer["recurrent"]:
            parts["recurrent"] = rows(given["recurrent"], units, units)
        layers.append(parts | ({"biases": row(given["biases"], units)} if layer["biases"] else {}))
        before = units
    return layers


@every_type
def test_the_right_answer_entered_through_the_form_earns_full_marks(name):
    for posed in variants(name):
        assert forms.FORM.validate_python(posed.copy["form"])
        answer = entered(posed.copy["form"], posed.question.solution)
        assert (posed.fault(answer), posed.credit(answer)) == (None, 1), answer


@every_type
def test_an_unreadable_box_is_pointed_out(name):
    posed = variants(name)[0]
    form, right = posed.copy["form"], entered(posed.copy["form"], posed.question.solution)
    for path, value in leaves(right):
        if value == "" or name == "set of words":
            continue
        fault = posed.fault(put(copy.deepcopy(right), path, "what?"))
        own = form[fault.field]["path"]
        assert path[: len(own)] == own, (path, fault)
        assert list(map(str, fault.path)) == list(map(str, path)), fault


def leaves(answer, path=()):
    if not isinstance(answer, dict | list):
        yield list(path), answer
        return
    for step, part in answer.items() if isinstance(answer, dict) else enumerate(answer):
        yield from leaves(part, (*path, step))


@every_type
def test_the_template_has_a_place_for_each_field_and_costs_no_attempt(name):
    posed = variants(name)[0]
    odd = 'q: #1\u2028"é"'
    text = answers_template({"title": "A\nsheet", "questions": [posed.copy | {"id": odd}]})
    [(key, blank)] = read_document(text.encode()).items()
    assert key == odd
    assert all(at(blank, field["path"]) is not None for field in posed.copy["form"])
    assert posed.fault(blank).message == "nothing is filled in"


def test_a_template_that_is_filled_in_earns_full_marks():
    posed = pose(type="separable", truth_table="0001", proof=True)
    text = answers_template({"title": "t", "questions": [posed.copy | {"id": "q"}]})
    for typed in ("yes", 1, 1, 2):
        head, body = text.split("\n\n")
        text = f"{head}\n\n{body.replace('_', str(typed), 1)}"
    assert posed.credit(read_document(text.encode())["q"]) == 1


SECRETS = {
    "number": {"value": 7919},
    "vector": {"value": [1, 2, 3, 4, 5]},
    "matrix": {"value": [[1.5, 2], [3, 4]]},
    "count": {"value": 3},
    "set": {"value": []},
    "set of points": {"value": [[1, 2, 3]]},
    "set of words": {"value": ["zero"]},
    "choice": {"value": "A"},
    "choices": {"value": []},
    "model": {"test": "or-2", "solution": None},
    "design": {
        "machine": {"start": "s", "states": {"s": {"00": {"next": "s", "output": "-"}}}},
    },
}


def twin(name):
    """The same question with other secrets."""
    return pose(**SPECIMENS[name] | SECRETS[name])


@pytest.mark.parametrize("name", SECRETS)
def test_a_students_copy_is_the_same_whatever_the_secrets(name):
    assert twin(name).copy == variants(name)[0].copy


def test_a_reference_network_is_not_in_the_copy():
    def with_reference(bias):
        layers = [{"weights": [[1, 1]], "biases": [bias]}]
        return pose(type="network", shape=[2, 1], reference={"layers": layers}).copy

    assert with_reference(1) == with_reference(2)


@every_type
def test_a_copy_has_no_secret_field_and_does_not_depend_on_the_solution(name):
    question = variants(name)[0].question
    secret = {"solution", "value", "of", "field", "test", "machine", "reference"}
    assert not secret & variants(name)[0].copy.keys()
    assert question.changed(solution="secret").statement(CONTEXT) == question.statement(CONTEXT)


def test_a_form_does_not_show_how_long_a_run_is_or_whether_classes_separate():
    for name in ("trace", "separable", "margin"):
        assert len({codec.dumps(posed.copy["form"]) for posed in variants(name)}) == 1


JUNK = ["x", "", None, [], {}, [[]], "1,414", "1,000", "√2", "∞", "1e3999", f"1/{'7' * 3999}", True]
JUNK += ["(1, 2)", "x1 >= 1", "-", "{", 10**30, "\ud800", "01"]


def guesses(right, random, count):
    """Near misses, some damaged, and some with a field given twice."""
    places = [path for path, _ in leaves(right)]
    for _ in range(count):
        answer = copy.deepcopy(right)
        for path in random.sample(places, min(len(places), random.randint(0, 2))):
            answer = put(answer, path, random.choice([0, 1, -1, 2, "1/2"]))
        path = random.choice(places) if places else []
        if (roll := random.random()) < 0.5:
            answer = put(answer, path[: random.randint(0, len(path) + 2)], random.choice(JUNK))
        elif roll < 0.7 and (named := [n for n, step in enumerate(path) if isinstance(step, str)]):
            *above, key = path[: random.choice(named) + 1]
            pair = random.sample([at(answer, [*above, key]), "x"], 2)
            answer = put(put(answer, [*above, key], pair[0]), [*above, f"{key} "], pair[1])
        yield answer


@every_type
def test_whether_an_answer_is_readable_never_depends_on_whether_it_is_right(name):
    random, outcomes = Random(name), set()
    for posed in variants(name)[:2]:
        other = twin(name) if name in SECRETS else None
        for answer in guesses(codec.loads(codec.dumps(posed.question.solution)), random, 60):
            fault = posed.fault(answer)
            try:
                assert 0 <= posed.credit(answer) <= 1
                assert fault is None, answer
            except Refusal as refusal:
                assert fault.message == refusal.message, answer
            assert other is None or other.fault(answer) == fault, answer
            outcomes.add(fault is None)
    assert outcomes == {True, False}


@every_type
def test_reading_judges_nothing(name, monkeypatch):
    posed = variants(name)[0]
    fresh = type(posed.question).model_validate(posed.question.model_dump() | {"solution": None})
    for method in ("judge", "solve", "_truth", "_margin", "_columns", "_free"):
        monkeypatch.setattr(type(fresh), method, property(pytest.fail), raising=False)
    assert fresh.unreadable(posed.question.solution, CONTEXT) is None
    assert type(fresh).grade is Question.grade


@every_type
def test_a_field_that_is_given_twice_is_refused_whichever_is_right(name):
    posed = variants(name)[0]
    right = posed.question.solution
    for path, _ in leaves(right):
        for depth in (n for n, step in enumerate(path) if isinstance(step, str)):
            *above, key = path[: depth + 1]
            twice = put(copy.deepcopy(right), [*above, f"{key} "], at(right, [*above, key]))
            assert posed.fault(twice), twice


def idle_answers(posed):
    """Every box has one number or the first or last option, or is copied from the question."""
    form, right = posed.copy["form"], posed.question.solution
    if posed.copy.get("several"):
        yield from ([], posed.copy["letters"])
        return
    if "separable" in str(form):  # with a proof of either claim
        right = {"weights": [0] * len(form[1]["entries"]), "threshold": 0} | right
        right = {"certificate": dict.fromkeys(("positive", "negative"), ({"row": 0},))} | right
    for fill in ("0", "1", "-1"):
        for end in (0, -1):
            yield entered(form, right, lambda _, fill=fill: fill, lambda some, end=end: some[end])
    if "cells" in posed.copy:
        start = posed.question._start
        yield {
            part: {cell: start[cell] if part == "weights" else 0 for cell in cells}
            for part, cells in posed.copy["cells"].items()
        }


@every_type
def test_an_answer_that_takes_no_work_earns_nothing_unless_it_is_the_answer(name):
    graded = 0
    for posed in variants(name):
        for answer in idle_answers(posed):
            # A guess may be the very weights at which a run ends, and that part is then right.
            is_hit = name == "trace's end" and answer["final"] == [
                *map(str, posed.question.solution["final"])
            ]
            if not posed.fault(answer) and not is_hit:
                graded += 1
                assert posed.credit(answer) in (0, 1), answer
    assert graded or name in ("knn with neighbours", "set of points")


@pytest.mark.parametrize("name", ["trace", "trace before", "trace in full"])
def test_a_trace_that_repeats_any_weights_earns_next_to_nothing(name):
    """Even weights that fit the data, or the run's last, with every other cell worked from them."""
    random = Random(name)
    for posed in variants(name):
        question, problem = posed.question, posed.question._problem
        true_rows, ends = question._truth
        fitting = pose(type="unit", dataset=posed.copy["dataset"]).question.solution
        fits = [fitting["threshold"], *fitting["weights"]]
        for weights in (fits, [0, 0, 0], [random.randint(-3, 3) for _ in range(3)]):
            start = {"bias": weights[0], "weights": weights[1:]}
            still = question.changed(start=start)
            rows = []
            for step in range(len(true_rows)):
                alone = {"order": [step % len(problem.rows)], "max_passes": 1, "record": "before"}
                rows += still.changed(conventions=alone).solve(CONTEXT)["steps"]
            ending = {"final": weights, "converged": True, "passes": 2}
            answer = {"steps": rows} | {end: ending[end] for end in question.ask[1:]}
            is_an_update = tuple(map(str, weights)) in {
                tuple(map(str, row["weights"][0]))
                for row in [*true_rows, {"weights": ends["final"]}]
            } - {("0", "0", "0")}
            assert posed.credit(answer) in (0, 1) or is_an_update, answer
