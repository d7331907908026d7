"""Every route with every role. A new route is closed to all but admins until it is named here."""

import re

import httpx

from tests.harness import Api

EVERYONE = {"instructor", "user", "grader", "student", "monitor"}
IN_COURSE = {"instructor", "grader", "student"}
RULES = [
    (r"GET /v1/metrics", {"monitor"}),
    (r"GET /v1/assignments(/\{id\})?|\w+ /v1/assignments/\{id\}/submissions", IN_COURSE),
    (r"GET /v1/submissions/.*", IN_COURSE),
    (r"\w+ /v1/(assignments|keys|roster).*", {"instructor"}),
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
    outsiders = [rival, member(service, rival, "student"), member(service, rival, "grader")]
    for method, path in routes(service):
        resource = path.split("/")[2]
        url = re.sub(r"\{\w+\}", ids.get(resource, "none"), path)
        body = DOCUMENT if method == "PUT" else ANSWERS | {"student": "ada"}
        for client in (ada, grader):
            text = client.request(method, url, json=body).text
            assert not any(secret in text for secret in SECRETS), (method, path)
        for client in outsiders if resource in ids and "{" in path else ():
            assert client.request(method, url, json=body).status_code in (403, 404), (method, path)
        if resource == "submissions":
            assert (ada.get(url).status_code, bo.get(url).status_code) == (200, 404)
    assert all(each.get("/v1/assignments").json()["items"] == [] for each in outsiders)
    assert bo.get(submit).json()["items"] == []
    assert bo.post(submit, json=ANSWERS | {"student": "ada"}).status_code == 403
    assert bo.get(f"/v1/assignments/{ids['assignments']}?student=ada").status_code == 403
