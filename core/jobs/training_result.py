"""The result of `train` and `compare`, and the scores in it."""

from typing import Any, Literal

from core.base.values import Output
from core.data.dataset import Label
from core.jobs.training_split import Split
from core.learning import scores
from core.learning.folds import CrossValidation
from core.learning.knn.learner import KnnDetails
from core.learning.learner import Epoch, Task
from core.learning.neural.learner import NetworkDetails
from core.learning.perceptron.learner import PerceptronDetails, PerceptronWeights
from core.learning.scores import Outcome
from core.learning.svm.learner import SvmDetails
from core.learning.targets import TargetEncoder
from core.learning.tree.learner import TreeDetails
from linsep.codec import Json

Details = (
    PerceptronWeights | PerceptronDetails | NetworkDetails | SvmDetails | KnnDetails | TreeDetails
)


class TrainingSeconds(Output):
    fit: float
    """Encoding and preprocessing included."""
    test: float


class TrainResult(Output):
    model_id: str
    task: Task
    classes: list[Label]
    """In the order of the confusion matrix. Those that only the test set has come last."""
    train_rows: int
    validation_rows: int
    """Held out of training by the model, for early stopping."""
    test_rows: int
    train_accuracy: float | None
    """Null for regression. With several outputs, a row counts if all of them are right."""
    test_accuracy: float | None
    train_sample: int | None
    """If set, the training figures are measured on a random sample of this many rows."""
    train_error: scores.RegressionError | None
    test_error: scores.RegressionError | None
    output_accuracies: list[float] | None
    """For each of several yes-or-no outputs."""
    confusion_matrix: list[list[int]] | None
    """`[actual][predicted]`."""
    scored_on: Literal["test", "train"]
    """The rows behind each score whose name starts with neither `train` nor `test`."""
    history: list[Epoch]
    details: Details
    """The model type's own: why it stopped, a perceptron's weights, a tree's nodes."""
    seconds: TrainingSeconds
    settings: dict[str, Any] | None = None
    """The model's, with its `type`."""
    copies: int = 0
    """Rows that repeat another beyond coincidence, and were kept on its side of every split."""
    test_interval: list[float] | None = None
    """A 95% interval for `test_accuracy`, or for the test's RMSE."""
    baseline_accuracy: float | None = None
    """That of always guessing the commonest class of the training rows."""
    baseline_error: scores.RegressionError | None = None
    """That of always guessing the mean of the training rows."""
    balanced_accuracy: float | None = None
    """The mean of the classes' recalls, in which a rare class counts as much as a common one."""
    class_scores: list[scores.ClassScore] | None = None
    log_loss: float | None = None
    """Null if the model gives no probabilities."""
    cross_validation: CrossValidation | None = None
    """Within the training rows, if `folds` was given."""


def model_scores(split: Split, on_train: Outcome, on_test: Outcome | None) -> dict[str, Json]:
    """The scores that are stored with the model."""
    (answers, targets, chances), task = on_test or on_train, split.target_encoder.task
    baseline = Outcome(scores.guesses(split.train.targets, len(targets)), targets)
    figures: dict[str, Json] = {"scored_on": "test" if on_test else "train"}
    for name, outcome in {"train": on_train, "test": on_test, "baseline": baseline}.items():
        figures |= {f"{name}_accuracy": None, f"{name}_error": None}
        if outcome and task == "regression":
            figures[f"{name}_error"] = scores.regression_error(*outcome[:2]).model_dump()
        elif outcome:
            figures[f"{name}_accuracy"] = scores.accuracy(*outcome[:2])
    rows = split.test.independent_rows if split.test else 0
    if task == "regression":
        return figures | {"test_interval": scores.rmse_interval(answers, targets, rows)}
    return figures | {
        "test_interval": on_test and scores.accuracy_interval(figures["test_accuracy"], rows),
        "balanced_accuracy": scores.balanced_accuracy(answers, targets),
        "log_loss": scores.log_loss(chances, targets),
    }


def scores_by_class(target_encoder: TargetEncoder, outcome: Outcome) -> dict[str, Json]:
    answers, targets, _ = outcome
    classes = list(target_encoder.classes[0]) if target_encoder.task == "classification" else []
    several = target_encoder.task == "multilabel"
    labels = target_encoder.names if several else classes
    return {
        "classes": classes,
        "confusion_matrix": scores.confusion_matrix(answers, targets, len(classes))
        if classes
        else None,
        "output_accuracies": (answers == targets).mean(axis=0).tolist() if several else None,
        "class_scores": scores.class_scores(answers, targets, labels) if labels else None,
    }
