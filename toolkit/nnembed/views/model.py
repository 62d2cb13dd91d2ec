"""A network as text."""

from collections.abc import Iterable
from functools import partial

from nnembed.core.activation import CURVE_SCALES
from nnembed.core.model import Model, Unit
from nnembed.core.wording import counted
from nnembed.firmware.c_text import signed_sum
from nnembed.views.text import printable

PLACES_ON_PAPER = 6  # the most to which textbooks work their exercises


def number(value: float, places: int = 4) -> str:
    """As a student would write it: 1, not 1.0, and no more decimals than these unless that would hide it."""
    if abs(value) < 10 ** (1 - places):
        return f"{value + 0.0:.2g}"
    return f"{value:.{places}f}".rstrip("0").rstrip(".")


def vector(values: Iterable[float], places: int = 4) -> str:
    return f"({', '.join(number(value, places) for value in values)})"


def sum_text(weights: Iterable[tuple[str, float]], bias: float) -> str:
    """Such as "2·a + b - 3"."""
    size = partial(number, places=PLACES_ON_PAPER)
    terms = [
        (weight, name if abs(weight) == 1 else f"{size(abs(weight))}·{name}") for name, weight in weights
    ]
    return signed_sum([term for term in (*terms, (bias, size(abs(bias)))) if term[0]] or [(0, "0")])


def unit_text(unit: Unit) -> str:
    total = sum_text(unit.weights.items(), unit.bias)
    if unit.activation in CURVE_SCALES:
        return curve_text(unit, f"({total})")
    return f"{unit.activation}(({total}) >> {unit.shift})" if unit.shift else f"{unit.activation}({total})"


def curve_text(unit: Unit, total: str) -> str:
    """A sigmoid or tanh unit with its scaling, so that a calculator gives its value, but for rounding."""
    steps, one = CURVE_SCALES[unit.activation]
    return f"{one}·{unit.activation}({total} / {steps << unit.shift})"


def size_text(model: Model) -> str:
    return (
        f"{counted(len(model.units), 'unit')}, {counted(model.connections, 'connection')}, "
        f"depth {model.depth}, largest weight {model.largest_weight}"
    )


def model_text(model: Model) -> str:
    """A line for each unit, then one for each output that does not bear its unit's name."""
    lines = [(unit.name, unit_text(unit)) for unit in model.units]
    lines += [(output, name) for output, name in model.outputs.items() if output != name]
    width = max(len(name) for name, _ in lines)
    return "\n".join(printable(f"  {name:{width}} = {value}") for name, value in lines)
