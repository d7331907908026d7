"""The plots of `perceptron.trace`."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from core.base.context import Inputs
from core.figures import boundary, charts, palette
from core.figures.sheet import NORMAL, Sheet
from core.figures.space import Space, extent
from core.figures.text import counted, decimal, equation, floats, labels
from core.jobs.views import Finished, View, needs
from linsep.codec import Json

KINDS = ("perceptron.trace",)
_MOST_EARLIER = 6
_MOST_WEIGHTS = 12
_PANEL = 88


def views(job: Finished, inputs: Inputs) -> Iterator[View]:
    result = job.result
    lack = needs(result["points"], "data sets of up to 3 features and 2,000 rows are drawn")
    if _is_per_class(result):
        is_small = len(result["features"]) <= 2 and len(result["classes"]) <= boundary.MOST_CLASSES
        reason = (
            f"a vector for each class is drawn for 2 features and {boundary.MOST_CLASSES} classes"
        )
        lack = lack or needs(is_small, reason)
    yield View("boundary", "The decision boundary", _boundary, lack)
    lack = needs(result["steps"], "it shows no steps") or needs(
        sum(map(len, _vectors(result, result))) <= _MOST_WEIGHTS,
        f"up to {_MOST_WEIGHTS} weights are drawn",
    )
    yield View("weights", "The weights, step by step", _weights, lack)
    lack = needs(result["mistakes_per_pass"], "it made no pass")
    yield View("mistakes", "Mistakes in each pass", _mistakes, lack)


def _is_per_class(result: Json) -> bool:
    return bool(result["conventions"]["vectors"] == "per_class")


def _vectors(result: Json, holder: Json) -> list[list[Json]]:
    """Each vector of a result or step, with its bias last if it has one."""
    rows, biases = holder["weights"], holder["bias"]
    if not _is_per_class(result):
        rows, biases = [rows], [biases]
    if holder["bias"] is None:
        return list(rows)
    return [[*row, bias] for row, bias in zip(rows, biases, strict=True)]


def _planes(result: Json, holder: Json) -> list[tuple[list[Json], Json]]:
    """Each vector as w and θ, for the score w·x − θ."""
    count, is_added = len(result["features"]), result["conventions"]["bias"] == "added"
    planes = [(vector[:count], [*vector, "0"][count]) for vector in _vectors(result, holder)]
    return [(weights, -decimal(bias) if is_added else bias) for weights, bias in planes]


def _outcome(result: Json) -> str:
    effort = (
        f"{counted(result['updates'], 'update')} in {counted(result['passes'], 'pass', 'passes')}"
    )
    ending = "Converged" if result["converged"] else "Cycling" if result["cycle"] else "Stopped"
    return f"{ending} after {effort}"


def _boundary(sheet: Sheet, job: Finished) -> None:
    result, names = job.result, job.result["features"]
    points = floats([point["inputs"] for point in result["points"]])
    codes = np.array([result["classes"].index(point["label"]) for point in result["points"]])
    space = Space(sheet, points, names)
    if _is_per_class(result):
        vectors = floats([[*weights, level] for weights, level in _planes(result, result)])
        boundary.shade(space, lambda at: (at @ vectors[:, :-1].T - vectors[:, -1]).argmax(axis=1))
        boundary.examples(space, points, codes, result["classes"])
    else:
        for code, style in (1, palette.FIRES), (0, palette.SILENT):
            space.dots(points[codes == code], f"label {labels(result['classes'])[code]}", style)
        [final] = _planes(result, result)
        space.plane(*final, equation(*final, names), side="the side that fires")
        held = [plane for plane, _ in groupby(_planes(result, s)[0] for s in result["steps"])]
        earlier = [plane for plane in held if plane != final and not result["steps_truncated"]]
        for plane in earlier[-_MOST_EARLIER:] if len(names) < 3 else ():
            space.plane(*plane, "the last few before", color=palette.GREY, lw=1, ls="--", zorder=2)
    boundary.mistakes(space, points[result["misclassified"]])
    sheet.heading(_outcome(result))


def _weights(sheet: Sheet, job: Finished) -> None:
    """A panel for each weight, since weights that share one keep hiding each other."""
    result, steps = job.result, job.result["steps"]
    record, numbers = result["conventions"]["record"], [step["step"] for step in steps]
    weights = floats([_vectors(result, step) for step in steps]).T
    names = [f"weight of {name}" for name in labels(result["features"])] + ["bias"]
    owners = labels(result["classes"]) if _is_per_class(result) else [""]
    held = "steps-post" if record == "after" else "steps-pre"
    [low], [high] = extent(weights.reshape(-1, 1), 0.12)
    sheet.resize(height=60 + _PANEL * len(weights))
    for row in reversed(range(len(weights))):
        axes = sheet.axes("step", "", len(weights), 1, row + 1, ylim=(low, high))
        axes.set_title(names[row], loc="left", pad=3)
        for index, (owner, values) in enumerate(zip(owners, weights[row], strict=True)):
            charts.curve(sheet, axes, numbers, values, index, owner, drawstyle=held, linewidth=1.5)
        charts.whole_ticks(axes)
        axes.label_outer()
    sheet.figure.supylabel(f"value {record} the step", size=NORMAL)
    last = f"up to step {numbers[-1]:,} of {result['step_count']:,}"
    sheet.heading(_outcome(result), last if result["steps_truncated"] else "")


def _mistakes(sheet: Sheet, job: Finished) -> None:
    charts.count_bars(sheet, 1, job.result["mistakes_per_pass"], "pass", "mistakes")
    sheet.heading(_outcome(job.result))
