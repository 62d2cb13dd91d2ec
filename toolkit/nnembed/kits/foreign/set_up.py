"""Slips in how a program has set up its pins, which show before any row is tried."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from nnembed.firmware.manifest import Wire
from nnembed.kits.pads import FLOATING, HIGH, LOW, Pad, Pinout

_PULLS = {"up": (HIGH, "INPUT_PULLUP"), "down": (LOW, "INPUT_PULLDOWN")}


def set_up_slips(pinout: Pinout, pads: Mapping[str, Pad]) -> list[str]:
    """A sentence for each. A pin that is not among `pads` cannot be seen."""
    board = pinout.board

    def slip(side: str, wires: list[Wire], fault: str, mode: str) -> Iterator[str]:
        """`fault` has both forms of its verb, as in "is|are"."""
        if wires:
            named = ", ".join(f"{wire.name} ({wire.pin})" for wire in wires)
            verbs, rest = fault.split(" ", 1)
            number, is_many = board.chip.arduino_pin(board, wires[0].pin), len(wires) > 1
            remedy = f" In a sketch, write pinMode({number}, {mode}){', and so on' * is_many}." * bool(number)
            yield f"{side}{'s' * is_many} {named} {verbs.split('|')[is_many]} {rest}.{remedy}"

    inputs = [wire for wire in pinout.worked if wire.pin in pads]
    driven = [wire for wire in inputs if pads[wire.pin].drive != FLOATING]
    mode = _PULLS.get(driven[0].pull or "", (None, "INPUT"))[1] if driven else ""
    slips = [*slip("input", driven, "is|are driven by the chip, which a button would short", mode)]
    for pull, (level, mode) in _PULLS.items():
        loose = [w for w in inputs if w not in driven and w.pull == pull and pads[w.pin].pull != level]
        slips += slip("input", loose, f"has|have no pull-{pull}, so a released button is not seen", mode)
    idle = [wire for wire in pinout.outputs if wire.pin in pads and pads[wire.pin].drive == FLOATING]
    slips += slip("output", idle, "is|are never driven", "OUTPUT")
    known = {wire.pin for wire in (*pinout.worked, *pinout.outputs)} | board.reserved.keys()
    strays = [pin for pin, pad in pads.items() if pad.drive != FLOATING and pin not in known]
    if strays and idle:
        slips[-1] += f" The program drives {', '.join(strays)} instead."
    return slips


def unpulled(inputs: Sequence[Wire]) -> tuple[Wire, ...]:
    """As if a resistor held each, so that a program's logic can be judged apart from its pulls."""
    return tuple(replace(wire, pull="external") for wire in inputs)
