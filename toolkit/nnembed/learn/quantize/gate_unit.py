"""Turns a rule's real weights into the small integers of a gate network."""

from collections.abc import Iterator, Sequence

import numpy as np

from nnembed.core.conversion import FOR_BITS, FOR_STRICT, ConversionSteps, unit_conversion
from nnembed.core.model import Model, Unit
from nnembed.core.problem import Floats, TruthTable, all_rows
from nnembed.learn.one_unit.response import as_on_paper
from nnembed.learn.one_unit.run import Run

_MOST_DISTORTION = 0.02  # of the largest weight, so that the line on the board is the line that was learned
_LARGEST = 2**26  # 17 such terms fit 32 bits


def quantize_units(table: TruthTable, runs: Sequence[Run]) -> tuple[Model, ConversionSteps]:
    """Each unit answers as on paper, on unlisted rows too, since noisy patterns are among those."""
    units, conversions = zip(*map(_quantize, runs), strict=True)
    return Model(table.inputs, units, {name: name for name in table.outputs}), sum(conversions, ())


def first_steps(run: Run) -> list[tuple[str, Floats]]:
    """From the rule's weights to real ones that fire from 0, and read the inputs that the model is given."""
    response, patterns = run.examples.response, run.examples.patterns
    lowered = np.append(run.weights[:-1], run.weights[-1] - response.firing_sum)
    edge = "the dead band's upper edge" if response.dead_band else "the threshold"
    for_bipolar = "for -1 and +1 in place of 0 and 1: each weight halves, and their new total joins the bias"
    return [
        ("as the rule left them", run.weights),
        (f"{edge}, {response.firing_sum:g}, comes off the bias", lowered),
        (FOR_BITS if patterns.lows.input else for_bipolar, as_on_paper(patterns.over_stored_inputs(lowered))),
    ]


def _quantize(run: Run) -> tuple[Unit, ConversionSteps]:
    examples, response, steps = run.examples, run.examples.response, first_steps(run)
    activation, real = "step" if response.dead_band else response.activation, steps[-1][1]
    is_strict = response.is_strict and activation == "step"
    whole = real
    # Whole numbers stay as the student has them. A strict unit's bias is made whole below.
    if np.abs(real).max() > _LARGEST or (real % 1)[: -1 if is_strict else None].any():
        bits = np.ones((2 ** (len(real) - 1), len(real)))
        bits[:, :-1] = all_rows(len(real) - 1)
        scale, whole, is_found = _rounded(real, bits)
        if not is_found:
            scale, whole, _ = _rounded(real, bits[examples.rows])
        is_exact = (as_on_paper(real * scale) == whole).all()
        steps.append(
            (f"times {scale:.6g}" + ", and rounded so that no row changes sides" * (not is_exact), whole)
        )
    if is_strict:
        whole = np.append(whole[:-1], np.ceil(whole[-1]) - 1)
        steps.append((FOR_STRICT, whole))
    *weights, bias = (int(weight) for weight in whole)
    unit = Unit(
        examples.output, dict(zip(examples.patterns.input_names, weights, strict=True)), bias, activation
    )
    return unit, unit_conversion(unit.name, steps)


def _rounded(real: Floats, bits: Floats) -> tuple[float, Floats, bool]:
    """The least scale that leaves each row's sum with its sign, zero included, and whether there is one."""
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
    largest = np.abs(real).max()
    small = np.arange(1, 128) / largest
    scaled = small[:, None] * real
    yield from small[(np.abs(scaled - np.rint(scaled)) < 1e-9).all(axis=1)]  # these need no rounding
    yield from small
    yield from (2**power / largest for power in range(7, 27))
    # A sum of exactly 0 survives only a scale that makes every decimal whole.
    yield from (10**power for power in range(10) if 10**power * largest <= _LARGEST)
