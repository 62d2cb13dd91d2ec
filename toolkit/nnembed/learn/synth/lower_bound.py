"""Proves that no network for a table can have fewer than some number of units."""

from functools import cached_property

import numpy as np

from nnembed.learn.synth.budget import Budget
from nnembed.learn.synth.exhaustive import MOST_INPUTS, shortest_chain
from nnembed.learn.synth.fitting import Fit
from nnembed.learn.synth.state import SearchState
from nnembed.learn.synth.structure import changes, hardest_part, parity_inputs


class LowerBound:
    """The lower bounds on a table's number of units. Costly ones are worked out only if they could decide."""

    def __init__(self, state: SearchState, max_fan_in: int | None) -> None:
        self._state, self._max_fan_in = state, max_fan_in

    def met_by(self, units: int) -> bool:
        """Tells whether it can prove that every network for the table needs at least this many units."""
        own_units = len(self._distinct_outputs)
        return (
            units <= own_units
            or (units == own_units + 1 and self._needs_hidden_unit)
            or units <= self._for_parity
            or units <= self._for_fan_in
            or (units <= 3 and units <= self._for_four_inputs)
        )

    @cached_property
    def _distinct_outputs(self) -> list[int]:
        """Outputs of which each contradicts every other on some row, so that no two can share a unit."""
        wanted = self._state.wanted
        distinct: list[int] = []
        for output in np.argsort(-np.count_nonzero(wanted, axis=1), kind="stable").tolist():
            if all((wanted[output] * wanted[other] < 0).any() for other in distinct):
                distinct.append(output)
        return distinct

    @cached_property
    def _needs_hidden_unit(self) -> bool:
        """Whether there is no order in which each output is one unit on the inputs and earlier outputs.

        Only rows on which all earlier outputs are specified count, since on others they could be anything.
        """
        wanted, values = self._state.wanted, self._state.inputs
        specified = np.ones(wanted.shape[1], bool)
        waiting, failures = list(self._distinct_outputs), 0
        while failures < len(waiting):
            output = waiting.pop(0)
            fit = Fit(values, range(len(values)), wanted[output] * specified, Budget())
            if fit.solve() is None and fit.impossible:
                waiting.append(output)
                failures += 1
            else:
                values, failures = np.vstack([values, wanted[output] > 0]), 0
                specified &= wanted[output] != 0
        return bool(waiting)

    @cached_property
    def _for_parity(self) -> int:
        """The bound from parity: fixing half of the inputs can make one unit constant, and parity remains."""
        return max(len(parity_inputs(column)).bit_length() for column in self._state.wanted)

    @cached_property
    def _for_fan_in(self) -> int:
        """The bound from fan-in: a unit joins only so many signals, and each relevant input is needed."""
        if self._max_fan_in is None or self._max_fan_in < 2:
            return 0
        inputs = max(np.count_nonzero(changes(column)) for column in self._state.wanted)
        return -(-(int(inputs) - 1) // (self._max_fan_in - 1))

    @cached_property
    def _for_four_inputs(self) -> int:
        """The bound from a part of the table with four inputs, which any network for the whole must solve."""
        columns = self._state.wanted[self._distinct_outputs]
        return max(len(shortest_chain(hardest_part(column, MOST_INPUTS))) for column in columns)
