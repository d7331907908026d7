"""A class on a running service, in which every student has handed in ten answers."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from benchmarks import grading
from linsep import Client
from tests.browser.pages import key_of
from tests.harness import Service

RULES = {"due": "2999-01-01T00:00:00Z", "max_attempts": 50, "feedback": "answer"}
"""With these, what a student may see depends on their own history."""


def roster(students: int) -> bytes:
    lines = (f"Student {n},s{n}@example.edu,s{n}\n" for n in range(students))
    return f"Name,Email,Login\n{''.join(lines)}".encode()


class Class:
    def __init__(self, service: Service, students: int) -> None:
        self.teacher = service.key("instructor")
        self.client = Client(service.url, key_of(self.teacher))
        self.names = [f"s{n}@example.edu" for n in range(students)]
        self.questions, self.answers = grading.sheet()
        self.document = {"title": "Sheet 1", "questions": self.questions, **RULES}
        enrolled = self.client.request("POST", "/v1/roster", files={"file": roster(students)})
        self.course = enrolled["course_id"]
        self.keys = {each["student"]: each["key"] for each in enrolled["items"]}
        self.id = self.client.request("POST", "/v1/assignments", json=self.document)["id"]
        self.path = f"/v1/assignments/{self.id}"
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(self._submit, self.names, grading.answer_sheets(students)))

    def _submit(self, student: str, answers: Any) -> None:
        body, path = {"student": student, "answers": answers}, f"{self.path}/submissions"
        sent = self.client.request("POST", path, json=body, query={"wait": 60})
        assert sent["status"] == "graded", sent

    def edited(self) -> dict[str, Any]:
        """With a question worth one point more, so that every submission is graded again."""
        self.questions[0]["points"] = self.questions[0].get("points", 1) + 1
        return self.document
