"""Reads and sets a learning kit's weights over serial (docs/protocol.md). Each request is safe to repeat."""

import struct
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from nnembed.core.errors import CheckError, InputError, choices
from nnembed.core.problem import row_numbers
from nnembed.firmware.manifest import Build
from nnembed.kits.link.protocol import Link
from nnembed.kits.pads import as_row
from nnembed.kits.verify import Checker
from nnembed.programs.learner.fixed_point import LIMIT, FixedWeights, holds_exactly
from nnembed.programs.learner.plan import rule_fields, rule_of
from nnembed.programs.logic.requests import MOST_REPLY_BITS

Lesson = tuple[Sequence[int], bool]  # A lesson is a row of input bits and its target.

_LESSON = struct.Struct(">H?")


def taught_lines(link: Link) -> tuple[str, ...]:
    """Returns the lines to type to set a kit's present weights again, or () if it has its starting weights.

    The handshake says all that is needed, so the kit may be of any exercise.
    """
    places = int(link.identity.fields["places"])
    present, starting = _ask_all(link, "W"), _ask_all(link, "O")
    if present == starting:
        return ()
    commands = [f"w{number + 1}" for number in range(len(present))] if len(present) > 1 else ["w"]
    return tuple(
        " ".join([command, *(f"{Decimal(each).scaleb(-places).normalize():f}" for each in weights)])
        for command, weights in zip(commands, present, strict=True)
    )


def _unit_layout(link: Link) -> struct.Struct:
    return struct.Struct(f">{len(link.identity.inputs) + 1}i")


def _ask(link: Link, letter: str, number: int, weights: FixedWeights | None = None) -> FixedWeights:
    """Returns one unit's present (W) or starting (O) weights. Any `weights` that are given are set first."""
    unit = _unit_layout(link)
    payload = bytes([number]) + (unit.pack(*weights) if weights else b"")
    return unit.unpack(bytes.fromhex(link.request(letter, payload, 2 * unit.size)))


def _ask_all(link: Link, letter: str) -> list[FixedWeights]:
    return [_ask(link, letter, number) for number in range(len(link.identity.outputs))]


class LearningKit:
    """Reads, sets and teaches a connected kit's weights. The bias is the last of them.

    `output` may be left out where there is only one. A change is saved on the kit before its call returns.
    The constructor raises CheckError if the kit has other signals or another rule than the build.
    """

    def __init__(self, link: Link, build: Build) -> None:
        Checker[Any].of(build.spec).require_same_shape(link, build.model)
        self.rule = rule_of(build.spec)
        self._link, self._inputs, self._outputs = link, build.model.inputs, list(build.model.outputs)
        for key, wanted in rule_fields(self.rule).items():
            if (found := link.identity.fields.get(key)) != wanted:
                raise CheckError(f"the kit learns with {key}={found}, not {key}={wanted}. Flash it.")

    def weights(self, output: str | None = None) -> tuple[float, ...]:
        """Returns an output's present weights, with the bias last."""
        return self.rule.on_paper(_ask(self._link, "W", self._number(output)))

    def set_weights(self, weights: Sequence[float], output: str | None = None) -> None:
        """Sets an output's weights, bias last. Raises InputError unless the kit can hold them exactly."""
        places = self.rule.places
        if len(weights) != len(self._inputs) + 1 or not all(holds_exactly(each, places) for each in weights):
            raise InputError(
                f"give a weight for each of {', '.join(self._inputs)}, then the bias. Each must lie within "
                f"±{self.rule.text([LIMIT])}, and have at most {places} decimals."
            )
        _ask(self._link, "W", self._number(output), tuple(round(each * self.rule.one) for each in weights))

    def teach(self, row: Sequence[int], target: int, output: str | None = None) -> tuple[float, ...]:
        """Has the kit learn once from a row of bits and a target of 0 or 1, and returns its new weights.

        Raises InputError if the row or the target is not valid.
        """
        if len(row) != len(self._inputs) or target not in (0, 1):
            raise InputError(
                f"a lesson is a bit for each of {', '.join(self._inputs)}, and a target of 0 or 1."
            )
        number, lesson = self._number(output), (as_row(self._inputs, row).tolist(), bool(target))
        (taught,) = self.rehearse(_ask(self._link, "W", number), [lesson])
        return self.rule.on_paper(_ask(self._link, "W", number, taught))

    def forget(self) -> None:
        """Puts every output back to its starting weights."""
        self.set_fixed_weights(self.starting_weights())

    def fixed_weights(self) -> list[FixedWeights]:
        """Returns every output's present weights, as the fixed-point integers that the chip holds."""
        return _ask_all(self._link, "W")

    def set_fixed_weights(self, weights: Sequence[FixedWeights]) -> None:
        """Sets every output's weights, from fixed-point integers."""
        for number, each in enumerate(weights):
            _ask(self._link, "W", number, each)

    def starting_weights(self) -> list[FixedWeights]:
        """Returns the fixed-point weights that each output has in a new kit."""
        return _ask_all(self._link, "O")

    def rehearse(self, weights: FixedWeights, lessons: Sequence[Lesson]) -> Iterator[FixedWeights]:
        """Has the chip apply the lessons in turn to `weights`, and yields the resulting weights after each.

        The weights that the kit itself holds do not change.
        """
        unit = _unit_layout(self._link)
        digits, room = 2 * unit.size, self._link.max_payload - unit.size
        at_once = min(MOST_REPLY_BITS // (8 * unit.size), room // _LESSON.size)
        packed = [_LESSON.pack(row_numbers(row), target) for row, target in lessons]
        for first in range(0, len(lessons), at_once):
            block = packed[first : first + at_once]
            body = self._link.request("T", unit.pack(*weights) + b"".join(block), digits * len(block))
            yield from (taught := list(unit.iter_unpack(bytes.fromhex(body))))
            weights = taught[-1]

    def _number(self, output: str | None) -> int:
        """Returns the index of an output, or raises InputError if there is no such output."""
        if output is None and len(self._outputs) == 1:
            return 0
        if output not in self._outputs:
            raise InputError(f"which output? {choices(str(output), self._outputs)}")
        return self._outputs.index(output)
