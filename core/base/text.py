"""Bytes as text, and text as lines."""

import codecs
import io
from collections.abc import Iterator

import charset_normalizer

from core.base.errors import Refusal

# Left to guess freely, the library takes short Western text for Central European.
_USUAL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_PIECE = 1 << 18


def decoded(data: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The text without its byte-order mark, and the name of its encoding."""
    # A table is no prose to judge a language by: with no sample, valid UTF-8 is always UTF-8.
    match = charset_normalizer.from_bytes(
        data,
        steps=1,
        chunk_size=0,
        cp_isolation=[encoding] if encoding else _USUAL_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in str(match):
        expected = encoding or "UTF-8, Windows-1252, or UTF-16 with a byte-order mark"
        raise Refusal(
            f"holds NUL bytes or is not text in {expected}; save it as CSV in UTF-8, "
            "or for a data set give its `encoding`",
            "file",
        )
    return str(match).lstrip("\ufeff").rstrip("\x1a"), codecs.lookup(match.encoding).name


def lines_of(text: str) -> Iterator[str]:
    """Ended by any system's line break. In pieces, as StringIO takes four bytes a character."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _PIECE) + 1 or len(text)
        yield from io.StringIO(text[start:end], newline=None)
        start = end
