"""Finds the layers in an ONNX graph, from its structure alone.

A layer is any run of affine nodes up to an activation. What follows the last layer, such as a softmax, is the
ending. Nothing here knows what a node computes: that is left to onnx's own evaluator.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from nnembed.core.errors import InputError, choices
from nnembed.core.options import ActivationName
from nnembed.core.wording import listed

Node = Any  # This stands for onnx.NodeProto, whose package is optional.

ACTIVATIONS: dict[str, ActivationName] = {"Relu": "relu", "Sigmoid": "sigmoid", "Tanh": "tanh"}
COMPARISONS = ("Greater", "GreaterOrEqual")
CLASSIFIERS = ("LinearClassifier", "SVMClassifier")  # Each gives the class, and then the scores.
_DENSE = {"Gemm", "MatMul", "Einsum", *CLASSIFIERS}
# These are affine in all their inputs together, in any one of them, or only in the first.
_SUMS = {"Add", "Sub", "Sum", "Mean", "Concat", "FeatureVectorizer"}
_PRODUCTS = {"Mul", *_DENSE}
_MAPS = {
    *("Div", "Neg", "Scaler", "BatchNormalization", "Dropout", "Identity", "Cast", "CastLike"),
    *("ReduceSum", "ReduceMean", "AveragePool", "GlobalAveragePool"),
    *("Flatten", "Reshape", "Squeeze", "Unsqueeze", "Transpose", "Expand", "Tile", "Pad"),
    *("Slice", "Split", "Gather", "ArrayFeatureExtractor"),
}
_LAYER_OPERATORS = {"Imputer", *_SUMS, *_PRODUCTS, *_MAPS, *ACTIVATIONS}
_DECISIONS = {"ArgMax", "Round", *COMPARISONS}  # These turn scores into a class.
_CLASS_ENDINGS = {"Softmax", "LogSoftmax", "ZipMap", *CLASSIFIERS, *_DECISIONS}
_USUAL_ENDINGS = {*_CLASS_ENDINGS, "Normalizer"}
# The operators of other kinds of model begin with these names.
_OTHER_MODELS = ("Conv", "LSTM", "GRU", "RNN", "TreeEnsemble", "MatMul", "QLinear")
_FLOAT_TYPES = (1, 10, 11, 16)  # These are ONNX's numbers for its floating-point types.


@dataclass(frozen=True, eq=False)
class OnnxLayer:
    """A run of affine nodes, and the activation that follows them."""

    sources: list[str]  # The layer reads these tensors.
    nodes: list[Node]
    sums: str  # The nodes give this tensor.
    activation: ActivationName | None  # The last layer has none.


@dataclass(frozen=True, eq=False)
class Chain:
    """Holds the nodes that lead from a graph's inputs to one of its outputs."""

    output: str
    nodes: list[Node]  # The output needs all these, including those that work out constants and shapes.
    layers: list[OnnxLayer]
    ending: list[Node]  # These nodes follow the last layer.

    @property
    def gives_label(self) -> bool:
        """Tells whether the output is the chosen class, and not a score for each."""
        return _gives_label(self.nodes, self.output)

    @property
    def shows_classes(self) -> bool:
        """Tells whether the chain has an operator that only a classifier would have."""
        return any(node.op_type in _CLASS_ENDINGS for node in self.nodes)


def chosen_output(nodes: Sequence[Node], outputs: Sequence[str], wanted: str | None) -> str:
    """Returns the name of the output to import: `wanted`, or else a label, or else the deepest scores.

    Raises InputError if the file lacks `wanted`, or if its outputs come from different layers.
    """
    if wanted is not None:
        if wanted not in outputs:
            raise InputError(f"has no output {wanted!r}. {choices(wanted, outputs)}")
        return wanted
    needs = {name: _needed(nodes, name) for name in outputs}
    labels = [name for name in outputs if _gives_label(needs[name], name)]
    dense = {name: {node.output[0] for node in needs[name] if node.op_type in _DENSE} for name in outputs}
    deepest = [name for name in outputs if all(dense[name] >= each for each in dense.values())]
    if not deepest:
        raise InputError(
            f"has the outputs {listed(outputs)}, which come from different layers. "
            "Name the one that gives the class with --output."
        )
    # Of outputs that share their layers, such as logits and probabilities, the later is the network's answer.
    return max(deepest, key=lambda name: (name in labels, len(needs[name])))


def chain_to(output: str, nodes: Sequence[Node], inputs: Sequence[str]) -> Chain:
    """Returns the nodes that lead from the inputs to this output, divided into layers and an ending.

    Raises InputError if they are not a chain of dense layers.
    """
    nodes = _needed(nodes, output)
    varying, path = set(inputs), []  # These tensors and nodes depend on the readings.
    for node in nodes:
        if any(attribute.HasField("g") for attribute in node.attribute):  # The node is a branch or a loop.
            raise _unknown([node.op_type])
        if varying.intersection(_data_inputs(node)):
            path.append(node)
            varying.update(filter(None, node.output))
    if output not in varying:
        raise InputError("has no output that comes from its input.")
    last_read = {name: at for at, node in enumerate(path) for name in _data_inputs(node)}
    last_read[output] = len(path)

    layers: list[OnnxLayer] = []
    sources, start = list(inputs), 0  # The layer that is being gathered reads these tensors, and starts here.
    cuts = {0: inputs[0]}  # At each of these places in the path, only this one tensor is still needed.
    live = set(inputs)
    for at, node in enumerate(path):
        live = {name for name in (*live, *node.output) if last_read.get(name, 0) > at and name in varying}
        if node.op_type in ACTIVATIONS and len(live) == 1:
            layers.append(OnnxLayer(sources, path[start:at], node.input[0], ACTIVATIONS[node.op_type]))
            sources, start = [node.output[0]], at + 1
        elif not _is_affine(node, varying):
            _check_ending(path[:at], path[at:])
            if node.op_type == "Exp" and path[at - 1].op_type in ("Mul", "Neg"):
                cuts.pop(at, None)  # The minus sign belongs to a sigmoid that is written out.
            break
        elif node.op_type in CLASSIFIERS and node.output[0] in live:
            # The node's class is used, so the layers end here.
            cuts[at + 1] = node.output[-1]
            break
        elif _is_logistic(node) and len(live) == 1:
            layers.append(OnnxLayer(sources, path[start : at + 1], node.output[-1], "sigmoid"))
            sources, start = [node.output[-1]], at + 1
        if len(live) == 1:
            (cuts[at + 1],) = live
    end = max(cuts)
    return Chain(output, nodes, [*layers, OnnxLayer(sources, path[start:end], cuts[end], None)], path[end:])


def _needed(nodes: Sequence[Node], output: str) -> list[Node]:
    """Returns the nodes that an output depends on, in their order."""
    names, needed = {output}, []
    for node in reversed(nodes):
        if names.intersection(node.output):
            needed.append(node)
            names.update(filter(None, node.input))
    return needed[::-1]


def _gives_label(nodes: Sequence[Node], output: str) -> bool:
    used = {output, *(name for node in nodes for name in node.input)}
    return any(
        node.op_type in _DECISIONS or (node.op_type in CLASSIFIERS and node.output[0] in used)
        for node in nodes
    )


def _data_inputs(node: Node) -> Sequence[str]:
    """Returns the inputs whose values matter to a node, and not just their shape or type."""
    if node.op_type in ("Shape", "Size"):
        return []
    return list(node.input[:1] if node.op_type == "CastLike" else node.input)


def _is_affine(node: Node, varying: set[str]) -> bool:
    places = [at for at, name in enumerate(_data_inputs(node)) if name in varying]
    settings = {each.name: each for each in node.attribute}
    if node.op_type == "Cast":
        return "to" in settings and settings["to"].i in _FLOAT_TYPES
    if node.op_type == "Imputer":  # It may replace only NaN, which no reading is.
        return "replaced_value_float" in settings and math.isnan(settings["replaced_value_float"].f)
    if node.op_type == "SVMClassifier":  # More than two classes vote in pairs, each of which has a rho.
        is_linear = "kernel_type" not in settings or settings["kernel_type"].s == b"LINEAR"
        return (
            is_linear and "prob_a" not in settings and "rho" in settings and len(settings["rho"].floats) == 1
        )
    if node.op_type in _PRODUCTS:
        return len(places) == 1
    return node.op_type in _SUMS or (node.op_type in _MAPS and places == [0])


def _is_logistic(node: Node) -> bool:
    return any(each.name == "post_transform" and each.s == b"LOGISTIC" for each in node.attribute)


def _check_ending(before: Sequence[Node], rest: Sequence[Node]) -> None:
    """Checks that no layer follows the first node of `rest`, which is no part of a layer."""
    has_layers_left = any(node.op_type in _DENSE or node.op_type.startswith(_OTHER_MODELS) for node in rest)
    if not has_layers_left and (rest[0].op_type in _USUAL_ENDINGS or _DENSE & {n.op_type for n in before}):
        return
    known = {*_LAYER_OPERATORS, *_USUAL_ENDINGS}
    if rest[0].op_type not in known:
        raise _unknown(node.op_type for node in rest if node.op_type not in known)
    if rest[0].op_type in ACTIVATIONS:
        raise InputError(f"branches around a {rest[0].op_type!r}. nnembed takes only a chain of layers.")
    raise InputError(f"uses {rest[0].op_type!r} in a way that is no part of a chain of dense layers.")


def _unknown(operators: Iterable[str]) -> InputError:
    names = list(dict.fromkeys(operators))
    remedy = f"It takes dense layers, with {', '.join(ACTIVATIONS)} between them."
    if any("Quantize" in name for name in names):
        remedy = "Export the network as it was before it was quantized, since nnembed does that itself."
    return InputError(f"uses {listed(names)}, which nnembed cannot import. {remedy}")
