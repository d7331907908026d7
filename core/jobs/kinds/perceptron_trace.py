"""The `perceptron.trace` job."""

from collections.abc import Sequence
from typing import Any

from pydantic import ConfigDict, Field

from core.base.context import Context, Inputs
from core.base.errors import Refusal
from core.base.values import Output
from core.data.dataset import MAX_CLASSES, Label
from core.data.inline import RawCell
from core.data.source import DatasetSource, describe, load_exact
from core.exact.reader import Exact
from core.jobs.kind import Kind
from core.jobs.rows import RowWriter
from core.learning.perceptron.rule import TraceConventions, TraceStart, Weights
from core.learning.perceptron.trace import (
    Problem,
    Reason,
    Replay,
    Step,
    TraceCycle,
    both_classes,
    listed_classes,
    pose,
    settle,
    starting_weights,
)

_MOST_POINTS = 2000
_MOST_LISTED = 1000
_MOST_REMEMBERED = 20_000_000


class TraceParams(TraceConventions):
    dataset: DatasetSource
    start: TraceStart = TraceStart()
    """Zero by default."""
    classes: list[RawCell] | None = Field(default=None, min_length=2, max_length=MAX_CLASSES)
    """The labels in the order of their vectors; for one vector, the negative and the positive."""


class TraceStep(Output):
    model_config = ConfigDict(serialize_by_alias=True)

    step: int
    in_pass: int = Field(alias="pass")
    """Steps and passes count from 1, rows from 0."""
    row: int
    inputs: list[Exact]
    label: Label | None
    score: Exact | list[Exact]
    predicted: Label | None
    """Null where a zero score counts as a mistake."""
    mistake: bool
    rate: Exact
    weights: list[Exact] | list[list[Exact]]
    """Before or after the step, as `record` says."""
    bias: Exact | list[Exact] | None


class TracePoint(Output):
    inputs: list[Exact]
    label: Label | None


class TraceResult(Output):
    weights: list[Exact] | list[list[Exact]]
    """Without the bias. With a vector for each class, a row for each of `classes`."""
    bias: Exact | list[Exact] | None
    updates: int
    passes: int
    """Those begun, the last clean one included."""
    converged: bool
    """Whether the final weights get every row right."""
    stopped: Reason
    cycle: TraceCycle | None
    misclassified: list[int]
    """The first thousand rows that the final weights get wrong."""
    mistakes_per_pass: list[int]
    step_count: int
    """Shown or not."""
    steps: list[TraceStep]
    steps_truncated: bool
    """If so, the job's rows hold them all."""
    features: list[str]
    classes: list[Label | None]
    points: list[TracePoint] | None
    """The data set, if it is small and has at most three features, for drawing."""
    conventions: TraceConventions


class PerceptronTrace(Kind[TraceParams]):
    """Replays the perceptron rule step by step in exact fractions, under any course's rules."""

    name = "perceptron.trace"
    params = TraceParams
    results = (TraceResult,)
    rows = (TraceStep,)
    slow_lane = "train"
    examples = {
        "Learning AND at rate 0.1": {
            "dataset": {"rows": [[0, 0], [0, 1], [1, 0], [1, 1]], "labels": [0, 0, 0, 1]},
            "rate": "0.1",
        },
        "XOR cycles for ever": {
            "dataset": {"rows": [[0, 0], [0, 1], [1, 0], [1, 1]], "labels": [0, 1, 1, 0]}
        },
    }

    def cost(self, params: TraceParams, inputs: Inputs) -> float:
        data = describe(params.dataset, inputs, "dataset")
        classes, features = listed_classes(data.classes, params.classes), len(data.features)
        conventions = settle(params, classes, data.rows)
        start = starting_weights(params.start, conventions, features, len(classes))
        weights = len(start) * (features + 1)
        pass_length = len(params.order) if isinstance(params.order, list) else data.rows
        steps = min(params.max_steps, params.max_passes * pass_length)
        passes = steps if params.order == "first_misclassified" else steps // pass_length
        if min(passes, params.max_passes) * weights > _MOST_REMEMBERED:
            raise Refusal(
                f"to find cycles, the {weights:,} weights are kept for each pass; "
                f"allow at most {_MOST_REMEMBERED // weights:,} passes",
                "max_passes",
            )
        checks = data.rows * (1 + (steps / 10 if params.stop == "all_correct" else 0))
        per_weight = 4e-5 if params.decay else 6e-6
        return steps * 8e-5 + (steps + checks) * weights * per_weight

    def run(self, params: TraceParams, context: Context) -> TraceResult:
        data = load_exact(params.dataset, context, "dataset", any_classes=True)
        classes = listed_classes(data.classes, params.classes)
        names = both_classes(classes, any(data.positive), params.labels)
        indices = {label: index for index, label in enumerate(names)}
        labels = [indices[label] for label in data.labels]
        problem = pose(data.rows, labels, classes, params, params.start)
        replay = Replay(problem, context.report)
        table = RowWriter[TraceStep](context, 'lower `max_steps`, or set `show` to "mistakes"')
        for step in replay:
            context.report(max(step.number / params.max_steps, step.in_pass / params.max_passes))
            if step.outcome.mistake or params.show == "all":
                table.add(_shown(step, problem, names))
        table.flush()
        wrong = list(replay.misclassified())
        is_small = len(data.rows) <= _MOST_POINTS and len(data.features) <= 3
        points = (
            TracePoint(inputs=row, label=label)
            for row, label in zip(data.rows, data.labels, strict=True)
        )
        return TraceResult(
            **_weights_and_bias(replay.weights, params),
            updates=replay.updates,
            passes=len(replay.mistakes_per_pass),
            converged=not wrong,
            stopped=replay.stopped,
            cycle=replay.cycle,
            misclassified=wrong[:_MOST_LISTED],
            mistakes_per_pass=replay.mistakes_per_pass,
            step_count=replay.steps,
            steps=table.kept,
            steps_truncated=table.truncated,
            features=[feature.name for feature in data.features],
            classes=names,
            points=list(points) if is_small else None,
            conventions=problem.conventions,
        )


def _weights_and_bias(weights: Weights, conventions: TraceConventions) -> dict[str, Any]:
    has_bias = conventions.bias != "none"
    rows = [list(vector[has_bias:]) for vector in weights]
    biases = [vector[0] for vector in weights]
    return {"weights": _unwrapped(rows), "bias": _unwrapped(biases) if has_bias else None}


def _unwrapped(per_vector: Sequence[Any]) -> Any:
    return per_vector[0] if len(per_vector) == 1 else list(per_vector)


def _shown(step: Step, problem: Problem, classes: Sequence[Label | None]) -> TraceStep:
    outcome, conventions = step.outcome, problem.conventions
    weights = outcome.weights if conventions.record == "after" else step.before
    return TraceStep.model_validate(
        {
            "step": step.number,
            "pass": step.in_pass,
            "row": step.row,
            "inputs": problem.rows[step.row],
            "label": classes[problem.labels[step.row]],
            "score": _unwrapped(outcome.scores),
            "predicted": None if outcome.predicted is None else classes[outcome.predicted],
            "mistake": outcome.mistake,
            "rate": step.rate,
        }
        | _weights_and_bias(weights, conventions)
    )


KIND = PerceptronTrace()
