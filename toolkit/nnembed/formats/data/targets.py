"""Derives classes from columns of real targets, since a board shows a class and not a real number."""

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.problem import MAX_CLASSES, MAX_READING, Floats, Integers, Targets, all_rows, row_numbers

_MOST_CODED = MAX_CLASSES.bit_length() - 1


def classes_of(names: tuple[str, ...], values: Floats) -> tuple[tuple[str, ...], Integers, Targets]:
    """Returns the names of the classes that the targets stand for, each row's class, and the targets.

    If every row has just one high target of several, each column is a class. Otherwise each combination of
    high and low is one.
    """
    if np.abs(values).max() > MAX_READING:
        raise InputError(f"targets must lie within ±{MAX_READING:g}. Use a larger unit.")
    low = -1 if (values < 0).any() else 0
    is_high = values > (low + 1) / 2
    if len(names) > 1 and (is_high.sum(axis=1) == 1).all():
        return names, is_high.argmax(axis=1), Targets(names, values, np.eye(len(names), dtype=np.int64))
    if len(names) > _MOST_CODED:
        raise InputError(
            f"with more than {_MOST_CODED} targets, each row must have just one that is high, and row "
            f"{np.argmax(is_high.sum(axis=1) != 1) + 1} does not. Correct it, or name fewer targets."
        )
    codes = all_rows(len(names))
    classes = tuple(" ".join(map(str, code)) for code in np.where(codes, 1, low).tolist())
    return classes, row_numbers(is_high), Targets(names, values, codes.T.astype(np.int64))
