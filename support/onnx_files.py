"""Writes small ONNX files from ONNX's own text form, and runs them with ONNX's own evaluator."""

from pathlib import Path

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator


def save_graph(body, constants, ends="(float[N, 4] x) => (float[N, M] y)", opset=17, **options):
    """Writes net.onnx. A constant that is not an array becomes one of floats."""
    head = f'<ir_version: 8, opset_import: ["": {opset}, "ai.onnx.ml": 1]> net {ends}'
    model = onnx.parser.parse_model(f"{head} {{ {body} }}")
    for name, value in constants.items():
        array = value if isinstance(value, np.ndarray) else np.array(value, np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    onnx.save(model, "net.onnx", **options)
    return onnx.load("net.onnx")


def save_dense(weights, biases, ending="Identity"):
    """Writes a single layer, whose `weights` are features × outputs."""
    ends = f"(float[N, {len(weights)}] x) => (float[N, M] y)"
    return save_graph(f"a = Gemm(x, w, b) y = {ending}(a)", {"w": np.float32(weights), "b": biases}, ends)


def reference_classes(model, rows, threshold=0.5):
    (scores,) = ReferenceEvaluator(model).run(["y"], {"x": np.float32(rows)})
    scores = scores.reshape(len(rows), -1)
    return scores.argmax(axis=1) if scores.shape[1] > 1 else scores[:, 0] > threshold


def save_rows(rows, labels=None):
    """Writes rows.csv, with the columns a, b, c and so on, and any labels as `kind`."""
    table = [[*"abcdefgh"[: len(rows[0])]], *(list(map(str, row)) for row in rows)]
    if labels is not None:
        table = [[*row, str(label)] for row, label in zip(table, ["kind", *labels], strict=True)]
    Path("rows.csv").write_text("".join(",".join(row) + "\n" for row in table))
