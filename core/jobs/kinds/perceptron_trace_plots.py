"""The plots of `perceptron.trace`."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import groupby

import numpy as np

from core.base.context import Inputs
from core.figures import charts, classifier, palette
from core.figures.canvas import NORMAL, Canvas
from core.figures.space import Space, extent
from core.figures.text import Numeric, counted, equation, floats, labels
from core.jobs.kinds.perceptron_trace import TraceParams, TraceResult, TraceStep
from core.jobs.views import Job, View, unless

_MOST_EARLIER = 6
_MOST_WEIGHTS = 12
_PANEL = 88


def views(job: Job[TraceParams, TraceResult], inputs: Inputs) -> Iterator[View]:
    result = job.result
    why_not = unless(result.points, "data sets of up to 3 features and 2,000 rows are drawn")
    if _is_per_class(result):
        is_small = len(result.features) <= 2 and len(result.classes) <= classifier.MOST_CLASSES
        reason = (
            f"a vector for each class is drawn for 2 features and {classifier.MOST_CLASSES} classes"
        )
        why_not = why_not or unless(is_small, reason)
    yield View("boundary", "The decision boundary", partial(_boundary, result=result), why_not)
    vectors = len(result.classes) if _is_per_class(result) else 1
    is_few = vectors * (len(result.features) + (result.bias is not None)) <= _MOST_WEIGHTS
    why_not = unless(result.steps, "it shows no steps")
    why_not = why_not or unless(is_few, f"up to {_MOST_WEIGHTS} weights are drawn")
    yield View("weights", "The weights, step by step", partial(_weights, result=result), why_not)
    why_not = unless(result.mistakes_per_pass, "it made no pass")
    yield View("mistakes", "Mistakes in each pass", partial(_mistakes, result=result), why_not)


def _is_per_class(result: TraceResult) -> bool:
    return result.conventions.vectors == "per_class"


def _vectors(holder: TraceResult | TraceStep) -> list[list[Fraction]]:
    """Each vector, with its bias last if it has one."""
    rows = np.array(holder.weights, object, ndmin=2)
    if holder.bias is not None:
        rows = np.column_stack([rows, np.array(holder.bias, object, ndmin=1)])
    return list(map(list, rows))


def _planes(
    result: TraceResult, holder: TraceResult | TraceStep
) -> list[tuple[list[Fraction], Numeric]]:
    """Each vector as w and θ, for the score w·x − θ."""
    count, is_added = len(result.features), result.conventions.bias == "added"
    planes = [(vector[:count], [*vector, Fraction()][count]) for vector in _vectors(holder)]
    return [(weights, -bias if is_added else bias) for weights, bias in planes]


def _outcome(result: TraceResult) -> str:
    effort = f"{counted(result.updates, 'update')} in {counted(result.passes, 'pass', 'passes')}"
    ending = "Converged" if result.converged else "Cycling" if result.cycle else "Stopped"
    return f"{ending} after {effort}"


def _boundary(canvas: Canvas, result: TraceResult) -> None:
    names, rows = result.features, result.points or ()
    points = floats([point.inputs for point in rows])
    codes = np.array([result.classes.index(point.label) for point in rows])
    space = Space(canvas, points, names)
    if _is_per_class(result):
        vectors = floats([[*weights, level] for weights, level in _planes(result, result)])
        classifier.shade(space, lambda at: (at @ vectors[:, :-1].T - vectors[:, -1]).argmax(axis=1))
        classifier.examples(space, points, codes, result.classes)
    else:
        for code, style in (1, palette.FIRES), (0, palette.SILENT):
            space.dots(points[codes == code], f"label {labels(result.classes)[code]}", style)
        [final] = _planes(result, result)
        space.plane(*final, equation(*final, names), side="the side that fires")
        held = [plane for plane, _ in groupby(_planes(result, s)[0] for s in result.steps)]
        earlier = [plane for plane in held if plane != final and not result.steps_truncated]
        for plane in earlier[-_MOST_EARLIER:] if len(names) < 3 else ():
            space.plane(*plane, "the last few before", color=palette.GREY, lw=1, ls="--", zorder=2)
    classifier.mistakes(space, points[list(result.misclassified)])
    canvas.heading(_outcome(result))


def _weights(canvas: Canvas, result: TraceResult) -> None:
    """A panel for each weight, since weights that share one keep hiding each other."""
    steps = result.steps
    record, numbers = result.conventions.record, [step.step for step in steps]
    weights = floats([_vectors(step) for step in steps]).T
    names = [f"weight of {name}" for name in labels(result.features)]
    names.append(f"bias, which is {result.conventions.bias}")
    owners = labels(result.classes) if _is_per_class(result) else [""]
    held = "steps-post" if record == "after" else "steps-pre"
    [low], [high] = extent(weights.reshape(-1, 1), 0.12)
    canvas.resize(height=60 + _PANEL * len(weights))
    for row in reversed(range(len(weights))):
        axes = canvas.axes("step", "", len(weights), 1, row + 1, ylim=(low, high))
        axes.set_title(names[row], loc="left", pad=3)
        for index, (owner, values) in enumerate(zip(owners, weights[row], strict=True)):
            charts.curve(canvas, axes, numbers, values, index, owner, drawstyle=held, linewidth=1.5)
        charts.whole_ticks(axes)
        axes.label_outer()
    canvas.figure.supylabel(f"value {record} the step", size=NORMAL)
    last = f"up to step {numbers[-1]:,} of {result.step_count:,}"
    canvas.heading(_outcome(result), last if result.steps_truncated else "")


def _mistakes(canvas: Canvas, result: TraceResult) -> None:
    charts.count_bars(canvas, 1, result.mistakes_per_pass, "pass", "mistakes")
    canvas.heading(_outcome(result))
