"""Hand-written units that read the tick before, and spiking neurons, which are made of four such units."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from nnembed.core.errors import InputError
from nnembed.core.machine_model import Stored
from nnembed.core.options import ActivationName
from nnembed.formats.machines.next_state import next_name
from nnembed.formats.project.hand_network import WrittenUnit

_MOST = 255  # that a relu unit holds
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
    return {
        each.unit.name for each in written if each.unit.name in read or each.spiking or each.start is not None
    }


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
    if not (0 <= start < threshold <= _MOST and spiking.refractory < _MOST):
        raise InputError(
            f"the neuron {name!r} needs a threshold from 1 to {_MOST}, a start from 0 to below that, and a "
            f"refractory time below {_MOST}."
        )
    if leak < 0 or (leak > 1 and leak.denominator > 1):
        raise InputError(f"the leak of {name!r} must be a whole number, or a share such as 0.25.")
    charge, potential, rest, spike = f"charge({name})", potential_name(name), f"rest({name})", next_name(name)

    def made(
        name: str,
        weights: Mapping[str, Fraction | int],
        bias: Fraction | int,
        activation: ActivationName = "relu",
        shift: int = 0,
    ) -> WrittenUnit:
        terms = {source: Fraction(weight) for source, weight in weights.items() if weight}
        return WrittenUnit(name, terms, Fraction(bias), activation, "at-or-above", shift)

    # Enough to outweigh all else, whatever the sources hold.
    block = _MOST * sum(map(abs, unit.weights.values())) + abs(unit.bias) if spiking.refractory else 0
    shift = min(
        leak.denominator.bit_length() - 1 if leak.denominator.bit_count() == 1 else _LEAK_BITS, _LEAK_BITS
    )
    kept, lost = (round((1 - leak) * 2**shift), 0) if leak < 1 else (1, int(leak))
    units = [
        made(charge, {potential: 1, **unit.weights, rest: -block}, unit.bias),
        made(spike, {charge: 1}, -threshold, "step"),
        made(next_name(potential), {charge: kept, spike: -_MOST * kept}, -lost, shift=shift),
    ]
    memory = {name: Stored(spike), potential: Stored(next_name(potential), start)}
    if spiking.refractory:
        units.append(made(next_name(rest), {rest: 1, spike: spiking.refractory + 1}, -1))
        memory[rest] = Stored(next_name(rest))
    return units, memory
