"""What the web page gets of a sheet: typeset prompts, YAML to edit, starters and failures."""

import random
from decimal import Decimal
from importlib.resources import files

import pytest

from core.base.documents import read_document
from core.base.errors import Refusal
from core.grading import editing, reports
from core.grading.assignment import AssignmentDocument
from core.grading.jobs import POSE, PoseParams
from core.grading.marking import Sheet, Task, mark_sheet
from core.grading.questions.catalogue import TYPES
from core.grading.typesetting import typeset
from core.grading.variants import Poser, outline_of
from linsep import codec
from tests.unit.grading.specimens import ADDER, CONTEXT, EXAMPLES, pose


def elements(trees):
    for tree in trees:
        if not isinstance(tree, str):
            yield tree
            yield from elements(tree[2:])


def words(trees):
    return "".join(tree if isinstance(tree, str) else words(tree[2:]) for tree in trees)


def test_markdown_and_mathematics_become_trees():
    [paragraph] = typeset(r"Is **$w_1 \ge \theta$**?")
    tags = [tree[0] for tree in elements([paragraph])]
    assert (tags[:3], "msub" in tags) == (["p", "strong", "math"], True)
    assert words([paragraph]) == "Is w1≥θ?"


@pytest.mark.parametrize(
    "text",
    [
        "2*x1 + 3*x2 and (a)*(b)*c",
        "x_1 and x_2 cost $5 and $6",
        "<script>alert(1)</script> <img src=x onerror=alert(1)>",
        "[a](javascript:alert(1))",
    ],
)
def test_plain_text_is_shown_as_it_was_typed(text):
    assert typeset(text) == [["p", {}, *typeset(text)[0][2:]]]
    assert (words(typeset(text)), len(list(elements(typeset(text))))) == (text, 1)


def test_an_option_has_no_blocks_and_bad_mathematics_stays_readable():
    assert [words(typeset(text, is_line=True)) for text in ("> 0", "-", "1.")] == ["> 0", "-", "1."]
    assert typeset(r"$\frac{1}{$", is_line=True) == [["code", {}, r"\frac{1}{"]]


def test_a_prompt_can_neither_run_nor_load_anything():
    text = r"![a](https://example.edu/a.png) $\href{javascript:x}{y}\style{top:0}{z}\text{<b>}$"
    found = list(elements(typeset(text)))
    assert [tree[0] for tree in found if {"href", "src", "style"} & tree[1].keys()] == ["a"]
    assert "<b>" in words(typeset(text))


def test_yaml_reads_back_exactly():
    texts = ["0001", "1e5", "no", "True", "~", "", " a", "a: b", "a\n\n b\n", "“q”", "a\xa0b", "θ,"]
    values = [*texts, 10**30, Decimal("0.10"), Decimal("1E+2"), None, False, [], {}]
    chance = random.Random(1)

    def made(depth):
        some = [made(depth - 1) for _ in range(chance.randrange(4))] if depth else []
        named = dict(zip(chance.sample([*texts[:5], "a: b"], 3), some, strict=False))
        return chance.choice([some, named]) if some else chance.choice(values)

    sheets = [read_document(file.read_bytes()) for file in sorted(EXAMPLES.glob("*.yaml"))]
    for document in [*sheets, *({"questions": made(4)} for _ in range(200))]:
        text = editing.as_yaml(document)
        assert not text.startswith("{")
        assert codec.dumps(read_document(text.encode())) == codec.dumps(document)


def test_a_sheet_is_split_and_joined_and_no_rule_is_given_twice():
    document = read_document((EXAMPLES / "threshold-logic.yaml").read_bytes())
    rules, text = editing.split(document)
    assert (list(rules), editing.read_sheet(text, rules)) == (["title", "max_attempts"], document)
    with pytest.raises(Refusal, match="`title` has a field of its own"):
        editing.read_sheet(f"title: Another\n{text}", rules)


def test_every_type_has_a_starter_that_can_be_solved():
    starters = read_document((files("core.grading") / "starters.yaml").read_bytes())
    assert set(starters) == set(TYPES)
    questions = [
        read_document(starter["yaml"].encode()) | {"id": name, "type": name, "pool": 2}
        for name, starter in starters.items()
    ]
    document = AssignmentDocument.model_validate({"title": "t", "questions": questions})
    posed = POSE.run(PoseParams(document=document, seed="seed"), CONTEXT).variants
    assert len({name.partition("/")[0] for name in posed}) == len(TYPES)


def failure(answer, **fields):
    return pose(**fields).question.grade(answer, CONTEXT).failure


def test_a_failure_is_where_the_reason_says():
    unit = failure("x1 + 2x2 >= 2", type="unit", truth_table="0001")
    assert (unit.at, unit.boundary) == ([0, 1], [1, 2, 2])
    assert unit.table.rows == [["0", "1", "2", "2", "stay silent"]]
    assert failure("1e400*x1 >= 1", type="unit", truth_table="0001").boundary is None

    layers = [{"weights": [[1, 1]] * 2, "biases": [1, 2]}, {"weights": [[1, 0]], "biases": [1]}]
    network = failure(layers, type="network", expression="a xor b", shape=[2, 2, 1])
    assert network.values == dict.fromkeys(("a", "b", "h1", "h2", "y"), "1")

    silent = [{"weights": [[0, 0]] * 3, "recurrent": [[0] * 3] * 3, "biases": [-1] * 3}]
    [step] = failure([*silent, {"weights": [[0] * 3], "biases": [-1]}], **ADDER).table.rows
    assert (step[1] in ("01", "10"), step[2:]) == (True, ["0", "1"])

    # From zero, the first row of AND is a mistake, which raises the subtracted bias to 1.
    trace = {"type": "trace", "dataset": "and-2", "conventions": {"max_passes": 1}}
    rows = [[1, 0, 0], [1, 0, 0], [1, 7, 0], [0, 1, 1]]
    assert failure({"steps": rows}, **trace).path == ["steps", 2, "weights", 1]
    assert failure({"steps": [[0, 0, 0], *rows]}, **trace).path == ["steps", 3, "weights", 1]


@pytest.mark.parametrize(
    ("level", "view", "expected"),
    [
        ("score", reports.View(finished=["q"]), set()),
        ("answer", reports.View(withheld=True, finished=["q"]), set()),
        ("reason", reports.View(finished=["q"]), {"failure"}),
        ("answer", reports.View(), {"failure"}),
        ("answer", reports.View(finished=["q"]), {"failure", "solution"}),
    ],
)
def test_an_explanation_holds_no_more_than_the_feedback(level, view, expected):
    questions = [{"id": "q", "type": "unit", "truth_table": "0001"}]
    written = {"title": "t", "feedback": level, "questions": questions}
    document = AssignmentDocument.model_validate(written)
    posed = Poser(document, "seed", CONTEXT, None).variant(0, 0).posed
    marking = mark_sheet(Sheet(tasks=[Task(id="q", points=1, posed=posed, answer="x1>0")]), CONTEXT)
    [shown] = reports.report(outline_of(document, "seed"), "graded", marking, [], view)["questions"]
    parts = {name for name, part in (shown["explanation"] or {}).items() if part} - {"reason"}
    assert parts == expected
    assert ("On the input" in shown["feedback"]) == ("failure" in parts)
    assert ("A right answer:" in shown["feedback"]) == ("solution" in parts)
