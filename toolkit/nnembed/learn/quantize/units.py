"""Makes a model's unit from a row of whole numbers."""

from collections.abc import Iterable

from nnembed.core.model import Unit
from nnembed.core.options import ActivationName


def sparse_unit(
    name: str, sources: Iterable[str], numbers: Iterable[float], activation: ActivationName, shift: int = 0
) -> Unit:
    """Returns a unit without its zero weights. `numbers` has a weight for each source, and then the bias."""
    *row, bias = map(int, numbers)
    weights = {source: weight for source, weight in zip(sources, row, strict=True) if weight}
    return Unit(name, weights, bias, activation, shift)
