"""The conventions of a trace, as a student's copy states them."""

from collections.abc import Sequence

from core.grading import sentences, spelling
from core.learning.perceptron.rule import TraceConventions
from core.learning.perceptron.trace import Problem, Replay
from linsep.codec import Json

_PASSES_AT_ONCE = 20
"""Random orders are listed in whole batches, so that they do not show where the run ends."""
_STOPS = {
    "clean_pass": "after a pass with no mistake",
    "clean_streak": "once a pass's worth of steps in a row makes no mistake",
    "all_correct": "as soon as the weights get every row right",
    "unchanged_error": "after a pass with no mistake, or with as many as the pass before",
}
_SINGULAR = {"passes": "pass", "steps": "step", "updates": "update"}
_TIES = {
    "first": "the first of them is predicted",
    "last": "the last of them is predicted",
    "mistake": "the first wrong one is predicted",
}


def of_rule(problem: Problem, classes: Sequence[str], written: Json) -> list[str]:
    """`written` has the conventions' numbers as the instructor wrote them."""
    rules = problem.conventions
    if rules.vectors == "per_class":
        lines = [
            sentences.units(rules.bias, "fires")[0],
            f"Each class has its own weights, in the order {', '.join(classes)}.",
            f"The class of the highest score is predicted; in a tie, {_TIES[rules.ties]}.",
            "On a mistake, the right class gains rate·x, and the predicted one loses it.",
        ]
    else:
        coding = "0 and 1" if rules.labels == "0/1" else "−1 and 1"
        update = {
            "error": f"Each step adds rate·(y − h)·x, with label y and prediction h as {coding}.",
            "label": "A mistake adds rate·y·x, with the label y as −1 or 1.",
        }
        lines = sentences.units(rules.bias, rules.on_zero)
        lines += [f"Firing predicts {classes[1]}, and silence {classes[0]}.", update[rules.update]]
        if (rules.update, rules.on_zero) == ("error", "mistake"):
            lines.append("At a score of zero, h is the wrong class.")
    if rules.bias != "none":
        constant = "+1" if rules.bias == "added" else "−1"
        lines.append(f"x begins with a constant input of {constant}, so the bias comes first.")
    return [*lines, _rate(rules, written)]


def of_run(problem: Problem, passes: int) -> list[str]:
    rules = problem.conventions
    stops = [_STOPS[rules.stop]] if rules.stop in _STOPS else []
    if stops and rules.order in ("random", "sampled"):
        stops[0] += " (a pass is clean only if its weights fit every row)"
    elif stops and not rules.decay:
        stops.append("when a pass ends with weights that began a pass")
    limits = {"passes": rules.max_passes, "steps": rules.max_steps, "updates": rules.max_updates}
    usual = TraceConventions()
    for name, most in limits.items():
        if most != getattr(usual, f"max_{name}") or name == "passes":
            stops.append(f"after {most} {_SINGULAR[name] if most == 1 else name}")
    return [*_order(problem, passes), f"Stop {', or '.join(stops)}."]


def of_answer(rules: TraceConventions, ask: Sequence[str], columns: Sequence[str]) -> list[str]:
    lines = []
    if "steps" in ask:
        lines.append(f"List {'every step' if rules.show == 'all' else 'only the mistakes'}.")
        if "weights" in columns:
            lines.append(f"A row has the weights from {rules.record} its step.")
        if {"score", "predicted"} & set(columns):
            lines.append("A row's score or prediction is from before its update.")
        if "predicted" in columns and (rules.on_zero, rules.vectors) == ("mistake", "one"):
            lines.append("At a score of zero, write the prediction as none.")
    notes = {
        "updates": "Each mistake counts as one update.",
        "passes": "Count every pass that is begun, a last clean one too.",
        "converged": "The run has converged if its final weights get every row right.",
    }
    return lines + [note for name, note in notes.items() if name in ask]


def _rate(rules: TraceConventions, written: Json) -> str:
    if not rules.decay:
        return f"The rate is {written['rate']}."
    rate, factor = written["rate"], written["decay"]["factor"]
    form = f"({rate})/(1 + {factor}·t)" if rules.decay.form == "inverse" else f"{rate}·({factor})^t"
    return f"The rate is {form}, where t starts at 0 and grows by 1 after each {rules.decay.per}."


def _order(problem: Problem, passes: int) -> list[str]:
    rules = problem.conventions
    if rules.order in ("random", "sampled"):
        replay = Replay(problem)
        count = min(rules.max_passes, passes + -passes % _PASSES_AT_ONCE)
        orders = (spelling.text(list(replay.next_order())) for _ in range(count))
        return [f"Pass {number} takes the rows {rows}." for number, rows in enumerate(orders, 1)]
    if isinstance(rules.order, list):
        return [f"Each pass takes the rows {spelling.text(rules.order)}."]
    begins = f", from row {rules.first_row} and wrapping round" if rules.first_row else ""
    ends = ", and ends at its first mistake" if rules.order == "first_misclassified" else ""
    return [f"Each pass takes the rows in order{begins}{ends}."]
