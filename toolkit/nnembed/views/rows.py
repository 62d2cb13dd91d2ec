"""Which rows of a table to show, and how to count them."""

import numpy as np

from nnembed.core.problem import Integers, TruthTable


def rows_to_show(table: TruthTable, room: int) -> Integers:
    """Each row once, in the file's order. Where room is short, those with only don't-cares are left out."""
    order = table.order() if table.care.any() else np.arange(len(table.care))
    rows = order[np.sort(np.unique(order, return_index=True)[1])]
    is_specified = table.care[rows].any(axis=1)
    return rows[is_specified] if len(rows) > room and is_specified.any() else rows
