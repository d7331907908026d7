"""`linsep assignments`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import linsep
from cli import output
from cli.commands.grade import exit_code, grade_text
from cli.commands.resources import commands_for
from cli.connection import connect, path_of
from cli.errors import CommandError, Exit
from cli.options import AsJson, Destination, Id, KeyDir, Seed, Student, Url

app = commands_for(
    "assignments",
    "Set and grade assignments.",
    ("id", "title", "version", "due"),
    remove=None,
    shown=False,
)
_RULES = ("student", "opens", "due", "late", "max_score")
_IN_HEADING = ("id", "type", "points", "varies", "prompt")
_KEYS = ("student", "name", "key")
_SUBMISSION_COLUMNS = ("id", "student", "status", "score", "max_score", "version", "submitted_at")


def _path(item: str, rest: str = "") -> str:
    return path_of("assignments", item) + rest


def _written(client: "linsep.Client", file: Path) -> dict[str, Any]:
    from cli.documents import read_assignment

    return read_assignment(file, lambda data: str(client.upload(data)["id"]))


def _print(answer: Any, as_text: Callable[[Any], str], as_json: bool) -> None:
    output.show(answer, as_json) if as_json else print(as_text(answer))


def _statement_text(shown: dict[str, Any]) -> str:
    lines = [shown["title"], *shown["description"].splitlines()]
    lines += output.field_lines({name: shown[name] for name in _RULES})
    for question in shown["questions"]:
        about = f"{question['type']}, points: {question['points']}"
        if most := shown["max_attempts"]:
            left = (shown.get("attempts_left") or {}).get(question["id"], most)
            about += f", attempts left: {left}"
        body = question.get("prompt", "").splitlines()
        body += output.field_lines({n: v for n, v in question.items() if n not in _IN_HEADING})
        body = body or ["It varies by student; give --student."]
        lines += ["", f"{question['id']} ({about})", *(f"  {line}" for line in body)]
    return "\n".join(map(output.plain, lines))


def _private(file: Path) -> Path:
    """Made before any key is, so that none is lost to a path that cannot be written."""
    try:
        file.touch(0o600, exist_ok=False)
    except FileExistsError:
        mend = "keys are shown only once, so it is not replaced. Choose another name"
        raise CommandError(f"{file} exists; {mend}", Exit.BAD_INPUT) from None
    return file


@app.command()
def check(file: Path, student: Student = None, seed: Seed = None, as_json: AsJson = False) -> None:
    """Check a file with no service, or print one student's questions."""
    from cli.documents import local_assignment

    local = local_assignment(file, seed)
    if student:
        _print(local.statement(student), _statement_text, as_json)
        return
    counts = {"questions": len(local.outline.questions), "variants": local.check()}
    _print(
        counts, "Questions: {questions}. Variants, all solvable: {variants}.".format_map, as_json
    )
    for name in local.unasked():
        output.note(f"{name!r} needs a `prompt`: students see nothing else of such a question.")


@app.command()
def create(file: Path, url: Url = None, data_dir: KeyDir = None) -> None:
    """Create an assignment from a YAML or JSON file, and print its id."""
    client = connect(url, data_dir)
    print(client.request("POST", "/v1/assignments", json=_written(client, file))["id"])


@app.command()
def update(item: Id, file: Path, url: Url = None, data_dir: KeyDir = None) -> None:
    """Store the file as the next version. Grades stay until `regrade`."""
    client = connect(url, data_dir)
    print("Version", client.request("PUT", _path(item), json=_written(client, file))["version"])
    output.note(f"Earlier grades stay until `linsep assignments regrade {item}`.")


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
    as_json: AsJson = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Print the questions as a student sees them."""
    shown = connect(url, data_dir).request("GET", _path(item), query={"student": student})
    _print(shown, _statement_text, as_json)


@app.command()
def submit(
    item: Id, answers: Path, student: Student = None, url: Url = None, data_dir: KeyDir = None
) -> None:
    """Submit a file of answers. The exit codes are those of `linsep grade`."""
    from core.base.documents import read_text

    body = {"student": student, "answers": read_text(answers.read_bytes())}
    shown = connect(url, data_dir).request(
        "POST", _path(item, "/submissions"), json=body, query={"wait": 60}, once=True
    )
    print(f"{grade_text(shown)}\nSubmission {shown['id']}")
    raise typer.Exit(exit_code(shown, 1))


@app.command()
def submissions(
    item: Id,
    student: Annotated[str | None, typer.Option(help="Only this student's.")] = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """List submissions with their scores, newest first. A student gets their own."""
    found = connect(url, data_dir).pages(_path(item, "/submissions"), student=student)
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


@app.command()
def roster(
    file: Path,
    into: Destination = None,
    column: Annotated[str | None, typer.Option(help="The column that names students.")] = None,
    new_keys: Annotated[bool, typer.Option("--new-keys", help="Replace existing keys.")] = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Make a key for each student in a class list, and write them as CSV."""
    from core.base.spreadsheets import csv_lines

    files, query = (
        {"file": (file.name, file.read_bytes())},
        {"column": column, "new_keys": new_keys},
    )
    client, target = connect(url, data_dir), into and _private(into)
    try:
        answer = client.request("POST", "/v1/roster", files=files, query=query)
    except Exception:
        if target:
            target.unlink()
        raise
    made = answer["items"]
    output.save(csv_lines([_KEYS, *(map(each.get, _KEYS) for each in made)]).encode(), target)
    for note in answer["notes"]:
        output.note(note)
    new = sum(bool(each["key"]) for each in made)
    others = " The others keep theirs, unless --new-keys replaces all." if new < len(made) else ""
    output.note(f"Students: {len(made)}. New keys: {new}.{others}")


@app.command()
def gradebook(
    item: Id,
    layout: Annotated[Literal["plain", "canvas", "moodle"], typer.Option("--format")] = "plain",
    into: Destination = None,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Write the gradebook as CSV."""
    output.save(
        connect(url, data_dir).download(_path(item, f"/gradebook.csv?format={layout}")), into
    )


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
    client.request("GET", _path(item))
    into.unlink(missing_ok=True)
    target, wanted = _private(into), {"name": f"gradescope {item}", "role": "grader"}
    key = grader_key or client.request("POST", "/v1/keys", json=wanted)["key"]
    address = (public_url or client.http.url).rstrip("/")
    target.write_bytes(autograder_zip({"url": address, "key": key, "assignment": item}))
    print(f"Wrote {target}. Gradescope must be able to reach {address}.")
