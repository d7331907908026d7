"""Data sets and models as they are stored: a JSON summary and named arrays. No pickle."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from core.errors import Refusal
from linsep.codec import Json

MAX_STORED_BYTES = 500_000_000
"""PostgreSQL sends a value as hexadecimal text, in a message of at most 1 GB."""

Shelf = Literal["dataset", "model"]
Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Artifact:
    summary: dict[str, Json]
    """Small. It is what `GET` shows, and all that a cost estimate may read."""
    arrays: Arrays


@dataclass(frozen=True)
class Packed:
    """An artifact that is ready to store, so that no transaction waits for the packing."""

    summary: dict[str, Json]
    arrays: bytes

    @classmethod
    def of(cls, artifact: Artifact) -> "Packed":
        if (size := sum(array.nbytes for array in artifact.arrays.values())) > MAX_STORED_BYTES:
            raise Refusal(
                f"it would take {size / 1e6:,.0f} MB to store, and the database takes "
                f"{MAX_STORED_BYTES / 1e6:,.0f}; use fewer rows or features"
            )
        return cls(artifact.summary, pack(artifact.arrays))


def pack(arrays: Arrays) -> bytes:
    """The arrays as an `.npz` file."""
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    return file.getvalue()


def unpack(packed: bytes) -> Arrays:
    with np.load(io.BytesIO(packed), allow_pickle=False) as arrays:
        return dict(arrays)
