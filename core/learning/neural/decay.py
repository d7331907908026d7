"""Chooses a network's weight decay by a trial, since no one value suits clean and noisy tables."""

import math
from dataclasses import replace

import numpy as np

from core.base.errors import Refusal
from core.learning.learner import Examples, Problem, Session
from core.learning.neural.architecture import Architecture
from core.learning.neural.training import Hyperparameters, Numbers, train
from core.learning.splits import split
from core.learning.threads import stage

FACTORS = (1, 5, 15)
MOST_ROWS = 10_000
"""From here on, a table needs little decay."""
_FEWEST_ROWS = 40
"""Fewer cannot tell the decays apart."""
_HELD_OUT, _EPOCHS = 0.3, 0.5
EXTRA_WORK = len(FACTORS) * (1 - _HELD_OUT) * _EPOCHS
"""The most that the trial takes, as a multiple of the training itself."""


def tried_decay(
    architecture: Architecture,
    usual: Hyperparameters,
    problem: Problem,
    session: Session,
    class_weights: Numbers | None,
) -> float:
    """Raises the usual decay for as long as that lowers the loss on rows that are held out.

    Where that cannot tell, as with a few rows or a truth table of parity, the usual decay stays,
    so that the rows are learnt. But no more rows than inputs fit any labels, and get the most.
    """
    from core.learning.neural.network import Network

    inputs, targets = problem.train.inputs, problem.train.targets
    untried = usual.weight_decay * (FACTORS[-1] if len(inputs) <= inputs.shape[1] else 1)
    if len(inputs) < _FEWEST_ROWS:
        return untried
    random = np.random.default_rng([session.seed, 3])
    parts = split(targets, round(_HELD_OUT * len(targets)), random, problem.groups)
    kept, held = (Examples(inputs[rows], targets[rows]) for rows in parts)
    best, least = usual.weight_decay, math.inf
    for number, factor in enumerate(FACTORS):
        report = stage(session.report, number / len(FACTORS), (number + 1) / len(FACTORS))
        decay, epochs = factor * usual.weight_decay, math.ceil(_EPOCHS * usual.epochs)
        trial = replace(usual, weight_decay=decay, epochs=epochs)
        quiet = replace(session, report=report, record=None)
        try:
            weights = train(
                architecture, trial, replace(problem, train=kept), quiet, class_weights
            ).weights
        except Refusal:  # The training itself will diverge too, and say so with its own epochs.
            break
        with Network(
            architecture, weights, usual.batch_size, class_weights=class_weights
        ) as network:
            loss, _ = network.evaluate(held, stage(report, 1, 1))
        if not loss < least:
            break
        best, least = decay, loss
    totals = np.bincount(targets, None if class_weights is None else class_weights[targets])
    shares = totals[totals > 0] / len(targets)
    return best if least < -shares @ np.log(shares) else untried
