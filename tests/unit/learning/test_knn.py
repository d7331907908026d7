"""k nearest neighbours, against sorting every distance and against scikit-learn."""

import tracemalloc

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from core.base.errors import Refusal
from core.learning.knn import search
from core.learning.knn.learner import Knn
from core.learning.knn.search import Projection, SketchIndex, principal_axes
from core.learning.learner import Examples, Problem, Session, Shape


def quiet(_):
    pass


def sorted_neighbours(rows, queries, k):
    squares = [((rows.astype(float) - query) ** 2).sum(axis=1) for query in queries]
    return np.argsort(squares, axis=1, kind="stable")[:, :k]


def projection(rows, rank):
    mean = rows.mean(axis=0, dtype=float).astype(np.float32)
    return Projection(mean, rank and principal_axes(rows - mean, rank))


INDEXES = {
    "scan": search.FullScan,
    "tree": lambda rows: search.TreeIndex(rows, quiet),
    "whole": lambda rows: SketchIndex(rows, projection(rows, None), 2**30, quiet),
    "projected": lambda rows: SketchIndex(rows, projection(rows, 4), 2**30, quiet),
    "no memory": lambda rows: SketchIndex(rows, projection(rows, 4), 0, quiet),
}
POINTS = {
    "normal": lambda rng, size: rng.normal(size=size),
    "many ties": lambda rng, size: rng.integers(0, 2, size),
    "all equal": lambda rng, size: np.full(size, 7),
    "sorted line": lambda rng, size: np.arange(size[0])[:, None] * np.ones(size[1]),
    # Neighbours differ by less than the rounding of a float32 product.
    "far clusters": lambda rng, size: (
        rng.integers(-1, 2, (size[0], 1)) * 1e6 + rng.normal(size=size)
    ),
    "tiny": lambda rng, size: rng.normal(size=size) * 1e-24,
    "huge": lambda rng, size: rng.normal(size=size) * 1e25,
    "outliers": lambda rng, size: (
        rng.normal(size=size) * 10.0 ** rng.choice([0, 0, 0, 14, 20], (size[0], 1))
    ),
}


def fitted(model, rows, targets, task="classification", augment=None):
    outputs = targets.shape[1] if targets.ndim == 2 else int(targets.max()) + 1
    shape = Shape(task, *np.shape(rows), outputs)
    return model.fit(
        Problem(shape, Examples(np.float32(rows), targets), augment=augment), Session()
    )


@pytest.mark.parametrize("points", POINTS)
@pytest.mark.parametrize("index", INDEXES)
def test_every_index_finds_the_true_neighbours(index, points):
    rng = np.random.default_rng(0)
    for count, k in ((1100, 1), (1100, 7), (37, 37)):
        everything = POINTS[points](rng, (count + 30, 12)).astype(np.float32)
        rows, queries = everything[:count], everything[count - 10 :]
        found = search.find(INDEXES[index](rows), queries, k, quiet)
        expected = sorted_neighbours(rows, queries, k)
        if points == "outliers":  # float64 itself cannot rank all rows from so far away.
            true = ((rows[expected].astype(float) - queries[:, None]) ** 2).sum(axis=2)
            np.testing.assert_allclose(found.squares, true, rtol=1e-14)
        else:
            np.testing.assert_array_equal(found.rows, expected)


@pytest.mark.parametrize(
    ("columns", "hidden", "kind", "width"),
    [(2, 2, search.TreeIndex, None), (18, 18, SketchIndex, 19), (96, 5, SketchIndex, 18)],
)
def test_the_chosen_index_suits_the_data_and_is_exact_on_threads(columns, hidden, kind, width):
    rng = np.random.default_rng(1)
    points = np.float32(rng.normal(size=(9100, hidden)) @ rng.normal(size=(hidden, columns)))
    rows, queries = points[:8000], points[8000:]
    index = search.choose_index(rows, queries, 3, 2**30, quiet)
    assert isinstance(index, kind)
    assert width is None or index.projection.width == width
    found = search.answer_each(rows, queries, 3, lambda nearest: nearest.rows, Session(threads=2))
    np.testing.assert_array_equal(found[::20], sorted_neighbours(rows, queries[::20], 3))


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_votes_and_means_agree_with_scikit_learn(weights):
    rng = np.random.default_rng(2)
    rows = np.float32(rng.normal(size=(200, 4)))
    queries = np.concatenate([np.float32(rng.normal(size=(50, 4))), rows[:5]])
    model, session = Knn(type="knn", k=5, weights=weights), Session()
    classifier = KNeighborsClassifier(5, weights=weights)

    labels = rng.integers(0, 4, 200, np.int32)
    shares = model.probabilities(fitted(model, rows, labels), queries, session)
    np.testing.assert_allclose(shares, classifier.fit(rows, labels).predict_proba(queries), 1e-5)

    flags = rng.integers(0, 2, (200, 3), np.int32)
    answers = model.predict(fitted(model, rows, flags, "multilabel"), queries, session)
    np.testing.assert_array_equal(answers, classifier.fit(rows, flags).predict(queries))

    values = rng.normal(size=(200, 2))
    answers = model.predict(fitted(model, rows, values, "regression"), queries, session)
    expected = KNeighborsRegressor(5, weights=weights).fit(rows, values).predict(queries)
    np.testing.assert_allclose(answers, expected, atol=1e-5)


def test_a_tied_vote_goes_to_the_nearest_tied_class():
    model = Knn(type="knn", k=5)
    stored = fitted(model, [[1], [2], [3], [4], [5]], np.int32([0, 2, 1, 1, 2]))
    assert model.predict(stored, np.float32([[0], [3.1]]), Session()).tolist() == [2, 1]


def test_k_above_the_rows_is_refused_but_the_default_takes_what_there_is():
    with pytest.raises(Refusal, match="only 4 training rows") as refusal:
        Knn(type="knn", k=5).estimate(Shape("classification", 4, 1, 2))
    assert refusal.value.field == "k"
    model = Knn(type="knn")
    stored = fitted(model, [[0], [1]], np.int32([0, 1]))
    assert model.predict(stored, np.float32([[0.1], [0.9]]), Session()).tolist() == [0, 1]


def test_shifted_copies_keep_their_labels():
    model = Knn(type="knn", k=1)
    stored = fitted(model, [[0], [1]], np.int32([0, 1]), augment=lambda _: np.float32([[9], [5]]))
    assert model.predict(stored, np.float32([[0], [9], [5]]), Session()).tolist() == [0, 0, 1]


@pytest.mark.parametrize(("columns", "k"), [(3, 3), (300, 3), (20, 2000)])
def test_a_search_stays_within_its_estimate(columns, k):
    rng, model = np.random.default_rng(3), Knn(type="knn", k=k)
    rows = rng.random((8000, columns), np.float32)
    stored = fitted(model, rows, rng.integers(0, 3, len(rows), np.int32))
    budget = model.estimate(Shape("classification", *rows.shape, 3)).memory_bytes
    session = Session(threads=2, memory_bytes=budget)
    model.predict(stored, rows[:200], session)
    tracemalloc.start()
    model.predict(stored, rows[:600], session)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak <= budget
