"""Finds the fewest units for one output of up to four inputs, by exhaustive search.

Take the last unit of a network, with its weights on the inputs. Those order the rows, and settle all but a
band in the middle, from the lowest true row to the highest false one. In a network of two units, the other
must be right throughout that band. So two are enough exactly when some weights leave a band that one
unit can do. Where they are not, a chain of three always is.

A set of rows is a number here, with a bit for each row.
"""

from functools import cache

import numpy as np

from nnembed.core.problem import Bits, Integers, all_rows
from nnembed.learn.synth.fitting import Wanted

MOST_INPUTS = 4
_LARGEST_WEIGHT = 5  # This is enough for any unit that reads four inputs and one other unit.
_ROW_BITS = 1 << np.arange(2**MOST_INPUTS)


def shortest_chain(wanted: Wanted) -> list[Bits]:
    """Finds the fewest units that give this output, and returns a mask of rows for each of them, in order.

    A unit must equal the output on the rows of its mask. Each reads the inputs and the unit before it, and
    the last gives the output.
    """
    true, false = _rows(wanted > 0), _rows(wanted < 0)
    if _separable(true, np.array([true | false]))[0]:
        chain = []
    elif band := _separable_band(true, false):
        chain = [band]
    else:
        outer_bands = _bands(true, false).tolist()
        chain = next(
            [b, outer] for outer in outer_bands if (b := _separable_band(true & outer, false & outer))
        )
    return [rows & _ROW_BITS[: len(wanted)] != 0 for rows in [*chain, true | false]]


def _rows(chosen: Bits) -> int:
    return int(chosen @ _ROW_BITS[: len(chosen)])


def _separable_band(true: int, false: int) -> int | None:
    bands = _bands(true, false)
    return next(iter(bands[_separable(true, bands)].tolist()), None)


def _bands(true: int, false: int) -> Integers:
    """Returns every band that some weights leave, the narrowest first."""
    sums = _sums()
    lowest, highest = sums[true & _ROW_BITS != 0].min(axis=0), sums[false & _ROW_BITS != 0].max(axis=0)
    bands = np.unique(_ROW_BITS @ ((lowest <= sums) & (sums <= highest)) & (true | false))
    return bands[np.argsort(np.bitwise_count(bands), kind="stable")]


def _separable(true: int, bands: Integers) -> Bits:
    """Tells for each band whether one unit can be right throughout it."""
    mistakes = (_single_units() ^ true).astype(np.uint16)
    return np.asarray((mistakes & bands.astype(np.uint16)[:, None] == 0).any(axis=1))


@cache
def _sums() -> Integers:
    """Returns the weighted sums, as rows × every choice of weights."""
    weights = np.indices([2 * _LARGEST_WEIGHT + 1] * MOST_INPUTS).reshape(MOST_INPUTS, -1) - _LARGEST_WEIGHT
    return np.asarray(all_rows(MOST_INPUTS) @ weights, np.int8)


@cache
def _single_units() -> Integers:
    """Returns the true rows of each table that one unit computes."""
    sums = _sums()
    return np.unique([0, *np.unique([_ROW_BITS @ (sums >= threshold) for threshold in sums])])
