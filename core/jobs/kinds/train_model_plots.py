"""The views of a `train` job that need its stored model."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import isqrt

import numpy as np

from core.figures import boundary, charts, errors, network, palette
from core.figures.sheet import Sheet
from core.figures.space import Space, extent
from core.figures.text import Floats, counted, drawable, label, labels, short
from core.jobs.kinds.train import TrainParams
from core.jobs.views import Finished
from core.learning.learner import Session, Targets
from core.learning.model import Model, stored_pipeline
from core.learning.pipeline import load_examples
from core.learning.splits import RawExamples, hold_out

_MOST_POINTS = 600
_PREDICTION_SECONDS = 0.2
_SEARCH_FACTOR = 5
"""Good models misread few images, so the search for them may take this much longer."""
_FEWEST_ROWS = 400
_MOST_NAMED_CATEGORIES = 12


@dataclass
class Trained:
    sheet: Sheet
    job: Finished

    def __post_init__(self) -> None:
        artifact = self.sheet.context.load("model", self.job.result["model_id"])
        self.model, self.plan = Model.from_artifact(artifact), stored_pipeline(artifact.summary)

    @cached_property
    def tables(self) -> tuple[RawExamples, RawExamples | None]:
        """The rows to train and to test on, divided as the job divided them."""
        params, held = TrainParams.model_validate(self.job.params), self.job.result["test_rows"]
        _, train, test, _ = load_examples(params, self.plan, self.sheet.context)
        return hold_out(train, test, held, params.seed)

    @property
    def scored(self) -> RawExamples:
        """The rows that `scored_on` names."""
        return self.tables[1] or self.tables[0]

    @property
    def affordable_rows(self) -> int:
        seconds = self.plan.estimate(self.plan.shape.rows).predict_seconds
        return max(int(_PREDICTION_SECONDS / seconds), _FEWEST_ROWS)

    def predict(self, values: Floats) -> Targets:
        context = self.sheet.context
        session = Session(0, context.threads, context.limits.max_memory_mb * 2**20, context.report)
        return self.model.predict(values, session, "dataset")

    def predict_between(self, points: Floats) -> Targets:
        """Between two categories, the nearer one counts."""
        values = points.copy()
        for column, feature in zip(values.T, self.plan.layout.features, strict=True):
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


def score(job: Finished) -> str:
    """Such as `mlp: test accuracy 97.5%`."""
    rows = job.result["scored_on"]
    start = f"{job.params['model']['type']}: {'test' if rows == 'test' else 'training'}"
    if error := job.result[f"{rows}_error"]:
        return f"{start} RMSE {short(error['rmse'])}"
    return f"{start} accuracy {short(100 * job.result[f'{rows}_accuracy'], 4)}%"


def _space(trained: Trained, table: RawExamples) -> Space:
    features = trained.plan.layout.features
    corners = table.values if len(table) else np.zeros((1, len(features)))
    space = Space(trained.sheet, corners, [feature.name for feature in features])
    for axis, feature in zip((space.axes.xaxis, space.axes.yaxis), features, strict=False):
        if feature.categories:
            low, high = sorted(axis.get_view_interval())
            codes = range(
                0, len(feature.categories), -(-len(feature.categories) // _MOST_NAMED_CATEGORIES)
            )
            seen = [code for code in codes if low <= code <= high]
            axis.set_ticks(seen, [label(feature.categories[code], 10) for code in seen])
    return space


def decision_boundary(sheet: Sheet, job: Finished) -> None:
    trained = Trained(sheet, job)
    table, note = trained.points()
    space, side = _space(trained, table), min(isqrt(trained.affordable_rows), boundary.FINEST)
    boundary.shade(space, trained.predict_between, side)
    if len(table):
        boundary.examples(space, table.values, table.targets, job.result["classes"])
        boundary.mistakes(space, table.values[trained.predict(table.values) != table.targets])
    sheet.heading(score(job), note or ("training and test rows" if trained.tables[1] else ""))


def fitted_function(sheet: Sheet, job: Finished) -> None:
    """A regression's first output over its one or two features."""
    trained = Trained(sheet, job)
    (table, note), target = trained.points(), trained.model.target_encoder.names[0]
    space, actual = _space(trained, table), table.targets[:, 0]
    x, y, points = boundary.grid(space, min(isqrt(trained.affordable_rows), 200))
    heights, axes = trained.predict_between(points)[:, 0].reshape(len(y), len(x)), space.axes
    [low], [high] = extent(drawable(np.append(heights, actual))[:, None], 0.05)
    if space.dimension == 1:
        sheet.resize()
        axes.yaxis.set_visible(True)
        axes.spines["left"].set_visible(True)
        axes.set_ylim(low, high)
        sheet.name_axes(axes, trained.plan.layout.features[0].name, target)
        sheet.key(axes.plot(table.values[:, 0], actual, "o", ms=4, color=palette.SKY)[0], "rows")
        sheet.key(axes.plot(x, heights[0], color=palette.INK)[0], "the model")
    else:
        look: palette.Style = {"cmap": palette.HEIGHTS, "vmin": low, "vmax": high}
        mesh = axes.pcolormesh(x, y, heights, shading="nearest", rasterized=True, **look)
        across, up = table.values.T
        axes.scatter(across, up, s=24, c=actual, edgecolors="white", linewidths=0.6, **look)
        sheet.figure.colorbar(mesh, label=f"{label(target, 16)} (dots: actual)")
    sheet.heading(score(job), note)


def predictions(sheet: Sheet, job: Finished) -> None:
    trained = Trained(sheet, job)
    table = _sample(trained.scored, min(_MOST_POINTS, trained.affordable_rows))
    pairs = drawable(np.array([table.targets[:, 0], trained.predict(table.values)[:, 0]]))
    target, ends = (
        label(trained.model.target_encoder.names[0]),
        np.ravel(extent(pairs.reshape(-1, 1), 0.05)),
    )
    axes = sheet.axes(f"actual {target}", f"predicted {target}", xlim=ends, ylim=ends)
    sheet.key(axes.plot(*pairs, "o", ms=4, color=palette.BLUE, alpha=0.7)[0], "a row")
    sheet.key(axes.plot(ends, ends, "--", color=palette.INK, linewidth=1.2)[0], "no error")
    sheet.heading(score(job), _some_of(len(table), len(trained.scored)))


def misread_images(sheet: Sheet, job: Finished) -> None:
    trained, classes = Trained(sheet, job), job.result["classes"]
    matrix, table = np.array(job.result["confusion_matrix"]), trained.scored
    total = int(matrix.sum() - matrix.trace())
    # Enough rows to expect a page of mistakes twice over, as far as time allows.
    wanted = max(2 * errors.MOST_IMAGES * int(matrix.sum()) // total, _FEWEST_ROWS)
    searched = table.take(slice(min(wanted, _SEARCH_FACTOR * trained.affordable_rows)))
    answers = trained.predict(searched.values)
    wrong = np.flatnonzero(answers != searched.targets)[: errors.MOST_IMAGES]
    if not len(wrong):
        sheet.blank(100, 20)
        sheet.heading(
            score(job),
            f"No mistake in {charts.first_of(len(searched), len(table), 'row') or 'these rows'}",
        )
        return
    shape = trained.plan.layout.image or _stored_shape(sheet, job)
    names = labels(classes, 12)
    captions = [f"{names[searched.targets[at]]} → {names[answers[at]]}" for at in wrong]
    shown = errors.gallery(sheet, searched.values[wrong].reshape(-1, *shape), captions)
    rows = counted(int(matrix.sum()), "test image" if trained.tables[1] else "training image")
    first = f"the first {shown}, as " if shown < total else ""
    sheet.heading(f"Misread: {total:,} of {rows}", f"{first}actual → predicted")


def _stored_shape(sheet: Sheet, job: Finished) -> list[int]:
    """Of colour images, which the model takes as flat rows."""
    return list((sheet.context.summary("dataset", job.params["dataset"]) or {})["image_shape"])


def weighted_network(sheet: Sheet, job: Finished) -> None:
    """A perceptron or a multilayer perceptron."""
    model, details = Trained(sheet, job).model, job.result["details"]
    arrays, goal, is_raw = model.fitted.arrays, model.target_encoder, "weights" in details
    if "weights" in arrays:
        holder = details if is_raw else arrays
        layers = [(np.array(holder["weights"], float).T, np.array(holder["bias"], float))]
    else:
        numbers = range(1, len(details["layers"]) + 1)
        layers = [(arrays[f"weights_{at}"], arrays[f"bias_{at}"]) for at in numbers]
    outputs = network.names(goal.classes[0] if goal.task == "classification" else goal.names)
    inputs = network.names(model.encoder.layout.names())
    drawn = network.shown(range(len(inputs)))
    nodes = {at: network.Node(inputs[at], is_input=True) for at in drawn}
    columns = [network.Column(drawn, len(inputs), counted(len(inputs), "input"))]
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
            for source, target in product(columns[-1].nodes, units)
        ]
        noun = "output" if is_last else f"{details['activation']}\nunit"
        columns.append(network.Column(units, size, counted(size, noun)))
        before, first = first, first + size
    network.in_columns(sheet, nodes, columns, links)
    is_scaled = (model.encoder.scale != 1).any() or model.encoder.centre.any()
    sheet.heading(score(job), "weights for scaled inputs" if is_scaled and not is_raw else "")
