"""The integer model of a state machine: a network whose units read values from the tick before."""

from collections.abc import Sequence
from typing import ClassVar

import msgspec

from nnembed.core.clock import hertz_of
from nnembed.core.errors import InputError
from nnembed.core.model import Model, Unit
from nnembed.core.problem import check_signals

MAX_MEMORY = 64
_MOST_STORED = {"step": 1, "relu": 255}  # Only units with these activations can be stored.


class Stored(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A unit's value from the tick before, which any unit may read under a name of its own."""

    next: str  # At each tick, the stored value becomes that of the unit with this name.
    start: int = 0


class MachineModel(Model, frozen=True, kw_only=True):
    """A network with memory. Its units read the inputs and the stored values, and an output may be either."""

    kind: ClassVar[str] = "machine"

    memory: dict[str, Stored] = msgspec.field(default_factory=dict)
    clock: str  # This says what makes it tick: "button", "edge", or a rate such as "2Hz".

    def __post_init__(self) -> None:
        check_signals(self.inputs, list(self.outputs), needs_input=False)
        self._check_memory()
        self._check_connections(stored=self.memory)
        self.bounds()

    @property
    def sources(self) -> tuple[str, ...]:
        """The names that the first units read: the inputs, and then the stored values."""
        return (*self.inputs, *self.memory)

    @property
    def file_format(self) -> int:
        """The number of the oldest format of model.json that can hold memory, which is 3."""
        return 3

    def source_ranges(self) -> dict[str, tuple[int, int]]:
        """Returns the range of each of `sources`: 0 to 1, or 0 to 255 for a stored value of a relu unit."""
        activations = {unit.name: unit.activation for unit in self.units}
        stored = {name: (0, _MOST_STORED[activations[each.next]]) for name, each in self.memory.items()}
        return super().source_ranges() | stored

    def live_units(self) -> tuple[Unit, ...]:
        """Returns the units that the outputs or the stored values depend on, without their zero weights."""
        return self._units_behind([*self.outputs.values(), *(each.next for each in self.memory.values())])

    def only(self, outputs: Sequence[str]) -> "MachineModel":
        """Returns the model with just these outputs, and the units and stored values that they depend on."""
        kept, memory = {name: self.outputs[name] for name in outputs}, dict[str, Stored]()
        while True:
            units = self._units_behind([*kept.values(), *(each.next for each in memory.values())])
            used = {*kept.values(), *(source for unit in units for source in unit.weights)}
            if (needed := {name: each for name, each in self.memory.items() if name in used}) == memory:
                return MachineModel(self.inputs, units, kept, memory=memory, clock=self.clock)
            memory = needed

    def _check_memory(self) -> None:
        if len(self.memory) > MAX_MEMORY:
            raise InputError(f"a network with memory may have at most {MAX_MEMORY} stored values.")
        hertz_of(self.clock)
        activations = {unit.name: unit.activation for unit in self.units}
        for name, stored in self.memory.items():
            if name in self.inputs:
                raise InputError(f"the name {name!r} is used twice. Give each unit its own.")
            if (most := _MOST_STORED.get(activations.get(stored.next, ""))) is None:
                raise InputError(
                    f"{name!r} is kept from tick to tick, so it must come from a step or relu unit."
                )
            if not 0 <= stored.start <= most:
                raise InputError(f"{name!r} cannot start at {stored.start}. It holds 0 to {most}.")
