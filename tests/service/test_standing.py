"""One score counts for a student, and it is the same wherever it is shown."""

import pytest

from tests.courses import AND, FUTURE, NUMBER, PAST, RIGHT, Course, Gradescope

ADA = "ada@example.edu"
ON_TIME, LATE = "2000-01-01T00:00:00Z", "2002-01-01T00:00:00Z"
HALF_WHEN_LATE = {"due": PAST, "late": {"until": FUTURE, "penalty": 0.5}}
HALVES = [{"prompt": f"Halve {2 * n}.", "value": n} for n in range(1, 6)]
STUDENTS = [f"s{n}" for n in range(8)]


@pytest.fixture
def course(service):
    return Course(service)


def everywhere(course, student=ADA):
    """The score that the gradebook, its export, the student and Gradescope agree on."""
    own = course.key("student", student).get(f"{course.path}/standing").json()["score"]
    query = {"student": student, "format": "gradescope"}
    on_gradescope = course.teacher.get(f"{course.path}/standing", params=query).json()["score"]
    [row] = (
        line
        for line in course.teacher.get(f"{course.path}/gradebook.csv").text.splitlines()
        if line.startswith(student)
    )
    assert own == on_gradescope == course.scores()[student] == float(row.split(",")[-1])
    return own


def test_gradescope_reports_the_gradebooks_total(course, tmp_path):
    course.set()
    gradescope = Gradescope(course, tmp_path)
    assert gradescope.run({"and": RIGHT["and"]})["score"] == 2
    assert gradescope.run({"n": 7919})["score"] == 3
    typo = gradescope.run("n: [7919")
    assert typo["score"] == 3 and "line 1" in typo["output"]
    worse = gradescope.run({"n": 1, "and": "what?"})
    assert [test["score"] for test in worse["tests"]] == [2, 1]
    assert "and: This cannot be read" in worse["output"]
    assert "This submission's answer" in worse["tests"][1]["output"]
    assert worse["score"] == everywhere(course) == 3


@pytest.mark.parametrize("keep", ["best", "latest"])
def test_an_unchanged_answer_keeps_its_time_and_uses_no_attempt(course, tmp_path, keep):
    course.set([AND | {"points": 9}, NUMBER], keep=keep, max_attempts=2, **HALF_WHEN_LATE)
    gradescope = Gradescope(course, tmp_path)
    assert gradescope.run(RIGHT | {"n": 1})["score"] == 9
    mended = "n: 7919\nand:\n  threshold: 2\n  weights: [1, 1]"
    assert gradescope.run(mended, LATE)["score"] == everywhere(course) == 9.5
    assert course.sheet(ADA)["attempts_left"] == {"and": 1, "n": 0}
    assert course.sheet(ADA)["late"]["penalty"] == "0.5"
    source = course.teacher.get(f"{course.path}/source").json()["document"]
    assert source == course.document


def test_an_extension_from_gradescope_is_honoured(course, tmp_path):
    course.set(**HALF_WHEN_LATE)
    gradescope, due = Gradescope(course, tmp_path), "2003-01-01T00:00:00.000000-07:00"
    assert gradescope.run(RIGHT, LATE)["score"] == 1.5
    assert gradescope.run(RIGHT, LATE, due=due, again=True)["score"] == everywhere(course) == 3
    [submission] = course.teacher.get(f"{course.path}/submissions").json()["items"]
    [extension] = course.teacher.get(f"{course.path}/extensions").json()["items"]
    assert (submission["score"], extension["sources"]) == (3, ["platform"])
    course.edit(late=None)
    refused = gradescope.run(RIGHT, "2004-01-01T00:00:00Z", due=due)
    assert refused["score"] == 3 and "deadline passed" in refused["output"]
    assert course.submit(RIGHT, "bo", by=course.key("student", "bo"), due=FUTURE).status_code == 403


def test_an_extension_never_leaves_a_student_behind_the_class(course):
    course.set(due=ON_TIME, extensions={ADA: {"due": PAST}})
    course.edit(due=FUTURE)
    assert course.submit(RIGHT, ADA).json()["score"] == everywhere(course) == 3


def halves(course):
    return {name: course.sheet(name)["questions"][0]["prompt"] for name in STUDENTS}


def answer_halves(course, shown):
    for name, prompt in shown.items():
        assert course.submit({"n": int(prompt[6:-1]) // 2}, name).json()["score"] == 1


def test_students_keep_their_variants_when_the_list_changes(course):
    question = {"id": "n", "type": "number"}
    course.set([question | {"variants": HALVES[:4]}], seed="fixed for this test")
    shown = halves(course)
    assert len(set(shown.values())) > 2
    course.edit(questions=[question | {"variants": HALVES[::-1]}])
    assert halves(course) == shown
    answer_halves(course, shown)
    for changes in ({}, {"seed": "another seed"}):
        course.edit(questions=[question | {"variants": HALVES[3:]}], **changes)
        assert halves(course) == shown and set(course.scores().values()) == {1}
    newcomers = {course.sheet(name)["questions"][0]["prompt"] for name in "abcdefgh"}
    assert newcomers == {"Halve 8.", "Halve 10."}

    # What all variants share still reaches those that are kept.
    course.edit(questions=[question | {"variants": HALVES[3:], "tolerance": 100}])
    assert all(course.submit({"n": 50}, name).json()["score"] == 1 for name in STUDENTS)
    assert course.put({"redraw": "n"}).status_code == 409
    course.edit({"redraw": "n", "drop_grades": True}, questions=[question | HALVES[4]])
    assert set(halves(course).values()) == {"Halve 10."}


def test_students_keep_their_drawn_values_when_the_draw_changes(course):
    def drawn(inputs, pool):
        return [AND | {"truth_table": {"draw": "function", "inputs": inputs}, "pool": pool}]

    def tables():
        return [course.sheet(name)["questions"][0]["truth_table"] for name in STUDENTS]

    course.set(drawn(3, 12))
    shown = tables()
    for inputs, pool in ((3, 2), (4, 5)):
        course.edit(questions=drawn(inputs, pool))
        assert tables() == shown
    assert len(course.sheet("new")["questions"][0]["truth_table"]) == 16


def test_grades_follow_an_edit_at_once(course):
    course.set()
    course.submit(RIGHT | {"n": 7}, ADA)
    course.edit(questions=[AND | {"points": 1}, NUMBER])
    assert everywhere(course) == 1
    course.edit(questions=[AND | {"points": 1}, NUMBER | {"value": 7}])
    assert everywhere(course) == 2
    [own] = course.teacher.get(f"{course.path}/submissions").json()["items"]
    assert (own["score"], own["max_score"]) == (2, 2)


def test_a_renamed_question_keeps_its_grades_and_a_lost_one_is_confirmed(course):
    course.set(max_attempts=2)
    course.submit(RIGHT, ADA)
    course.edit(questions=[AND | {"id": "q1"}, NUMBER])
    assert everywhere(course) == 3
    reworded = NUMBER | {"id": "q1", "prompt": "Which?"}
    assert "'q1' (1)" in course.put(questions=[reworded]).json()["detail"]
    for _ in range(2):
        course.edit(questions=[AND | {"id": "n", "was": "q1"}, reworded | {"was": "n"}])
        assert [each["score"] for each in course.standing(ADA)["questions"]] == [2, 1]
    assert course.sheet(ADA)["attempts_left"] == {"n": 1, "q1": 1}
    assert course.put(questions=[reworded]).status_code == 409 and everywhere(course) == 3
    course.edit({"drop_grades": True}, questions=[reworded])
    assert everywhere(course) == 1
    course.edit(questions=[AND | {"id": "n"}, reworded])
    assert everywhere(course) == 3


def test_both_forms_of_a_corrected_question_can_be_accepted(course):
    course.set([AND])
    for name, threshold in {"old": 2, "wrong": 9}.items():
        course.submit({"and": {"weights": [1, 1], "threshold": threshold}}, name)
    corrected = AND | {"truth_table": "0111"}
    course.edit(questions=[corrected])
    course.submit({"and": {"weights": [1, 1], "threshold": 1}}, "new")
    assert course.scores() == {"old": 0, "new": 2, "wrong": 0}
    course.edit(questions=[corrected | {"accept_earlier": True, "prompt": "Sorry."}])
    assert course.scores() == {"old": 2, "new": 2, "wrong": 0}
    assert "before it was corrected" in course.standing("old")["questions"][0]["feedback"]


def test_a_right_answer_waits_until_the_student_can_no_longer_submit(course):
    def is_told(name="ada"):
        student, views = course.key("student", name), ("", "&format=gradescope")
        [*_, first] = student.get(f"{course.path}/submissions").json()["items"]
        paths = [f"/v1/submissions/{first['id']}", f"{course.path}/standing"]
        urls = [f"{path}?wait=0{view}" for path in paths for view in views]
        told = {"7919" in student.get(url).text for url in [*urls, f"{paths[0]}/grades"]}
        assert len(told) == 1
        return told.pop()

    course.set([NUMBER], feedback="answer", max_attempts=2)
    for answer in (1, 1, "many"):
        course.submit({"n": answer})
        assert not is_told()
    course.submit({"n": 2})
    assert is_told()
    course.edit(max_attempts=None, **HALF_WHEN_LATE)
    assert not is_told()
    course.submit({"n": 1}, "bo")
    course.edit(max_attempts=None, due=PAST, extensions={"bo": {"due": FUTURE}})
    assert is_told() and not is_told("bo")
    course.edit(max_attempts=None)
    assert is_told("bo")


def test_extensions_overrides_and_excuses_survive_regrading(course):
    def put(what, **body):
        return course.teacher.put(f"{course.path}/{what}", json={"student": ADA, **body})

    course.set(**HALF_WHEN_LATE)
    course.submit(RIGHT | {"n": 1}, ADA)
    assert everywhere(course) == 1
    assert put("extensions", due=FUTURE).json()["score"] == everywhere(course) == 2
    assert put("overrides", question="n", score=2).status_code == 422
    assert put("overrides", question="n", score=0.5, comment="Nearly.").json()["score"] == 2.5
    course.edit(questions=[AND, NUMBER | {"points": 4, "value": 5}])
    course.submit({"n": 2}, ADA)
    assert everywhere(course) == 4
    assert course.standing(ADA)["questions"][1]["override"]["comment"] == "Nearly."
    assert put("overrides", question="n", excused=True).json()["score"] == everywhere(course) == 6
    assert put("overrides", score=5).json()["score"] == everywhere(course) == 5
    assert put("overrides", excused=True).json()["status"] == "excused"
    assert course.teacher.get(f"{course.path}/gradebook.csv?format=canvas").text.endswith("EX\r\n")
    for what, query in (("overrides", {}), ("overrides", {"question": "n"}), ("extensions", {})):
        course.teacher.delete(f"{course.path}/{what}", params={"student": ADA, **query})
    assert everywhere(course) == 1


def test_a_withheld_standing_tells_nothing(course):
    course.set(show_grades="withheld", feedback="answer")
    seen = []
    for name, value in {"ada": 7919, "bob": 1}.items():
        course.submit({"n": value}, name)
        course.submit({"n": 2}, name)
        mercy = {"student": name, "question": "and", "score": value % 2, "comment": name}
        course.teacher.put(f"{course.path}/overrides", json=mercy)
        student = course.key("student", name)
        seen.append(course.standing(name, student) | {"student": "", "student_id": ""})
        assert student.get(f"{course.path}/standing?format=gradescope").status_code == 403
    assert seen[0] == seen[1] and seen[0]["score"] is None


def test_what_is_stored_of_unreadable_answers_is_bounded(course):
    course.set()
    long = f"and: {{weights: [1, 1], threshold: 2}}\nn: {'many ' * 30_000}"
    made = course.submit(long).json()
    assert [each["status"] for each in made["questions"]] == ["graded", "malformed"]
    stored = course.teacher.get(f"/v1/submissions/{made['id']}/answers")
    assert stored.json()["answers"]["and"] == RIGHT["and"] and len(stored.text) < 11_000
    chain = "".join(f"a{n + 1}: &a{n + 1} {'[' * 90}*a{n}{']' * 90}\n" for n in range(12))
    nested = course.submit(f"a0: &a0 1\n{chain}n: *a12").json()
    assert nested["status"] == "malformed" and "may nest 100 deep" in nested["message"]
    assert len(course.submit(f"n: *{'a' * 100_000}").json()["message"]) < 3000
    for route in ("submissions", "readability"):
        swollen = f'{{"student": "ada", "answers": {{"n": [{"[]," * 600_000}[]]}}}}'
        refused = course.teacher.post(f"{course.path}/{route}", content=swollen)
        assert refused.status_code == 413 and "1,000,000 values" in refused.text
