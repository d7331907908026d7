"""The standing against a plain simulation of the rules, and what edits do to variants."""

from datetime import UTC, datetime
from fractions import Fraction
from random import Random

import pytest

from core.grading import reports
from core.grading.assignment import AssignmentDocument, WrittenQuestion
from core.grading.edits import next_recipe
from core.grading.local import LocalAssignment
from core.grading.marking import Mark
from core.grading.standing import Overrides, Work, standing_of
from core.grading.variants import outline_of, recipe_of

DUE = 1000
CREDITS = {"right": Fraction(1), "also right": Fraction(1), "half": Fraction(1, 2), "wrong": 0}
NUMBER = {"id": "q", "type": "number", "points": 6, "value": 1}


def outline(**rules):
    late = {"until": "2999-01-01T00:00:00Z", "penalty": "1/3"}
    written = {"title": "t", "due": datetime.fromtimestamp(DUE, UTC), "late": late, **rules}
    return outline_of(AssignmentDocument(**written, questions=[NUMBER]), "seed")


def work(time, answer, status=None):
    """Marked when the question had 2 points."""
    status = status or ("graded" if answer in CREDITS else "malformed")
    mark = Mark(id="q", status=status, score=2 * CREDITS.get(answer, 0), points=2, reason="")
    digests = {"q": answer} if answer else {}
    return Work(str(time), time, digests, ["q"] * (status == "graded"), marks={"q": mark})


def waiting(time, answer):
    return Work(str(time), time, {"q": answer}, ["q"], is_waiting=True)


def standing(history, **rules):
    sheet = outline(**rules)
    return standing_of(sheet, sheet.terms(), history, Overrides())


@pytest.mark.parametrize("keep", ["best", "latest"])
def test_only_readable_answers_that_change_count(keep):
    random = Random(0)
    for _ in range(200):
        times = sorted(random.sample(range(2 * DUE), random.randint(0, 7)))
        sent = [(time, random.choice([*CREDITS, "unreadable", None])) for time in times]
        on_file, scores = None, []
        for time, answer in sent:
            if answer in CREDITS and answer != on_file:
                on_file = answer
                scores.append(CREDITS[answer] * (6 if time <= DUE else 4))
        expected = (max(scores) if keep == "best" else scores[-1]) if scores else None
        found = standing([work(*each) for each in sent], keep=keep, max_attempts=9)
        assert (found.score, found.questions[0].attempts_left) == (expected, 9 - len(scores)), sent


def test_a_service_error_costs_neither_the_score_nor_the_time():
    failed = work(1, "right", "error")
    assert standing([failed]).status == "pending"
    assert standing([failed, work(DUE + 1, "right")]).score == 6


def test_a_score_is_pending_only_while_it_could_change():
    assert standing([waiting(1, "right"), work(2, "half")]).status == "pending"
    assert standing([work(1, "half"), waiting(2, "half")]).score == 3
    assert standing([work(1, "right"), waiting(2, "half")]).score == 6
    assert standing([work(1, "right"), waiting(2, "half")], keep="latest").status == "pending"


def test_an_attempt_that_may_be_handed_back_shows_no_answer():
    [kept] = standing([work(1, "wrong"), waiting(2, "?")], max_attempts=2).questions
    assert (kept.attempts_left, kept.is_spent) == (0, False)


@pytest.mark.parametrize("second", [waiting(2, "half"), work(DUE + 1, "half")])
def test_a_withheld_standing_is_the_same_after_a_right_and_a_wrong_answer(second):
    right, wrong = (
        reports.standing_report(
            outline(), standing([work(1, first), second]), reports.View(withheld=True)
        )
        for first in ("right", "wrong")
    )
    assert right == wrong


ONE, TWO = ({"prompt": f"Say {n}.", "value": n} for n in (1, 2))


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ({"variants": [TWO, ONE]}, ONE),
        ({"variants": [TWO]}, ONE),
        ({"variants": [TWO, ONE | {"value": 5}]}, ONE | {"value": 5}),
        ({"variants": [ONE | {"prompt": "Say one."}, TWO]}, ONE | {"prompt": "Say one."}),
        ({"variants": [{"prompt": "Say 3.", "value": 3}, TWO]}, ONE),
        (TWO, ONE),
        (ONE | {"tolerance": 1}, ONE | {"tolerance": 1}),
    ],
)
def test_an_entry_follows_its_correction_but_not_its_replacement(after, expected):
    before = WrittenQuestion(id="q", type="number", variants=[ONE, TWO])
    edited = WrittenQuestion(id="q", type="number", **after)
    recipe = next_recipe(recipe_of(before, "seed", 0), before, edited)
    assert recipe.written == expected | {"type": "number"}


@pytest.mark.parametrize(
    ("rules", "is_told"),
    [({}, True), ({"max_attempts": 2}, False)]
    + [({"due": f"{year}-01-01T00:00:00Z"}, year == 2001) for year in (2001, 2999)],
)
def test_with_no_service_a_right_answer_waits_for_the_deadline(rules, is_told):
    local = LocalAssignment({"title": "t", "feedback": "answer", "questions": [NUMBER], **rules})
    assert ("A right answer:" in local.grade({"q": 2})["questions"][0]["feedback"]) == is_told


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("1/3", "1/3"),
        ("25%", "25%"),
        ("0.30", "0.30"),
        ("0,5", "0.5"),
        ("⅓", "1/3"),
        ("12,5%", "0.125"),
        ("5e-1", "0.5"),
    ],
)
def test_a_late_penalty_is_shown_in_a_spelling_that_a_page_can_read(written, shown):
    sheet = outline(late={"until": "2999-01-01T00:00:00Z", "penalty": written})
    assert reports.statement(sheet, None, sheet.terms(), {})["late"]["penalty"] == shown
