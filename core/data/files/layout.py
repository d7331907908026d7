"""Finds the table and its header on a page, among titles, blank rows, comments and totals."""

import re
from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import filterfalse, islice, pairwise, zip_longest

from core.base.errors import Refusal
from core.data.cells import is_gap_among_numbers, is_number, number_in, quoted, tidy
from core.data.dataset import Feature
from core.data.files.options import MAX_COLUMNS, MOST_BLANK_ROWS, MOST_NOTES, Reading, TableOptions
from core.data.files.table import (
    Row,
    RowReader,
    Sections,
    SectionText,
    Table,
    distinct_names,
    tidy_row,
)

_SAMPLE_ROWS = 300
_SAMPLE_CELLS = 10_000
_FEWEST_SAMPLE_ROWS = 20
_MOST_FOOTER_ROWS = 8
_MOST_TITLES = 200
_MOST_HEADINGS = 3
_ROWS_FOR_TYPES = 12
_UNIT = re.compile(r"[(\[].*[)\]]|-?|[a-zµ°%/²³$€]{1,3}")
_TOTAL = re.compile(
    r"((grand |sub)?totals?|sum|summe|gesamt|average|mean|median)\b:?", re.IGNORECASE
)


def find_table(
    page: RowReader,
    reading: Reading,
    options: TableOptions,
    known: Collection[str] = (),
    sections: Sections | None = None,
    features: Sequence[Feature] = (),
) -> Table:
    """`known` are column names that the user expects, in lower case. With a model's `features`,
    the rows are to be predicted, and none that may be data is left out."""
    # A row of nothing is a row in JSON, and so it is if nothing means "no" in every column.
    blanks = bool(features) and (reading.format == "json" or all(f.is_tick for f in features))
    top = (options.skip_rows or 0) + 1
    sample = _sample(_filled(page(), top))
    titles = _count_titles([cells for _, cells in sample]) if options.skip_rows is None else 0
    header, body = _split(sample[titles:], options.header, known)
    if not body:
        raise Refusal("has a header but no rows of data", "file")
    names, notes = _header_cells(header[1], body) if header else None, reading.notes.copy()
    margins = _Margins.around(names, [cells for _, cells in body], notes, features)
    start = header[0] + 1 if header else top
    first_line = next(
        line
        for line, cells in sample
        if line == body[0][0]
        or (line >= start and margins.may_be_data(cells) and margins.holds_values(cells))
    )
    above = [row for row in sample if row[0] < first_line and row != header][:MOST_NOTES]
    notes += [_left_out(row, "above the data") for row in above]
    if blanks and not any(line >= start for line, _ in above):
        first_line = start

    def rows() -> Iterator[Row]:
        return margins.rows(_filled(page(), first_line, blanks), ends_file=True)

    def fitted_sections() -> Iterator[tuple[Iterator[Row], SectionText | None]]:
        for part, section in sections() if sections else [(page(), None)]:
            is_body = section and section.first_line > first_line and not margins.start
            fitted = margins.rows(_filled(part, first_line, blanks), ends_file=section is None)
            yield fitted, section if is_body else None

    shown = (names or [""] * margins.end)[margins.start : margins.end]
    reading = reading.model_copy(update={"header": header is not None, "notes": notes})
    unnamed = frozenset(at for at, name in enumerate(shown) if not name)
    return Table(distinct_names(shown), rows, reading, unnamed, sections=fitted_sections)


def _filled(rows: Iterator[Row], first_line: int, blanks: bool = False) -> Iterator[Row]:
    empty = 0
    for row in rows:
        if row[0] < first_line:
            continue
        if any(map(tidy, row[1])) or (blanks and row[1]):
            yield row
        elif (empty := empty + 1) > MOST_BLANK_ROWS:
            raise Refusal(f"has over {MOST_BLANK_ROWS:,} blank rows; remove them", "file")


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
    if extent <= reach <= length or not _is_word(cells[at]):
        return False
    is_value = any(other[at : at + 1] == [cells[at]] for other in below)
    # A row of data may end in gaps. R leaves out one name, and people do too.
    may_belong = reach > length or (
        reach > at + 1 and (reach == extent - 1 or len(cells) == length)
    )
    return not is_value and not (may_belong and _TopRows(below).holds_only_data())


def _split(
    rows: list[Row], has_header: bool | None, known: Collection[str]
) -> tuple[Row | None, list[Row]]:
    rows = rows[:1] + [row for row in rows[1:] if not _is_comment(row[1], len(rows[0][1]))]
    if has_header is False:
        return None, rows
    first = rows[0][1]
    # A header may come again further down, where files were joined.
    others = [cells for _, cells in rows[1:] if cells != first]
    top = _TopRows([_header_cells(first, rows[1:] or rows), *others])
    if headings := top.headings():
        return rows[top.names_row(headings)], rows[headings:]
    if len(others) < len(rows) - 1:
        top = _TopRows([top.rows[0], *(cells for _, cells in rows[1:])])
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
class _Margins:
    """Where the columns lie in each row."""

    start: int
    end: int
    needed: int
    """A row with fewer cells has lost some, and which ones cannot be told."""
    header: list[str] | None
    notes: list[str]
    categories: frozenset[str]
    free: frozenset[int]
    """For rows to predict: the model's categories, and the columns that it has no use for."""

    @classmethod
    def around(
        cls,
        header: list[str] | None,
        body: list[list[str]],
        notes: list[str],
        features: Sequence[Feature],
    ) -> "_Margins":
        # Without a header, a model's first feature may have only gaps.
        is_exact = not header and _usual(map(len, body)) == len(features)
        start = 0 if is_exact else min(map(_indent, [*body, header] if header else body))
        end = len(header) if header else _usual(map(len, body))
        needed = _extent(header) if header else _usual(map(_extent, body))
        used = {feature.name.casefold() for feature in features}
        free: set[int] = set()
        if header and not used.isdisjoint(map(str.casefold, header)):
            free = {at for at, name in enumerate(header) if name.casefold() not in used}
        elif features and end - start > len(features):
            free = set(range(end)).difference(_TopRows(body).numeric)
        categories = frozenset(name for feature in features for name in feature.categories or ())
        return cls(start, end, needed, header, notes, categories, frozenset(free))

    def may_be_data(self, cells: list[str]) -> bool:
        """Whether what looks like a title, total or comment starts as a row to predict can."""
        at = _indent(cells)
        if _is_comment(cells, self.end) and len(cells) != self.end:
            return False
        is_name = at in self.free and any(map(str.isalnum, cells[at]))
        return is_name or tidy(cells[at]) in self.categories

    def holds_values(self, cells: list[str]) -> bool:
        """Whether a row to predict may be data throughout, as a row of units is not."""
        used = (cell for at, cell in enumerate(cells) if at not in self.free)
        return all(cell in self.categories or not _is_word(cell) for cell in used)

    def rows(self, rows: Iterator[Row], *, ends_file: bool) -> Iterator[Row]:
        """The last few are held back, until it is known whether they end the file."""
        held: deque[Row] = deque()
        probe = max(self.needed - 1, 0)
        last_name = self.header[probe] if self.header and any(map(_is_word, self.header)) else None
        for row in rows:
            cells = row[1]
            if "#" in cells[0] and _is_comment(cells, self.end) and not self.may_be_data(cells):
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
        if not _is_word(cells[at]) or cells[at] in above or self.may_be_data(cells):
            return False
        if _TOTAL.fullmatch(cells[at]):
            # "average" may be a category, but then the row has a label and is under other words.
            is_sum = "total" in cells[at].lower() or _extent(cells) < self.needed
            return at < self.needed - 1 and (is_sum or not any(map(_is_word, above)))
        if _extent(cells) == at + 1:
            return at <= self.start < self.needed - 1
        return (
            not any(map(is_number, cells)) and len(cells) != self.end and any(map(is_number, above))
        )

    def _fitted(self, row: Row) -> Row:
        line, cells = row
        if len(cells) != self.end:
            is_name_alone = _extent(cells) == 1 and self.may_be_data(cells)
            if (len(cells) < self.needed and not is_name_alone) or _extent(cells) > self.end:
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


def _is_word(cell: str) -> bool:
    return not is_gap_among_numbers(cell) and not is_number(cell)


class _TopRows:
    """The first rows of a table, and which of them name its columns. Sequence[str] are tidy."""

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        self.rows = rows
        self.columns = list(zip_longest(*rows, fillvalue=""))
        self.numeric = [at for at, column in enumerate(self.columns) if _is_numeric(column[1:])]

    def holds_only_data(self) -> bool:
        return bool(self.numeric) and not self.headings()

    def headings(self) -> int:
        """How many rows have words where numbers follow: names, and perhaps groups or units."""
        count = 0
        while count < min(_MOST_HEADINGS, len(self.rows) - 1) and self._is_wordy(count):
            count += 1
        return count

    def _is_wordy(self, row: int) -> bool:
        cells = [self.columns[at][row] for at in self.numeric]
        words, numbers = sum(map(_is_word, cells)), sum(map(is_number, cells))
        if row == 0:
            return words > numbers
        # Below the names, one word alone is more likely a bad cell.
        return not numbers and (words > 1 or (words == 1 and not self._recurs(row)))

    def _recurs(self, row: int) -> bool:
        """Whether a word of this row is also a value further down its column."""
        return any(
            _is_word(cells[row]) and cells[row] in cells[row + 1 :] for cells in self.columns
        )

    def names_row(self, headings: int) -> int:
        """Of several headings, the one with the most different names. The last if they tie."""

        def merit(row: int) -> tuple[bool, int, int]:
            cells = self.rows[row]
            return not all(map(_UNIT.fullmatch, cells)) or row == 0, len(set(cells) - {""}), row

        return max(range(headings), key=merit)

    def has_header(self, line: int, known: Collection[str]) -> bool:
        """`known` are names that the user expects. Raises `Refusal` if it cannot be told."""
        first = self.rows[0]
        if self.headings() or any(_is_word(cell) and cell.casefold() in known for cell in first):
            return True
        if len(self.rows) == 1:
            return all(map(_is_word, filter(None, first))) and not known
        verdict = self._by_numbers() if self.numeric else self._by_words()
        if verdict is None:
            raise Refusal(
                f"row {line} ({quoted(first)}) may name the columns or be data; "
                "set header=true or header=false",
                "header",
            )
        return verdict

    def _by_numbers(self) -> bool | None:
        """Columns may be named by numbers that rise: 0, 1, 2, or years, or wavelengths."""
        tops = [self.columns[at][0] for at in self.numeric]
        numbers = [number for cell in tops if (number := number_in(cell)) is not None]
        rising = len(numbers) > 1 and all(a < b for a, b in pairwise(numbers))
        whole = all(cell.isdigit() for cell in tops if is_number(cell))
        if any(map(_is_word, tops)):
            return (rising and whole) or (False if self._recurs(0) else None)
        if not rising or self._recurs(0):
            return False
        counting = whole and numbers == [numbers[0] + step for step in range(len(numbers))]
        if counting and numbers[0] == 0 and len(numbers) > 2:
            return self._stands_out(numbers)
        if self._has_new_word() and len(self.rows) > _ROWS_FOR_TYPES:
            return True if whole else None if len(numbers) > 2 else False
        return counting and len(numbers) > 2 and self._stands_out(numbers) is True

    def _stands_out(self, numbers: Sequence[float]) -> bool | None:
        """Whether a row 0, 1, 2, … is unlike those below it."""
        strange = 0
        for at, top in zip(self.numeric[-len(numbers) :], numbers, strict=True):
            below = [n for cell in self.columns[at][1:] if (n := number_in(cell)) is not None]
            fractional = all(not cell.isdigit() for cell in self.columns[at][1:])
            strange += fractional or not min(below, default=0) <= top <= max(below, default=0)
        if 2 * strange > len(numbers) and len(self.rows) > _ROWS_FOR_TYPES:
            return True
        return None if strange and (numbers[0] == 0 or len(numbers) > 3) else False

    def _has_new_word(self) -> bool:
        """Whether a column of repeated values is topped by a word that is not one of them."""
        return any(
            _is_word(top) and top not in below and 2 * len(set(below)) <= len(below)
            for top, *below in self.columns
        )

    def _by_words(self) -> bool | None:
        """Names differ from each other, and do not come again in their columns."""
        recurring = sum(top in below for top, *below in self.columns if top)
        if recurring:
            return False if 2 * recurring >= len(self.columns) or self._repeats() else None
        is_plausible = not self._repeats() and not any(map(is_number, self.rows[0]))
        has_evidence = any(len(set(below)) < len(below) for _, *below in self.columns)
        return True if is_plausible and has_evidence else None

    def _repeats(self) -> bool:
        filled = [cell for cell in self.rows[0] if cell]
        return len(set(filled)) < len(filled)


def _is_numeric(column: Sequence[str]) -> bool:
    filled = list(filter(None, column))
    spread = list(filterfalse(is_gap_among_numbers, filled[:: len(filled) // _ROWS_FOR_TYPES + 1]))
    spread = spread or list(filterfalse(is_gap_among_numbers, filled))
    return 2 * sum(map(is_number, spread)) >= max(len(spread), 1)
