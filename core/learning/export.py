"""A stored model's weights, for use outside linsep."""

import io

import numpy as np

from core.base.artifacts import Arrays, Artifact
from core.learning.model import RECORDS, stored_pipeline


def weights(model: Artifact) -> Arrays:
    """The learner's arrays and the encoder's."""
    return {name: array for name, array in model.arrays.items() if name not in RECORDS}


def input_names(model: Artifact) -> list[str]:
    return stored_pipeline(model.summary).layout.names()


def weights_file(model: Artifact) -> bytes:
    """An `.npz` file of the weights, with the `inputs` and `classes` as text."""
    names = {"inputs": input_names(model), "classes": model.summary["classes"]}
    texts = {name: np.array(list(map(str, items)), np.str_) for name, items in names.items()}
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **texts, **weights(model))
    return file.getvalue()
