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
        """Returns what a model file says, under "training", of how the model was found."""
        return {}

    def remedies(self) -> dict[str, str]:
        """Returns advice for each output that was still wrong on paper when training ended."""
        return {}

    def remedy(self) -> str:
        """Returns advice for a wrong row that none of `remedies` accounts for."""
        return "Try another --rule."
