"""Inline rows, the same JSON uploaded, and rows to predict are typed alike."""

import random
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

from core.base.errors import Refusal
from core.data.inline import InlineDataset
from core.data.matching import values_for
from core.data.source import load, load_exact
from core.jobs.local import MemoryContext
from linsep import codec
from tests.unit.data.test_data_sources import holding

CELLS = [
    [1, -2, 30, 10**20 + 1],
    [Decimal("0.5"), Decimal("1.234"), Decimal("0.10000000000000000001"), Decimal("1e-400")],
    [True, False],
    ["true", "false"],
    ["1", "2", "007"],
    ["0.5", "-2.25", "1e3", "0.12345678901234567891"],
    ["1,5", "2,5", "0,12345678901234567891"],
    ["1.234,5", "1 000", "−3"],
    ["1,234.5", "(4)"],
    ["1,234", "5"],
    ["1.234", "5"],
    ["1/3", "½", "2^10"],
    ["12%", "7 %"],
    ["$4", "5"],
    ["Yes", "yes", " YES", "No", "no."],
    ["Caf\u00e9", "Cafe\u0301", "tea\u200b", "tea", "a", "A"],
    ["2", "3", "5more"],
    ["1 2", "3 4"],
]
STRAYS = [None, "", "NA", "?", "None", "-", "#DIV/0!", "oops", "inf", 7, Decimal("1.234"), True]
LABELS = [[0, 1], [True, False], ["1", "-1"], ["Yes", "yes", "no"], ["0.5", "1,5", "3/4"]]


def outcome(given, context):
    try:
        data = load(given, context, "dataset")
    except Refusal:
        return None
    return codec.dumps(data.summary()), np.nan_to_num(data.values, nan=-99).tolist()


def test_inline_rows_and_their_upload_are_one_data_set():
    rng, seen = random.Random(0), Counter()
    for _ in range(1000):
        size, columns = rng.randint(2, 9), []
        for cells in rng.choices(CELLS, k=rng.randint(1, 3)):
            columns.append(rng.choices(cells, k=size))
            if rng.random() < 0.3:
                columns[-1][rng.randrange(size)] = rng.choice(STRAYS)
        rows = list(map(list, zip(*columns, strict=True)))
        document = {"rows": rows, "labels": rng.choices(rng.choice(LABELS), k=size)}
        inline, text = InlineDataset(**document), codec.dumps(document)
        try:
            context = holding(text)
        except Refusal:
            assert outcome(inline, MemoryContext()) is None, text
            seen["refused"] += 1
            continue
        assert outcome(inline, context) == outcome("mine", context), text
        data = load("mine", context, "dataset")
        np.testing.assert_array_equal(values_for(data.features, rows), data.values, text)
        if any(f.categories for f in data.features) or np.isnan(data.values).any():
            seen["with categories or gaps"] += 1
            continue
        exact = [load_exact(it, context, "dataset", any_classes=True) for it in (inline, "mine")]
        assert exact[0].rows == exact[1].rows, text
        seen["exact"] += 1
    assert len(seen) == 3 and min(seen.values()) > 100, seen


@pytest.mark.parametrize(
    ("cells", "meant"),
    [
        (["1,5", "2,5"], ["3/2", "5/2"]),
        (["1.234,5", "2.000"], ["1234.5", "2000"]),
        (["12%", "7%"], ["12", "7"]),
        (["1e400", "1/3"], ["1e400", "1/3"]),
        ([True, "2"], ["1", "2"]),
    ],
)
def test_inline_text_in_any_notation_is_exact(cells, meant):
    inline = InlineDataset(rows=[[cell] for cell in cells], labels=[0, 1])
    assert load_exact(inline, MemoryContext(), "dataset").rows == [[Fraction(m)] for m in meant]


def test_an_ambiguous_inline_cell_is_named_with_both_meanings():
    with pytest.raises(Refusal, match=r"may be 1234 or 1\.234") as raised:
        InlineDataset(rows=[["5"], ["1,234"]], labels=[0, 1]).dataset("dataset")
    assert raised.value.field == "dataset.rows[1][0]"
