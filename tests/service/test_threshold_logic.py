import csv
import json


def test_xor_is_refuted_and_a_bad_expression_is_refused(api):
    result = api.result("threshold.check", {"expression": "a ⊕ b"})
    assert [term["row"] for term in result["certificate"]["positive"]] == [1, 2]
    field, message = api.refusal("threshold.check", {"expression": "a & | b"})
    assert field == "params.expression"
    assert "character 5" in message


def test_no_digit_of_a_data_set_is_lost_on_the_way(api):
    body = """{"kind": "threshold.check", "params": {"dataset": {
        "rows": [[0.1], [0.10000000000000000001]], "labels": [0, 1]}}}"""
    job = api.post("/v1/jobs", content=body, headers={"Content-Type": "application/json"}).json()
    assert api.finish(job)["result"]["separable"] is True


def test_an_uploaded_file_is_checked_exactly(api):
    file = "a,b,y\n0.1,0.3,1\n0.2,0.6,0\n0.3,0.9,1\n"
    dataset = api.post("/v1/datasets", files={"file": ("line.csv", file)}).json()
    result = api.result("threshold.check", {"dataset": dataset["id"]})
    assert result["inputs"] == ["a", "b"]
    assert result["certificate"]["negative"] == [{"row": 1, "multiplier": "2"}]


def test_a_list_downloads_whole_even_when_it_is_reused(api):
    for _ in range(2):
        answer = api.post("/v1/jobs?wait=60", json={"kind": "threshold.list", "params": {"n": 3}})
        job = api.finish(answer.json())
        lines = api.get(f"/v1/jobs/{job['id']}/rows.jsonl").text.splitlines()
        table = csv.DictReader(api.get(f"/v1/jobs/{job['id']}/rows.csv").text.splitlines())
        assert len(lines) == job["result"]["rows"] == 104
        assert [(row["truth_table"], json.loads(row["weights"])) for row in table] == [
            (row["truth_table"], row["weights"]) for row in map(json.loads, lines)
        ]
