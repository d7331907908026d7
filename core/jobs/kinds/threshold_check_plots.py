"""The plots of `threshold.check`."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from operator import mul

import numpy as np
from numpy.typing import NDArray

from core.base.context import Inputs
from core.data import source
from core.exact.rationals import Rational
from core.figures import charts, palette
from core.figures.canvas import SMALL, WIDTH, Canvas
from core.figures.space import MOST_INPUTS, SHAPES, Space, boolean_function
from core.figures.text import (
    LARGEST,
    Floats,
    Numeric,
    counted,
    decimal,
    equation,
    floats,
    is_short,
    labels,
    linear,
    short,
)
from core.jobs.kinds.threshold_check import ThresholdCheckParams
from core.jobs.stored import validated
from core.jobs.views import Job, View, if_dataset_deleted, unless
from core.threshold.proofs import Certificate, RowMultiplier
from core.threshold.reports import ComputedFunctionReport, LabelledPoint, SeparabilityReport
from core.threshold.truth_tables import input_matrix, row_signs

_MOST_CELLS = 200_000
_MOST_PROOF_ROWS, _MOST_PROOF_INPUTS = 24, 20
_LARGEST_TOTAL = 100
"""Of one side's multipliers. Larger ones are shown as shares of it."""
_MOST_BINS = 40
_SIGNS = {">=": "≥", ">": ">"}
_FILLED: palette.Style = {"color": palette.BLUE}
_HATCHED: palette.Style = {"facecolor": "white", "edgecolor": palette.RED, "hatch": "////"}

CheckJob = Job[ThresholdCheckParams, SeparabilityReport | ComputedFunctionReport]


def views(job: CheckJob, inputs: Inputs) -> Iterator[View]:
    result, count = job.result, len(job.result.inputs)
    is_table, proof = result.truth_table is not None, _certificate(job)
    why_not = unless(1 <= count <= MOST_INPUTS, f"1 to 3 inputs are drawn, and it has {count}")
    why_not = why_not or unless(is_table or _points(job), "it has too many rows to draw each")
    title = f"The function on its {SHAPES.get(count)}" if is_table else "The two classes"
    yield View("space", title, partial(_space, job=job), why_not)
    no_rows = unless(count, "it has no inputs") or _why_no_rows(job, inputs)
    if proof:
        rows = len(proof.positive) + len(proof.negative)
        is_small = rows <= _MOST_PROOF_ROWS and count <= _MOST_PROOF_INPUTS
        why_not = no_rows or unless(is_small, "its certificate is too large to draw")
        draw = partial(_proof, job=job, proof=proof)
        yield View("proof", "The rows that rule out a plane", draw, why_not)
    else:
        yield View("net", "The rows by their net input", partial(_net_inputs, job=job), no_rows)
        fits = all(abs(decimal(weight)) <= LARGEST for weight in _unit(job)[0])
        why_not = unless(count, "it has no inputs") or unless(
            fits, "its weights are too large to draw"
        )
        yield View("weights", "The weights", partial(_weights, job=job), why_not)


def _certificate(job: CheckJob) -> Certificate | None:
    return job.result.certificate if isinstance(job.result, SeparabilityReport) else None


def _points(job: CheckJob) -> list[LabelledPoint] | None:
    return job.result.points if isinstance(job.result, SeparabilityReport) else None


def _sides(proof: Certificate) -> list[tuple[list[RowMultiplier], str, palette.Style]]:
    return [
        (proof.positive, "firing", palette.line(0)),
        (proof.negative, "silent", palette.line(1)),
    ]


def _why_no_rows(job: CheckJob, inputs: Inputs) -> str:
    dataset = job.params.dataset
    if dataset is None or _points(job):
        return ""
    if why_not := if_dataset_deleted(inputs, dataset):
        return why_not
    if isinstance(dataset, str):
        rows = source.describe(dataset, inputs, "dataset").rows
    else:
        rows = len(dataset.rows)
    cells = rows * len(job.result.inputs)
    return unless(cells <= _MOST_CELLS, f"data sets of up to {_MOST_CELLS:,} cells are drawn")


def _rows(canvas: Canvas, job: CheckJob) -> tuple[NDArray[np.generic], NDArray[np.int8]]:
    """The exact points, and for each +1 if it fires, −1 if it is silent, or 0."""
    if (table := job.result.truth_table) is not None:
        return input_matrix(len(job.result.inputs)), row_signs(table)
    if listed := _points(job):
        points = [row.point for row in listed]
        positive = [row.positive for row in listed]
    else:
        dataset = validated(job.params).dataset or ""
        data = source.load_exact(dataset, canvas.context, "dataset")
        points, positive = data.rows, data.positive
    return np.array(points, object), np.where(positive, 1, -1).astype(np.int8)


def _unit(job: CheckJob) -> tuple[Sequence[Rational], Rational]:
    """The one that was found or given. A job with a certificate has none."""
    holder = job.result if isinstance(job.result, SeparabilityReport) else job.params
    return holder.weights or (), holder.threshold or 0


def _rule(job: CheckJob) -> str:
    weights, threshold = _unit(job)
    is_exact = len(weights) <= 8 and all(map(is_short, weights))
    net = linear(weights, job.result.inputs) if is_exact else ""
    is_legible = 0 < len(net) <= 70 and "…" not in net
    level = short(threshold) if is_short(threshold) else "θ"
    sign = _SIGNS[job.result.comparison]
    start = "Separable: fires" if isinstance(job.result, SeparabilityReport) else "The unit fires"
    return f"{start} when {net if is_legible else 'w·x'} {sign} {level}"


def _space(canvas: Canvas, job: CheckJob) -> None:
    result, names = job.result, job.result.inputs
    exact, signs = _rows(canvas, job)
    points = floats(exact)
    if result.truth_table is not None:
        space = boolean_function(canvas, result.truth_table, names)
    else:
        space = Space(canvas, points, names)
        space.dots(points[signs > 0], "fires", palette.FIRES)
        space.dots(points[signs < 0], "silent", palette.SILENT)
    if proof := _certificate(job):
        _overlap(space, points, proof)
        return
    weights, level = _unit(job)
    if isinstance(result, SeparabilityReport) and signs.min() < 0 < signs.max():
        level = _midway(weights, exact.tolist(), signs)
    space.plane(weights, level, equation(weights, level, names), side="the side that fires")
    canvas.heading(_rule(job))
    if (other := job.params.other) and isinstance(result, ComputedFunctionReport):
        unit = other.weights, other.threshold
        space.plane(*unit, f"other: {equation(*unit, names)}", color=palette.PURPLE, ls="--")
        differing = f"differs on {counted(result.differing_rows or 0, 'row')}"
        verdict = "computes the same function" if result.same_region else differing
        canvas.heading(_rule(job), f"The other {verdict}")


def _midway(
    weights: Sequence[Rational], points: list[list[Rational]], signs: NDArray[np.int8]
) -> Fraction:
    """Least weights put a row on the plane. Midway between the classes it touches none."""
    factors = list(map(decimal, weights))
    nets = np.array([sum(map(mul, factors, map(decimal, point))) for point in points])
    return Fraction(nets[signs > 0].min() + nets[signs < 0].max()) / 2


def _shares(side: Sequence[RowMultiplier]) -> Floats:
    multipliers = [decimal(term.multiplier) for term in side]
    return np.array([float(multiplier / sum(multipliers)) for multiplier in multipliers])


def _overlap(space: Space, points: Floats, proof: Certificate) -> None:
    for side, name, style in _sides(proof):
        corners = points[[term.row for term in side]]
        space.span(corners, f"joins {name} rows", style)
    shared = _shares(proof.negative) @ corners
    star = {"marker": "*", "mfc": palette.ORANGE, "mec": palette.INK, "ms": 24, "mew": 1}
    # It lies beneath the rows, since it can fall on one.
    space.dots(shared[None], "where they meet", star | {"zorder": 3.5})
    cutter = {1: "threshold", 2: "line", 3: "plane"}[space.dimension]
    reason = f"the star would have to lie on both sides of a {cutter}"
    space.canvas.heading("Not separable", reason)


def _proof(canvas: Canvas, job: CheckJob, proof: Certificate) -> None:
    """The certificate as a table, each side above its weighted sum."""
    names = job.result.inputs
    points, _ = _rows(canvas, job)
    total = sum(decimal(term.multiplier) for term in proof.positive)
    is_scaled = total > _LARGEST_TOTAL
    lines: list[tuple[str, list[str], str, bool]] = []
    for side, name, style in _sides(proof):
        rows = [points[term.row].tolist() for term in side]
        factors: list[Numeric] = [term.multiplier for term in side]
        if is_scaled:
            factors = [decimal(factor) / total for factor in factors]
        for term, row, factor in zip(side, rows, factors, strict=True):
            title = f"{short(factor)} × row {term.row}"
            cells = [short(decimal(cell) if is_scaled else cell) for cell in row]
            lines.append((title, cells, style["color"], False))
        exact = [term.multiplier for term in side]
        sums = [sum(map(mul, exact, column)) for column in zip(*rows, strict=True)]
        cells = [short(decimal(each) / total if is_scaled else each) for each in sums]
        lines.append((f"{name} rows, in all", cells, style["color"], True))
    heads = labels(names, 10)
    columns = zip(*(cells for _, cells, _, _ in lines), strict=True)
    steps = np.array([12 + 7.5 * max(2, *map(len, column)) for column in columns])
    left = 14 + 8 * max(len(title) for title, *_ in lines)
    named = np.maximum(steps, [12 + 7 * len(head) for head in heads])
    is_turned = bool((named > steps).any() and left + named.sum() > WIDTH)
    steps = steps if is_turned else named
    width, top = left + steps.sum(), 24 * len(lines)
    axes = canvas.blank(width, top + (10 + 7 * max(map(len, heads)) if is_turned else 22))
    places = left + steps.cumsum() - steps / 2
    for x, head in zip(places, heads, strict=True):
        axes.text(x, top + 4, head, ha="center", va="bottom", rotation=90 * is_turned, size=SMALL)
    for index, (title, cells, colour, is_sum) in enumerate(lines):
        y, weight = top - 24 * index - 12, "bold" if is_sum else "normal"
        shade = palette.tint(colour, 0.35 if is_sum else 0.1)
        axes.fill_between([0, width], y - 11, y + 11, color=shade, linewidth=0)
        axes.text(6, y, title, va="center_baseline", weight=weight, size=SMALL)
        for x, cell in zip(places, cells, strict=True):
            axes.text(x, y, cell, ha="center", va="center_baseline", weight=weight, size=SMALL)
    canvas.heading("Not separable", "firing rows add up to the same as silent rows")


def _net_inputs(canvas: Canvas, job: CheckJob) -> None:
    """Rows that fire stand above the axis, and silent ones hang below it."""
    points, signs = _rows(canvas, job)
    weights, threshold = _unit(job)
    scale = max(abs(decimal(value)) for value in [*weights, threshold])
    scale = scale if scale > 10**12 else decimal(1)
    factors, level = floats([decimal(w) / scale for w in weights]), decimal(threshold) / scale
    columns = floats(points).T if points.dtype == object else points.T
    nets = np.asarray(sum(map(mul, factors, columns)), np.float64)
    edges, divide = _bins(nets, float(floats(level)), job.result.comparison)
    axes = canvas.axes("net input, w·x" + ("" if scale == 1 else f" / {short(scale)}"), "rows")
    # Rounding, or a net input exactly on the threshold, must not put a row on the wrong side.
    inset = (edges[1] - edges[0]) / 4
    firing = np.maximum(nets[signs > 0], divide + inset)
    silent = np.minimum(nets[signs < 0], divide - inset)
    for sign, name, own, style in (1, "fires", firing, _FILLED), (-1, "silent", silent, _HATCHED):
        counts, _ = np.histogram(own, edges)
        if (used := counts > 0).any():
            middles, width = (edges[1:] + edges[:-1]) / 2, 0.8 * (edges[1] - edges[0])
            canvas.legend(axes.bar(middles[used], sign * counts[used], width, **style), name)
    canvas.legend(axes.axvline(divide, color=palette.INK, ls="--"), "the boundary")
    axes.axhline(0, color=palette.INK, linewidth=0.8)
    charts.whole_ticks(axes, "both" if edges[1] - edges[0] == 1 else "y")
    axes.yaxis.set_major_formatter(lambda height, _: f"{abs(height):,.0f}")
    canvas.heading(_rule(job))


def _bins(nets: Floats, threshold: float, comparison: str) -> tuple[Floats, float]:
    """The bins' edges, and where firing begins. No bin lies across that."""
    low, high = nets.min(), nets.max()
    width = max((high - low) / _MOST_BINS, 1e-9 * abs(high), 1e-100)
    if max(-low, high) < 1e9 and not (nets % 1).any():
        first_firing = np.ceil(threshold) if comparison == ">=" else np.floor(threshold) + 1
        threshold, width = first_firing - 0.5, np.ceil(width)
    anchor = threshold if low - width <= threshold <= high + width else low - min(width / 2, 0.5)
    steps = np.arange((low - anchor) // width - 1, (high - anchor) // width + 3)
    return anchor + width * steps, threshold


def _weights(canvas: Canvas, job: CheckJob) -> None:
    note = charts.named_bars(canvas, job.result.inputs, _unit(job)[0], "weight", "input")
    canvas.heading(_rule(job), note)
