"""`mlp` and `lenet` beside PyTorch and scikit-learn.

python -m benchmarks.neural mlp|lenet MNIST_FOLDER [THREADS]    seconds for an epoch
python -m benchmarks.neural other [THREADS]                     the same, on generated data
python -m benchmarks.neural tables TABLES_FOLDER                whole fits on small tables
python -m benchmarks.neural accuracies TABLES_FOLDER            cross-validation on them
"""

import json
import os
import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from benchmarks.digits import mnist
from benchmarks.measure import in_turns, print_table, seconds
from core.data.files.options import ReadOptions
from core.data.files.reader import read_dataset
from core.data.source import describe
from core.jobs.kinds.train import TrainParams
from core.jobs.local import MemoryContext, run_job
from core.learning.learner import Examples, Problem, Session, Shape
from core.learning.model import prepare
from core.learning.neural.architecture import Convolution
from core.learning.pipeline import learner_from_json, load_examples, pipeline_for
from core.learning.scores import log_loss
from linsep.limits import Limits

CORES = str(os.cpu_count())
DIGITS = {
    "mlp": ({"type": "mlp", "hidden": [300]}, {"deskew": True, "crop": 20}),
    "lenet": ({"type": "lenet"}, {"deskew": True}),
}
OTHER = [
    ({"type": "mlp", "hidden": [192], "batch_size": 128}, 20_000, (784,), 10),
    ({"type": "mlp", "hidden": [512, 256], "batch_size": 64}, 10_000, (784,), 10),
    ({"type": "mlp", "hidden": [100], "activation": "tanh", "batch_size": 256}, 100_000, (54,), 7),
    ({"type": "mlp", "hidden": [1024, 1024], "batch_size": 512}, 10_000, (1000,), 100),
    ({"type": "lenet", "batch_size": 32}, 6000, (16, 20), 26),
    ({"type": "lenet", "filters": [16, 32], "hidden": [128], "batch_size": 64}, 4000, (40, 40), 5),
]
EPOCH_HEADER = ["Layers", "Rows", "Batch", "linsep", "PyTorch", "scikit-learn", "Ratio to the best"]


def torch_layers(architecture):
    from torch import nn

    activation = {"relu": nn.ReLU, "tanh": nn.Tanh, "sigmoid": nn.Sigmoid}[architecture.activation]
    layers = []
    for layer in architecture.layers:
        if isinstance(layer, Convolution):
            # Pooling first gives the same numbers, and leaves ReLU a quarter of the work.
            layers += [nn.Conv2d(layer.channels, layer.units, 5, padding=layer.padding)]
            layers += [nn.MaxPool2d(2, ceil_mode=True), nn.ReLU()]
        else:
            layers += [nn.Flatten(), nn.Linear(layer.fan_in, layer.units), activation()]
    return nn.Sequential(*layers[:-1])


def torch_fit(architecture, hyperparameters, problem):
    import torch

    network = torch_layers(architecture)
    inputs, labels = torch.from_numpy(problem.train.inputs), torch.tensor(problem.train.targets)
    labels, form = labels.long(), torch.contiguous_format
    if architecture.convolves:
        form = torch.channels_last
        inputs, network = inputs.view(-1, 1, *problem.shape.image), network.to(memory_format=form)
    optimizer = torch.optim.AdamW(
        network.parameters(),
        hyperparameters.rate / 2,
        weight_decay=hyperparameters.weight_decay,
        fused=True,
    )
    loss = torch.nn.CrossEntropyLoss(label_smoothing=hyperparameters.label_smoothing)
    for _ in range(hyperparameters.epochs):
        for rows in torch.randperm(len(inputs)).split(hyperparameters.batch_size):
            optimizer.zero_grad()
            batch = inputs.index_select(0, rows).to(memory_format=form)
            loss(network(batch), labels[rows]).backward()
            optimizer.step()


def scikit_fit(architecture, hyperparameters, problem):
    peer = MLPClassifier(
        [layer.units for layer in architecture.layers[:-1]],
        architecture.activation,
        batch_size=hyperparameters.batch_size,
        max_iter=hyperparameters.epochs,
        n_iter_no_change=hyperparameters.epochs,
        learning_rate_init=hyperparameters.rate / 2,
        random_state=0,
    )
    return peer.fit(problem.train.inputs, problem.train.targets)


def epoch_row(settings, problem, threads, epochs, rounds=5):
    import torch

    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # Else its optimizer slows down as units die.
    learner = learner_from_json({**settings, "epochs": epochs})
    usual = learner.hyperparameters(problem.shape, learner.architecture(problem.shape))
    learner = learner.model_copy(update={"weight_decay": usual.weight_decay})  # so no trial runs
    architecture = learner.architecture(problem.shape)
    hyperparameters = learner.hyperparameters(problem.shape, architecture)
    few = Examples(*(array[:1000] for array in vars(problem.train).values()))
    fits = [
        lambda problem: learner.fit(problem, Session(threads=threads, record=lambda _: None)),
        partial(torch_fit, architecture, hyperparameters),
        *([] if architecture.convolves else [partial(scikit_fit, architecture, hyperparameters)]),
    ]
    with threadpool_limits(threads):
        for fit in fits:
            fit(Problem(problem.shape, few))
        times = [each / epochs for each in in_turns([partial(f, problem) for f in fits], rounds)]
    inputs = "×".join(
        map(str, problem.shape.image if architecture.convolves else [architecture.inputs])
    )
    name = "-".join(map(str, [inputs, *(layer.units for layer in architecture.layers)]))
    sizes = f"{settings['type']} {name}", f"{problem.shape.rows:,}", hyperparameters.batch_size
    return [*sizes, *[*times, "–"][:3], min(times[1:]) / times[0]]


def holding(**datasets):
    stored = {("dataset", name): dataset.to_artifact() for name, dataset in datasets.items()}
    return MemoryContext(artifacts=stored)


def trained(dataset, settings, preprocess=None):
    """The model, and the encoded rows that it saw."""
    params = TrainParams(dataset="rows", model=settings, preprocess=preprocess or {})
    context = holding(rows=dataset)
    pipeline = pipeline_for(params.model, "model", params, describe("rows", context, "dataset"))
    target_encoder, table, *_ = load_examples(params, pipeline.shape.task, context)
    pipeline = pipeline.knowing(target_encoder)
    prepared = prepare(pipeline, target_encoder, table, Session())
    return prepared.fit(pipeline, Session()), prepared.problem


def digits(model, folder, threads=CORES):
    settings, preprocess = DIGITS[model]
    _, problem = trained(mnist(Path(folder), "train"), {**settings, "epochs": 1}, preprocess)
    row = epoch_row(settings, problem, int(threads), epochs=3 if model == "mlp" else 1)
    print_table(EPOCH_HEADER, [row])


def other(threads=CORES):
    generator, table = np.random.default_rng(0), []
    for settings, rows, sizes, classes in OTHER:
        inputs = generator.standard_normal((rows, np.prod(sizes)), np.float32)
        labels = (inputs @ generator.standard_normal((inputs.shape[1], classes))).argmax(axis=1)
        shape = Shape("classification", *inputs.shape, classes, sizes if len(sizes) == 2 else None)
        table.append(epoch_row(settings, Problem(shape, Examples(inputs, labels)), int(threads), 1))
    print_table(EPOCH_HEADER, table)


def table_files(folder):
    for entry in json.loads(Path(folder, "index.json").read_text()):
        data, options = Path(folder, entry["file"]).read_bytes(), {"target": str(entry["target"])}
        dataset, _ = read_dataset(data, ReadOptions(**options), Limits())
        if dataset.target.classes:
            yield entry, dataset


def table_ratio(dataset, settings):
    """A whole job beside scikit-learn's `fit` on rows that are already encoded."""
    model, problem = trained(dataset, settings)
    architecture = model.learner.architecture(problem.shape)
    hyperparameters = model.learner.hyperparameters(problem.shape, architecture)
    job, context = {"dataset": "rows", "model": settings, "test_fraction": 0}, holding(rows=dataset)
    ours = seconds(lambda: run_job("train", job, context), repeats=5)
    peer = seconds(lambda: scikit_fit(architecture, hyperparameters, problem), warm_up=False)
    return f"{ours * 1000:.0f} / {peer * 1000:.0f}", peer / ours


def tables(folder):
    theirs = {"type": "mlp", "hidden": [100], "batch_size": 200, "epochs": 200}
    with threadpool_limits(1):  # scikit-learn is no faster on more, with so few rows.
        table = [
            [entry["file"], *table_ratio(data, {"type": "mlp"}), *table_ratio(data, theirs)]
            for entry, data in table_files(folder)
        ]
    print_table(["File", "Our defaults, ms", "Ratio", "Its defaults, ms", "Ratio"], table)


def accuracies(folder, repeats=2):
    """Each side's defaults, on the same folds and the same encoded rows."""
    files, figures = [], []
    for entry, dataset in table_files(folder):
        labels, found = dataset.target.codes, []
        folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=int(repeats), random_state=0)
        for kept, held in folds.split(labels, labels):
            with threadpool_limits(1):
                model, problem = trained(dataset.take(kept), {"type": "mlp"})
                inputs = model.encoder.encode(dataset.values[held], "test")
                chances = [model.learner.probabilities(model.fitted, inputs, Session())]
                for peer in LogisticRegression(), MLPClassifier(random_state=0):
                    peer.fit(problem.train.inputs, problem.train.targets)
                    chances.append(np.zeros_like(chances[0]))
                    chances[-1][:, peer.classes_] = peer.predict_proba(inputs)
            truth = labels[held]
            found.append([[np.mean(p.argmax(1) == truth), log_loss(p, truth)] for p in chances])
        files.append(entry["file"])
        figures.append(np.mean(found, axis=0))
    rows = zip([*files, "Mean"], [*figures, np.mean(figures, axis=0)], strict=True)
    table = [[name, *(f"{right:.3f} ({loss:.3f})" for right, loss in row)] for name, row in rows]
    print_table(["File", "linsep", "`LogisticRegression`", "`MLPClassifier`"], table)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    parts = {model: partial(digits, model) for model in DIGITS}
    parts |= {part.__name__: part for part in (other, tables, accuracies)}
    parts[sys.argv[1]](*sys.argv[2:])
