"""The plots of `network.simulate`."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from core.base.context import Inputs
from core.exact.rationals import Number
from core.figures import charts, graph, network, palette
from core.figures.canvas import SMALL, Canvas
from core.figures.space import extent
from core.figures.text import Floats, counted, floats, label, labels, short
from core.jobs.kinds.network_plots import diagram_view
from core.jobs.kinds.network_simulate import (
    Exploration,
    SimulatedStep,
    SimulateParams,
    SimulateResult,
)
from core.jobs.views import Job, View, unless

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_TRACES, _MOST_TRACED_STEPS = 10, 200
_MOST_UNITS, _MOST_STEPS = 400, 1000
_MOST_STATES, _MOST_STATE_UNITS = 16, 5
_TRACE_HEIGHT = 0.6


def views(job: Job[SimulateParams, SimulateResult], inputs: Inputs) -> Iterator[View]:
    result = job.result
    yield View("state", "The state over time", partial(_state, result=result))
    why_not = unless(result.steps[0].energy is not None, "its weights define no energy")
    yield View("energy", "The energy over time", partial(_energy, result=result), why_not)
    yield View(
        "transitions",
        "The moves between states",
        partial(_transitions, result=result),
        _why_no_moves(result),
    )
    yield diagram_view(job.params.network, job.params.conventions, network.draw)


def _why_no_moves(result: SimulateResult) -> str:
    if not (found := result.exploration):
        return "ask for `explore`"
    is_small = found.states <= _MOST_STATES
    is_small = is_small and len(result.unit_names) <= _MOST_STATE_UNITS
    return unless(
        is_small, f"up to {_MOST_STATES} states of {_MOST_STATE_UNITS} units are drawn"
    ) or unless(
        len(_states(found)) == found.states,
        "its states differ in delayed values, which the diagram cannot show",
    )


def _ending(result: SimulateResult) -> str:
    since = f"from time {result.settled_at}"
    return {
        "fixed_point": f"A fixed point {since}",
        "cycle": f"A cycle of period {result.period} {since}",
        "stalled": "The units that are updated no longer change",
    }.get(result.outcome, "No state repeats in this run")


def _state(canvas: Canvas, result: SimulateResult) -> None:
    inputs, units, steps = result.input_names, result.unit_names, result.steps
    if len(inputs) + len(units) <= _MOST_TRACES:
        steps, names = steps[:_MOST_TRACED_STEPS], [*inputs, *units]
        canvas.resize(height=max(70 + 42 * len(names), 170))
        axes = canvas.axes("time", "")
        _traces(canvas, axes, steps, len(inputs), result.conventions.activation == "sign")
    else:
        steps, names = steps[:_MOST_STEPS], units[:_MOST_UNITS]
        axes = canvas.axes("time", "unit", grid=False)
        values = floats([step.state[:_MOST_UNITS] for step in steps])
        image = axes.imshow(values.T, "Blues", aspect="auto", interpolation="nearest")
        levels = np.unique(values)
        canvas.figure.colorbar(image, label="value", ticks=levels if len(levels) < 4 else None)
    named = range(0, len(names), -(-len(names) // 16))
    axes.set_yticks(named, labels(names, 14)[:: named.step])
    charts.whole_ticks(axes)
    if (since := result.settled_at) is not None and since < len(steps):
        line = axes.axvline(since - 0.5, color=palette.RED, linestyle=":")
        canvas.legend(line, "repeats from here")
    is_cut = result.truncated or len(steps) < len(result.steps)
    canvas.heading(
        _ending(result),
        f"the first {len(steps):,} steps" if is_cut else "",
        charts.first_of(min(len(units), _MOST_UNITS), len(units), "unit"),
    )


def _traces(
    canvas: Canvas, axes: "Axes", steps: Sequence[SimulatedStep], inputs: int, is_signed: bool
) -> None:
    """A timing diagram. Each signal has its own scale, whose ends stand at the right."""
    unknown = [np.nan] * inputs
    values = floats([[*s.inputs, *s.state] if s.inputs else [*unknown, *s.state] for s in steps])
    edges = np.arange(len(steps) + 1) - 0.5
    for row, signal in enumerate(values.T):
        low, high = _range(signal, -1 if is_signed and row >= inputs else 0)
        base, is_input = row + _TRACE_HEIGHT / 2, row < inputs
        heights = base - _TRACE_HEIGHT * (signal - low) / (high - low)
        colour, dashes = (palette.GREY, "--") if is_input else (palette.BLUE, "-")
        axes.stairs(heights, edges, baseline=base, fill=True, color=palette.tint(colour))
        trace = axes.stairs(heights, edges, baseline=None, color=colour, lw=2, linestyle=dashes)
        if inputs:
            canvas.legend(trace, "input" if is_input else "unit")
        for level, y in (low, base), (high, base - _TRACE_HEIGHT):
            place = axes.get_yaxis_transform()
            axes.text(1.01, y, short(level), transform=place, va="center", fontsize=SMALL - 1)
    axes.set(xlim=(edges[0] - 0.1, edges[-1]), ylim=(len(values.T) - 0.5, -0.5))
    axes.grid(False, axis="y")


def _range(signal: Floats, silent: int) -> tuple[float, float]:
    known = signal[~np.isnan(signal)]
    if np.isin(known, (-1, 0, 1)).all():
        return known.min(initial=silent), 1
    [low], [high] = extent(np.append(known, 0)[:, None], 0)
    return low, high


def _energy(canvas: Canvas, result: SimulateResult) -> None:
    energies = floats([step.energy for step in result.steps])
    axes = canvas.axes("time", "energy")
    charts.curve(canvas, axes, np.arange(len(energies)), energies, 0)
    charts.whole_ticks(axes)
    note = f"the first {len(energies):,} steps" if result.truncated else ""
    canvas.heading("The energy over time", note)


def _name(state: Sequence[Number]) -> str:
    return "".join({"-1": "−"}.get(str(value), str(value)) for value in state)


def _states(found: Exploration) -> list[str]:
    moves = [state for move in found.transitions or () for state in (move.state, move.next)]
    resting = [state for attractor in found.attractors for state in attractor.states]
    return sorted({_name(state) for state in [*moves, *resting]})


def _swerve(states: list[str], start: str, end: str) -> int:
    """In a large ring, an arrow that skips one state bends inwards to clear it."""
    ahead = (states.index(end) - states.index(start)) % len(states)
    return {2: -36, len(states) - 2: 36}.get(ahead, 0) if len(states) > 8 else 0


def _transitions(canvas: Canvas, result: SimulateResult) -> None:
    found, units = result.exploration, result.unit_names
    assert found is not None
    states, size = _states(found), 13 + 3 * len(units)
    is_signed = any("−" in state for state in states)
    radius = max(125, 0.55 * size * len(states))
    axes = canvas.blank(2 * (radius + size + 6), 2 * (radius + size + 6))
    places = dict(zip(states, graph.ring(len(states), radius)[0] + radius + size + 6, strict=True))
    resting = {_name(state) for attractor in found.attractors for state in attractor.states}
    for state, place in places.items():
        shade, edge = (palette.tint(palette.ORANGE, 0.45), 3) if state in resting else ("white", 1)
        graph.circle(
            axes, place, size, state.replace("1", "+") if is_signed else state, shade, edge
        )
    moves = {(_name(m.state), _name(m.next)): m.unit for m in found.transitions or ()}
    arrows = [
        graph.Arrow(
            places[start],
            places[end],
            label(unit or "", 6) if len(moves) <= 24 else "",
            bend=12 * ((end, start) in moves) + _swerve(states, start, end),
        )
        for (start, end), unit in moves.items()
        if start != end
    ]
    graph.arrows(axes, arrows, size)
    canvas.heading(
        f"The states of {label(', '.join(units), 36)}",
        f"thick rings mark {counted(found.attractor_count, 'attractor')}",
    )
