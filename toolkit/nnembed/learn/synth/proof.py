"""Shows that one unit is not enough, in a way that can be checked by hand."""

from fractions import Fraction
from math import lcm
from typing import NamedTuple

import highspy
import numpy as np

from nnembed.core.problem import Integers, TruthTable, row_bits
from nnembed.learn.synth.fitting import Wanted, add_constraints, quiet_solver, spread, wanted_outputs
from nnembed.learn.synth.single_unit import single_unit_fit

# The work grows with a power of the rows that are combined, so a large table gives only a sample.
_MOST_PAIRED_ROWS = 2048
_MOST_WEIGHED_ROWS = 256
_MOST_TOTALS = 5_000_000
_BASE = 15  # This is the largest base in which 16 digits fit 63 bits.


class Proof(NamedTuple):
    """Equally many true and false rows (repeats allowed) in which each input is 1 equally often.

    Under any weights both lists have the same total, yet a unit needs every true row to sum to more than
    every false row.
    """

    true_rows: tuple[int, ...]
    false_rows: tuple[int, ...]


def inseparability_proof(table: TruthTable, output: int) -> Proof | None:
    """Returns rows that prove that no single unit gives this output, or None if one unit is enough.

    The proof is the shortest that was found, and nearly always has four rows.
    """
    wanted, input_count = wanted_outputs(table)[output], len(table.inputs)
    if proof := _opposite_effects(wanted, input_count):
        return proof
    fit = single_unit_fit(table, output)
    if fit.solve() or not fit.impossible:
        return None
    paired = weighed = np.flatnonzero(wanted)
    # In a large table, the places to look are where the output changes and the rows that defeated the fit.
    if len(paired) > _MOST_PAIRED_ROWS:
        neighbours = wanted[paired[:, None] ^ 1 << np.arange(input_count)]
        border = paired[(neighbours != wanted[paired, None]).any(axis=1)]
        paired = np.union1d(fit.rows, spread(border, _MOST_PAIRED_ROWS))
    if len(weighed) > _MOST_WEIGHED_ROWS:
        weighed = np.unique(fit.rows)
    return _fewest_rows(paired, wanted, input_count) or _balance(weighed, wanted, input_count)


def _opposite_effects(wanted: Wanted, input_count: int) -> Proof | None:
    """Seeks the plainest proof: raising one input turns the output on in one place and off in another."""
    rows = np.arange(len(wanted))
    for bit in (1 << np.arange(input_count)).tolist():
        low = rows[rows & bit == 0]
        change = wanted[low + bit] - wanted[low]
        if change.max() == 2 and change.min() == -2:
            rising, falling = int(low[change.argmax()]), int(low[change.argmin()])
            return Proof(tuple(sorted([rising + bit, falling])), tuple(sorted([rising, falling + bit])))
    return None


def _fewest_rows(rows: Integers, wanted: Wanted, input_count: int) -> Proof | None:
    """Seeks equal totals of two rows from each side, then of three, for as long as the lists stay short."""
    sides = [rows[wanted[rows] == sign] for sign in (1, -1)]
    # With a digit for each input, rows add up as numbers.
    codes = [row_bits(side, input_count) @ _BASE ** np.arange(input_count) for side in sides]
    totals = [[np.zeros(1, np.int64)] for _ in sides]
    for _ in range(1, _BASE):
        for code, lists in zip(codes, totals, strict=True):
            if len(lists[-1]) * len(code) > _MOST_TOTALS:
                return None
            every = np.sort((lists[-1][:, None] + code).ravel())
            lists.append(every[np.diff(every, prepend=-1) != 0])
        if len(shared := np.intersect1d(totals[0][-1], totals[1][-1], assume_unique=True)):
            by_side = zip(sides, codes, totals, strict=True)
            return Proof(*(_rows_with_total(shared[0], *each) for each in by_side))
    return None


def _rows_with_total(total: int, side: Integers, code: Integers, lists: list[Integers]) -> tuple[int, ...]:
    rows = []
    for shorter in reversed(lists[:-1]):
        at = np.argmax(np.isin(total - code, shorter))
        rows.append(int(side[at]))
        total -= code[at]
    return tuple(sorted(rows))


def _balance(rows: Integers, wanted: Wanted, input_count: int) -> Proof:
    """Finds how often to take each row: first in fractions, which always works, then in whole numbers."""
    count, true = len(rows), wanted[rows] > 0
    columns = np.vstack([row_bits(rows, input_count).T, np.ones(count)]) * wanted[rows]
    balanced = np.zeros(len(columns))
    solver = quiet_solver()
    solver.addVars(count, np.zeros(count), np.full(count, highspy.kHighsInf))
    solver.changeColsCost(count, np.arange(count), np.ones(count))
    add_constraints(solver, columns, balanced, balanced)
    add_constraints(solver, true[None].astype(float), np.ones(1), np.full(1, highspy.kHighsInf))
    solver.run()
    shares = [Fraction(share).limit_denominator(10**6) for share in solver.getSolution().col_value]
    denominator = lcm(*(share.denominator for share in shares))
    repeats = np.array([int(share * denominator) for share in shares])
    solver.changeColsIntegrality(count, np.arange(count), np.ones(count, np.uint8))
    solver.setSolution(count, np.arange(count, dtype=np.int32), repeats.astype(float))
    solver.run()
    repeats = np.rint(solver.getSolution().col_value).astype(np.int64)
    return Proof(*(tuple(np.repeat(rows[side], repeats[side]).tolist()) for side in (true, ~true)))
