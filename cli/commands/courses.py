"""`linsep courses`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote

import typer

import linsep
from cli import output
from cli.commands.resources import commands_for
from cli.connection import connect, path_of
from cli.errors import CommandError, Exit
from cli.options import AsJson, Destination, KeyDir, Url

app = commands_for(
    "courses", "Manage a course's staff and students.", ("id", "title", "has_roster", "created_at")
)
Course = Annotated[
    str | None, typer.Option(envvar="LINSEP_COURSE", help="Its id.", show_default="the key's own")
]
Domain = Annotated[
    str | None, typer.Option(help="With example.edu, s1 and s1@example.edu are one student.")
]
NewKeys = Annotated[bool, typer.Option("--new-keys", help="Replace existing keys.")]
_KEYS = ("student", "name", "key")


def open_course(
    course: str | None, url: str | None, data_dir: Path | None
) -> tuple["linsep.Client", str]:
    """A client, and the path of the course that is named or of the key's only one."""
    client = connect(url, data_dir)
    found = [course] if course else [each["id"] for each in client.pages("/v1/courses")]
    if len(found) != 1:
        mend = "choose one from `linsep courses list` with --course"
        raise CommandError(f"this key has {len(found)} courses; {mend}", Exit.BAD_INPUT)
    return client, path_of("courses", found[0])


def _student_path(client: "linsep.Client", course_path: str, name: str) -> str:
    """By id, since a name may hold a slash."""
    found = client.request("GET", f"{course_path}/students", query={"name": name})["items"]
    return f"{course_path}/students/{found[0]['id']}"


def private_file(file: Path) -> Path:
    """Made before any key is, so that none is lost to a path that cannot be written."""
    try:
        file.touch(0o600, exist_ok=False)
    except FileExistsError:
        mend = "keys are shown only once, so it is not replaced. Choose another name"
        raise CommandError(f"{file} exists; {mend}", Exit.BAD_INPUT) from None
    return file


def _save_keys(into: Path | None, make: Callable[[], Any]) -> None:
    from core.base.spreadsheets import for_excel

    target = into and private_file(into)
    try:
        answer = make()
    except Exception:
        if target:
            target.unlink()
        raise
    made = answer["items"]
    output.save(for_excel([_KEYS, *([each[name] for name in _KEYS] for each in made)]), target)
    for note in answer["notes"]:
        output.note(note)
    new = sum(bool(each["key"]) for each in made)
    others = " The others keep theirs, unless --new-keys replaces all." if new < len(made) else ""
    output.note(f"Students: {len(made)}. New keys: {new}.{others}")


@app.command()
def create(
    title: str, email_domain: Domain = None, url: Url = None, data_dir: KeyDir = None
) -> None:
    """Create a course, and print its id."""
    body = {"title": title, "email_domain": email_domain}
    print(connect(url, data_dir).request("POST", "/v1/courses", json=body)["id"])


@app.command()
def update(
    title: str | None = None,
    email_domain: Domain = None,
    course: Course = None,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Change a course's title or e-mail domain. An empty domain removes it."""
    client, path = open_course(course, url, data_dir)
    given = {"title": title, "email_domain": email_domain}
    body = {name: value or None for name, value in given.items() if value is not None}
    output.show(client.request("PATCH", path, json=body), False)


@app.command()
def whoami(as_json: AsJson = False, url: Url = None, data_dir: KeyDir = None) -> None:
    """Describe your key. A colleague needs its id to add you to a course."""
    output.show(connect(url, data_dir).request("GET", "/v1/me"), as_json)


@app.command()
def staff(
    course: Course = None, as_json: AsJson = False, url: Url = None, data_dir: KeyDir = None
) -> None:
    """List the instructors, assistants and graders."""
    client, path = open_course(course, url, data_dir)
    output.table(client.request("GET", f"{path}/staff")["items"], ("id", "name", "role"), as_json)


@app.command()
def add_staff(
    name: str,
    role: Annotated[
        Literal["assistant", "grader", "instructor"],
        typer.Option(help="Only an admin makes an instructor's key."),
    ] = "assistant",
    course: Course = None,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Make a key for a member of staff, and print its secret."""
    body = {"name": name, "role": role, "course": course}
    if role == "instructor" and not course:
        raise CommandError("give the --course that this instructor teaches", Exit.BAD_INPUT)
    print(connect(url, data_dir).request("POST", "/v1/keys", json=body)["key"])


@app.command()
def share(key_id: str, course: Course = None, url: Url = None, data_dir: KeyDir = None) -> None:
    """Let the holder of another instructor's key teach the course."""
    client, path = open_course(course, url, data_dir)
    client.request("POST", f"{path}/staff", json={"key_id": key_id})


@app.command()
def remove_staff(
    key_id: str, course: Course = None, url: Url = None, data_dir: KeyDir = None
) -> None:
    """Take someone off the staff."""
    client, path = open_course(course, url, data_dir)
    client.request("DELETE", f"{path}/staff/{quote(key_id, '')}")


@app.command("roster")
def enrol(
    file: Path,
    into: Destination = None,
    column: Annotated[str | None, typer.Option(help="The column that names students.")] = None,
    new_keys: NewKeys = False,
    drop_missing: Annotated[
        bool, typer.Option("--drop-missing", help="Drop the students whom it does not list.")
    ] = False,
    course: Course = None,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Enrol the students in a class list, and write their keys as CSV."""
    client, files = connect(url, data_dir), {"file": (file.name, file.read_bytes())}
    query = {"column": column, "new_keys": new_keys, "drop_missing": drop_missing, "course": course}
    _save_keys(into, lambda: client.request("POST", "/v1/roster", files=files, query=query))


@app.command()
def keys(
    students: Annotated[list[str] | None, typer.Argument(show_default="all enrolled")] = None,
    into: Destination = None,
    new_keys: NewKeys = False,
    course: Course = None,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Make keys for students who have none, and write them as CSV."""
    client, path = open_course(course, url, data_dir)
    body = {"students": students or None, "new_keys": new_keys}
    _save_keys(into, lambda: client.request("POST", f"{path}/student-keys", json=body))


@app.command()
def students(
    course: Course = None, as_json: AsJson = False, url: Url = None, data_dir: KeyDir = None
) -> None:
    """List the students, with all their names."""
    client, path = open_course(course, url, data_dir)
    found = client.request("GET", f"{path}/students")["items"]
    output.table(found, ("name", "status", "has_key", "names"), as_json)


@app.command()
def add_student(name: str, course: Course = None, url: Url = None, data_dir: KeyDir = None) -> None:
    """Enrol one student."""
    client, path = open_course(course, url, data_dir)
    client.request("POST", f"{path}/students", json={"name": name})


@app.command()
def student(
    name: str,
    rename: Annotated[str | None, typer.Option(help="The name to show.")] = None,
    add_name: Annotated[list[str] | None, typer.Option(help="It also finds them.")] = None,
    remove_name: Annotated[list[str] | None, typer.Option(help="It no longer does.")] = None,
    status: Literal["enrolled", "dropped"] | None = None,
    course: Course = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Describe a student, after any changes that are given."""
    client, path = open_course(course, url, data_dir)
    names = {"add_names": add_name or [], "remove_names": remove_name or []}
    body = {"name": rename, "status": status, **names}
    output.show(client.request("PATCH", _student_path(client, path, name), json=body), as_json)


@app.command()
def merge(
    name: str, other: str, course: Course = None, url: Url = None, data_dir: KeyDir = None
) -> None:
    """Give the student NAME all the names, keys and work of OTHER. It cannot be undone."""
    client, path = open_course(course, url, data_dir)
    client.request("POST", f"{_student_path(client, path, name)}/merge", json={"other": other})


@app.command()
def unmatched(
    course: Course = None, as_json: AsJson = False, url: Url = None, data_dir: KeyDir = None
) -> None:
    """List the names under which submissions were refused."""
    client, path = open_course(course, url, data_dir)
    found = client.request("GET", f"{path}/unmatched")["items"]
    output.table(found, ("name", "suggestion", "created_at"), as_json)
    if found:
        output.note("Settle one with `linsep courses student NAME --add-name UNMATCHED`.")
