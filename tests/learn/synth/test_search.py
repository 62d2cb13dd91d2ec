from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from nnembed.core.errors import InputError
from nnembed.core.options import Training
from nnembed.core.problem import all_rows
from nnembed.formats.built_in import built_in, starter_kit
from nnembed.learn.synth import schedule
from nnembed.learn.synth.budget import SECOND, Budget
from nnembed.learn.synth.lower_bound import LowerBound
from nnembed.learn.synth.search import smallest_network
from nnembed.learn.synth.state import SearchState
from support.threshold_logic import computes, four_input_classes, numbered_table, random_table, table_of


def search(table, **settings):
    result = smallest_network(table, Training(**settings))
    assert computes(result.model.units, result.model.outputs.values(), table)
    return result


@pytest.fixture
def little_work(monkeypatch):
    monkeypatch.setattr(schedule, "_DEFAULT_WORK", (0.1 * SECOND, 0.1 * SECOND))


def test_every_four_input_class_gets_its_published_minimum():
    classes, tables = Counter(), Counter()
    for number, count in four_input_classes().items():
        result = search(numbered_table(number, 4))
        assert result.proved_minimal
        classes[len(result.model.units)] += 1
        tables[len(result.model.units)] += count
    assert classes == {1: 15, 2: 174, 3: 33}
    assert tables == {1: 1_882, 2: 50_284, 3: 13_370}


def test_four_inputs_with_dont_cares_get_a_proved_minimum():
    assert all(search(random_table(seed, 4, 1, cared=0.8)).proved_minimal for seed in range(20))


@pytest.mark.parametrize(
    ("name", "units", "connections"),
    [
        ("not", 1, 1),
        ("xor", 2, 5),
        ("half-adder", 2, 5),
        ("full-adder", 2, 7),
        ("seven-segment", 7, 26),
        ("parity:7", 3, 24),
        ("parity:8", 4, 32),
        ("parity:16", 5, 76),
        ("adder:4", 5, 50),
        ("comparator:8", 1, 16),
    ],
)
def test_built_ins_are_proved_minimal(name, units, connections):
    result = search(built_in(name))
    assert (len(result.model.units), result.proved_minimal) == (units, True)
    assert result.model.connections <= connections


def test_outputs_read_each_other():
    model = search(starter_kit()).model
    assert (len(model.units), model.connections) == (4, 7)


def test_a_network_that_is_only_the_best_found_says_so():
    result = search(built_in("seven-segment-hex"))
    assert len(result.model.units) <= 9 and not result.proved_minimal


def test_symmetry_is_found_among_inverted_and_idle_inputs():
    rows = all_rows(12)
    count = (rows[:, 1:11] ^ [0, 1, 1, 0, 0, 1, 0, 0, 0, 1]).sum(axis=1)
    assert len(search(table_of(count % 2 == 0)).model.units) == 4
    assert len(search(table_of((count >= 4) & (count <= 6))).model.units) == 2


def test_constants_copies_and_free_outputs_share_units():
    a, b = all_rows(2).T
    never = a & ~a
    values = np.column_stack([never, ~never, a, a & b, a & b, never])
    result = search(table_of(values, care=np.tile([1, 1, 1, 1, 1, 0], (4, 1))))
    assert (len(result.model.units), result.model.connections, result.proved_minimal) == (4, 3, True)


def test_outputs_that_never_disagree_share_a_unit():
    a, b = all_rows(2).T
    result = search(
        table_of(np.column_stack([a | b, a & b]), care=np.column_stack([~a, a]) | (a == b)[:, None])
    )
    assert len(result.model.units) == 1


def test_no_lower_bound_exceeds_a_network_that_exists():
    for seed in range(150):
        generator = np.random.default_rng(seed)
        input_count, unit_count = generator.integers(2, 7), int(generator.integers(1, 5))
        values = all_rows(input_count).astype(int)
        for _ in range(unit_count):
            sums = values @ generator.integers(-4, 5, values.shape[1])
            values = np.column_stack([values, sums >= np.median(sums)])
        outputs = values[:, [-1, *generator.integers(-unit_count, 0, seed % 4)]]
        table = table_of(outputs, generator.random(outputs.shape) < (1, 0.7)[seed % 3 == 0])
        assert not LowerBound(SearchState(table, Training(), Budget()), None).met_by(unit_count + 1), seed


@pytest.mark.usefixtures("little_work")
@pytest.mark.parametrize("seed", range(24))
def test_any_table_is_exact_within_any_limits(seed):
    max_weight, max_fan_in = (None, 1, 2, 5)[seed % 4], (None, 2, 3)[seed % 3]
    table = random_table(seed, 1 + seed % 7, 1 + seed % 5, cared=(1, 0.6)[seed % 2])
    for unit in search(table, max_weight=max_weight, max_fan_in=max_fan_in).model.units:
        assert len(unit.weights) <= (max_fan_in or 99)
        assert all(0 < abs(weight) <= (max_weight or 2**18) for weight in unit.weights.values())


@pytest.mark.parametrize(
    ("name", "limits", "units"),
    [
        ("xor", {"max_weight": 1}, 3),
        ("xor", {"max_fan_in": 2}, 3),
        ("full-adder", {"max_fan_in": 3}, 3),
        ("full-adder", {"max_weight": 1}, 3),
        ("comparator:4", {"max_fan_in": 3}, 4),
        ("not", {"max_fan_in": 1}, 1),
    ],
)
def test_limits_cost_no_more_units_than_the_known_circuits_take(name, limits, units):
    assert len(search(built_in(name), **limits).model.units) <= units


def test_a_fan_in_of_one_is_refused_with_the_remedy():
    with pytest.raises(InputError, match=r"a_and_b depends on more than one input.*Allow 2"):
        search(starter_kit(), max_fan_in=1)


def test_a_fan_in_of_one_is_met_where_one_input_is_enough():
    for seed in range(20):
        table = table_of(~all_rows(6)[:, seed % 6], care=np.random.default_rng(seed).random(64) < 0.1)
        assert search(table, max_fan_in=1).model.connections <= 1


def test_a_huge_table_without_structure_is_refused():
    with pytest.raises(InputError, match="too complex"):
        search(random_table(0, 16, 2))


@pytest.mark.usefixtures("little_work")
def test_running_out_of_work_still_gives_an_exact_network():
    assert not search(random_table(0, 10, 2)).proved_minimal


def test_unit_names_avoid_the_signals():
    table = replace(built_in("xor"), inputs=("h1", "H2"), outputs=("u4",))
    assert [unit.name for unit in search(table).model.units] == ["h3", "u5"]
