"""Files that a route hands to its job. They travel as checkpoints, a piece at a time."""

from collections.abc import Iterator
from itertools import count
from typing import IO

import numpy as np

from core.base.artifacts import Arrays
from core.base.context import Context

PIECE_BYTES = 4 << 20


def pieces(name: str, file: IO[bytes]) -> Iterator[tuple[str, Arrays]]:
    file.seek(0)
    for number, piece in enumerate(iter(lambda: file.read(PIECE_BYTES), b"")):
        yield f"{name}.{number}", {"bytes": np.frombuffer(piece, np.uint8)}


def read(context: Context, name: str) -> bytes:
    found = []
    for number in count():
        if (piece := context.checkpoint(f"{name}.{number}")) is None:
            break
        found.append(piece["bytes"].data)
    return b"".join(found)
