import io
import re
import subprocess
import sys
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.figure import Figure
from PIL import Image

from core.base.errors import Refusal
from core.data.inline import InlineDataset
from core.figures.canvas import Canvas
from core.jobs import plots
from core.jobs.catalogue import KINDS
from core.jobs.local import MemoryContext, run_job
from core.jobs.plots import draw_locally
from core.jobs.views import StoredJob
from linsep import codec

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
SQUARE = [[0, 0], [0, 1], [1, 0], [1, 1]]
AND = {"rows": SQUARE, "labels": [0, 0, 0, 1]}


class Job:
    def __init__(self, kind, params, context=None):
        self.kind, self.context = kind, context or MemoryContext()
        self.params = KINDS[kind].params.model_validate(params)
        self.result = run_job(kind, self.params, self.context)
        stored = codec.loads(codec.dumps(self.params.model_dump()))
        self.finished = StoredJob(kind, stored, self.result, self.context.rows)

    @property
    def views(self):
        views = plots.declared(self.finished, self.context)
        return [view.name for view in views if not view.why_not]

    def file(self, view=None, file_type="svg"):
        return draw_locally(self.kind, self.params, self.result, self.context, file_type, view)

    def texts(self, view=None):
        svg = ElementTree.fromstring(self.file(view))
        return [text.text for text in svg.iter("{http://www.w3.org/2000/svg}text")]

    def canvas(self, name=None):
        """Drawn, but not laid out or written, which is most of the time."""
        view = plots.choose(self.finished, self.context, name)
        canvas = Canvas(Figure(), self.context, view.title)
        view.draw(canvas)
        canvas.finish()
        return canvas

    def marks(self, view=None):
        """What the legend names, by its text."""
        return self.canvas(view).legend_entries

    def words(self, view=None):
        figure = self.canvas(view).figure
        return [*figure.get_suptitle().splitlines(), *(t.get_text() for t in figure.axes[0].texts)]


def example(kind, start):
    [params] = [each for title, each in KINDS[kind].examples.items() if title.startswith(start)]
    return Job(kind, params)


def stored(context, rows, labels):
    dataset = InlineDataset(rows=rows, labels=labels).dataset("dataset")
    context.artifacts["dataset", "mine"] = dataset.to_artifact()
    return "mine"


@pytest.mark.parametrize("kind", [name for name, kind in KINDS.items() if kind.examples])
def test_every_view_of_every_example_is_drawn_with_a_heading_and_labelled_axes(kind):
    for params in KINDS[kind].examples.values():
        job = Job(kind, params)
        for view in job.views:
            figure = job.canvas(view).figure
            axes = figure.axes[0]
            assert figure.get_suptitle() and axes.has_data(), view
            assert axes.get_xlabel() or not axes.axison, view


def test_listing_views_loads_no_matplotlib_or_numba():
    code = "import sys, api.routes.outputs; assert not {'matplotlib', 'numba'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("file_type", ["svg", "png"])
def test_a_job_always_gives_the_same_file_whatever_matplotlibs_settings(file_type):
    job = Job("threshold.check", {"truth_table": "0110"})
    first = job.file(file_type=file_type)
    with rc_context({"text.usetex": True, "lines.linewidth": 9}):
        assert job.file(file_type=file_type) == first
    if file_type == "png":
        assert Image.open(io.BytesIO(first)).width == 960


def test_users_text_stays_text():
    labels = ["$$", r"$\nosuch$", "_hidden", "<b>&\x01\ufffe", "日本語", "long " * 500]
    data = {"rows": [[at, at % 2] for at in range(6)], "labels": labels, "features": ["$a$", "$"]}
    job = Job("perceptron.trace", {"dataset": data})
    texts = job.texts("boundary")
    assert {*labels[:3], "<b>&  ", "日本語", "$a$", "$"} <= set(texts)
    assert max(map(len, texts)) < 60
    assert job.file("boundary", "png").startswith(b"\x89PNG")


@pytest.mark.parametrize("table", ["0001", "0111", "0010", "1110", "1-00"])
def test_the_line_parts_the_corners_and_the_firing_side_is_shaded(table):
    marks = Job("threshold.check", {"truth_table": table}).marks()
    shaded = marks["the side that fires"].get_path()
    for output, name in ("1", "fires"), ("0", "silent"):
        corners = [corner for corner, bit in zip(SQUARE, table, strict=True) if bit == output]
        assert marks[name].get_xydata().tolist() == corners
        assert shaded.contains_points(corners).tolist() == [output == "1"] * len(corners)


def test_xors_diagonals_meet_in_the_middle_and_its_sums_agree():
    job = Job("threshold.check", {"truth_table": "0110"})
    assert job.views == ["space", "proof"]
    assert job.marks()["where they meet"].get_xydata().tolist() == [[0.5, 0.5]]
    words = job.words("proof")
    for side in "firing", "silent":
        assert words[words.index(f"{side} rows, in all") + 1 :][:2] == ["1", "1"]


def test_majoritys_plane_cuts_the_cube_in_a_hexagon():
    plane = Job("threshold.check", {"truth_table": "00010111"}).marks()["x1 + x2 + x3 = 1.5"]
    assert len(np.unique(plane.get_xydata(), axis=0)) == 6


def test_beyond_three_inputs_rows_are_counted_by_net_input():
    job = Job("threshold.check", {"weights": [1] * 10, "threshold": 8})
    marks = job.marks()
    assert job.views == ["net", "weights"]
    assert [bar.get_height() for bar in marks["fires"]] == [45, 10, 1]
    assert marks["the boundary"].get_xdata()[0] == 7.5


@pytest.mark.parametrize(
    ("params", "regions"),
    [
        ({"equations": ["y = 0", "x = 0", "x + y = 2", "x - 2y = 1/2", "2y = 0"]}, 11),
        ({"points": SQUARE}, 14),
        ({"family": "braid", "n": 4}, 24),
        ({"family": "shi", "n": 3}, 16),
        ({"hyperplanes": [[1, 0], [1, 2]]}, 3),
        ({"hyperplanes": [[0, 0, 1, 0], [0, 0, 1, 1]]}, 3),
        ({"hyperplanes": [], "dimension": 2}, 1),
    ],
)
def test_each_region_gets_its_number(params, regions):
    figure = Job("regions.count", params).canvas("regions").figure
    texts = [text.get_text() for axes in figure.axes for text in axes.texts]
    assert {int(text) for text in texts if text.isdigit()} == set(range(1, regions + 1))


@pytest.mark.parametrize(
    ("params", "start", "axes"),
    [
        ({"equations": [f"y = {at}" for at in range(5)]}, "5 lines", ("x", "y")),
        ({"equations": [f"x = {at}" for at in range(5)]}, "5 lines", ("x", "y")),
        ({"equations": [f"x + 2y = {at}" for at in range(5)]}, "5 lines", ("x", "y")),
        ({"hyperplanes": [[0, 1, at] for at in range(5)]}, "5 lines", ("x", "y")),
        ({"hyperplanes": [[1, at] for at in range(5)]}, "5 points", ("x", "")),
    ],
)
def test_parallel_lines_are_drawn_as_lines(params, start, axes):
    job = Job("regions.count", params)
    figure = job.canvas().figure
    assert figure.get_suptitle().startswith(f"{start}, {job.result['regions']} regions")
    assert (figure.axes[0].get_xlabel(), figure.axes[0].get_ylabel()) == axes


def test_the_share_of_threshold_functions():
    [bars] = Job("threshold.count", {"n": 3}).canvas().figure.axes[0].containers
    assert [bar.get_height() for bar in bars] == [100, 100, 87.5, 40.625]
    no_line = [word for word in Job("threshold.list", {"n": 2}).words() if "no line" in word]
    assert no_line == ["0110: no line", "1001: no line"]


def test_learning_curves_are_sorted_and_told_apart_by_their_settings():
    models = [{"type": "tree"}, {"type": "tree", "max_depth": 1}]
    params = {"dataset": "restaurant", "models": models, "sizes": [20, 10], "trials": 3}
    job = Job("learning_curve", params)
    marks, means = job.marks(), job.result["curves"][1]["mean_accuracy"]
    assert list(marks) == ["tree, max_depth null", "tree, max_depth 1"]
    expected = [[10, 100 * float(means[1])], [20, 100 * float(means[0])]]
    assert marks["tree, max_depth 1"].get_xydata().tolist() == expected


@pytest.mark.parametrize("bias", ["added", "subtracted"])
def test_a_traces_boundary_follows_its_convention_for_the_bias(bias):
    job = Job("perceptron.trace", {"dataset": AND, "bias": bias, "on_zero": "mistake"})
    shaded = job.marks()["the side that fires"].get_path()
    assert shaded.contains_points(SQUARE).tolist() == [False, False, False, True]


def test_a_boundary_rings_the_rows_that_the_model_gets_wrong():
    data = {"rows": [[0, 0], [1, 0], [2, 1], [3, 1], [4, 0], [5, 1]], "labels": [0, 0, 0, 1, 1, 0]}
    job = Job("train", {"dataset": data, "model": {"type": "tree", "max_depth": 1}})
    assert job.views == ["boundary", "tree", "confusion"]
    assert job.marks()["wrong"].get_xydata().tolist() == [[5, 1]]


def test_the_restaurants_tree():
    words = Job("train", {"dataset": "restaurant", "model": {"type": "tree"}}).words("tree")
    assert {"Patrons?\ngain 0.54", "Some", "Yes\n4 rows", "No\n2 rows"} <= set(words)


def test_the_misread_images_are_those_of_the_confusion_matrix():
    random = np.random.default_rng(0)
    data = {"rows": random.integers(0, 256, (90, 16)).tolist(), "labels": [0, 1, 2] * 30}
    params = {"dataset": data, "model": {"type": "lenet", "epochs": 1}, "seed": 5}
    job = Job("train", params)
    words, matrix = job.words("misread"), job.result["confusion_matrix"]
    for (actual, predicted), count in np.ndenumerate(matrix):
        assert words.count(f"{actual} → {predicted}") == (count if actual != predicted else 0)
    assert "6 filters of 5 × 5 × 1, relu, 2 × 2 max-pooling" in job.words("network")


def test_a_very_deep_model_is_abridged():
    job = Job("train", {"dataset": AND, "model": {"type": "mlp", "hidden": [2] * 50, "epochs": 1}})
    assert "41 more layers" in job.words("network")


def test_a_regression_has_its_function_and_its_predictions():
    data = {"rows": [[at] for at in range(25)], "labels": [at / 2 + 0.25 for at in range(25)]}
    job = Job("train", {"dataset": data, "model": {"type": "mlp", "hidden": [], "rate": 0.1}})
    assert job.views == ["fit", "loss", "predictions", "network"]
    x, y = job.marks("fit")["the model"].get_data()
    assert y == pytest.approx(x / 2 + 0.25, abs=0.1)
    actual, predicted = job.marks("predictions")["a row"].get_data()
    assert predicted == pytest.approx(actual, abs=0.1)
    assert "1 output" in job.words("network")


@pytest.mark.parametrize(("artifact_type", "what"), [("dataset", "data set"), ("model", "model")])
def test_a_view_whose_source_was_deleted_says_so(artifact_type, what):
    context = MemoryContext()
    params = {"dataset": stored(context, **AND), "model": {"type": "tree"}}
    job = Job("train", params, context)
    del context.artifacts[next(key for key in context.artifacts if key[0] == artifact_type)]
    assert job.views == ["tree", "confusion"]
    with pytest.raises(Refusal, match=f"the {what} .* has been deleted; it has tree, confusion"):
        job.file("boundary")


def test_a_diagram_shows_weights_and_thresholds():
    words = example("network.run", "Five units").words("network")
    assert [words.count(text) for text in ("−1", "θ = 0.5", "θ = 1.5")] == [1, 2, 1]


def test_a_wide_layer_is_abridged_and_a_large_loop_is_refused():
    wide = Job("network.run", {"network": {"layers": [{"weights": [[1, -1]] * 500}]}})
    assert {"⋮", "y1", "y500", "500 step\nunits"} <= set(wide.words("network"))
    loop = Job("network.simulate", {"network": {"layers": [{"recurrent": [[1] * 13] * 13}]}})
    assert loop.canvas("state").figure.axes[0].images[0].get_array().shape[0] == 13
    with pytest.raises(Refusal, match="12 units"):
        loop.file("network")


def test_a_map_puts_the_first_axis_across():
    axes = [
        {"input": name, "from": 0, "to": top, "points": top + 1}
        for name, top in (("x2", 2), ("x1", 1))
    ]
    network = {"layers": [{"weights": [[10, 1]], "activation": "linear"}]}
    drawn = Job("network.run", {"network": network, "grid": {"axes": axes}}).canvas("map")
    assert drawn.figure.axes[0].get_xlabel() == "x2"
    assert drawn.figure.axes[0].collections[0].get_array().tolist() == [[0, 1, 2], [10, 11, 12]]


def test_a_flip_flops_output_is_high_between_set_and_reset():
    heights = example("network.simulate", "A flip-flop").marks()["unit"].get_data().values
    # The axis runs downwards.
    assert (heights < heights.max()).tolist() == [False, True, True, False, False]


@pytest.mark.parametrize(
    ("kind", "params", "reason"),
    [
        ("regions.count", {"family": "threshold", "n": 4, "polynomial": False}, "has rank 5"),
        ("regions.list", {"hyperplanes": [[1, at, at * at] for at in range(31)]}, "at most 30"),
        ("regions.list", {"hyperplanes": [[1, 0, "1e30"], [1, 1, "1e30"]]}, "too close"),
        ("regions.bound", {"hyperplanes": 9, "dimension": 3, "steps": 0}, "no plot"),
        ("threshold.check", {"dataset": {"rows": [[0], ["1e300"]], "labels": [0, 1]}}, "beyond"),
    ],
)
def test_what_cannot_be_drawn_is_refused_with_the_reason(kind, params, reason):
    job = Job(kind, params)
    with pytest.raises(Refusal, match=reason):
        job.file()


@pytest.mark.parametrize(
    ("kind", "params", "heading"),
    [
        ("threshold.check", {"truth_table": "0000"}, "Separable"),
        ("threshold.check", {"weights": ["1e3000", 1], "threshold": "1e-3000"}, "The unit fires"),
        ("threshold.check", {"dataset": {"rows": [[1, 2, 3]] * 2, "labels": [0, 1]}}, "Not sep"),
        ("threshold.count", {"n": 0}, "One unit computes 2"),
        ("regions.bound", {"hyperplanes": 10**100, "dimension": 300}, "Hyperplanes anywhere"),
        ("perceptron.trace", {"dataset": {"rows": [[0]], "labels": [1]}}, "Converged"),
    ],
)
def test_extreme_and_degenerate_results_are_drawn(kind, params, heading):
    job = Job(kind, params)
    assert job.views
    for view in job.views:
        assert job.words(view)[0].startswith(heading)


@pytest.mark.parametrize(
    ("kind", "params"),
    [
        (
            "train",
            {"dataset": {"rows": [[1], [-1]], "labels": [1, 0]}, "model": {"type": "perceptron"}},
        ),
        (
            "network.run",
            {
                "network": {"layers": [{"weights": [[1]], "activation": "linear"}]},
                "backprop": {"examples": [{"inputs": [1], "targets": [1]}] * 2, "rate": 1},
            },
        ),
    ],
)
def test_a_loss_of_zero_has_no_negative_tick(kind, params):
    job = Job(kind, params)
    assert not job.canvas("loss").figure.axes[0].lines[0].get_ydata().any()
    assert not [text for text in job.texts("loss") if text.startswith("−")]


def test_classes_whose_short_names_agree_are_still_told_apart():
    names = [f"a very long name, number {at}, of one of the classes" for at in range(3)]
    data = {"rows": [[0], [1], [2]], "labels": names}
    axes = (
        Job("train", {"dataset": data, "model": {"type": "tree"}}).canvas("confusion").figure.axes
    )
    assert len({tick.get_text() for tick in axes[0].get_yticklabels()}) == 3
    assert len(Job("perceptron.trace", {"dataset": data}).marks("weights")) == 3


def test_a_traces_weights_have_a_panel_each():
    job = Job("perceptron.trace", {"dataset": AND})
    panels = job.canvas("weights").figure.axes
    last = {axes.get_title("left"): axes.lines[0].get_ydata()[-1] for axes in panels}
    assert last == {"weight of x1": 2, "weight of x2": 1, "bias, which is subtracted": 3}


def test_long_names_stay_on_the_sheet_and_long_numbers_apart():
    rows = [[10**6 + at / 4, at % 2] for at in range(8)]
    data = {"rows": rows, "labels": [0] * 4 + [1] * 4, "features": ["M" * 90, "WIDE " * 18 + "W"]}
    figure = Job("threshold.check", {"dataset": codec.loads(codec.dumps(data))}).canvas().figure
    [axes] = figure.axes
    assert axes.xaxis.label.get_window_extent().width < axes.bbox.width
    assert axes.yaxis.label.get_window_extent().height < axes.bbox.height
    ticks = [tick.get_window_extent() for tick in axes.get_xticklabels()]
    assert all(left.x1 < right.x0 for left, right in pairwise(ticks))


def test_ticks_near_a_million_carry_their_whole_number():
    assert "1000000.0" in Job("regions.count", {"equations": ["x = 0", "y = 1000000"]}).texts()


def test_a_trees_thresholds_are_not_rounded_and_its_folded_tips_name_a_class():
    data = {"rows": [[2000 + at] for at in range(28)], "labels": ["even", "odd"] * 14}
    words = Job("train", {"dataset": data, "model": {"type": "tree"}}).words("tree")
    assert "≤ 2,000.5" in words
    assert any(re.fullmatch(r"(even|odd)\n\d+ of \d+ …", word) for word in words)


def test_a_close_up_numbers_regions_that_a_far_crossing_squeezes():
    lines = [[1, 0, 0], [0, 1, 0], [1, 1, 1], [1, -1, 2], [1, 100, 300]]
    job = Job("regions.count", {"hyperplanes": lines})
    whole, close = ({*filter(str.isdigit, job.words(view))} for view in ("regions", "close-up"))
    assert close - whole
    assert max(map(int, close)) <= int(job.result["regions"])
    assert "close-up" not in example("regions.count", "Four lines").views


@pytest.mark.parametrize("normal", [[1, 0], [0, 1], [1, 2]])
def test_a_strip_between_parallel_lines_is_coloured_as_the_result_counts_it(normal):
    job = Job("regions.count", {"hyperplanes": [[*normal, 0], [*normal, 1]]})
    shades = job.canvas("regions").figure.axes[0].collections[0].get_facecolors()
    assert [red > blue for red, _, blue, _ in shades] == [False, True, False]
    assert "2 lines, 3 regions, 1 relatively bounded (orange)" in job.words()


def test_a_plane_that_meets_neither_slice_is_accounted_for():
    assert "A lies between the slices" in Job("regions.count", {"points": SQUARE}).words()


def test_a_dense_symmetric_network_has_one_line_for_each_pair():
    weights = (1 - np.eye(6, dtype=int)).tolist()
    canvas = Job("network.simulate", {"network": {"layers": [{"recurrent": weights}]}}).canvas(
        "network"
    )
    assert len(canvas.figure.axes[0].collections[0].get_segments()) == 15
    assert "each link goes both ways" in canvas.legend_entries
