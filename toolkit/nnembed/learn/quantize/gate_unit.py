"""Turns a rule's real weights into the small integers of a gate network."""

from collections.abc import Iterator, Sequence

import numpy as np

from nnembed.core.conversion import FOR_BITS, FOR_STRICT, ConversionStep, ConversionSteps, unit_conversion
from nnembed.core.model import Model, Unit
from nnembed.core.problem import Floats, Integers, all_rows
from nnembed.learn.one_unit.response import Response, as_on_paper
from nnembed.learn.patterns import Patterns

# Rounding may move a weight by this share of the largest one, so that the boundary on the board is the one
# that was learned.
_MOST_DISTORTION = 0.02
_LARGEST = 2**26  # Seventeen terms of this size fit 32 bits.


def quantize_units(
    patterns: Patterns, trained: Sequence[Floats], response: Response
) -> tuple[Model, ConversionSteps]:
    """Rounds each output's trained weights to integers, and returns the model and the steps that made it.

    Each unit answers as its real weights do. Where a scale allows, it does so on rows that the table does not
    list too, since noisy patterns are among those.
    """
    activation = "step" if response.dead_band else response.activation
    is_strict, units, conversion = response.is_strict and activation == "step", [], list[ConversionStep]()
    for name, real, care in zip(patterns.output_names, trained, patterns.care.T, strict=True):
        steps = first_steps(patterns, real, response)
        steps += _rounding_steps(steps[-1][1], patterns.rows[care], is_strict)
        *weights, bias = map(int, steps[-1][1])
        units.append(Unit(name, dict(zip(patterns.input_names, weights, strict=True)), bias, activation))
        conversion += unit_conversion(name, steps)
    outputs = {name: name for name in patterns.output_names}
    return Model(patterns.input_names, tuple(units), outputs), tuple(conversion)


def first_steps(patterns: Patterns, weights: Floats, response: Response) -> list[tuple[str, Floats]]:
    """Returns the steps that prepare a unit's real weights for rounding, each as a text and the new weights.

    The first has the weights as trained. The second takes the threshold off the bias, and the third converts
    them to the model's input values, 0 and 1 or −1 and +1.
    """
    lowered = np.append(weights[:-1], weights[-1] - response.firing_sum)
    edge = "the dead band's upper edge" if response.dead_band else "the threshold"
    for_bipolar = "for -1 and +1 in place of 0 and 1: each weight halves, and their new total joins the bias"
    return [
        ("as the rule left them", weights),
        (f"{edge}, {response.firing_sum:g}, comes off the bias", lowered),
        (FOR_BITS if patterns.lows.input else for_bipolar, as_on_paper(patterns.over_stored_inputs(lowered))),
    ]


def _rounding_steps(real: Floats, rows: Integers, is_strict: bool) -> Iterator[tuple[str, Floats]]:
    """Yields the steps that make a unit's weights whole. The table specifies the output on `rows`."""
    whole = real
    # Whole numbers stay as the student has them. A strict unit's bias is made whole below.
    if np.abs(real).max() > _LARGEST or (real % 1)[: -1 if is_strict else None].any():
        bits = np.ones((2 ** (len(real) - 1), len(real)))
        bits[:, :-1] = all_rows(len(real) - 1)
        scale, whole, is_found = _rounded(real, bits)
        if not is_found:
            scale, whole, _ = _rounded(real, bits[rows])
        is_exact = (as_on_paper(real * scale) == whole).all()
        yield f"times {scale:.6g}" + ("" if is_exact else ", and rounded so that no row changes sides"), whole
    if is_strict:
        yield FOR_STRICT, np.append(whole[:-1], np.ceil(whole[-1]) - 1)


def _rounded(real: Floats, bits: Floats) -> tuple[float, Floats, bool]:
    """Finds the least scale at which rounding keeps the sign of each row's sum, zero included.

    Returns the scale, the rounded weights, and whether any scale succeeded.
    """
    signs = np.sign(as_on_paper(bits @ real))
    # A row that lies very near the boundary would need a huge scale, were the bias not free to move by 1.
    for scale, nudge in ((scale, nudge) for scale in _scales(real) for nudge in (0, 1, -1)):
        whole = np.rint(real * scale)
        whole[-1] += nudge
        close = np.abs(whole - real * scale).max() <= _MOST_DISTORTION * np.abs(whole).max()
        if close and (np.sign(bits @ whole) == signs).all():
            return scale, whole, True
    return scale, np.rint(real * scale), False


def _scales(real: Floats) -> Iterator[float]:
    """Yields the factors to try, starting with those that give the smallest and most exact weights."""
    largest = np.abs(real).max()
    small = np.arange(1, 128) / largest
    scaled = small[:, None] * real
    yield from small[(np.abs(scaled - np.rint(scaled)) < 1e-9).all(axis=1)]  # These need no rounding.
    yield from small
    yield from (2**power / largest for power in range(7, 27))
    # A sum of exactly 0 survives only a scale that makes every decimal whole.
    yield from (10**power for power in range(10) if 10**power * largest <= _LARGEST)
