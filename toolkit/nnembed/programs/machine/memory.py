"""What the units of a running kit hold, for `monitor`."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from nnembed.firmware.manifest import Build
from nnembed.kits.link.protocol import Link
from nnembed.programs.machine.behaviour import behaviour_of, compare
from nnembed.programs.machine.requests import explore_kit, present_state

_meanings: WeakKeyDictionary[Link, dict[bytes, bytes]] = WeakKeyDictionary()


def memory_now(link: Link, build: Build, row: Sequence[int]) -> dict[str, dict[str, float]]:
    """Each unit's sum and value, and what is stored of it. An engine numbers the states in its own way."""
    model = build.model
    if link not in _meanings:
        machine, memories = behaviour_of(model)
        kit, states = explore_kit(link, machine)
        _meanings[link] = {states[twin]: memories[own] for own, twin in reversed(compare(machine, kit).pairs)}
    memory = _meanings[link].get(present_state(link))
    if memory is None:  # only another build gets there, by a don't-care
        return {"state": {"unknown": 1}}
    sums, values = (each[0].tolist() for each in model.evaluate(np.array([*row, *memory], np.int64)))
    found = {unit.name: (total, value) for unit, total, value in zip(model.units, sums, values, strict=True)}
    return {
        name: {"now": now, "sum": found[stored.next][0], "next": found[stored.next][1]}
        for (name, stored), now in zip(model.memory.items(), memory, strict=True)
    }
