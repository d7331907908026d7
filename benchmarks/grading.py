"""Grades 400 students × 10 questions over HTTP while counts of n = 9 run without a break.

python -m benchmarks.grading
"""

import copy
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.measure import print_table, running_service
from core.base.documents import read_document
from linsep import Client
from tests.harness import ADMIN_KEY, eventually

EXAMPLES = Path(__file__).parents[1] / "examples" / "assignments"
STUDENTS, CLIENTS, SLIP_CHANCE = 400, 16, 0.3
COUNTS = 20
"""One count alone ends before the grading does."""
CHOSEN = {
    "perceptron-by-hand": ["one-pass"],
    "designing-networks": ["ascending", "adder", "recall"],
    "trees-and-gradients": ["tree", "one-step"],
    "threshold-logic": ["majority", "xor", "how-many", "trained"],
}


def sheet() -> tuple[list[Any], dict[str, Any]]:
    questions, answers = [], {}
    for name, ids in CHOSEN.items():
        written = read_document((EXAMPLES / f"{name}.yaml").read_bytes())
        right = read_document((EXAMPLES / f"{name}.answers.yaml").read_bytes())
        for question in (each for each in written["questions"] if each["id"] in ids):
            conventions = written.get("conventions", {}) | question.get("conventions", {})
            questions.append(question | ({"conventions": conventions} if conventions else {}))
            answers[question["id"]] = right[question["id"]]
    return questions, answers


def slipped(answer: Any, random: Random) -> Any:
    """With one value changed."""
    if not isinstance(answer, dict | list):
        return int(answer == 0) if answer in (0, 1) else random.randint(-3, 3)
    changed = copy.copy(answer)
    place = random.choice(list(answer) if isinstance(answer, dict) else range(len(answer)))
    changed[place] = slipped(answer[place], random)
    return changed


def answer_sheets(students: int) -> list[dict[str, Any]]:
    right, random = sheet()[1], Random(0)
    return [
        {q: slipped(a, random) if random.random() < SLIP_CHANCE else a for q, a in right.items()}
        for _ in range(students)
    ]


def main() -> None:
    questions, sheets = sheet()[0], answer_sheets(STUDENTS)
    with running_service() as service, Client(service.url, ADMIN_KEY) as client:
        made = client.request(
            "POST", "/v1/assignments", json={"title": "t", "questions": questions}
        )
        path = f"/v1/assignments/{made['id']}"
        counts = [client.submit("threshold.count", {"n": 9}, fresh=True) for _ in range(COUNTS)]
        eventually(lambda: any(client.job(count).progress > 0 for count in counts), 120)

        def submit(student: int) -> tuple[str, float]:
            body, sent = {"student": f"s{student}", "answers": sheets[student]}, time.perf_counter()
            answer = client.request("POST", f"{path}/submissions", json=body, query={"wait": 60})
            return answer["status"], time.perf_counter() - sent

        began = time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as pool:
            statuses, waits = zip(*pool.map(submit, range(STUDENTS)), strict=True)
        seconds = time.perf_counter() - began
        assert set(statuses) == {"graded"}, set(statuses)
        assert any(client.jobs(status="running")), "the counts ended first"
        summary = client.request("GET", f"{path}/summary")
    full = sum(question["full"] for question in summary["questions"])
    print_table(
        ["answers", "fully right", "seconds", "median wait (s)", "longest wait (s)"],
        [[STUDENTS * len(questions), full, seconds, sorted(waits)[STUDENTS // 2], max(waits)]],
    )


if __name__ == "__main__":
    main()
