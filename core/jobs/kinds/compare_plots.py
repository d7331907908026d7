"""The plots that set models side by side: those of `compare` and `learning_curve`."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from core.base.context import Inputs
from core.data import source
from core.figures import charts, palette
from core.figures.canvas import Canvas
from core.figures.text import counted, drawable, floats, label, labels
from core.jobs.kinds.compare import Candidate, CompareParams, CompareResult, score_of
from core.jobs.kinds.learning_curve import LearningCurveParams, LearningCurveResult, ModelCurve
from core.jobs.kinds.model_plots import score_text
from core.jobs.kinds.train_plots import train_views
from core.jobs.views import Job, View

CurveJob = Job[LearningCurveParams, LearningCurveResult]


def compare_views(job: Job[CompareParams, CompareResult], inputs: Inputs) -> Iterator[View]:
    yield View("comparison", "The candidates' scores", partial(_comparison, job=job))
    yield from train_views(job, inputs)


def _comparison(canvas: Canvas, job: Job[CompareParams, CompareResult]) -> None:
    result, score = job.result, job.result.score
    is_share, names = score.endswith("accuracy"), _model_names(result.candidates)
    scale, sign = (100, -1) if is_share else (1, 1)
    scored = {
        at: c.cross_validation for at, c in enumerate(result.candidates) if c.cross_validation
    }
    ranked = sorted(scored, key=lambda at: (at != result.best, sign * score_of(scored[at], score)))
    shown, best = sorted(ranked[: charts.MOST_BARS]), scored[result.best]
    means = drawable(scale * floats([score_of(scored[at], score) for at in shown]))
    spreads = scale * floats([getattr(scored[at], f"std_{score}", 0) for at in shown])
    title = "RMSE" if score == "rmse" else score.replace("_", " ") + " (%)" * is_share
    rows = [names[at] for at in shown]
    axes = charts.named_points(canvas, rows, means, spreads, shown.index(result.best), title)
    if (baseline := getattr(best, f"baseline_{score}", None)) is not None:
        line = axes.axvline(scale * baseline, color=palette.GREY, linestyle=":")
        canvas.legend(line, "always the commonest class" if is_share else "always the mean")
    if is_share:
        axes.set_xlim(right=min(axes.get_xlim()[1], 101))
    notes = [f"{best.folds} folds" + ", mean ± one standard deviation" * bool(spreads.any())]
    if len(shown) < len(result.candidates):
        notes.append(f"the best {len(shown)} of {len(result.candidates)}")
    canvas.heading(f"Chosen {score_text(job)}", "; ".join(notes))


def curve_views(job: CurveJob, inputs: Inputs) -> Iterator[View]:
    yield View("curves", "Learning curves", partial(_curves, job=job))


def _curves(canvas: Canvas, job: CurveJob) -> None:
    result, curves = job.result, job.result.curves
    is_error = result.task == "regression"
    scale = 1 if is_error else 100
    axes = canvas.axes("training rows", "test error (RMSE)" if is_error else "test accuracy (%)")
    for index, (curve, name) in enumerate(zip(curves, _model_names(curves), strict=True)):
        order = np.argsort(curve.sizes, kind="stable")
        sizes = np.array(curve.sizes)[order]
        mean = scale * floats(curve.mean_accuracy or curve.mean_rmse)[order]
        spread = scale * floats(curve.std_accuracy or curve.std_rmse)[order]
        low, high = np.clip([mean - spread, mean + spread], 0, None if is_error else 100)
        shade = palette.colour(index)
        if sizes[0] == sizes[-1]:
            axes.vlines(sizes, low, high, color=shade, alpha=0.3, linewidth=10)
        else:
            axes.fill_between(sizes, low, high, color=shade, alpha=0.17, linewidth=0)
        charts.curve(canvas, axes, sizes, mean, index, name)
    charts.whole_ticks(axes)
    if not is_error:
        charts.percent_ticks(axes)
    dataset, trials = job.params.dataset, result.trials
    is_built_in = isinstance(dataset, str) and source.built_in(dataset, "dataset")
    canvas.heading(
        "Learning curves" + (f": {dataset}" if is_built_in else ""),
        f"mean of {counted(trials, 'trial')} ± one standard deviation" if trials > 1 else "1 trial",
    )


def _model_names(curves: Sequence[ModelCurve | Candidate]) -> list[str]:
    """Each model's type, with the settings in which it differs from others of that type."""
    names = []
    for curve in curves:
        peers = [other.settings for other in curves if other.model == curve.model]
        own = [
            f"{key} {label(value)}"
            for key, value in curve.settings.items()
            if any(peer.get(key) != value for peer in peers)
        ]
        names.append(", ".join([curve.model, *own]))
    return labels(names, 48)
