"""A course, run from the command line."""

import csv
import json
from pathlib import Path

import pytest

from cli.errors import CommandError
from tests.commands import call, environment_of, invoke, words

EXAMPLES = Path(__file__).parents[2] / "examples" / "assignments"
VARIANTS = EXAMPLES / "variants.yaml"
SHEET = """title: Sheet 1
max_attempts: 2
extensions: {A@Example.edu: {extra_attempts: 1}}
questions:
  - {id: and, type: unit, points: 2, truth_table: "0001"}
  - {id: n, type: number, prompt: What is 6·7?, value: 41}
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sheet.yaml").write_text(SHEET, "utf-8")
    Path("answers.yaml").write_text("AND: {weights: [1, 1], threshold: 2}\nn: 42")
    Path("class.csv").write_text(
        "Autumn term\nName,Email,SID\nA,a@example.edu,1\nB,b@example.edu,2\n"
    )


@pytest.fixture
def teacher(service):
    with service.key("instructor") as client:
        yield environment_of(client)


def test_from_a_sheet_to_a_regraded_gradebook(teacher):
    def assignments(*arguments, env=teacher):
        return call("assignments", *arguments, env=env)

    sheet = assignments("create", "sheet.yaml").strip()
    told = invoke("assignments", "roster", "class.csv", "-o", "keys.csv", env=teacher).stderr
    assert "'Autumn term'" in told and "Students: 2. New keys: 2." in told
    with pytest.raises(CommandError, match="keys are shown only once"):
        assignments("roster", "class.csv", "-o", "keys.csv")
    first, _ = csv.DictReader(Path("keys.csv").read_text().splitlines())
    student = teacher | {"LINSEP_KEY": first["key"]}

    submitted = invoke("assignments", "submit", sheet, "answers.yaml", env=student)
    assert submitted.exit_code == 1 and "Score: 2/3" in submitted.stdout
    shown = assignments("show", sheet, env=student)
    assert "n (number, points: 1, attempts left: 2)\n  What is 6·7?" in shown
    assert ["3", "1", "1", "1"] in words(shown) and "zero or more (>=)" in shown
    Path("filled.yaml").write_text(assignments("template", sheet, env=student))
    assert "weights: [_, _]" in Path("filled.yaml").read_text()
    for text, code, told in (("n: 1", 0, "n: readable"), ("n: many", 4, "and: unanswered")):
        Path("filled.yaml").write_text(text)
        tried = invoke("assignments", "submit", sheet, "filled.yaml", "--dry-run", env=student)
        assert tried.exit_code == code and told in tried.stdout

    Path("sheet.yaml").write_text(SHEET.replace("41", "42"), "utf-8")
    assert assignments("update", sheet, "sheet.yaml") == "Version 2\n"
    assert assignments("regrade", sheet) == "Regraded: 0\n"
    [submission] = words(assignments("submissions", sheet, env=student))[1:]
    assert submission[1:6] == ["a@example.edu", "graded", "3", "3", "2"]
    assert "n: 1/1  Correct." in assignments("feedback", submission[0], env=student)
    assert words(assignments("summary", sheet))[2][:5] == ["n", "number", "1", "1", "1"]
    assert assignments("gradebook", sheet).splitlines()[1:] == [
        "a@example.edu,A,graded,2,1,3",
        "b@example.edu,B,missing,,,",
    ]

    with pytest.raises(CommandError, match="--with-grades"):
        assignments("delete", sheet)
    assignments("delete", sheet, "--with-grades")
    assert json.loads(assignments("list", "--json")) == []


def test_staff_run_a_course_from_the_command_line(teacher):
    def run(*arguments, env=teacher):
        return call(*arguments, env=env)

    run("courses", "create", "Spring")
    course = run("courses", "create", "Autumn").strip()
    with pytest.raises(CommandError, match="course: is required"):
        run("assignments", "create", "sheet.yaml")
    teacher["LINSEP_COURSE"] = course
    run("courses", "roster", "class.csv")
    Path("sheet.yaml").write_text(f"{SHEET}draft: true", "utf-8")
    sheet = run("assignments", "create", "sheet.yaml").strip()
    assert "6·7" in run("assignments", "show", sheet, "--student", "anyone", "--preview")
    assert run("assignments", "publish", sheet) == "Version 2\n"
    helper = teacher | {"LINSEP_KEY": run("courses", "add-staff", "Cy").strip()}
    assert [row[1:] for row in words(run("courses", "staff"))][2] == ["Cy", "assistant"]

    with pytest.raises(CommandError, match="matches no one"):
        run("assignments", "submit", sheet, "answers.yaml", "--student", "a@gmail.example")
    assert words(run("courses", "unmatched"))[1][:2] == ["a@gmail.example", "a@example.edu"]
    run("courses", "student", "a@example.edu", "--add-name", "a@gmail.example", env=helper)
    told = invoke("assignments", "submit", sheet, "answers.yaml", "--student", "1", env=teacher)
    assert "What counts, over all submissions: 2/3" in told.stderr
    mercy = ("--question", "n", "--score", "0.5", "--comment", "Nearly.")
    run("assignments", "override", sheet, "a@gmail.example", *mercy, env=helper)
    shown = run("assignments", "standing", sheet, "--student", "a@example.edu")
    assert "n: 0.5/1  Staff set this score. Nearly.\nScore: 2.5/3" in shown
    due = "2030-03-08T23:59:00+01:00"
    assert f"Due: {due}" in run("assignments", "extend", sheet, "b@example.edu", "--due", due)

    Path("sheet.yaml").write_text(SHEET.replace("id: n,", "id: m, tolerance: 0.1,"), "utf-8")
    with pytest.raises(CommandError, match="--drop-grades"):
        run("assignments", "update", sheet, "sheet.yaml")
    run("assignments", "update", sheet, "sheet.yaml", "--drop-grades", "--redraw", "m")
    run("courses", "add-student", "c/d")
    run("courses", "merge", "c/d", "a@example.edu")
    run("courses", "student", "b@example.edu", "--status", "dropped")
    assert run("assignments", "gradebook", sheet).splitlines()[1:] == ["c/d,A,graded,2,,2"]
    assert run("courses", "keys", "c/d", "--new-keys").count("lsp_") == 1


def test_an_address_names_one_student_in_any_case(teacher):
    sheet = call("assignments", "create", "sheet.yaml", env=teacher).strip()
    key = call("keys", "create", "A@example.EDU", "--role", "student", env=teacher).strip()
    student = teacher | {"LINSEP_KEY": key}
    assert "New keys: 1." in invoke("assignments", "roster", "class.csv", env=teacher).stderr
    for env in (teacher, student):
        invoke(
            "assignments", "submit", sheet, "answers.yaml", "--student", "a@EXAMPLE.edu", env=env
        )
    own = json.loads(call("assignments", "submissions", sheet, "--json", env=student))
    assert [each["student"] for each in own] == ["a@example.edu"] * 2
    assert len(call("assignments", "gradebook", sheet, env=teacher).splitlines()) == 1 + 2
    call("assignments", "roster", "class.csv", "--new-keys", env=teacher)
    with pytest.raises(CommandError, match="revoked"):
        call("assignments", "list", env=student)


def test_check_counts_variants_and_names_a_question_that_asks_nothing():
    checked = invoke("assignments", "check", "sheet.yaml")
    assert checked.output == "Questions: 2. Variants, all solvable: 2.\n"
    Path("sheet.yaml").write_text(SHEET.replace("prompt: What is 6·7?, ", ""))
    assert "'n' needs a `prompt`" in invoke("assignments", "check", "sheet.yaml").stderr


def test_check_shows_a_students_variant():
    def sheet_of(name):
        return call("assignments", "check", VARIANTS, "--student", name, "--seed", "for a test")

    assert sheet_of("A@example.edu") == sheet_of("a@example.edu")
    assert "Into how many regions can 5" in sheet_of("b@example.edu")
    with pytest.raises(CommandError, match="so give a secret `seed`"):
        call("assignments", "check", VARIANTS, "--student", "a")


def test_a_student_is_shown_the_whole_of_a_long_question():
    shown = call("assignments", "check", EXAMPLES / "trees-and-gradients.yaml", "--student", "a")
    assert all(links in shown for links in ("1·M\n", "-2·M, 5·S\n", "3·G, -2·A, 1·B\n"))


@pytest.mark.parametrize("due", ["2030-03-01", "2030-03-01 23:59", "20300301"])
def test_a_time_without_an_offset_is_refused_with_an_example(due):
    Path("sheet.yaml").write_text(f"{SHEET}due: {due}", "utf-8")
    with pytest.raises(CommandError, match=r"due: .* such as 2030-03-01T23:59\+01:00"):
        call("assignments", "check", "sheet.yaml")


def test_swapped_files_are_named():
    with pytest.raises(CommandError, match=r"answers\.yaml: is no assignment"):
        call("grade", "answers.yaml", "sheet.yaml")


def test_ids_that_differ_only_in_case_stay_apart():
    questions = [{"id": name, "type": "number", "value": 1} for name in ("ab", "AB", "é")]
    Path("sheet.yaml").write_text(json.dumps({"title": "t", "questions": questions}))
    graded = invoke(
        "grade", "sheet.yaml", "-", "--format", "json", stdin="Ab: 1\nAB: 1\nE\u0301: 1"
    )
    shown = json.loads(graded.stdout)
    assert [each["score"] for each in shown["questions"]] == [0, 1, 1]
    assert "no question 'Ab'" in shown["message"]
