"""How `train` and `compare` divide a data set into rows to train and to test on."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import Field

from core.base.artifacts import Artifact
from core.base.context import Context, Inputs, Report
from core.data import source
from core.learning.folds import Folds
from core.learning.learner import Session, Task
from core.learning.model import SEEN, Model
from core.learning.pipeline import USUAL_TEST_FRACTION, LearningParams, Pipeline, load_examples
from core.learning.resuming import resumed_examples, unseen_split
from core.learning.splits import RawExamples, hold_out, part_size
from core.learning.targets import TargetEncoder
from linsep.codec import Json

_FEWEST_ROWS_TO_SPLIT = 30


class TrainingParams(LearningParams):
    test_fraction: float | None = Field(None, ge=0, lt=1)
    """The share of `dataset` to test on, with each class in proportion; 0 trains on all of it.
    By default 0.2, or 0 if there are fewer than 30 rows."""

    def fraction(self, rows: int) -> float:
        if self.test is not None or self.test_fraction is not None:
            return self.test_fraction or 0
        return USUAL_TEST_FRACTION if rows >= _FEWEST_ROWS_TO_SPLIT else 0

    def sizes(self, inputs: Inputs) -> tuple[int, int]:
        """About how many rows there are to train and to test on."""
        data = source.describe(self.dataset, inputs, "dataset")
        held = part_size(data.rows, self.fraction(data.rows))
        return data.rows - held, held or self.given_test_rows(data, inputs)


@dataclass(frozen=True)
class Split:
    target_encoder: TargetEncoder
    train: RawExamples
    test: RawExamples | None
    tested_classes: TargetEncoder
    """The encoder, with any classes that only the test set has."""
    start: tuple[Artifact, Model] | None = None
    """The model to go on from."""

    def spare_memory(self, pipeline: Pipeline, context: Context) -> int:
        sizes = {"train": len(self.train), "test": len(self.test or ())}
        return pipeline.spare_memory(context.limits, loaded=pipeline.shape.rows, **sizes)

    def fold_scores(
        self,
        pipelines: Sequence[Pipeline],
        folds: int,
        fits: range,
        seed: int,
        context: Context,
        report: Report,
    ) -> list[dict[str, Json]]:
        pipelines = [each.knowing(self.target_encoder) for each in pipelines]
        memory = min(self.spare_memory(each, context) for each in pipelines)
        session = Session(seed, context.threads, memory, report)
        return Folds(pipelines, self.target_encoder, self.train, folds).scores(fits, session)


def split_examples(
    params: TrainingParams, task: Task, context: Context, *, copies: bool = True
) -> Split:
    """The rows to train and to test on, as the seed says. `copies` keeps copies together."""
    target_encoder, table, test, seen = load_examples(params, task, context)
    held = part_size(len(table), params.fraction(len(table)))
    table = table.with_copies() if copies else table
    return Split(target_encoder, *hold_out(table, test, held, params.seed), seen)


def resumed_split(params: TrainingParams, model_id: str, context: Context) -> Split:
    """No row that the stored model has learnt is picked for testing."""
    stored = context.load("model", model_id)
    model = Model.from_artifact(stored)
    table, test, seen = resumed_examples(stored, model, params, context)
    table, fraction = table.with_copies(), params.fraction(len(table))
    # An older model has no record of its rows, so only the user can say that these are new.
    if fraction and (SEEN in stored.arrays or params.test_fraction):
        table, test = unseen_split(stored, table, fraction, params.seed)
    return Split(model.target_encoder, table, test, seen, (stored, model))
