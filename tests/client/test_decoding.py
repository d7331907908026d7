"""The client's decoding, against schemas that pydantic writes."""

from fractions import Fraction

import pytest
from pydantic import TypeAdapter

from core.base.values import Count, Output
from core.exact.reader import Exact
from linsep import codec
from linsep.decoding import decoder


class Counted(Output):
    value: Count
    pair: tuple[Exact, str]
    by_name: dict[str, list[Exact | None]]


class Named(Output):
    value: str
    share: float


ADAPTER = TypeAdapter(list[Counted | Named])


@pytest.mark.parametrize("digits", [1, 639, 640, 5000])
def test_each_member_of_a_union_gets_its_own_types_back(digits):
    long = 10**digits - 1
    counted = {"value": -long, "pair": (Fraction(1, long), "2/3"), "by_name": {"7": [5, None]}}
    named = {"value": "0110", "share": 0.1}
    sent = ADAPTER.dump_python([Counted.model_construct(**counted), Named(**named)] * 2)
    decode = decoder(ADAPTER.json_schema(mode="serialization"))
    decoded = decode(codec.loads(codec.dumps(sent)))
    assert decoded == [counted | {"pair": list(counted["pair"])}, named] * 2
    assert type(decoded[2]["value"]) is int
    assert type(decoded[2]["by_name"]["7"][0]) is Fraction
