import httpx
import pytest

from tests.harness import eventually

SMALL = {"kind": "threshold.count", "params": {"n": 3}}


def listed(api, **query):
    return [job["id"] for job in api.get("/v1/jobs", params=query).json()["items"]]


@pytest.fixture
def large(api):
    job = api.submit("threshold.count", {"n": 10})
    yield job
    api.post(f"/v1/jobs/{job['id']}/cancel")


def test_a_job_that_ends_within_the_wait_is_answered_with_200(api):
    answer = api.post("/v1/jobs?wait=60", json=SMALL | {"fresh": True})
    job = answer.json()
    assert (answer.status_code, job["status"], job["progress"]) == (200, "succeeded", 1)
    assert (job["result"]["functions"], job["reused"], job["error"]) == ("104", False, None)
    assert job["created_at"] <= job["started_at"] <= job["finished_at"]
    assert api.get(answer.headers["Location"]).json() == job


def test_a_finished_enumeration_is_reused_unless_fresh(api, service):
    first = api.finish(api.submit(**SMALL))
    again = service.key().submit("threshold.count", {"estimate": False, "n": 3})
    assert (again["reused"], again["result"]) == (True, first["result"])
    assert api.finish(api.submit(**SMALL, fresh=True))["reused"] is False


def test_a_batch_is_waited_for_whole_and_is_all_or_none(api):
    jobs = [{"kind": "threshold.count", "params": {"n": n}, "fresh": True} for n in range(6)]
    refused = api.post("/v1/batches", json={"jobs": [*jobs, SMALL | {"params": {"n": 11}}]})
    assert (refused.status_code, refused.json()["errors"][0]["field"]) == (422, "jobs[6].params")
    assert listed(api) == []
    answer = api.post("/v1/batches?wait=60", json={"jobs": jobs})
    batch = answer.json()
    assert (answer.status_code, batch["counts"]) == (200, {"succeeded": 6})
    assert [int(job["result"]["functions"]) for job in batch["jobs"]] == [
        2,
        4,
        14,
        104,
        1882,
        94572,
    ]
    assert api.get(answer.headers["Location"]).json() == batch
    assert len(listed(api, batch=batch["id"])) == 6


def test_lists_filter_and_page(api):
    tags = [["a"], ["a", "ü b"], [], ["ü b"], ["a"]]
    made = [api.finish(api.submit(**SMALL, tags=each)) for each in tags]
    ids = [job["id"] for job in made]
    assert listed(api, tag="a") == [ids[4], ids[1], ids[0]]
    assert listed(api, tag=["a", "ü b"]) == [ids[1]]
    assert listed(api, status=["failed", "queued"]) == listed(api, kind="train") == []
    assert listed(api, created_before="2001-01-01T00:00:00Z") == []
    assert listed(api, created_after="2001-01-01", status="succeeded") == ids[::-1]
    page = api.get("/v1/jobs?limit=3").json()
    api.submit(**SMALL)
    rest = api.get("/v1/jobs", params={"limit": 3, "cursor": page["next_cursor"]}).json()
    assert [job["id"] for job in page["items"] + rest["items"]] == ids[::-1]
    assert rest["next_cursor"] is None


def test_a_job_is_named_found_by_a_part_of_its_name_and_renamed(api, service):
    names = ("Größe: 100%", "1000 rows", None)
    made = [api.finish(api.submit(**SMALL, name=name)) for name in names]
    assert tuple(job["name"] for job in made) == names
    first, second, third = (job["id"] for job in made)
    assert listed(api, name="100") == [second, first]
    assert listed(api, name="100%") == listed(api, name="gRöße") == [first]
    renamed = api.patch(f"/v1/jobs/{third}", json={"name": "More ROWS"})
    assert renamed.json() == made[2] | {"name": "More ROWS"}
    assert api.patch(f"/v1/jobs/{second}", json={"name": None}).json()["name"] is None
    assert listed(api, name="rows") == [third]
    for bad in ({}, {"name": ""}, {"name": "a\0b"}, {"name": "a" * 201}):
        assert api.patch(f"/v1/jobs/{first}", json=bad).json()["errors"][0]["field"] == "name"
    assert service.key().patch(f"/v1/jobs/{first}", json={"name": "mine"}).status_code == 404


def test_an_idempotency_key_makes_one_job_for_each_api_key(api, service):
    def post(client, body):
        return client.post("/v1/jobs", json=body, headers={"Idempotency-Key": "once"})

    first = post(api, SMALL).json()["id"]
    assert post(api, dict(reversed(SMALL.items()))).json()["id"] == first
    assert post(api, SMALL | {"fresh": True}).status_code == 409
    assert post(service.key(), SMALL).json()["id"] != first
    assert listed(api) == [first]


def test_a_request_that_a_worker_reviews_is_answered_like_any_other(api):
    def post(params, padding=0, **headers):
        text = httpx.Request("POST", "/", json={"kind": "network.run", "params": params}).read()
        return api.post("/v1/jobs?wait=60", content=text + b" " * padding, headers=headers)

    good = {"network": {"layers": [{"weights": [["0.1", 2]]}]}, "inputs": [[1, 1]]}
    once = {"Idempotency-Key": "once"}
    job = post(good, 300_000, **once).json()
    assert job["result"]["evaluations"][0]["nets"] == {"y": "21/10"}
    assert post(good, **once).json() == job
    for bad in (good | {"inputs": [[1]]}, good | {"input": 1}):
        assert post(bad, 300_000).status_code == 422
        assert post(bad, 300_000).json() == post(bad).json()
    assert api.post("/v1/jobs", content=b"{" * 300_000).status_code == 400
    assert len(api.get("/v1/jobs").json()["items"]) == 1

    api.delete(f"/v1/jobs/{job['id']}")
    again = post(good, **once)
    assert (again.status_code, "has since been deleted" in again.text) == (409, True)


def test_cancel_retry_and_delete(api, large):
    path = f"/v1/jobs/{large['id']}"
    assert api.delete(path).status_code == api.post(f"{path}/retry").status_code == 409
    assert api.post(f"{path}/cancel").json()["status"] == "cancelled"
    assert api.post(f"{path}/retry").json()["status"] in ("queued", "running")
    eventually(lambda: api.job(large)["status"] == "running")
    assert api.job(large)["seconds_left"] > 60
    api.post(f"{path}/cancel")
    assert api.delete(path).status_code == 204
    assert api.get(path).status_code == 404


def test_a_small_count_does_not_wait_for_a_large_one(api, large):
    assert api.result("threshold.count", {"n": 6}, fresh=True)["functions"] == "15028134"
    assert api.job(large)["progress"] < 0.1


def test_a_key_sees_only_its_own_jobs(api, service):
    job, other = api.finish(api.submit(**SMALL)), service.key()
    path = f"/v1/jobs/{job['id']}"
    for method, suffix in [
        *[("GET", suffix) for suffix in ("", "/rows", "/rows.csv", "/rows.jsonl", "/ledger")],
        *[("POST", "/cancel"), ("POST", "/retry"), ("DELETE", "")],
    ]:
        assert other.request(method, path + suffix).status_code == 404
    assert listed(other) == []
    assert service.admin.get(path).json() == job


def test_keys_are_needed_and_can_be_revoked(service):
    assert httpx.get(f"{service.url}/v1/jobs").status_code == 401
    instructor = service.key("instructor")
    assert instructor.post("/v1/keys", json={"name": "x", "role": "admin"}).status_code == 403
    made = instructor.post("/v1/keys", json={"name": "s", "role": "student"}).json()
    student = {"Authorization": f"Bearer {made['key']}"}
    assert instructor.post("/v1/jobs", json=SMALL, headers=student).status_code == 403
    assert "key" not in instructor.get("/v1/keys").json()["items"][0]
    assert service.key("instructor").delete(f"/v1/keys/{made['id']}").status_code == 404
    assert instructor.delete(f"/v1/keys/{made['id']}").status_code == 204
    assert instructor.post("/v1/jobs", json=SMALL, headers=student).status_code == 401


@pytest.mark.parametrize(
    ("body", "status", "field"),
    [
        ('{"kind": "threshold.count", "params": {"n": 3}', 400, None),
        ('{"kind": "threshold.count", "params": {"n": NaN}}', 400, None),
        ("[]", 400, None),
        ('{"params": {}}', 422, "kind"),
        ('{"kind": "count", "params": {}}', 422, "kind"),
        ('{"kind": "threshold.count"}', 422, "params"),
        ('{"kind": "threshold.count", "params": {}}', 422, "params.n"),
        ('{"kind": "threshold.count", "params": {"n": "3"}}', 422, "params.n"),
        ('{"kind": "threshold.count", "params": {"n": true}}', 422, "params.n"),
        ('{"kind": "threshold.count", "params": {"n": 2.5}}', 422, "params.n"),
        ('{"kind": "threshold.count", "params": {"n": 11}}', 422, "params"),
        ('{"kind": "threshold.count", "params": {"n": 12}}', 422, "params.n"),
        ('{"kind": "threshold.count", "params": {"n": 3, "m": 1}}', 422, "params.m"),
        ('{"kind": "threshold.count", "params": {"n": 3}, "tags": ["\\u0000"]}', 422, "tags[0]"),
        ('{"kind": "threshold.count", "params": {"n": 3}, "tags": ["\\ud800"]}', 422, "tags[0]"),
    ],
)
def test_bad_input_names_the_field_and_creates_nothing(api, body, status, field):
    answer = api.post("/v1/jobs", content=body)
    assert (answer.status_code, answer.headers["Content-Type"]) == (
        status,
        "application/problem+json",
    )
    assert [fault["field"] for fault in answer.json()["errors"]] == ([field] if field else [])
    assert listed(api) == []


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/v1/jobs?limit=0", 422),
        ("/v1/jobs?cursor=x", 422),
        ("/v1/jobs?colour=red", 422),
        ("/v1/jobs?tag=%00", 422),
        ("/v1/jobs/x?wait=61", 422),
        ("/v1/jobs/%00", 404),
        ("/v1/nothing", 404),
        ("/v1/batches", 405),
    ],
)
def test_bad_addresses_get_problem_documents(api, path, status):
    assert api.get(path).json()["status"] == status
