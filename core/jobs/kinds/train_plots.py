"""The plots of `train`. Those that need the stored model are drawn in `trained.py`."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from core.base.context import Inputs
from core.figures import boundary, charts, errors, network, palette, tree
from core.figures.sheet import SMALL, Sheet
from core.figures.text import counted, floats
from core.jobs.kinds import train_model_plots
from core.jobs.views import Finished, View, needs, needs_dataset, needs_stored

KINDS = ("train",)
_MOST_LAYERS = 12


def views(job: Finished, inputs: Inputs) -> Iterator[View]:
    result, details, task = job.result, job.result["details"], job.result["task"]
    model = inputs.summary("model", result["model_id"]) or {}
    no_model = needs_stored(inputs, "model", result["model_id"])
    no_rows = no_model or needs_dataset(inputs, job.params["dataset"])
    no_rows = no_rows or needs_dataset(inputs, job.params["test"])
    count = len(model.get("features", ()))
    not_flat = no_rows or needs(count <= 2, f"1 or 2 features are drawn, and it has {count}")
    if task == "classification":
        most = boundary.MOST_CLASSES
        lack = not_flat or needs(len(result["classes"]) <= most, f"up to {most} classes are drawn")
        yield View("boundary", "The decision boundary", train_model_plots.decision_boundary, lack)
    if task == "regression":
        yield View("fit", "The fitted function", train_model_plots.fitted_function, not_flat)
    if "nodes" in details:
        yield View("tree", "The decision tree", _tree)
    for name in "loss", "accuracy":
        is_measured = any(epoch[name] is not None for epoch in result["history"][:1])
        lack = needs(is_measured, f"this model records no {name} by epoch")
        yield View(name, f"The {name} in each epoch", partial(_history, name), lack)
    if matrix := result["confusion_matrix"]:
        yield View("confusion", "The confusion matrix", _confusion)
        is_perfect = np.trace(matrix) == np.sum(matrix)
        lack = no_rows or needs(model["pixels"], "its rows are not images")
        lack = lack or needs(not is_perfect, "no image was misread")
        yield View("misread", "The misread images", train_model_plots.misread_images, lack)
    if task == "regression":
        yield View(
            "predictions", "Predicted against actual", train_model_plots.predictions, no_rows
        )
    if task == "multilabel":
        yield View("outputs", "The accuracy of each output", _outputs, no_model)
    layers = details.get("layers", ())
    if any(len(shape) > 2 for shape in layers) or len(layers) >= network.MOST_COLUMNS:
        yield View("network", "The network's layers", _layers)
    elif layers or job.params["model"]["type"] == "perceptron":
        yield View("network", "The network", train_model_plots.weighted_network, no_model)


def _history(figure: str, sheet: Sheet, job: Finished) -> None:
    history, settings = job.result["history"], job.params["model"]
    is_loss, epochs = figure == "loss", [epoch["epoch"] for epoch in history]
    curves = {
        name: floats([epoch[key] for epoch in history]) * (1 if is_loss else 100)
        for name, key in (("training", figure), ("validation", f"validation_{figure}"))
        if all(epoch[key] is not None for epoch in history)
    }
    loss = "share of rows wrong" if settings.get("unit") == "step" else "loss"
    axes = sheet.axes("epoch", loss if is_loss else "accuracy (%)")
    if is_loss:
        charts.losses(sheet, axes, epochs, curves)
    else:
        for index, (name, curve) in enumerate(curves.items()):
            charts.curve(sheet, axes, epochs, curve, index, name)
        charts.percent_ticks(axes)
    details = job.result["details"]
    if (kept := details.get("kept_epoch")) and kept < epochs[-1]:
        sheet.key(axes.axvline(kept, color=palette.GREY, linestyle=":"), "weights kept")
    charts.whole_ticks(axes)
    # The score is then that of no epoch on the curve.
    is_mean = details.get("kept") == "averaged"
    sheet.heading(train_model_plots.score(job), "with the mean of all steps' weights" * is_mean)


def _confusion(sheet: Sheet, job: Finished) -> None:
    errors.confusion(sheet, job.result["confusion_matrix"], job.result["classes"])
    sheet.heading(train_model_plots.score(job))


def _outputs(sheet: Sheet, job: Finished) -> None:
    targets = sheet.context.load("model", job.result["model_id"]).summary["targets"]
    percents = [100 * share for share in job.result["output_accuracies"]]
    names = [target["name"] for target in targets]
    note = charts.named_bars(sheet, names, percents, "accuracy (%)", "output")
    sheet.figure.axes[0].set(xticks=range(0, 101, 20), xlim=(0, 112))
    sheet.heading(f"{train_model_plots.score(job)} in all outputs at once", note)


def _tree(sheet: Sheet, job: Finished) -> None:
    details = job.result["details"]
    is_folded = tree.draw(sheet, details["nodes"], job.result["classes"])
    size = f"{counted(details['leaves'], 'leaf', 'leaves')}, depth {details['depth']}"
    sheet.heading(
        train_model_plots.score(job), size + ("; only a part is drawn" if is_folded else "")
    )


def _layers(sheet: Sheet, job: Finished) -> None:
    """A network that convolves, or is very deep, as a stack of its layers."""
    details = job.result["details"]
    *hidden, last = details["layers"]
    image, activation = details["image"], details["activation"]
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
    if (left_out := len(boxes) - _MOST_LAYERS + 1) > 1:
        boxes[-2 - left_out : -2] = [(f"{left_out} more layers", palette.FAINT)]
    axes = sheet.blank(400, 48 * len(boxes) - 16)
    for row, (text, colour) in enumerate(reversed(boxes)):
        frame = {"boxstyle": "round,pad=0.5", "fc": palette.tint(colour, 0.3), "ec": palette.INK}
        axes.text(200, 16 + 48 * row, text, ha="center", va="center", size=SMALL + 1, bbox=frame)
        if row:
            axes.text(200, 48 * row - 8, "↓", ha="center", va="center", size=SMALL + 5)
    sheet.heading(
        train_model_plots.score(job), counted(details["parameters"], "weight") + " and biases"
    )
