"""Finds the narrowest integer model that follows a graph's floats closely enough."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.neurons import Width
from nnembed.core.problem import Bits, Floats
from nnembed.core.spiking_model import Layer, SpikingModel
from nnembed.core.takes import Take, disturbed_copies, totals_over
from nnembed.programs.spiking.importing.floats import FloatRun
from nnembed.programs.spiking.importing.folding import FloatLayer
from nnembed.programs.spiking.importing.quantizing import quantize

# These widths are tried in turn, each with room for so many times the farthest that a potential was seen
# to go. With little room the weights are finer, and a neuron far below its threshold stops at its limit.
_TRIALS: tuple[tuple[Width, float], ...] = ((16, 2), (16, 0.5), (32, 32))
_COPIES = 600
_COPY_BUDGET = 40_000_000  # The copies have at most so many steps of one input or neuron, or else are two.
_MARGIN = 4  # A narrow model must be so many times as close as was asked, so that it holds on other takes.


@dataclass(frozen=True)
class SpikingAgreement:
    """Compares a model's totals with those of the floats, on the given takes and then on disturbed copies."""

    model: SpikingModel
    totals: Floats  # Both are takes × classes.
    float_totals: Floats
    given: int  # So many of the takes are the user's own.

    @property
    def differs(self) -> Bits:
        """Whether each take gets another class. With one output there is no choice, so its total counts."""
        if self.totals.shape[1] == 1:
            return ~np.isclose(self.totals, self.float_totals, rtol=1e-3, atol=1e-9)[:, 0]
        return np.asarray(self.totals.argmax(axis=1) != self.float_totals.argmax(axis=1))

    @property
    def share(self) -> float:
        """The share of all the takes on which the two agree."""
        return 1 - float(self.differs.mean())

    @property
    def error(self) -> float:
        """How far the totals are from the floats', as a share of the sum of the larger ones."""
        larger = np.maximum(abs(self.totals), abs(self.float_totals)).sum()
        return float(abs(self.totals - self.float_totals).sum() / larger) if larger else 0

    def is_safely_above(self, least: float) -> bool:
        """Tells whether the agreement is well above `least`, in the totals too, and on enough takes."""
        misses = max((self.differs.sum() + 1) / len(self.differs), self.differs[: self.given].mean())
        return bool(max(_MARGIN * misses, self.error) <= 1 - least)


def closest_model(
    floats: FloatRun,
    layers: dict[str, FloatLayer],
    output: str,
    takes: Sequence[Take],
    model_of: Callable[[tuple[Layer, ...]], SpikingModel],
    bits: Width | None,
    least: float,
) -> SpikingAgreement:
    """Returns the first model of _TRIALS that safely agrees on the share `least`, or else the last.

    With `bits`, it returns the best of that width instead.
    """
    size = takes[0].shape[1] + sum(len(layer.neurons) for layer in layers.values())
    count = np.clip(_COPY_BUDGET // (size * np.mean(list(map(len, takes)))), 2, _COPIES)
    every = [*takes, *disturbed_copies(takes, int(count), np.random.default_rng(0))]
    with np.errstate(over="ignore", invalid="ignore"):
        wanted = totals_over(every, lambda rows: (step[floats.graph.output] for step in floats.steps(rows)))
    if not all(np.isfinite(peaks).all() for peaks in floats.peaks.values()):
        raise InputError("the potentials grow without end, even in floats. Check --dt.")

    found = []
    for width, room in (trial for trial in _TRIALS if bits in (None, trial[0])):
        # A layer that only passes on a sum has no peaks, and gets all the room that it could ever need.
        reach = {name: room * floats.peaks.get(name, np.array(np.inf)) for name in layers}
        try:
            rounded, unit = quantize(layers, output, width, reach)
        except InputError:
            if bits or width == _TRIALS[-1][0]:
                raise
            continue
        model = model_of(rounded)
        found.append(SpikingAgreement(model, model.totals(every) / unit, wanted, len(takes)))
        if not bits and found[-1].is_safely_above(least):
            break
    return max(found, key=lambda each: each.share) if bits else found[-1]
