"""The kernel on arbitrary tables, against linear programs."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from scipy.optimize import linprog

from core.regions.cones.count import classes_by_ties
from core.regions.cones.sampling import Sampler
from core.regions.cones.tree import Tree
from core.regions.families import threshold_cone
from core.regions.stretches import FIRST, end_of, first_gap


def regions_by_linear_programs(table):
    """The sign patterns that some positive mix of the rays gives the hyperplanes."""
    patterns = [()]
    for known in range(1, table.shape[1] + 1):
        patterns = [
            (*signs, sign)
            for signs in patterns
            for sign in (1, -1)
            if linprog(
                np.zeros(len(table)),
                A_ub=-(table[:, :known] * (*signs, sign)).T,
                b_ub=-np.ones(known),
                bounds=(1, None),
            ).success
        ]
    return len(patterns)


def by_face(tree, start, stop):
    regions = Counter()
    for face, found, _ in tree.count(start, stop):
        regions[face] += found
    return regions


def whole_cone(table):
    return sum(by_face(Tree(table), (2 ** len(table) - 1,), end_of(len(table))).values())


@pytest.mark.parametrize("seed", range(6))
def test_counts_degenerate_tables_as_linear_programs_do(seed):
    table = np.random.default_rng(seed).integers(-1, 2, (4, 12) if seed % 2 else (7, 7))
    table = table[:, table.any(axis=0)]
    assert whole_cone(table) == regions_by_linear_programs(table)


def test_entries_too_large_for_float32_take_the_wider_path():
    # Twelve lines in general position that all meet inside the triangle, at x = i + j, y = ij.
    lines = np.array([(i * i, -i, 1) for i in range(1, 13)])
    corners = np.array([(1, -50, -200), (1, 150, -200), (1, 1, 900)])
    assert whole_cone(corners @ lines.T) == 1 + 12 + 66


def test_entries_too_large_for_float64_give_no_number():
    table = np.random.default_rng(0).integers(-(2**24), 2**24, (5, 12))
    with pytest.raises(OverflowError):
        whole_cone(table)


@pytest.mark.parametrize("parts", [2, 17, 300])
def test_any_split_adds_up_to_the_whole(parts):
    tree, end = Tree(threshold_cone(8).table), end_of(9)
    stretches = Sampler(tree, parts, lambda: None).split(FIRST, end, 600, parts)
    assert len(stretches) > parts / 2
    assert first_gap([stretch[:2] for stretch in stretches], end) is None
    pieces = [by_face(tree, stretch.start, stretch.stop) for stretch in stretches]
    assert sum(pieces, Counter()) == by_face(tree, FIRST, end)


def test_a_gap_and_an_overlap_are_both_found():
    stretches = list(pairwise([FIRST, (3,), (7, 2), (8,)]))
    assert first_gap(stretches, (8,)) is None
    assert first_gap([stretches[0], stretches[2]], (8,)) == (3,)
    assert first_gap([*stretches, stretches[1]], (8,)) == (3,)
    assert first_gap(stretches[:2], (8,)) == (7, 2)


def test_counts_that_make_a_tie_pattern_negative_are_refused():
    with pytest.raises(ArithmeticError):
        classes_by_ties({1: 2, 3: 1}, rays=2)
