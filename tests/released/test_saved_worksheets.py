"""Worksheets that were saved from the pages of commit 1e0d825 are still marked whole, and fairly."""

from pathlib import Path

import pytest

import nnembed
from support.system import ROOT

FILES = Path(__file__).with_name("worksheets")
EXAMPLES = ROOT / "examples"


@pytest.mark.parametrize(
    ("name", "spec", "options", "right", "cells"),
    [
        ("and-perceptron", "and", {"rule": "perceptron", "epochs": 1}, 36, 36),  # The bias is −1.5.
        ("or-delta", "or", {"rule": "delta"}, 484, 484),  # It is worked to four decimals.
        # y is 0 where the unit does not fire, as the page said.
        ("and-hebb", "and", {"rule": "hebb"}, 36, 36),
        ("variant", "and", {"rule": "perceptron", "epochs": 2}, 67, 68),  # One slip is carried through.
        ("half-adder", "half-adder", {}, 303, 303),
        ("backprop", "xor", {"rule": "backprop", "optimiser": "plain", "epochs": 1}, 99, 99),
        ("real-inputs", EXAMPLES / "textbook-6-real-inputs.toml", {}, 37, 37),
        ("detector", "detector:101", {}, 24, 24),
        ("spiking", EXAMPLES / "spiking-coincidence.toml", {}, 96, 96),
    ],
)
def test_every_cell_is_marked(name, spec, options, right, cells):
    (mark,) = nnembed.grade(spec, FILES / f"{name}.json", **options).submissions
    assert (mark.rows_right, mark.rows) == (right, cells), mark.reason
    if name == "and-perceptron":
        assert mark.reason.count("wrong row.") == 17 and "So more epochs help." in mark.reason
