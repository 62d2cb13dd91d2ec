"""What a single unit makes of its sum. This is where textbooks differ."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnembed.core.options import ActivationName
from nnembed.core.problem import Bits, Floats

_PLACES = 9


def as_on_paper(values: Floats) -> Floats:
    """0.3 − 0.1 − 0.2 is 0 on paper, so a hard limit fires. In binary floating point it is just below."""
    return values.round(_PLACES) + 0.0  # the addition turns −0 into 0


@dataclass(frozen=True)
class Response:
    activation: ActivationName
    low: int  # what a hard limit gives when it does not fire
    threshold: float
    is_strict: bool  # a sum just at the threshold does not fire
    dead_band: float | None  # signum gives 0 this far on either side of the threshold

    @cached_property
    def firing_sum(self) -> float:
        return self.threshold + (self.dead_band or 0)

    def fires(self, sums: Floats) -> Bits:
        """What the output pin shows."""
        beyond = (sums - self.firing_sum if self.firing_sum else sums).round(_PLACES)
        return beyond > 0 if self.is_strict else beyond >= 0

    def outputs(self, sums: Floats) -> Floats:
        if self.activation == "step":
            return np.where(self.fires(sums), 1.0, self.low)
        beyond = as_on_paper(sums - self.threshold)
        if self.activation == "linear":
            return beyond
        return np.sign(beyond) * (np.abs(beyond) > self.dead_band) if self.dead_band else np.sign(beyond)
