"""Analyses one output of a table: which inputs matter to it, and which of them are interchangeable."""

import numpy as np

from nnembed.learn.synth.fitting import Wanted


def _cube(wanted: Wanted) -> Wanted:
    """Reshapes an output's column so that it has one axis for each input."""
    return wanted.reshape([2] * (wanted.size.bit_length() - 1))


def changes(wanted: Wanted) -> list[int]:
    """Counts, for each input, the pairs of rows that differ only in that input and have opposite outputs."""
    rows = _cube(wanted)
    return [int(np.count_nonzero(rows * np.flip(rows, axis) < 0)) // 2 for axis in range(rows.ndim)]


def parity_inputs(wanted: Wanted) -> list[int]:
    """Returns the inputs that always invert the output when they change, as those of an XOR do."""
    return [input_ for input_, count in enumerate(changes(wanted)) if 2 * count == wanted.size]


def symmetric_groups(wanted: Wanted) -> list[dict[int, int]]:
    """Returns groups of inputs in which only the number that are on matters to the output.

    A group maps each input to a sign. An input with the sign −1 counts as on when it is 0.
    """
    rows = _cube(wanted)
    groups: list[dict[int, int]] = []
    for input_ in np.flatnonzero(changes(wanted)).tolist():
        for group in groups:
            first = next(iter(group))
            swapped = rows.swapaxes(first, input_)
            images = {1: swapped, -1: np.flip(swapped, (first, input_))}
            if signs := [sign for sign, image in images.items() if (rows * image >= 0).all()]:
                group[input_] = signs[0]
                break
        else:
            groups.append({input_: 1})
    return groups


def hardest_part(wanted: Wanted, input_count: int) -> Wanted:
    """Returns the part of an output's column that is left when all but `input_count` inputs are held fixed.

    The inputs that matter least are the ones fixed, each at the value that leaves the output changing most.
    """
    rows = _cube(wanted)
    while rows.ndim > input_count:
        idlest = int(np.argmin(changes(rows)))
        rows = max(np.moveaxis(rows, idlest, 0), key=lambda half: sum(changes(half)))
    return rows.ravel()
