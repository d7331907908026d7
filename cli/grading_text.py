"""Questions and grades, as text for people."""

from typing import Any

from cli import output

_RULES = ("student", "opens", "due", "late", "max_score")
_IN_HEADING = ("id", "type", "points", "varies", "prompt")


def statement_text(shown: dict[str, Any]) -> str:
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


def grade_text(shown: dict[str, Any]) -> str:
    def score(part: dict[str, Any]) -> str:
        return f"{'-' if part['score'] is None else part['score']}/{part['max_score']}"

    lines = [f"{each['id']}: {score(each)}  {each['feedback']}" for each in shown["questions"]]
    return "\n".join(
        map(output.plain, [*lines, f"Score: {score(shown)}  {shown['message']}".strip()])
    )
