"""Gives each state a code of bits, and makes the truth table that a network must then compute."""

import random
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import numpy as np

from nnembed.core.machine import UNSPECIFIED, Machine, bits_for
from nnembed.core.machine_model import MachineModel, Stored
from nnembed.core.model import Model, Unit
from nnembed.core.problem import MAX_INPUTS, Bits, Integers, TruthTable, row_bits, row_numbers
from nnembed.formats.tables.next_state import next_name

# Future outputs are candidates for state bits. They are taken on so many rows, so many ticks ahead.
_MOST_TELLING_ROWS = 8
_TICKS_AHEAD = 4


@dataclass(frozen=True, eq=False)
class Coding:
    """A state assignment, which gives each state of a machine its own code of bits."""

    machine: Machine
    codes: Bits  # The array is states × bits.

    @cached_property
    def shown_bits(self) -> dict[str, int]:
        """The outputs that equal a state bit, and so cost no unit, each with the index of that bit."""
        on, off = self.machine.on_and_off
        misfits = on[..., None] & ~self.codes[:, None] | off[..., None] & self.codes[:, None]
        fits = ~np.asarray(misfits.any(axis=0))
        by_output = zip(self.machine.outputs, fits, strict=True)
        return {name: int(bits.argmax()) for name, bits in by_output if bits.any()}

    @cached_property
    def names(self) -> list[str]:
        """The bits' names. Each is called after the output that it is, or as in the spec, or z0, z1..."""
        machine = self.machine
        if machine.keeps_codes:
            return list(machine.codes)
        taken = {*machine.inputs, *machine.outputs, *machine.codes}
        spare = (name for number in count() if (name := f"z{number}") not in taken)
        own = {bits.tobytes(): name for name, bits in machine.codes.items() if name not in machine.outputs}
        shown = {bit: name for name, bit in reversed(self.shown_bits.items())}
        return [
            shown.get(at) or own.pop(bits.tobytes(), None) or next(spare)
            for at, bits in enumerate(self.codes.T)
        ]

    @cached_property
    def table(self) -> TruthTable:
        """The truth table from the inputs and the state bits, to the next bits and the remaining outputs."""
        machine, width = self.machine, self.codes.shape[1]
        others = [at for at, name in enumerate(machine.outputs) if name not in self.shown_bits]
        leads_on = (machine.successors != UNSPECIFIED)[..., None].repeat(width, 2)
        rows = np.arange(machine.successors.shape[1]) << width | row_numbers(self.codes)[:, None]
        values, care = np.zeros((2, machine.successors.shape[1] << width, width + len(others)), np.bool_)
        next_codes = self.codes[machine.successors] & leads_on
        values[rows] = np.concatenate([next_codes, machine.values[..., others]], 2)
        care[rows] = np.concatenate([leads_on, machine.care[..., others]], 2)
        outputs = (*map(next_name, self.names), *(machine.outputs[at] for at in others))
        return TruthTable((*machine.inputs, *self.names), outputs, values, care)

    def model(self, logic: Model) -> MachineModel:
        """Returns the model with memory that results from feeding back `logic`, a network for `table`."""
        machine = self.machine
        renamed = {logic.outputs[name]: name for name in map(next_name, reversed(self.names))}

        def known_as(name: str) -> str:
            return renamed.get(name, name)

        units = (
            Unit(known_as(unit.name), {known_as(name): w for name, w in unit.weights.items()}, unit.bias)
            for unit in logic.units
        )
        shown = {name: self.names[bit] for name, bit in self.shown_bits.items()}
        outputs = {name: shown.get(name) or known_as(logic.outputs[name]) for name in machine.outputs}
        memory = {
            name: Stored(known_as(logic.outputs[next_name(name)]), int(start))
            for name, start in zip(self.names, self.codes[0], strict=True)
        }
        if not machine.keeps_codes:
            in_order = [*(name for name in outputs.values() if name in memory), *memory]
            memory = {name: memory[name] for name in in_order}
        return MachineModel(machine.inputs, tuple(units), outputs, memory=memory, clock=machine.clock)

    def varied(self, rng: random.Random) -> "Coding":
        """Returns a coding with a random state moved to a nearby code. If that is taken, the two swap."""
        free = [at for at in range(self.codes.shape[1]) if at not in self.shown_bits.values()]
        codes, state = self.codes.copy(), _below(len(self.codes), rng)
        if free:
            for _ in range(1 + _below(2, rng)):
                codes[state, free[_below(len(free), rng)]] ^= True
        moved = codes[state].copy()
        codes[(self.codes == moved).all(axis=1)], codes[state] = self.codes[state], moved
        return replace(self, codes=codes)


def own_coding(machine: Machine) -> Coding:
    """Returns the coding that the spec itself gives its states, with all of its bits."""
    return Coding(machine, np.column_stack(list(machine.codes.values())))


def first_codings(machine: Machine) -> list[Coding]:
    """Returns the plain codings: by the spec's own bits, by the Moore outputs, and by counting.

    One is left out if its truth table would have too many inputs.
    """
    on, _ = machine.on_and_off
    choices = [list(machine.codes.values()), list(on.T[machine.moore_outputs]), []]
    useful = (_useful(columns, len(machine.states), MAX_INPUTS) for columns in choices)
    return [coding for columns in useful if (coding := _completed(machine, columns, None))]


def random_coding(machine: Machine, rng: random.Random) -> Coding | None:
    """Returns a random coding, or None if its truth table would have too many inputs.

    Some of its bits mean something: an output now or soon, or an input or an output at the last tick.
    """
    least = bits_for(len(machine.states))
    width = least + (0, 0, 0, 1, 1, 2, MAX_INPUTS)[_below(7, rng)]
    share = rng.random() * 1.5
    telling = [column for column in _telling_bits(machine, rng) if rng.random() < share]
    return _completed(machine, _useful(telling, len(machine.states), width), rng)


def _telling_bits(machine: Machine, rng: random.Random) -> list[Bits]:
    """Returns state bits that would mean something. Moore outputs come first, since each saves a unit."""
    on, off = machine.on_and_off
    is_free = ~(on | off) & (np.array([rng.random() for _ in range(on.size)]).reshape(on.shape) < 0.5)
    moore = list((on | is_free).T[machine.moore_outputs])
    others: list[Bits] = []
    row_count = machine.successors.shape[1]
    for row in sorted({_below(row_count, rng) for _ in range(_MOST_TELLING_ROWS)}):
        states = np.arange(len(machine.states))
        for _ in range(_TICKS_AHEAD):
            others += list(machine.values[states, row].T)
            states = np.where(machine.successors[states, row] < 0, states, machine.successors[states, row])
    rows = row_bits(range(row_count), len(machine.inputs))
    inputs = np.broadcast_to(rows, (len(machine.states), *rows.shape))
    for past in np.moveaxis(np.concatenate([inputs, machine.values], 2), 2, 0):
        after_on, after_off = (np.isin(range(len(on)), machine.successors[where]) for where in (past, ~past))
        if not (after_on & after_off).any():
            others.append(after_on)
    return [*sorted(moore, key=lambda _: rng.random()), *sorted(others, key=lambda _: rng.random())]


def _useful(columns: list[Bits], state_count: int, width: int) -> list[Bits]:
    """Keeps each column that tells more states apart, as long as `width` bits still suffice for them all."""
    kept: list[Bits] = []
    groups: Integers = np.zeros(state_count, np.int64)
    for column in columns:
        _, finer, sizes = np.unique(2 * groups + column, return_inverse=True, return_counts=True)
        is_new = not any((column == other).all() for other in kept) and 0 < column.sum() < state_count
        is_worth_it = finer.max() > groups.max() or width >= MAX_INPUTS
        if is_new and is_worth_it and len(kept) + 1 + bits_for(int(sizes.max())) <= width:
            kept, groups = [*kept, column], finer
            if width < MAX_INPUTS and sizes.max() == 1:
                break
    return kept


def _completed(machine: Machine, columns: list[Bits], rng: random.Random | None) -> Coding | None:
    """Adds bits until each state has its own code. Returns None if the table would have too many inputs."""
    state_count = len(machine.states)
    chosen = np.array(columns, np.bool_).reshape(len(columns), state_count).T
    groups: dict[bytes, list[int]] = {}
    for state, code in enumerate(chosen):
        groups.setdefault(code.tobytes(), []).append(state)
    least = 0 if columns or machine.inputs else 1  # A truth table needs an input.
    more = max(bits_for(max(map(len, groups.values()))), least)
    if len(machine.inputs) + len(columns) + more > MAX_INPUTS:
        return None
    numbers = np.zeros(state_count, np.int64)
    for states in groups.values():
        order = sorted(range(1 << more), key=lambda _: rng.random()) if rng else range(len(states))
        numbers[states] = order[: len(states)]
    return Coding(machine, np.hstack([chosen, row_bits(numbers, more)]))


def _below(count: int, rng: random.Random) -> int:
    """Returns a random number below `count`. It uses random(), as only that is the same in every Python."""
    return int(rng.random() * count)
