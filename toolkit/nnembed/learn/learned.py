"""The result of learning. Each way of learning has a subclass, which adds the record of its own work."""

from dataclasses import dataclass, field
from typing import Any

from nnembed.core.conversion import ConversionSteps
from nnembed.core.model import Model

ROUNDING_REMEDY = (
    "The weights on paper are right, but some rows lie too near the boundary for the board's "
    "whole numbers. Try another --rate or --seed or, with the perceptron, a --dead-band."
)


@dataclass(frozen=True, eq=False)
class Learned:
    """Holds an integer model, and how it came about."""

    model: Model
    # These steps lead from the weights on paper to the model's, where the two differ.
    conversion: ConversionSteps = field(default=(), kw_only=True)

    def record(self) -> dict[str, Any]:
        """Returns the facts, such as the epochs run, that a model file keeps under "training"."""
        return {}

    def remedies(self) -> dict[str, str]:
        """Returns advice, by output name, for each output whose unrounded weights still get rows wrong."""
        return {}

    def remedy(self) -> str:
        """Returns advice for the user on a wrong output for which `remedies` has none."""
        return "Try another --rule."
