"""One run of a recurrent network, until it repeats itself."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Literal, NamedTuple

from core.exact.rationals import Number, Rational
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
