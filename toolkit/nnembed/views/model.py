"""A gate network as text."""

from collections.abc import Iterable

from nnembed.core.model import Model, Unit
from nnembed.firmware.c_text import signed_sum
from nnembed.views.text import counted, printable


def number(value: float) -> str:
    """As a student would write it: 1, not 1.0, and at most four decimals unless that would hide it."""
    return f"{value + 0.0:.2g}" if abs(value) < 1e-3 else f"{value:.4f}".rstrip("0").rstrip(".")


def vector(values: Iterable[float]) -> str:
    return f"({', '.join(map(number, values))})"


def sum_text(weights: Iterable[tuple[str, float]], bias: float) -> str:
    """Such as "2·a + b - 3"."""
    terms = [
        (weight, name if abs(weight) == 1 else f"{number(abs(weight))}·{name}") for name, weight in weights
    ]
    return signed_sum([term for term in (*terms, (bias, number(abs(bias)))) if term[0]] or [(0, "0")])


def unit_text(unit: Unit) -> str:
    total = sum_text(unit.weights.items(), unit.bias)
    return f"{unit.activation}(({total}) >> {unit.shift})" if unit.shift else f"{unit.activation}({total})"


def size_text(model: Model) -> str:
    largest = max((abs(weight) for unit in model.units for weight in unit.weights.values()), default=0)
    return (
        f"{counted(len(model.units), 'unit')}, {counted(model.connections, 'connection')}, "
        f"depth {model.depth}, largest weight {largest}"
    )


def model_text(model: Model) -> str:
    """A line for each unit, then one for each output that does not bear its unit's name."""
    lines = [(unit.name, unit_text(unit)) for unit in model.units]
    lines += [(output, name) for output, name in model.outputs.items() if output != name]
    width = max(len(name) for name, _ in lines)
    return "\n".join(printable(f"  {name:{width}} = {value}") for name, value in lines)
