"""Reads an ONNX file as a network, with the file's own evaluator beside it."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.inliner
from google.protobuf.message import DecodeError

from nnembed.core.errors import InputError
from nnembed.core.files import read_bytes
from nnembed.core.options import Observer
from nnembed.core.problem import Floats, Integers
from nnembed.core.wording import listed
from nnembed.learn.mlp.network import Network
from nnembed.programs.classifier.importing.onnx_evaluator import Evaluator
from nnembed.programs.classifier.importing.onnx_graph import COMPARISONS, Chain, chain_to, chosen_output
from nnembed.programs.classifier.importing.original import NO_CLASS, Original
from nnembed.programs.classifier.learn.training import MAX_HIDDEN_LAYERS, check_size

# With this weight and bias, a layer gives a sigmoid's value p, or 1 − p.
_PROBABILITIES = ([[1, 0]], [[-1, 1]])


def read_onnx(path: Path, output: str | None, observer: Observer) -> tuple[Original, list[str]]:
    """Reads an ONNX file, and returns its classifier and the names of its inputs.

    `output` names the file's output to take, in place of its main one. Raises InputError if the file is
    damaged, or is no chain of dense layers.
    """
    model = _load(path)
    graph = model.graph
    constants = {each.name for each in graph.initializer}
    inputs = [each for each in graph.input if each.name not in constants]
    outputs = [each.name for each in graph.output]
    # A name that is not valid text comes out as bytes.
    if not inputs or not outputs or bytes in map(type, [*outputs, *(node.op_type for node in graph.node)]):
        raise InputError("is not a whole ONNX file: its inputs, outputs or operators are missing or damaged.")
    _refuse_regressor(model)
    output = chosen_output(graph.node, outputs, output)
    chain = chain_to(output, graph.node, [each.name for each in inputs])
    if len(outputs) > 1 and not chain.gives_label:
        observer.note(f"Of the outputs {listed(outputs)}, {output!r} is taken. For another, give --output.")
    return _original(chain, Evaluator(model, inputs, chain)), [each.name for each in inputs]


def _load(path: Path) -> onnx.ModelProto:
    try:
        model = onnx.load_model_from_string(read_bytes(path))
        onnx.load_external_data_for_model(model, str(path.parent))
        return onnx.inliner.inline_local_functions(model) if model.functions else model
    except (DecodeError, onnx.checker.ValidationError, OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"is not a whole ONNX file: {error}") from None


def _refuse_regressor(model: onnx.ModelProto) -> None:
    """Refuses a regressor by its operators, or by the name "variable" that skl2onnx gives its output."""
    is_variable = model.producer_name == "skl2onnx" and model.graph.output[0].name == "variable"
    if is_variable or any(node.op_type.endswith("Regressor") for node in model.graph.node):
        raise InputError("gives quantities, as a regression does, and nnembed imports only classifiers.")


def _original(chain: Chain, evaluator: Evaluator) -> Original:
    """Joins the weights that were measured to the evaluator's own answers, as numbers of classes."""
    network = _network(chain, evaluator)
    outputs, last = network.sizes[-1], network.units()[-1]
    is_curved = network.activations[-1:] in (("sigmoid",), ("tanh",))
    is_probability = network.activations[-1:] == ("sigmoid",) and last.tolist() in _PROBABILITIES
    ends_in_curve = is_probability or (is_curved and np.array_equal(last, np.eye(outputs, len(last.T))))
    last_curve = network.activations[-1] if ends_in_curve else None
    threshold = _threshold(chain, evaluator, 0.5 if is_probability else 0) if outputs == 1 else 0
    network = network.with_last(network.weights[-1], network.biases[-1] - threshold).with_two_scores()
    network = _without_last_curve(network) if is_curved else network
    classes = _classes(chain, evaluator, network.sizes[-1])
    numbers = {name: at for at, name in enumerate(classes or map(str, range(network.sizes[-1])))}
    gives_label = chain.gives_label

    def classify(rows: Floats) -> Integers:
        values = evaluator.outputs(rows)
        if values.shape[1] != (1 if gives_label else outputs):
            return np.full(len(rows), NO_CLASS)
        if gives_label:
            return np.array([numbers.get(name, NO_CLASS) for name in _texts(values)], np.int64)
        chosen = values.argmax(axis=1) if outputs > 1 else values[:, 0] > threshold
        return np.where(np.isnan(values).any(axis=1), NO_CLASS, chosen)

    ending = list(dict.fromkeys(node.op_type for node in chain.ending))
    why_misread = (
        f"After its last layer come {listed(ending)}, which do not keep the highest score the highest. "
        "Export it without them or, if it is from scikit-learn, give the estimator to nnembed.from_sklearn."
        if ending
        else "Its outputs may be rounded until they tie. Export it in single precision, without a last curve."
    )
    names_scores = "logit" in chain.output.lower() or (ends_in_curve and "prob" in chain.output.lower())
    raw_outputs = None if chain.shows_classes or names_scores else evaluator.outputs
    reads_integers = evaluator.reads_integers
    return Original(network, classify, classes, why_misread, raw_outputs, last_curve, reads_integers)


def _network(chain: Chain, evaluator: Evaluator) -> Network:
    # Too many layers are refused before any time is spent on them.
    if len(chain.layers) > MAX_HIDDEN_LAYERS + 2:
        check_size([1] * (len(chain.layers) + 1))
    weights, biases = zip(*map(evaluator.weights_of, chain.layers), strict=True)
    activations = tuple(layer.activation for layer in chain.layers if layer.activation)
    network = Network(weights, biases, activations=activations)
    if not np.isfinite(network.packed()[0]).all():
        raise InputError("has weights that are not finite numbers. Train it again.")
    # In an SVMClassifier, the lower score wins.
    if any(node.op_type == "SVMClassifier" for node in chain.layers[-1].nodes):
        return network.with_last(-weights[-1], -biases[-1])
    return network


def _threshold(chain: Chain, evaluator: Evaluator, usual: float) -> float:
    """Returns the value of a lone output above which the second class wins."""
    if chain.ending and (node := chain.ending[0]).op_type in COMPARISONS:
        return float(evaluator.tensors(node.input[1:])[node.input[1]].flat[0])
    return usual


def _without_last_curve(network: Network) -> Network:
    """Drops a last sigmoid or tanh. It only rises, so the sums before it decide alike, and more exactly."""
    weights, biases = network.weights[-1], network.biases[-1]
    before = Network(network.weights[:-1], network.biases[:-1], activations=network.activations[:-1])
    if np.array_equal(weights, np.eye(len(weights))) and not biases.any():
        return before
    slopes = weights[:, -1] - weights[:, 0]
    if len(biases) != 2 or np.count_nonzero(slopes) != 1:
        return network
    # One curve decides between two classes, as when scikit-learn puts a probability beside its opposite.
    unit, is_sigmoid = np.flatnonzero(slopes), network.activations[-1] == "sigmoid"
    level = (biases[0] - biases[1]) / slopes.sum()  # The scores are equal where the curve has this value.
    if abs(tanh := 2 * level - 1 if is_sigmoid else level) >= 1:
        return network
    crossing, sign = np.arctanh(tanh) * (2 if is_sigmoid else 1), np.sign(slopes.sum())
    lone = before.with_last(sign * before.weights[-1][:, unit], sign * (before.biases[-1][unit] - crossing))
    return lone.with_two_scores()


def _classes(chain: Chain, evaluator: Evaluator, count: int) -> tuple[str, ...]:
    """Returns the chain's last list of class names, from a node's setting or a table that it looks up."""
    for node in reversed(chain.nodes):
        settings = [each for each in node.attribute if each.name.startswith("classlabels")]
        lists = list(map(onnx.helper.get_attribute_value, settings))
        if node.op_type in ("ArrayFeatureExtractor", "Gather") and node in chain.ending and chain.gives_label:
            lists.append(evaluator.tensors(node.input[:1])[node.input[0]])
        for names in map(_texts, lists):
            if len(names) == count:
                return names
    return ()


def _texts(labels: Any) -> tuple[str, ...]:
    """Writes labels as text, so that a class is the same whether a Cast has made it 1, 1.0 or true."""
    return tuple(map(_text, np.ravel(labels).tolist()))


def _text(label: bytes | str | float) -> str:
    if isinstance(label, bytes):
        return label.decode(errors="replace")
    return str(label if isinstance(label, str) or label % 1 else int(label))
