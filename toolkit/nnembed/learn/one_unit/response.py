"""What a single unit makes of its sum. This is where textbooks differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.options import ActivationName, Training
from nnembed.core.problem import Bits, Floats
from nnembed.learn.rule import activation_of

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


def unit_activation(training: Training, rule: str, known: Sequence[ActivationName]) -> ActivationName:
    """A dead band is a signum whose zero has been widened."""
    if training.dead_band is not None and training.activation not in (None, "signum"):
        raise InputError("--dead-band makes the unit give -1, 0 or 1. Leave out --activation.")
    activation = (
        activation_of(training, f"the rule {rule}", known) if training.dead_band is None else "signum"
    )
    if training.fires and activation != "step":
        raise InputError(
            "--fires is for a hard limit. Any other unit is 1 only above its threshold. Leave it out."
        )
    return activation
