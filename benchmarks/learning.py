"""The perceptron, the decision tree and learning curves beside scikit-learn, on one thread.

python -m benchmarks.learning [perceptron] [curves] [tree]
python -m benchmarks.learning --tables FOLDER    # accuracy on the files of its index.json
"""

import argparse
import json
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import Perceptron as PeerPerceptron
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from benchmarks.measure import print_table, seconds
from core.data import builtin
from core.data.dataset import Dataset, Target, numbered_features
from core.data.files.options import ReadOptions
from core.data.files.reader import read_dataset
from core.jobs.local import MemoryContext, run_job
from core.learning.learner import Examples, Problem, Session, Shape
from core.learning.perceptron.learner import Perceptron
from linsep.limits import Limits

Race = tuple[str, float, float]
SIZES, TRIALS, TEST_ROWS = range(10, 101, 10), 50, 500


def noisy_classes(rows: int, width: int, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Classes that are linear but for noise, so that no learner stops early."""
    random = np.random.default_rng(0)
    inputs = random.normal(size=(rows, width))
    scores = inputs @ random.normal(size=(width, classes)) / np.sqrt(width)
    return inputs, (scores + 0.3 * random.normal(size=scores.shape)).argmax(axis=1).astype(np.int32)


def train_job(inputs: np.ndarray, labels: np.ndarray, model: dict) -> Callable[[], object]:
    dataset = Dataset(numbered_features(inputs.shape[1]), inputs, Target.of_numbers("y", labels))
    context = MemoryContext(artifacts={("dataset", "rows"): dataset.to_artifact()})
    return partial(
        run_job, "train", {"dataset": "rows", "model": model, "test_fraction": 0}, context
    )


def perceptron() -> Iterator[Race]:
    """Ten epochs. Ours also counts the errors after each, and averages the weights."""
    for rows, width, classes, shuffle in [
        (100_000, 100, 2, True),
        (100_000, 100, 2, False),
        (1000, 20, 2, True),
        (10_000, 784, 10, True),
    ]:
        inputs, labels = noisy_classes(rows, width, classes)
        singles, model = inputs.astype(np.float32), {"epochs": 10, "shuffle": shuffle}
        problem = Problem(Shape("classification", rows, width, classes), Examples(singles, labels))
        ours = partial(Perceptron(type="perceptron", **model).fit, problem, Session(record=id))
        peer = PeerPerceptron(max_iter=10, tol=None, shuffle=shuffle)
        best = min(seconds(partial(peer.fit, table, labels)) for table in (inputs, singles))
        title = f"perceptron, {rows:,} × {width}, {classes} classes"
        yield f"{title}, {'shuffled' if shuffle else 'in order'}", seconds(ours), best
    inputs, labels = noisy_classes(100_000, 100, 2)
    peer = make_pipeline(StandardScaler(), PeerPerceptron(max_iter=10, tol=None))
    yield (
        "perceptron, 100,000 × 100, whole job with scaling and scoring",
        seconds(train_job(inputs, labels, {"type": "perceptron", "epochs": 10})),
        seconds(lambda: peer.fit(inputs, labels).score(inputs, labels)),
    )


def curves() -> Iterator[Race]:
    """Each side has its defaults: scikit-learn's perceptron gives up after a few epochs."""
    peers = {"perceptron": PeerPerceptron(), "tree": DecisionTreeClassifier(criterion="entropy")}
    for name in ("majority-11", "restaurant"):
        problem, random = builtin.find(name, "dataset"), np.random.default_rng(0)
        trials = [problem.sample(SIZES[-1] + TEST_ROWS, random) for _ in range(TRIALS)]
        for model, peer in peers.items():
            params = {"dataset": name, "models": [{"type": model}], "trials": TRIALS}
            ours = seconds(partial(run_job, "learning_curve", params), repeats=5)
            yield f"curve, {name}, {model}", ours, seconds(partial(peer_curve, clone(peer), trials))


def peer_curve(peer, trials: list[Dataset]) -> None:
    """A plain loop, which is faster than scikit-learn's own `learning_curve`."""
    for trial in trials:
        inputs, labels = trial.values, trial.target.codes
        for size in SIZES:
            if labels[:size].min() < labels[:size].max():
                answers = peer.fit(inputs[:size], labels[:size]).predict(inputs[-TEST_ROWS:])
                np.mean(answers == labels[-TEST_ROWS:])


def tree() -> Iterator[Race]:
    """Our whole job, with scoring and the nodes' gains, against the peer's fit alone."""
    for rows, width, classes, levels in [
        (100_000, 20, 2, 0),
        (100_000, 20, 5, 2),
        (2000, 200, 3, 0),
    ]:
        inputs, labels = noisy_classes(rows, width, classes)
        inputs = np.round(levels * inputs) if levels else inputs
        peer = partial(DecisionTreeClassifier(criterion="entropy").fit, inputs, labels)
        title = f"tree, {rows:,} × {width} {'integers' if levels else 'reals'}, {classes} classes"
        ours = seconds(train_job(inputs, labels, {"type": "tree"}))
        yield title, ours, seconds(peer, repeats=1, warm_up=False)


def accuracies(folder: Path) -> Iterator[list[object]]:
    """Default models on 40 stratified 80:20 splits of each file that the index lists."""
    names = ["perceptron", "tree", "mlp"]
    for entry in json.loads((folder / "index.json").read_text()):
        options = ReadOptions(target=str(entry["target"]))
        dataset, _ = read_dataset((folder / entry["file"]).read_bytes(), options, Limits())
        context = MemoryContext(artifacts={("dataset", "file"): dataset.to_artifact()})
        models = [{"type": name} for name in names]
        size = len(dataset) - round(len(dataset) / 5)
        params = {"dataset": "file", "models": models, "sizes": [size], "trials": 40}
        found = run_job("learning_curve", params, context)["curves"]
        yield [entry["file"], *(f"{curve['mean_accuracy'][0]:.3f}" for curve in found)]


def main() -> None:
    parts = {part.__name__: part for part in (perceptron, curves, tree)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    parser.add_argument("--tables", type=Path)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        if arguments.tables:
            print_table(["File", "perceptron", "tree", "mlp"], list(accuracies(arguments.tables)))
            return
        races = [race for name in arguments.parts or parts for race in parts[name]()]
    rows = [[title, ours, peer, f"{peer / ours:.1f}×"] for title, ours, peer in races]
    print_table(["Work", "linsep (s)", "scikit-learn (s)", "Ratio"], rows)


if __name__ == "__main__":
    main()
