"""Writes what `monitor` shows: the state of a kit's pins, and the sums of the units between them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from nnembed.core.model import Model, Unit
from nnembed.core.wording import counted
from nnembed.kits.link.identity import Identity
from nnembed.views.model import on_paper, unit_text
from nnembed.views.text import printable, text_table

_KEYS_BY_POSITION = "1234567890ABCDEF"
_LETTERS = "abcdefghijklmnoprstuvwxyz"
_WIDEST_FORMULA = 48
_HEADING_LINES = 6


class Reading(NamedTuple):
    """Holds what a kit says of itself at one moment."""

    inputs: list[int]
    outputs: list[int]
    controls: list[int]
    memory: dict[str, dict[str, float]]  # Each unit has these numbers that change as the kit runs.


def keys_for(inputs: Sequence[str], controls: Sequence[str]) -> dict[str, int]:
    """Maps each keyboard key to the signal that it toggles, counting the inputs and then the controls.

    An input has a key by its position, and also its name if that is one small letter. A control has the first
    letter of its name that is still free. No signal gets q, which quits.
    """
    keys = dict(zip(_KEYS_BY_POSITION, range(len(inputs)), strict=False))
    keys |= {name: at for at, name in enumerate(inputs) if len(name) == 1 and name in _LETTERS}
    for at, name in enumerate(controls, len(inputs)):
        keys[next(key for key in name + _LETTERS if key in _LETTERS and key not in keys)] = at
    return keys


class Panel:
    """Writes a kit's readings as text. Without a model it shows no units, and names signals by their pins."""

    def __init__(
        self, identity: Identity, model: Model | None, controls: Sequence[str], keys: Mapping[str, int]
    ) -> None:
        self._model, self._keys = model, keys
        sides = {"input": identity.inputs, "control": identity.controls, "output": identity.outputs}
        self._sides = [side for side, wires in sides.items() for _ in wires]
        self._pins = [wire.pin for wires in sides.values() for wire in wires]
        self._names = [*model.inputs, *controls, *model.outputs] if model else self._pins

    def frame(self, reading: Reading, height: int) -> str:
        """Returns a screenful: a table of the signals, and one of the kit's memory or of the units' sums.

        The table of sums is cut to fit a terminal of `height` lines.
        """
        signals = [
            [side, name, pin, "● 1" if value else "○ 0", self._keys_text(at)]
            for at, (side, name, pin, value) in enumerate(self._signals(reading))
        ]
        header = ["", "signal", "pin", "value", *(["key"] if self._keys else [])]
        parts = [text_table(header, [row[: len(header)] for row in signals])]
        if reading.memory:
            headings = list(next(iter(reading.memory.values())))
            numbers = [[name, *map(on_paper, held.values())] for name, held in reading.memory.items()]
            parts.append(text_table(["unit", *headings], numbers, right=range(1, len(headings) + 1)))
        elif units := self._units(reading):
            room = max(1, height - len(signals) - _HEADING_LINES)
            rows = [[unit.name, total, value, _formula(unit)] for unit, total, value in units[:room]]
            more = f"\nand {counted(len(units) - room, 'more unit')}" if len(units) > room else ""
            parts.append(text_table(["unit", "sum", "value", "formula"], rows, right={1, 2}) + more)
        return "\n\n".join(parts)

    def line(self, reading: Reading) -> str:
        """Returns the reading as one line, for a log."""
        signals = [f"{name}={value}" for _, name, _, value in self._signals(reading)]
        first_output = len(signals) - len(reading.outputs)
        sums = " ".join(f"{unit.name}:{total:+d}" for unit, total, _ in self._units(reading))
        inside = "; ".join(
            f"{name}: " + " ".join(f"{heading}={on_paper(value)}" for heading, value in held.items())
            for name, held in reading.memory.items()
        ) or (sums and f"sums {sums}")
        read, driven = " ".join(signals[:first_output]), " ".join(signals[first_output:])
        return printable(f"{read} -> {driven}{inside and f'  ({inside})'}")

    def _keys_text(self, signal: int) -> str:
        return " or ".join(key for key, toggled in self._keys.items() if toggled == signal)

    def _signals(self, reading: Reading) -> list[tuple[str, str, str, int]]:
        values = [*reading.inputs, *reading.controls, *reading.outputs]
        return list(zip(self._sides, self._names, self._pins, values, strict=True))

    def _units(self, reading: Reading) -> list[tuple[Unit, int, int]]:
        if self._model is None or self._model.sources != self._model.inputs:
            return []
        sums, results = self._model.evaluate(reading.inputs)
        return list(zip(self._model.units, sums[0].tolist(), results[0].tolist(), strict=True))


def _formula(unit: Unit) -> str:
    text = unit_text(unit)
    return text if len(text) <= _WIDEST_FORMULA else f"{text[: _WIDEST_FORMULA - 1]}…"
