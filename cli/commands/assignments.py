"""`linsep assignments`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlencode

import typer

import linsep
from cli import output
from cli.commands.courses import Course, enrol, private_file
from cli.commands.grade import UNREADABLE, exit_code, grade_text
from cli.commands.resources import commands_for
from cli.connection import connect, path_of
from cli.copies import copy_text
from cli.errors import CommandError, Exit
from cli.options import AsJson, Destination, Id, KeyDir, Seed, Student, Url

app = commands_for(
    "assignments",
    "Set and grade assignments.",
    ("id", "title", "version", "due", "draft"),
    remove=None,
    shown=False,
)
_SUBMISSION_COLUMNS = ("id", "student", "status", "score", "max_score", "version", "submitted_at")


def _path(item: str, rest: str = "") -> str:
    return path_of("assignments", item) + rest


def _written(client: "linsep.Client", file: Path) -> dict[str, Any]:
    from cli.documents import read_assignment

    return read_assignment(file, lambda data: str(client.upload(data)["id"]))


def _print(answer: Any, as_text: Callable[[Any], str], as_json: bool) -> None:
    output.show(answer, as_json) if as_json else print(as_text(answer))


@app.command()
def check(file: Path, student: Student = None, seed: Seed = None, as_json: AsJson = False) -> None:
    """Check a file with no service, or print one student's questions."""
    from cli.documents import local_assignment

    local = local_assignment(file, seed)
    if student:
        _print(local.statement(student), copy_text, as_json)
        return
    counts = {"questions": len(local.outline.questions), "variants": local.check()}
    _print(
        counts, "Questions: {questions}. Variants, all solvable: {variants}.".format_map, as_json
    )
    for name in local.unasked():
        output.note(f"{name!r} needs a `prompt`: students see nothing else of such a question.")


@app.command()
def create(file: Path, course: Course = None, url: Url = None, data_dir: KeyDir = None) -> None:
    """Create an assignment from a YAML or JSON file, and print its id."""
    client = connect(url, data_dir)
    written, query = _written(client, file), {"course": course}
    print(client.request("POST", "/v1/assignments", json=written, query=query)["id"])


@app.command()
def publish(item: Id, url: Url = None, data_dir: KeyDir = None) -> None:
    """Show a draft to students."""
    print("Version", connect(url, data_dir).request("POST", _path(item, "/publish"))["version"])


@app.command()
def update(
    item: Id,
    file: Path,
    redraw: Annotated[
        list[str] | None, typer.Option(metavar="QUESTION", help="Give out its variants anew.")
    ] = None,
    drop_grades: Annotated[
        bool, typer.Option("--drop-grades", help="Even if a question with grades goes.")
    ] = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Store the file as the next version. Grades follow it."""
    client, query = connect(url, data_dir), {"redraw": redraw, "drop_grades": drop_grades}
    edited = client.request("PUT", _path(item), json=_written(client, file), query=query)
    print("Version", edited["version"])


@app.command()
def delete(
    item: Id,
    with_grades: Annotated[
        bool, typer.Option("--with-grades", help="Also its submissions.")
    ] = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Delete one."""
    connect(url, data_dir).request("DELETE", _path(item), query={"with_grades": with_grades})


@app.command()
def show(
    item: Id,
    student: Student = None,
    preview: Annotated[
        bool, typer.Option("--preview", help="For any name, which need not keep the variant.")
    ] = False,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Print the questions as a student sees them."""
    query = {"student": student, "preview": preview or None}
    shown = connect(url, data_dir).request("GET", _path(item), query=query)
    _print(shown, copy_text, as_json)


@app.command()
def template(item: Id, student: Student = None, url: Url = None, data_dir: KeyDir = None) -> None:
    """Print a file of answers to fill in."""
    query = f"?{urlencode({'student': student})}" if student else ""
    output.save(connect(url, data_dir).download(_path(item, f"/answers.yaml{query}")), None)


def _reading_text(reading: dict[str, Any]) -> str:
    lines = [reading["message"]] if reading["message"] else []
    for each in reading["questions"]:
        place = ".".join(map(str, [each["id"], *each["path"]]))
        lines.append(f"{place}: {each['message'] or each['status']}")
    return "\n".join(map(output.plain, lines))


@app.command()
def submit(
    item: Id,
    answers: Path,
    student: Student = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only tell what cannot be read. It uses no attempt.")
    ] = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Submit a file of answers. The exit codes are those of `linsep grade`."""
    from core.base.documents import read_text

    body = {"student": student, "answers": read_text(answers.read_bytes())}
    client = connect(url, data_dir)
    if dry_run:
        reading = client.request("POST", _path(item, "/readability"), json=body)
        print(_reading_text(reading))
        raise typer.Exit(0 if reading["readable"] else UNREADABLE)
    shown = client.request(
        "POST", _path(item, "/submissions"), json=body, query={"wait": 60}, once=True
    )
    kept = client.request("GET", _path(item, "/standing"), query={"student": student})
    if kept["score"] is not None:
        output.note(f"What counts, over all submissions: {kept['score']}/{kept['max_score']}")
    print(f"{grade_text(shown)}\nSubmission {shown['id']}")
    raise typer.Exit(exit_code(shown, 1))


@app.command()
def standing(
    item: Id,
    student: Annotated[str | None, typer.Option(help="Whose. A student gets their own.")] = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Print what counts for a student, over all their submissions."""
    query = {"student": student}
    shown = connect(url, data_dir).request("GET", _path(item, "/standing"), query=query)
    _print(shown, grade_text, as_json)


@app.command()
def extend(
    item: Id,
    student: str,
    due: Annotated[str | None, typer.Option(help="Such as 2030-03-08T23:59+01:00.")] = None,
    extra_attempts: Annotated[int, typer.Option(help="For each question.")] = 0,
    remove: Annotated[bool, typer.Option("--remove", help="Take it back.")] = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Give a student an extension, in place of any that they have."""
    if remove == bool(due or extra_attempts):
        raise CommandError("give --due or --extra-attempts, or else --remove", Exit.BAD_INPUT)
    client, path, who = connect(url, data_dir), _path(item, "/extensions"), {"student": student}
    if remove:
        shown = client.request("DELETE", path, query=who)
    else:
        shown = client.request(
            "PUT", path, json=who | {"due": due, "extra_attempts": extra_attempts}
        )
    print(f"Due: {shown['due'] or 'never'}\n{grade_text(shown)}")


@app.command()
def override(
    item: Id,
    student: str,
    question: Annotated[str | None, typer.Option(help="Its id.", show_default="the total")] = None,
    score: Annotated[str | None, typer.Option(help="In points.")] = None,
    excuse: Annotated[bool, typer.Option("--excuse", help="Leave it out for them.")] = False,
    comment: Annotated[str, typer.Option(help="The student sees it.")] = "",
    remove: Annotated[bool, typer.Option("--remove", help="Let their own score count.")] = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Set a student's score, or excuse them. It stands through edits and regrades."""
    if (score is not None) + excuse + remove != 1:
        raise CommandError("give one of --score, --excuse and --remove", Exit.BAD_INPUT)
    client, path = connect(url, data_dir), _path(item, "/overrides")
    which = {"student": student, "question": question}
    if remove:
        shown = client.request("DELETE", path, query=which)
    else:
        decision = {"score": score, "excused": excuse, "comment": comment}
        shown = client.request("PUT", path, json=which | decision)
    print(grade_text(shown))


@app.command()
def submissions(
    item: Id,
    student: Annotated[str | None, typer.Option(help="Only this student's.")] = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """List submissions with their scores, newest first. A student gets their own."""
    found = connect(url, data_dir).pages(_path(item, "/submissions"), student=student, limit=1000)
    output.table(found, _SUBMISSION_COLUMNS, as_json)


@app.command()
def feedback(
    submission: str, as_json: AsJson = False, url: Url = None, data_dir: KeyDir = None
) -> None:
    """Print a submission's present grade, question by question."""
    shown = connect(url, data_dir).request("GET", path_of("submissions", submission))
    _print(shown, grade_text, as_json)


@app.command()
def regrade(item: Id, url: Url = None, data_dir: KeyDir = None) -> None:
    """Grade again what an earlier version graded, or what met a service error."""
    done = connect(url, data_dir).request("POST", _path(item, "/regrade"), query={"wait": 60})
    print(f"{'Regraded' if done['finished'] else 'Still being regraded'}: {done['queued']}")


app.command("roster")(enrol)


@app.command()
def gradebook(
    item: Id,
    layout: Annotated[Literal["plain", "canvas", "moodle"], typer.Option("--format")] = "plain",
    into: Destination = None,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Write the enrolled students' standings as CSV."""
    client = connect(url, data_dir)
    answer = client.http.send("GET", _path(item, "/gradebook.csv"), query={"format": layout})
    output.save(answer.content, into)
    if answer.headers.get("X-Left-Out") == "0":
        return
    for line in client.request("GET", _path(item, "/gradebook"))["items"]:
        if not line["enrolled"]:
            mend = "enrol them, or merge them into a student who is"
            output.note(f"Left out: {line['student']!r} has work but is not enrolled; {mend}.")


@app.command()
def summary(item: Id, as_json: AsJson = False, url: Url = None, data_dir: KeyDir = None) -> None:
    """Show how the class did on each question."""
    questions = connect(url, data_dir).request("GET", _path(item, "/summary"))["questions"]
    output.table(questions, list(questions[0]), as_json)


@app.command()
def gradescope(
    item: Id,
    into: Annotated[Path, typer.Option("--output", "-o")] = Path("autograder.zip"),
    public_url: Annotated[str | None, typer.Option(help="The service, seen from outside.")] = None,
    grader_key: Annotated[
        str | None, typer.Option(envvar="LINSEP_GRADER_KEY", help="Use it, and make no new one.")
    ] = None,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Build a Gradescope autograder, which holds a grader's key."""
    from cli.gradescope import autograder_zip

    if public_url and not public_url.startswith(("http://", "https://")):
        raise CommandError("--public-url should start with https://", Exit.BAD_INPUT)
    client = connect(url, data_dir)
    course = {"course": client.request("GET", _path(item))["course_id"]}
    into.unlink(missing_ok=True)
    target, wanted = private_file(into), {"name": f"gradescope {item}", "role": "grader"}
    key = grader_key or client.request("POST", "/v1/keys", json=wanted | course)["key"]
    address = (public_url or client.http.url).rstrip("/")
    target.write_bytes(autograder_zip({"url": address, "key": key, "assignment": item}))
    print(f"Wrote {target}. Gradescope must be able to reach {address}.")
