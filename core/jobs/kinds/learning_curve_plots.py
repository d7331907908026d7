"""The plot of `learning_curve`."""

from collections.abc import Iterator, Sequence

import numpy as np

from core.base.context import Inputs
from core.data import source
from core.figures import charts, palette
from core.figures.sheet import Sheet
from core.figures.text import counted, floats, label, labels
from core.jobs.views import Finished, View
from linsep.codec import Json

KINDS = ("learning_curve",)


def views(job: Finished, inputs: Inputs) -> Iterator[View]:
    yield View("curves", "Learning curves", _curves)


def _curves(sheet: Sheet, job: Finished) -> None:
    result, curves = job.result, job.result["curves"]
    is_error = result["task"] == "regression"
    figure, scale = ("rmse", 1) if is_error else ("accuracy", 100)
    axes = sheet.axes("training rows", "test error (RMSE)" if is_error else "test accuracy (%)")
    for index, (curve, name) in enumerate(zip(curves, _names(curves), strict=True)):
        order = np.argsort(curve["sizes"], kind="stable")
        sizes = np.array(curve["sizes"])[order]
        mean, spread = (scale * floats(curve[f"{of}_{figure}"])[order] for of in ("mean", "std"))
        low, high = np.clip([mean - spread, mean + spread], 0, None if is_error else 100)
        shade = palette.colour(index)
        if sizes[0] == sizes[-1]:
            axes.vlines(sizes, low, high, color=shade, alpha=0.3, linewidth=10)
        else:
            axes.fill_between(sizes, low, high, color=shade, alpha=0.17, linewidth=0)
        charts.curve(sheet, axes, sizes, mean, index, name)
    charts.whole_ticks(axes)
    if not is_error:
        charts.percent_ticks(axes)
    dataset, trials = job.params["dataset"], result["trials"]
    is_built_in = isinstance(dataset, str) and source.built_in(dataset, "dataset")
    sheet.heading(
        "Learning curves" + (f": {dataset}" if is_built_in else ""),
        f"mean of {counted(trials, 'trial')} ± one standard deviation" if trials > 1 else "1 trial",
    )


def _names(curves: Sequence[Json]) -> list[str]:
    """Each model's type, with the settings in which it differs from others of that type."""
    names = []
    for curve in curves:
        peers = [other["settings"] for other in curves if other["model"] == curve["model"]]
        own = [
            f"{key} {label(value)}"
            for key, value in curve["settings"].items()
            if any(peer[key] != value for peer in peers)
        ]
        names.append(", ".join([curve["model"], *own]))
    return labels(names, 48)
