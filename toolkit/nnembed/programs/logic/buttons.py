"""Works the pins of a kit whose inputs are buttons."""

from nnembed.core.problem import Bits
from nnembed.firmware.manifest import Build
from nnembed.kits.capabilities import Buttons
from nnembed.kits.link.protocol import Link
from nnembed.kits.pads import BUSY_KIT_SECONDS, Pads
from nnembed.programs.logic.requests import drive, read_pads


class LogicButtons(Buttons):
    """Reads and presses the buttons of gates, machines and learners, which all report their pads alike."""

    def read(self, link: Link) -> tuple[Bits, Bits]:
        return read_pads(link)

    def press(self, pads: Pads, build: Build, row: Bits) -> list[int]:
        return list(drive(pads, build, row[None], BUSY_KIT_SECONDS)[0].tolist())
