"""Those plots of `train` that load the stored model, and perhaps its rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import isqrt
from typing import Any

import numpy as np

from core.data import source
from core.figures import charts, classifier, network, palette
from core.figures.canvas import Canvas
from core.figures.space import Space, extent
from core.figures.text import Floats, counted, decimal, drawable, label, labels, short
from core.jobs.kinds.train import TrainParams
from core.jobs.stored import validated
from core.jobs.training_result import TrainResult
from core.jobs.training_split import TrainingParams, resumed_split, split_examples
from core.jobs.views import Job
from core.learning.learner import Session, Targets
from core.learning.model import Model, stored_pipeline
from core.learning.neural.learner import NetworkDetails
from core.learning.perceptron.learner import PerceptronWeights
from core.learning.splits import RawExamples

TrainJob = Job[TrainingParams, TrainResult]
_MOST_POINTS = 600
_PREDICTION_SECONDS = 0.2
_SEARCH_FACTOR = 5
"""Good models misread few images, so the search for them may take this much longer."""
_FEWEST_ROWS = 400
_MOST_NAMED_CATEGORIES = 12


def scored_accuracy(result: TrainResult) -> float:
    return (result.test_accuracy if result.scored_on == "test" else result.train_accuracy) or 0


def score_text(job: TrainJob) -> str:
    """Such as `mlp: test accuracy 97.5%`."""
    result, is_test = job.result, job.result.scored_on == "test"
    start = f"{settings_of(job)['type']}: {'test' if is_test else 'training'}"
    if error := result.test_error if is_test else result.train_error:
        return f"{start} RMSE {short(error.rmse)}"
    return f"{start} accuracy {short(100 * decimal(scored_accuracy(result)), 4)}%"


def settings_of(job: TrainJob) -> dict[str, Any]:
    """Older results have none of their own."""
    model = job.params.model if isinstance(job.params, TrainParams) else None
    return job.result.settings or (validated(model).model_dump() if model else {})


@dataclass
class _StoredModel:
    canvas: Canvas
    job: TrainJob

    def __post_init__(self) -> None:
        artifact = self.canvas.context.load("model", self.job.result.model_id)
        self.model, self.pipeline = Model.from_artifact(artifact), stored_pipeline(artifact.summary)

    @cached_property
    def tables(self) -> tuple[RawExamples, RawExamples | None]:
        """The rows to train and to test on, divided as the job divided them."""
        params, result, context = validated(self.job.params), self.job.result, self.canvas.context
        if isinstance(params, TrainParams) and params.start_from:
            split = resumed_split(params, result.model_id, context)
        else:
            split = split_examples(params, result.task, context, copies=bool(result.copies))
        return split.train, split.test

    @property
    def scored(self) -> RawExamples:
        """The rows that `scored_on` names."""
        return self.tables[1] or self.tables[0]

    @property
    def affordable_rows(self) -> int:
        seconds = self.pipeline.estimate(self.pipeline.shape.rows).predict_seconds
        return max(int(_PREDICTION_SECONDS / seconds), _FEWEST_ROWS)

    def predict(self, values: Floats) -> Targets:
        context = self.canvas.context
        session = Session(0, context.threads, context.limits.max_memory_mb * 2**20, context.report)
        return self.model.predict(values, session, "dataset")

    def predict_between(self, points: Floats) -> Targets:
        """Between two categories, the nearer one counts."""
        values = points.copy()
        for column, feature in zip(values.T, self.pipeline.layout.features, strict=True):
            if feature.categories:
                column[:] = column.round().clip(0, len(feature.categories) - 1)
        return self.predict(values)

    def points(self) -> tuple[RawExamples, str]:
        """Rows with no gap, from both tables, and a note if they are not all."""
        parts = [table for table in self.tables if table]
        values = np.concatenate([part.values for part in parts]).astype(np.float64)
        whole = RawExamples(values, np.concatenate([part.targets for part in parts]))
        table = _sample(whole.take(np.flatnonzero(~np.isnan(values).any(axis=1))), _MOST_POINTS)
        drawable(table.values)
        return table, _some_of(len(table), len(whole))


def _sample(table: RawExamples, most: int) -> RawExamples:
    return table.take(np.sort(np.random.default_rng(0).permutation(len(table))[:most]))


def _some_of(shown: int, total: int) -> str:
    return f"{shown:,} of the {total:,} rows are drawn" if shown < total else ""


def _space(stored: _StoredModel, table: RawExamples) -> Space:
    features = stored.pipeline.layout.features
    corners = table.values if len(table) else np.zeros((1, len(features)))
    space = Space(stored.canvas, corners, [feature.name for feature in features])
    for axis, feature in zip((space.axes.xaxis, space.axes.yaxis), features, strict=False):
        if feature.categories:
            low, high = sorted(axis.get_view_interval())
            count = len(feature.categories)
            codes = range(0, count, -(-count // _MOST_NAMED_CATEGORIES))
            seen = [code for code in codes if low <= code <= high]
            axis.set_ticks(seen, [label(feature.categories[code], 10) for code in seen])
    return space


def decision_boundary(canvas: Canvas, job: TrainJob) -> None:
    stored = _StoredModel(canvas, job)
    table, note = stored.points()
    space, side = _space(stored, table), min(isqrt(stored.affordable_rows), classifier.FINEST)
    classifier.shade(space, stored.predict_between, side)
    if len(table):
        classifier.examples(space, table.values, table.targets, job.result.classes)
        classifier.mistakes(space, table.values[stored.predict(table.values) != table.targets])
    canvas.heading(score_text(job), note or ("training and test rows" if stored.tables[1] else ""))


def fitted_function(canvas: Canvas, job: TrainJob) -> None:
    """A regression's first output over its one or two features."""
    stored = _StoredModel(canvas, job)
    (table, note), target = stored.points(), stored.model.target_encoder.names[0]
    space, actual = _space(stored, table), table.targets[:, 0]
    x, y, points = classifier.grid(space, min(isqrt(stored.affordable_rows), 200))
    heights, axes = stored.predict_between(points)[:, 0].reshape(len(y), len(x)), space.axes
    [low], [high] = extent(drawable(np.append(heights, actual))[:, None], 0.05)
    if space.dimension == 1:
        canvas.resize()
        axes.yaxis.set_visible(True)
        axes.spines["left"].set_visible(True)
        axes.set_ylim(low, high)
        canvas.name_axes(axes, stored.pipeline.layout.features[0].name, target)
        [dots] = axes.plot(table.values[:, 0], actual, "o", ms=4, color=palette.SKY)
        canvas.legend(dots, "rows")
        canvas.legend(axes.plot(x, heights[0], color=palette.INK)[0], "the model")
    else:
        look: palette.Style = {"cmap": palette.HEIGHTS, "vmin": low, "vmax": high}
        mesh = axes.pcolormesh(x, y, heights, shading="nearest", rasterized=True, **look)
        across, up = table.values.T
        axes.scatter(across, up, s=24, c=actual, edgecolors="white", linewidths=0.6, **look)
        canvas.figure.colorbar(mesh, label=f"{label(target, 16)} (dots: actual)")
    canvas.heading(score_text(job), note)


def predictions(canvas: Canvas, job: TrainJob) -> None:
    stored = _StoredModel(canvas, job)
    table = _sample(stored.scored, min(_MOST_POINTS, stored.affordable_rows))
    pairs = drawable(np.array([table.targets[:, 0], stored.predict(table.values)[:, 0]]))
    target = label(stored.model.target_encoder.names[0])
    ends = np.ravel(extent(pairs.reshape(-1, 1), 0.05))
    axes = canvas.axes(f"actual {target}", f"predicted {target}", xlim=ends, ylim=ends)
    canvas.legend(axes.plot(*pairs, "o", ms=4, color=palette.BLUE, alpha=0.7)[0], "a row")
    canvas.legend(axes.plot(ends, ends, "--", color=palette.INK, linewidth=1.2)[0], "no error")
    canvas.heading(score_text(job), _some_of(len(table), len(stored.scored)))


def misread_images(canvas: Canvas, job: TrainJob) -> None:
    stored, classes = _StoredModel(canvas, job), job.result.classes
    matrix, table = np.array(job.result.confusion_matrix), stored.scored
    total = int(matrix.sum() - matrix.trace())
    # Enough rows to expect a page of mistakes twice over, as far as time allows.
    wanted = max(2 * classifier.MOST_IMAGES * int(matrix.sum()) // total, _FEWEST_ROWS)
    searched = table.take(slice(min(wanted, _SEARCH_FACTOR * stored.affordable_rows)))
    answers = stored.predict(searched.values)
    wrong = np.flatnonzero(answers != searched.targets)[: classifier.MOST_IMAGES]
    if not len(wrong):
        canvas.blank(100, 20)
        rows = charts.first_of(len(searched), len(table), "row") or "these rows"
        canvas.heading(score_text(job), f"No mistake in {rows}")
        return
    # A model takes colour images as flat rows, so only their data set knows their shape.
    shape: Sequence[int] | None = stored.pipeline.layout.image
    dataset = job.params.dataset
    shape = shape or source.describe(dataset, canvas.context, "dataset").image_shape or ()
    names = labels(classes, 12)
    captions = [f"{names[searched.targets[at]]} → {names[answers[at]]}" for at in wrong]
    shown = classifier.gallery(canvas, searched.values[wrong].reshape(-1, *shape), captions)
    rows = counted(int(matrix.sum()), "test image" if stored.tables[1] else "training image")
    first = f"the first {shown}, as " if shown < total else ""
    canvas.heading(f"Misread: {total:,} of {rows}", f"{first}actual → predicted")


def weighted_network(canvas: Canvas, job: TrainJob) -> None:
    """A perceptron or a multilayer perceptron."""
    model, details = _StoredModel(canvas, job).model, job.result.details
    arrays, targets = model.fitted.arrays, model.target_encoder
    is_raw, hidden = isinstance(details, PerceptronWeights), ""
    if isinstance(details, NetworkDetails):
        numbers, hidden = range(1, len(details.layers) + 1), f"{details.activation}\nunit"
        layers = [(arrays[f"weights_{at}"], arrays[f"bias_{at}"]) for at in numbers]
    elif isinstance(details, PerceptronWeights):
        layers = [(np.array(details.weights).T, np.array(details.bias))]
    else:
        layers = [(arrays["weights"].T, arrays["bias"])]
    is_classifier = targets.task == "classification"
    outputs = network.node_names(targets.classes[0] if is_classifier else targets.names)
    inputs = network.node_names(model.encoder.layout.names())
    drawn = network.shown(range(len(inputs)))
    nodes = {at: network.Node(inputs[at], is_input=True) for at in drawn}
    drawn_layers = [network.Layer(drawn, len(inputs), counted(len(inputs), "input"))]
    links, before, first = [], 0, len(inputs)
    for depth, (weights, biases) in enumerate(layers, 1):
        size, is_last = len(biases), depth == len(layers)
        units = network.shown(range(first, first + size))
        for at in units:
            name = outputs[at - first - size] if is_last else ""
            note = f"b = {short(float(biases[at - first]))}"
            nodes[at] = network.Node(name, note, is_output=is_last)
        links += [
            network.Link(source, target, float(weights[source - before, target - first]))
            for source, target in product(drawn_layers[-1].nodes, units)
        ]
        noun = "output" if is_last else hidden
        drawn_layers.append(network.Layer(units, size, counted(size, noun)))
        before, first = first, first + size
    network.in_layers(canvas, nodes, drawn_layers, links)
    is_scaled = (model.encoder.scale != 1).any() or model.encoder.centre.any()
    canvas.heading(score_text(job), "weights for scaled inputs" if is_scaled and not is_raw else "")


def outputs(canvas: Canvas, job: TrainJob) -> None:
    percents = [100 * share for share in job.result.output_accuracies or ()]
    names = _StoredModel(canvas, job).model.target_encoder.names
    note = charts.named_bars(canvas, names, percents, "accuracy (%)", "output")
    canvas.figure.axes[0].set(xticks=range(0, 101, 20), xlim=(0, 112))
    canvas.heading(f"{score_text(job)} in all outputs at once", note)
