"""Chooses which rows of a truth table to show."""

import numpy as np

from nnembed.core.problem import Integers, TruthTable

_MOST_ON_A_PAGE = 64
_SAMPLED = 32


def rows_to_show(table: TruthTable, room: int) -> Integers:
    """Returns the number of each row once, in the file's order.

    If there are more than `room`, those with only don't-cares are left out. More than `room` may remain.
    """
    order = table.order() if table.care.any() else np.arange(len(table.care))
    rows = order[np.sort(np.unique(order, return_index=True)[1])]
    is_specified = table.care[rows].any(axis=1)
    return rows[is_specified] if len(rows) > room and is_specified.any() else rows


def rows_for_a_page(table: TruthTable) -> tuple[list[int], int]:
    """Returns the numbers of the rows that a lab sheet lists, and how many rows there were to choose from.

    If those are more than 64, it lists a fixed sample of 32.
    """
    listed = rows_to_show(table, _MOST_ON_A_PAGE)
    if (count := len(listed)) > _MOST_ON_A_PAGE:
        between = np.random.default_rng(0).choice(count - 2, _SAMPLED - 2, False) + 1
        listed = listed[np.union1d([0, count - 1], between)]
    return listed.tolist(), count
