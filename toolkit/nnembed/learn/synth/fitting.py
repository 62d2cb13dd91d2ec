"""Finds one unit's integer weights by linear programming.

A table has up to 65,536 rows, of which a few dozen decide a unit. So the program starts with a handful,
and takes in only those others that its answer gets wrong.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import highspy
import numpy as np
from numpy.typing import NDArray

from nnembed.core.problem import Floats, Integers, TruthTable, all_rows
from nnembed.learn.synth.budget import Budget

# This holds signals × rows, each 0 or 1. Whole numbers below 2²⁴ are exact as float32, which numpy adds up
# fastest.
Values = NDArray[np.float32]
# Each row has 1 if a unit must fire there, −1 if it must not, and 0 for a don't-care.
Wanted = NDArray[np.int8]

LARGEST_WEIGHT = 2**18  # Up to this weight, every sum is exact.
# Weights are tried at these scales before rounding. The second set is seldom needed.
_SCALES = np.arange(1, 4, 0.25)[:, None], 4 * 1.15 ** np.arange(20)[:, None]
_THREADED = 9000  # A matrix product of this many elements starts threads.
_PATIENCE = 6  # `Fit.satisfy` stops after this many failures, since going on finds hardly any more.
_BRANCHES = 300  # An integer program may branch this many times.
_INFINITY = highspy.kHighsInf
_SLACK = highspy.HighsBasisStatus.kBasic
_OPTIMAL, _INFEASIBLE = highspy.HighsModelStatus.kOptimal, highspy.HighsModelStatus.kInfeasible
_FEASIBLE = int(highspy.SolutionStatus.kSolutionStatusFeasible)
# A row's sum must lie between these bounds, which are indexed by the row's entry in `Wanted`.
_LOWS, _HIGHS = np.array([0, 0, -_INFINITY]), np.array([0, _INFINITY, -1])
_NOTHING, _NO_VALUES = np.empty(0, np.int32), np.empty(0)
# Solvers are reused, since making one takes as long as solving a small program.
_spare_solvers: list[highspy.Highs] = []


@dataclass(frozen=True)
class Gate:
    """A threshold unit that reads signals by number, and fires if its sum with the bias is 0 or more."""

    weights: dict[int, int]  # This maps each source to its weight, which is never 0.
    bias: int

    @cached_property
    def total_weight(self) -> int:
        """The sum of the weights' absolute values. The bias does not count."""
        return sum(map(abs, self.weights.values()))

    @property
    def largest_weight(self) -> int:
        """The largest absolute value of any weight. The bias does not count."""
        return max(map(abs, self.weights.values()), default=0)

    @cached_property
    def _arrays(self) -> tuple[Integers, Values]:
        weights, count = self.weights, len(self.weights)
        return np.fromiter(weights, np.int64, count), np.fromiter(weights.values(), np.float32, count)

    def sums(self, values: Values) -> Values:
        """Returns the gate's sum on each row, with the bias included."""
        sources, weights = self._arrays
        block = values.take(sources, 0)
        # A large matrix product would start threads, which cost more than they save. einsum starts none.
        sums: Values = weights.dot(block) if block.size < _THREADED else np.einsum("s,sr->r", weights, block)
        sums += self.bias
        return sums

    def margins(self, values: Values, wanted: Wanted) -> Values:
        """Returns for each row a number that is positive if the gate is right, and negative if it is wrong.

        It is 0 for a don't-care, and grows with the distance of the sum from the threshold.
        """
        return (self.sums(values) + 0.5) * wanted

    def without(self, source: int, value: int) -> "Gate":
        """Returns the gate with one source removed, as if that source always had this value."""
        weights = {other: weight for other, weight in self.weights.items() if other != source}
        return Gate(weights, self.bias + value * self.weights.get(source, 0))

    def renumbered(self, numbers: Mapping[int, int]) -> "Gate":
        """Returns the gate with each source's number replaced by its entry in `numbers`."""
        return Gate({numbers[source]: weight for source, weight in self.weights.items()}, self.bias)


def input_values(table: TruthTable) -> Values:
    """Returns the value of each of the table's inputs on every row, as inputs × rows."""
    return np.ascontiguousarray(all_rows(len(table.inputs)).T, np.float32)


def wanted_outputs(table: TruthTable) -> Wanted:
    """Returns the table as outputs × rows, with 1 for true, −1 for false and 0 for a don't-care."""
    return np.ascontiguousarray((np.where(table.values, 1, -1) * table.care).T, np.int8)


def quiet_solver() -> highspy.Highs:
    """Returns a new HiGHS solver that prints nothing, and is tuned for small programs."""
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


def _fresh_solver() -> highspy.Highs:
    try:
        return _spare_solvers.pop()
    except IndexError:
        return quiet_solver()


def _limit(largest: int) -> float:
    """Returns a weight's bound. LARGEST_WEIGHT sets none, so that "impossible" then holds for all weights."""
    return _INFINITY if largest == LARGEST_WEIGHT else float(largest)


def add_constraints(solver: highspy.Highs, matrix: Floats, low: Floats, high: Floats) -> None:
    """Adds the constraints low ≤ matrix @ variables ≤ high to the solver's program."""
    rows, columns = matrix.nonzero()
    starts = rows.searchsorted(np.arange(len(matrix)))
    solver.addRows(len(matrix), low, high, len(rows), starts, columns, matrix[rows, columns])


class Fit:
    """The linear program for one unit: the least Σ cost × |weight| that gives each row what is wanted.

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
        self.rows = np.empty(0, np.int64)  # These rows are in the program so far.
        self.impossible = False  # This is set when the last run showed that the rows contradict each other.
        self._values, self._sources, self._wanted = values, np.array(sources, np.int64), wanted
        self._budget, self._max_weight = budget, max_weight
        self._block = np.empty((len(sources), 0))  # This has the sources' values on `rows`.
        self._is_integer = False
        self._solver = _fresh_solver()
        count = 2 * len(sources)
        prices, lows, highs = np.zeros(count + 1), np.zeros(count + 1), np.full(count + 1, _limit(max_weight))
        prices[: len(sources)] = prices[len(sources) : count] = 1 if costs is None else costs
        lows[count], highs[count] = -_INFINITY, _INFINITY
        self._solver.addCols(count + 1, prices, lows, highs, 0, _NOTHING, _NOTHING, _NO_VALUES)
        cared = wanted.nonzero()[0]
        if first_rows is None or len(cared) <= 32:
            self._add(spread(cared, 32))
        else:
            self._add(first_rows[wanted[first_rows] != 0])

    def __del__(self) -> None:
        self._solver.clearModel()
        _spare_solvers.append(self._solver)

    def solve(self) -> Gate | None:
        """Returns a gate that is right on every row, or None if none was found.

        Its weights are the program's answer, scaled and rounded, so they are small but perhaps not the
        smallest. After None, `impossible` says whether no gate exists.
        """
        while (weights := self._run()) is not None and (gate := self._rounded(weights)):
            margins = gate.margins(self._values, self._wanted)
            self._budget.spend_on_arrays(len(margins) * (len(gate.weights) + 4))
            wrong = (margins < 0).nonzero()[0]
            if not len(wrong):
                return gate
            wrong = spread(wrong, 512)
            worst = (margins[wrong] + _shuffle_key(wrong)).argsort(kind="stable")
            self._add(wrong[worst[: 8 + len(self._sources) // 2]])
        return None

    def solve_exactly(self) -> Gate | None:
        """Returns the right gate with the smallest weights, or None if none was found.

        If the integer program runs out of branches, the gate is only the best so far.
        """
        rounded = self.solve()
        if self.impossible or (rounded and rounded.total_weight < self._solver.getObjectiveValue() + 0.999):
            return rounded
        count = 2 * len(self._sources) + 1
        self._solver.changeColsIntegrality(count, np.arange(count), np.ones(count, np.uint8))
        self._is_integer = True
        exact = self.solve()
        return min(filter(None, [exact, rounded]), key=lambda gate: gate.total_weight, default=None)

    def thin_out(self, gate: Gate) -> Gate:
        """Returns a gate that is still right on every row, without those sources of `gate` it can spare.

        It tries to drop each in turn, the lightest first. Later solutions of this program cannot use the
        dropped sources, or those that `gate` did not read.
        """
        sources = self._sources.tolist()
        unused = [at for at, source in enumerate(sources) if source not in gate.weights]
        self._bound(unused, 0)
        for source in sorted(gate.weights, key=lambda source: abs(gate.weights[source])):
            position = [sources.index(source)]
            self._bound(position, 0)
            if source in gate.weights:
                if thinner := self.solve():
                    gate = thinner
                else:
                    self._bound(position, self._max_weight)
        return gate

    def satisfy(self, wishes: Wanted, gate: Gate) -> Gate:
        """Returns a gate that is right on the required rows, as `gate` is, and meets what `wishes` it can.

        `wishes` has desired values on further rows, and those that are met become required. The wish nearest
        to being met is tried first, and the search gives up once a few have failed.
        """
        self._wanted = self._wanted.copy()
        rows, patience, measured = wishes.nonzero()[0], _PATIENCE, None
        while patience:
            self._budget.spend_on_arrays(len(wishes) * (len(gate.weights) + 4))
            if gate is not measured:
                margins, measured = gate.margins(self._values, wishes)[rows], gate
                is_unmet = margins < 0
                met = rows[~is_unmet]
                self._wanted[met] = wishes[met]
                rows, margins = rows[is_unmet], margins[is_unmet]
            if not len(rows):
                break
            nearest = (margins + _shuffle_key(rows + int(self._budget.spent))).argmax()
            row, constraint = rows[nearest], len(self.rows)
            rows, margins = _without(rows, nearest), _without(margins, nearest)
            self._wanted[row] = wishes[row]
            self._add(row[None])
            if better := self.solve():
                gate = better
            else:
                self._wanted[row], patience = 0, patience - 1
                self._solver.deleteRows(1, np.array([constraint], np.int32))
                self.rows, self._block = _without(self.rows, constraint), _without(self._block, constraint)
        return gate

    def binding_rows(self) -> Integers:
        """Returns the rows whose constraints are tight in the last solution, to start a similar `Fit`."""
        statuses = self._solver.getBasis().row_status
        return self.rows[[at for at, status in enumerate(statuses) if status != _SLACK]]

    def _bound(self, positions: Sequence[int], largest: int) -> None:
        columns = np.array([*positions, *(at + len(self._sources) for at in positions)], np.int32)
        high = np.full(len(columns), _limit(largest))
        self._solver.changeColsBounds(len(columns), columns, np.zeros(len(columns)), high)

    def _add(self, rows: Integers) -> None:
        block, wanted = self._values.take(rows, 1).take(self._sources, 0), self._wanted[rows]
        matrix = np.concatenate([block, -block, _ones(len(rows))], dtype=float).T
        add_constraints(self._solver, matrix, _LOWS[wanted], _HIGHS[wanted])
        self.rows, self._block = np.concatenate([self.rows, rows]), np.concatenate([self._block, block], 1)

    def _run(self) -> Floats | None:
        solver, count = self._solver, len(self._sources)
        solver.run()
        status, pivots = solver.getModelStatus(), self._count("simplex_iteration_count")
        branches = solver.getInfo().mip_node_count if self._is_integer else -1
        self._budget.spend_on_program(self._block.size, pivots, branches)
        self.impossible = status == _INFEASIBLE
        if self.impossible or not (status == _OPTIMAL or self._count("primal_solution_status") == _FEASIBLE):
            return None
        parts: Floats = np.array(solver.getSolution().col_value)
        return parts[:count] - parts[count:-1]

    def _count(self, name: str) -> int:
        return int(self._solver.getInfoValue(name)[1])

    def _rounded(self, weights: Floats) -> Gate | None:
        """Rounds the weights at the least scale that keeps the program's rows right, if there is one."""
        used = (abs(weights) > 1e-6).nonzero()[0]
        weights, block = weights[used].round(6), self._block.take(used, 0)
        fires = self._wanted[self.rows] > 0
        true_rows, false_rows = block.compress(fires, 1), block.compress(~fires, 1)
        for scales in _SCALES:
            tries = np.rint(scales * weights)
            np.minimum(np.maximum(tries, -self._max_weight, out=tries), self._max_weight, out=tries)
            least_true = np.minimum.reduce(tries.dot(true_rows), 1, initial=np.inf)
            most_false = np.maximum.reduce(tries.dot(false_rows), 1, initial=-np.inf)
            best = (least_true > most_false).argmax()
            if least_true[best] > most_false[best]:
                threshold = min(max(0, most_false[best] + 1), least_true[best])
                pairs = zip(self._sources[used].tolist(), tries[best].astype(int).tolist(), strict=True)
                return Gate({source: weight for source, weight in pairs if weight}, -int(threshold))
        return None


@lru_cache(maxsize=64)
def _ones(count: int) -> Floats:
    return np.ones((1, count))


def _without(array: NDArray[Any], at: int | np.integer[Any]) -> NDArray[Any]:
    """Returns the same as np.delete on the last axis, in a fifth of its time."""
    return np.concatenate([array[..., :at], array[..., at + 1 :]], -1)


def _shuffle_key(rows: Integers) -> Floats:
    """Scatters rows over [0, 1), because neighbours in a table tell a program much the same."""
    return np.asarray(rows * 0.6180339887498949 % 1, np.float64)


def spread(rows: Integers, count: int) -> Integers:
    """Returns at most `count` of the rows, taken evenly from all over the list."""
    if len(rows) <= count:
        return rows
    return rows[(_stretches(count) * len(rows) / count).astype(np.int64)]


@lru_cache(maxsize=8)
def _stretches(count: int) -> Floats:
    numbers = np.arange(count)
    return numbers + _shuffle_key(numbers)
