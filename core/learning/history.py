"""A fit's epochs: passed on as they end, and kept with the model."""

import time
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from core.learning.learner import Epoch
from linsep.codec import Json

HISTORY = "history"
"""The name of its array in a stored model."""
_PAUSE_SECONDS = 0.25
_RECORD = np.dtype([(name, np.float64) for name in Epoch.model_fields])


class History:
    """Each `emit` is a transaction, so epochs that come faster than the pause go out together."""

    def __init__(self, emit: Callable[[Sequence[dict[str, Json]]], None]) -> None:
        self.epochs: list[Epoch] = []
        self._emit, self._sent, self._sent_at = emit, 0, time.monotonic()

    def record(self, epoch: Epoch) -> None:
        self.epochs.append(epoch)
        self.send_if_due()

    def send_if_due(self) -> None:
        if time.monotonic() - self._sent_at >= _PAUSE_SECONDS:
            self.send()

    def send(self) -> None:
        if waiting := self.epochs[self._sent :]:
            self._emit([epoch.model_dump() for epoch in waiting])
            self._sent, self._sent_at = len(self.epochs), time.monotonic()

    def to_array(self) -> NDArray[np.void]:
        """NaN stands for null."""
        return np.array([tuple(vars(epoch).values()) for epoch in self.epochs], _RECORD)


def epochs_from_array(array: NDArray[np.void]) -> list[Epoch]:
    names = array.dtype.names or ()
    return [
        Epoch(**{name: value for name, value in zip(names, row, strict=True) if value == value})
        for row in array.tolist()
    ]
