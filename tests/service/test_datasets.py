"""Uploading, listing and deleting data sets over HTTP."""

import gzip
import struct

FLOWERS = "Flowers, 2024\n\nId;length;colour;kind\n1;5,1;rød;a\n2;NA;blå;b\n3;4,25;rød;a\n"


def upload(api, content, **options):
    return api.post("/v1/datasets", params=options, files={"file": ("flowers.csv", content)})


def test_the_answer_shows_how_the_file_was_read(api):
    answer = upload(api, FLOWERS.encode("cp1252"))
    assert answer.status_code == 201, answer.text
    shown = answer.json()
    assert (shown["name"], shown["rows"], shown["missing_cells"]) == ("flowers.csv", 3, 1)
    assert (shown["features"], shown["classes"]) == (["length", "colour"], ["a", "b"])
    assert shown["preview"] == [[5.1, "rød", "a"], [None, "blå", "b"], [4.25, "rød", "a"]]
    reading = shown["reading"]
    assert (reading["encoding"], reading["separator"], reading["decimal"]) == (
        "cp1252",
        ";",
        "comma",
    )
    assert reading["ignored"] == [{"column": "Id", "reason": "an identifier"}]
    assert api.get(answer.headers["Location"]).json() == shown


def test_a_data_set_is_seen_and_deleted_only_by_its_key(api, service):
    first, second = (upload(api, FLOWERS).json()["id"] for _ in range(2))
    page = api.get("/v1/datasets", params={"limit": 1}).json()
    rest = api.get("/v1/datasets", params={"cursor": page["next_cursor"]}).json()
    assert [item["id"] for item in page["items"] + rest["items"]] == [second, first]
    with service.key() as other, service.key("student") as student:
        assert other.get("/v1/datasets").json()["items"] == []
        assert other.get(f"/v1/datasets/{first}").status_code == 404
        assert other.delete(f"/v1/datasets/{first}").status_code == 404
        assert upload(student, FLOWERS).status_code == 403
    assert api.delete(f"/v1/datasets/{first}").status_code == 204
    assert api.get(f"/v1/datasets/{first}").status_code == 404


def test_options_come_in_the_query_or_the_form_and_a_file_may_be_the_body(api):
    options = {"target": "colour", "ignore": ["kind"]}
    answers = [
        upload(api, FLOWERS, **options),
        api.post("/v1/datasets", data=options, files={"file": FLOWERS.encode()}),
        api.post("/v1/datasets", data=options | {"labels": ""}, files={"file": FLOWERS.encode()}),
        api.post("/v1/datasets", params=options, content=FLOWERS),
    ]
    for answer in answers:
        assert (answer.json()["features"], answer.json()["target"]) == (["length"], "colour")
        assert answer.json()["options"] == options


def test_an_idx_pair(api):
    images = gzip.compress(struct.pack(">4I", 0x803, 2, 2, 3) + bytes(range(12)))
    labels = struct.pack(">2I", 0x801, 2) + bytes([7, 1])
    shown = api.post("/v1/datasets", files={"file": images, "labels": labels}).json()
    assert (shown["rows"], shown["image_shape"], shown["classes"]) == (2, [2, 3], [1, 7])


def test_a_refused_upload_names_the_field_and_stores_nothing(api):
    refused = {
        "file": upload(api, "a,b\n1,x\n2,y\noops,x\n3,y\n"),
        "target": upload(api, FLOWERS, target="species"),
        "separator": upload(api, FLOWERS, separator="semi"),
        "delimiter": upload(api, FLOWERS, delimiter=";"),
        "header": api.post("/v1/datasets", data={"header": "maybe"}, files={"file": b"1,2"}),
        "labels": api.post("/v1/datasets", data={"labels": "y.idx"}, files={"file": b"1,2"}),
        "data": api.post("/v1/datasets", files={"file": b"1,2", "data": b"1,2"}),
    }
    for field, answer in refused.items():
        assert (answer.status_code, answer.json()["errors"][0]["field"]) == (422, field)
    assert "row 4, column 'a': 'oops' is not a number" in refused["file"].json()["detail"]
    assert api.post("/v1/datasets").status_code == 422
    assert api.get("/v1/datasets").json()["items"] == []
