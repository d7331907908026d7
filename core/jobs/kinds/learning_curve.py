"""The `learning_curve` job."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from core.base.context import Context, Inputs
from core.base.errors import Refusal
from core.base.values import Output
from core.data import source
from core.data.builtin import BuiltIn
from core.jobs.kind import Kind
from core.learning.curves import Curve, Draw, fresh_trials, table_trials
from core.learning.learner import Session, Task
from core.learning.pipeline import (
    USUAL_TEST_FRACTION,
    AnyLearner,
    LearningParams,
    Pipeline,
    load_examples,
    load_test,
    pipeline_for,
)
from core.learning.splits import RawExamples, part_size
from core.learning.targets import TargetEncoder

MAX_POINTS = 1_000_000
_SLIDE_SIZES = list(range(10, 101, 10))
_USUAL_FRESH_ROWS = 500
_FIT_OVERHEAD_SECONDS = 1e-4

Size = Annotated[int, Field(ge=1, le=100_000_000)]


class LearningCurveParams(LearningParams):
    models: list[AnyLearner] = Field(
        [{"type": "perceptron"}, {"type": "tree"}],
        min_length=1,
        max_length=20,
        validate_default=True,
    )
    sizes: list[Size] | None = Field(None, min_length=1, max_length=1000)
    """Numbers of training rows. By default 10, 20, … 100 for a built-in problem, and otherwise ten
    steps up to all that the test rows leave."""
    trials: int = Field(20, ge=1, le=100_000)
    """Each has its own random rows."""
    test_size: Size | None = None
    """Rows to test on in each trial, instead of `test_fraction`. A built-in problem draws them
    afresh: 500 by default."""


class ModelCurve(Output):
    """The lists run with `sizes`. The spread is over the trials."""

    model: str
    settings: dict[str, Any]
    sizes: list[int]
    mean_accuracy: list[float] | None = None
    std_accuracy: list[float] | None = None
    min_accuracy: list[float] | None = None
    max_accuracy: list[float] | None = None
    mean_rmse: list[float] | None = None
    """For regression, in place of accuracy."""
    std_rmse: list[float] | None = None


class LearningCurveResult(Output):
    task: Task
    trials: int
    test_rows: int
    curves: list[ModelCurve]
    """In the order of `models`."""


@dataclass(frozen=True)
class _Study:
    pipelines: list[Pipeline]
    sizes: list[int]
    test_rows: int
    loaded_rows: int
    problem: BuiltIn | None
    """Where fresh rows come from, if they are not taken from a table."""

    def spare_memory(self, pipeline: Pipeline, inputs: Inputs) -> int:
        rows = {"loaded": self.loaded_rows, "train": max(self.sizes), "test": self.test_rows}
        return pipeline.spare_memory(inputs.limits, **rows)

    def seconds(self, pipeline: Pipeline) -> list[float]:
        """Of one trial, at each size."""
        return [
            _FIT_OVERHEAD_SECONDS + one.fit_seconds + one.predict_seconds * self.test_rows
            for one in map(pipeline.estimate, self.sizes)
        ]


class LearningCurve(Kind[LearningCurveParams]):
    """Measures how models' test accuracy grows with the number of training rows."""

    name = "learning_curve"
    params = LearningCurveParams
    results = (LearningCurveResult,)
    slow_lane = "train"
    examples = {
        "Majority of 11: easy for a perceptron, hopeless for a tree": {"dataset": "majority-11"},
        "The restaurant: easy for a tree, beyond a perceptron": {"dataset": "restaurant"},
    }

    def cost(self, params: LearningCurveParams, inputs: Inputs) -> float:
        study = _study(params, inputs)
        for pipeline in study.pipelines:
            study.spare_memory(pipeline, inputs)
        return params.trials * sum(sum(study.seconds(pipeline)) for pipeline in study.pipelines)

    def run(self, params: LearningCurveParams, context: Context) -> LearningCurveResult:
        study = _study(params, context)
        target_encoder, kinds, draw = _rows(params, study, context)
        curves = [
            Curve(pipeline.knowing(target_encoder), target_encoder, study.sizes, kinds)
            for pipeline in study.pipelines
        ]
        memory = [study.spare_memory(curve.pipeline, context) for curve in curves]
        seconds = [study.seconds(curve.pipeline) for curve in curves]
        total, done, current = params.trials * sum(map(sum, seconds)), 0.0, 0.0

        def report(progress: float | None = None, /) -> None:
            nonlocal current
            current = max(current, (progress or 0) * weight)
            context.report(min((done + current) / total, 1))

        scores = np.empty((len(curves), params.trials, len(study.sizes)))
        random = np.random.default_rng(params.seed)
        for number in range(params.trials):
            trial, seed = draw(random), int(random.integers(2**62))
            for index, curve in enumerate(curves):
                points = curve.scores(trial, Session(seed, context.threads, memory[index], report))
                for point, weight in enumerate(seconds[index]):
                    scores[index, number, point] = next(points)
                    done, current = done + weight, 0.0
                    context.report()
        return LearningCurveResult(
            task=target_encoder.task,
            trials=params.trials,
            test_rows=study.test_rows,
            curves=[_summary(*pair, study.sizes) for pair in zip(curves, scores, strict=True)],
        )


def _study(params: LearningCurveParams, inputs: Inputs) -> _Study:
    problem = source.built_in(params.dataset, "dataset")
    if params.extra_targets or params.task == "regression":
        problem = None
    data = source.describe(params.dataset, inputs, "dataset", sampled=problem is not None)
    pipelines = [pipeline_for(m, f"models[{i}]", params, data) for i, m in enumerate(params.models)]
    given = params.given_test_rows(data, inputs)
    if params.test_size and (given or params.test_fraction):
        raise Refusal("give one of `test`, `test_fraction` and `test_size`", "test_size")
    if problem:
        if params.test_fraction:
            message = "a built-in problem draws fresh test rows; give their number as `test_size`"
            raise Refusal(message, "test_fraction")
        sizes = params.sizes or _SLIDE_SIZES
        test_rows = given or params.test_size or _USUAL_FRESH_ROWS
        loaded = max(sizes) + test_rows
    else:
        fraction = USUAL_TEST_FRACTION if params.test_fraction is None else params.test_fraction
        test_rows, loaded = given or params.test_size or part_size(data.rows, fraction), data.rows
        if not test_rows or (not given and test_rows >= data.rows):
            message = f"a curve needs some of the {data.rows} rows to test on, and some to train on"
            raise Refusal(message, "test_size" if params.test_size else "test_fraction")
        sizes = _sizes_within(params.sizes, data.rows, 0 if given else test_rows)
    if (points := len(pipelines) * len(sizes) * params.trials) > MAX_POINTS:
        message = f"this is {points:,} fits, and a job may have {MAX_POINTS:,}; ask for fewer"
        raise Refusal(message, "trials")
    return _Study(pipelines, sizes, test_rows, loaded, problem)


def _sizes_within(sizes: list[int] | None, rows: int, held: int) -> list[int]:
    most = rows - held
    for index, size in enumerate(sizes or ()):
        if size > most:
            message = f"is more than the {most} rows that are left once {held} are kept for testing"
            raise Refusal(message, f"sizes[{index}]")
    return sizes or sorted({-(-most * step // 10) for step in range(1, 11)})


def _rows(
    params: LearningCurveParams, study: _Study, context: Context
) -> tuple[TargetEncoder, list[RawExamples], Draw]:
    """The targets' encoder, tables that show every value of a feature, and how to draw a trial."""
    most, problem = max(study.sizes), study.problem
    if problem is None:
        target_encoder, table, test, _ = load_examples(
            params, study.pipelines[0].shape.task, context
        )
        draw = table_trials(table, test, most, study.test_rows)
    else:
        levels = np.array(problem.levels)
        variety = problem.labelled(np.arange(levels.max())[:, None] % levels)
        target_encoder = TargetEncoder("classification", (problem.target,), (problem.classes,))
        table = RawExamples(variety.values, variety.target.codes)
        test, _ = load_test(params, variety, target_encoder, context)
        draw = fresh_trials(problem, test, most, study.test_rows)
    return target_encoder, [table, test] if test else [table], draw


def _summary(curve: Curve, scores: NDArray[np.float64], sizes: list[int]) -> ModelCurve:
    learner = curve.pipeline.learner
    mean, spread = scores.mean(axis=0), scores.std(axis=0, ddof=min(1, len(scores) - 1))
    figures = {"mean_rmse": mean, "std_rmse": spread}
    if curve.target_encoder.task != "regression":
        ends = {"min_accuracy": scores.min(axis=0), "max_accuracy": scores.max(axis=0)}
        figures = {"mean_accuracy": mean, "std_accuracy": spread, **ends}
    lists = {name: figure.tolist() for name, figure in figures.items()}
    return ModelCurve(model=learner.type, settings=learner.model_dump(), sizes=sizes, **lists)


KIND = LearningCurve()
