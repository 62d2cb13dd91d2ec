import json
from pathlib import Path
from unittest.mock import ANY

import numpy as np
import pytest

from nnembed.core.errors import CheckError, InputError
from nnembed.core.model import Model, Unit
from nnembed.core.problem import all_rows, row_numbers
from nnembed.formats.model_file import model_json, read_model

# Format 1 as released. It must open in every later release, so this text never changes.
RELEASED = """{"format": 1, "inputs": ["a", "b"],
 "units": [{"name": "h1", "weights": {"a": 1, "b": 1}, "bias": -2},
           {"name": "u2", "weights": {"a": 1, "b": 1, "h1": -2}, "bias": -1}],
 "outputs": {"y": "u2"}}"""


def read(text):
    Path("model.json").write_text(text)
    return read_model(Path("model.json"))


def test_rows_count_upward_with_the_first_input_most_significant():
    assert all_rows(3)[4].tolist() == [True, False, False]
    assert row_numbers(all_rows(3)).tolist() == list(range(8))


def test_a_released_file_evaluates_and_is_written_back_unchanged():
    model = read(RELEASED)
    sums, _ = model.evaluate(all_rows(2))
    assert sums.tolist() == [[-2, -1], [-1, 0], [-1, 0], [0, -1]]
    assert model.table().values.ravel().tolist() == [False, True, True, False]
    assert json.loads(model_json(model)) == json.loads(RELEASED) | {"training": {"stamp": ANY}}


def test_the_evaluator_agrees_with_plain_arithmetic_across_its_blocks():
    weights = dict(zip("abcdefghijklm", np.random.default_rng(0).integers(-99, 99, 13).tolist(), strict=True))
    model = Model(tuple(weights), (Unit("y", weights, 7, "linear", 2),), {"y": "y"})
    rows = all_rows(13).tolist()
    expected = [(7 + sum(w * x for w, x in zip(weights.values(), row, strict=True))) // 4 for row in rows]
    assert model.scores(rows).ravel().tolist() == expected


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 6', '"format": 1 to 5'),
        ('"h1": -2', '"u2": -2', "no input or earlier unit"),
        ('"name": "u2"', '"name": "a"', "used twice"),
        ('"y": "u2"', '"y": "a"', "not a unit"),
        ('"bias": -2', '"bias": -2.5', r"units\[0\].bias"),
        ('"bias": -2', '"bias": -2, "threshold": 1', "unknown field `threshold`"),
        ('"h1": -2', '"h1": -4000000000', "32 bits"),
        ('"h1": -2}', '"h1": -2,}', "line 3"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(old, new, message):
    with pytest.raises(InputError, match=f"model.json.*{message}"):
        read(RELEASED.replace(old, new))


def test_a_model_that_missed_its_table_is_not_read_back():
    with pytest.raises(CheckError, match="did not match"):
        read(model_json(read(RELEASED), training={"wrong_rows": {"y": [3]}}))
