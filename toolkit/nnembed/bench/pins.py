"""What a test can do at any kit's pins: press buttons, set voltages, read the pins, and let time pass."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from nnembed.core.clock import CLOCK
from nnembed.core.errors import CheckError, InputError, choices
from nnembed.core.problem import Bits
from nnembed.firmware.manifest import Wire
from nnembed.kits.capabilities import Buttons
from nnembed.kits.console import Console
from nnembed.kits.pads import FLOATING, Pinout, as_row, input_levels, output_values, resting_row
from nnembed.kits.result import KitResult
from nnembed.kits.virtual.board import VirtualBoard
from nnembed.views.verification import result_text


class VerificationError(CheckError, AssertionError):
    """The error of a kit that failed a check. The message shows the rows, and `result` holds them."""

    def __init__(self, result: KitResult) -> None:
        super().__init__(result_text(result))
        self.result = result


class PinKit(ABC):
    """The base of `Kit` and `ForeignKit`, with which a test works a kit's pins and verifies the kit.

    A signal goes by its name in the spec, and has logical values. Any other pin goes by the name printed
    on the board, and has levels: 0 for low, 1 for high, and None for one that is let go or not driven.
    `pads` is None for a real kit, whose pins cannot be worked from here.
    """

    _half_tick_seconds = 0.2  # This is long enough for a debounced loop with a short delay.

    def __init__(self, pinout: Pinout | None, pads: VirtualBoard | None, buttons: Buttons | None) -> None:
        self.pads, self.buttons = pads, buttons
        inputs = pinout.inputs if pinout else ()
        self._inputs = {wire.name: wire for wire in inputs if not wire.is_analog}
        self._sensors = {wire.name: wire for wire in inputs if wire.is_analog}
        self._outputs = {wire.name: wire for wire in pinout.outputs} if pinout else {}
        self._controls = {wire.name: wire for wire in pinout.controls} if pinout else {}
        self._held: dict[str, int] = {}  # This has the level at which each pin is being held.

    @property
    @abstractmethod
    def serial(self) -> Console:
        """The kit's serial port, with pyserial's `write`, `read`, `readline`, `in_waiting` and `timeout`."""

    @abstractmethod
    def check(self, *, pins: bool = False) -> KitResult:
        """Compares the kit with the spec as `verify` does, but returns a false result if they differ."""

    @abstractmethod
    def _answer(self, row: Bits) -> Sequence[int]:
        """Returns the outputs' logical values, once the kit has had time to follow the row of inputs."""

    def verify(self, *, pins: bool = False) -> KitResult:
        """Compares the kit with the spec on every row, and raises VerificationError if they differ.

        A virtual kit always gets the pins check. A real one gets it with `pins`: its outputs will toggle.
        """
        __tracebackhide__ = True
        result = self.check(pins=pins)
        if not result.passed:
            raise VerificationError(result)
        return result

    def press(self, values: Mapping[str, int] | None = None, /, **named: int) -> dict[str, int]:
        """Holds these inputs, lets the others go, waits for the kit, and returns each output pin's value."""
        self._virtual("press its buttons")
        if not self.buttons:
            raise InputError("press() needs a spec with buttons. Use hold() or set_volts(), and then wait().")
        wires = tuple(self._inputs.values())
        given = dict(zip(self._inputs, resting_row(wires).tolist(), strict=True))
        given.update(values or {}, **named)
        self._refuse_unknown(given, self._inputs)
        row = as_row(list(given), list(given.values()))
        self._held |= zip((wire.pin for wire in wires), input_levels(wires, row).tolist(), strict=True)
        return dict(zip(self._outputs, self._answer(row), strict=True))

    def tick(self, values: Mapping[str, int] | None = None, /, **named: int) -> dict[str, int]:
        """Holds inputs as `press` does, gives a state machine one tick, and returns the outputs after it."""
        self.press(values, **named)
        self._tick()
        return self.press(values, **named)

    def hold(self, values: Mapping[str, int | None] | None = None, /, **named: int | None) -> None:
        """Sets these inputs or pins, and leaves the others as they are. No time passes."""
        board, levels = self._virtual("hold its pins"), {}
        buttons = self._controls | self._inputs
        for name, value in dict(values or {}, **named).items():
            wire, pin = buttons.get(name), self._pin(name, buttons, board.board.pins)
            if value is None:
                levels[pin] = FLOATING
            else:
                row = as_row([name], [value])
                levels[pin] = int(input_levels([wire], row)[0] if wire else row[0])
        self._held |= levels
        board.apply(list(levels), np.array([list(levels.values())], np.int8), [], 0)

    def set_volts(self, values: Mapping[str, float] | None = None, /, **named: float) -> None:
        """Holds sensors or analog pins at these voltages. No time passes."""
        board, volts = self._virtual("set its voltages"), dict(values or {}, **named)
        board.set_analog({self._pin(name, self._sensors, board.board.analog): volts[name] for name in volts})

    def wait(self, seconds: float) -> None:
        """Lets `seconds` of the kit's own time pass."""
        if not 0 <= seconds < math.inf:
            raise InputError(f"cannot wait for {seconds!r} seconds.")
        self._virtual("pass its time").apply([], np.empty((1, 0), np.int8), [], seconds)

    def read_pins(self, *names: str) -> dict[str, int | None]:
        """Returns the present values of the named signals or pins.

        By default it reads the spec's signals or, if there are none, every pin of the board.
        """
        board = self._virtual("read its pins")
        signals = self._inputs | self._outputs
        names = names or tuple(signals or board.board.pins)
        pins = [self._pin(name, signals, board.board.pins) for name in names]
        (driven,), pads = board.apply([], np.empty((1, 0), np.int8), pins, 0).tolist(), board.survey()
        values: dict[str, int | None] = {}
        for name, pin, level in zip(names, pins, driven, strict=True):
            if name in self._inputs:
                level = pads[pin].pull if (held := self._held.get(pin, FLOATING)) == FLOATING else held
            if name in signals:
                level = int(output_values([signals[name]], np.array([level], np.int8))[0])
            values[name] = None if level == FLOATING else level
        return values

    def reset(self) -> None:
        """Presses the reset button."""
        self._virtual("reset it").reset()

    def let_go(self) -> None:
        """Releases every button and pin, and takes the voltage off every sensor."""
        board = self._virtual("let its pins go")
        board.apply(list(self._held), np.full((1, len(self._held)), FLOATING, np.int8), [], 0)
        board.set_analog(dict.fromkeys([*board.board.analog, "AREF"]))
        self._held = {}

    def _tick(self) -> None:
        if not (clock := self._controls.get(CLOCK)):
            raise InputError("this kit has no clock on a pin. Use wait() to let time pass.")
        for is_active in (True, False):
            level = input_levels([clock], np.array([[is_active]]))
            self._virtual("work its clock").apply([clock.pin], level, [], self._half_tick_seconds)

    def _virtual(self, action: str) -> VirtualBoard:
        """Returns the virtual board. For a real kit, it raises an InputError that names the `action`."""
        if not self.pads:
            raise InputError(
                f"the kit is real, and only with a virtual one can a test {action}. Use evaluate()."
            )
        return self.pads

    @staticmethod
    def _refuse_unknown(names: Iterable[str], inputs: Collection[str]) -> None:
        if unknown := [name for name in names if name not in inputs]:
            raise InputError(f"there is no input {unknown[0]!r}. {choices(unknown[0], inputs)}")

    @staticmethod
    def _pin(name: str, signals: Mapping[str, Wire], pins: Collection[str]) -> str:
        """Returns the pin of the signal with this name, or else the name itself if it is among `pins`."""
        if name not in signals and name not in pins:
            known = choices(name, [*signals, *pins])
            raise InputError(f"there is no such signal or pin as {name!r}. {known}")
        return signals[name].pin if name in signals else name
