"""Follows a kit's pins and units for `monitor`, and works a virtual kit's buttons."""

from nnembed.bench.kit import Kit
from nnembed.kits.capabilities import Buttons, Memory
from nnembed.kits.controls import hold_buttons, read_controls
from nnembed.kits.verify import require_kind
from nnembed.views.monitor import Panel, Reading, keys_for
from nnembed.views.text import printable


class Monitor:
    """Watches one kit, whose readings `panel` turns into text. Raises CheckError if it is of another kind.

    A kit that fails the logic check is shown under its pins' names, with no sums, and the observer is told.
    """

    def __init__(self, kit: Kit, buttons: Buttons) -> None:
        require_kind(kit.link.identity, kit.spec.program_kind)
        logic = kit.check(pads=None)  # The pads are left out, since a planted fault would show there.
        if not logic.passed:
            warning = f"The kit does not match {kit.spec.name} ({logic.summary}). Showing its pins only."
            kit.spec.observer.note(printable(warning))
        controls = [wire.name for wire in kit.build.manifest.controls] if kit.build else []
        self._kit, self._buttons = kit, buttons
        self._memory = Memory.find(kit.spec) if logic.passed else None
        self._keys = keys_for(kit.model.inputs, controls) if kit.pads else {}
        self._held = [0] * (len(kit.model.inputs) + len(controls))
        self.panel = Panel(kit.link.identity, kit.model if logic.passed else None, controls, self._keys)

    def toggle(self, key: str) -> None:
        """Presses or releases the virtual button that has this key, if any, from the next reading on."""
        if key in self._keys:
            self._held[self._keys[key]] ^= 1

    def read(self) -> Reading:
        """Holds a virtual kit's buttons as they have been toggled, and returns what the kit then reports."""
        kit, count = self._kit, len(self._kit.model.inputs)
        if kit.pads and kit.build:
            hold_buttons(kit.pads, kit.build, self._held[:count], self._held[count:])
        inputs, outputs = (side.astype(int).tolist() for side in self._buttons.read(kit.link))
        memory = self._memory.read(kit.link, kit.build, inputs) if self._memory and kit.build else {}
        return Reading(inputs, outputs, read_controls(kit.link), memory)
