"""The `network.simulate` job."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Annotated, Literal

from pydantic import Field

from core.base.context import Context, Inputs
from core.base.errors import Refusal
from core.base.values import Name, Output, Strict
from core.exact.rationals import Value
from core.exact.reader import Exact
from core.jobs.kind import Kind
from core.jobs.rows import RowWriter
from core.networks import dynamics
from core.networks.description import Network, NetworkConventions
from core.networks.dynamics import Outcome, Trajectory
from core.networks.recurrent import Machine, State
from core.networks.wiring import wire

MAX_STEPS = 1_000_000
MAX_HISTORY = 20_000_000
_USUAL_STEPS = 1000
_MOST_ATTRACTORS = 256
_MOST_STATES_LISTED = 256
_MOST_STATES_DRAWN = 1024


class SimulateParams(Strict):
    network: Network
    conventions: NetworkConventions = NetworkConventions()
    start: list[Exact] | dict[Name, Exact] | None = None
    """The units' values at time 0, as listed or by name. By default each is silent."""
    inputs: list[list[Exact]] = Field(default=[], max_length=MAX_STEPS)
    """A row of input values for each step. The last is held."""
    update: Literal["synchronous", "asynchronous"] = "synchronous"
    """All units at once, or one unit a step."""
    order: Literal["listed", "random"] | Annotated[list[Name], Field(min_length=1)] = "listed"
    """For asynchronous updates. A list repeats; `random` draws a unit that would change."""
    seed: int = Field(default=0, ge=0, lt=2**63)
    steps: int | None = Field(default=None, ge=1, le=MAX_STEPS)
    """Exactly this many. By default the run ends when it repeats, or 1000 steps (asynchronously,
    at least 20 for each unit) after the last input."""
    explore: Literal["reachable", "all"] | None = None
    """Also find every fixed point and cycle under the last inputs, by any order of updates:
    those that the start can reach, or those of all states."""


class SimulatedStep(Output):
    time: int
    inputs: list[Exact] | None
    unit: str | None
    """The one that was updated, in an asynchronous run."""
    state: list[Value]
    """After the step, in the order of `unit_names`."""
    outputs: list[Value]
    energy: Exact | None
    """Hopfield's, if the weights between two-valued units are symmetric."""


class Attractor(Output):
    type: Literal["fixed_point", "cycle"]
    size: int
    states: list[list[Value]]
    """The first 256."""
    basin: int
    """How many of the explored states can reach it."""


class Transition(Output):
    state: list[Value]
    unit: str | None
    next: list[Value]


class Exploration(Output):
    states: int
    attractor_count: int
    attractors: list[Attractor]
    """The first 256."""
    transitions: list[Transition] | None
    """Every move, if there are at most 1024 states."""


class SimulateResult(Output):
    outcome: Outcome
    """`stalled`: the units in `order` no longer change, but another would."""
    settled_at: int | None
    """When the fixed point or cycle begins."""
    period: int | None
    fixed_point: list[Value] | None
    cycle: list[list[Value]] | None
    final_state: list[Value]
    steps: list[SimulatedStep]
    """From time 0."""
    truncated: bool
    """If so, the job's rows hold every step."""
    exploration: Exploration | None
    input_names: list[str]
    unit_names: list[str]
    output_names: list[str]
    exact: bool
    conventions: NetworkConventions


class NetworkSimulate(Kind[SimulateParams]):
    """Runs a recurrent network with delays, synchronously or one unit at a time, and reports its
    fixed points and cycles."""

    name = "network.simulate"
    params = SimulateParams
    results = (SimulateResult,)
    rows = (SimulatedStep,)
    slow_lane = "train"
    examples = {
        "A flip-flop": {
            "network": {
                "inputs": ["set", "reset"],
                "layers": [{"weights": [[1, -2]], "recurrent": [[1]], "biases": ["0.5"]}],
            },
            "inputs": [[1, 0], [0, 0], [0, 1], [0, 0]],
        },
        "An oscillator": {
            "network": {"layers": [{"recurrent": [[0, -1], [1, 0]], "biases": ["-0.5", "0.5"]}]}
        },
        "A Hopfield network that stores (1, −1, 1)": {
            "network": {"layers": [{"recurrent": [[0, -1, 1], [-1, 0, -1], [1, -1, 0]]}]},
            "conventions": {"activation": "sign", "on_zero": "keeps"},
            "start": [1, 1, 1],
            "update": "asynchronous",
            "explore": "all",
        },
    }

    def cost(self, params: SimulateParams, inputs: Inputs) -> float:
        machine = Machine(wire(params.network, params.conventions))
        circuit, is_asynchronous = machine.circuit, params.update == "asynchronous"
        _trajectory(params, machine)
        steps, held = _steps(params, machine), len(machine.slots)
        if steps * held > MAX_HISTORY:
            raise Refusal(
                f"a state holds {held:,} values, so a run may have {MAX_HISTORY // held:,} steps",
                "steps",
            )
        per_state = 2e-5 + 3e-7 * circuit.link_count + 3e-6 * held
        seconds = 3 * per_state * steps
        if params.explore:
            dynamics.check_two_valued(machine, "explore")
            bits = dynamics.state_bits(machine, asynchronous=is_asynchronous)
            if params.explore == "all" and bits > dynamics.MAX_BITS:
                raise Refusal(
                    f"this network has 2^{bits} states, and the limit is "
                    f"2^{dynamics.MAX_BITS}; use `reachable`",
                    "explore",
                )
            seconds += per_state * 2 ** min(bits, dynamics.MAX_BITS)
        return seconds

    def run(self, params: SimulateParams, context: Context) -> SimulateResult:
        machine = Machine(wire(params.network, params.conventions))
        circuit, run = machine.circuit, _trajectory(params, machine)
        table = RowWriter[SimulatedStep](context, "use fewer `steps`")
        inputs, steps = _inputs(params), _steps(params, machine)
        for tick in run:
            context.report(tick.time / steps)
            table.add(
                SimulatedStep(
                    time=tick.time,
                    inputs=None if tick.inputs is None else list(map(Fraction, tick.inputs)),
                    unit=None if tick.unit is None else circuit.units[tick.unit].name,
                    state=list(machine.values(tick.state)),
                    outputs=list(machine.outputs(tick.state)),
                    energy=machine.energy(tick.state, tick.inputs or inputs[0]),
                )
            )
        table.flush()
        outcome, since, states = run.ending or ("unsettled", None, [])
        turn = _listed(machine, states)
        return SimulateResult(
            outcome=outcome,
            settled_at=since,
            period=len(turn) or None,
            fixed_point=turn[0] if outcome == "fixed_point" else None,
            cycle=turn if outcome == "cycle" else None,
            final_state=list(machine.values(run.states[-1])),
            steps=table.kept,
            truncated=table.truncated,
            exploration=_explore(params, machine, context) if params.explore else None,
            input_names=list(circuit.inputs),
            unit_names=list(circuit.unit_names),
            output_names=circuit.output_names,
            exact=circuit.exact,
            conventions=params.conventions,
        )


def _inputs(params: SimulateParams) -> list[list[Fraction]]:
    return params.inputs or [[]]


def _steps(params: SimulateParams, machine: Machine) -> int:
    turns = 20 * len(machine.circuit.units) if params.update == "asynchronous" else 0
    return params.steps or len(params.inputs) + max(_USUAL_STEPS, turns)


def _trajectory(params: SimulateParams, machine: Machine) -> Trajectory:
    """Raises `Refusal` for whatever would stop the run from starting."""
    circuit, order, seed = machine.circuit, None, None
    for index, row in enumerate(_inputs(params)):
        circuit.read_inputs(row, f"inputs[{index}]" if params.inputs else "inputs")
    if params.update == "synchronous":
        machine.check_synchronous()
        if params.order != "listed":
            raise Refusal('needs `update` to be "asynchronous"', "order")
    else:
        machine.check_asynchronous()
        if params.order == "random":
            seed = params.seed
        else:
            names = circuit.unit_names if params.order == "listed" else params.order
            order = [machine.index(name, f"order[{place}]") for place, name in enumerate(names)]
    return Trajectory(
        machine,
        machine.start(params.start),
        _inputs(params),
        steps=_steps(params, machine),
        stop_early=params.steps is None,
        order=order,
        seed=seed,
    )


def _explore(params: SimulateParams, machine: Machine, context: Context) -> Exploration:
    inputs = _inputs(params)[-1]
    graph = dynamics.explore(
        machine,
        dynamics.all_states(machine, inputs)
        if params.explore == "all"
        else [machine.start(params.start)],
        inputs,
        asynchronous=params.update == "asynchronous",
        report=context.report,
    )
    count, found = graph.attractors(_MOST_ATTRACTORS)
    states = _listed(machine, graph.states)
    transitions = (
        Transition(state=state, unit=unit, next=states[following])
        for state, moves in zip(states, graph.edges, strict=True)
        for unit, following in moves.items()
    )
    return Exploration(
        states=len(states),
        attractor_count=count,
        attractors=[
            Attractor(
                type="fixed_point" if len(members) == 1 else "cycle",
                size=len(members),
                states=_listed(machine, members[:_MOST_STATES_LISTED]),
                basin=basin,
            )
            for members, basin in found
        ],
        transitions=list(transitions) if len(states) <= _MOST_STATES_DRAWN else None,
    )


def _listed(machine: Machine, states: Sequence[State]) -> list[list[Value]]:
    return [list(machine.values(state)) for state in states]


KIND = NetworkSimulate()
