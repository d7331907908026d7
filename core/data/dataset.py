"""A data set as every learner sees it, and its stored form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.base.artifacts import Artifact
from core.data.target import Rows, Target
from linsep.codec import Json

MAX_EXACT_CELLS = 2_000_000

Values = NDArray[Any]
"""Rows × features, C-ordered. float64, with NaN for a missing cell and 0, 1, … for a category;
or uint8 for pixels, which are never missing."""


@dataclass(frozen=True)
class Feature:
    name: str
    categories: tuple[str, ...] | None = None
    """None for a number. Otherwise a cell holds its category's position in this tuple."""


def features_to_json(features: Sequence[Feature]) -> dict[str, Json]:
    """The `features` and `categories` of a summary, be it a data set's or a model's."""
    return {
        "features": [feature.name for feature in features],
        "categories": {f.name: list(f.categories) for f in features if f.categories is not None},
    }


def features_from_json(summary: Mapping[str, Json]) -> tuple[Feature, ...]:
    categories = {name: tuple(known) for name, known in summary["categories"].items()}
    return tuple(Feature(name, categories.get(name)) for name in summary["features"])


def numbered_features(count: int) -> tuple[Feature, ...]:
    return tuple(Feature(f"x{number}") for number in range(1, count + 1))


@dataclass(frozen=True, eq=False)
class Dataset:
    features: tuple[Feature, ...]
    values: Values
    target: Target
    image_shape: tuple[int, ...] | None = None
    """(height, width) or (height, width, channels), if each row is a flattened image."""
    integer_coded: bool = False
    """Whether a learner that needs numbers takes the codes as they are, unless told to one-hot."""
    long_cells: Mapping[int, str] | None = field(default_factory=dict)
    """By flat position, the cells that differ from their double's shortest decimal form.
    None if they were not kept."""

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Rows) -> "Dataset":
        """These rows, by indices, mask or slice. Features and classes stay whole."""
        return replace(
            self, values=self.values[rows], target=self.target.take(rows), long_cells=None
        )

    def summary(self) -> dict[str, Json]:
        has_gaps = self.values.dtype.kind == "f"
        return {
            "rows": len(self),
            **features_to_json(self.features),
            "target": self.target.name,
            "classes": list(self.target.classes),
            "class_counts": self.target.counts().tolist(),
            "numeric_target": self.target.numbers is not None,
            "missing_cells": int(np.count_nonzero(np.isnan(self.values))) if has_gaps else 0,
            "image_shape": list(self.image_shape) if self.image_shape else None,
        }

    def to_artifact(self) -> Artifact:
        arrays = {"values": self.values, **self.target.arrays()}
        if self.long_cells is not None:
            arrays["long_at"] = np.fromiter(self.long_cells, np.int64)
            text = "\n".join(self.long_cells.values())
            arrays["long_text"] = np.frombuffer(text.encode(), np.uint8)
        return Artifact(self.summary(), arrays)

    @classmethod
    def from_artifact(cls, artifact: Artifact, *, exact: bool = False) -> "Dataset":
        """Only `exact` unpacks the long cells, which learners do not need."""
        summary, arrays = artifact.summary, artifact.arrays
        long_cells = None
        if exact and "long_at" in arrays:
            texts = arrays["long_text"].tobytes().decode().splitlines()
            long_cells = dict(zip(arrays["long_at"].tolist(), texts, strict=True))
        return cls(
            features_from_json(summary),
            arrays["values"],
            Target.restore(summary["target"], summary["classes"], arrays),
            tuple(summary["image_shape"]) if summary["image_shape"] else None,
            long_cells=long_cells,
        )
