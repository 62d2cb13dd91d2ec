"""ONNX graphs as PyTorch, Keras and skl2onnx lay them out, against ONNX's own evaluator."""

import sys
from pathlib import Path

import numpy as np
import pytest

import nnembed
from nnembed.programs.classifier.importing import onnx_evaluator
from support.onnx_files import reference_classes, save_graph, save_rows
from support.readings import refusal
from support.system import nnembed as run

RNG = np.random.default_rng(0)
ROWS = RNG.normal(size=(300, 4)).astype(np.float32)
NEW_ROWS = np.random.default_rng(1).normal(size=(1000, 4))
SHAPES = {
    "first": (4, 6),
    "second": (6, 6),
    "last": (6, 3),
    "turned": (3, 6),
    "lone": (6, 1),
    "six": 6,
    "four": 4,
}
CONSTANTS = {name: RNG.normal(size=shape).astype(np.float32) for name, shape in SHAPES.items()}
CONSTANTS |= {
    "spread": np.float32([2, 3, 4, 5]),
    "one": np.float32([1]),
    "flat": np.array([-1, 4]),
    "names": np.array([7, 9]),
    "variance": np.float32([0.5, 1, 2, 3, 0.1, 4]),
    "level": np.float32([0.8]),
    "minus": np.float32(-1),
    "whole": RNG.integers(-3, 4, (4, 3)),
    "picked": np.array([2, 0, 3, 1]),
    "square": np.array([-1, 2, 2]),
    "one_row": np.array([1, -1]),
    "axis1": np.array([1]),
    "axis2": np.array([2]),
    "in_pairs": np.array([-1, 3, 2]),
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
    "batch normalization": """a = Gemm(x, first) b = BatchNormalization(a, six, six, six, variance)
        c = Relu(b)
        d = BatchNormalization<epsilon = 0.5>(c, variance, six, six, variance) y = MatMul(d, last)""",
    "sums of constants": """s = Sqrt(spread) a = Sub(x, four) b = Div(a, s) t = Transpose(turned)
        c = MatMul(b, first) d = Relu(c) y = MatMul(d, t)""",
    "a constant that a cast cuts short": """i = Cast<to = 7>(first) w = Cast<to = 1>(i) a = MatMul(x, w)
        b = Tanh(a) y = MatMul(b, last)""",
    "whole weights": "w = Cast<to = 1>(whole) y = MatMul(x, w)",
    "columns picked and joined": """a = Gather<axis = 1>(x, picked) l, r = Split<axis = 1>(a) n = Neg(l)
        b = Concat<axis = 1>(r, n) y = MatMul(b, first)""",
    "axes swapped": """a = Reshape(x, square) b = Transpose<perm = [0, 2, 1]>(a) c = Flatten(b)
        y = MatMul(c, first)""",
    "rows as columns": """w = Transpose(first) t = Transpose(x) a = MatMul(w, t) b = Relu(a)
        c = MatMul(turned, b) y = Transpose(c)""",
    "affine branches": "a = MatMul(x, first) b = MatMul(a, second) y = Add(a, b)",
    "a threshold": """a = MatMul(x, first) b = MatMul(a, lone) c = Sigmoid(b) d = Greater(c, level)
        y = Cast<to = 1>(d)""",
    "one minus a probability": "a = MatMul(x, first) b = MatMul(a, lone) c = Sigmoid(b) y = Sub(one, c)",
    "sigmoids written out": """a = MatMul(x, first) b = Mul(a, minus) c = Exp(b) d = Add(c, one)
        e = Reciprocal(d) f = ReduceSum(e, axis1) y = Div(e, f)""",
    "one against the rest": """k, p = ai.onnx.ml.LinearClassifier<classlabels_ints = [0, 1],
        coefficients = [0.5, -1.0, 0.5, 0.0, -0.5, 1.0, -0.5, 0.0], intercepts = [0.5, -0.5],
        post_transform = "LOGISTIC">(x) a = Slice(p, axis1, axis2, axis1) b = Sub(one, a)
        y = Concat<axis = 1>(b, a)""",
}


def saved(body, *args, **options):
    return save_graph(body, CONSTANTS, *args, **options)


def follows(model, **options):
    """Tells whether the import chooses as `model` does, on rows that it was not given."""
    chosen = reference_classes(model, NEW_ROWS)
    assert len(set(chosen)) > 1
    return np.mean(nnembed.from_onnx("net.onnx", ROWS, **options).model.classify(NEW_ROWS) == chosen) > 0.98


@pytest.mark.parametrize("name", GRAPHS)
def test_the_model_chooses_as_onnx_does(name):
    model = saved(GRAPHS[name])
    converted = nnembed.from_onnx("net.onnx", ROWS)
    differs = converted.model.classify(ROWS) != reference_classes(model, ROWS)
    assert converted.differing_rows == tuple(np.flatnonzero(differs))
    assert 0.99 <= converted.agreement <= 1 - differs.mean()
    assert follows(model)


@pytest.mark.parametrize(
    ("shape", "start"),
    [
        ("1, 4", "Reshape(x, one_row)"),
        ("7, 4", "Identity(x)"),
        ("4", "Identity(x)"),
        ("1, 2, 2", "Flatten(x)"),
    ],
)
def test_a_file_may_fix_its_number_of_rows(shape, start):
    layers = "b = MatMul(a, first) c = Relu(b) y = MatMul(c, last)"
    for_any_rows = saved(f"a = Identity(x) {layers}")
    saved(f"a = {start} {layers}", f"(float[{shape}] x) => (float[N, M] y)")
    assert follows(for_any_rows)


def test_an_old_batch_normalization_does_not_learn_from_the_rows():
    recent = saved(GRAPHS["batch normalization"])
    saved(GRAPHS["batch normalization"], opset=11)
    assert follows(recent)


def test_an_input_for_each_column_is_matched_by_name():
    joined = saved("y = MatMul(x, first)")
    inputs = ", ".join(f"float[N, 1] {name}" for name in "abcd")
    saved("x = Concat<axis = 1>(a, b, c, d) y = MatMul(x, first)", f"({inputs}) => (float[N, M] y)")
    model = nnembed.from_onnx("net.onnx", ROWS[:, ::-1], inputs=list("dcba")).model
    assert model.inputs == tuple("abcd")
    assert np.mean(model.classify(NEW_ROWS) == reference_classes(joined, NEW_ROWS)) > 0.98


@pytest.mark.parametrize("outputs", ["h y", "y h", "h s y"])
def test_a_hidden_layer_among_the_outputs_is_passed_over(outputs):
    ends = ", ".join(f"float[N, M] {name}" for name in outputs.split())
    body = "a = MatMul(x, first) b = Relu(a) h = Identity(b) s = MatMul(b, second) y = Softmax(s)"
    assert follows(saved(body, f"(float[N, 4] x) => ({ends})"))
    save_rows(ROWS)
    assert "'y' is taken" in run("import", "net.onnx", "rows.csv").stderr


def test_between_two_heads_the_user_chooses():
    body = "a = MatMul(x, first) z = MatMul(a, second) y = MatMul(a, last)"
    model = saved(body, "(float[N, 4] x) => (float[N, M] z, float[N, M] y)")
    assert "with --output" in refusal(nnembed.from_onnx, "net.onnx", ROWS)
    assert follows(model, output="y")
    save_rows(ROWS)
    assert "3 classes" in run("import", "net.onnx", "rows.csv", "--output", "y").stdout
    assert "Choose from: z, y" in run("import", "net.onnx", "rows.csv", "--output", "w").stderr


def test_a_wrong_reading_of_the_weights_is_caught(monkeypatch):
    saved(GRAPHS["keras"])
    measure = onnx_evaluator.affine_map
    monkeypatch.setattr(
        onnx_evaluator, "affine_map", lambda *args: (measure(*args)[0], 0 * measure(*args)[1])
    )
    assert "does not choose as its weights do" in refusal(
        nnembed.from_onnx, "net.onnx", ROWS, min_agreement=0
    )


def test_the_command_names_the_classes_and_reports_the_agreement():
    saved(GRAPHS["one output"], save_as_external_data=True, size_threshold=0, location="net.data")
    save_rows(ROWS, ["yes", "no"] * 150)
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


@pytest.mark.parametrize("outputs", ["string[N] y, float[N, M] z", "float[N, M] z"])
def test_a_zip_map_and_a_label_name_the_classes(outputs):
    names = 'classlabels_strings = ["wet", "dry"]'
    body = f"""k, p = ai.onnx.ml.LinearClassifier<{names}, post_transform = "SOFTMAX",
        intercepts = [0.0, 0.0], coefficients = [1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0]>(x)
        y = Identity(k) z = ai.onnx.ml.ZipMap<{names}>(p)"""
    saved(body, f"(float[N, 4] x) => ({outputs})")
    model = nnembed.from_onnx("net.onnx", ROWS).model
    assert nnembed.predict(model, [[1, 0, 0, 0], [0, 1, 0, 0]]) == ["wet", "dry"]


def test_a_linear_support_vector_machine_is_a_layer():
    body = """y, p = ai.onnx.ml.SVMClassifier<classlabels_ints = [0, 1], kernel_type = "KERNEL", rho = [0.25],
        kernel_params = [1.0, 0.0, 3.0], coefficients = [1.0, -1.0], vectors_per_class = [1, 1],
        support_vectors = [1.0, 0.0, 2.0, 0.0, 0.0, 1.0, 0.0, 1.0]>(x)"""
    assert follows(saved(body.replace("KERNEL", "LINEAR")))
    saved(body.replace("KERNEL", "RBF"))
    assert "uses 'SVMClassifier'" in refusal(nnembed.from_onnx, "net.onnx", ROWS)


@pytest.mark.parametrize(
    ("name", "what", "way"),
    [
        ("net.tflite", "TensorFlow Lite", "tf2onnx.convert --tflite"),
        ("net.keras", "Keras", "tf2onnx.convert --saved-model"),
        ("NET.H5", "Keras", "tf2onnx.convert --saved-model"),
        ("net/saved_model.pb", "SavedModel", "tf2onnx.convert --saved-model"),
        ("net.pt", "PyTorch", "torch.onnx.export"),
        ("net.pkl", "pickle", "skl2onnx.to_onnx"),
    ],
)
def test_other_tools_files_are_named_with_the_way_to_onnx(name, what, way):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(bytes(range(256)))
    save_rows(ROWS)
    for arguments in (["import", name.split("/")[0], "rows.csv"], ["build", name]):
        result = run(*arguments)
        assert (result.exit_code, what in result.stderr, way in result.stderr) == (2, True, True)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("a = Conv(x, first) y = LeakyRelu(a)", "uses 'Conv', 'LeakyRelu', which"),
        ("a = MatMul(x, first) b = Relu(a) c = Add(a, b) y = MatMul(c, last)", "branches around a 'Relu'"),
        (
            "a = ai.onnx.ml.Imputer<imputed_value_floats = [5.0], replaced_value_float = 0.0>(x) "
            "y = MatMul(a, first)",
            "uses 'Imputer' in a way",
        ),
        ("a = Mul(x, x) y = MatMul(a, first)", "uses 'Mul' in a way"),
        ("a = QuantizeLinear(x, minus) y = MatMul(a, first)", "before it was quantized"),
        ("a = MatMul(x, first) y = Softmax<axis = 0>(a)", "works across the rows"),
        ("a = MatMul(x, first) b = Reshape(a, in_pairs) y = Softmax<axis = 2>(b)", "come 'Softmax', which"),
        ("a = MatMul(x, first) b = Softmax(a) y = Mul(b, variance)", "come 'Softmax', 'Mul', which"),
        ("a = MatMul(x, first) y = Abs(a)", "come 'Abs', which"),
        ("y = MatMul(x, last)", "cannot be run by onnx"),
        ("a = Sub(four, four) b = Div(x, a) y = MatMul(b, first)", "not finite"),
        ("a = MatMul(x, first) b = Softmax(a) y = MatMul(b, last)", "uses 'Softmax' in a way"),
        ("a = Cast<to = 7>(x) y = MatMul(a, first)", "uses 'Cast' in a way"),
        ("a = Transpose(x) y = MatMul(a, first)", "cannot be run by onnx"),
        ("a = Div(four, x) y = MatMul(a, first)", "uses 'Div' in a way"),
        ("y = Identity(first)", "no output that comes from its input"),
    ],
)
def test_anything_else_is_refused_by_name(body, message):
    saved(body)
    assert message in refusal(nnembed.from_onnx, "net.onnx", ROWS)


def test_a_damaged_operator_is_no_crash():
    saved(GRAPHS["keras"])
    Path("net.onnx").write_bytes(Path("net.onnx").read_bytes().replace(b"Relu", b"Re\xffu"))
    assert "not a whole ONNX file" in refusal(nnembed.from_onnx, "net.onnx", ROWS)


def test_onnx_stays_optional(monkeypatch):
    Path("net.onnx").write_text("a,b\n")
    assert "not a whole ONNX file" in refusal(nnembed.from_onnx, "net.onnx", ROWS)
    monkeypatch.setitem(sys.modules, "onnx", None)
    monkeypatch.delitem(sys.modules, "nnembed.programs.classifier.importing.onnx_file")
    assert "pip install onnx" in refusal(nnembed.from_onnx, "net.onnx", ROWS)
