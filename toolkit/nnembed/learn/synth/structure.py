"""What a table's column shows of itself: which inputs matter, and which can change places."""

import numpy as np

from nnembed.learn.synth.fitting import Wanted


def _cube(wanted: Wanted) -> Wanted:
    """With one axis for each input."""
    return wanted.reshape([2] * (wanted.size.bit_length() - 1))


def changes(wanted: Wanted) -> list[int]:
    """For each input, in how many places changing it alone must change the output."""
    rows = _cube(wanted)
    return [int(np.count_nonzero(rows * np.flip(rows, axis) < 0)) // 2 for axis in range(rows.ndim)]


def parity_inputs(wanted: Wanted) -> list[int]:
    """Those that change the output wherever they change."""
    return [input_ for input_, count in enumerate(changes(wanted)) if 2 * count == wanted.size]


def symmetric_groups(wanted: Wanted) -> list[dict[int, int]]:
    """Groups of inputs of which only the count matters. An input with the sign −1 counts when it is 0."""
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
    """The column with all but that many inputs held fixed, so that it changes as often as possible."""
    rows = _cube(wanted)
    while rows.ndim > input_count:
        idlest = int(np.argmin(changes(rows)))
        rows = max(np.moveaxis(rows, idlest, 0), key=lambda half: sum(changes(half)))
    return rows.ravel()
