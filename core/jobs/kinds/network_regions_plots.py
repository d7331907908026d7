"""The plots of `network.regions`."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial

import numpy as np

from core.base.context import Context, Inputs
from core.base.errors import Refusal
from core.data import source
from core.data.dataset import Dataset
from core.figures import charts, classifier, palette
from core.figures.canvas import Canvas
from core.figures.space import Space, extent
from core.figures.text import Floats, counted, floats, label, log10
from core.jobs.kinds.network_regions import NetworkRegionsParams, NetworkRegionsResult
from core.jobs.stored import validated
from core.jobs.views import ONLY_ESTIMATED, Job, View, if_deleted, unless
from core.networks.regions.domain import Box, Domain, Subject, free_coordinates
from core.regions.stretches import Estimate

MOST_REGIONS = 40_000
_MOST_POINTS = 2000
_SHADES = 12
RegionsJob = Job[NetworkRegionsParams, NetworkRegionsResult | Estimate]


def views(job: RegionsJob, inputs: Inputs) -> Iterator[View]:
    params, result = job.params, job.result
    if isinstance(result, Estimate):
        yield View("regions", "The regions", lambda _: None, ONLY_ESTIMATED)
        return
    free = free_coordinates(params.box, result.coordinates)
    why_not = (
        unless(len(free) <= 2, "one or two inputs are drawn; give a `plane`, or a flat `box`")
        or unless(result.regions <= MOST_REGIONS, f"at most {MOST_REGIONS:,} regions are drawn")
        or (if_deleted(inputs, "model", params.model) if params.model else "")
    )
    yield View("regions", "The regions", partial(_regions, params=params, result=result), why_not)
    why_not = unless(result.layers, "it has no hidden layer")
    yield View("layers", "The regions after each layer", partial(_layers, result=result), why_not)


def _layers(canvas: Canvas, result: NetworkRegionsResult) -> None:
    axes, depths = canvas.axes("layer", "regions"), np.arange(len(result.layers) + 1)
    regions = [1, *(layer.regions for layer in result.layers)]
    bounds = [1, *(layer.bound for layer in result.layers)]
    charts.curve(canvas, axes, depths, log10(regions), 0, "regions", zorder=3)
    charts.curve(canvas, axes, depths, log10(bounds), 1, f"bound from R(m, {result.dimension})")
    charts.whole_ticks(axes, "x")
    charts.power_ticks(axes)
    canvas.heading(f"{counted(result.regions, 'region')} after {counted(len(depths) - 1, 'layer')}")


def _regions(canvas: Canvas, params: NetworkRegionsParams, result: NetworkRegionsResult) -> None:
    params, context = validated(params), canvas.context
    subject = params.subject(context)
    free, data = free_coordinates(params.box, subject.coordinates), _data(params, subject, context)
    box = params.box or _window(params, subject, data, context)
    domain, ends = (
        Domain(subject, box),
        floats([x for at in free for x in box[at]]).reshape(-1, 2).T,
    )
    middle, half = ends.mean(axis=0), (ends[1] - ends[0]) / 2
    shapes = [middle + half * corners for corners in _corners(domain, context)]
    names = [label(subject.coordinates[at]) for at in free]

    def outputs(points: Floats) -> Floats:
        return domain.count.network.at((points - middle) / half)[-1]

    if len(free) == 1:
        _pieces(canvas, names[0], np.sort(np.array(shapes), axis=1)[:, :, 0], outputs, result)
    else:
        space = Space(canvas, ends, names)
        space.low, space.high = ends
        space.axes.set(xlim=ends[:, 0], ylim=ends[:, 1])
        _polygons(space, shapes)
        _boundary(space, outputs, is_drawn=not _is_regression(params, context))
        if data is not None and data.target.classes:
            some = data.take(slice(None, None, -(-len(data) // _MOST_POINTS)))
            space.dot_size = 5
            classifier.examples(space, some.values[:, free], some.target.codes, some.target.classes)
        elif data is not None:
            space.dots(data.values[:_MOST_POINTS, free], "data", palette.dot(0), 0.4)
        if params.plane:
            for name, corner in zip("abc", [(0, 0), (1, 0), (0, 1)], strict=True):
                space.axes.plot(*corner, "o", color=palette.INK, mec="white", zorder=7)
                space.axes.annotate(name, corner, (5, 5), textcoords="offset points", zorder=7)
    unseen = "" if len(shapes) == result.regions else f"{len(shapes):,} of them are in view"
    canvas.heading(counted(result.regions, "activation region"), unseen)


def _pieces(
    canvas: Canvas,
    name: str,
    pieces: Floats,
    outputs: Callable[[Floats], Floats],
    result: NetworkRegionsResult,
) -> None:
    """Each piece is drawn from just inside its ends, since a step unit may jump there."""
    pieces = pieces[pieces[:, 0].argsort()]
    places = (pieces @ [[1 - 1e-6, 1e-6], [1e-6, 1 - 1e-6]]).reshape(-1, 1)
    axes = canvas.axes(name, "net input", grid=False)
    for low, high in pieces[::2][: MOST_REGIONS // 100]:
        axes.axvspan(low, high, color=palette.tint(palette.SKY), lw=0)
    for number, (output, heights) in enumerate(
        zip(result.outputs[:7], outputs(places).T, strict=False)
    ):
        canvas.legend(axes.plot(places, heights, **palette.line(number))[0], label(output))
    axes.axhline(0, color=palette.INK, lw=0.8)
    axes.set_xlim(pieces[0, 0], pieces[-1, 1])


def _polygons(space: Space, shapes: list[Floats]) -> None:
    from matplotlib.collections import PolyCollection

    turned = [shape[np.arctan2(*(shape - shape.mean(axis=0)).T).argsort()] for shape in shapes]
    draw = np.random.default_rng(0)
    shades = [palette.tint(palette.colour(k % 6), 0.12 + 0.14 * (k // 6)) for k in range(_SHADES)]
    colours = [shades[k] for k in draw.integers(_SHADES, size=len(shapes))]
    width = 0.6 if len(shapes) < 1000 else 0.15
    cells = PolyCollection(
        turned, fc=colours, ec="#555555", lw=width, rasterized=len(shapes) > 3000
    )
    space.axes.add_collection(cells, autolim=False)


def _boundary(space: Space, outputs: Callable[[Floats], Floats], *, is_drawn: bool) -> None:
    """Where one output crosses zero, or where the greatest of several changes."""
    x, y, points = classifier.grid(space, classifier.FINEST)
    nets = outputs(points) if is_drawn else np.zeros((len(points), 0))
    nets = np.c_[nets, np.zeros(len(nets))] if nets.shape[1] < 2 else nets
    winners = np.unique(nets.argmax(axis=1))
    for winner in winners[:-1]:
        lead = nets[:, winner] - np.delete(nets, winner, axis=1).max(axis=1)
        space.axes.contour(
            x, y, lead.reshape(len(y), -1), [0], colors=palette.INK, linewidths=2.2, zorder=6
        )
    if len(winners) > 1:
        space.canvas.legend(space.axes.plot([], [], color=palette.INK)[0], "decision boundary")


def _is_regression(params: NetworkRegionsParams, context: Context) -> bool:
    summary = context.summary("model", params.model) if params.model else None
    return bool(summary and summary["task"] == "regression")


def _corners(domain: Domain, context: Context) -> list[Floats]:
    walk = domain.count.walk(context.report)
    return [
        walk.corners(batch, cone)
        for batch, cones, _ in walk.regions()
        for cone in cones[batch.cones.is_simple[cones]].tolist()
    ]


def _data(params: NetworkRegionsParams, subject: Subject, context: Context) -> Dataset | None:
    """The points to draw, if they are still stored and have the picture's coordinates."""
    summary = (context.summary("model", params.model) if params.model else None) or {}
    named = params.dataset or summary.get("dataset")
    if not named or params.plane:
        return None
    try:
        data = source.load(named, context, "dataset")
    except Refusal:
        return None
    return data if len(data.features) == len(subject.coordinates) else None


def _window(
    params: NetworkRegionsParams, subject: Subject, data: Dataset | None, context: Context
) -> Box:
    """For regions that go on for ever: around the data, or else around most of their corners."""
    if params.plane:
        return subject.usual
    usual = floats([x for ends in subject.usual for x in ends]).reshape(-1, 2).T
    if data is not None:
        points = np.array([np.nanmin(data.values, axis=0), np.nanmax(data.values, axis=0)], float)
    else:
        domain = Domain(subject, None)
        with np.errstate(all="ignore"):
            found = _corners(domain, context) * (domain.count.network.dimension == usual.shape[1])
            corners = np.concatenate([np.array([[-1], [1]]).repeat(usual.shape[1], 1), *found])
        corners = corners[(np.abs(corners) < 1e9).all(axis=1)]
        spared = 0.1 * (len(corners) > 100)
        points = (
            usual.mean(axis=0)
            + np.quantile(corners, [spared, 1 - spared], axis=0) * np.diff(usual, axis=0) / 2
        )
    return [
        (Fraction(low), Fraction(high)) for low, high in zip(*extent(points, 0.15), strict=True)
    ]
