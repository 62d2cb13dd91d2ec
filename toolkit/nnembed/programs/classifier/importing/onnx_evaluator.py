"""Runs the nodes of an ONNX file on rows of readings, with onnx's own reference evaluator."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx.reference import ReferenceEvaluator

from nnembed.core.errors import InputError
from nnembed.core.problem import MAX_FEATURES, Floats
from nnembed.core.wording import listed
from nnembed.programs.classifier.importing.onnx_graph import CLASSIFIERS, Chain, Node, OnnxLayer
from nnembed.programs.classifier.importing.original import affine_map

_BATCH = 256  # This many rows are run at once, if the graph takes any number.
_PROBE_STEP = 2.0**20  # The step is large, so that a large bias does not cost the weights their last digits.

_Tensors = Mapping[str, NDArray[Any]]


class Evaluator:
    """Runs the nodes that lead to one output of an ONNX file, to get its answers and its layers' weights."""

    def __init__(self, model: onnx.ModelProto, inputs: Sequence[onnx.ValueInfoProto], chain: Chain) -> None:
        self._chain, self._opsets = chain, {each.domain: each.version for each in model.opset_import}
        types = {each.name: each.type.tensor_type for each in inputs}
        shapes = {name: [each.dim_value for each in kind.shape.dim] for name, kind in types.items()}
        # The first axis counts the rows, unless it is the only one and has a fixed length.
        first = shapes[inputs[0].name]
        self._has_row_axis = len(first) != 1 or not first[0]
        self._shapes = {name: shape[1:] if self._has_row_axis else shape for name, shape in shapes.items()}
        self.features = sum(map(math.prod, self._shapes.values()))
        if 1 < len(inputs) != self.features:
            raise InputError(
                f"has the inputs {listed(list(shapes))}, and must have one for the readings. "
                'If it is from Keras, run model.export("saved") and then: python -m tf2onnx.convert '
                "--saved-model saved --output network.onnx"
            )
        if not all(shapes.values()) or not 1 <= self.features <= MAX_FEATURES:
            raise InputError(f"must take a fixed number of readings, from 1 to {MAX_FEATURES:,}.")
        with _evaluating():
            self._types = {
                n: onnx.helper.tensor_dtype_to_np_dtype(each.elem_type) for n, each in types.items()
            }
            self._constants = {
                each.name: onnx.numpy_helper.to_array(each) for each in model.graph.initializer
            }
            self._reference = self._evaluator([_for_inference(node) for node in chain.nodes])
        self.reads_integers = any(kind.kind in "iub" for kind in self._types.values())
        self._batch = self._batch_size(first[0] if self._has_row_axis else 1)

    def outputs(self, rows: Floats) -> NDArray[Any]:
        """Runs the file's nodes on rows of readings, and returns the chosen output, as rows × values."""
        results = [self._by_row([self._chain.output], batch)[0] for batch in self._batches(rows)]
        return np.concatenate(results)[: len(rows)]

    def tensors(self, names: Sequence[str]) -> _Tensors:
        """Runs the nodes on a batch of zeros, and returns the named tensors by their names.

        That shows the values of constants, and the shapes of other tensors.
        """
        return dict(zip(names, self._run(names, np.zeros((self._batch, self.features))), strict=True))

    def weights_of(self, layer: OnnxLayer) -> tuple[Floats, Floats]:
        """Returns a layer's weights, as sources × units, and its biases, measured by running its nodes.

        Raises InputError if the layer reads too many values, or cannot be run.
        """
        made = {name for node in layer.nodes for name in node.output}
        read = {name for node in layer.nodes for name in node.input if name} - made
        given = {
            name: value.astype(np.float64) if value.dtype.kind == "f" else value
            for name, value in self.tensors([*read, *layer.sources]).items()
        }
        shapes = {name: given[name].shape for name in layer.sources}
        widths = [given[name].size // self._batch for name in layer.sources]
        if sum(widths) > MAX_FEATURES:
            raise InputError(f"has a layer of {sum(widths):,} units, and the limit is {MAX_FEATURES:,}.")

        def sums(rows: Floats) -> Floats:
            results = []
            for batch in self._batches(rows):
                parts = zip(shapes.items(), np.hsplit(batch, np.cumsum(widths)[:-1]), strict=True)
                feeds = given | {name: part.reshape(shape) for (name, shape), part in parts}
                results.append(np.reshape(evaluator.run([layer.sums], feeds)[0], (len(batch), -1)))
            return np.concatenate(results)[: len(rows)]

        with _evaluating():
            evaluator = self._evaluator([_exactly_affine(_for_inference(node)) for node in layer.nodes])
            return affine_map(sums, np.zeros(sum(widths)), np.full(sum(widths), _PROBE_STEP))

    def _evaluator(self, nodes: Sequence[Node]) -> Any:
        return ReferenceEvaluator(onnx.helper.make_graph(nodes, "part", [], []), opsets=self._opsets)

    def _run(self, names: Sequence[str], batch: Floats) -> list[NDArray[Any]]:
        feeds, start = dict(self._constants), 0
        with _evaluating():
            for name, shape in self._shapes.items():
                part = batch[:, start : (start := start + math.prod(shape))].astype(self._types[name])
                feeds[name] = part.reshape([len(batch), *shape] if self._has_row_axis else shape)
            return [np.asarray(each) for each in self._reference.run(list(names), feeds)]

    def _by_row(self, names: Sequence[str], batch: Floats) -> list[NDArray[Any]]:
        results = self._run(names, batch)
        if any(each.size % len(batch) for each in results):
            raise InputError("does not give an answer for each row.")
        return [each.reshape(len(batch), -1) for each in results]

    def _batches(self, rows: Floats) -> Iterator[Floats]:
        """Cuts the rows into batches, and fills the last one up with repeats."""
        for start in range(0, len(rows), self._batch):
            batch = rows[start : start + self._batch]
            yield batch if len(batch) == self._batch else np.resize(batch, (self._batch, rows.shape[1]))

    def _batch_size(self, declared: int) -> int:
        """Finds how many rows can run at once. Most files that declare one row also work on many."""
        if declared > 1:
            return declared
        names = [self._chain.output, *(layer.sums for layer in self._chain.layers)]
        rows = np.random.default_rng(0).normal(0, 3, (_BATCH, self.features))
        alone = [self._by_row(names, row[None]) for row in rows[:3]]
        try:
            together = self._by_row(names, rows)
        except InputError:
            return 1
        is_same = [
            all(_is_close(each[at][0], tensor[row]) for row, each in enumerate(alone))
            for at, tensor in enumerate(together)
        ]
        if not declared and not is_same[0]:
            raise InputError(
                "gives a row another answer among other rows than alone, so an operator such as Softmax "
                "works across the rows. Export it with that operator on the classes' axis."
            )
        return _BATCH if all(is_same) else 1


def _is_close(one: NDArray[Any], other: NDArray[Any]) -> bool:
    if one.shape != other.shape or one.dtype.kind != "f":
        return np.array_equal(one, other)
    return np.allclose(one, other, 0, 0.01 * np.abs(np.nan_to_num(one)).max() + 1e-6, equal_nan=True)


@contextmanager
def _evaluating() -> Iterator[None]:
    """Turns any error into an InputError, since the evaluator has no error class of its own."""
    try:
        with np.errstate(all="ignore"):
            yield
    except Exception as error:
        cause = str(error.__cause__ or error).partition("\n")[0][:200]
        raise InputError(f"cannot be run by onnx {onnx.__version__}'s own evaluator: {cause!r}.") from None


def _for_inference(node: Node) -> Node:
    """Fills two gaps in the evaluator, without changing what the file means."""
    if node.op_type == "ZipMap":  # It only attaches the classes' names, and the evaluator lacks it.
        return onnx.helper.make_node("Identity", node.input, node.output)
    if node.op_type == "BatchNormalization" and len(node.output) == 1:
        return _with(node, momentum=1.0)  # Before opset 14, the evaluator would go on learning from the rows.
    return node


def _exactly_affine(node: Node) -> Node:
    """Leaves out what would disturb the measuring of weights: rounding, and a classifier's own ending."""
    if node.op_type in ("Cast", "CastLike"):
        return onnx.helper.make_node("Identity", node.input[:1], node.output)
    return _with(node, post_transform="NONE") if node.op_type in CLASSIFIERS else node


def _with(node: Node, **settings: Any) -> Node:
    kept, changed = [each for each in node.attribute if each.name not in settings], deepcopy(node)
    del changed.attribute[:]
    changed.attribute.extend([*kept, *(onnx.helper.make_attribute(*each) for each in settings.items())])
    return changed
