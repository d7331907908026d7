"""A data set's first rows in the user's terms, to show how a file was read."""

import math

from core.data.dataset import Dataset, Feature
from core.data.target import Label, plain

_ROWS = 3
_WIDEST = 100


def preview(dataset: Dataset) -> list[list[Label | None]]:
    if len(dataset.features) > _WIDEST:
        return []
    top = dataset.take(slice(_ROWS))
    return [
        [*map(_cell, top.features, row), label]
        for row, label in zip(top.values.tolist(), top.target.labels(), strict=True)
    ]


def _cell(feature: Feature, value: float) -> Label | None:
    if math.isnan(value):
        return None
    return plain(float(value)) if feature.categories is None else feature.categories[int(value)]
