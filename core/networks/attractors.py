"""Where a network of two-valued units can end up, over every legal order of updates."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from core.base.errors import Refusal
from core.exact.rationals import Rational
from core.networks.activations import LOW
from core.networks.recurrent import Machine, State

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
