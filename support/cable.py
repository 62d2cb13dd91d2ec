"""A virtual cable whose wires a test can cut."""

import numpy as np

from nnembed.kits.pads import FLOATING
from nnembed.kits.virtual.cable import Cable


class CuttableCable(Cable):
    def cut(self, kit_pin):
        """Removes the wire to this pin of the kit, and leaves both its ends floating."""
        with self._tester.lock:
            near = {far.name: near for near, far in self._wires.items()}[kit_pin]
            del self._wires[near]
            self._tester.emulator.drive(near, FLOATING)
            self._kit.apply([kit_pin], np.array([[FLOATING]], np.int8), [], 0)
