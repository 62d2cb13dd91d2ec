"""ONNX graphs as PyTorch, Keras and skl2onnx lay them out, against ONNX's own evaluator."""

import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

import nnembed
from support.readings import refusal
from support.system import nnembed as run

CHANCE = np.random.default_rng(0)
ROWS = CHANCE.normal(size=(300, 4)).astype(np.float32)
SHAPES = {
    "first": (4, 6),
    "second": (6, 6),
    "last": (6, 3),
    "turned": (3, 6),
    "lone": (6, 1),
    "six": 6,
    "four": 4,
}
CONSTANTS = {name: CHANCE.normal(size=shape).astype(np.float32) for name, shape in SHAPES.items()}
CONSTANTS |= {
    "spread": np.float32([2, 3, 4, 5]),
    "one": np.float32([1]),
    "flat": np.array([-1, 4]),
    "names": np.array([7, 9]),
}
GRAPHS = {
    "pytorch": """a = Flatten(x) b = Sub(a, four) c = Div(b, spread) d = Gemm(c, first, six) e = Relu(d)
        f = Gemm<alpha = 0.5, beta = 2.0>(e, second, six) g = Tanh(f) h = Gemm<transB = 1>(g, turned)
        y = LogSoftmax<axis = 1>(h)""",
    "keras": """a = Reshape(x, flat) b = MatMul(a, first) c = Add(b, six) d = Relu(c) e = Mul(d, six)
        f = Add(six, e) g = MatMul(f, last) y = Softmax(g)""",
    "one output": "a = MatMul(x, first) b = Tanh(a) c = MatMul(b, lone) y = Sigmoid(c)",
    "skl2onnx": """a = ai.onnx.ml.Scaler<offset = [0.5, 0.0, 0.0, 0.1], scale = [2.0, 1.0, 1.0, 3.0]>(x)
        b = Cast<to = 1>(a) c = MatMul(b, first) d = Sigmoid(c) e = MatMul(d, lone) f = Sigmoid(e)
        g = Sub(one, f) y = Concat<axis = 1>(g, f)""",
    "logistic regression": """k, y = ai.onnx.ml.LinearClassifier<classlabels_ints = [0, 1],
        coefficients = [1.0, -2.0, 0.5, 0.0, -1.0, 2.0, -0.5, 0.0], intercepts = [0.5, -0.5]>(x)""",
}


def saved(body, **options):
    head = '<ir_version: 8, opset_import: ["": 17, "ai.onnx.ml": 1]> net (float[N, 4] x) => (float[N, M] y)'
    model = onnx.parser.parse_model(f"{head} {{ {body} }}")
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(each, name) for name, each in CONSTANTS.items()
    )
    onnx.save(model, "net.onnx", **options)
    return onnx.load("net.onnx")


@pytest.mark.parametrize("name", GRAPHS)
def test_the_model_chooses_as_onnx_does(name):
    (scores,) = ReferenceEvaluator(saved(GRAPHS[name])).run(None, {"x": ROWS})
    chosen = scores.argmax(axis=1) if scores.shape[1] > 1 else scores[:, 0] > 0.5
    converted = nnembed.from_onnx("net.onnx", ROWS)
    assert len(set(chosen)) > 1
    assert converted.agreement == pytest.approx(np.mean(converted.model.classify(ROWS) == chosen))
    assert converted.agreement >= 0.99


def test_the_command_names_the_classes_and_reports_the_agreement():
    saved(GRAPHS["one output"], save_as_external_data=True, size_threshold=0, location="net.data")
    rows = [",".join(map(str, row)) + f",{'no' if at % 2 else 'yes'}\n" for at, row in enumerate(ROWS)]
    Path("rows.csv").write_text("a,b,c,d,kind\n" + "".join(rows))
    result = run("import", "net.onnx", "rows.csv", "--label", "kind", "-o", "model.json")
    assert (result.exit_code, "Agreement with the network: " in result.stdout) == (0, True)
    model = nnembed.read("model.json").model
    assert (model.inputs, model.label, list(model.outputs)) == (tuple("abcd"), "kind", ["no", "yes"])
    assert "2 classes: off, on" in run("import", "net.onnx", "rows.csv", "--classes", "off,on").stdout
    assert (
        "reads 4 features, but the rows have 3"
        in run("import", "net.onnx", "rows.csv", "--ignore", "a").stderr
    )
    assert "nnembed import" in run("build", "net.onnx").stderr
    Path("net.data").unlink()
    assert "not a whole ONNX file" in refusal(nnembed.from_onnx, "net.onnx", ROWS)


def test_the_files_own_classes_are_kept():
    saved(
        GRAPHS["skl2onnx"].replace("y =", "p =")
        + " q = ArgMax<axis = 1>(p) y = ai.onnx.ml.ArrayFeatureExtractor(names, q)"
    )
    assert list(nnembed.from_onnx("net.onnx", ROWS).model.outputs) == ["7", "9"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("a = Conv(x, first) y = LeakyRelu(a)", "uses 'Conv', 'LeakyRelu', which"),
        ("a = MatMul(x, first) b = MatMul(a, second) y = Add(a, b)", "uses 'Add' in a way"),
        ("a = MatMul(x, first) b = Softmax(a) y = MatMul(b, last)", "uses 'MatMul' in a way"),
        ("a = Cast<to = 7>(x) y = MatMul(a, first)", "uses 'Cast' in a way"),
        ("a = Transpose(x) y = MatMul(a, first)", "uses 'Transpose' in a way"),
        ("a = Div(four, x) y = MatMul(a, first)", "uses 'Div' in a way"),
        ("y = Identity(first)", "no output that comes from its input"),
    ],
)
def test_anything_else_is_refused_by_name(body, message):
    saved(body)
    assert message in refusal(nnembed.from_onnx, "net.onnx", ROWS)


def test_onnx_stays_optional(monkeypatch):
    Path("net.onnx").write_text("a,b\n")
    assert "not a whole ONNX file" in refusal(nnembed.from_onnx, "net.onnx", ROWS)
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert "pip install onnx" in refusal(nnembed.from_onnx, "net.onnx", ROWS)
