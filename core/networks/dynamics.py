"""Where a recurrent network goes: one run until it repeats itself, or all its attractors."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Literal, NamedTuple

import numpy as np

from core.base.errors import Refusal
from core.exact.rationals import Number, Rational
from core.networks.circuit import LOW
from core.networks.recurrent import Machine, State

Outcome = Literal["fixed_point", "cycle", "stalled", "unsettled"]

_DIGITS = 12
_SAME = 1e-9


class Tick(NamedTuple):
    time: int
    inputs: Sequence[Rational] | None
    unit: int | None
    """The one that was updated, in an asynchronous run."""
    state: State


class Ending(NamedTuple):
    outcome: Outcome
    since: int
    """The first time, with the inputs at their last values, from which the run repeats."""
    states: list[State]
    """One turn of the repetition."""


class Trajectory:
    """Iterate over it once. `ending` then tells how it ended, unless it is unsettled.

    `order` lists the units that update in turn, over and over; with a `seed` instead, each step
    draws one of the units that would change; with neither, all update at once.
    """

    def __init__(
        self,
        machine: Machine,
        start: State,
        inputs: Sequence[Sequence[Rational]],
        *,
        steps: int,
        stop_early: bool = True,
        order: Sequence[int] | None = None,
        seed: int | None = None,
    ) -> None:
        self._machine, self._inputs, self._order = machine, inputs, order
        self._steps, self._stop_early = steps, stop_early
        self._random = None if seed is None else Random(seed)
        self._seen: dict[tuple[State, int], int] = {}
        self._is_exact = machine.circuit.exact
        self.states = [start]
        self.ending: Ending | None = None

    def __iter__(self) -> Iterator[Tick]:
        yield Tick(0, None, None, self.states[0])
        for time in range(self._steps + 1):
            if self.ending is None and time >= len(self._inputs) - 1:
                self.ending = self._ending(time)
            is_over = self.ending and self._stop_early and time >= self._given
            if is_over or time == self._steps:
                return
            yield self._advance(time)

    @property
    def _given(self) -> int:
        """Every row of inputs gets its step, even if the network has already settled."""
        return len(self._inputs) if self._machine.circuit.inputs else 0

    def _advance(self, time: int) -> Tick:
        machine, state = self._machine, self.states[-1]
        inputs, unit = self._inputs[min(time, len(self._inputs) - 1)], None
        if self._order:
            unit = self._order[time % len(self._order)]
            state = machine.update(state, unit, inputs)
        elif self._random is None:
            state = machine.step(state, inputs)
        elif moves := list(machine.moves(state, inputs).items()):
            name, state = moves[int(self._random.random() * len(moves))]
            unit = machine.index(name)
        self.states.append(state)
        return Tick(time + 1, inputs, unit, state)

    def _ending(self, time: int) -> Ending | None:
        state = self.states[time]
        if self._random:
            return Ending("fixed_point", time, [state]) if self._is_fixed(state) else None
        phase = time % len(self._order) if self._order else 0
        key = state if self._is_exact else tuple(map(_coarse, state))
        since = self._seen.setdefault((key, phase), time)
        if since == time:
            return None
        turn = self.states[since:time]
        if not all(self._same(state, other) for other in turn):
            return Ending("cycle", since, turn)
        is_stalled = self._order and not self._is_fixed(state)
        return Ending("stalled" if is_stalled else "fixed_point", since, [state])

    def _is_fixed(self, state: State) -> bool:
        moves = self._machine.moves(state, self._inputs[-1])
        return all(self._same(state, moved) for moved in moves.values())

    def _same(self, state: State, other: State) -> bool:
        """Rounded values may jitter in their last digits for ever."""
        return all(
            a == b or (isinstance(a, float) and abs(a - b) <= _SAME)
            for a, b in zip(state, other, strict=True)
        )


def _coarse(value: Number) -> Number:
    return round(value, _DIGITS) if isinstance(value, float) else value


MAX_BITS = 16
MAX_STATES = 1 << MAX_BITS
_MAX_VALUES = 1 << 24

Moves = dict[str | None, State]
"""The next states, by the unit that updates. A synchronous step has no unit."""


@dataclass(frozen=True)
class StateGraph:
    states: list[State]
    edges: list[dict[str | None, int]]

    def attractors(self, most: int) -> tuple[int, list[tuple[list[State], int]]]:
        """How many there are, and the first `most`, each with the number of states that reach it.

        An attractor is a set of states that reach one another and no other state. Its states are
        listed as they are met from the first, so a synchronous cycle is in order of time.
        """
        from scipy.sparse import csgraph, csr_array

        size = len(self.states)
        sources = np.repeat(np.arange(size), [len(moves) for moves in self.edges])
        targets = np.array([to for moves in self.edges for to in moves.values()], np.intp)
        graph = csr_array((np.ones(len(sources)), (sources, targets)), shape=(size, size))
        backward = graph.T.tocsr()
        _, parts = csgraph.connected_components(graph, connection="strong")
        is_left = np.zeros(size, np.bool_)
        is_left[parts[sources[parts[sources] != parts[targets]]]] = True
        numbers, members = np.unique(parts, return_index=True)
        firsts = np.sort(members[~is_left[numbers]])

        def reached(edges: csr_array, first: int) -> Sequence[int]:
            found: Sequence[int] = csgraph.breadth_first_order(
                edges, first, return_predecessors=False
            )
            return found

        return len(firsts), [
            ([self.states[index] for index in reached(graph, first)], len(reached(backward, first)))
            for first in firsts[:most]
        ]


def check_two_valued(machine: Machine, field: str) -> None:
    for unit in machine.circuit.units:
        if unit.activation not in LOW:
            message = f"needs step or sign units, and {unit.name!r} is {unit.activation}"
            raise Refusal(f"{message}; leave it out to follow one run", field)


def state_bits(machine: Machine, *, asynchronous: bool) -> int:
    """The base-2 logarithm of the number of states under constant inputs."""
    inputs = len(machine.circuit.inputs)
    remembered = sum(node >= inputs for node, _ in machine.slots)
    return len(machine.circuit.units) if asynchronous else remembered


def all_states(machine: Machine, inputs: Sequence[Rational]) -> Iterator[State]:
    """In counting order, with these inputs held for as long as any link remembers."""
    held, units = machine.circuit.read_inputs(inputs), machine.circuit.units
    return itertools.product(
        *(
            (held[node],) if node < len(held) else (LOW[units[node - len(held)].activation], 1)
            for node, _ in machine.slots
        )
    )


def explore(
    machine: Machine,
    starts: Iterable[State],
    inputs: Sequence[Rational] = (),
    *,
    asynchronous: bool,
    report: Callable[[], None] = lambda: None,
) -> StateGraph:
    """Every state that the starts can reach under constant inputs, and the moves between them."""
    states = list(starts)
    numbers = {state: number for number, state in enumerate(states)}
    most = min(MAX_STATES, _MAX_VALUES // len(machine.slots))
    edges = []
    for state in states:  # The list grows as it is walked.
        report()
        moves: Moves = (
            dict(machine.moves(state, inputs).items())
            if asynchronous
            else {None: machine.step(state, inputs)}
        )
        for following in moves.values():
            if numbers.setdefault(following, len(states)) == len(states):
                states.append(following)
        if len(states) > most:
            message = f"over {most:,} states can be reached; leave this out to follow one run"
            raise Refusal(message, "explore")
        edges.append({unit: numbers[following] for unit, following in moves.items()})
    return StateGraph(states, edges)
