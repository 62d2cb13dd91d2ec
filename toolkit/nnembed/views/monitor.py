"""What `monitor` shows: a kit's pins now, and the sums of the units between them."""

from collections.abc import Mapping, Sequence

from nnembed.core.model import Model, Unit
from nnembed.kits.link.identity import Identity
from nnembed.views.model import unit_text
from nnembed.views.text import counted, printable, text_table

_KEYS_BY_POSITION = "1234567890ABCDEF"
_WIDEST_FORMULA = 48
_HEADING_LINES = 6


def keys_for(inputs: Sequence[str]) -> dict[str, str]:
    """Each input has a key by its position, and also its name if that is one small letter. q quits."""
    by_name = {name: name for name in inputs if len(name) == 1 and "a" <= name <= "z" and name != "q"}
    return dict(zip(_KEYS_BY_POSITION, inputs, strict=False)) | by_name


class Panel:
    """Without a model there are no units, and signals go by their pins. `values` are inputs, then outputs."""

    def __init__(self, identity: Identity, model: Model | None, keys: Mapping[str, str]) -> None:
        self._model, self._keys, self._input_count = model, keys, len(identity.inputs)
        self._pins = [wire.pin for wire in (*identity.inputs, *identity.outputs)]
        self._names = [*model.inputs, *model.outputs] if model else self._pins

    def frame(self, values: Sequence[int], height: int) -> str:
        signals = [
            [
                "input" if at < self._input_count else "output",
                name,
                pin,
                "● 1" if value else "○ 0",
                " or ".join(key for key, toggled in self._keys.items() if toggled == name),
            ]
            for at, (name, pin, value) in enumerate(zip(self._names, self._pins, values, strict=True))
        ]
        header = ["", "signal", "pin", "value", *(["key"] if self._keys else [])]
        parts = [text_table(header, [row[: len(header)] for row in signals])]
        if units := self._units(values):
            room = max(1, height - len(signals) - _HEADING_LINES)
            rows = [[unit.name, total, value, _formula(unit)] for unit, total, value in units[:room]]
            more = f"\nand {counted(len(units) - room, 'more unit')}" if len(units) > room else ""
            parts.append(text_table(["unit", "sum", "value", "formula"], rows, right={1, 2}) + more)
        return "\n\n".join(parts)

    def line(self, values: Sequence[int]) -> str:
        """For a log."""
        signals = [f"{name}={value}" for name, value in zip(self._names, values, strict=True)]
        sums = " ".join(f"{unit.name}:{total:+d}" for unit, total, _ in self._units(values))
        inputs, outputs = " ".join(signals[: self._input_count]), " ".join(signals[self._input_count :])
        return printable(f"{inputs} -> {outputs}{sums and f'  (sums {sums})'}")

    def _units(self, values: Sequence[int]) -> list[tuple[Unit, int, int]]:
        if self._model is None:
            return []
        sums, results = self._model.evaluate(values[: self._input_count])
        return list(zip(self._model.units, sums[0].tolist(), results[0].tolist(), strict=True))


def _formula(unit: Unit) -> str:
    text = unit_text(unit)
    return text if len(text) <= _WIDEST_FORMULA else f"{text[: _WIDEST_FORMULA - 1]}…"
