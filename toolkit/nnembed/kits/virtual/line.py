"""A serial line that is as bad as its planted faults make it."""

import math
from collections.abc import Sequence
from random import Random

from nnembed.kits.virtual.faults import WIRING_KINDS, Fault


class Line:
    """Passes bytes between the host and a virtual kit, and loses, damages or cuts them off as the faults say.

    Each direction draws its own random numbers byte by byte, so timing does not change which bytes suffer.
    """

    def __init__(self, faults: Sequence[Fault], seed: int) -> None:
        numbers = {f.kind: [*map(float, f.arguments)] for f in faults if f.kind not in WIRING_KINDS}
        self._mute = "mute" in numbers
        self._loss, self._damage = (numbers.get(kind, [0.0])[0] for kind in ("lose", "damage"))
        until_unplug, self.unplugged_seconds = [*numbers.get("unplug", []), math.inf, math.inf][:2]
        self._bytes_left = {"in": until_unplug, "out": numbers.get("reset", [math.inf])[0]}
        self._rngs = {"in": Random(2 * seed), "out": Random(2 * seed + 1)}

    def to_kit(self, data: bytes, is_drive: bool = False) -> tuple[bytes, bool]:
        """Returns the bytes that reach the kit, and whether the kit is then pulled out.

        `is_drive` says that the kit is now a bootloader's USB drive, so no byte is lost or damaged at random.
        """
        return self._carry("in", data, is_drive)

    def to_host(self, data: bytes, is_drive: bool = False) -> tuple[bytes, bool]:
        """Returns the bytes that reach the host, and whether the kit then resets.

        `is_drive` says that the kit is now a bootloader's USB drive, so no byte is lost or damaged at random.
        """
        return self._carry("out", data, is_drive)

    def _carry(self, way: str, data: bytes, is_drive: bool) -> tuple[bytes, bool]:
        left, rng = self._bytes_left[way], self._rngs[way]
        if is_cut := bool(data) and len(data) >= left:
            data, left = data[: int(left)], math.inf
        self._bytes_left[way] = left - len(data)
        # USB repeats a drive's packets until they are right.
        if (self._loss or self._damage) and not is_drive:
            kept = (byte for byte in data if rng.random() >= self._loss)
            data = bytes(b ^ rng.randrange(1, 256) if rng.random() < self._damage else b for b in kept)
        return b"" if self._mute else data, is_cut
