"""k-NN and the SVM against scikit-learn, the choice of defaults, and what the service adds.

python -m benchmarks.digits {knn,svm,shapes,defaults,service} MNIST_FOLDER [--threads N]
"""

import argparse
import time
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits, make_classification
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.measure import DEPLOYMENTS, deployed, print_table, seconds
from cli import mnist_files
from cli.commands.mnist import TABLE, job_params, stored_ids
from core.data.files.options import ReadOptions
from core.data.files.reader import read_dataset
from core.jobs.local import MemoryContext, run_job
from core.learning.images.preprocess import Preprocess
from core.learning.knn.learner import Knn
from core.learning.learner import Examples, Problem, Session, Shape
from core.learning.svm.kernel_function import moments
from core.learning.svm.learner import Svm
from linsep import Client
from linsep.limits import Limits
from tests.harness import ADMIN_KEY

HEADER = ["Work", "linsep, s", "scikit-learn, s", "Ratio", "linsep's error", "scikit-learn's"]
IMAGE = (28, 28)


def mnist(folder, role):
    part = mnist_files.PARTS[role]
    images, labels = (mnist_files.from_folder(file, folder) for file in (part.images, part.labels))
    return read_dataset(images, ReadOptions(), Limits(), labels)[0]


def deskewed(folder, role):
    data = mnist(folder, role)
    rows = Preprocess(deskew=True).apply(data.values, IMAGE) / np.float32(255)
    return Examples(rows, np.int32(data.target.codes))


def part(examples, rows):
    return Examples(examples.inputs[rows], examples.targets[rows])


def split(rows, labels, test):
    whole = Examples(np.float32(rows), np.int32(labels))
    return part(whole, slice(-test)), part(whole, slice(-test, None))


def generated(rows, columns, classes=2, test=5000, **more):
    options = {"n_informative": min(columns, 12), "n_redundant": 0, "flip_y": 0.05} | more
    points = make_classification(rows + test, columns, n_classes=classes, random_state=1, **options)
    return split(*points, test)


def fit(model, train, threads, image=None):
    shape = Shape("classification", *train.inputs.shape, int(train.targets.max()) + 1, image)
    return model.fit(Problem(shape, train), Session(threads=threads, memory_bytes=1500 << 20))


def error(answers, test):
    return f"{np.mean(answers != test.targets):.2%}"


def timed(work, slow=1):
    """One run of slow work, or the median of three more of quick work; and its value."""
    began = time.perf_counter()
    value = work()
    first = time.perf_counter() - began
    return first if first > slow else seconds(work, warm_up=False), value


def race_knn(title, train, test, threads, k=3):
    """Fitting and predicting together, since either may build the index."""
    model, peer = Knn(type="knn", k=k), KNeighborsClassifier(k, n_jobs=threads)

    def ours():
        return model.predict(fit(model, train, threads), test.inputs, Session(threads=threads))

    answers, mine = ours(), seconds(ours, warm_up=False)
    theirs, expected = timed(lambda: peer.fit(train.inputs, train.targets).predict(test.inputs))
    return [
        f"{k}-NN, {title}",
        mine,
        theirs,
        theirs / mine,
        error(answers, test),
        error(expected, test),
    ]


def race_svm(title, train, test, threads, image=None, **settings):
    """Fitting alone. The peer gets the same kernel, C and tolerance, and as much cache."""
    model = Svm(type="svm", **settings)
    fitted = fit(model, train, threads, image)
    mine = seconds(lambda: fit(model, train, threads, image), warm_up=False)
    prepared = normalize if fitted.details["normalize"] else np.asarray
    peer = SVC(
        kernel=model.kernel.removesuffix("nomial"),
        C=fitted.details["C"],
        gamma=fitted.details["gamma"] or 1,
        degree=model.degree,
        coef0=model.coef0,
        cache_size=1500,
    )
    rows = prepared(train.inputs)
    theirs, _ = timed(lambda: peer.fit(rows, train.targets))
    answers = model.predict(fitted, test.inputs, Session(threads=threads))
    errors = error(answers, test), error(peer.predict(prepared(test.inputs)), test)
    return [f"SVM, {title}", mine, theirs, theirs / mine, *errors]


def knn(folder, threads):
    train, test = deskewed(folder, "train"), deskewed(folder, "test")
    print_table(HEADER, [race_knn("MNIST, 60,000 × 784", train, test, threads)])


def svm(folder, threads):
    train = part(deskewed(folder, "train"), slice(20_000))
    test = part(deskewed(folder, "test"), slice(2000))  # The peer needs a minute for all of them.
    print_table(HEADER, [race_svm("MNIST, 20,000 × 784", train, test, threads, IMAGE)])


def shapes(_, threads):
    small = split(*load_digits(return_X_y=True), 500)
    many = generated(20_000, 16, 26, 2000, n_clusters_per_class=1, class_sep=2)
    rows = [
        race_knn("8 × 8 digits, 1,297 × 64", *small, threads),
        race_knn("200,000 × 4", *generated(200_000, 4, test=50_000), threads),
        race_knn("50,000 × 14", *generated(50_000, 14), threads, k=15),
        race_knn("50,000 × 300, mostly noise", *generated(50_000, 300), threads, k=5),
        race_svm("8 × 8 digits, 1,297 × 64", *small, threads),
        race_svm("20,000 × 14", *generated(20_000, 14, test=2000), threads),
        race_svm("20,000 × 16, 26 classes", *many, threads),
        race_svm(
            "8,000 × 150, polynomial", *generated(8000, 150, 3, 2000), threads, kernel="polynomial"
        ),
        race_svm("8,000 × 40, linear", *generated(8000, 40, test=2000), threads, kernel="linear"),
    ]
    print_table(HEADER, rows)


def defaults(folder, threads):
    """The last 10,000 training images are the validation split. The test set is not read."""
    whole = deskewed(folder, "train")
    train, held_out = split(whole.inputs, whole.targets, 10_000)
    unit, raw = (1 / moments(train.inputs, normalized)[1] for normalized in (True, False))
    settings = [{"gamma": unit}, {"gamma": unit, "C": 1}, {"gamma": raw, "normalize": False}]
    settings += [{"gamma": 3}]
    settings += [{"kernel": "polynomial", "degree": 4, "coef0": 0}]
    models = [Knn(type="knn", k=k) for k in (1, 3, 5)] + [Knn(type="knn", weights="distance")]
    rows = []
    for model in models + [Svm(type="svm", **chosen) for chosen in settings]:
        fitted = fit(model, train, threads, IMAGE)
        answers = model.predict(fitted, held_out.inputs, Session(threads=threads))
        rows.append([model.model_dump_json(exclude_defaults=True), error(answers, held_out)])
    print_table(["Model", "Validation error"], rows)


def service(folder, threads, only=tuple(TABLE)):
    """A whole `train` job in this process, and from submission to result through a service."""
    local_ids = {role: role for role in mnist_files.PARTS}
    data = {("dataset", role): mnist(folder, role).to_artifact() for role in local_ids}
    rows = []

    def locally(kind, params):
        return run_job(kind, params, MemoryContext(threads=threads, artifacts=dict(data)))

    def warm_time(run, row, ids):
        run("train", job_params(row, ids | {"train": ids["test"]}, 0))
        return timed(lambda: run("train", job_params(row, ids, 0)), slow=60)

    for deployment in DEPLOYMENTS:
        with deployed(deployment) as running, Client(running.url, ADMIN_KEY) as client:
            ids = stored_ids(client, folder, "", None)
            for row in (TABLE[name] for name in only):
                core, _ = warm_time(locally, row, local_ids)
                whole, result = warm_time(client.run, row, ids)
                added, wrong = f"{whole / core - 1:.0%}", f"{1 - result['test_accuracy']:.2%}"
                rows.append([deployment, row.title, core, whole, whole - core, added, wrong])
    print_table(["", "Model", "Core, s", "Service, s", "Added, s", "Added", "Test error"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (knn, svm, shapes, defaults, service)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--only", nargs="+", choices=TABLE, help="For `service`: these models.")
    given = parser.parse_args()
    with threadpool_limits(given.threads):
        parts[given.part](given.folder, given.threads, *([given.only] if given.only else []))
