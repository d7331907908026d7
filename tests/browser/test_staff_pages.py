"""A course, as its staff run it."""

import csv
import re

import pytest
from playwright.sync_api import expect

from linsep import codec
from tests.browser.pages import MARKUP, button, downloaded, look, new_page, sign_in, visit
from tests.browser.sheets import hand_in, question
from tests.courses import AND, NUMBER, PAST, RIGHT, Course


@pytest.fixture
def course(service):
    return Course(service)


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def agree(page, label):
    button(page.get_by_role("dialog"), label).click()


def told(page, text):
    expect(page.locator("#announcement")).to_contain_text(text)


def teach_a_class(browser, page, teacher, url, **options):
    """From a new key to a gradebook, with one of 400 students in a browser of their own."""
    sign_in(page, teacher)
    page.get_by_label("Title").fill("Neural networks")
    button(page, "Create the course").click()
    follow(page, "Add your students")
    lines = "".join(f"Student {n},s{n}@example.edu\n" for n in range(399))
    roster = f"Name,Email\n{lines}=1+1,last@example.edu\n".encode()
    page.get_by_label("Class list").set_input_files(
        {"name": "class.csv", "mimeType": "text/csv", "buffer": roster}
    )
    name, text = downloaded(page, button(page, "Enrol them and make their links"))
    links = {row["Name"]: row["Link"] for row in csv.DictReader(text.splitlines())}
    assert (name, len(set(links.values()))) == ("Neural-networks-sign-in-links.csv", 400)
    assert "'=1+1" in links
    page.get_by_label("Find a student").fill("student 39")
    expect(page.get_by_role("row")).to_have_count(1 + 10)
    look(page, "roster")

    follow(page, "Assignments")
    follow(page, "New assignment")
    page.get_by_label("Title").fill("Sheet 1: Units")
    page.get_by_label("Due").fill("2999-03-01T23:59")
    for starter in ("unit", "choice"):
        page.get_by_label("Start from an example").select_option(starter)
        button(page, "Add the question").click()
    questions = page.get_by_label("Questions", exact=True)
    written = questions.input_value()
    questions.fill(written.replace("0001", "0110"))
    button(page, "Check and preview").click()
    expect(questions).to_have_accessible_description(re.compile("no unit computes this"))
    questions.fill(written)
    page.reload()
    button(page, "Check and preview").click()
    expect(page.get_by_text("Every variant can be solved")).to_be_visible()
    assert teacher.get("/v1/assignments").json()["items"] == []
    look(page, "editor-of-sheets")
    button(page, "Save as a draft").click()
    question(page, "choice-1").get_by_label("XOR").check()
    hand_in(question(page, "choice-1"))
    expect(page.get_by_text("This answer: 0 of 1.")).to_be_visible()
    button(page, "Publish").click()
    agree(page, "Publish")
    told(page, "published")

    with new_page(browser, url, **options) as own:
        own.goto(links["Student 7"])
        follow(own, "Sheet 1: Units")
        own.get_by_label("Weights, x1").click()
        own.keyboard.type("1\n1\n3/2\n\n")
        expect(own.locator(".summary")).to_contain_text("2 of 3")
    follow(page, "Grades")
    name, text = downloaded(page, page.get_by_role("link", name="CSV"))
    assert name == "Neural-networks-Sheet-1-Units-grades.csv"
    assert sum("s7@example.edu" in line and ",2," in line for line in text.splitlines()) == 1


def test_an_instructor_takes_a_class_from_its_roster_to_its_gradebook(browser, page, service):
    teach_a_class(browser, page, service.key("instructor"), service.url)


def test_an_assistant_follows_the_class_and_makes_allowances(page, course):
    course.set(title=MARKUP, due=PAST, max_attempts=1)
    for student, threshold in (("s1", 2), ("s2", 2), ("s3", 2), ("s4", 1)):
        answers = RIGHT | {"and": {"weights": [1, 1], "threshold": threshold}}
        course.submit(answers, student, submitted_at="2000-01-01T00:00Z")
    sign_in(page, course.key("assistant", "Tutor"), f"assignments/{course.id}")
    expect(page.get_by_role("heading", name=MARKUP)).to_be_visible()
    expect(page.get_by_role("row", name=re.compile("^and"))).to_contain_text("1.5 of 2")
    expect(page.get_by_role("link", name="Edit")).to_have_count(0)
    follow(page, "Grades")
    cells = page.get_by_role("row", name="s4").get_by_role("cell")
    expect(cells).to_have_text(["s4", "1 of 3", "0", "1"])
    follow(page, "s4")
    page.get_by_label("Score", exact=True).fill("much")
    button(page, "Set the score").click()
    expect(page.get_by_label("Score", exact=True)).to_have_attribute("aria-invalid", "true")
    page.get_by_label("Score", exact=True).fill("3/2")
    button(page, "Set the score").click()
    told(page, "The score is set")
    expect(page.get_by_label("Score", exact=True)).to_be_empty()
    page.get_by_label("New due date").fill("2999-01-01T12:00")
    page.get_by_label("Extra attempts").fill("2")
    button(page, "Give the extension").click()
    told(page, "The extension is given")
    look(page, "student-work")
    standing = course.standing("s4")
    assert (standing["score"], standing["due"][:4]) == (2.5, "2999")
    button(page, "Undo the score for and").click()
    told(page, "counts again")
    follow(page, "and")
    expect(page.get_by_role("img", name="The failing input")).to_be_visible()
    visit(page, f"assignments/{course.id}/extensions")
    button(page, "Take back the extension of s4").click()
    expect(page.get_by_text("No one has an extension")).to_be_visible()
    assert course.scores()["s4"] == 1


def test_an_edit_keeps_every_digit_and_asks_before_it_drops_grades(page, course):
    course.set(due="2999-01-01T00:00:30+05:30")
    exact = NUMBER | {"value": codec.loads("0.12345678901234567890"), "prompt": "a\u00a0b\n\nno"}
    document = course.document | {"questions": [AND, exact]}
    course.teacher.put(course.path, content=codec.dumps(document))
    course.submit(RIGHT)
    sign_in(page, course.teacher, f"assignments/{course.id}/edit")
    page.get_by_label("Attempts at each").fill("5")
    button(page, "Save").click()
    expect(page.get_by_text("Version 3.")).to_be_visible()
    stored = codec.loads(course.teacher.get(f"{course.path}/source").text)["document"]
    assert codec.dumps(stored["questions"]) == codec.dumps(document["questions"])
    assert (stored["due"], stored["max_attempts"]) == (document["due"], 5)
    follow(page, "Edit")
    page.get_by_label("Questions", exact=True).fill("- {id: k, type: count, value: 1}")
    button(page, "Save").click()
    expect(page.get_by_role("dialog")).to_contain_text("drop students' grades on 'and' (1)")
    agree(page, "Drop the grades")
    expect(page.get_by_text("Version 4.")).to_be_visible()


def test_an_instructor_settles_names_adds_staff_and_allows_the_examples(page, course):
    course.set()
    course.enrol("ada@example.edu\nbo@example.edu")
    course.submit(RIGHT, "ada@example.org")
    home = course.home.removeprefix("/v1/")
    sign_in(page, course.teacher, f"{home}/students")
    expect(page.get_by_label("Who is ada@example.org?")).to_have_value("ada@example.edu")
    button(page, "Add the name to this student").click()
    told(page, "The name is added")
    follow(page, "bo@example.edu")
    button(page, "Drop").click()
    agree(page, "Drop")
    told(page, "dropped")
    assert course.submit(RIGHT, "ada@example.org").is_success
    assert course.scores() == {"ada@example.edu": 3}
    follow(page, "Settings")
    page.get_by_label("Let students run").check()
    button(page, "Save").click()
    told(page, "saved")
    follow(page, "Staff")
    page.get_by_label("Name").fill("Tutor")
    button(page, "Make their link").click()
    expect(page.get_by_role("row", name="Tutor")).to_contain_text("assistant")
    expect(page.get_by_label("Sign-in link")).to_have_value(re.compile("#/key/lsp_"))

    sign_in(page, course.key("student", "ada@example.edu"))
    follow(page, "Examples")
    page.get_by_role("button", name=re.compile("Run: .*XOR")).first.click()
    expect(page.get_by_role("heading", name="Not separable, and here is why")).to_be_visible()
