AND = {"rows": [[0, 0], [0, 1], [1, 0], [1, 1]], "labels": [0, 0, 0, 1]}


def test_traces_the_perceptron_rule_and_lists_its_steps(api):
    job = api.finish(api.submit("perceptron.trace", {"dataset": AND, "rate": 0.1}))
    assert (job["result"]["bias"], job["result"]["weights"]) == ("3/10", ["1/5", "1/10"])
    assert len(api.get(f"/v1/jobs/{job['id']}/rows.csv").text.splitlines()) == 1 + 24


def test_runs_the_network_that_it_constructed(api):
    built = api.result("network.construct", {"bump": {}, "activation": "step"})
    asked = {"network": built["network"], "inputs": [[0, 0], [0, 2]]}
    evaluations = api.result("network.run", asked)["evaluations"]
    assert [one["outputs"] for one in evaluations] == [["1"], ["0"]]


def test_finds_an_oscillators_cycle(api):
    result = api.result("network.simulate", {"network": {"layers": [{"recurrent": [[-1]]}]}})
    assert result["cycle"] == [["0"], ["1"]]


def test_a_bad_link_is_refused_by_its_path(api):
    network = {"units": [{"name": "y"}], "links": [{"from": "x", "to": "y", "weight": 1}]}
    field, _ = api.refusal("network.run", {"network": network})
    assert field == "params.network.links[0].from"


def test_traces_an_uploaded_data_set_exactly(api):
    table = b"size,kind\n0.1,a\n0.2,b\n0.30000000000000000001,c\n"
    dataset = api.post("/v1/datasets", files={"file": ("sizes.csv", table)}).json()["id"]
    result = api.result("perceptron.trace", {"dataset": dataset, "bias": "none", "max_passes": 1})
    assert result["classes"] == ["a", "b", "c"]
    assert result["weights"][2] == [f"{3 * 10**19 + 1}/{10**20}"]
