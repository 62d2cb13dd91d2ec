"""Reads, resets and steps the state of a running kit."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from nnembed.core.machine_model import MachineModel
from nnembed.firmware.manifest import Build
from nnembed.kits.capabilities import Clock, Memory
from nnembed.kits.link.protocol import Link
from nnembed.programs.machine.behaviour import compare, listing_of, next_units, with_memory
from nnembed.programs.machine.requests import (
    explore_kit,
    holds_memory_of,
    present_state,
    set_state,
    start_state,
)

# For each kit, `_meanings` maps the engine's states to the values in the model's memory.
_meanings: WeakKeyDictionary[Link, dict[bytes, bytes] | None] = WeakKeyDictionary()


class MachineClock(Clock):
    """Makes a kit tick with the inputs that are on its pins."""

    def tick(self, link: Link) -> None:
        """Makes the kit tick once, over serial, with the inputs on its pins. Its own clock pauses for 2 s."""
        set_state(link, present_state(link), ticks=True, holds=True)


class MachineMemory(Memory):
    """Resets and reads a kit's state, which is shown as the values that its units have stored."""

    def clear(self, link: Link, build: Build) -> None:
        """Puts the kit back in the state that it has after a reset."""
        set_state(link, start_state(link))

    def read(self, link: Link, build: Build, row: Sequence[int]) -> dict[str, dict[str, float]]:
        """Returns each stored value now, with the sum and the value that a tick with `row` gives it."""
        model = with_memory(build.model)
        if link not in _meanings:
            _meanings[link] = _meanings_of(link, model)
        state, meanings = present_state(link), _meanings[link]
        memory = state if meanings is None else meanings.get(state)
        # Only another build gets to such a state, through a don't-care.
        if memory is None:
            return {"state": {"unknown": 1}}
        sums, values = (each[0, next_units(model)].tolist() for each in model.evaluate([*row, *memory]))
        return {
            name: {"now": now, "sum": total, "next": value}
            for name, now, total, value in zip(model.memory, memory, sums, values, strict=True)
        }


def _meanings_of(link: Link, model: MachineModel) -> dict[bytes, bytes] | None:
    """Explores the kit, to match its states with the model's, since an engine numbers them in its own way.

    If they are too many to list, the kit's state is the model's memory itself, and it returns None.
    """
    if not (listing := listing_of(model)):
        return None if holds_memory_of(link, model) else {}
    machine, memories = listing
    kit, states = explore_kit(link, machine)
    return {states[in_kit]: memories[in_model] for in_model, in_kit in reversed(compare(machine, kit).pairs)}
