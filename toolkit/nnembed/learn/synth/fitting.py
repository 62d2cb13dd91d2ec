"""Finds one unit's integer weights by linear programming.

A table has up to 65,536 rows, of which a few dozen decide a unit. So the program starts with a handful,
and takes in only those others that its answer gets wrong.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import highspy
import numpy as np
from numpy.typing import NDArray

from nnembed.core.problem import Bits, Floats, Integers, TruthTable, all_rows
from nnembed.learn.synth.budget import Budget

# Signals × rows, each 0 or 1. Whole numbers below 2²⁴ are exact as float32, which numpy adds up fastest.
Values = NDArray[np.float32]
# For each row: 1 where a unit must fire, −1 where it must not, 0 where it is free.
Wanted = NDArray[np.int8]

LARGEST_WEIGHT = 2**18  # with that, every sum is exact
_SCALES = np.concatenate([np.arange(1, 4, 0.25), 4 * 1.15 ** np.arange(20)])
_PATIENCE = 6  # more finds hardly any more
_BRANCHES = 300  # of one integer program
_INFINITY = highspy.kHighsInf
_SLACK = highspy.HighsBasisStatus.kBasic


@dataclass(frozen=True)
class Gate:
    """A unit that reads signals by number."""

    weights: dict[int, int]  # none is zero
    bias: int

    @cached_property
    def total_weight(self) -> int:
        return sum(map(abs, self.weights.values()))

    @property
    def largest_weight(self) -> int:
        return max(map(abs, self.weights.values()), default=0)

    def sums(self, values: Values) -> Values:
        weights = np.array(list(self.weights.values()), np.float32)
        # Unlike a matrix product, einsum starts no threads, which cost more than they save here.
        sums: Values = np.einsum("s,sr->r", weights, values[list(self.weights)])
        return sums + self.bias

    def margins(self, values: Values, wanted: Wanted) -> Values:
        """Above zero on the rows that the gate gets right, and below on those it gets wrong."""
        return (self.sums(values) + 0.5) * wanted

    def without(self, source: int, value: int) -> "Gate":
        """With the source held at the value."""
        weights = {other: weight for other, weight in self.weights.items() if other != source}
        return Gate(weights, self.bias + value * self.weights.get(source, 0))

    def renumbered(self, numbers: Mapping[int, int]) -> "Gate":
        return Gate({numbers[source]: weight for source, weight in self.weights.items()}, self.bias)


def input_values(table: TruthTable) -> Values:
    return np.ascontiguousarray(all_rows(len(table.inputs)).T, np.float32)


def wanted_outputs(table: TruthTable) -> Wanted:
    """Outputs × rows."""
    return np.ascontiguousarray((np.where(table.values, 1, -1) * table.care).T, np.int8)


def quiet_solver() -> highspy.Highs:
    solver = highspy.Highs()  # type: ignore[no-untyped-call]
    # Presolving, scaling and the search for a first integer point all cost more than programs this small.
    options: dict[str, float | str] = {
        "output_flag": False,
        "presolve": "off",
        "simplex_scale_strategy": 0,
        "mip_heuristic_run_feasibility_jump": False,
        "mip_max_nodes": _BRANCHES,
        "mip_rel_gap": 0.0,
    }
    for option, value in options.items():
        solver.setOptionValue(option, value)
    return solver


def add_constraints(solver: highspy.Highs, matrix: Floats, low: Floats, high: Floats) -> None:
    rows, columns = np.nonzero(matrix)
    starts = np.searchsorted(rows, np.arange(len(matrix)))
    solver.addRows(len(matrix), low, high, len(rows), starts, columns, matrix[rows, columns])


class Fit:
    """The program for one unit: the least Σ cost × |weight| that gives each row what is wanted of it.

    Its variables are the weights' positive parts, their negative parts and the bias.
    """

    def __init__(
        self,
        values: Values,
        sources: Sequence[int],
        wanted: Wanted,
        budget: Budget,
        max_weight: int = LARGEST_WEIGHT,
        costs: Floats | None = None,
        first_rows: Integers | None = None,
    ) -> None:
        self.rows = np.empty(0, np.int64)  # those in the program
        self.impossible = False  # set once the rows are shown to contradict each other
        self._values, self._sources, self._wanted = values, np.array(sources, np.int64), wanted
        self._budget, self._max_weight = budget, max_weight
        self._matrix = np.empty((0, len(sources)))
        self._solver = quiet_solver()
        count = 2 * len(sources)
        costs = np.ones(len(sources)) if costs is None else costs
        self._solver.addVars(count + 1, np.full(count + 1, -_INFINITY), np.full(count + 1, _INFINITY))
        self._bound(range(len(sources)), max_weight)
        self._solver.changeColsCost(count, np.arange(count), np.tile(costs, 2))
        cared = np.flatnonzero(wanted)
        if first_rows is None or len(cared) <= 32:
            first_rows = spread(cared, 32)
        self._add(first_rows[wanted[first_rows] != 0])

    def solve(self) -> Gate | None:
        """Weights that are small, but perhaps not the smallest: the program's answer, scaled and rounded."""
        while (weights := self._run()) is not None and (gate := self._rounded(weights)):
            margins = gate.margins(self._values, self._wanted)
            self._budget.spend_on_arrays(len(margins) * (len(gate.weights) + 4))
            wrong = np.flatnonzero(margins < 0)
            if not len(wrong):
                return gate
            wrong = spread(wrong, 512)
            worst = np.argsort(margins[wrong] + _shuffle_key(wrong), kind="stable")
            self._add(wrong[worst[: 8 + len(self._sources) // 2]])
        return None

    def solve_exactly(self) -> Gate | None:
        """The smallest weights, unless the integer program runs out of branches first."""
        rounded = self.solve()
        if self.impossible or (rounded and rounded.total_weight < self._solver.getObjectiveValue() + 0.999):
            return rounded
        count = 2 * len(self._sources) + 1
        self._solver.changeColsIntegrality(count, np.arange(count), np.ones(count, np.uint8))
        exact = self.solve()
        return min(filter(None, [exact, rounded]), key=lambda gate: gate.total_weight, default=None)

    def thin_out(self, gate: Gate) -> Gate:
        """Drops each source that the gate can do without, the lightest first, and lets no other in."""
        unused = [at for at, source in enumerate(self._sources.tolist()) if source not in gate.weights]
        self._bound(unused, 0)
        for source in sorted(gate.weights, key=lambda source: abs(gate.weights[source])):
            position = np.flatnonzero(self._sources == source).tolist()
            self._bound(position, 0)
            if source in gate.weights:
                if thinner := self.solve():
                    gate = thinner
                else:
                    self._bound(position, self._max_weight)
        return gate

    def satisfy(self, wishes: Wanted, gate: Gate) -> Gate:
        """Grants as many wishes as it can without spoiling a row, starting from a gate that spoils none.

        The wish nearest to being met comes first. It gives up once a few have proved too much.
        """
        self._wanted = self._wanted.copy()
        rows, patience = np.flatnonzero(wishes), _PATIENCE
        while patience:
            margins = gate.margins(self._values, wishes)[rows]
            self._budget.spend_on_arrays(len(wishes) * (len(gate.weights) + 4))
            met = rows[margins > 0]
            self._wanted[met] = wishes[met]
            rows, margins = rows[margins < 0], margins[margins < 0]
            if not len(rows):
                break
            nearest = np.argmax(margins + _shuffle_key(rows + int(self._budget.spent)))
            row, rows, constraint = rows[nearest], np.delete(rows, nearest), len(self.rows)
            self._wanted[row] = wishes[row]
            self._add(row[None])
            if better := self.solve():
                gate = better
            else:
                self._wanted[row], patience = 0, patience - 1
                self._solver.deleteRows(1, np.array([constraint]))
                self.rows = np.delete(self.rows, constraint)
                self._matrix = np.delete(self._matrix, constraint, 0)
        return gate

    def telling_rows(self) -> Integers:
        """The rows that hold the last answer in place. A similar program does well to start from them."""
        statuses = self._solver.getBasis().row_status
        return self.rows[np.flatnonzero([status != _SLACK for status in statuses])]

    def _bound(self, positions: Sequence[int], largest: int) -> None:
        columns = np.array([*positions, *(at + len(self._sources) for at in positions)], np.int32)
        # With no real limit the program has none, so that "impossible" holds for any weights at all.
        high = np.full(len(columns), _INFINITY if largest == LARGEST_WEIGHT else largest, float)
        self._solver.changeColsBounds(len(columns), columns, np.zeros(len(columns)), high)

    def _add(self, rows: Integers) -> None:
        block = self._values[self._sources[:, None], rows].T
        fires = self._wanted[rows] > 0
        matrix = np.hstack([block, -block, np.ones((len(rows), 1))])
        add_constraints(self._solver, matrix, np.where(fires, 0, -_INFINITY), np.where(fires, _INFINITY, -1))
        self.rows, self._matrix = np.append(self.rows, rows), np.vstack([self._matrix, block])

    def _run(self) -> Floats | None:
        self._solver.run()
        info = self._solver.getInfo()
        self._budget.spend_on_program(self._matrix.size, info.simplex_iteration_count, info.mip_node_count)
        self.impossible = self._solver.getModelStatus() == highspy.HighsModelStatus.kInfeasible
        if info.primal_solution_status != highspy.SolutionStatus.kSolutionStatusFeasible:
            return None
        positive, negative = np.reshape(self._solver.getSolution().col_value[:-1], (2, -1))
        return np.asarray(positive - negative)

    def _rounded(self, weights: Floats) -> Gate | None:
        """At the least scale at which rounding spoils no row in the program."""
        used = np.flatnonzero(abs(weights) > 1e-6)
        tries = np.rint(_SCALES[:, None] * weights[used].round(6)).clip(-self._max_weight, self._max_weight)
        sums = np.einsum("rs,ts->rt", self._matrix[:, used], tries)
        fires: Bits = self._wanted[self.rows] > 0
        least_true, most_false = sums[fires].min(0, initial=np.inf), sums[~fires].max(0, initial=-np.inf)
        best = np.argmax(least_true > most_false)
        if least_true[best] <= most_false[best]:
            return None
        threshold = np.clip(0, most_false[best] + 1, least_true[best])
        pairs = zip(self._sources[used].tolist(), tries[best].tolist(), strict=True)
        return Gate({source: int(weight) for source, weight in pairs if weight}, -int(threshold))


def _shuffle_key(rows: Integers) -> Floats:
    """Scatters rows over [0, 1), because neighbours in a table tell a program much the same."""
    return np.asarray(rows * 0.6180339887498949 % 1, np.float64)


def spread(rows: Integers, count: int) -> Integers:
    """At most `count` of the rows, from all over the table."""
    if len(rows) <= count:
        return rows
    stretches = np.arange(count)
    return rows[((stretches + _shuffle_key(stretches)) * len(rows) / count).astype(np.int64)]
