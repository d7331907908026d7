"""`recurrent`: a design that must match a machine for ever, or the states of a given network."""

import time
from collections import deque
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from core.base.context import Context
from core.base.errors import Refusal
from core.base.values import Name, Strict
from core.exact.rationals import Rational
from core.exact.reader import Exact
from core.grading import display, failures, forms, lists, reading, sentences, spelling
from core.grading.failures import Failure
from core.grading.layers import layers_field, read_circuit, shape_in_words
from core.grading.question import BIAS, RIGHT, ZERO, AsText, Question, Undecided, Verdict, wrong
from core.grading.reading import listed
from core.grading.smt import SOLVER_SECONDS
from core.networks.circuit import LOW
from core.networks.description import Network, NetworkConventions, numbered
from core.networks.recurrent import Machine, State
from core.networks.wiring import wire
from linsep.codec import Json

MAX_STATES = 20_000
Bits = Annotated[str, Field(pattern=r"^[01-]+$"), AsText]
_ALTERNATIVES = {
    "on_zero": {**ZERO, "keeps": "a unit with a net input of zero kept its state"},
    "bias": BIAS,
}


class ReferenceMove(Strict):
    next: Annotated[Name, AsText]
    output: Bits
    """A bit for each output, or - where either will do."""


class ReferenceMachine(Strict):
    start: Annotated[Name, AsText]
    states: dict[Name, dict[str, ReferenceMove]]
    """Each state's moves by input, such as "01". An input left out never comes in that state."""


class DesignQuestion(Question):
    """A recurrent network that gives a machine's outputs on every input sequence."""

    answer_format = (
        '{"layers": [{"weights": [a row for each hidden unit], "recurrent": [likewise], '
        '"biases": […]}, {"weights": […], "biases": […]}]}, optionally with the hidden "start"'
    )
    public = ("shape", "at_most", "conventions")
    alternatives = _ALTERNATIVES

    type: Literal["recurrent"]
    shape: list[Annotated[int, Field(ge=1, le=32)]] = Field(min_length=3, max_length=3)
    """The numbers of inputs, hidden units and outputs."""
    at_most: bool = False
    """Whether an answer may have fewer hidden units."""
    machine: ReferenceMachine
    conventions: NetworkConventions = NetworkConventions()
    solver_seconds: float = Field(SOLVER_SECONDS, gt=0, le=30, strict=False)

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        states, (inputs, _, outputs) = self.machine.states, self.shape
        if self.conventions.activation not in LOW:
            raise ValueError("the activation should be step or sign, so that states are finite")
        if not states.get(self.machine.start):
            raise ValueError("machine.start should be one of its states, and have a move")
        for name, moves in states.items():
            for bits, move in moves.items():
                if len(bits) != inputs or bits.strip("01") or len(move.output) != outputs:
                    sizes = f"{inputs} input bits and {outputs} output bits"
                    raise ValueError(f"each move of the state {name!r} needs {sizes}")
                if move.next not in states:
                    raise ValueError(f"the machine has no state {move.next!r}")
        return self

    def subject(self, shown: Json) -> list[display.Block]:
        activations = [self.conventions.activation] * 2
        return display.empty_network(display.layer_names(self.shape), activations, recurrent=True)

    def rules(self, shown: Json) -> list[str]:
        rules = self.conventions
        return [
            shape_in_words(self.shape, at_most=self.at_most),
            "Inputs are 0 or 1. At each step the hidden units see the inputs and their own values "
            "of the step before, and the outputs see the new hidden values.",
            "The hidden units start silent, unless you give a start.",
            *sentences.units(rules.bias, rules.on_zero, [rules.activation]),
            sentences.ROW_PER_UNIT,
        ]

    def form(self, context: Context) -> list[forms.FormField]:
        names = display.layer_names(self.shape)
        start = forms.Vector(label="Start", path=["start"], entries=names[1], optional=True)
        return [layers_field(names, recurrent=True, at_most=self.at_most), start]

    def judge(self, given: tuple[Machine, State], context: Context) -> Verdict:
        """Breadth first through pairs of states, so the first miss is a shortest one."""
        network, start = given
        deadline = time.monotonic() + self.solver_seconds
        first = (start, self.machine.start)
        paths: dict[tuple[State, str], tuple[str, ...]] = {first: ()}
        waiting = deque([first])
        while waiting:
            context.report()
            state, name = pair = waiting.popleft()
            for bits, move in self.machine.states[name].items():
                after = network.step(state, list(map(int, bits)))
                got = "".join("01"[value == 1] for value in network.outputs(after))
                path = (*paths[pair], bits)
                if any(want not in ("-", bit) for bit, want in zip(got, move.output, strict=True)):
                    steps = [[str(step), sent, "", ""] for step, sent in enumerate(path, 1)]
                    steps[-1][2:] = got, move.output
                    table = failures.table(["Step", "Input", "Yours gives", "Should give"], steps)
                    return wrong(
                        f"A shortest failing input is the sequence {', '.join(path)}: at its last "
                        f"step the network gives {got} but should give {move.output}.",
                        Failure(table=table),
                    )
                if (after, move.next) not in paths:
                    paths[after, move.next] = path
                    waiting.append((after, move.next))
            if waiting and time.monotonic() > deadline:
                raise Undecided(f"the search did not finish within {self.solver_seconds:g} s")
        return RIGHT

    def read(self, answer: Json, context: Context) -> tuple[Machine, State]:
        answer = reading.structure(answer)
        given = {"layers": answer} if isinstance(answer, list) else answer
        given = reading.fields(given, "", ["layers"], ["start"])
        circuit = read_circuit(
            given["layers"], self.shape, self.conventions, recurrent=True, at_most=self.at_most
        )
        network = Machine(circuit)
        width, start = len(circuit.units) - self.shape[2], given.get("start", [])
        while isinstance(start, list) and len(start) > width and reading.is_blank(start[-1]):
            start = start[:-1]  # the form's places for units that are not used
        hidden = lists.vector(start, "start", width) if "start" in given else []
        return network, network.start(dict(zip(circuit.unit_names, hidden, strict=False)))


class SequenceQuestion(Question):
    """The states through which a given network passes."""

    answer_format = "a list of states, each a list of the units' values; the start may be left out"
    public = ("network", "start", "update", "steps", "inputs", "conventions")
    alternatives = _ALTERNATIVES

    type: Literal["recurrent"]
    network: Network
    start: list[Exact]
    update: Literal["asynchronous", "synchronous"] = "asynchronous"
    """Asynchronously, any order of single updates that ends in a stable state is right."""
    steps: int | None = Field(None, ge=1, le=200)
    """How many synchronous steps to list."""
    inputs: list[list[Exact]] | None = Field(None, min_length=1, max_length=200)
    """A row for each step. The last row stays."""
    conventions: NetworkConventions = NetworkConventions()

    @cached_property
    def _machine(self) -> Machine:
        return Machine(wire(self.network, self.conventions))

    def _inputs(self, step: int) -> Sequence[Rational]:
        return self.inputs[min(step, len(self.inputs) - 1)] if self.inputs else ()

    def settle(self, context: Context) -> Self:
        if not self._machine.circuit.exact:
            raise Refusal("states are checked exactly, so use no sigmoid or tanh", "network")
        if (self.update == "synchronous") != (self.steps is not None):
            raise Refusal("is needed for synchronous updates, and for no others", "steps")
        self._machine.start(self.start)  # refuses a start that does not fit
        return self

    def solve(self, context: Context) -> Json:
        machine = self._machine
        state = machine.start(self.start)
        if self.steps:
            states = [state := machine.step(state, self._inputs(n)) for n in range(self.steps)]
            return [list(machine.values(each)) for each in states]
        waiting, seen = [[state]], {state}
        while waiting and len(seen) < MAX_STATES:
            context.report()
            path = waiting.pop()
            if not (moves := set(machine.moves(path[-1], self._inputs(0)).values())):
                return [list(machine.values(each)) for each in path]
            waiting += [[*path, after] for after in sorted(moves - seen)]
            seen |= moves
        raise Refusal("no stable state was found from here", "start")

    def subject(self, shown: Json) -> list[display.Block]:
        circuit = self._machine.circuit
        blocks: list[display.Block] = [
            display.network(circuit, spelling.speller(shown["network"])),
            display.Table(caption="Start", columns=[*circuit.unit_names], rows=[shown["start"]]),
        ]
        if self.inputs:
            caption = "Inputs at each step; the last row stays"
            blocks.append(
                display.Table(caption=caption, columns=[*circuit.inputs], rows=shown["inputs"])
            )
        return blocks

    def rules(self, shown: Json) -> list[str]:
        activations = [unit.activation for unit in self._machine.circuit.units]
        update = (
            f"Update all units at once, and list the {self.steps} states after the start."
            if self.steps
            else "Update one unit at a time, in any order, and list each state until it is stable."
        )
        return [
            *sentences.units(self.conventions.bias, self.conventions.on_zero, activations),
            update,
        ]

    def form(self, context: Context) -> list[forms.FormField]:
        units = list(self._machine.circuit.unit_names)
        if self.steps:
            rows = numbered("Step ", self.steps)
            return [forms.Matrix(label="States", path=[], rows=rows, columns=units)]
        state = forms.Vector(label="State", path=[], entries=units)
        return [forms.TableField(label="States", path=[], columns=[state])]

    def read(self, answer: Json, context: Context) -> list[list[Fraction]]:
        field = ""
        if isinstance(answer := reading.structure(answer), dict):
            answer = reading.fields(answer, "", [field := "states"])[field]
        rows = reading.table_rows(answer, field)
        states = [lists.vector(state, place, len(self.start)) for place, state in rows]
        if self.steps and len(states) == self.steps + 1 and states[0] == self.start:
            states = states[1:]
        if self.steps and len(states) != self.steps:
            raise Refusal(f"list the {self.steps} states after the start", field)
        return states

    def judge(self, given: list[list[Fraction]], context: Context) -> Verdict:
        return self._judge_steps(given, context) if self.steps else self._judge_path(given)

    def _judge_steps(self, states: list[list[Fraction]], context: Context) -> Verdict:
        expected = self.solve(context)
        for step, (state, right) in enumerate(zip(states, expected, strict=True), 1):
            for name, got, want in zip(self._machine.circuit.unit_names, state, right, strict=True):
                if got != want:
                    return wrong(f"The first wrong value is that of {name} after step {step}.")
        return RIGHT

    def _judge_path(self, states: list[list[Fraction]]) -> Verdict:
        machine, inputs = self._machine, self._inputs(0)
        path = [self.start, *states[states[:1] == [self.start] :]]
        for before, after in pairwise(path):
            moves = machine.moves(machine.start(before), inputs).values()
            may_stay = after == before and len(moves) < len(before)
            if not may_stay and tuple(after) not in map(machine.values, moves):
                return wrong(f"No update of one unit turns {listed(before)} into {listed(after)}.")
        if machine.moves(machine.start(path[-1]), inputs):
            return wrong(f"The last state, {listed(path[-1])}, is not stable: a unit would change.")
        return RIGHT
