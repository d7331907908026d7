"""The work behind `GET /v1/models/{id}/model.onnx`."""

import base64

from core.base.context import Context, Inputs
from core.base.errors import Refusal
from core.base.values import Name, Output, Strict
from core.jobs.kind import HiddenKind
from core.learning.model import Model, stored_summary

TYPES = ("perceptron", "mlp", "lenet")
_USUAL_SECONDS = 0.3


class OnnxParams(Strict):
    model: Name


class OnnxFile(Output):
    file: str
    """In base64."""


class ModelOnnx(HiddenKind[OnnxParams]):
    """Exports a stored model as ONNX."""

    name = "model.onnx"
    params = OnnxParams
    results = (OnnxFile,)

    def cost(self, params: OnnxParams, inputs: Inputs) -> float:
        summary = stored_summary(params.model, inputs)
        if summary["type"] not in TYPES:
            raise Refusal(
                f"a {summary['type']} is not exported as ONNX, only {', '.join(TYPES)}; "
                "its arrays are in weights.npz",
                "model",
            )
        return _USUAL_SECONDS

    def run(self, params: OnnxParams, context: Context) -> OnnxFile:
        from core.learning.onnx_model import onnx_file

        model = Model.from_artifact(context.load("model", params.model))
        return OnnxFile(file=base64.b64encode(onnx_file(model)).decode())


KIND = ModelOnnx()
