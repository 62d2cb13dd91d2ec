"""The formulas in the comments of a classifier's C, read back and evaluated with Python's own numbers."""

import ast
import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import nnembed
from support.classifiers import clusters, layered, linear, random_classifier, with_further_bytes

NAME = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\W\d]\w*)"""
ODD_NAMES = ("if", "a - b", "2", "größe", "it's \\", "a long name " * 3 + "(A0)", "byte", "score")
KNOWN = {
    "clamp": lambda x, low, high: min(max(x, low), high),
    "dot": lambda values, weights: sum(value * weight for value, weight in zip(values, weights, strict=True)),
    "floor": math.floor,
    "round": round,
    "exp": math.exp,
    "tanh": math.tanh,
}


def with_odd_names():
    data = replace(clusters(8, 8, adc_bits=10), features=ODD_NAMES, classes=ODD_NAMES)
    return nnembed.train(data, hidden=[3], epochs=2).model


MODELS = {
    "linear": lambda: linear([[0, 0], [1, -30], [-1, 0]], [0, -60, 7], adc_bits=10),
    "hidden units": lambda: random_classifier(0, 5, 8, 3),
    "ternary": lambda: random_classifier(1, 70, 0, 3, 1),
    "tables": lambda: random_classifier(0, 43, 12, 4),
    "large": lambda: random_classifier(2, 90, 30, 3, 7),
    "further bytes": with_further_bytes,
    "further counts": lambda: with_further_bytes(10),
    "odd names": with_odd_names,
}


def unquoted(name):
    return ast.literal_eval(name) if name[0] in "'\"" else name


def compiled(formula):
    """Turns the right side of a formula into Python, which finds each name in `values` or `readings`."""

    def translate(match):
        if match["read"]:
            return f"readings[{unquoted(match['read'])!r}]"
        return match["call"] or f"values[{unquoted(match[0])!r}]"

    words = rf"reading\((?P<read>{NAME})\)|(?P<call>dot\(\w+|\w+\()|(?<![\w.]){NAME}"
    python = re.sub(words, translate, formula.replace("\n", ""))
    return compile(re.sub(r"dot\((\w+)", r"dot(array('\1')", python), "formula", "eval")


def scores_by_comments(text, model, rows):
    """Returns each row's scores. Of the model, it uses only the names of the features and the classes."""
    scope, comments = dict(KNOWN), re.findall(r"/\* (.*?) \*/", text, re.DOTALL)
    for name, body in re.findall(r"^ \*     (\w+)\(x\) = (.*)", text, re.MULTILINE):
        scope[name] = eval(f"lambda x: {body}", scope)
    arrays = dict(re.findall(r"/\* (\w+)\[\] holds (.*?)\. \*/", text, re.DOTALL))
    scope["array"] = lambda name: [scope["values"][unquoted(each)] for each in re.findall(NAME, arrays[name])]
    found = (re.fullmatch(rf"(?:score\(({NAME})\)|({NAME})) = (.*)", each, re.DOTALL) for each in comments)
    formulas = [(match[1], match[2], compiled(match[3])) for match in found if match]
    scores = []
    for row in rows:
        scope["readings"] = dict(zip(model.inputs, row, strict=True))
        scope["values"], of_class = {}, {}
        for class_name, name, formula in formulas:
            (of_class if class_name else scope["values"])[unquoted(class_name or name)] = eval(formula, scope)
        scores.append([of_class[name] for name in model.outputs])
    return scores


def readings_for(model):
    """Returns readings from below each feature's range to above it, whose scaling needs no rounding."""
    offsets, scales = np.array(
        [(model.scaling[name].offset, model.scaling[name].scale) for name in model.inputs]
    ).T
    reach = 1200 if len(model.sources) > len(model.inputs) else 300 / scales
    readings = offsets + np.random.default_rng(0).uniform(-0.1, 1, (24, len(offsets))) * reach
    return np.rint(readings).clip(0, 1023) if model.adc_bits else np.rint(readings * 8) / 8


@pytest.mark.parametrize("name", MODELS)
def test_the_formulas_give_the_models_scores(name):
    model = MODELS[name]()
    rows = readings_for(model)
    expected = model.scores(model.features(rows)).tolist()
    assert len({tuple(scores) for scores in expected}) > 10
    nnembed.export(model, folder=".")
    texts = [nnembed.build(model, board=board).files["src/network.c"].decode() for board in ("uno", "pico")]
    for text in (*texts, Path("model.c").read_text("utf-8")):
        assert scores_by_comments(text, model, rows.tolist()) == expected
        assert ("dot(features, [" in text) == (name == "large")


def test_a_formula_stands_above_its_code():
    files = nnembed.build(MODELS["linear"](), board="uno").files
    assert b"/* score(c1) = x0 - 30*x1 - 60 */\n    sum = -60;" in files["src/network.c"]
    assert b"/* x1 = byte((reading(x1) - 0) * 1) */\n    { 0U, 256U," in files["src/runtime/scaling.c"]


@pytest.mark.parametrize("name", ["hidden units", "tables"])
def test_each_macro_and_table_has_its_sentence(name):
    text = nnembed.build(MODELS[name](), board="uno").files["src/network.c"].decode()
    comments, code = " ".join(re.findall(r"(?s)/\*.*?\*/", text)), re.sub(r"(?s)/\*.*?\*/", "", text)
    macros = set(re.findall(r"\b(?!NETWORK_)([A-Z][A-Z_]{3,})\d?\b", code))
    assert len(macros) >= 4
    assert [macro for macro in macros if macro not in comments] == []
    assert re.findall(r"(?<!\*/)\nstatic .*", text) == []


def test_a_large_models_file_stays_in_proportion():
    model = layered((256, 64, 10), 7)
    nnembed.export(model, folder=".")
    assert Path("model.c").stat().st_size < 10 * model.connections
