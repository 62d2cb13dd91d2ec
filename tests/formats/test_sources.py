import itertools
import random
import subprocess
import sys

import pytest

import nnembed
from nnembed.formats.model_file import model_json
from support.readings import columns, read_saved, refusal


def number(bits):
    return int("".join(map(str, bits)), 2)


@pytest.mark.parametrize(
    ("name", "inputs", "function"),
    [
        ("and", "a b", lambda x: [min(x)]),
        ("or", "a b", lambda x: [max(x)]),
        ("NAND", "a b", lambda x: [1 - min(x)]),
        ("nor", "a b", lambda x: [1 - max(x)]),
        ("xor", "a b", lambda x: [sum(x) % 2]),
        ("xnor", "a b", lambda x: [1 - sum(x) % 2]),
        ("not", "a", lambda x: [1 - x[0]]),
        ("half-adder", "a b", lambda x: [sum(x) % 2, sum(x) // 2]),
        ("full_adder", "a b cin", lambda x: [sum(x) % 2, sum(x) // 2]),
        ("majority:4", "a b c d", lambda x: [int(sum(x) >= 3)]),
        ("parity:5", "a b c d e", lambda x: [sum(x) % 2]),
        ("comparator:2", "a1 a0 b1 b0", lambda x: [int(x[:2] > x[2:])]),
        ("adder:2", "a1 a0 b1 b0", lambda x: f"{number(x[:2]) + number(x[2:]):03b}"),
        ("mux:3", "s1 s0 d0 d1 d2", lambda x: [(*x[2:], "x")[number(x[:2])]]),
    ],
)
def test_built_ins(name, inputs, function):
    spec = nnembed.read(name)
    assert spec.problem.inputs == tuple(inputs.split())
    rows = [function(bits) for bits in itertools.product((0, 1), repeat=len(spec.problem.inputs))]
    assert list(columns(spec).values()) == ["".join(map(str, column)) for column in zip(*rows, strict=True)]


def test_seven_segment_shows_the_usual_glyphs():
    glyphs = bytes.fromhex("3f 06 5b 4f 66 6d 7d 07 7f 6f 77 7c 39 5e 79 71")  # gfedcba
    lit = {name: "".join(str(glyph >> bit & 1) for glyph in glyphs) for bit, name in enumerate("abcdefg")}
    assert columns(nnembed.read("seven-segment-hex")) == lit
    assert columns(nnembed.read("seven-segment")) == {name: rows[:10] + "x" * 6 for name, rows in lit.items()}


def test_a_built_in_loads_no_heavy_library():
    script = "import sys, nnembed; nnembed.read('xor'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "numpy" in loaded
    assert not {"lark", "python_calamine", "chardet", "defusedxml"} & set(loaded)


def test_random_equations_agree_with_python():
    choose = random.Random(1).choice

    def expression(depth):
        if not depth:
            return choose(["a", "b", "c", "~a", "~~b", "0", "1"])
        return choose(["{} {} {}", "({} {} {})", "~({} {} {})"]).format(
            expression(depth - 1), choose("&|^"), expression(choose(range(depth)))
        )

    for _ in range(100):
        text = expression(4)
        rows = itertools.product((0, 1), repeat=3)
        expected = "".join(str(eval(text, {"a": a, "b": b, "c": c}) & 1) for a, b, c in rows)
        assert columns(nnembed.read(f"order = a & b & c; y = {text}"))["y"] == expected, text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("y = a AND not b", {"y": "0010"}),
        ("y = !a || b && true", {"y": "1101"}),
        ("y = a'*b + a*b'", {"y": "0110"}),
        ("y = ¬a ∧ b ∨ a ⊕ 1", {"y": "1100"}),
        ("y = a nand b, z = a nor b, w = a xnor b", {"y": "1110", "z": "1000", "w": "1001"}),
        ("xor = a xor b", {"xor": "0110"}),
        ("y = en & c", {"y": "0001"}),
        ("y = android | order", {"y": "0111"}),
        ("t = a[1] ^ a[0]  # a/b.c\ny = t &\n  a[1];", {"t": "0110", "y": "0010"}),
        ("y = " + " ^ ".join("a" * 3001), {"y": "01"}),
    ],
    ids=lambda value: str(value)[:30],
)
def test_ways_to_write_equations(text, expected):
    assert columns(nnembed.read(text)) == expected


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("y = a &", "column 8: expected a name"),
        ("y = (a | b", "column 11: expected ')'"),
        ("y = a 1", "column 7: expected an operator"),
        ("y = a\nz = a $ b", "line 2: syntax error at column 7"),
        ("y = a; y = b", "y is defined twice"),
        ("y = z; z = a", "z is used before it is defined"),
        ("y = a nand b nand c", "Add parentheses"),
        ("y = a == b", "column 7: expected an operator"),
        ("F = AB + BC + AC", "the product A & B"),
        ("f = xy + z'", "the product x & y"),
        ("y = 1", "at least one input"),
        ("y = " + "(" * 5000 + "a" + ")" * 5000, "deeper than the limit of 50"),
        ("y = " + "|".join(f"x{at}" for at in range(40)), "40 inputs are more than the limit of 16"),
        ("a & b", "as in 'y = a & b'"),
        ("ful-adder", "Did you mean full-adder?"),
        ("parity:17", "from 1 to 16"),
        ("adder", "as in adder:4"),
        ("tabel.csv", "tabel.csv: cannot be read"),
        ("rate=2.csv", "rate=2.csv: cannot be read"),
        ("gone.toml", "gone.toml: cannot be read"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_sources(source, message):
    assert message in refusal(nnembed.read, source)


def test_the_starter_kit_stands_in_only_where_there_is_no_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert nnembed.read().is_starter
    assert list(columns(nnembed.read()).values()) == ["0001", "0111", "1100", "0110"]
    (tmp_path / "nnembed.toml").write_text('spec = "nor"')
    assert (columns(nnembed.read()), nnembed.read().is_starter) == ({"y": "1000"}, False)


def test_options_pick_outputs_and_reading_twice_changes_nothing():
    once = nnembed.read("full-adder", outputs=["cout"], rule="hebb", board="uno")
    twice = nnembed.read(once)
    assert columns(twice) == {"cout": "00010111"}
    assert (twice.training.rule, twice.board) == ("hebb", "uno")


def test_a_saved_model_is_a_spec(tmp_path):
    units = (nnembed.Unit("c", {"a": 1, "b": 1}, -2), nnembed.Unit("s", {"a": 1, "b": 1, "c": -2}, -1))
    model = nnembed.Model(("a", "b"), units, {"sum": "s", "carry": "c"})
    spec = read_saved(tmp_path, "model.json", model_json(model))
    assert spec.model == model
    assert nnembed.read(spec, outputs=["carry"]).model.units == units[:1]
    assert nnembed.read(spec, outputs=["sum"]).model.units == units
    assert "would change nothing" in refusal(nnembed.read, spec, max_weight=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rul": "hebb"}, "Did you mean rule?"),
        ({"rule": "heb"}, "Did you mean hebb?"),
        ({"rate": float("nan")}, "must be a number"),
        ({"rate": 0}, "from 1e-07 to"),
        ({"epochs": 2.5}, "whole number"),
        ({"hidden": [2, 0]}, "each item of hidden"),
        ({"outputs": ["z"]}, "no output 'z'"),
        ({"outputs": ["y", "y"]}, "named twice"),
        ({"label": "y"}, "is a truth table"),
    ],
)
def test_bad_options(options, message):
    assert message in refusal(nnembed.read, "xor", **options)
