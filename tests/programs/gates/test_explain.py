import json

import numpy as np
import pytest

from nnembed import InputError, Model, TruthTable, Unit, explain, train
from nnembed.core.problem import all_rows, row_bits
from support.system import nnembed


@pytest.mark.parametrize(("input_count", "separable", "largest"), [(1, 4, 1), (2, 14, 1), (3, 104, 2)])
def test_every_small_table_gets_the_right_verdict(input_count, separable, largest):
    verdicts, names = [], tuple("abc"[:input_count])
    for column in all_rows(2**input_count):
        table = TruthTable(names, ("y",), column[:, None], np.ones((len(column), 1), bool))
        verdict = explain(table, rule="hebb").verdicts["y"]
        if verdict.proof:
            true, false = map(list, verdict.proof)
            assert column[true].all() and not column[false].any() and len(true) == len(false) > 0
            assert (row_bits(true, input_count).sum(0) == row_bits(false, input_count).sum(0)).all()
        else:
            *weights, bias = verdict.smallest_bipolar.values
            assert (np.sign((2 * all_rows(input_count) - 1) @ weights + bias) == 2 * column - 1).all()
            verdicts.append(verdict)
    assert len(verdicts) == separable
    assert max(np.abs(verdict.smallest.values[:-1]).max() for verdict in verdicts) == largest


def test_the_margin_is_the_distance_to_the_nearest_row():
    model = Model(("a", "b"), (Unit("u", {"a": 3, "b": 4}, -5),), {"y": "u"})
    verdict = explain(model).verdicts["y"]
    assert (verdict.in_model.margin, verdict.is_optimal) == (pytest.approx(1 / 5), False)
    assert explain("and", rule="perceptron", epochs=1).verdicts["y"].learned.margin == pytest.approx(
        -(0.5**0.5)
    )


def test_it_shows_sums_a_proof_and_the_smallest_weights():
    result = nnembed("explain", "full-adder")
    lines = [line.split() for line in result.stdout.splitlines()]
    assert result.exit_code == 0
    assert "Is one unit enough for sum? No." in result.stdout
    assert "Is one unit enough for cout? Yes.\nAre these weights optimal? Yes" in result.stdout
    true_total, false_total = (line[5:] for line in lines if line[:1] == ["total"])
    assert true_total == false_total
    assert sum("->" in line and line[0].isdigit() for line in lines) == 8


def test_a_wrong_model_is_explained_and_exits_1():
    result = nnembed("explain", "y = a & b & c & d", "--rule", "hebb")
    assert (result.exit_code, result.stdout.count("(wrong)")) == (1, 1)
    assert "No: they get rows wrong" in result.stdout


def test_a_large_table_is_sampled_in_text_and_whole_in_json():
    assert "on 32 of 2,048 rows" in nnembed("explain", "majority:11").stdout
    (sums,) = json.loads(nnembed("explain", "majority:11", "--json").stdout)["sums"].values()
    assert sums == [row.bit_count() - 6 for row in range(2048)]


def test_a_network_for_a_separable_table_is_shown_the_one_unit():
    assert "reads other units" in nnembed("explain", "and", "--rule", "backprop").stdout


def test_it_takes_what_train_returned_but_no_options_with_it():
    trained = train("half-adder")
    assert explain(trained).separable == {"sum": False, "carry": True}
    with pytest.raises(InputError, match="already trained"):
        explain(trained, rule="hebb")


def test_a_data_set_is_refused(tmp_path):
    (tmp_path / "data.csv").write_text("x,kind\n" + "1.5,a\n2.5,b\n" * 5)
    result = nnembed("explain", "data.csv", "--label", "kind")
    assert result.exit_code == 2 and "truth tables" in result.stderr
