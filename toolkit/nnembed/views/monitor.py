"""What `monitor` shows: a kit's pins now, and the sums of the units between them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from nnembed.core.model import Model, Unit
from nnembed.core.wording import counted
from nnembed.kits.link.identity import Identity
from nnembed.views.model import PLACES_ON_PAPER, number, unit_text
from nnembed.views.text import printable, text_table

_KEYS_BY_POSITION = "1234567890ABCDEF"
_LETTERS = "abcdefghijklmnoprstuvwxyz"
_WIDEST_FORMULA = 48
_HEADING_LINES = 6


class Reading(NamedTuple):
    """What a kit says of itself at one moment."""

    inputs: list[int]
    outputs: list[int]
    controls: list[int]
    memory: dict[str, dict[str, float]]  # the numbers that change as it runs, for each unit


def keys_for(inputs: Sequence[str], controls: Sequence[str]) -> dict[str, int]:
    """Each key's place among the inputs and then the controls. q quits.

    An input has a key by its position, and also its name if that is one small letter. A control has the first
    letter of its name that is still free.
    """
    keys = dict(zip(_KEYS_BY_POSITION, range(len(inputs)), strict=False))
    keys |= {name: at for at, name in enumerate(inputs) if len(name) == 1 and name in _LETTERS}
    for at, name in enumerate(controls, len(inputs)):
        keys[next(key for key in name + _LETTERS if key in _LETTERS and key not in keys)] = at
    return keys


class Panel:
    """Without a model there are no units, and signals go by their pins."""

    def __init__(
        self, identity: Identity, model: Model | None, controls: Sequence[str], keys: Mapping[str, int]
    ) -> None:
        self._model, self._keys = model, keys
        sides = {"input": identity.inputs, "control": identity.controls, "output": identity.outputs}
        self._sides = [side for side, wires in sides.items() for _ in wires]
        self._pins = [wire.pin for wires in sides.values() for wire in wires]
        self._names = [*model.inputs, *controls, *model.outputs] if model else self._pins

    def frame(self, reading: Reading, height: int) -> str:
        signals = [
            [
                side,
                name,
                pin,
                "● 1" if value else "○ 0",
                " or ".join(key for key, toggled in self._keys.items() if toggled == at),
            ]
            for at, (side, name, pin, value) in enumerate(self._signals(reading))
        ]
        header = ["", "signal", "pin", "value", *(["key"] if self._keys else [])]
        parts = [text_table(header, [row[: len(header)] for row in signals])]
        if reading.memory:
            headings = list(next(iter(reading.memory.values())))
            numbers = [[name, *map(_number, held.values())] for name, held in reading.memory.items()]
            parts.append(text_table(["unit", *headings], numbers, right=range(1, len(headings) + 1)))
        elif units := self._units(reading):
            room = max(1, height - len(signals) - _HEADING_LINES)
            rows = [[unit.name, total, value, _formula(unit)] for unit, total, value in units[:room]]
            more = f"\nand {counted(len(units) - room, 'more unit')}" if len(units) > room else ""
            parts.append(text_table(["unit", "sum", "value", "formula"], rows, right={1, 2}) + more)
        return "\n\n".join(parts)

    def line(self, reading: Reading) -> str:
        """For a log."""
        signals = [f"{name}={value}" for _, name, _, value in self._signals(reading)]
        first_output = len(signals) - len(reading.outputs)
        sums = " ".join(f"{unit.name}:{total:+d}" for unit, total, _ in self._units(reading))
        inside = "; ".join(
            f"{name}: " + " ".join(f"{heading}={_number(value)}" for heading, value in held.items())
            for name, held in reading.memory.items()
        ) or (sums and f"sums {sums}")
        read, driven = " ".join(signals[:first_output]), " ".join(signals[first_output:])
        return printable(f"{read} -> {driven}{inside and f'  ({inside})'}")

    def _signals(self, reading: Reading) -> list[tuple[str, str, str, int]]:
        values = [*reading.inputs, *reading.controls, *reading.outputs]
        return list(zip(self._sides, self._names, self._pins, values, strict=True))

    def _units(self, reading: Reading) -> list[tuple[Unit, int, int]]:
        if self._model is None or self._model.sources != self._model.inputs:
            return []
        sums, results = self._model.evaluate(reading.inputs)
        return list(zip(self._model.units, sums[0].tolist(), results[0].tolist(), strict=True))


def _number(value: float) -> str:
    return number(value, PLACES_ON_PAPER)


def _formula(unit: Unit) -> str:
    text = unit_text(unit)
    return text if len(text) <= _WIDEST_FORMULA else f"{text[: _WIDEST_FORMULA - 1]}…"
