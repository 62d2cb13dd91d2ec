"""Rewrites hand-written units with memory, spiking neurons included, as plain units and stored values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from nnembed.core.errors import InputError
from nnembed.core.machine_model import Stored
from nnembed.formats.project.hand_network import RELU_MOST, WrittenUnit
from nnembed.formats.tables.next_state import next_name

_LEAK_BITS = 8


@dataclass(frozen=True)
class Spiking:
    """The settings of a leaky integrate-and-fire neuron."""

    threshold: Fraction
    leak: Fraction  # The potential loses this amount at each tick or, if it is below 1, this share.
    refractory: int  # The inputs are ignored for this many ticks after a spike.


@dataclass(frozen=True)
class TimedUnit:
    """A hand-written unit, with any memory it has: weights on the last tick, a start value or spiking."""

    unit: WrittenUnit
    previous: Mapping[str, Fraction]  # These weights apply to units' values from the tick before.
    start: int | None
    spiking: Spiking | None

    @property
    def has_memory(self) -> bool:
        """Whether the unit reads the tick before, spikes or has a start value."""
        return bool(self.previous or self.spiking) or self.start is not None


def potential_name(neuron: str) -> str:
    """Returns the name of the stored value that holds a neuron's membrane potential, as "v(n)" for n."""
    return f"v({neuron})"


def remembered_units(written: Sequence[TimedUnit]) -> set[str]:
    """Returns the names of the units whose values must be kept from one tick to the next.

    Each becomes two signals: `q`, which holds its value from the last tick, and the unit `next(q)`.
    """
    read = {name for each in written for name in each.previous}
    own = {each.unit.name for each in written if each.spiking or each.start is not None}
    return own | (read & {each.unit.name for each in written})


def plain_units(timed: TimedUnit, remembered: set[str]) -> tuple[list[WrittenUnit], dict[str, Stored]]:
    """Returns the units without memory that compute `timed`, and the values that must be stored for it.

    `remembered` is from `remembered_units`. A spiking neuron takes three units, or four with a refractory
    time.
    """
    unit, name = timed.unit, timed.unit.name
    weights = {next_name(source) if source in remembered else source: w for source, w in unit.weights.items()}
    unit = replace(unit, weights=weights | dict(timed.previous))
    if timed.spiking:
        return _neuron(unit, timed.spiking, timed.start or 0)
    if name not in remembered:
        return [unit], {}
    return [replace(unit, name=next_name(name))], {name: Stored(next_name(name), timed.start or 0)}


def _neuron(unit: WrittenUnit, spiking: Spiking, start: int) -> tuple[list[WrittenUnit], dict[str, Stored]]:
    """Builds a spiking neuron from plain units.

    Its inputs add to its potential, which never falls below 0. Then it spikes and empties, or else it leaks.
    """
    name, threshold, leak = unit.name, spiking.threshold, spiking.leak
    if any(number.denominator > 1 for number in (*unit.weights.values(), unit.bias, threshold)):
        raise InputError(
            f"the neuron {name!r} works in integers, so its weights, bias and threshold must be whole."
        )
    if not (0 <= start < threshold <= RELU_MOST and spiking.refractory < RELU_MOST):
        raise InputError(
            f"the neuron {name!r} needs a threshold from 1 to {RELU_MOST}, a start from 0 to below that, "
            f"and a refractory time below {RELU_MOST}."
        )
    if leak < 0 or (leak > 1 and leak.denominator > 1):
        raise InputError(f"the leak of {name!r} must be a whole number, or a share such as 0.25.")
    charge, potential, rest, spike = f"charge({name})", potential_name(name), f"rest({name})", next_name(name)

    def relu(name: str, weights: Mapping[str, Fraction | int], bias: Fraction | int) -> WrittenUnit:
        terms = {source: Fraction(weight) for source, weight in weights.items() if weight}
        return WrittenUnit(name, terms, Fraction(bias), "relu", "at-or-above")

    # While the neuron rests, this weight outweighs all else, whatever the sources hold.
    block = RELU_MOST * sum(map(abs, unit.weights.values())) + abs(unit.bias) if spiking.refractory else 0
    is_binary = leak.denominator.bit_count() == 1
    shift = min(leak.denominator.bit_length() - 1, _LEAK_BITS) if is_binary else _LEAK_BITS
    kept, lost = (round((1 - leak) * 2**shift), 0) if leak < 1 else (1, int(leak))
    units = [
        relu(charge, {potential: 1, **unit.weights, rest: -block}, unit.bias),
        replace(relu(spike, {charge: 1}, -threshold), activation="step"),
        replace(relu(next_name(potential), {charge: kept, spike: -RELU_MOST * kept}, -lost), shift=shift),
    ]
    memory = {name: Stored(spike), potential: Stored(next_name(potential), start)}
    if spiking.refractory:
        units.append(relu(next_name(rest), {rest: 1, spike: spiking.refractory + 1}, -1))
        memory[rest] = Stored(next_name(rest))
    return units, memory
