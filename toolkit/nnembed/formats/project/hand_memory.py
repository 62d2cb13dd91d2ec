"""Hand-written units that read the tick before, and spiking neurons, which are made of four such units."""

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
    threshold: Fraction
    leak: Fraction  # lost at each tick: so much or, if below 1, such a share
    refractory: int  # ticks after a spike, in which the inputs are ignored


@dataclass(frozen=True)
class TimedUnit:
    unit: WrittenUnit
    previous: Mapping[str, Fraction]  # its weights on units' values from the tick before
    start: int | None
    spiking: Spiking | None

    @property
    def has_memory(self) -> bool:
        return bool(self.previous or self.spiking) or self.start is not None


def potential_name(neuron: str) -> str:
    return f"v({neuron})"


def remembered_units(written: Sequence[TimedUnit]) -> set[str]:
    """Each becomes two signals: `q`, which holds its value from the last tick, and the unit `next(q)`."""
    read = {name for each in written for name in each.previous}
    own = {each.unit.name for each in written if each.spiking or each.start is not None}
    return own | (read & {each.unit.name for each in written})


def plain_units(timed: TimedUnit, remembered: set[str]) -> tuple[list[WrittenUnit], dict[str, Stored]]:
    unit, name = timed.unit, timed.unit.name
    weights = {next_name(source) if source in remembered else source: w for source, w in unit.weights.items()}
    unit = replace(unit, weights=weights | dict(timed.previous))
    if timed.spiking:
        return _neuron(unit, timed.spiking, timed.start or 0)
    if name not in remembered:
        return [unit], {}
    return [replace(unit, name=next_name(name))], {name: Stored(next_name(name), timed.start or 0)}


def _neuron(unit: WrittenUnit, spiking: Spiking, start: int) -> tuple[list[WrittenUnit], dict[str, Stored]]:
    """Its inputs add to its potential, which never falls below 0. It spikes and empties, or else it leaks."""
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

    # Enough to outweigh all else, whatever the sources hold.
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
