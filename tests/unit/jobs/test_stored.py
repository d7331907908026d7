from collections.abc import Sequence
from fractions import Fraction

import pytest
from pydantic import BaseModel

from core.jobs import plots, stored
from core.jobs.catalogue import KINDS, offered
from core.jobs.local import MemoryContext, run_job
from core.jobs.views import StoredJob
from linsep import codec


def as_stored(model):
    return codec.loads(codec.dumps(model.model_dump()))


def assert_alike(read, real):
    if isinstance(real, BaseModel):
        assert isinstance(read, type(real))
        for name in type(real).model_fields:
            assert_alike(getattr(read, name), getattr(real, name))
    elif isinstance(real, list):
        assert isinstance(read, Sequence)
        for pair in zip(read, real, strict=True):
            assert_alike(*pair)
    elif isinstance(real, dict):
        assert read.keys() == real.keys()
        for key in real:
            assert_alike(read[key], real[key])
    else:
        assert read == real
        assert isinstance(read, float) == isinstance(real, float)


@pytest.mark.parametrize("kind", offered(), ids=lambda kind: kind.name)
def test_parameters_are_read_as_pydantic_reads_them(kind):
    for example in kind.examples.values():
        params = kind.params.model_validate(example)
        read = stored.read(as_stored(params), kind.params)
        assert_alike(read, params)
        assert stored.validated(read) == params


@pytest.mark.parametrize("name", ["network.run", "network.simulate", "threshold.check"])
def test_a_result_is_read_as_the_model_that_the_kind_made(name):
    kind = KINDS[name]
    for example in kind.examples.values():
        result = kind.run(kind.params.model_validate(example), MemoryContext())
        assert_alike(stored.read(as_stored(result), *kind.results), result)


def test_a_results_number_may_be_longer_than_users_may_send():
    result = run_job("threshold.check", {"truth_table": "0110"})
    result["certificate"]["positive"][0]["multiplier"] = "1/1" + "0" * 5000
    read = stored.read(result, *KINDS["threshold.check"].results)
    assert read.certificate.positive[0].multiplier == Fraction(1, 10**5000)


def test_a_field_that_was_not_stored_has_its_default():
    assert stored.read({"n": 2}, KINDS["threshold.list"].params).comparison == ">="


def test_listing_views_converts_no_number_of_a_large_job(monkeypatch):
    params = {"network": {"layers": [{"weights": [[1, -1]] * 10_001}]}, "inputs": [[0, 1]]}
    checked = KINDS["network.run"].params.model_validate(params)
    job = StoredJob("network.run", as_stored(checked), run_job("network.run", checked))
    monkeypatch.delattr(stored, "from_wire")
    with pytest.raises(plots.NoPlot, match="up to 20,000 units and weights"):
        plots.choose(job, MemoryContext(), "network")
