"""Every route with every role. A new route is closed to all but admins until it is named here."""

import re
from collections import defaultdict

import httpx

from tests.harness import Api

EVERYONE = {"instructor", "assistant", "user", "grader", "student", "monitor"}
STAFF = {"instructor", "assistant"}
IN_COURSE = {*STAFF, "grader", "student"}
RULES = [
    (r"GET /v1/(metrics|grading/queue)", {"monitor"}),
    (r"GET /v1/me", EVERYONE),
    (r"GET /v1/courses(/\{id\})?|GET /v1/assignments/\{id\}/standing", IN_COURSE),
    (r".*/\{id\}/(gradebook.*|summary|extensions|overrides|preview|regrade)", STAFF),
    (r"\w+ /v1/courses/\{id\}/(students(/\{student\})?|unmatched)|GET .*/staff", STAFF),
    (r"GET .*/connections|.*/platform-scores(/retry)?", STAFF),
    (r"GET /v1/assignments(/\{id\})?|\w+ /v1/assignments/\{id\}/submissions", IN_COURSE),
    (r"GET /v1/submissions/.*|.*/\{id\}/(answers.yaml|readability)", IN_COURSE),
    (r"\w+ /v1/(assignments|courses|keys|roster|sheets).*", {"instructor"}),
    (r"\w+ /v1/(jobs|batches|kinds|datasets|models|webhooks|deliveries).*", {"instructor", "user"}),
]
SECRETS = ("the secret seed", "424242", "lsp_")
QUESTIONS = [
    {"id": "n", "type": "number", "value": 424242},
    {
        "id": "m",
        "type": "model",
        "test": {"rows": [[0], [424242]], "labels": [0, 1]},
        "bands": [{"accuracy": 1, "credit": 1}],
    },
]
DOCUMENT = {"title": "t", "seed": SECRETS[0], "questions": QUESTIONS}
ANSWERS = {"answers": {"n": 1, "m": {"weights": [0], "bias": 1}}}


def routes(service):
    paths = service.admin.get("/openapi.json").json()["paths"]
    return [(m.upper(), path) for path in paths for m in paths[path] if path.startswith("/v1")]


def member(service, maker, role, name="ada"):
    return Api(service.url, maker.post("/v1/keys", json={"name": name, "role": role}).json()["key"])


def request_for(method, path):
    """A body and a query that are valid, so that only the key can be at fault."""
    who, last = {"student": "ada"}, path.rpartition("/")[2]
    if method == "DELETE":
        return None, {"extensions": who, "overrides": who, "unmatched": {"name": "a"}}.get(last)
    if (method, path) == ("PATCH", "/v1/jobs/{id}"):
        return {"name": "a"}, None
    bodies = {
        "{id}": DOCUMENT if method == "PUT" else {},
        "extensions": who,
        "overrides": who | {"score": 0},
        "staff": {"key_id": "a"},
        "students": {"name": "a"},
        "{student}": {},
        "student-keys": {},
        "merge": {"other": "bo"},
    }
    return bodies.get(last, ANSWERS | who), None


def test_each_role_reaches_its_own_routes_only(service):
    clients = {role: service.key(role) for role in EVERYONE} | {"admin": service.admin}
    surprises = []
    for method, path in routes(service):
        route, url = f"{method} {path}", re.sub(r"\{\w+\}", "none", path)
        allowed = next((roles for rule, roles in RULES if re.fullmatch(rule, route)), set())
        assert httpx.request(method, service.url + url).status_code == 401, route
        for role, client in clients.items():
            status = client.request(method, url, json={}).status_code
            if status >= 500 or (status != 403) != (role in {*allowed, "admin"}):
                surprises.append((route, role, status))
    assert not surprises


def test_no_route_shows_secrets_or_another_course(service):
    teacher, rival = service.key("instructor"), service.key("instructor")
    ids = {"assignments": teacher.post("/v1/assignments", json=DOCUMENT).json()["id"]}
    ada, grader = member(service, teacher, "student"), member(service, teacher, "grader", "lms")
    bo, submit = (
        member(service, teacher, "student", "bo"),
        f"/v1/assignments/{ids['assignments']}/submissions",
    )
    ids["submissions"] = ada.post(f"{submit}?wait=60", json=ANSWERS).json()["id"]
    ids["courses"] = teacher.get("/v1/courses").json()["items"][0]["id"]
    assistant = member(service, teacher, "assistant")
    roles = ("student", "grader", "assistant")
    outsiders = [rival, *(member(service, rival, role) for role in roles)]
    for method, path in routes(service):
        resource = path.split("/")[2]
        url = path.format_map(defaultdict(lambda: "ada", id=ids.get(resource, "none")))
        body, query = request_for(method, path)
        for client in (ada, grader):
            text = client.request(method, url, json=body, params=query).text
            assert not any(secret in text for secret in SECRETS), (method, path)
        for client in outsiders if resource in ids and "{" in path else ():
            status = client.request(method, url, json=body, params=query).status_code
            assert status in (403, 404), (method, path)
        if resource == "submissions":
            assert (ada.get(url).status_code, bo.get(url).status_code) == (200, 404)
    assert all(each.get("/v1/assignments").json()["items"] == [] for each in outsiders)
    assert assistant.get(f"/v1/submissions/{ids['submissions']}?feedback=answer").is_success
    theirs = {"course": ids["courses"]}
    assert rival.post("/v1/assignments", params=theirs, json=DOCUMENT).status_code == 404
    assert rival.post("/v1/roster", params=theirs, content="ada").status_code == 404
    assert rival.post("/v1/keys", json=theirs | {"name": "a", "role": "grader"}).status_code == 404
    assert rival.get("/v1/assignments", params=theirs).json()["items"] == []
    for rest in ("/standing?student=ada", "?preview=true"):
        assert bo.get(f"/v1/assignments/{ids['assignments']}{rest}").status_code == 403
    assert bo.get(submit).json()["items"] == []
    assert bo.post(submit, json=ANSWERS | {"student": "ada"}).status_code == 403
    assert bo.get(f"/v1/assignments/{ids['assignments']}?student=ada").status_code == 403
