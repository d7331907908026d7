"""The views of `train`, and those of its plots that need only its result."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from core.base.context import Inputs
from core.figures import charts, classifier, network, palette, tree
from core.figures.canvas import SMALL, Canvas
from core.figures.text import counted, floats
from core.jobs.kinds import model_plots
from core.jobs.kinds.model_plots import TrainJob, score_text, scored_accuracy, settings_of
from core.jobs.views import View, if_dataset_deleted, if_deleted, unless
from core.learning.learner import Epoch
from core.learning.model import stored_pipeline
from core.learning.neural.learner import NetworkDetails
from core.learning.perceptron.learner import PerceptronDetails
from core.learning.tree.learner import TreeDetails

_MOST_BOXES = 12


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
        yield view("boundary", "The decision boundary", model_plots.decision_boundary, why_not)
    if task == "regression":
        yield view("fit", "The fitted function", model_plots.fitted_function, not_flat)
    if isinstance(details, TreeDetails):
        yield view("tree", "The decision tree", partial(_tree, details))
    first = result.history[0] if result.history else Epoch(epoch=1)
    for name, measured in ("loss", first.loss), ("accuracy", first.accuracy):
        why_not = unless(measured is not None, f"this model records no {name} by epoch")
        yield view(name, f"The {name} in each epoch", partial(_history, name), why_not)
    if result.confusion_matrix:
        yield view("confusion", "The confusion matrix", _confusion)
        is_perfect = scored_accuracy(result) == 1
        why_not = no_rows or unless(layout and layout.pixels, "its rows are not images")
        why_not = why_not or unless(not is_perfect, "no image was misread")
        yield view("misread", "The misread images", model_plots.misread_images, why_not)
    if task == "regression":
        yield view("predictions", "Predicted against actual", model_plots.predictions, no_rows)
    if task == "multilabel":
        yield view("outputs", "The accuracy of each output", model_plots.outputs, no_model)
    if isinstance(details, NetworkDetails) and _is_stack(details.layers):
        yield view("network", "The network's layers", partial(_layers, details))
    elif isinstance(details, NetworkDetails | PerceptronDetails):
        yield view("network", "The network", model_plots.weighted_network, no_model)


def _is_stack(shapes: Sequence[Sequence[int]]) -> bool:
    """Whether a network convolves or is very deep, so that only its layers are drawn."""
    return any(len(shape) > 2 for shape in shapes) or len(shapes) >= network.MOST_LAYERS


def _history(figure: str, canvas: Canvas, job: TrainJob) -> None:
    history, settings = job.result.history, settings_of(job)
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
    canvas.heading(score_text(job), "with the mean of all steps' weights" * is_mean)


def _confusion(canvas: Canvas, job: TrainJob) -> None:
    classifier.confusion(canvas, job.result.confusion_matrix or [], job.result.classes)
    canvas.heading(score_text(job))


def _tree(details: TreeDetails, canvas: Canvas, job: TrainJob) -> None:
    is_folded = tree.draw(canvas, details.nodes, job.result.classes)
    size = f"{counted(details.leaves, 'leaf', 'leaves')}, depth {details.depth}"
    canvas.heading(score_text(job), size + ("; only a part is drawn" if is_folded else ""))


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
    canvas.heading(score_text(job), counted(details.parameters, "weight") + " and biases")
