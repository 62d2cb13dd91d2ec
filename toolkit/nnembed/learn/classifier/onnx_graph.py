"""Takes the weights out of an ONNX file of dense layers.

It follows the graph node by node, and keeps for each tensor the network that would compute it.
"""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.files import read_bytes
from nnembed.core.options import ActivationName
from nnembed.core.problem import MAX_FEATURES, Floats
from nnembed.learn.classifier.training import MAX_HIDDEN_LAYERS, check_size
from nnembed.learn.mlp.network import Network

_ACTIVATIONS: dict[str, ActivationName] = {"Relu": "relu", "Sigmoid": "sigmoid", "Tanh": "tanh"}
_DENSE = ("Gemm", "MatMul", "LinearClassifier")
_ARITHMETIC = ("Add", "Sub", "Mul", "Div", "Scaler")  # with constants
_IDLE = ("Identity", "Dropout", "Cast", "Flatten", "Reshape", "Squeeze", "Unsqueeze", "ZipMap")
_ENDINGS = ("Softmax", "LogSoftmax", "Normalizer", "ArgMax")  # these leave the highest score the highest
_BESIDE = ("Constant", "Transpose", "Shape", "Gather", "Slice", "Concat", "ArrayFeatureExtractor")
_KNOWN = {*_ACTIVATIONS, *_DENSE, *_ARITHMETIC, *_IDLE, *_ENDINGS, *_BESIDE}
_FLOAT_TYPES = (1, 10, 11, 16)  # as ONNX numbers them


@dataclass(frozen=True, eq=False)
class _Flow:
    """A tensor that depends on the readings. Others are arrays if they are constant, and else None."""

    network: Network
    has_ended: bool = False
    classes: tuple[str, ...] = ()

    @property
    def width(self) -> int:
        return self.network.sizes[-1]

    def with_last(self, weights: Floats, biases: Floats) -> "_Flow":
        """In place of its last layer's."""
        network = self.network
        if self.has_ended:
            raise ValueError
        return _Flow(
            replace(network, weights=(*network.weights[:-1], weights), biases=(*network.biases[:-1], biases))
        )

    def times(self, matrix: Floats, offsets: Any = 0) -> "_Flow":
        _, units = matrix.shape
        if units > MAX_FEATURES or len(self.network.weights) > MAX_HIDDEN_LAYERS + 1:
            check_size([*self.network.sizes[:-1], units, 1])  # now, before the arrays grow any further
        product = self.with_last(self.network.weights[-1] @ matrix, self.network.biases[-1] @ matrix)
        return product.scaled(1, offsets)

    def scaled(self, gains: Any, offsets: Any = 0) -> "_Flow":
        gains, offsets = (np.broadcast_to(np.ravel(each), self.width) for each in (gains, offsets))
        return self.with_last(self.network.weights[-1] * gains, self.network.biases[-1] * gains + offsets)

    def activated(self, name: ActivationName) -> "_Flow":
        """The activation closes a layer, and opens one that so far only passes its values on."""
        network = self.scaled(1).network
        weights, biases = (*network.weights, np.eye(self.width)), (*network.biases, np.zeros(self.width))
        return _Flow(Network(weights, biases, activations=(*network.activations, name)))


def read_onnx(path: Path) -> tuple[Network, tuple[str, ...]]:
    """The network, which reads raw readings; and its classes, if the file names them."""
    try:
        import onnx
        from google.protobuf.message import DecodeError
    except ImportError:
        raise InputError("can be read only with the onnx package. Run: pip install onnx", path) from None

    def plain(value: Any) -> Any:
        return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value

    try:
        model = onnx.load_model_from_string(read_bytes(path))
        graph = model.graph
        if unknown := list(dict.fromkeys(node.op_type for node in graph.node if node.op_type not in _KNOWN)):
            raise InputError(
                f"uses {', '.join(map(ascii, unknown))}, which nnembed cannot import. It takes dense layers, "
                f"with {', '.join(_ACTIVATIONS)} between them.",
                path,
            )
        onnx.load_external_data_for_model(model, str(path.parent))
        tensors: dict[str, Any] = {each.name: plain(each) for each in graph.initializer}
    except (DecodeError, onnx.checker.ValidationError, OSError, ValueError, TypeError) as error:
        raise InputError(f"is not a whole ONNX file: {error}", path) from None
    tensors |= _start([each for each in graph.input if each.name not in tensors], path)
    for node in graph.node:
        settings = {each.name: plain(onnx.helper.get_attribute_value(each)) for each in node.attribute}
        try:
            result = _follow(node.op_type, [tensors[name] for name in node.input if name], settings)
        except (ValueError, TypeError, LookupError, AttributeError):
            cause = f"uses {node.op_type!r} in a way that is no part of a chain of dense layers."
            raise InputError(cause, path) from None
        tensors |= dict.fromkeys(node.output, result)
    flows = [flow for each in graph.output if isinstance(flow := tensors.get(each.name), _Flow)]
    if not flows or not np.isfinite(flows[0].network.packed()[0]).all():
        raise InputError("has no output that comes from its input by finite weights.", path)
    return _without_last_curve(flows[0].network).with_two_scores(), flows[0].classes


def _start(inputs: list[Any], path: Path) -> dict[str, _Flow]:
    if len(inputs) != 1:
        names = ", ".join(repr(each.name) for each in inputs) or "none"
        raise InputError(f"must have one input, the readings, but has these: {names}.", path)
    shape = [dimension.dim_value for dimension in inputs[0].type.tensor_type.shape.dim]
    if (
        not shape or not 1 <= (count := math.prod(shape[1:] or shape)) <= MAX_FEATURES
    ):  # the first counts rows
        raise InputError(f"must take a fixed number of readings, from 1 to {MAX_FEATURES:,}.", path)
    return {inputs[0].name: _Flow(Network((np.eye(count),), (np.zeros(count),)))}


@np.errstate(all="ignore")  # weights that are not finite are refused in the end
def _follow(operator: str, inputs: list[Any], settings: dict[str, Any]) -> Any:
    """A node's output. Any use but the usual ones raises one of Python's own errors."""
    flows = [each for each in inputs if isinstance(each, _Flow)]
    if operator == "Constant":
        return np.asarray(*settings.values())
    if operator == "Transpose" and not flows:
        return np.transpose(inputs[0], settings.get("perm"))
    if not flows or operator == "Shape":  # such as the sums that work out a shape
        return inputs[0] if operator in ("Identity", "Cast") else None
    if operator == "Concat" and settings["axis"] in (1, -1):
        return _side_by_side(inputs)
    (flow,) = flows
    if operator == "ArrayFeatureExtractor":  # it looks up the class's name, or one class's score
        return replace(flow, classes=_names(inputs[0])) if flow is inputs[1] and flow.has_ended else None
    if operator in _IDLE and (flow.has_ended or settings.get("to", 1) in _FLOAT_TYPES):
        return flow
    if operator in _ENDINGS and settings.get("axis", 1) != 0 and (flow.has_ended or operator != "Normalizer"):
        return replace(flow, has_ended=True)
    if operator in _ACTIVATIONS:
        return flow.activated(_ACTIVATIONS[operator])
    constants = [np.asarray(each + 0, np.float64) for each in inputs if each is not flow]
    return _linear(operator, flow, flow is inputs[0], constants, settings)


def _linear(
    operator: str, flow: _Flow, is_first: bool, constants: list[Floats], settings: dict[str, Any]
) -> _Flow:
    match operator, is_first:
        case "Add", _:
            return flow.scaled(1, constants[0])
        case "Sub", _:
            return flow.scaled(1, -constants[0]) if is_first else flow.scaled(-1, constants[0])
        case "Mul", _:
            return flow.scaled(constants[0])
        case "Div", True:
            return flow.scaled(1 / constants[0])
        case "Scaler", _:
            return flow.scaled(1, -np.array(settings["offset"])).scaled(settings["scale"])
        case "MatMul" | "Gemm", True if not settings.get("transA"):
            matrix, offsets = constants[0].T if settings.get("transB") else constants[0], sum(constants[1:])
            return flow.times(settings.get("alpha", 1) * matrix, settings.get("beta", 1) * offsets)
        case "LinearClassifier", _:
            matrix = np.reshape(settings["coefficients"], (-1, flow.width)).T
            classes = _names(settings.get("classlabels_strings") or settings["classlabels_ints"])
            return _Flow(flow.times(matrix, settings.get("intercepts", 0)).network, True, classes)
    raise ValueError


def _side_by_side(flows: list[_Flow]) -> _Flow:
    """As scikit-learn puts a class's probability beside its opposite."""
    networks = [flow.network for flow in flows]
    if len({tuple(map(id, each.weights[:-1])) for each in networks}) > 1 or any(f.has_ended for f in flows):
        raise ValueError
    return flows[0].with_last(
        np.hstack([each.weights[-1] for each in networks]), np.hstack([each.biases[-1] for each in networks])
    )


def _without_last_curve(network: Network) -> Network:
    """A sigmoid or a tanh on the outputs changes neither their order nor which side of halfway they are."""
    last = network.units()[-1]
    is_idle = np.array_equal(last, np.eye(len(last), len(last) + 1)) or last.tolist() == [[-1, 1], [1, 0]]
    if not is_idle or network.activations[-1:] in ((), ("relu",)):
        return network
    return Network(network.weights[:-1], network.biases[:-1], activations=network.activations[:-1])


def _names(labels: Any) -> tuple[str, ...]:
    return tuple(
        each.decode() if isinstance(each, bytes) else str(each) for each in np.ravel(labels).tolist()
    )
