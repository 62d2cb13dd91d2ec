"""What is wired to each pin, and the parts list that follows from it."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from nnembed.firmware.manifest import Build, Wire
from nnembed.views.build import input_wiring, output_wiring

PartKind = Literal["button", "led", "signal", "sensor"]
SideName = Literal["input", "control", "output"]
Rail = Literal["ground", "supply"]

_LED_VOLTS = 2.0  # red, yellow and green ones
_OHMS = (330, 470, 680, 1000, 1500, 2200, 3300, 4700)


@dataclass(frozen=True)
class Connection:
    wire: Wire
    side: SideName
    number: int  # among its side's signals
    kind: PartKind
    rail: Rail | None  # where the part's other leg goes
    advice: str

    @property
    def rails(self) -> tuple[Rail, ...]:
        """All that the part is joined to."""
        return ("ground", "supply") if self.kind == "sensor" else (self.rail,) if self.rail else ()

    @property
    def is_pressed_for_one(self) -> bool:
        return (self.rail == "ground") == (self.wire.active == "low")


def connections(build: Build) -> list[Connection]:
    supply, manifest = f"{build.board.volts:g} V", build.manifest
    made = []
    read: tuple[tuple[SideName, tuple[Wire, ...]], ...] = (
        ("input", manifest.inputs),
        ("control", manifest.controls),
    )
    for side, wires in read:
        for number, wire in enumerate(wires):
            if wire.is_analog:
                advice = f"{input_wiring(wire, supply)}, fed from {supply} and GND"
                made.append(Connection(wire, side, number, "sensor", "ground", advice))
            elif wire.pull == "external":
                made.append(Connection(wire, side, number, "signal", None, input_wiring(wire, supply)))
            else:
                rail: Rail = "ground" if wire.pull == "up" else "supply"
                made.append(Connection(wire, side, number, "button", rail, input_wiring(wire, supply)))
    for number, wire in enumerate(manifest.outputs):
        rail = "ground" if wire.active == "high" else "supply"
        made.append(Connection(wire, "output", number, "led", rail, output_wiring(wire, supply)))
    return made


def resistor_text(build: Build) -> str:
    """The brightest that the chip can afford."""
    least = len(build.manifest.outputs) * (build.board.volts - _LED_VOLTS) / build.board.chip.led_amperes
    ohms = next((ohms for ohms in _OHMS if ohms >= least), _OHMS[-1])
    return f"{ohms} Ω" if ohms < 1000 else f"{ohms / 1000:g} kΩ"


def parts_list(build: Build, wired: list[Connection], feeds: int) -> list[tuple[int, str]]:
    """`feeds` counts the wires from the board to the rails."""
    kinds = Counter(each.kind for each in wired)
    jumpers = feeds + sum(1 + len(each.rails) for each in wired)  # to the part's pin, and to its rails
    parts = [
        (1, f"{build.board.title}, with a USB cable that carries data"),
        (int(jumpers > 0), "breadboard"),
        (kinds["button"], "push button, normally open"),
        (kinds["signal"], f"source of a {build.board.volts:g} V logic signal"),
        (kinds["sensor"], f"analog sensor, 0 to {build.board.volts:g} V"),
        (kinds["led"], "LED, red, yellow or green"),
        (kinds["led"], f"resistor, {resistor_text(build)}"),
        (jumpers, "jumper wire"),
    ]
    return [(count, part) for count, part in parts if count]
