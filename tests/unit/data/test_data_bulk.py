"""Large delimited files are read in bulk, with the same result as cell by cell."""

import numpy as np
import pytest

from core.base.errors import Refusal
from core.data.files import delimited, features, scanning
from tests.unit.data.test_data_tables import read

RANDOM = np.random.default_rng(0)
LINES = [
    f'{RANDOM.normal():.6g};{row % 17};{"" if row % 9 else row / 8};"{"ab"[row % 2]} x";{row % 3}'
    for row in range(300)
]
ODD_LINES = [
    LINES[0],
    "",
    ";;;;",
    "# a comment;1;1;a x;1",
    "p;q;r;s;y",
    "NA;?;;;1",
    "1;2;3;a x;",
    '1;2;3; "b x";1',
    '1;2;3;"two\nlines";1',
    '1;2;3;5" wide;1',
    "1;2;3;a x;1\r2;3;4;a x;0",
    "1,5;2;3;a x;1",
    "1;2.000;3;a x;1",
    "0.10000000000000000001;2;1e-400;a x;1",
    "inf;2;3;a x;1",
    "1;two;3;a x;1",
    "1;2;3;1",
]


def outcome(content):
    try:
        dataset, reading = read(content)
    except Refusal as refusal:
        return refusal.message
    return dataset.summary(), dataset.values.tobytes(), dataset.long_cells, reading


@pytest.mark.parametrize("odd", ODD_LINES)
@pytest.mark.parametrize("comma", [False, True])
def test_bulk_agrees_with_cell_by_cell(monkeypatch, odd, comma):
    content = "\n".join(["Title", "p;q;r;s;y", *LINES[:150], odd, *LINES[150:], "Total;1;2;;"])
    if comma:
        content = content.translate(str.maketrans(".,", ",.")).replace("\n", "\r\n")
    expected, taken, add_in_bulk = outcome(content), [], scanning.add_in_bulk

    def watched(*arguments, **options):
        taken.append(add_in_bulk(*arguments, **options))
        return taken[-1]

    monkeypatch.setattr(delimited, "_EDGE_SIZE", 400)
    monkeypatch.setattr(delimited, "_SECTION_SIZE", 1000)
    monkeypatch.setattr(features, "_SAMPLE_CELLS", 100)
    monkeypatch.setattr(scanning, "add_in_bulk", watched)
    assert outcome(content) == expected
    assert any(taken)
