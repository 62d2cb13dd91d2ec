"""Says how a single unit turns its sum into an output. This is where textbooks differ."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnembed.core.options import ActivationName
from nnembed.core.problem import Bits, Floats

_PLACES = 9


def as_on_paper(values: Floats) -> Floats:
    """Rounds to nine decimals, so that floating-point results equal those worked by hand.

    On paper 0.3 − 0.1 − 0.2 is 0, so a hard limit fires. In binary floating point it is just below 0.
    """
    return values.round(_PLACES) + 0.0  # The addition turns −0 into 0.


@dataclass(frozen=True)
class Response:
    """A unit's activation, with the threshold and the conventions that decide when it fires."""

    activation: ActivationName
    low: int  # A hard limit gives this when it does not fire.
    threshold: float
    is_strict: bool  # A strict unit does not fire at a sum just at the threshold.
    dead_band: float | None  # A signum gives 0 this far on either side of the threshold.

    @cached_property
    def firing_sum(self) -> float:
        """The sum from which the unit fires: the threshold plus any dead band."""
        return self.threshold + (self.dead_band or 0)

    def fires(self, sums: Floats) -> Bits:
        """Tells for each sum whether the unit fires: from `firing_sum` up or, if strict, only above it."""
        beyond = (sums - self.firing_sum if self.firing_sum else sums).round(_PLACES)
        return beyond > 0 if self.is_strict else beyond >= 0

    def outputs(self, sums: Floats) -> Floats:
        """Returns the unit's value for each sum as a textbook writes it, such as −1, 0 or 1."""
        if self.activation == "step":
            return np.where(self.fires(sums), 1.0, self.low)
        beyond = as_on_paper(sums - self.threshold)
        if self.activation == "linear":
            return beyond
        return np.sign(beyond) * (np.abs(beyond) > self.dead_band) if self.dead_band else np.sign(beyond)
