"""Data sets and models as they are stored: a JSON summary and named arrays. No pickle."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import zstandard
from numpy.lib.format import read_array, write_array
from numpy.typing import NDArray

from core.base.errors import Refusal
from linsep.codec import Json

MAX_STORED_BYTES = 500_000_000
"""PostgreSQL sends a value as hexadecimal text, in a message of at most 1 GB."""
_FAST_LEVEL = -5

ArtifactType = Literal["dataset", "model"]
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
        if len(arrays := pack(artifact.arrays)) > MAX_STORED_BYTES:
            raise Refusal(
                f"it would take {len(arrays) / 1e6:,.0f} MB to store, and the database takes "
                f"{MAX_STORED_BYTES / 1e6:,.0f}; use fewer rows or features"
            )
        return cls(artifact.summary, arrays)


def pack(arrays: Arrays) -> bytes:
    """One Zstandard frame of `.npy` files: the arrays' names, and then each array.

    Images are mostly background, and squeezing it out is quicker than committing it.
    """
    file = io.BytesIO()
    compressor = zstandard.ZstdCompressor(level=_FAST_LEVEL, write_checksum=True)
    with compressor.stream_writer(file, closefd=False) as stream:
        for array in (np.array(list(arrays), np.str_), *arrays.values()):
            write_array(stream, array, allow_pickle=False)
    return file.getvalue()


def unpack(packed: bytes) -> Arrays:
    with zstandard.ZstdDecompressor().stream_reader(packed) as stream:
        names = read_array(stream, allow_pickle=False).tolist()
        arrays = {name: read_array(stream, allow_pickle=False) for name in names}
        stream.read()  # the checksum comes last
    return arrays
