"""Sends a Gradescope submission to linsep. It needs only the standard library of Python 3.10.

If no grade can be had it writes no results, so Gradescope shows a failed run and not a zero.
"""

import json
import sys
import time
from datetime import datetime
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

PAUSES = (1, 2, 5, 10, 20, 30)
PATIENCE_SECONDS = 480
SUFFIXES = (".json", ".yaml", ".yml", ".txt")


class Refused(Exception):
    """The student's submission is at fault."""


def call(service: dict[str, str], path: str, body: Any = None, token: str = "") -> Any:
    headers = {"Content-Type": "application/json", "Idempotency-Key": token}
    request = Request(service["url"] + path, body and json.dumps(body).encode(), headers)
    request.add_unredirected_header("Authorization", f"Bearer {service['key']}")
    for pause in (*PAUSES, 0):
        try:
            with urlopen(request, timeout=90) as answer:
                return json.load(answer)
        except HTTPError as error:
            is_problem = "problem+json" in error.headers.get("Content-Type", "")
            cause = json.load(error)["detail"] if is_problem else str(error)
            if error.code in (409, 413):
                raise Refused(cause) from None
            if error.code < 500 and error.code != 429:
                break
        except (OSError, HTTPException, ValueError) as error:
            cause = str(error)
        time.sleep(pause)
    sys.exit(f"linsep gave no grade: {cause}")


def read_answers(folder: Path) -> str:
    found = [
        file
        for file in sorted(folder.rglob("*"))
        if file.suffix.lower() in SUFFIXES and file.is_file() and not file.is_symlink()
        if not any(part.startswith((".", "__")) for part in file.relative_to(folder).parts)
    ]
    chosen = [file for file in found if file.stem.lower() == "answers"] or found
    if len(chosen) != 1:
        raise Refused("hand in one file called answers.yaml or answers.json")
    data = chosen[0].read_bytes()
    return data.decode(json.detect_encoding(data), "replace")


def results_of(service: dict[str, str], submission: dict[str, Any]) -> Any:
    path, deadline = f"/v1/submissions/{submission['id']}", time.monotonic() + PATIENCE_SECONDS
    while submission["status"] == "queued" and time.monotonic() < deadline:
        time.sleep(0.5)
        submission = call(service, f"{path}?wait=30")
    if submission["status"] in ("queued", "error"):
        sys.exit(submission["message"])
    return call(service, f"{path}?format=gradescope")


def extended_due(about: dict[str, Any]) -> str | None:
    """The latest due date in the group, if Gradescope has extended it past the class's."""

    def moment(text: str) -> datetime:
        return datetime.fromisoformat(text.replace("Z", "+00:00"))

    usual = (about.get("assignment") or {}).get("due_date")
    dates = [(user.get("assignment") or {}).get("due_date") for user in about["users"]]
    own: str | None = max(filter(None, dates), key=moment, default=None)
    return own if own and (not usual or moment(own) > moment(usual)) else None


def main(service: dict[str, str]) -> None:
    root = Path.cwd() if Path("submission_metadata.json").exists() else Path("/autograder")
    about = json.loads((root / "submission_metadata.json").read_bytes())
    student = min((user["email"].lower() for user in about["users"]), default="gradescope-test")
    path = f"/v1/assignments/{quote(service['assignment'], '')}"
    try:
        body = {"student": student, "answers": read_answers(root / "submission")}
        when = {"submitted_at": about.get("created_at"), "due": extended_due(about)}
        made = call(
            service, f"{path}/submissions?wait=30", body | when, f"gradescope-{about['id']}"
        )
        results = results_of(service, made)
    except Refused as refusal:
        # Gradescope counts the newest run, so even this one reports all that the student has.
        query = f"student={quote(student, '')}&format=gradescope&wait=30"
        results = call(service, f"{path}/standing?{query}")
        results["output"] = f"Not accepted: {refusal}. Your earlier answers stand."
    (root / "results").mkdir(exist_ok=True)
    (root / "results" / "results.json").write_text(json.dumps(results, indent=2))
