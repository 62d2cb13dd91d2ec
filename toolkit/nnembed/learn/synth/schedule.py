"""Decides which construction or move comes next, and how much work each gets."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.options import Effort, Training, TrainingProgress
from nnembed.core.problem import TruthTable
from nnembed.learn.synth.budget import SECOND, Budget
from nnembed.learn.synth.construction import Construction, add_single_units, offer_completed
from nnembed.learn.synth.counting import offer_wrapping_sum
from nnembed.learn.synth.diagram import MOST_UNITS, diagram_network
from nnembed.learn.synth.exhaustive import MOST_INPUTS
from nnembed.learn.synth.lower_bound import LowerBound
from nnembed.learn.synth.network import Circuit, Design
from nnembed.learn.synth.shrinking import Shrinker
from nnembed.learn.synth.state import SearchState
from nnembed.learn.synth.tidying import tidy

Method = Callable[[Circuit], None]

_DEFAULT_WORK = 0.15 * SECOND, 48 * SECOND  # A search gets an amount of work between these two.
_USUAL_WORK = 7 * SECOND  # A search gets no more, unless it takes longer to build a good network at all.
_SKETCH_WORK = 2 * SECOND  # `Search.sketch` gets no more than this.
# With --effort high these bounds apply, and keep a search under two minutes.
_HIGH_WORK = 2 * SECOND, 110 * SECOND
_HIGH_FACTOR = 20  # High effort gets this many times the default work, within those bounds.
_TIDYING_SHARE = 0.15  # Units matter more than connections, so they get the rest of the work.
_LEAST_TIDYING = 0.02 * SECOND


@dataclass(frozen=True)
class _Plan:
    """How much work a table gets. The size of its decision diagrams measures how much there is to search."""

    units: int  # The decision diagrams have this many units.
    total: float
    for_peeling: float
    patience: float  # A local search ends after this much work without a gain.
    affords_diagrams: bool

    @staticmethod
    def of(state: SearchState, units: int, effort: Effort) -> "_Plan":
        """Shares out the work for a table whose decision diagrams have this many units."""
        input_count, row_count = state.inputs.shape
        structured = units < np.count_nonzero(state.wanted) / 8
        to_explore = min(units * 700 * input_count**2, _USUAL_WORK)
        to_build = units * (500 * input_count + (2 if structured else 0.5) * row_count)
        total = default = float(np.clip(max(to_explore, to_build), *_DEFAULT_WORK))
        if effort == "high":
            total = float(np.clip(_HIGH_FACTOR * default, *_HIGH_WORK))
        affordable = units * (5000 + 0.5 * row_count) < 0.7 * total
        for_peeling = default / 5 if structured and affordable else total
        return _Plan(units, total, for_peeling, default / 8, affordable)


class Search:
    """One search for the smallest exact network of a table. `state.best` has the best network so far."""

    def __init__(self, table: TruthTable, training: Training, progress: TrainingProgress | None) -> None:
        self._budget = Budget(self._report)
        self.state = SearchState(table, training, self._budget)
        self._bound = LowerBound(self.state, training.max_fan_in)
        self._table, self._effort = table, training.effort
        self._progress, self._reported = progress, (0, 0)
        self._plan: _Plan | None = None

    @property
    def proved(self) -> bool:
        """Whether the best network so far is known to have the fewest units possible."""
        return self.state.best is not None and self._bound.met_by(len(self.state.best.gates))

    def sketch(self) -> Design | None:
        """Makes a rough exact network quickly, and returns the best one so far, or None if all are too large.

        Its size tells an easy table from a hard one.
        """
        state, network = self.state, self.state.network()
        with self._budget.until(_SKETCH_WORK):
            if missing := add_single_units(state, network):
                offer_wrapping_sum(state)
                diagrams = {output: each for output in missing if (each := diagram_network(state, [output]))}
                Construction(state, diagrams).by_peeling(network)
            if not network.missing_outputs:
                Shrinker(state, network).sweep()
        offer_completed(state, network)
        return state.best

    def run(self) -> Design:
        """Runs the whole search, and returns the smallest exact network that it found.

        Raises InputError if --max-fan-in 1 cannot be met, or if the table is too complex.
        """
        state, network = self.state, self.state.network()
        with self._budget.until(2 * _USUAL_WORK):
            add_single_units(state, network)
        if (missing := network.missing_outputs) and state.max_fan_in == 1:
            raise InputError(
                f"{self._table.outputs[missing[0]]} depends on more than one input, so no network with "
                "--max-fan-in 1 computes it. Allow 2, which is enough for any table."
            )
        offer_completed(state, network)
        if missing:
            offer_wrapping_sum(state)
        diagrams = self._diagrams(missing)
        self._plan = plan = _Plan.of(state, len(network.gates) + _total_units(diagrams), self._effort)
        if diagrams:
            self._shrink(Construction(state, diagrams), plan)
        if state.best is None:
            raise _too_irregular()
        with self._budget.until(self._budget.spent + _TIDYING_SHARE * plan.total + _LEAST_TIDYING):
            tidy(state, state.best, patience=50 if self._effort == "high" else 2)
        return state.best

    def _diagrams(self, outputs: list[int]) -> dict[int, Design]:
        """Returns each output's decision diagram as a network. A hopeless table is refused at once."""
        diagrams = {}
        for output in outputs:
            if (diagram := diagram_network(self.state, [output])) is not None:
                diagrams[output] = diagram
            if self.state.best is None and (diagram is None or _total_units(diagrams) > 3 * MOST_UNITS):
                raise _too_irregular()
        return diagrams

    def _shrink(self, construction: Construction, plan: _Plan) -> None:
        """Tries each construction, and then improves on the results until the work runs out."""
        end = self._budget.spent + (1 - _TIDYING_SHARE) * plan.total
        records: dict[Method, int] = {}
        for method in construction.by_counting, construction.by_peeling, construction.by_diagrams:
            work = plan.for_peeling
            if method == construction.by_diagrams:
                work = plan.total if plan.affords_diagrams or not records else 0
            if design := self._construct(method, min(self._budget.spent + work, end)):
                records[method] = len(design.gates)
            if self.proved:
                return
        if len(self._table.outputs) == 1 and len(self._table.inputs) <= MOST_INPUTS:
            self._construct(construction.by_trying_everything, math.inf)
        with self._budget.until(end):
            self._improve(records, plan.patience)

    def _construct(self, method: Method, limit: float) -> Design | None:
        """Runs one construction. What it has made is completed and offered even if it does not finish."""
        network = self.state.network()
        with self._budget.until(limit):
            method(network)
        if network.outputs:
            offer_completed(self.state, network)
        return None if network.missing_outputs else network.design()

    def _improve(self, records: dict[Method, int], patience: float) -> None:
        """Takes turns between the best network so far and a fresh start, mostly by the best method so far.

        `records` has the fewest units that each method has led to.
        """
        state, champion = self.state, self.state.best
        while champion and not self.proved:
            champion = self._walk(champion, 2 * patience)
            if records and not self.proved:
                method = min(records, key=lambda method: records[method] * (2 + state.rng.random()))
                network = state.network()
                method(network)
                if not network.missing_outputs:
                    fresh = self._walk(network.design(), patience)
                    records[method] = min(records[method], len(fresh.gates))
                    champion = min(fresh, champion, key=lambda design: len(design.gates))

    def _walk(self, design: Design, patience: float) -> Design:
        """Wanders among networks that are no larger, until so much work has found none that is smaller."""
        state = self.state
        shrinker = Shrinker(state, state.network(design))
        moves = [*[shrinker.shake, shrinker.rebuild] * 2, shrinker.break_and_mend]
        move, give_up = shrinker.shake, self._budget.spent + patience
        while shrinker.network.hidden and not self.proved and self._budget.spent < give_up:
            move()
            shrinker.sweep()
            now = shrinker.network.design()
            state.offer(now)
            if len(now.gates) < len(design.gates):
                give_up = self._budget.spent + patience
            if len(now.gates) <= len(design.gates):
                design = now
            else:
                shrinker.network.load(design)
            move = state.shuffled(moves)[0]
        return design

    def _report(self) -> None:
        if self._progress and self._plan:
            units = len(self.state.best.gates) if self.state.best else self._plan.units
            news = min(int(100 * self._budget.spent / self._plan.total), 99), units
            if news != self._reported:
                self._reported = news
                self._progress(news[0] / 100, news[1])


def _total_units(diagrams: dict[int, Design]) -> int:
    return sum(len(diagram.gates) for diagram in diagrams.values())


def _too_irregular() -> InputError:
    return InputError(
        f"this table is too complex: no network of up to {MOST_UNITS:,} units was found. "
        "Take fewer outputs with --outputs, or mark the rows that never occur as don't-cares."
    )
