"""Compressed files, and the bounds on what a file may grow into."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath

from core.base.errors import Refusal
from core.data.cells import quoted
from core.data.files.options import MAX_COLUMNS, Format
from linsep.limits import Limits

ZIP = b"PK\x03\x04"
_STREAMS: dict[bytes, tuple[str, Callable[[io.BytesIO], io.BufferedIOBase]]] = {
    b"\x1f\x8b": ("gzip", gzip.open),
    b"\xfd7zXZ\0": ("xz", lzma.open),
    **{b"BZh%d1AY&SY" % level: ("bzip2", bz2.open) for level in range(1, 10)},
}
_DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_LARGEST_STORED_MB = 500  # PostgreSQL sends a value as hexadecimal text, of at most 1 GB
_PIECE = 1 << 20
_LONGEST_LINE_MB = 4
_WITHOUT_LINES = re.compile(rb"[\0\[{]")
"""Near the start of JSON and of binary formats, which need no line breaks."""


def budget(limits: Limits) -> int:
    """The most bytes of an unpacked file, or of a data set. Learners need room for copies."""
    return min(limits.max_memory_mb << 18, _LARGEST_STORED_MB << 20)


def check_bytes(size: int, limits: Limits, what: str) -> None:
    if size > budget(limits):
        raise Refusal(
            f"{what} would take over {budget(limits) >> 20} MB, the limit for a data set "
            f"(a quarter of LINSEP_MAX_MEMORY_MB, up to {_LARGEST_STORED_MB}); upload a part of it",
            "file",
        )


def check_shape(rows: int, columns: int, limits: Limits, cell_bytes: int = 8) -> None:
    if columns > MAX_COLUMNS:
        raise Refusal(f"has {columns:,} columns, and the limit is {MAX_COLUMNS:,}", "file")
    check_bytes(rows * columns * cell_bytes, limits, f"{rows:,} rows of {columns:,} columns")


def check_lines(text: bytes) -> None:
    """A line is split into cells all at once, which takes many times its size."""
    step = _LONGEST_LINE_MB << 20
    for end in range(step, len(text) + 1, step):
        if text.find(b"\n", end - step, end) < 0 and text.find(b"\r", end - step, end) < 0:
            message = f"has a line of over {_LONGEST_LINE_MB} MB; put each row on a line of its own"
            raise Refusal(message, "file")


@contextmanager
def undamaged(what: str, *errors: type[Exception]) -> Iterator[None]:
    """Turns what a library raises for a broken file into a refusal."""
    expected = _DAMAGE + errors
    try:
        yield
    except expected as error:
        cause = str(error)[:200] or type(error).__name__
        raise Refusal(f"cannot be read as {what} ({cause}); save it again", "file") from None


def members(data: bytes) -> dict[str, int]:
    """The files in a zip archive with their sizes, less those that macOS adds."""
    with undamaged("a zip archive", ValueError), zipfile.ZipFile(io.BytesIO(data)) as archive:
        sizes = {m.filename: m.file_size for m in archive.infolist() if not m.is_dir()}
    return {name: size for name, size in sizes.items() if PurePosixPath(name).name[:1] != "."}


def pieces(data: bytes, names: list[str], limits: Limits) -> Iterator[bytes]:
    """These members of a zip archive, unpacked a little at a time."""
    with undamaged("a zip archive", ValueError), zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()), limits, "unpacked, it")
        for name in names:
            with archive.open(name) as member:
                yield from iter(lambda: member.read(_PIECE), b"")


def unpacked(data: bytes, limits: Limits) -> tuple[bytes, str | None]:
    """The content, and the compression that it came in. Workbooks and `.npz` stay as they are."""
    for magic, (compression, opened) in _STREAMS.items():
        if data.startswith(magic):
            with undamaged(compression), opened(io.BytesIO(data)) as stream:
                return _joined(iter(lambda: stream.read(_PIECE), b""), limits), compression
    if not data.startswith(ZIP) or zip_format(names := list(members(data))):
        return data, None
    if len(names) != 1:
        raise Refusal(
            f"is an archive of {len(names)} files ({quoted(names)}); upload one table, "
            "and save a spreadsheet as .xlsx or CSV",
            "file",
        )
    return _joined(pieces(data, names, limits), limits), "zip"


def _joined(parts: Iterator[bytes], limits: Limits) -> bytes:
    """Stops as soon as the content is too large, or starts with a line that is."""
    plain = io.BytesIO()
    for number, part in enumerate(parts, 1):
        plain.write(part)
        check_bytes(plain.tell(), limits, "unpacked, it")
        if number == _LONGEST_LINE_MB and not _WITHOUT_LINES.search(
            start := plain.getvalue(), 0, 1000
        ):
            check_lines(start)
    return plain.getvalue()


def zip_format(names: Collection[str]) -> Format | None:
    if "xl/workbook.xml" in names:
        return "xlsx"
    return "npz" if names and all(name.endswith(".npy") for name in names) else None
