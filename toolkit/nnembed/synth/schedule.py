"""Decides which construction or move comes next, and how much work each gets."""

import math
from collections.abc import Callable

import numpy as np

from nnembed.errors import InputError
from nnembed.problem import TruthTable
from nnembed.settings import Training
from nnembed.synth.budget import SECOND, Budget
from nnembed.synth.construction import Construction, add_single_units, offer_completed
from nnembed.synth.diagram import MOST_UNITS, diagram_network
from nnembed.synth.exhaustive import MOST_INPUTS
from nnembed.synth.lower_bound import LowerBound
from nnembed.synth.network import Design, Network
from nnembed.synth.shrinking import Shrinker
from nnembed.synth.tidying import tidy
from nnembed.synth.workshop import Workshop

Progress = Callable[[float, int], None]
Method = Callable[[Network], None]

_DEFAULT_WORK = 0.15 * SECOND, 42 * SECOND  # the least and the most
_USUAL_WORK = 7 * SECOND  # the most, unless the table takes longer than that to build at all
_HIGH_WORK = 2 * SECOND, 90 * SECOND
_HIGH_FACTOR = 20
_TIDYING_SHARE = 0.15
_LEAST_TIDYING = 0.02 * SECOND


class Search:
    def __init__(self, table: TruthTable, training: Training, progress: Progress | None) -> None:
        self._budget = Budget(self._report)
        self.shop = Workshop(table, training, self._budget)
        self._bound = LowerBound(self.shop, training.max_fan_in)
        self._table, self._high = table, training.effort == "high"
        self._progress, self._reported = progress, (0, 0)
        self._default_work = self._work = _DEFAULT_WORK[1]

    @property
    def proved(self) -> bool:
        return self.shop.best is not None and self._bound.met_by(len(self.shop.best.gates))

    def run(self) -> Design:
        shop, network = self.shop, self.shop.network()
        missing = add_single_units(shop, network)
        if missing and shop.max_fan_in == 1:
            raise InputError(
                f"{self._table.outputs[min(missing)]} depends on more than one input, so no network with "
                "--max-fan-in 1 computes it. Allow 2, which is enough for any table."
            )
        offer_completed(shop, network)
        diagrams = self._diagrams(missing)
        self._set_work(len(network.gates) + _total_units(diagrams))
        if diagrams:
            self._shrink(diagrams)
        if shop.best is None:
            raise _too_irregular()
        with self._budget.until(self._budget.spent + _TIDYING_SHARE * self._work + _LEAST_TIDYING):
            tidy(shop, shop.best, patience=50 if self._high else 2)
        return shop.best

    def _diagrams(self, outputs: list[int]) -> dict[int, Design]:
        diagrams = {}
        for output in outputs:
            if (diagram := diagram_network(self.shop, [output])) is not None:
                diagrams[output] = diagram
            if self.shop.best is None and (diagram is None or _total_units(diagrams) > 3 * MOST_UNITS):
                raise _too_irregular()
        return diagrams

    def _set_work(self, units: int) -> None:
        """The size of the decision diagrams is a fair measure of how much there is to search."""
        input_count, row_count = self.shop.inputs.shape
        to_explore = min(units * 700 * input_count**2, _USUAL_WORK)
        to_build = units * (1500 * input_count + 1.5 * row_count)
        work = max(to_explore, to_build)
        self._default_work = self._work = float(np.clip(work, *_DEFAULT_WORK))
        if self._high:
            self._work = float(np.clip(_HIGH_FACTOR * work, *_HIGH_WORK))

    def _shrink(self, diagrams: dict[int, Design]) -> None:
        shop, construction = self.shop, Construction(self.shop, diagrams)
        end = self._budget.spent + (1 - _TIDYING_SHARE) * self._work
        # Where the diagrams promise well, most of the work is saved for them.
        structured = _total_units(diagrams) < np.count_nonzero(shop.wanted) / 8
        affordable = _total_units(diagrams) * (8000 + 0.8 * shop.inputs.shape[1]) < 0.7 * self._work
        share = self._default_work / 5 if structured and affordable else self._work
        shares = {
            construction.by_counting: share,
            construction.by_peeling: share,
            construction.by_diagrams: self._work,
        }
        records: dict[Method, int] = {}
        for method, work in shares.items():
            if design := self._construct(method, min(self._budget.spent + work, end)):
                records[method] = len(design.gates)
            if self.proved:
                return
        if len(shop.wanted) == 1 and len(shop.inputs) <= MOST_INPUTS:
            self._construct(construction.by_trying_everything, math.inf)
        with self._budget.until(end):
            self._improve(records)

    def _construct(self, method: Method, limit: float) -> Design | None:
        """What a construction has made is not lost if it gives up or runs out of work."""
        network = self.shop.network()
        with self._budget.until(limit):
            method(network)
        if network.outputs:
            offer_completed(self.shop, network)
        return None if network.missing_outputs else network.design()

    def _improve(self, records: dict[Method, int]) -> None:
        """Takes turns between the best network so far and a fresh start, mostly by the best method so far."""
        shop, champion, patience = self.shop, self.shop.best, self._default_work / 8
        while champion and not self.proved:
            champion = self._walk(champion, 2 * patience)
            if records and not self.proved:
                method = min(records, key=lambda method: records[method] * (2 + shop.random.random()))
                network = shop.network()
                method(network)
                if not network.missing_outputs:
                    fresh = self._walk(network.design(), patience)
                    records[method] = min(records[method], len(fresh.gates))
                    champion = min(fresh, champion, key=lambda design: len(design.gates))

    def _walk(self, design: Design, patience: float) -> Design:
        """Wanders among networks that are no larger, until so much work has found none that is smaller."""
        shop = self.shop
        shrinker = Shrinker(shop, shop.network(design))
        moves = [*[shrinker.shake, shrinker.rebuild] * 2, shrinker.break_and_mend]
        move, give_up = shrinker.shake, self._budget.spent + patience
        while shrinker.network.hidden and not self.proved and self._budget.spent < give_up:
            move()
            shrinker.sweep_clean()
            now = shrinker.network.design()
            shop.offer(now)
            if len(now.gates) < len(design.gates):
                give_up = self._budget.spent + patience
            if len(now.gates) <= len(design.gates):
                design = now
            else:
                shrinker.network.load(design)
            move = shop.shuffled(moves)[0]
        return design

    def _report(self) -> None:
        if self._progress and self.shop.best:
            state = min(int(100 * self._budget.spent / self._work), 99), len(self.shop.best.gates)
            if state != self._reported:
                self._reported = state
                self._progress(state[0] / 100, state[1])


def _total_units(diagrams: dict[int, Design]) -> int:
    return sum(len(diagram.gates) for diagram in diagrams.values())


def _too_irregular() -> InputError:
    return InputError(
        f"this table has too little structure: no network of up to {MOST_UNITS:,} units was found. "
        "Take fewer outputs with --outputs, or mark the rows that never occur as don't-cares."
    )
