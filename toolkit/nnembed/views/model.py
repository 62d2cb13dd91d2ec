"""Writes numbers, units and whole networks as text."""

from collections.abc import Iterable

from nnembed.core.activation import CURVE_SCALES
from nnembed.core.model import Model, Unit
from nnembed.core.wording import counted
from nnembed.firmware.c_text import signed_sum
from nnembed.views.text import printable

PLACES_ON_PAPER = 6  # Textbooks work their exercises to at most this many decimals.


def number(value: float, places: int = 4) -> str:
    """Writes a number as a student would: 1 and not 1.0, with at most `places` decimals, from 1 up.

    A number so small that those would hide it gets two significant digits instead.
    """
    if abs(value) < 10 ** (1 - places):
        return f"{value + 0.0:.2g}"
    return f"{value:.{places}f}".rstrip("0").rstrip(".")


def on_paper(value: float) -> str:
    """Writes a number as `number` does, to the six decimals to which textbooks work."""
    return number(value, PLACES_ON_PAPER)


def vector(values: Iterable[float], places: int = 4) -> str:
    """Writes numbers as a list in brackets, such as "(1, -0.5)"."""
    return f"({', '.join(number(value, places) for value in values)})"


def sum_text(weights: Iterable[tuple[str, float]], bias: float) -> str:
    """Writes a weighted sum, such as "2·a + b - 3", without the terms that are 0."""
    terms = [(w, name if abs(w) == 1 else f"{on_paper(abs(w))}·{name}") for name, w in weights]
    return signed_sum([term for term in (*terms, (bias, on_paper(abs(bias)))) if term[0]] or [(0, "0")])


def unit_text(unit: Unit) -> str:
    """Writes a unit's formula, such as "step(a + b - 2)"."""
    total = sum_text(unit.weights.items(), unit.bias)
    if unit.activation in CURVE_SCALES:
        return curve_text(unit, f"({total})")
    return f"{unit.activation}(({total}) >> {unit.shift})" if unit.shift else f"{unit.activation}({total})"


def curve_text(unit: Unit, total: str) -> str:
    """Writes the formula of a sigmoid or tanh unit, in which `total` stands for the sum.

    The formula includes the scaling, so that a calculator gives the unit's value, but for rounding.
    """
    steps, one = CURVE_SCALES[unit.activation]
    return f"{one}·{unit.activation}({total} / {steps << unit.shift})"


def size_text(model: Model) -> str:
    """Gives the model's numbers of units and connections, its depth and its largest weight, on one line."""
    return (
        f"{counted(len(model.units), 'unit')}, {counted(model.connections, 'connection')}, "
        f"depth {model.depth}, largest weight {model.largest_weight}"
    )


def model_text(model: Model) -> str:
    """Writes a line for each unit's formula, then one for each output that does not bear its unit's name."""
    lines = [(unit.name, unit_text(unit)) for unit in model.units]
    lines += [(output, name) for output, name in model.outputs.items() if output != name]
    width = max(len(name) for name, _ in lines)
    return "\n".join(printable(f"  {name:{width}} = {value}") for name, value in lines)
