"""What settles an ambiguous file, and the account of how one was read."""

import codecs
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from core.base.errors import Refusal
from core.base.values import Output
from core.data.cells import quoted
from core.exact.reader import Mark

Format = Literal["csv", "xlsx", "json", "parquet", "arff", "libsvm", "npz", "npy", "idx"]

TYPED_FORMATS = ("xlsx", "json", "parquet")
"""They store numbers, text, and true and false as different things."""
MOST_NOTES = 20
MAX_COLUMNS = 20_000
MOST_BLANK_ROWS = 2_000_000
"""A spreadsheet may save a million below its table."""
LONGEST_CELL = 1 << 17
"""In characters, as in Python's csv module."""
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}


def _separator(given: str) -> str:
    character = {**SEPARATORS, "\\t": "\t"}.get(given, given)
    if len(character) != 1 or character in '"\r\n\0':
        raise ValueError(f"should be one character, or one of {', '.join(SEPARATORS)}")
    return character


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError("should name an encoding, such as utf-8, cp1251 or shift_jis") from None
    return codecs.lookup(name).name.removesuffix("-sig")


class TableOptions(BaseModel):
    """Whatever is left out is found from the file."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    format: Format | None = None
    """`csv` stands for delimited text with any separator."""
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    """For text that is not UTF-8, Windows-1252, or UTF-16 with a byte-order mark."""
    separator: Annotated[str, AfterValidator(_separator)] | None = None
    """One character, or `comma`, `semicolon`, `tab`, `pipe` or `space`."""
    header: bool | None = None
    """Whether the table's first row names its columns."""
    skip_rows: int | None = Field(default=None, ge=0)
    """How many lines stand above the table."""
    sheet: str | None = None
    """The sheet of a workbook, or the array of an `.npz` file, that holds the rows."""
    width: int | None = Field(default=None, ge=1, le=MAX_COLUMNS)
    """The number of features of a libsvm file whose last ones are zero throughout."""


class ReadOptions(TableOptions):
    target: str | None = None
    """The column to learn: its name, or its position from 0. By default the last."""
    ignore: list[str] = []
    """Columns to leave out. Repeat the option, or part the names by commas."""
    keep: list[str] = []
    """Columns to use even if they look like identifiers."""
    categorical: list[str] = []
    """Columns in which each spelling is a category, even if it looks like a number."""
    missing: list[str] | None = None
    """What stands for a missing cell, in place of `?`, `NA`, `null` and the like."""
    decimal: Mark | None = None
    """The decimal mark, which settles whether `1,234` is above one or above a thousand."""
    image: str | None = Field(default=None, pattern=r"^[1-9][0-9]{0,3}x[1-9][0-9]{0,3}(x[1-4])?$")
    """The shape of the image that each row holds, such as `8x8` or `32x32x3`."""


LIST_OPTIONS = ("ignore", "keep", "categorical", "missing")
"""Those that may be given more than once."""


class IgnoredColumn(Output):
    column: str
    reason: str


class Reading(Output):
    """How a file was read."""

    format: Format
    compression: str | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header: bool | None = None
    decimal: Mark | None = None
    ignored: list[IgnoredColumn] = []
    notes: list[str] = []
    """Rows that were left out, and whatever else deserves a look."""


def locate(wanted: str, names: list[str], option: str) -> int:
    """A column by its name, in any case, or by its position from 0 (from -1 at the end)."""
    if wanted in names:
        return names.index(wanted)
    folded = [name.casefold() for name in names]
    if folded.count(key := wanted.strip().casefold()) == 1:
        return folded.index(key)
    if wanted in map(str, range(-len(names), len(names))):
        return int(wanted) % len(names)
    raise Refusal(
        f"there is no column {wanted[:80]!r}; give one of {quoted(names)}, "
        f"or a position from 0 to {len(names) - 1}",
        option,
    )


def locate_all(wanted: list[str], names: list[str], option: str) -> set[int]:
    parts = (part for item in wanted for part in ([item] if item in names else item.split(",")))
    return {locate(part, names, option) for part in parts if part}
