import math

import numpy as np

from tests.harness import ENDED, linsep


def test_a_sharded_count_gives_the_polynomial(api):
    result = api.result("regions.count", {"family": "threshold", "n": 6, "symmetry": False})
    assert result["regions"] == "15028134"
    assert result["characteristic_polynomial"][-1] == "-5023907"


def test_decimals_mean_what_was_typed(api):
    lines = [[1, 0, 0.1], [0, 1, 0.2], [1, 1, 0.3]]
    assert api.result("regions.count", {"hyperplanes": lines})["regions"] == "6"


def test_regions_are_listed_as_rows(api):
    job = {"kind": "regions.list", "params": {"equations": ["x = 0", "y = 0", "x + y = 1"]}}
    done = api.post("/v1/jobs?wait=60", json=job).json()
    lines = api.get(f"/v1/jobs/{done['id']}/rows.jsonl").text.splitlines()
    assert len(lines) == 7
    assert '{"signs":"++-","point":["1/3","1/3"],"bounded":true}' in lines


def test_a_zero_normal_is_refused_by_its_row(api):
    field, message = api.refusal("regions.count", {"hyperplanes": [[1, 0, 0], [0, 0, 1]]})
    assert field == "params.hyperplanes[1]"
    assert "not a hyperplane" in message


def test_a_count_by_symmetry_runs_in_rounds_and_its_ledger_verifies(api, tmp_path):
    job, seen = api.submit("regions.count", {"family": "threshold", "n": 9}, fresh=True), []
    while job["status"] not in ENDED:
        seen.append((job := api.job(job, wait=0.2))["progress"])
    assert job["result"]["regions"] == "144130531453121108", job["error"]
    assert job["result"]["symmetries"] == str(2**9 * math.factorial(10))
    assert any(0.2 < progress < 0.9 for progress in seen)
    (file := tmp_path / "ledger.jsonl").write_bytes(api.get(f"/v1/jobs/{job['id']}/ledger").content)
    assert len(file.read_text().splitlines()) > 4
    checked = linsep("ledger", file, "--shard", 2)
    assert checked.returncode == 0, checked.stderr


def test_irrational_mirrors_with_their_faces(api):
    result = api.result("regions.count", {"family": "coxeter", "type": "H4", "faces": True})
    assert result["face_vector"] == ["1", "2640", "17040", "28800", "14400"]
    assert api.result("regions.count", {"hyperplanes": [[1, "√2"], ["√2", 2]]})["regions"] == "2"


def test_a_digit_model_is_sliced_through_three_images_and_drawn(api):
    images = np.random.default_rng(0).integers(0, 256, (30, 64)).tolist()
    dataset = {"rows": images, "labels": [0, 1, 2] * 10}
    asked = {"model": {"type": "mlp", "hidden": [12, 8]}, "preprocess": {"deskew": True}}
    model = api.result("train", {"dataset": dataset, **asked})["model_id"]
    params = {"model": model, "plane": images[:3], "box": [[-1, 2], [-1, 2]]}
    job = api.finish(api.submit("network.regions", params | {"list_regions": True}))
    rows = api.get(f"/v1/jobs/{job['id']}/rows.jsonl").text.splitlines()
    assert 20 < len(rows) == int(job["result"]["regions"])
    assert api.result("network.regions", params)["layers"] == job["result"]["layers"]
    assert f"{len(rows)} activation regions" in api.get(f"/v1/jobs/{job['id']}/plot.svg").text
    tree = api.result("train", {"dataset": dataset, "model": {"type": "tree"}})["model_id"]
    assert api.refusal("network.regions", {"model": tree})[0] == "params.model"
