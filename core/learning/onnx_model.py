"""A perceptron or a network as an ONNX graph, from raw cells to labels."""

import math
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from core.data.cells import number_in
from core.data.dataset import Feature
from core.data.matching import TICK_WORDS, cell_reader
from core.learning.encoding import Encoder
from core.learning.images.kernels import MAX_SLANT
from core.learning.model import Model
from core.learning.neural.architecture import Architecture, Convolution
from core.learning.neural.layout import FIELD
from core.learning.perceptron.learner import Perceptron
from linsep import __version__, codec

_IR_VERSION, _OPSETS = 8, {"": 17, "ai.onnx.ml": 3}
_OUTPUTS = ("prediction", "probabilities")
_ROWS = "N"
FLOAT, DOUBLE = TensorProto.FLOAT, TensorProto.DOUBLE


class _Graph:
    """`graph("Add", a, b)` adds a node and names its output. An input is a name or a constant."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self.outputs: list[onnx.ValueInfoProto] = []

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        # No feature's name starts with a space.
        outputs = [f" {operator}{len(self.nodes)}", f" places{len(self.nodes)}"]
        count = 2 if operator == "TopK" else 1
        self.nodes.append(helper.make_node(operator, names, outputs[:count], **attributes))
        return outputs[0]

    def _constant(self, value: Any) -> str:
        name = f" constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def input(self, name: str, kind: int, width: int) -> str:
        while name in (*_OUTPUTS, *(each.name for each in self.inputs)):
            name += "_"
        self.inputs.append(helper.make_tensor_value_info(name, kind, [_ROWS, width]))
        return name

    def output(self, name: str, value: str, kind: int, *width: int) -> None:
        self.nodes.append(helper.make_node("Identity", [value], [name]))
        self.outputs.append(helper.make_tensor_value_info(name, kind, [_ROWS, *width]))


def onnx_file(model: Model) -> bytes:
    graph, encoder = _Graph(), model.encoder
    values = _values(graph, encoder.layout.features)
    inputs = (_pixels if encoder.layout.pixels else _encoded)(graph, encoder, values)
    (_perceptron if isinstance(model.learner, Perceptron) else _network)(graph, model, inputs)
    name = f"linsep {model.learner.type}"
    made = helper.make_model(
        helper.make_graph(graph.nodes, name, graph.inputs, graph.outputs, graph.constants),
        ir_version=_IR_VERSION,
        opset_imports=[helper.make_opsetid(*each) for each in _OPSETS.items()],
        producer_name="linsep",
        producer_version=__version__,
    )
    about = {
        "features": [feature.name for feature in encoder.layout.features],
        "targets": model.target_encoder.names,
        "classes": model.target_encoder.classes,
    }
    helper.set_model_props(made, {key: codec.dumps(value) for key, value in about.items()})
    return bytes(made.SerializeToString())


def _values(graph: _Graph, features: tuple[Feature, ...]) -> str:
    """As `matching.values_for` gives them: numbers, codes of categories, and NaN for a gap."""
    gaps = [number for number in map(number_in, features[0].missing) if number is not None]

    def numbers(name: str, width: int) -> str:
        values = graph.input(name, DOUBLE, width)
        for gap in gaps:
            values = graph("Where", graph("Equal", values, gap), math.nan, values)
        return values

    def codes(feature: Feature) -> str:
        read = cell_reader(feature, "missing")
        words = sorted({*(feature.categories or ()), *(TICK_WORDS if feature.is_tick else ())})
        coded = graph(
            "LabelEncoder",
            graph.input(feature.name, TensorProto.STRING, 1),
            domain="ai.onnx.ml",
            keys_strings=words or [""],
            values_floats=[float(read(word)) for word in words or [""]],
            default_float=float(read(None)),
        )
        return graph("Cast", coded, to=DOUBLE)

    if all(feature.categories is None for feature in features):
        return numbers("rows", len(features))
    columns = [numbers(f.name, 1) if f.categories is None else codes(f) for f in features]
    return graph("Concat", *columns, axis=1)


def _encoded(graph: _Graph, encoder: Encoder, values: str) -> str:
    spans = encoder.layout.spans
    if spans.max() > 1:
        values = graph("Gather", values, np.repeat(np.arange(len(spans)), spans), axis=1)
    gaps = graph("IsNaN", graph("Cast", values, to=FLOAT))
    if spans.max() > 1:
        codes = np.concatenate([np.arange(span, dtype=np.float64) for span in spans])
        one_hot = graph("Cast", graph("Equal", values, codes), to=DOUBLE)
        values = graph("Where", np.repeat(spans > 1, spans), one_hot, values)
    centred = graph("Sub", graph("Where", gaps, encoder.fill, values), encoder.centre)
    return graph("Cast", graph("Div", centred, encoder.scale), to=FLOAT)


def _pixels(graph: _Graph, encoder: Encoder, values: str) -> str:
    scaled = graph("Cast", graph("Div", values, encoder.scale[0]), to=FLOAT)
    pixels = graph("Where", graph("IsNaN", scaled), np.float32(0), scaled)
    preprocess, image = encoder.layout.preprocess, encoder.layout.image
    if not (preprocess and image):
        return pixels
    after = preprocess.shape_after(image)
    lines, columns = (
        np.arange(new) + (old - new) // 2 for old, new in zip(image, after, strict=True)
    )
    if preprocess.deskew:
        return _deskewed(graph, pixels, image, lines, columns)
    return graph("Gather", pixels, (lines[:, None] * image[1] + columns).ravel(), axis=1)


def _deskewed(graph: _Graph, pixels: str, image: tuple[int, int], lines: Any, columns: Any) -> str:
    """The window of these lines and columns, as `images.kernels.render` draws it."""
    (height, width), bottom, right = image, image[0] - 1, image[1] - 1
    rim = [y * width + x for y in (0, bottom // 2, bottom) for x in (0, right // 2, right)]
    del rim[4]
    darkest = graph("TopK", graph("Gather", pixels, rim, axis=1), [4], largest=0)
    background = graph("Gather", darkest, [3], axis=1)
    ink = graph("Sub", pixels, background)
    weights = graph("Cast", graph("Abs", ink), to=DOUBLE)
    y, x = np.indices(image).reshape(2, -1, 1) - np.array([bottom, right])[:, None, None] / 2
    mass = graph("Max", graph("MatMul", weights, np.ones_like(y)), 1e-300)
    down, across, squares, products = (
        graph("Div", graph("MatMul", weights, each), mass) for each in (y, x, y * y, x * y)
    )
    variance = graph("Sub", squares, graph("Mul", down, down))
    slant = graph("Div", graph("Sub", products, graph("Mul", down, across)), variance)
    slant = graph("Where", graph("Greater", variance, 1e-6), slant, 0.0)
    slant = graph("Max", graph("Min", slant, MAX_SLANT), -MAX_SLANT)
    # GridSample measures from the image's middle, in halves of its sides.
    y, x = (
        each.ravel() for each in np.meshgrid(lines - bottom / 2, columns - right / 2, indexing="ij")
    )
    sheared = graph("Add", graph("Add", across, x), graph("Mul", slant, y))
    places = graph("Div", sheared, width / 2), graph("Div", graph("Add", down, y), height / 2)
    grid = graph("Concat", *(graph("Reshape", each, [0, 1, -1, 1]) for each in places), axis=3)
    images = graph("Reshape", ink, [0, 1, height, width])
    sampled = graph("GridSample", images, graph("Cast", grid, to=FLOAT))
    return graph("Add", graph("Flatten", sampled), background)


def _perceptron(graph: _Graph, model: Model, inputs: str) -> None:
    weights, bias = model.fitted.arrays["weights"], model.fitted.arrays["bias"]
    nets = graph("Add", graph("MatMul", graph("Cast", inputs, to=DOUBLE), weights.T), bias)
    scores = graph("Cast", nets, to=FLOAT)
    if model.shape.task == "multilabel":
        _answers(graph, model, graph("GreaterOrEqual", nets, 0.0), graph("Sigmoid", scores))
        return
    if len(bias) == 1:
        fires = graph("Cast", graph("GreaterOrEqual", nets, 0.0), to=TensorProto.INT64)
        chosen, scores = (
            graph("Reshape", fires, [-1]),
            graph("Mul", scores, np.array([-1, 1], np.float32)),
        )
    else:
        chosen = graph("ArgMax", nets, axis=1, keepdims=0)
    logs = graph("Neg", graph("Softplus", graph("Neg", scores)))
    _answers(graph, model, chosen, graph("Softmax", logs))


def _network(graph: _Graph, model: Model, values: str) -> None:
    arrays, details, targets = model.fitted.arrays, model.fitted.details, model.target_encoder
    shape = details["image"] or [model.shape.inputs]
    layers = Architecture.holding(arrays, shape, details["activation"], details["task"]).layers
    for number, layer in enumerate(layers, 1):
        weights, bias = arrays[f"weights_{number}"], arrays[f"bias_{number}"]
        if isinstance(layer, Convolution):
            values = _convolved(graph, layer, values, weights, bias)
            continue
        values = graph("Gemm", values, weights, bias)
        if number < len(layers):
            values = graph(details["activation"].capitalize(), values)
    if targets.task == "regression":
        scaled = graph("Mul", graph("Cast", values, to=DOUBLE), targets.scale)
        graph.output("prediction", graph("Add", scaled, targets.centre), DOUBLE, targets.outputs)
    elif targets.task == "multilabel":
        _answers(graph, model, graph("Greater", values, np.float32(0)), graph("Sigmoid", values))
    else:
        _answers(
            graph, model, graph("ArgMax", values, axis=1, keepdims=0), graph("Softmax", values)
        )


def _convolved(graph: _Graph, layer: Convolution, values: str, weights: Any, bias: Any) -> str:
    """From flat rows with their channels last, to the same."""
    images = graph("Reshape", values, [0, *layer.image, layer.channels])
    sides = zip(layer.pooled, layer.image, strict=True)
    ends = [2 * pooled + FIELD - 1 - side - layer.padding for pooled, side in sides]
    sums = graph(
        "Conv",
        graph("Transpose", images, perm=[0, 3, 1, 2]),
        weights.transpose(3, 2, 0, 1),
        bias,
        pads=[layer.padding, layer.padding, *ends],
    )
    pooled = graph("MaxPool", graph("Relu", sums), kernel_shape=[2, 2], strides=[2, 2])
    return graph("Flatten", graph("Transpose", pooled, perm=[0, 2, 3, 1]))


def _answers(graph: _Graph, model: Model, chosen: str, probabilities: str) -> None:
    """`chosen` is each row's class number, or whether each of its outputs says yes."""
    targets = model.target_encoder
    if targets.task == "multilabel":
        graph.output("prediction", chosen, TensorProto.BOOL, targets.outputs)
    else:
        labels = np.array(targets.classes[0])
        labels = labels.astype(object) if labels.dtype.kind == "U" else labels
        kind = helper.np_dtype_to_tensor_dtype(labels.dtype)
        graph.output("prediction", graph("Gather", labels, chosen), kind)
    if model.learner.gives_probabilities:
        graph.output("probabilities", probabilities, FLOAT, targets.outputs)
