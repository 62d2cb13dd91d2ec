"""A state machine, as the table of its transitions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from nnembed.core.clock import BUTTON
from nnembed.core.errors import InputError
from nnembed.core.problem import MAX_INPUTS, Bits, Integers, all_rows, check_signals, row_numbers

MAX_STATES = 4096
UNSPECIFIED = -1  # This stands for a next state that does not matter.


def bits_for(count: int) -> int:
    """Returns the number of bits needed to encode `count` states."""
    return (count - 1).bit_length()


def most_states(input_count: int) -> int:
    """Returns how many states a machine with so many inputs may have."""
    return min(MAX_STATES, 1 << MAX_INPUTS - input_count)


def check_size(state_count: int, input_count: int) -> None:
    """Raises InputError if a machine with so many states and inputs is past the limits."""
    if state_count > MAX_STATES:
        raise InputError(f"there are too many states: the limit is {MAX_STATES:,}.")
    if (bits := bits_for(state_count)) + input_count > MAX_INPUTS:
        raise InputError(
            f"there are too many states and inputs: {state_count:,} state(s) take {bits} bit(s), and with "
            f"{input_count} inputs that is more than the limit of {MAX_INPUTS}."
        )


@dataclass(frozen=True, eq=False)
class Machine:
    """A Mealy machine that starts in its first state, and moves to a next state at each tick.

    Between ticks, the outputs follow the inputs. A Moore machine is one whose outputs are the same on all
    rows of a state.
    """

    kind: ClassVar[str] = "machine"

    inputs: tuple[str, ...]  # A machine may have no inputs.
    outputs: tuple[str, ...]
    states: tuple[str, ...]
    successors: Integers  # This gives the next state, as states × rows of inputs.
    values: Bits  # The outputs are states × rows × outputs, and are False wherever `care` is False.
    care: Bits
    codes: dict[str, Bits] = field(default_factory=dict)  # The spec may name the bits of its state.
    clock: str = BUTTON
    keeps_codes: bool = False  # The network must use `codes`, even if others would take fewer units.

    def __post_init__(self) -> None:
        check_size(len(self.states), len(self.inputs))
        check_signals(self.inputs, self.outputs, needs_input=False)

    @property
    def specified(self) -> Bits:
        """Which transitions have a next state or an output that matters, as states × rows."""
        return np.asarray((self.successors != UNSPECIFIED) | self.care.any(axis=2))

    @property
    def is_complete(self) -> bool:
        """Whether every next state and every output is specified, with no don't-cares."""
        return bool(self.care.all()) and UNSPECIFIED not in self.successors

    @property
    def on_and_off(self) -> tuple[Bits, Bits]:
        """Two masks of states × outputs: where some input requires the output on, and where some off."""
        return np.asarray(self.values.any(axis=1)), np.asarray((self.care & ~self.values).any(axis=1))

    @property
    def moore_outputs(self) -> Bits:
        """Whether each output could depend on the state alone, as a Moore machine's do."""
        is_on, is_off = self.on_and_off
        return np.asarray(~(is_on & is_off).any(axis=0))

    def only(self, columns: Sequence[int]) -> "Machine":
        """Returns the machine with just the outputs at these indices."""
        outputs = tuple(self.outputs[at] for at in columns)
        return replace(self, outputs=outputs, values=self.values[..., columns], care=self.care[..., columns])

    def reordered(self, order: Sequence[int]) -> "Machine":
        """Returns the machine with its inputs in this order. Any that `order` leaves out come last."""
        order = [*order, *(at for at in range(len(self.inputs)) if at not in order)]
        rows = row_numbers(all_rows(len(order))[:, np.argsort(order)])
        return replace(
            self,
            inputs=tuple(self.inputs[at] for at in order),
            successors=self.successors[:, rows],
            values=self.values[:, rows],
            care=self.care[:, rows],
        )

    def reachable(self, start: int = 0) -> "Machine":
        """Returns the machine with `start` as its first state, and without the states it cannot reach."""
        found, pending = {start}, [start]
        while pending:
            fresh = set(self.successors[pending.pop()].tolist()) - found - {UNSPECIFIED}
            found |= fresh
            pending += fresh
        kept = [start, *sorted(found - {start})]
        numbers = np.full(len(self.states) + 1, UNSPECIFIED)
        numbers[kept] = range(len(kept))
        return replace(
            self,
            states=tuple(self.states[at] for at in kept),
            successors=numbers[self.successors[kept]],
            values=self.values[kept],
            care=self.care[kept],
            codes={name: bits[kept] for name, bits in self.codes.items()},
        )
