"""Rewrites hand-written units with memory, spiking neurons included, as plain units and stored values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from nnembed.core.machine_model import Stored
from nnembed.core.neurons import Neurons
from nnembed.formats.project.hand_network import RELU_MOST, WrittenUnit
from nnembed.formats.project.hand_neuron import neuron_units
from nnembed.formats.tables.next_state import next_name


@dataclass(frozen=True)
class TimedUnit:
    """A hand-written unit, with any memory it has: weights on the last tick, a start value or spiking."""

    unit: WrittenUnit
    previous: Mapping[str, Fraction]  # These weights apply to units' values from the tick before.
    start: int | None
    neuron: Neurons | None = None
    leak_bits: int = 0  # The neuron's units write its leak with so many bits of fraction.

    @property
    def has_memory(self) -> bool:
        """Whether the unit reads the tick before, spikes or has a start value."""
        return bool(self.previous or self.neuron) or self.start is not None

    def weights(self, remembered: set[str]) -> dict[str, Fraction]:
        """Returns all its weights, by the names that their sources have in the model."""
        now = self.unit.weights.items()
        return {next_name(name) if name in remembered else name: w for name, w in now} | dict(self.previous)


def remembered_units(written: Sequence[TimedUnit]) -> set[str]:
    """Returns the names of the units whose values must be kept from one tick to the next.

    Each becomes two signals: `q`, which holds its value from the last tick, and the unit `next(q)`.
    """
    read = {name for each in written for name in each.previous}
    own = {each.unit.name for each in written if each.neuron or each.start is not None}
    return own | (read & {each.unit.name for each in written})


def plain_units(
    timed: TimedUnit, remembered: set[str], earlier: Sequence[WrittenUnit], inputs: Sequence[str]
) -> tuple[list[WrittenUnit], dict[str, Stored]]:
    """Returns the units without memory that compute `timed`, and the values that must be stored for it.

    `remembered` is from `remembered_units`, and `earlier` has the plain units that stand before these.
    """
    unit, name = replace(timed.unit, weights=timed.weights(remembered)), timed.unit.name
    if timed.neuron:
        sizes = _largest_values(earlier, inputs)
        largest = max([RELU_MOST, *(sizes.get(source, 0) for source in unit.weights)])
        return neuron_units(name, unit.weights, timed.neuron, timed.leak_bits, largest)
    if name not in remembered:
        return [unit], {}
    return [replace(unit, name=next_name(name))], {name: Stored(next_name(name), timed.start or 0)}


def _largest_values(units: Sequence[WrittenUnit], inputs: Sequence[str]) -> dict[str, int]:
    """Returns how far from 0 each input and unit can be. Only a linear unit can pass a byte."""
    sizes = dict.fromkeys(inputs, 1)
    for unit in units:
        terms = (abs(weight) * sizes.get(name, RELU_MOST) for name, weight in unit.weights.items())
        usual = 1 if unit.activation in ("step", "signum") else RELU_MOST
        sizes[unit.name] = int(abs(unit.bias) + sum(terms)) if unit.activation == "linear" else usual
    return sizes
