"""The plots of `train`, `compare` and `learning_curve`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from math import isqrt
from typing import Any

import numpy as np

from core.base.context import Inputs
from core.data import source
from core.figures import charts, classifier, network, palette, tree
from core.figures.canvas import SMALL, Canvas
from core.figures.space import Space, extent
from core.figures.text import Floats, counted, decimal, drawable, floats, label, labels, short
from core.jobs.kinds.compare import Candidate, CompareParams, CompareResult, score_of
from core.jobs.kinds.learning_curve import LearningCurveParams, LearningCurveResult, ModelCurve
from core.jobs.kinds.train import TrainParams
from core.jobs.stored import validated
from core.jobs.training import TrainingParams, TrainResult, resumed_split, split_examples
from core.jobs.views import Job, View, if_dataset_deleted, if_deleted, unless
from core.learning.learner import Epoch, Session, Targets
from core.learning.model import Model, stored_pipeline
from core.learning.neural.learner import NetworkDetails
from core.learning.perceptron.learner import PerceptronDetails, PerceptronWeights
from core.learning.splits import RawExamples
from core.learning.tree.learner import TreeDetails

_MOST_BOXES = 12

TrainJob = Job[TrainingParams, TrainResult]
_MOST_POINTS = 600
_PREDICTION_SECONDS = 0.2
_SEARCH_FACTOR = 5
"""Good models misread few images, so the search for them may take this much longer."""
_FEWEST_ROWS = 400
_MOST_NAMED_CATEGORIES = 12
CurveJob = Job[LearningCurveParams, LearningCurveResult]


def train_views(job: TrainJob, inputs: Inputs) -> Iterator[View]:
    def view(
        name: str, title: str, draw: Callable[[Canvas, TrainJob], None], why_not: str = ""
    ) -> View:
        return View(name, title, lambda canvas: draw(canvas, job), why_not)

    result, details, task = job.result, job.result.details, job.result.task
    summary = inputs.summary("model", result.model_id)
    layout = stored_pipeline(summary).layout if summary else None
    no_model = if_deleted(inputs, "model", result.model_id)
    no_rows = no_model or if_dataset_deleted(inputs, job.params.dataset)
    no_rows = no_rows or if_dataset_deleted(inputs, job.params.test)
    count = len(layout.features) if layout else 0
    not_flat = no_rows or unless(count <= 2, f"1 or 2 features are drawn, and it has {count}")
    if task == "classification":
        most = classifier.MOST_CLASSES
        why_not = not_flat or unless(len(result.classes) <= most, f"up to {most} classes are drawn")
        yield view("boundary", "The decision boundary", _decision_boundary, why_not)
    if task == "regression":
        yield view("fit", "The fitted function", _fitted_function, not_flat)
    if isinstance(details, TreeDetails):
        yield view("tree", "The decision tree", partial(_tree, details))
    first = result.history[0] if result.history else Epoch(epoch=1)
    for name, measured in ("loss", first.loss), ("accuracy", first.accuracy):
        why_not = unless(measured is not None, f"this model records no {name} by epoch")
        yield view(name, f"The {name} in each epoch", partial(_history, name), why_not)
    if result.confusion_matrix:
        yield view("confusion", "The confusion matrix", _confusion)
        is_perfect = _accuracy(result) == 1
        why_not = no_rows or unless(layout and layout.pixels, "its rows are not images")
        why_not = why_not or unless(not is_perfect, "no image was misread")
        yield view("misread", "The misread images", _misread_images, why_not)
    if task == "regression":
        yield view("predictions", "Predicted against actual", _predictions, no_rows)
    if task == "multilabel":
        yield view("outputs", "The accuracy of each output", _outputs, no_model)
    if isinstance(details, NetworkDetails) and _is_stack(details.layers):
        yield view("network", "The network's layers", partial(_layers, details))
    elif isinstance(details, NetworkDetails | PerceptronDetails):
        yield view("network", "The network", _weighted_network, no_model)


def _settings(job: TrainJob) -> dict[str, Any]:
    """Older results have none of their own."""
    model = job.params.model if isinstance(job.params, TrainParams) else None
    return job.result.settings or (validated(model).model_dump() if model else {})


def _is_stack(shapes: Sequence[Sequence[int]]) -> bool:
    """Whether a network convolves or is very deep, so that only its layers are drawn."""
    return any(len(shape) > 2 for shape in shapes) or len(shapes) >= network.MOST_LAYERS


def _history(figure: str, canvas: Canvas, job: TrainJob) -> None:
    history, settings = job.result.history, _settings(job)
    is_loss, epochs = figure == "loss", [epoch.epoch for epoch in history]
    training = [epoch.loss if is_loss else epoch.accuracy for epoch in history]
    validation = [each.validation_loss if is_loss else each.validation_accuracy for each in history]
    curves = {
        name: floats(values) * (1 if is_loss else 100)
        for name, values in (("training", training), ("validation", validation))
        if None not in values
    }
    is_step = settings.get("unit") == "step"
    loss = "share of rows wrong" if is_step else "loss"
    axes = canvas.axes("epoch", loss if is_loss else "accuracy (%)")
    if is_loss:
        charts.losses(canvas, axes, epochs, curves)
    else:
        for index, (name, curve) in enumerate(curves.items()):
            charts.curve(canvas, axes, epochs, curve, index, name)
        charts.percent_ticks(axes)
    details = job.result.details
    kept = details.kept_epoch if isinstance(details, NetworkDetails | PerceptronDetails) else 0
    if 0 < kept < epochs[-1]:
        canvas.legend(axes.axvline(kept, color=palette.GREY, linestyle=":"), "weights kept")
    charts.whole_ticks(axes)
    # The score is then that of no epoch on the curve.
    is_mean = isinstance(details, PerceptronDetails) and details.kept == "averaged"
    canvas.heading(_score(job), "with the mean of all steps' weights" * is_mean)


def _confusion(canvas: Canvas, job: TrainJob) -> None:
    classifier.confusion(canvas, job.result.confusion_matrix or [], job.result.classes)
    canvas.heading(_score(job))


def _outputs(canvas: Canvas, job: TrainJob) -> None:
    percents = [100 * share for share in job.result.output_accuracies or ()]
    names = _Trained(canvas, job).model.target_encoder.names
    note = charts.named_bars(canvas, names, percents, "accuracy (%)", "output")
    canvas.figure.axes[0].set(xticks=range(0, 101, 20), xlim=(0, 112))
    canvas.heading(f"{_score(job)} in all outputs at once", note)


def _tree(details: TreeDetails, canvas: Canvas, job: TrainJob) -> None:
    is_folded = tree.draw(canvas, details.nodes, job.result.classes)
    size = f"{counted(details.leaves, 'leaf', 'leaves')}, depth {details.depth}"
    canvas.heading(_score(job), size + ("; only a part is drawn" if is_folded else ""))


def _layers(details: NetworkDetails, canvas: Canvas, job: TrainJob) -> None:
    *hidden, last = details.layers
    image, activation = details.image, details.activation
    start = f"image of {image[0]} × {image[1]}" if image else counted(hidden[0][0], "input")
    boxes = [(start, palette.GREY)]
    for shape in hidden:
        if len(shape) > 2:
            filters = f"{counted(shape[-1], 'filter')} of {' × '.join(map(str, shape[:3]))}"
            boxes.append((f"{filters}, {activation}, 2 × 2 max-pooling", palette.ORANGE))
        else:
            units = counted(shape[1], f"{activation} unit")
            boxes.append((f"{units}, each with {counted(shape[0], 'input')}", palette.SKY))
    boxes.append((counted(last[1], "output"), palette.GREY))
    if (left_out := len(boxes) - _MOST_BOXES + 1) > 1:
        boxes[-2 - left_out : -2] = [(f"{left_out} more layers", palette.FAINT)]
    axes = canvas.blank(400, 48 * len(boxes) - 16)
    for row, (text, colour) in enumerate(reversed(boxes)):
        frame = {"boxstyle": "round,pad=0.5", "fc": palette.tint(colour, 0.3), "ec": palette.INK}
        axes.text(200, 16 + 48 * row, text, ha="center", va="center", size=SMALL + 1, bbox=frame)
        if row:
            axes.text(200, 48 * row - 8, "↓", ha="center", va="center", size=SMALL + 5)
    canvas.heading(_score(job), counted(details.parameters, "weight") + " and biases")


@dataclass
class _Trained:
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


def _accuracy(result: TrainResult) -> float:
    return (result.test_accuracy if result.scored_on == "test" else result.train_accuracy) or 0


def _score(job: TrainJob) -> str:
    """Such as `mlp: test accuracy 97.5%`."""
    result, is_test = job.result, job.result.scored_on == "test"
    start = f"{_settings(job)['type']}: {'test' if is_test else 'training'}"
    if error := result.test_error if is_test else result.train_error:
        return f"{start} RMSE {short(error.rmse)}"
    return f"{start} accuracy {short(100 * decimal(_accuracy(result)), 4)}%"


def _space(trained: _Trained, table: RawExamples) -> Space:
    features = trained.pipeline.layout.features
    corners = table.values if len(table) else np.zeros((1, len(features)))
    space = Space(trained.canvas, corners, [feature.name for feature in features])
    for axis, feature in zip((space.axes.xaxis, space.axes.yaxis), features, strict=False):
        if feature.categories:
            low, high = sorted(axis.get_view_interval())
            count = len(feature.categories)
            codes = range(0, count, -(-count // _MOST_NAMED_CATEGORIES))
            seen = [code for code in codes if low <= code <= high]
            axis.set_ticks(seen, [label(feature.categories[code], 10) for code in seen])
    return space


def _decision_boundary(canvas: Canvas, job: TrainJob) -> None:
    trained = _Trained(canvas, job)
    table, note = trained.points()
    space, side = _space(trained, table), min(isqrt(trained.affordable_rows), classifier.FINEST)
    classifier.shade(space, trained.predict_between, side)
    if len(table):
        classifier.examples(space, table.values, table.targets, job.result.classes)
        classifier.mistakes(space, table.values[trained.predict(table.values) != table.targets])
    canvas.heading(_score(job), note or ("training and test rows" if trained.tables[1] else ""))


def _fitted_function(canvas: Canvas, job: TrainJob) -> None:
    """A regression's first output over its one or two features."""
    trained = _Trained(canvas, job)
    (table, note), target = trained.points(), trained.model.target_encoder.names[0]
    space, actual = _space(trained, table), table.targets[:, 0]
    x, y, points = classifier.grid(space, min(isqrt(trained.affordable_rows), 200))
    heights, axes = trained.predict_between(points)[:, 0].reshape(len(y), len(x)), space.axes
    [low], [high] = extent(drawable(np.append(heights, actual))[:, None], 0.05)
    if space.dimension == 1:
        canvas.resize()
        axes.yaxis.set_visible(True)
        axes.spines["left"].set_visible(True)
        axes.set_ylim(low, high)
        canvas.name_axes(axes, trained.pipeline.layout.features[0].name, target)
        [dots] = axes.plot(table.values[:, 0], actual, "o", ms=4, color=palette.SKY)
        canvas.legend(dots, "rows")
        canvas.legend(axes.plot(x, heights[0], color=palette.INK)[0], "the model")
    else:
        look: palette.Style = {"cmap": palette.HEIGHTS, "vmin": low, "vmax": high}
        mesh = axes.pcolormesh(x, y, heights, shading="nearest", rasterized=True, **look)
        across, up = table.values.T
        axes.scatter(across, up, s=24, c=actual, edgecolors="white", linewidths=0.6, **look)
        canvas.figure.colorbar(mesh, label=f"{label(target, 16)} (dots: actual)")
    canvas.heading(_score(job), note)


def _predictions(canvas: Canvas, job: TrainJob) -> None:
    trained = _Trained(canvas, job)
    table = _sample(trained.scored, min(_MOST_POINTS, trained.affordable_rows))
    pairs = drawable(np.array([table.targets[:, 0], trained.predict(table.values)[:, 0]]))
    target = label(trained.model.target_encoder.names[0])
    ends = np.ravel(extent(pairs.reshape(-1, 1), 0.05))
    axes = canvas.axes(f"actual {target}", f"predicted {target}", xlim=ends, ylim=ends)
    canvas.legend(axes.plot(*pairs, "o", ms=4, color=palette.BLUE, alpha=0.7)[0], "a row")
    canvas.legend(axes.plot(ends, ends, "--", color=palette.INK, linewidth=1.2)[0], "no error")
    canvas.heading(_score(job), _some_of(len(table), len(trained.scored)))


def _misread_images(canvas: Canvas, job: TrainJob) -> None:
    trained, classes = _Trained(canvas, job), job.result.classes
    matrix, table = np.array(job.result.confusion_matrix), trained.scored
    total = int(matrix.sum() - matrix.trace())
    # Enough rows to expect a page of mistakes twice over, as far as time allows.
    wanted = max(2 * classifier.MOST_IMAGES * int(matrix.sum()) // total, _FEWEST_ROWS)
    searched = table.take(slice(min(wanted, _SEARCH_FACTOR * trained.affordable_rows)))
    answers = trained.predict(searched.values)
    wrong = np.flatnonzero(answers != searched.targets)[: classifier.MOST_IMAGES]
    if not len(wrong):
        canvas.blank(100, 20)
        rows = charts.first_of(len(searched), len(table), "row") or "these rows"
        canvas.heading(_score(job), f"No mistake in {rows}")
        return
    # A model takes colour images as flat rows, so only their data set knows their shape.
    shape: Sequence[int] | None = trained.pipeline.layout.image
    dataset = job.params.dataset
    shape = shape or source.describe(dataset, canvas.context, "dataset").image_shape or ()
    names = labels(classes, 12)
    captions = [f"{names[searched.targets[at]]} → {names[answers[at]]}" for at in wrong]
    shown = classifier.gallery(canvas, searched.values[wrong].reshape(-1, *shape), captions)
    rows = counted(int(matrix.sum()), "test image" if trained.tables[1] else "training image")
    first = f"the first {shown}, as " if shown < total else ""
    canvas.heading(f"Misread: {total:,} of {rows}", f"{first}actual → predicted")


def _weighted_network(canvas: Canvas, job: TrainJob) -> None:
    """A perceptron or a multilayer perceptron."""
    model, details = _Trained(canvas, job).model, job.result.details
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
    canvas.heading(_score(job), "weights for scaled inputs" if is_scaled and not is_raw else "")


def compare_views(job: Job[CompareParams, CompareResult], inputs: Inputs) -> Iterator[View]:
    yield View("comparison", "The candidates' scores", partial(_comparison, job=job))
    yield from train_views(job, inputs)


def _comparison(canvas: Canvas, job: Job[CompareParams, CompareResult]) -> None:
    result, score = job.result, job.result.score
    is_share, names = score.endswith("accuracy"), _model_names(result.candidates)
    scale, sign = (100, -1) if is_share else (1, 1)
    scored = {
        at: c.cross_validation for at, c in enumerate(result.candidates) if c.cross_validation
    }
    ranked = sorted(scored, key=lambda at: (at != result.best, sign * score_of(scored[at], score)))
    shown, best = sorted(ranked[: charts.MOST_BARS]), scored[result.best]
    means = drawable(scale * floats([score_of(scored[at], score) for at in shown]))
    spreads = scale * floats([getattr(scored[at], f"std_{score}", 0) for at in shown])
    title = "RMSE" if score == "rmse" else score.replace("_", " ") + " (%)" * is_share
    rows = [names[at] for at in shown]
    axes = charts.named_points(canvas, rows, means, spreads, shown.index(result.best), title)
    if (baseline := getattr(best, f"baseline_{score}", None)) is not None:
        line = axes.axvline(scale * baseline, color=palette.GREY, linestyle=":")
        canvas.legend(line, "always the commonest class" if is_share else "always the mean")
    if is_share:
        axes.set_xlim(right=min(axes.get_xlim()[1], 101))
    notes = [f"{best.folds} folds" + ", mean ± one standard deviation" * bool(spreads.any())]
    if len(shown) < len(result.candidates):
        notes.append(f"the best {len(shown)} of {len(result.candidates)}")
    canvas.heading(f"Chosen {_score(job)}", "; ".join(notes))


def curve_views(job: CurveJob, inputs: Inputs) -> Iterator[View]:
    yield View("curves", "Learning curves", partial(_curves, job=job))


def _curves(canvas: Canvas, job: CurveJob) -> None:
    result, curves = job.result, job.result.curves
    is_error = result.task == "regression"
    scale = 1 if is_error else 100
    axes = canvas.axes("training rows", "test error (RMSE)" if is_error else "test accuracy (%)")
    for index, (curve, name) in enumerate(zip(curves, _model_names(curves), strict=True)):
        order = np.argsort(curve.sizes, kind="stable")
        sizes = np.array(curve.sizes)[order]
        mean = scale * floats(curve.mean_accuracy or curve.mean_rmse)[order]
        spread = scale * floats(curve.std_accuracy or curve.std_rmse)[order]
        low, high = np.clip([mean - spread, mean + spread], 0, None if is_error else 100)
        shade = palette.colour(index)
        if sizes[0] == sizes[-1]:
            axes.vlines(sizes, low, high, color=shade, alpha=0.3, linewidth=10)
        else:
            axes.fill_between(sizes, low, high, color=shade, alpha=0.17, linewidth=0)
        charts.curve(canvas, axes, sizes, mean, index, name)
    charts.whole_ticks(axes)
    if not is_error:
        charts.percent_ticks(axes)
    dataset, trials = job.params.dataset, result.trials
    is_built_in = isinstance(dataset, str) and source.built_in(dataset, "dataset")
    canvas.heading(
        "Learning curves" + (f": {dataset}" if is_built_in else ""),
        f"mean of {counted(trials, 'trial')} ± one standard deviation" if trials > 1 else "1 trial",
    )


def _model_names(curves: Sequence[ModelCurve | Candidate]) -> list[str]:
    """Each model's type, with the settings in which it differs from others of that type."""
    names = []
    for curve in curves:
        peers = [other.settings for other in curves if other.model == curve.model]
        own = [
            f"{key} {label(value)}"
            for key, value in curve.settings.items()
            if any(peer.get(key) != value for peer in peers)
        ]
        names.append(", ".join([curve.model, *own]))
    return labels(names, 48)
