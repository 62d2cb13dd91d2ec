"""A serial line that is as bad as its planted faults make it."""

import math
from collections.abc import Sequence
from random import Random

from nnembed.kits.virtual.faults import WIRING_KINDS, Fault


class Line:
    """Each direction draws its own chances byte by byte, so timing does not change which bytes suffer."""

    def __init__(self, faults: Sequence[Fault], seed: int) -> None:
        numbers = {f.kind: [*map(float, f.arguments)] for f in faults if f.kind not in WIRING_KINDS}
        self._mute = "mute" in numbers
        self._loss, self._damage = (numbers.get(kind, [0.0])[0] for kind in ("lose", "damage"))
        self._inward, self._outward = Random(2 * seed), Random(2 * seed + 1)
        self._until_reset = numbers.get("reset", [math.inf])[0]
        self._until_unplug, self.unplugged_seconds = [*numbers.get("unplug", []), math.inf, math.inf][:2]

    def to_kit(self, data: bytes, is_drive: bool = False) -> tuple[bytes, bool]:
        """What arrives, and whether the kit is then pulled out."""
        if data and len(data) >= self._until_unplug:
            data, self._until_unplug = data[: int(self._until_unplug)], math.inf
            return self._spoil(data, self._inward, is_drive), True
        self._until_unplug -= len(data)
        return self._spoil(data, self._inward, is_drive), False

    def to_host(self, data: bytes, is_drive: bool = False) -> tuple[bytes, bool]:
        """What arrives, and whether the kit then resets."""
        if data and len(data) >= self._until_reset:
            data, self._until_reset = data[: int(self._until_reset)], math.inf
            return self._spoil(data, self._outward, is_drive), True
        self._until_reset -= len(data)
        return self._spoil(data, self._outward, is_drive), False

    def _spoil(self, data: bytes, chance: Random, is_drive: bool) -> bytes:
        if self._mute:
            return b""
        if is_drive or not (
            self._loss or self._damage
        ):  # a drive's packets are repeated until they are right
            return data
        return bytes(
            byte ^ chance.randrange(1, 256) if chance.random() < self._damage else byte
            for byte in data
            if chance.random() >= self._loss
        )
