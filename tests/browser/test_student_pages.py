"""A sheet, as a student does it."""

import re

import pytest
from playwright.sync_api import expect

from core.grading.questions.catalogue import TYPES
from linsep import codec
from tests.browser.pages import MARKUP, button, downloaded, key_of, look, new_page, outage, settle
from tests.browser.sheets import fill_in, hand_in, question
from tests.courses import AND, NUMBER, Course
from tests.unit.grading import specimens

KINDS = [
    *("unit with an added bias", "separable", "network", "design", "path", "steps", "backprop"),
    *("trace in full", "vector", "count", "set of points", "choices", "tree", "tree with cuts"),
    *("model", "margin", "knn with neighbours"),
]
XOR = {"id": "xor", "type": "network", "truth_table": "0110", "shape": [2, 2, 1], "at_most": True}
TRACE = {"id": "trace", "type": "trace", "dataset": "and-2", "conventions": {"max_passes": 1}}


@pytest.fixture
def course(service):
    return Course(service)


def arrive(page, course, student=None):
    """By the student's own link."""
    student = student or course.key("student", "ada")
    page.goto(f"#/key/{key_of(student)}")
    page.get_by_role("link", name=course.document["title"]).click()
    expect(page.get_by_text("Your score:")).to_be_visible()
    assert key_of(student) not in page.url
    return student


def test_every_type_of_question_earns_full_marks_through_its_form(page, course):
    posed = {name: specimens.pose(**specimens.SPECIMENS[name]) for name in KINDS}
    fields = {
        name: codec.loads(codec.dumps(each.question.model_dump(exclude_none=True)))
        for name, each in posed.items()
    }
    assert {each["type"] for each in fields.values()} == set(TYPES)
    document = {"title": "All", "questions": [own | {"id": name} for name, own in fields.items()]}
    course.set()
    made = course.teacher.put(course.path, content=codec.dumps(document))
    assert made.status_code == 200, made.text
    course.document = document
    arrive(page, course)
    assert not re.search(r'[{}]|":', page.get_by_role("main").inner_text())
    for name, own in fields.items():
        fill_in(question(page, name), posed[name].copy["form"], own["solution"])
    page.reload()
    expect(page.get_by_text(f"{len(KINDS)} answers not handed in")).to_be_visible()
    button(page, "Hand in all new answers").click()
    expect(page.locator(".summary")).to_contain_text(f"{len(KINDS)} of {len(KINDS)}")
    look(page, "every-type")
    tick = question(page, "choices").get_by_role("checkbox").first.bounding_box()
    assert tick["width"] == tick["height"]
    page.get_by_role("link", name="Sheet to print").click()
    expect(button(page, "Print")).to_be_visible()
    expect(page.locator("section")).to_have_count(len(KINDS))
    assert page.locator("input.box").evaluate_all("(all) => all.every((box) => !box.value)")


def test_a_slip_costs_nothing_and_a_wrong_answer_is_drawn(browser, service, course):
    prompt = f"Find $w_1, w_2$ with $$w \\cdot x \\ge \\theta$$ for 2*x1 and 3*x2. {MARKUP}"
    rules = {"due": "2999-01-01T00:00:00Z", "max_attempts": 2, "feedback": "answer"}
    course.set([AND | {"prompt": prompt}, XOR, TRACE], **rules)
    with new_page(browser, service.url, timezone_id="Asia/Tokyo", locale="en-GB") as page:
        arrive(page, course)
        unit, network, trace = (question(page, name) for name in ("and", "xor", "trace"))
        expect(page.locator(".summary")).to_contain_text(re.compile(r"1 Jan 2999\D+0?9:00"))
        expect(unit.locator("math")).to_have_count(2)
        expect(unit).to_contain_text(f"2*x1 and 3*x2. {MARKUP}")

        unit.get_by_label("Weights, x1").click()
        page.keyboard.type("1\none\n1/2\n\n")
        slip = unit.get_by_label("Weights, x2")
        expect(slip).to_have_accessible_description(re.compile("^Weights, x2"))
        expect(slip).to_be_focused()
        assert course.standing()["submissions"] == 0
        slip.fill("1")
        hand_in(unit)
        expect(unit).to_contain_text("On the input (0, 1) the weighted sum is 1")
        expect(unit.get_by_role("img", name="The failing input")).to_be_visible()
        expect(unit.locator(".heading")).to_contain_text("1 attempt left")
        expect(unit.get_by_text("A right answer", exact=True)).to_have_count(0)

        network.get_by_label("Units").select_option("1")
        for box in network.get_by_role("textbox").all():
            box.fill("1")
        trace.get_by_label("row 2, Weights, bias").click()
        page.keyboard.type("1\n0\n5")
        button(page, "Hand in all new answers").click()
        expect(network.get_by_role("img", name="x1 is 1, x2 is 1, h1 is 1, y is 1")).to_be_visible()
        expect(trace.locator(".pointed-at")).to_have_accessible_name("Steps, row 2, Weights, x2")

        unit.get_by_label("Threshold").fill("3")
        unit.locator("button.primary").click()
        expect(page.get_by_role("dialog")).to_contain_text("your last attempt")
        button(page.get_by_role("dialog"), "Hand in").click()
        unit.get_by_text("A right answer", exact=True).click()
        expect(unit.locator(".written")).to_contain_text("Threshold")
        expect(unit.locator("button.primary")).to_be_hidden()
        assert "{" not in page.get_by_role("main").inner_text()
        look(page, "feedback")


def test_work_outlasts_a_lost_answer_a_lost_session_and_an_edit(page, course):
    course.set([NUMBER], max_attempts=3)
    ada, card = arrive(page, course), question(page, "n")
    page.get_by_label("Value").fill("7919")
    with outage(page):
        hand_in(card)
        expect(page.get_by_role("main")).to_contain_text("does not answer")
    expect(page.locator("#notice")).to_be_empty()
    page.context.clear_cookies()
    hand_in(card)
    page.get_by_label("Key").fill(key_of(ada))
    button(page, "Sign in").click()
    expect(page.locator("#notice")).to_be_empty()
    course.edit(questions=[NUMBER | {"prompt": "The thousandth prime?"}])
    card.locator("button.primary").click()
    expect(page.get_by_role("dialog")).to_contain_text("Staff have just changed “n”")
    button(page, "OK").click()
    expect(card).to_contain_text("The thousandth prime?")
    page.route("**/readability", lambda route: route.fulfill(status=429, json={"detail": "busy"}))
    page.route("**/submissions?wait*", lambda route: (route.fetch(), route.abort()), times=1)
    hand_in(card)
    expect(page.get_by_role("main")).to_contain_text("not known to be handed in")
    hand_in(card)
    expect(page.locator(".summary")).to_contain_text("1 of 1")
    assert course.standing()["submissions"] == 1

    assert not [key for key in page.evaluate("Object.keys(localStorage)") if "draft" in key]
    page.reload()
    expect(page.get_by_label("Value")).to_have_value("7919")
    name, text = downloaded(page, page.get_by_role("link", name="Answers file"))
    assert (name, "n: _" in text) == ("Sheet-1-answers.yaml", True)
    page.get_by_role("link", name="All that you have handed in").click()
    page.get_by_role("table").get_by_role("link").click()
    expect(page.get_by_text("This answer: 1 of 1.")).to_be_visible()

    page.goto(f"#/key/{key_of(course.key('student', 'bo'))}")
    button(page.get_by_role("dialog"), "Cancel").click()
    settle(page)
    expect(page.get_by_role("banner")).to_contain_text("ada")
    expect(page.get_by_role("listitem")).to_contain_text("1 of 1")
    look(page, "assignments")


def test_withheld_scores_reach_no_part_of_the_page(page, course):
    course.set([AND, NUMBER], show_grades="withheld", feedback="answer")
    answers = []
    page.on("response", lambda answer: "/v1/" in answer.url and answers.append(answer))
    ada = course.key("student", "ada")
    course.submit({"and": "x1 + x2 >= 1", "n": 1}, by=ada)
    arrive(page, course, ada)
    expect(question(page, "and")).to_contain_text("x1 + x2 >= 1")
    expect(page.locator(".summary")).to_contain_text("Handed in")
    received = "".join(answer.text() for answer in answers)
    assert "Received." in received
    assert not any(secret in received for secret in ('"7919"', ":7919", "failing", "boundary"))
