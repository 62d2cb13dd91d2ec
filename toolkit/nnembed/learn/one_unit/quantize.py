"""Turns a rule's real weights into the small integers of a model."""

from collections.abc import Iterator

import numpy as np

from nnembed.core.model import Unit
from nnembed.core.problem import Floats
from nnembed.learn.one_unit.run import Run, as_on_paper

_MOST_DISTORTION = 0.02  # of the largest weight, so that the line on the board is the line that was learned
_LARGEST = 2**26  # 17 such terms fit 32 bits


def over_bits(weights: Floats) -> Floats:
    """Weights over 0 and 1 that give the very same sums as these over −1 and +1. The bias is last."""
    return np.concatenate(
        [2 * weights[..., :-1], weights[..., -1:] - weights[..., :-1].sum(-1)[..., None]], -1
    )


def quantize_unit(run: Run) -> Unit:
    """Scales and rounds the unit as little as leaves each row's sum with its sign, zero included."""
    examples = run.examples
    real = as_on_paper(over_bits(run.weights)) if examples.bipolar else run.weights
    bits = (examples.inputs > 0).astype(np.float64)
    signs = np.sign(as_on_paper(bits @ real))
    # A row that lies very near the boundary would need a huge scale, were the bias not free to move by 1.
    for scale, nudge in ((scale, nudge) for scale in _scales(real) for nudge in (0, 1, -1)):
        whole = np.rint(real * scale)
        whole[-1] += nudge
        close = np.abs(whole - real * scale).max() <= _MOST_DISTORTION * np.abs(whole).max()
        if close and (np.sign(bits @ whole) == signs).all():
            break
    *weights, bias = (int(weight) for weight in whole)
    return Unit(
        examples.output, dict(zip(examples.table.inputs, weights, strict=True)), bias, examples.activation
    )


def _scales(real: Floats) -> Iterator[float]:
    largest = np.abs(real).max()
    if largest <= _LARGEST and (real == np.rint(real)).all():
        yield 1  # whole numbers stay as the student has them
    for top in (*range(1, 128), *(2**power for power in range(7, 27))):
        yield top / largest
    # A sum of exactly 0 survives only a scale that makes every decimal whole.
    yield from (10**power for power in range(10) if 10**power * largest <= _LARGEST)
