"""A `compare` job beside scikit-learn's `GridSearchCV`, on the same cores.

python -m benchmarks.selection [hidden] [trees] [neighbours] [svm] [perceptrons]
python -m benchmarks.selection service [SEARCH [ROWS]]
"""

import sys
import warnings
from functools import partial

from sklearn.linear_model import SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from benchmarks.learning import noisy_classes
from benchmarks.measure import print_table, running_service, seconds
from core.data.dataset import Dataset, Target, numbered_features
from core.jobs.local import MemoryContext, run_job
from linsep import Client
from linsep.settings import usable_cores
from tests.harness import ADMIN_KEY, eventually

WIDTHS, DEPTHS, KS = [2, 4, 8, 16, 32, 64], [2, 3, 4, 6, 8, 12], [1, 3, 5, 9, 15, 31]
SVM_GRID, RATES = {"C": [0.1, 1, 10], "gamma": [0.01, 0.1]}, [0.001, 0.003, 0.01, 0.03, 0.1, 0.3]
STEADY = {"batch_size": 32, "schedule": "constant", "rate": 0.001, "weight_decay": 0}
SEARCHES = {
    "hidden": (
        1000,
        {"type": "mlp", "epochs": 40, **STEADY},
        {"hidden": [[width] for width in WIDTHS]},
        MLPClassifier(max_iter=40, n_iter_no_change=40, batch_size=32, alpha=0, random_state=0),
        {"hidden_layer_sizes": WIDTHS},
    ),
    "trees": (
        5000,
        {"type": "tree"},
        {"max_depth": DEPTHS},
        DecisionTreeClassifier(criterion="entropy"),
        {"max_depth": DEPTHS},
    ),
    "neighbours": (5000, {"type": "knn"}, {"k": KS}, KNeighborsClassifier(), {"n_neighbors": KS}),
    "svm": (3000, {"type": "svm"}, SVM_GRID, SVC(), SVM_GRID),
    "perceptrons": (
        5000,
        {"type": "perceptron", "unit": "sigmoid", "epochs": 20},
        {"rate": RATES},
        SGDClassifier("log_loss", penalty=None, learning_rate="constant", max_iter=20, tol=None),
        {"eta0": RATES},
    ),
}


def peer_search(name: str, inputs, labels) -> GridSearchCV:
    """It scales within each of 5 folds and refits the best, as we do. Its processes are warm."""
    _, model, _, peer, peer_grid = SEARCHES[name]
    steps = [("scale", StandardScaler())] * (model["type"] != "tree") + [("model", peer)]
    named = {f"model__{key}": values for key, values in peer_grid.items()}
    search = GridSearchCV(Pipeline(steps), named, cv=5, n_jobs=usable_cores())
    return search.fit(inputs[:200], labels[:200])


def race(name: str) -> list[object]:
    rows, model, grid, *_ = SEARCHES[name]
    inputs, labels = noisy_classes(rows, 20, 3)
    dataset = Dataset(numbered_features(20), inputs, Target.of_numbers("y", labels))
    stored = {("dataset", "rows"): dataset.to_artifact()}
    params = {"dataset": "rows", "models": [model], "grid": grid, "test_fraction": 0}
    job = partial(
        run_job, "compare", params, MemoryContext(threads=usable_cores(), artifacts=stored)
    )
    accuracy = float(job()["cross_validation"]["mean_accuracy"])
    search = peer_search(name, inputs, labels)
    ours = seconds(job, warm_up=False)
    theirs = seconds(partial(search.fit, inputs, labels), warm_up=False)
    title = f"{model['type']}: {' × '.join(grid)}, {rows:,} rows"
    return [
        title,
        ours,
        theirs,
        f"{theirs / ours:.1f}×",
        f"{accuracy:.3f} / {search.best_score_:.3f}",
    ]


def through_service(name: str = "svm", rows: str = "4000") -> None:
    """From request to result, with one `train` worker and then two, which share the same cores."""
    _, model, grid, *_ = SEARCHES[name]
    inputs, labels = noisy_classes(int(rows), 20, 3)
    search, table = peer_search(name, inputs, labels), []
    theirs = seconds(partial(search.fit, inputs, labels), repeats=1, warm_up=False)
    with running_service() as service, Client(service.url, ADMIN_KEY) as client:
        dataset = client.upload(inputs, labels=labels)["id"]
        params = {"dataset": dataset, "models": [model], "grid": grid, "test_fraction": 0}

        def compare() -> None:
            assert client.wait(client.submit("compare", params, fresh=True)).result

        for workers in 1, 2:
            if workers > 1:
                service.launch("worker", "--lane", "train", "--workers", 1)
                eventually(lambda: service.admin.get("/readyz").json()["workers"]["train"] == 2)
            ours = seconds(compare, repeats=1)
            table.append([workers, ours, theirs, f"{theirs / ours:.1f}×"])
    print_table(["`train` workers", "linsep (s)", "`GridSearchCV` (s)", "Ratio"], table)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1:2] == ["service"]:
        through_service(*sys.argv[2:])
    else:
        header = ["Search", "linsep (s)", "`GridSearchCV` (s)", "Ratio", "Best accuracy, both"]
        print_table(header, list(map(race, sys.argv[1:] or SEARCHES)))
