"""`linsep grade`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from cli import output
from cli.errors import CommandError, Exit
from cli.options import Destination, Seed, Student
from linsep import codec

app = typer.Typer()
UNREADABLE = 4


@app.command(rich_help_panel="Grading")
def grade(
    assignment: Path,
    answers: Annotated[typer.FileBinaryRead, typer.Argument(help="JSON or YAML; - is stdin.")],
    student: Student = None,
    seed: Seed = None,
    layout: Annotated[
        Literal["text", "json", "gradescope", "prairielearn"], typer.Option("--format")
    ] = "text",
    file: Destination = None,
    feedback: Literal["score", "reason", "answer"] | None = None,
    pass_mark: Annotated[float, typer.Option(min=0, max=1, help="A share of the points.")] = 1,
) -> None:
    """Grade a file of answers, with no service.

    Exits with 0 for a pass, 1 for a fail, 2 for a faulty assignment, 3 if linsep could not
    grade, and 4 for a fail with an unreadable answer. A platform's format exits with 0 if written.
    """
    from cli.documents import local_assignment
    from core.grading import reports

    local, sent = local_assignment(assignment, seed), answers.read()
    given: Any = sent
    if layout == "prairielearn":
        with suppress(ValueError, LookupError, TypeError):  # it is not PrairieLearn's data.json
            data = codec.loads(sent)
            given, student = data["submitted_answers"], student or str(data["variant_seed"])
    shown = result = local.grade(given, student, feedback)
    if layout == "prairielearn":
        result = reports.prairielearn(shown)
    elif layout == "gradescope":
        if shown["status"] == "error":
            raise CommandError(shown["message"], Exit.UNAVAILABLE)
        result = reports.gradescope(shown, local.outline)
    if file:
        file.parent.mkdir(parents=True, exist_ok=True)
    text = grade_text(shown) if layout == "text" else codec.dumps(result, indent=2)
    output.save(f"{text}\n".encode(errors="replace"), file)
    if layout in ("text", "json"):
        raise typer.Exit(exit_code(shown, pass_mark))


def exit_code(shown: dict[str, Any], pass_mark: float) -> int:
    if shown["status"] in ("error", "queued"):
        return Exit.UNAVAILABLE
    if shown["status"] == "malformed":
        return UNREADABLE
    if (
        shown["score"] is None
        or shown["score"] >= round(pass_mark * float(shown["max_score"]), 6) - 1e-9
    ):
        return 0
    is_unreadable = any(each["status"] == "malformed" for each in shown["questions"])
    return UNREADABLE if is_unreadable else Exit.FAILED


def grade_text(shown: dict[str, Any]) -> str:
    def score(part: dict[str, Any]) -> str:
        return f"{'-' if part['score'] is None else part['score']}/{part['max_score']}"

    lines = [f"{each['id']}: {score(each)}  {each['feedback']}" for each in shown["questions"]]
    return "\n".join(
        map(output.plain, [*lines, f"Score: {score(shown)}  {shown['message']}".strip()])
    )
