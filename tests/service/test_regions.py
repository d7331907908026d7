def test_a_sharded_count_gives_the_polynomial(api):
    result = api.result("regions.count", {"family": "threshold", "n": 6})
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
