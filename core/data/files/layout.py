"""Finds the table on a page: below titles, around blank rows and comments, above totals."""

import re
from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from core.base.errors import Refusal
from core.data.cells import quoted
from core.data.files.header import Top, is_word
from core.data.files.notation import is_number
from core.data.files.options import MAX_COLUMNS, MOST_NOTES, Reading, TableOptions
from core.data.files.table import (
    Row,
    Rows,
    Sections,
    Stretch,
    Table,
    distinct_names,
    tidy,
    tidy_row,
)

_SAMPLE_ROWS = 300
_SAMPLE_CELLS = 10_000
_FEWEST_SAMPLE_ROWS = 20
_MOST_FOOTER_ROWS = 8
_MOST_TITLES = 200
_TOTAL = re.compile(
    r"((grand |sub)?totals?|sum|summe|gesamt|average|mean|median)\b:?", re.IGNORECASE
)


def find_table(
    page: Rows,
    reading: Reading,
    options: TableOptions,
    known: Collection[str] = (),
    sections: Sections | None = None,
) -> Table:
    """`known` are column names that the user expects, in lower case."""
    sample = _sample(_filled(page(), (options.skip_rows or 0) + 1))
    titles = _count_titles([cells for _, cells in sample]) if options.skip_rows is None else 0
    header, body = _split(sample[titles:], options.header, known)
    if not body:
        raise Refusal("has a header but no rows of data", "file")
    first_line = body[0][0]
    above = [row for row in sample if row[0] < first_line and row != header][:MOST_NOTES]
    notes = reading.notes + [_left_out(row, "above the data") for row in above]
    names = _header_cells(header[1], body) if header else None
    frame = _Frame.around(names, [cells for _, cells in body], notes)

    def rows() -> Iterator[Row]:
        return frame.rows(_filled(page(), first_line), ends_file=True)

    def framed_sections() -> Iterator[tuple[Iterator[Row], Stretch | None]]:
        for part, stretch in sections() if sections else [(page(), None)]:
            is_body = stretch and stretch.first_line > first_line and not frame.start
            framed = frame.rows(_filled(part, first_line), ends_file=stretch is None)
            yield framed, stretch if is_body else None

    shown = (names or [""] * frame.end)[frame.start : frame.end]
    reading = reading.model_copy(update={"header": header is not None, "notes": notes})
    unnamed = frozenset(at for at, name in enumerate(shown) if not name)
    return Table(distinct_names(shown), rows, reading, unnamed, sections=framed_sections)


def _filled(rows: Iterator[Row], first_line: int) -> Iterator[Row]:
    return (row for row in rows if row[0] >= first_line and any(map(tidy, row[1])))


def _sample(rows: Iterator[Row]) -> list[Row]:
    sample, size = [], 0
    for line, cells in islice(rows, _SAMPLE_ROWS):
        if len(cells) > MAX_COLUMNS:
            raise Refusal(f"row {line} has over {MAX_COLUMNS:,} cells, the limit", "file")
        sample.append((line, tidy_row(cells)))
        size += len(cells)
        if size > _SAMPLE_CELLS and len(sample) >= _FEWEST_SAMPLE_ROWS:
            break
    if not sample:
        raise Refusal("has no rows of data", "file")
    return sample


def _extent(cells: Sequence[str]) -> int:
    """How far the filled cells reach."""
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1].strip()), 0)


def _indent(cells: Sequence[str]) -> int:
    return next((at for at, cell in enumerate(cells) if cell.strip()), 0)


def _usual(sizes: Iterator[int]) -> int:
    counts = Counter(sizes)
    return max(counts, key=lambda size: (counts[size] * min(size, 3), size))


def _count_titles(rows: Sequence[list[str]]) -> int:
    """Titles start with a word, and are narrower or wider than the table."""
    plain = [cells for cells in rows if not cells[0].startswith("#")] or rows
    length, extent = _usual(map(len, plain)), _usual(map(_extent, plain))
    for index, (cells, below) in enumerate(pairwise(rows[:_MOST_TITLES])):
        if _is_comment(cells, length):
            # numpy.savetxt writes the header as the last comment.
            fits = extent <= _extent(cells) - (cells[0] == "#" and len(cells) > length) <= length
            if fits and not _is_comment(below, length):
                return index
        elif not _is_title(cells, rows[index + 1 :], extent, length):
            return index
    return min(len(rows), _MOST_TITLES) - 1


def _is_title(cells: list[str], below: Sequence[list[str]], extent: int, length: int) -> bool:
    at, reach = _indent(cells), _extent(cells)
    if extent <= reach <= length or not is_word(cells[at]):
        return False
    is_value = any(other[at : at + 1] == [cells[at]] for other in below)
    # A row of data may end in gaps. R leaves out one name, and people do too.
    may_belong = reach > length or (
        reach > at + 1 and (reach == extent - 1 or len(cells) == length)
    )
    return not is_value and not (may_belong and Top(below).holds_only_data())


def _split(
    rows: list[Row], has_header: bool | None, known: Collection[str]
) -> tuple[Row | None, list[Row]]:
    rows = rows[:1] + [row for row in rows[1:] if not _is_comment(row[1], len(rows[0][1]))]
    if has_header is False:
        return None, rows
    first = rows[0][1]
    # A header may come again further down, where files were joined.
    others = [cells for _, cells in rows[1:] if cells != first]
    top = Top([_header_cells(first, rows[1:] or rows), *others])
    if headings := top.headings():
        return rows[top.names_row(headings)], rows[headings:]
    if len(others) < len(rows) - 1:
        top = Top([top.rows[0], *(cells for _, cells in rows[1:])])
    if has_header or top.has_header(rows[0][0], known):
        return rows[0], rows[1:]
    return None, rows


def _header_cells(cells: list[str], body: Sequence[Row]) -> list[str]:
    """One for each column of the body."""
    length, extent = _usual(len(row) for _, row in body), _usual(_extent(row) for _, row in body)
    if cells[0] == "#" and len(cells) > length:
        cells = cells[1:]
    cells = [cells[0].removeprefix("# "), *cells[1:]]
    if len(cells) == extent - 1 and len({row[0] for _, row in body}) == len(body):
        return ["", *cells]
    return cells + [""] * (extent - len(cells) == 1)


def _is_comment(cells: list[str], length: int) -> bool:
    first = cells[0]
    return first.startswith(("# ", "##")) or (first[:1] == "#" and len(cells) != length)


def _left_out(row: Row, where: str) -> str:
    start = [cell for cell in row[1] if cell.strip()][:2]
    return f"row {row[0]} ({quoted(start)}), {where}, was left out"


@dataclass(frozen=True)
class _Frame:
    """Where the columns lie in each row."""

    start: int
    end: int
    needed: int
    """A row with fewer cells has lost some, and which ones cannot be told."""
    header: list[str] | None
    notes: list[str]

    @classmethod
    def around(cls, header: list[str] | None, body: list[list[str]], notes: list[str]) -> "_Frame":
        start = min(map(_indent, [*body, header] if header else body))
        end = len(header) if header else _usual(map(len, body))
        needed = _extent(header) if header else _usual(map(_extent, body))
        return cls(start, end, needed, header, notes)

    def rows(self, rows: Iterator[Row], *, ends_file: bool) -> Iterator[Row]:
        """The last few are held back, until it is known whether they end the file."""
        held: deque[Row] = deque()
        probe = max(self.needed - 1, 0)
        last_name = self.header[probe] if self.header and any(map(is_word, self.header)) else None
        for row in rows:
            cells = row[1]
            if "#" in cells[0] and _is_comment(cells, self.end):
                continue
            if len(cells) > probe and cells[probe].strip() == last_name and self._is_header(cells):
                self._note(row, "a repeated header")
                continue
            held.append(row)
            if len(held) > _MOST_FOOTER_ROWS:
                yield self._fitted(held.popleft())
        while ends_file and len(held) > 1 and self._is_footer(held):
            self._note(held.pop(), "below the data")
        yield from map(self._fitted, held)

    def _is_header(self, cells: list[str]) -> bool:
        return tidy_row(cells[: self.needed]) == (self.header or [])[: self.needed]

    def _is_footer(self, rows: deque[Row]) -> bool:
        cells = tidy_row(rows[-1][1])
        at = _indent(cells)
        above = [tidy(row[at]) for _, row in list(rows)[:-1] if at < len(row)]
        if not is_word(cells[at]) or cells[at] in above:
            return False
        if _TOTAL.fullmatch(cells[at]):
            # "average" may be a category, but then the row has a label and is under other words.
            is_sum = "total" in cells[at].lower() or _extent(cells) < self.needed
            return at < self.needed - 1 and (is_sum or not any(map(is_word, above)))
        if _extent(cells) == at + 1:
            return at <= self.start < self.needed - 1
        return (
            not any(map(is_number, cells)) and len(cells) != self.end and any(map(is_number, above))
        )

    def _fitted(self, row: Row) -> Row:
        line, cells = row
        if len(cells) != self.end:
            if len(cells) < self.needed or _extent(cells) > self.end:
                raise Refusal(
                    f"row {line} has {len(cells)} cells, but the table has {self.needed} columns; "
                    "mend the row (a cell that holds the separator needs quotes), or set "
                    "`separator` or `skip_rows`",
                    "file",
                )
            cells = (cells + [""] * self.end)[: self.end]
        if self.start and any(map(str.strip, cells[: self.start])):
            self._note((line, cells[: self.start]), "as far as it lies left of the table")
        return line, cells[self.start :] if self.start else cells

    def _note(self, row: Row, what: str) -> None:
        if len(self.notes) < MOST_NOTES and (note := _left_out(row, what)) not in self.notes:
            self.notes.append(note)
