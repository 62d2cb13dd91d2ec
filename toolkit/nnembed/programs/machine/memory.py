"""Reads, resets and steps the state of a running kit."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from nnembed.firmware.manifest import Build
from nnembed.kits.capabilities import Clock, Memory
from nnembed.kits.link.protocol import Link
from nnembed.programs.machine.behaviour import behaviour_of, compare, with_memory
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
            _meanings[link] = {
                states[twin]: memories[own] for own, twin in reversed(compare(machine, kit).pairs)
            }
        memory = _meanings[link].get(present_state(link))
        if memory is None:  # only another build gets there, by a don't-care
            return {"state": {"unknown": 1}}
        sums, values = (each[0].tolist() for each in model.evaluate(np.array([*row, *memory], np.int64)))
        found = {
            unit.name: (total, value) for unit, total, value in zip(model.units, sums, values, strict=True)
        }
        return {
            name: {"now": now, "sum": found[stored.next][0], "next": found[stored.next][1]}
            for (name, stored), now in zip(model.memory.items(), memory, strict=True)
        }
