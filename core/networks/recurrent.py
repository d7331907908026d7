"""A network with a state, one step at a time."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property

from core.base.errors import Refusal
from core.exact.rationals import Number, Rational, bounded, plain
from core.networks.circuit import LOW, SHORTEN, Circuit

MAX_STATE = 200_000

State = tuple[Number, ...]
"""Each unit's value as listed, then the older values that delayed links have yet to deliver."""


class Machine:
    def __init__(self, circuit: Circuit) -> None:
        self.circuit = circuit
        self._first = first = len(circuit.inputs)
        self._indices = {name: index for index, name in enumerate(circuit.unit_names)}
        oldest: dict[int, int] = {}
        for unit in circuit.units:
            for source, delay in zip(unit.sources, unit.delays, strict=True):
                oldest[source] = max(delay, oldest.get(source, 0))
        if sum(oldest.values()) > MAX_STATE:
            raise Refusal(f"the delays hold over {MAX_STATE:,} values; shorten them", circuit.field)
        self.slots = [(node, 1) for node in range(first, len(circuit.names))] + [
            (node, age)
            for node, delay in sorted(oldest.items())
            for age in range(1 if node < first else 2, delay + 1)
        ]
        """What each place of a state holds, seen from the next step: a node, and how long ago."""
        # Places in the list of this step's values followed by the state.
        place = {(node, 0): node for node in range(len(circuit.names))}
        place |= {slot: index for index, slot in enumerate(self.slots, len(circuit.names))}
        self._reads = [
            [place[slot] for slot in zip(unit.sources, unit.delays, strict=True)]
            for unit in circuit.units
        ]
        self._keeps = [place[node, age - 1] for node, age in self.slots]

    def index(self, name: str, field: str = "") -> int:
        """A unit's place in a state."""
        if name not in self._indices:
            raise Refusal(f"there is no unit {name!r}", field)
        return self._indices[name]

    def start(
        self, given: Sequence[Rational] | Mapping[str, Rational] | None = None, field: str = "start"
    ) -> State:
        """The state in which the units have always had these values, and the inputs were 0.

        Values go by position or by name. A unit left out is silent, or 0.
        """
        units = self.circuit.units
        if given is None or isinstance(given, Mapping):
            named = given or {}
            for name in named:
                self.index(name, field)
            given = [named.get(unit.name, LOW.get(unit.activation, 0)) for unit in units]
        if len(given) != len(units):
            raise Refusal(f"give one value for each of the {len(units)} units", field)
        for unit, value in zip(units, given, strict=True):
            if unit.activation in LOW and value not in (LOW[unit.activation], 1):
                raise Refusal(
                    f"{unit.name!r} is a {unit.activation} unit, which is {LOW[unit.activation]} "
                    "or 1 (`step` gives 0 or 1, `sign` gives −1 or 1)",
                    field,
                )
        values = [0] * self._first + [plain(value) for value in given]
        return tuple(values[node] for node, _ in self.slots)

    def values(self, state: State) -> State:
        """Each unit's value, as listed."""
        return state[: len(self.circuit.units)]

    def outputs(self, state: State) -> State:
        return tuple(state[node - self._first] for node in self.circuit.outputs)

    def check_synchronous(self) -> None:
        """Raises `Refusal` for a loop with no delay."""
        _ = self.circuit.order

    def step(self, state: State, inputs: Sequence[Rational] = ()) -> State:
        """Every unit updates at once. A link with no delay carries this step's new value."""
        circuit = self.circuit
        known = [*circuit.read_inputs(inputs), *self.values(state), *state]
        for node, unit in circuit.order:
            net = unit.net([known[place] for place in self._reads[node - self._first]])
            known[node] = unit.output(net, circuit.conventions.on_zero, known[node])
        return tuple(known[place] for place in self._keeps)

    def check_asynchronous(self) -> None:
        if self.circuit.longest_delay > 1:
            raise Refusal(
                "an asynchronous unit reads the others as they stand, so no delay may exceed 1; "
                "add units to hold older values, or update synchronously",
                f"{self.circuit.field}.links",
            )

    def update(self, state: State, index: int, inputs: Sequence[Rational] = ()) -> State:
        """Only the unit at this index updates, from the present values of all."""
        value = self._answer(index, self._present(state, inputs))
        return (*state[:index], value, *state[index + 1 :])

    def moves(self, state: State, inputs: Sequence[Rational] = ()) -> dict[str, State]:
        """The asynchronous updates that change the state, by unit. A fixed point has none."""
        present = self._present(state, inputs)
        return {
            unit.name: (*state[:index], value, *state[index + 1 :])
            for index, unit in enumerate(self.circuit.units)
            if (value := self._answer(index, present)) != state[index]
        }

    def energy(self, state: State, inputs: Sequence[Rational] = ()) -> Fraction | None:
        """Hopfield's −½ Σ w_ij s_i s_j − Σ (input and bias of i) · s_i, if this is his network."""
        if not self._is_hopfield:
            return None
        present = self._present(state, inputs)
        outside = present[: self._first] + [0] * len(self.circuit.units)
        twice = sum(
            value * unit.net([known[source] for source in unit.sources])
            for unit, value in zip(self.circuit.units, self.values(state), strict=True)
            for known in (present, outside)
        )
        return Fraction(bounded(-Fraction(twice) / 2, SHORTEN))

    @cached_property
    def _is_hopfield(self) -> bool:
        """Two-valued units with symmetric weights, none of which feeds itself."""
        units = self.circuit.units
        links = [
            ((source, node), weight)
            for node, unit in enumerate(units, self._first)
            for source, weight in zip(unit.sources, unit.weights, strict=True)
            if weight and source >= self._first
        ]
        weights = dict(links)
        return (
            0 < len(weights) == len(links)
            and self.circuit.longest_delay <= 1
            and all(unit.activation in LOW for unit in units)
            and all(i != j and weights.get((j, i)) == weight for (i, j), weight in links)
        )

    def _present(self, state: State, inputs: Sequence[Rational]) -> list[Number]:
        self.check_asynchronous()
        return [*self.circuit.read_inputs(inputs), *self.values(state)]

    def _answer(self, index: int, present: Sequence[Number]) -> Number:
        unit = self.circuit.units[index]
        net = unit.net([present[source] for source in unit.sources])
        return unit.output(net, self.circuit.conventions.on_zero, present[self._first + index])
