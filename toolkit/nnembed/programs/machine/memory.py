"""Reads, resets and steps the state of a running kit."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from nnembed.firmware.manifest import Build
from nnembed.kits.capabilities import Clock, Memory
from nnembed.kits.link.protocol import Link
from nnembed.programs.machine.behaviour import behaviour_of, compare, next_units, with_memory
from nnembed.programs.machine.requests import explore_kit, present_state, set_state, start_state

_meanings: WeakKeyDictionary[Link, dict[bytes, bytes]] = WeakKeyDictionary()


class MachineClock(Clock):
    """Ticks with the inputs that are on the kit's pins."""

    def tick(self, link: Link) -> None:
        set_state(link, present_state(link), ticks=True, holds=True)


class MachineMemory(Memory):
    """A kit with memory remembers its state, which is shown as the values that its units have stored."""

    def clear(self, link: Link, build: Build) -> None:
        set_state(link, start_state(link))

    def read(self, link: Link, build: Build, row: Sequence[int]) -> dict[str, dict[str, float]]:
        """An engine numbers the states in its own way, so the kit is explored once to match them."""
        model = with_memory(build.model)
        if link not in _meanings:
            machine, memories = behaviour_of(model)
            kit, states = explore_kit(link, machine)
            pairs = reversed(compare(machine, kit).pairs)
            _meanings[link] = {states[in_kit]: memories[in_model] for in_model, in_kit in pairs}
        memory = _meanings[link].get(present_state(link))
        if memory is None:  # only another build gets there, by a don't-care
            return {"state": {"unknown": 1}}
        sums, values = (each[0, next_units(model)].tolist() for each in model.evaluate([*row, *memory]))
        return {
            name: {"now": now, "sum": total, "next": value}
            for name, now, total, value in zip(model.memory, memory, sums, values, strict=True)
        }
