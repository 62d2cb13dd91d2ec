"""Describes a finished build, as `nnembed build` shows it."""

import textwrap
from typing import Any

from nnembed.firmware.manifest import Build, Wire
from nnembed.firmware.program import Planner
from nnembed.views.text import text_table

_COLUMNS = 100


def build_text(build: Build) -> str:
    """Returns the text that names the image, and gives the wiring, the instructions, and the memory used."""
    manifest, board = build.manifest, build.board
    supply = f"{board.volts:g} V"
    planner = Planner[Any].of(build.spec)
    wiring = text_table(
        ("Signal", "Is", "Pin", "Wire it to"),
        [
            *((wire.name, "input", wire.pin, input_wiring(wire, supply)) for wire in manifest.inputs),
            *((wire.name, "output", wire.pin, output_wiring(wire, supply)) for wire in manifest.outputs),
            *((wire.name, "control", wire.pin, input_wiring(wire, supply)) for wire in manifest.controls),
        ],
    )
    return "\n".join(
        [
            f"Built {build.image} for the {board.title} (build {manifest.build_id}).\n",
            *([f"{wiring}\n"] if manifest.inputs or manifest.outputs else []),
            *(f"{textwrap.fill(text, _COLUMNS)}\n" for text in planner.instructions(build)),
            *(f"{heading:8} {text}" for heading, text in planner.figures(build).items() if text),
            f"Flash    {_share(manifest.flash_bytes, board.flash_bytes)}",
            f"RAM      {_share(manifest.ram_bytes, board.chip.ram_bytes)}",
        ]
    )


def input_wiring(wire: Wire, supply: str) -> str:
    """Returns words such as "a button to GND; pressed is 1" for an input. `supply` is like "5 V"."""
    if wire.is_analog:
        return f"a sensor that gives 0 to {supply}"
    if wire.pull == "external":
        text = f"a signal that is always driven or pulled; {wire.active} is 1"
    else:
        rail, level = ("GND", "low") if wire.pull == "up" else (supply, "high")
        text = f"a button to {rail}; pressed is {int(level == wire.active)}"
    return text + (f"; debounced for {wire.debounce_ms} ms" if wire.debounce_ms else "")


def output_wiring(wire: Wire, supply: str) -> str:
    """Returns words such as "an LED and resistor to GND; lit is 1" for an output. `supply` is like "5 V"."""
    return f"an LED and resistor to {'GND' if wire.active == 'high' else supply}; lit is 1"


def _share(used: int, available: int) -> str:
    return f"{used:,} of {available:,} bytes ({used / available:.0%})"
