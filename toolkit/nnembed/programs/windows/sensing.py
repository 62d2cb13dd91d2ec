"""Plans where a kit's rows come from, which is an I²C sensor or analog pins, and wires the kit."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnembed.core.board import Board
from nnembed.core.errors import InputError
from nnembed.core.model import Signal
from nnembed.core.problem import Integers
from nnembed.core.sensor import OWN_UNITS, SUPPLY_VOLTS, Range, Sensor, find_sensor
from nnembed.core.spec import Spec
from nnembed.core.window_features import COUNT_RANGE, Axis, Window
from nnembed.firmware.manifest import Wire
from nnembed.firmware.wiring import Wiring, check_signal_names, needs_level_shifter, plan_bus
from nnembed.kits.virtual.sensors import MotionSensor, virtual_sensor
from nnembed.programs.classifier.wiring import analog_pins, class_pins
from nnembed.programs.windows.channels import SensorAxis, described, match_axes, ranges_for

if TYPE_CHECKING:
    from nnembed.kits.virtual.board import VirtualBoard

Counts = NDArray[np.int16]
Feed = Callable[[Counts], None]

_SETTLING_ROWS = 4  # A sensor's filter has settled after the time of so many rows.
_AXIS_CYCLES = 250  # Converting one reading takes at most this long.
_BIT_SECONDS, _BIT_CYCLES = 4.2e-6, 50  # A bit on the bus takes two pauses, and this much code.
_OVER_SERIAL = "The kit takes its rows over serial"


class CountScale(NamedTuple):
    """Turns a reading into the model's count, as (reading × multiplier + bias) >> shift."""

    multiplier: int
    bias: int
    shift: int

    @classmethod
    def of(cls, axis: Axis, reading_size: float) -> "CountScale":
        """Returns the finest that fits 32 bits. A reading of 1 is `reading_size` of the axis's unit."""
        gain, start = reading_size / axis.step, -axis.offset / axis.step
        for shift in range(30, -1, -1):
            multiplier, bias = round(gain * 2**shift), round(start * 2**shift)
            if 0 < multiplier < 2**15 and abs(bias) < 2**30:
                return cls(multiplier, bias, shift)
        raise InputError(f"the values of {axis.name!r} are nothing like the sensor's. Check their unit.")


@dataclass(frozen=True)
class Sensing(ABC):
    """A source of rows, and all that the firmware and the checks need to know of it."""

    board: Board
    wires: tuple[Wire, ...]  # These are SDA and SCL, or an analog pin for each axis.
    conversions: tuple[CountScale, ...]
    limits: tuple[tuple[int, int], ...]  # Each axis has its least and its greatest reading here.
    notes: tuple[str, ...]

    @property
    @abstractmethod
    def sources(self) -> tuple[str, ...]:
        """The C files that supply sensor.h."""

    @property
    def context(self) -> Mapping[str, Any]:
        """The variables that the templates of `sources` need."""
        return {"sensing": self}

    @property
    def settings(self) -> list[Sequence[int]]:
        """All the numbers that decide which counts the kit makes of a signal."""
        return [tuple(conversion) for conversion in self.conversions]

    @property
    @abstractmethod
    def most_cycles(self) -> int:
        """The most cycles that a call of sensor_read() takes, while the sensor is sound."""

    @property
    def instructions(self) -> list[str]:
        """Paragraphs on the sensor, for whoever wires the kit."""
        return []

    @abstractmethod
    def attach(self, board: "VirtualBoard") -> Feed:
        """Wires a virtual source to a board, and returns a function that has it give these rows of counts.

        An I²C sensor gives the next row at each read, and analog pins take only one row at a time. The last
        row stays. The kit gets `as_read` of the rows.
        """

    def counts_of(self, readings: Integers) -> Counts:
        """Converts rows of the source's own readings into the model's counts, exactly as the kit does."""
        multipliers, biases, shifts = np.array(self.conversions, np.int64).T
        return np.asarray(np.clip((readings * multipliers + biases) >> shifts, *COUNT_RANGE), np.int16)

    def readings_for(self, counts: Counts) -> Integers:
        """Returns the source's readings that come nearest to giving these rows of counts."""
        multipliers, biases, shifts = np.array(self.conversions, np.float64).T
        lowest = np.ceil((counts * 2**shifts - biases) / multipliers)
        highest = np.ceil(((counts + 1.0) * 2**shifts - biases) / multipliers) - 1
        # Where no reading gives a count, `highest` is just below `lowest`, and the nearer one is taken.
        nearest = np.round(((counts + 0.5) * 2**shifts - biases) / multipliers)
        readings = np.where(lowest <= highest, np.clip(nearest, lowest, highest), nearest)
        return np.asarray(np.clip(readings, *np.array(self.limits).T), np.int64)

    def as_read(self, counts: Counts) -> Counts:
        """Returns what the kit makes of these counts, through a source that may be coarser or narrower."""
        return self.counts_of(self.readings_for(counts))


@dataclass(frozen=True)
class AnalogSensing(Sensing):
    """An analog pin for each axis."""

    @property
    def sources(self) -> tuple[str, ...]:
        return ("sensor.h", "sensor_analog.c")

    @property
    def most_cycles(self) -> int:
        return len(self.wires) * (2 * self.board.chip.conversion_cycles(self.board.clock_hz) + _AXIS_CYCLES)

    def attach(self, board: "VirtualBoard") -> Feed:
        def hold(counts: Counts) -> None:
            volts = (self.readings_for(counts)[-1] + 0.5) * self.board.volts / 2**self.board.chip.adc_bits
            board.set_analog({wire.pin: level for wire, level in zip(self.wires, volts, strict=True)})

        return hold


@dataclass(frozen=True)
class BusSensing(Sensing):
    """A motion sensor on an I²C bus."""

    sensor: Sensor
    hertz: float
    axes: tuple[Axis, ...]
    channels: tuple[SensorAxis, ...]
    ranges: Mapping[str, Range]  # Each meter that the model reads is set to one of its ranges.

    @property
    def sources(self) -> tuple[str, ...]:
        return ("sensor.h", "i2c.h", "i2c_lines.h", "i2c.c", "sensor_i2c.c")

    @property
    def setup(self) -> dict[int, int]:
        """The value that each register is given, in the order of writing."""
        values: dict[int, int] = {}
        of_ranges = (pair for one in self.ranges.values() for pair in one.setup)
        for register, bits in (*self.sensor.setup, *self.sensor.rate_for(self.hertz).setup, *of_ranges):
            values[register] = values.get(register, 0) | bits
        return values

    @property
    def settings(self) -> list[Sequence[int]]:
        return [*super().settings, *self.setup.items(), [*map(self._register_of, self.channels)]]

    @property
    def wake_ms(self) -> int:
        """The time from setting the sensor up until its readings are right."""
        return self.sensor.wake_ms + min(math.ceil(1000 * _SETTLING_ROWS / self.hertz), 400)

    @property
    def registers(self) -> range:
        """The registers that are read, in one transfer, for a row."""
        firsts = [self._register_of(channel) for channel in self.channels]
        return range(min(firsts), max(firsts) + 2)

    def offset_of(self, channel: SensorAxis) -> int:
        """Returns where a channel's two bytes lie among `registers`."""
        return self._register_of(channel) - self.registers[0]

    @property
    def most_cycles(self) -> int:
        # A transfer has three bytes beside its data, and three conditions. A row of zeros costs a second one.
        bits = 9 * (len(self.registers) + 3 + 4) + 2 * 4
        bit_cycles = _BIT_SECONDS * self.board.clock_hz + _BIT_CYCLES
        return math.ceil(bits * bit_cycles) + len(self.channels) * _AXIS_CYCLES

    @property
    def instructions(self) -> list[str]:
        ranges = " and ".join(f"±{one.limit:g} {OWN_UNITS[meter]}" for meter, one in self.ranges.items())
        reads = f"{described(self.axes, self.channels)} It sets the {self.sensor.title} to {ranges}."
        advice, board = [self.sensor.advice], self.board
        if board.volts > self.sensor.volts[1]:
            advice.append(f"Give the sensor {SUPPLY_VOLTS} V, and never {board.volts:g} V.")
        if board.volts > self.sensor.volts[1] and not any(needs_level_shifter(w, board) for w in self.wires):
            advice.append(
                "This firmware only pulls SDA and SCL low, so they need no level shifter. Another may drive "
                "them high, so flash this one before you wire them."
            )
        if pooled := [w.pin for w in self.wires if w.pin in (*board.input_pool, *board.output_pool)]:
            advice.append(f"Take any button or LED off {' and '.join(pooled)}.")
        return [text for text in (reads, " ".join(advice).strip()) if text]

    def attach(self, board: "VirtualBoard") -> "SensorFeed":
        feed = SensorFeed(self, virtual_sensor(self.sensor, self.ranges))
        board.attach(feed.device, *(wire.pin for wire in self.wires))
        return feed

    def _register_of(self, channel: SensorAxis) -> int:
        return self.sensor.meters[channel.meter].register + 2 * "xyz".index(channel.letter)


@dataclass(frozen=True)
class SensorFeed:
    """Moves a virtual sensor so that it gives rows of counts."""

    sensing: BusSensing
    device: MotionSensor

    def __call__(self, counts: Counts) -> None:
        readings, motions = self.sensing.readings_for(counts), np.zeros((len(counts), 6))
        for column, (meter, letter, _) in zip(readings.T, self.sensing.channels, strict=True):
            place = "xyz".index(letter) + 3 * (meter == "gyroscope")
            motions[:, place] = column / self.sensing.ranges[meter].counts
        self.device.play(motions.tolist())


def plan_sensing(window: Window, board: Board, spec: Spec) -> Sensing | None:
    """Returns the source of the kit's rows, or None if they come over serial. `plan_wires` then says why.

    Raises InputError if the sensor or the pins that were asked for cannot give the model's rows.
    """
    return _source(window, board, spec)[0]


def plan_wires(window: Window, classes: Sequence[str], board: Board, spec: Spec) -> Wiring:
    """Returns the pins of the source and of the classes, with every note on the two."""
    sensing, reason = _source(window, board, spec)
    wires, notes = (sensing.wires, sensing.notes) if sensing else ((), (reason,))
    inputs = [wire.name for wire in wires] or [axis.name for axis in window.axes]
    check_signal_names(spec.signals, [*inputs, *classes])
    of_classes = {name: signal for name, signal in spec.signals.items() if name not in inputs}
    lit = class_pins(classes, board, wires, of_classes, may_have_sensors=bool(window.adc_bits))
    return Wiring(wires, lit.outputs, (*notes, *lit.notes))


def _source(window: Window, board: Board, spec: Spec) -> tuple[Sensing | None, str]:
    """Returns the source of the rows, or None and the reason."""
    names, sensor = [axis.name for axis in window.axes], spec.sensor or window.sensor
    of_axes = {name: signal for name, signal in spec.signals.items() if name in names}
    if window.hertz is None:
        if sensor or of_axes:
            raise InputError("a kit must know how often to read its sensor. Train with --sample-rate.")
        return None, f"{_OVER_SERIAL}, since their rate is not known. To read a sensor, give --sample-rate."
    if spec.sample_rate and not math.isclose(spec.sample_rate, window.hertz, rel_tol=1e-3):
        raise InputError(
            f"the model was trained on {window.hertz:g} rows a second, and its kit must keep that rate. "
            "Leave --sample-rate out, or train with it."
        )
    if sensor and window.adc_bits:
        raise InputError("the model expects counts of an ADC, which no I²C sensor gives. Leave --sensor out.")
    if sensor:
        return bus_sensing(window.axes, window.hertz, board, find_sensor(sensor), spec.unit, spec.signals), ""
    if not window.adc_bits and not of_axes:
        return None, f"{_OVER_SERIAL}. To read a sensor, give --sensor, or --adc-bits for analog pins."
    driven = {signal.pin.upper() for name, signal in spec.signals.items() if signal.pin and name not in names}
    wires, note = analog_pins(names, window.adc_bits, board, of_axes, driven, _OVER_SERIAL)
    if not wires or not window.adc_bits:
        return None, note
    bits = board.chip.adc_bits
    conversions = tuple(CountScale.of(axis, 2.0 ** (window.adc_bits - bits)) for axis in window.axes)
    limits = ((0, 2**bits - 1),) * len(wires)
    return AnalogSensing(board, wires, conversions, limits, (note,) if note else ()), ""


def bus_sensing(
    axes: tuple[Axis, ...],
    hertz: float,
    board: Board,
    sensor: Sensor,
    unit: str | None,
    signals: Mapping[str, Signal],
) -> BusSensing:
    """Plans how a sensor gives these axes, or raises InputError if it cannot. `unit` is that of --unit."""
    sensor.rate_for(hertz)
    channels, notes = match_axes(axes, sensor, unit)
    ranges = {}
    for meter, (chosen, peak) in ranges_for(axes, channels, sensor).items():
        ranges[meter] = chosen
        if 1.2 * chosen.limit < peak < math.inf:
            notes.append(
                f"The recordings reach {peak:.4g} {OWN_UNITS[meter]}, and the {sensor.title} stops at "
                f"{chosen.limit:g}. Check --unit."
            )
    used = [ranges[channel.meter] for channel in channels]
    sizes = [channel.size / one.counts for channel, one in zip(channels, used, strict=True)]
    tops = [min(round(one.limit * one.counts), 2**15) for one in used]
    wires = plan_bus(board, sensor.title, signals)
    if shifted := [wire.pin for wire in wires if needs_level_shifter(wire, board)]:
        notes.append(
            f"The {board.title} pulls {' and '.join(shifted)} up to {board.volts:g} V, which is too much for "
            "the sensor. Put an I²C level shifter between them, or give SDA and SCL other pins."
        )
    return BusSensing(
        board,
        wires,
        tuple(map(CountScale.of, axes, sizes)),
        tuple((-top, top - 1) for top in tops),
        tuple(notes),
        sensor,
        hertz,
        axes,
        tuple(channels),
        ranges,
    )
