"""Counts a search's work, so that it stops at the same point on every machine."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SECOND = 1e6  # A typical laptop does this much work in a second.


class OutOfWorkError(Exception):
    """Ends a stage of the search, from however deep inside it."""


class Budget:
    """Adds up the estimated work of a search in `spent`, and stops a stage that passes its limit.

    `on_spend` is called whenever work is added.
    """

    def __init__(self, on_spend: Callable[[], None] = lambda: None) -> None:
        self.spent = 0.0
        self._limit = math.inf
        self._on_spend = on_spend

    @contextmanager
    def until(self, limit: float) -> Iterator[None]:
        """Runs a `with` block, and leaves it quietly as soon as the total work passes `limit`."""
        outer, self._limit = self._limit, min(limit, self._limit)
        try:
            yield
        except OutOfWorkError:
            if self.spent > outer:
                raise
        finally:
            self._limit = outer

    def spend_on_arrays(self, elements: int) -> None:
        """Adds the cost of array operations on this many elements. Raises OutOfWorkError past the limit."""
        self._spend(12 + elements / 3500)

    def spend_on_program(self, elements: int, pivots: int, branches: int) -> None:
        """Adds the cost of solving one linear or integer program. Raises OutOfWorkError past the limit.

        `branches` is negative for a linear program, and counts the nodes of an integer one.
        """
        integer_search = 3000 + 25 * elements + 500 * branches if branches >= 0 else 0
        self._spend(400 + elements / 8 + max(pivots, 0) * (6 + elements / 250) + integer_search)

    def _spend(self, work: float) -> None:
        self.spent += work
        self._on_spend()
        if self.spent > self._limit:
            raise OutOfWorkError
