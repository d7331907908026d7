"""The sparse format of libsvm and SVMlight: `label index:value index:value …`."""

import re
from collections.abc import Iterator

from core.base.errors import Refusal
from core.base.text import lines_of
from core.data.files.options import Reading
from core.data.files.table import Row, Table
from core.data.files.unpacking import check_shape
from linsep.limits import Limits

_LINE = re.compile(r"([^\s:]++)?+(?:\s++qid:\d++)?+((?:\s++\d{1,9}:[^\s:]++)*+)", re.ASCII)


def libsvm_table(text: str, reading: Reading, width: int | None, limits: Limits) -> Table:
    """Indices start at 1, unless the file has a 0. The label becomes the last column."""
    count, first, last = 0, 1, 0
    for number, _, indices, _ in _entries(text):
        if len(set(indices)) < len(indices):
            raise Refusal(f"row {number} gives an index twice", "file")
        count, first, last = count + 1, min([first, *indices]), max([last, *indices])
    found = last + 1 - first
    if width is not None and found > width:
        raise Refusal(f"has {found} features, but {width} are expected", "file")
    width = width or found
    check_shape(count, width, limits)

    def rows() -> Iterator[Row]:
        for number, label, indices, values in _entries(text):
            cells = ["0"] * width + [label]
            for index, value in zip(indices, values, strict=True):
                cells[index - first] = value
            yield number, cells

    names = [f"x{index}" for index in range(first, first + width)]
    return Table([*names, "label"], rows, reading, declared=dict.fromkeys(range(width)))


def _entries(text: str) -> Iterator[tuple[int, str, list[int], list[str]]]:
    for number, line in enumerate(lines_of(text), 1):
        if not (line := line.partition("#")[0].strip()):
            continue
        unlabelled = ":" in line.split(maxsplit=1)[0]
        if not (match := _LINE.fullmatch(" " * unlabelled + line)):
            message = f"row {number} should be a label, then pairs such as 3:0.5, parted by spaces"
            raise Refusal(message, "file")
        parts = match[2].replace(":", " ").split()
        yield number, match[1] or "", list(map(int, parts[::2])), parts[1::2]
