def test_counts_the_threshold_functions_of_four_inputs(api):
    assert api.result("threshold.count", {"n": 4})["functions"] == "1882"
