"""Reads a hand-written neuron into `Neurons`, makes plain units of that, and checks them against it."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

import numpy as np
from msgspec import structs

from nnembed.core.errors import InputError
from nnembed.core.machine_model import MachineModel, Stored
from nnembed.core.model import Model
from nnembed.core.neurons import Neurons, NeuronState
from nnembed.core.problem import Integers
from nnembed.formats.project.hand_network import RELU_MOST, WrittenUnit
from nnembed.formats.tables.next_state import next_name

_MOST_LEAK_BITS = 8


def potential_name(neuron: str) -> str:
    """Returns the name of the stored value that holds a neuron's membrane potential, as "v(n)" for n."""
    return f"v({neuron})"


def charge_name(neuron: str) -> str:
    """Returns the name of the unit that adds a neuron's inputs to its potential."""
    return f"charge({neuron})"


def rest_name(neuron: str) -> str:
    """Returns the name of the stored value that counts a neuron's refractory time down."""
    return f"rest({neuron})"


def leak_bits(leak: Fraction) -> int:
    """Returns the bits of fraction with which a leak is taken: as few as hold it exactly, and at most 8."""
    is_binary = leak.denominator.bit_count() == 1
    return min(leak.denominator.bit_length() - 1, _MOST_LEAK_BITS) if is_binary else _MOST_LEAK_BITS


def read_neuron(
    unit: WrittenUnit,
    previous: Mapping[str, Fraction],
    threshold: Fraction,
    leak: Fraction,
    refractory: int,
    start: int,
) -> Neurons:
    """Returns the one neuron that these settings describe, or raises InputError if they do not fit bytes.

    The potential loses `leak` at each tick or, if that is below 1, that share.
    """
    numbers = (*unit.weights.values(), *previous.values(), unit.bias, threshold)
    if any(number.denominator > 1 for number in numbers):
        raise InputError(
            f"the neuron {unit.name!r} works in integers, so its weights, bias and threshold must be whole."
        )
    if not (0 <= start < threshold <= RELU_MOST and refractory < RELU_MOST):
        raise InputError(
            f"the neuron {unit.name!r} needs a threshold from 1 to {RELU_MOST}, a start from 0 to below "
            f"that, and a refractory time below {RELU_MOST}."
        )
    if leak < 0 or (leak > 1 and leak.denominator > 1):
        raise InputError(f"the leak of {unit.name!r} must be a whole number, or a share such as 0.25.")
    bits = leak_bits(leak)
    kept, lost = (round((1 - leak) * 2**bits), 0) if leak < 1 else (1, int(leak))
    return Neurons(
        bits=32,
        kept=(kept << 31 - bits,),
        threshold=(int(threshold) - 1,),  # A written neuron fires at its threshold, and these above theirs.
        bias=(int(unit.bias),),
        lost=(lost,),
        start=(start,),
        refractory=refractory,
        is_unsigned=True,
    )


def neuron_units(
    name: str, weights: Mapping[str, Fraction], neuron: Neurons, shift: int, largest: int
) -> tuple[list[WrittenUnit], dict[str, Stored]]:
    """Returns the three plain units that compute a neuron, or four with a refractory time, and their memory.

    The share that the potential keeps is written with `shift` bits of fraction. No source is farther
    from 0 than `largest`.
    """
    assert neuron.threshold
    (threshold,), (bias,), (lost,), (start,) = neuron.threshold, neuron.bias, neuron.lost, neuron.start
    kept = (neuron.kept[0] << shift) // neuron.one
    charge, potential, rest, spike = charge_name(name), potential_name(name), rest_name(name), next_name(name)

    def relu(name: str, weights: Mapping[str, Fraction | int], bias: int) -> WrittenUnit:
        terms = {source: Fraction(weight) for source, weight in weights.items() if weight}
        return WrittenUnit(name, terms, Fraction(bias), "relu", "at-or-above")

    # While the neuron rests, this weight outweighs all else, whatever the sources hold.
    block = largest * sum(map(abs, weights.values())) + abs(bias) if neuron.refractory else 0
    units = [
        relu(charge, {potential: 1, **weights, rest: -block}, bias),
        replace(relu(spike, {charge: 1}, -threshold - 1), activation="step"),
        replace(relu(next_name(potential), {charge: kept, spike: -RELU_MOST * kept}, -lost), shift=shift),
    ]
    memory = {name: Stored(spike), potential: Stored(next_name(potential), start)}
    if neuron.refractory:
        units.append(relu(next_name(rest), {rest: 1, spike: neuron.refractory + 1}, -1))
        memory[rest] = Stored(next_name(rest))
    return units, memory


def check_neuron(model: MachineModel, name: str, weights: Mapping[str, Fraction], neuron: Neurons) -> None:
    """Raises InputError unless the model's units for a neuron do just what `NeuronState.step` does.

    They are tried in every state that the neuron can be in, with every drive that its `weights` can give.
    """
    assert neuron.threshold
    potential, rest = potential_name(name), rest_name(name)
    stored = {each: model.memory[each] for each in (name, potential, rest) if each in model.memory}
    units = {unit.name: unit for unit in model.units}
    charge = units[charge_name(name)]
    own = {source: weight for source, weight in charge.weights.items() if source in (potential, rest)}
    is_wired = charge.weights == own | {source: weight for source, weight in weights.items() if weight}
    if not is_wired or (stored[potential].start,) != neuron.start:
        raise InputError(f"the units of the neuron {name!r} have other weights or another start than it has.")

    # A resting neuron has just been emptied, so it has no potential.
    states = [(each, 0) for each in range(neuron.threshold[0] + 1)]
    states += [(0, each + 1) for each in range(neuron.refractory)]
    drives = _drives(model, weights, neuron.bias[0])
    cases = np.column_stack([np.tile(drives, len(states)), np.repeat(states, len(drives), axis=0)])
    state = NeuronState(neuron, len(cases))
    state.potential, state.rest = cases[:, 1:2], cases[:, 2:]
    wanted = np.hstack([state.step(cases[:, :1]), state.potential, state.rest])

    # The neuron's units stand alone here, and one input takes the place of all its weighted sources.
    drive, outputs = f"drive({name})", {each.next: each.next for each in stored.values()}
    alone = (structs.replace(charge, weights=own | {drive: 1}), *(units[each] for each in outputs))
    got = np.zeros_like(wanted)
    got[:, : len(outputs)] = Model((drive, potential, rest), alone, outputs).scores(cases)
    if len(wrong := cases[(got != wanted).any(axis=1)]):
        doing = "while it rests" if wrong[0, 2] else f"at a potential of {wrong[0, 1]}"
        raise InputError(
            f"the units of the neuron {name!r} would not act as a neuron does, if its inputs added up to "
            f"{wrong[0, 0]:,} {doing}."
        )


def _drives(model: MachineModel, weights: Mapping[str, Fraction], bias: int) -> Integers:
    """Returns the least and the most that the weights can add up to, and all between that matter.

    Any drive that is left out empties or fills a byte, as one of those two does.
    """
    ranges = model.source_ranges() | {name: each.value for name, each in model.bounds().items()}
    terms = [[int(weight) * end for end in ranges[source]] for source, weight in weights.items()]
    least, most = sum(map(min, terms)), sum(map(max, terms))
    return np.unique(np.clip([least, most, *range(-RELU_MOST - bias, RELU_MOST - bias + 1)], least, most))
