from collections import Counter
from itertools import combinations_with_replacement, product
from math import factorial, prod

import numpy as np
import pytest

from nnembed.core.model import Unit
from nnembed.core.problem import all_rows
from nnembed.formats.built_in import built_in
from nnembed.learn.synth.proof import Proof, inseparability_proof
from nnembed.learn.synth.single_unit import smallest_unit
from support.threshold_logic import (
    computes,
    four_input_classes,
    numbered_table,
    proves,
    random_table,
    table_of,
)


def ordered_tables(input_count):
    """Every table that rises with each input, and with an earlier input at least as much as with a later."""
    tables = [[]]
    for row in range(2**input_count):
        ones = [1 << at for at in range(input_count) if row >> at & 1]
        lesser = [row - bit for bit in ones] + [
            row - bit // 2 for bit in ones if bit > 1 and not row & bit // 2
        ]
        tables = [[*t, value] for t in tables for value in (0, 1) if value or not any(t[r] for r in lesser)]
    return tables


def rearrangements(values, input_count):
    """How many tables come from an ordered one by swapping and inverting inputs."""
    cube = np.reshape(values, [2] * input_count)
    used = sum((cube != np.flip(cube, axis)).any() for axis in range(input_count))
    groups = np.cumsum([1] + [(cube != cube.swapaxes(at, at + 1)).any() for at in range(input_count - 1)])
    return 2**used * factorial(input_count) // prod(map(factorial, Counter(groups.tolist()).values()))


def largest_weight(unit):
    return max(map(abs, unit.weights.values()), default=0)


@pytest.mark.parametrize(
    ("input_count", "separable", "largest"),
    [(1, 4, 1), (2, 14, 1), (3, 104, 2), (4, 1_882, 3), (5, 94_572, 5), (6, 15_028_134, 9)],
)
def test_counts_and_weights_match_the_published_ones(input_count, separable, largest):
    found = [(values, smallest_unit(table_of(values), 0)) for values in ordered_tables(input_count)]
    assert sum(rearrangements(values, input_count) for values, unit in found if unit) == separable
    assert max(largest_weight(unit) for _, unit in found if unit) == largest
    for values, unit in found:
        table = table_of(values)
        assert computes([unit], [unit.name], table) if unit else proves(inseparability_proof(table, 0), table)


def test_every_four_input_class_gets_a_unit_or_a_proof_of_four_rows():
    separable = 0
    for number, count in four_input_classes().items():
        table = numbered_table(number, 4)
        unit, proof = smallest_unit(table, 0), inseparability_proof(table, 0)
        if unit:
            assert proof is None and computes([unit], [unit.name], table) and largest_weight(unit) <= 3
            separable += count
        else:
            assert proves(proof, table) and len(proof.true_rows) == 2
    assert (len(four_input_classes()), separable) == (222, 1_882)


def test_with_dont_cares_no_smaller_weights_and_no_shorter_proof_exist():
    rows = all_rows(4).astype(int)
    weights = np.array(list(product(range(-3, 4), repeat=4)))
    sums = weights @ rows.T
    for seed in range(150):
        table = random_table(seed, 4, 1, cared=0.5)
        true, false = table.values[:, 0], table.care[:, 0] & ~table.values[:, 0]
        works = sums[:, true].min(axis=1, initial=99) > sums[:, false].max(axis=1, initial=-99)
        unit = smallest_unit(table, 0)
        if works.any():
            assert computes([unit], [unit.name], table)
            assert sum(map(abs, unit.weights.values())) == abs(weights[works]).sum(axis=1).min()
        else:
            proof = inseparability_proof(table, 0)
            assert unit is None and proves(proof, table)
            one_fewer = [
                combinations_with_replacement(rows[side], len(proof[0]) - 1) for side in (true, false)
            ]
            assert set.isdisjoint(*({tuple(sum(choice)) for choice in choices} for choices in one_fewer))


def test_a_proof_repeats_a_row_where_it_must():
    table = table_of([0, 1, 1, 0, 1, 0, 0, 0], care=[1, 1, 1, 0, 1, 0, 0, 1])
    assert inseparability_proof(table, 0) == Proof((1, 2, 4), (0, 0, 7))


def test_a_large_table_that_rises_with_every_input_gets_a_proof():
    pairs = all_rows(16).reshape(-1, 8, 2)
    table = table_of(pairs.all(axis=2).any(axis=1))
    proof = inseparability_proof(table, 0)
    assert proves(proof, table) and len(proof.true_rows) == 2


@pytest.mark.parametrize("input_count", [12, 16])
def test_weights_may_outgrow_a_byte(input_count):
    largest = 0
    for seed in range(4):
        table = table_of(all_rows(input_count) @ np.random.default_rng(seed).normal(size=input_count) > 0.1)
        unit = smallest_unit(table, 0)
        assert computes([unit], [unit.name], table)
        largest = max(largest, largest_weight(unit))
    assert largest > 127


def test_the_checks_catch_a_wrong_unit_and_a_wrong_proof():
    assert not computes([Unit("y", {"a": 1, "b": 1}, -1)], ["y"], built_in("and"))
    xor = built_in("xor")
    assert proves(Proof((1, 2), (0, 3)), xor)
    for wrong in (Proof((1, 1), (0, 3)), Proof((0, 3), (1, 2)), Proof((1, 2), (3,)), Proof((), ())):
        assert not proves(wrong, xor)
