"""A course, as its staff run it."""

import re

from playwright.sync_api import expect

from tests.browser.pages import MARKUP, look, sign_in


def test_an_instructor_sees_scores_by_question(page, service):
    instructor = service.key("instructor")
    questions = [
        {"id": name, "type": "unit", "points": 2, "truth_table": table}
        for name, table in (("and", "0001"), ("or", "0111"))
    ]
    made = instructor.post("/v1/assignments", json={"title": MARKUP, "questions": questions}).json()
    for student, threshold in (("s1", 2), ("s2", 2), ("s3", 2), ("s4", 1)):
        answers = {name: {"weights": [1, 1], "threshold": threshold} for name in ("and", "or")}
        work = {"student": student, "answers": answers}
        instructor.post(f"/v1/assignments/{made['id']}/submissions?wait=60", json=work)
    sign_in(page, instructor)
    page.get_by_role("link", name="Assignments").click()
    page.get_by_role("link", name=MARKUP).click()
    expect(page.get_by_role("row", name=re.compile("^and"))).to_contain_text("1.5 of 2")
    expect(page.get_by_role("row", name=re.compile("^or"))).to_contain_text("0.5 of 2")
    page.get_by_text("Scores by student").click()
    expect(page.get_by_role("row", name="s4").get_by_role("cell")).to_have_text(
        ["s4", "2", "0", "2"]
    )
    look(page, "assignment")
