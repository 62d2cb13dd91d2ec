"""Fetches a motion sensor's rows for `record`, from a firmware that does nothing but sample them on time."""

import time
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from nnembed.core.board import Board, find_board
from nnembed.core.chip import TEMPLATES
from nnembed.core.errors import CheckError, InputError
from nnembed.core.model import Signal
from nnembed.core.problem import Floats
from nnembed.core.sensor import BUS_LINES, OWN_UNITS, Sensor
from nnembed.core.stamps import digest
from nnembed.core.window_features import Axis
from nnembed.firmware.builder import build_program
from nnembed.firmware.manifest import Firmware
from nnembed.firmware.program import Program
from nnembed.firmware.wiring import Wiring
from nnembed.kits.discovery.devices import named_kits, port_of
from nnembed.kits.link.protocol import Link, LinkError, open_link
from nnembed.kits.link.serial_port import BAUD, open_port
from nnembed.programs.windows.requests import SensorState, bus_troubles
from nnembed.programs.windows.schedule import Schedule
from nnembed.programs.windows.sensing import BusSensing, bus_sensing

_PREFIXES = {"accelerometer": "acc", "gyroscope": "gyro"}
_ROWS_IN_A_REPLY = 16
_SERIAL_SHARE = 0.6  # The rows may take this share of a serial line, and the requests have the rest.
_ROW_CYCLES = 2000  # Keeping a row and sending it take at most this long.
_POLL_SECONDS = 0.02
_TROUBLE_SECONDS = 1.0  # A kit tries a failed sensor several times in this while.
_STALL_SECONDS = 10.0  # No sensor takes so long to give a row, even on a busy emulator.


@dataclass(frozen=True)
class Recorder:
    """Says what is to be recorded: every axis of a sensor, in its widest ranges, at a steady rate."""

    sensor: Sensor
    hertz: float
    signals: Mapping[str, Signal] = field(default_factory=dict)  # These may move the bus.

    @property
    def axes(self) -> tuple[Axis, ...]:
        """The axes, named as the file's columns are. A step of each is one of the sensor's own counts."""
        return tuple(
            Axis(f"{_PREFIXES[name]}_{letter} ({OWN_UNITS[name]})", 1 / meter.range_for(np.inf).counts)
            for name, meter in self.sensor.meters.items()
            for letter in "xyz"
        )

    @property
    def stamp(self) -> str:
        """A digest, by which a kit's handshake shows that it records just this."""
        return digest(repr((self.sensor, float(self.hertz), sorted(self.signals.items()))).encode())

    def sensing(self, board: Board) -> BusSensing:
        """Returns the plan of the sensor on this board."""
        units = ",".join(OWN_UNITS[name] for name in self.sensor.meters)
        return bus_sensing(self.axes, self.hertz, board, self.sensor, units, self.signals)

    def firmware(self, board: Board) -> Firmware:
        """Builds the firmware in memory, or raises InputError if the board cannot keep the rate."""
        sensing, schedule, count = self.sensing(board), Schedule.of(board, self.hertz), len(self.axes)
        most = _SERIAL_SHARE * BAUD / 10 / (4 * count)
        if not board.chip.usb_vendor and self.hertz > most:
            raise InputError(
                f"the {board.title}'s serial port carries at most {most:.0f} of these rows a second."
            )
        schedule.check(sensing.most_cycles, _ROW_CYCLES, 0)
        kept_rows = min(2 ** int(np.log2(board.chip.ram_bytes / 2 / (2 * count))), 4096)
        sizes = {"axis_count": count, "kept_rows": kept_rows, "rows_in_a_reply": _ROWS_IN_A_REPLY}
        program = Program(
            "recorder",
            TEMPLATES / "windows",
            board,
            Wiring(sensing.wires, (), sensing.notes),
            engine="none",
            sources=(*sensing.sources, "alarm.h", "alarm.c", "sampler.h", "sampler.c", "recorder.c"),
            context={**sensing.context, **sizes, "schedule": schedule},
            help=(f"This samples the {self.sensor.title} at {self.hertz:g} Hz, for nnembed record.",),
            identity={"records": self.stamp, "keeps": str(kept_rows)},
        )
        return build_program(program, Path("build", f"recorder-{board.name}"))


def bus_signals(pins: Sequence[str]) -> dict[str, Signal]:
    """Reads pins such as "SDA=D2", or raises InputError if one names no line of the bus."""
    pairs = [pin.upper().replace(" ", "").partition("=") for pin in pins]
    if any(name not in BUS_LINES or not pin for name, _, pin in pairs):
        raise InputError("with --sensor, --pins can only move its bus, as in --pins SDA=D2,SCL=D3.")
    return {name: Signal(pin=pin) for name, _, pin in pairs}


class Stream:
    """The rows of a kit that runs a `Recorder`. `prepare` is called before each request."""

    def __init__(self, link: Link, recorder: Recorder, prepare: Callable[[], None] = lambda: None) -> None:
        if link.identity.fields.get("records") != recorder.stamp:
            raise CheckError(
                f"the kit's firmware does not record the {recorder.sensor.title} at {recorder.hertz:g} rows "
                "a second. Add --flash, to replace it with one that does."
            )
        self._link, self._recorder, self._prepare = link, recorder, prepare
        self.notes: list[str] = []
        self._steps = np.array([axis.step for axis in recorder.axes])

    def rows(self, count: int | None) -> Iterator[list[float] | None]:
        """Yields the readings of the next `count` rows, or of all, and None wherever rows may have been lost.

        Raises LinkError if the kit stops answering, or its sensor fails and does not come back.
        """
        _, _, wanted, gaps = self._fetch(None)
        heard_at, kept_rows = time.monotonic(), int(self._link.identity.fields["keeps"])
        taken = 0
        while taken != count:
            readings, state, newest, gaps_now = self._fetch(wanted)
            # A kit that has been reset counts from 0 again, which looks like falling far behind.
            if gaps_now != gaps or (newest - wanted) % 2**16 > kept_rows:
                wanted, gaps = newest, gaps_now
                if taken:
                    self.notes.append(f"Rows were lost after row {taken:,}, so a new take starts there.")
                    yield None
            elif len(readings):
                used = readings[: count and count - taken].tolist()
                yield from used
                taken += len(used)
                wanted, heard_at = (wanted + len(readings)) % 2**16, time.monotonic()
            self._check(state, time.monotonic() - heard_at)
            if len(readings) < _ROWS_IN_A_REPLY:
                time.sleep(_POLL_SECONDS)

    def _fetch(self, first: int | None) -> tuple[Floats, SensorState, int, int]:
        """Returns the rows from number `first` on, the sensor's state, and the rows and gaps so far."""
        self._prepare()
        body = bytes.fromhex(self._link.request("R", b"" if first is None else first.to_bytes(2)))
        readings = np.frombuffer(body[:-5], ">i2").reshape(-1, len(self._steps)) * self._steps
        return readings, SensorState(body[-5]), int.from_bytes(body[-4:-2]), int.from_bytes(body[-2:])

    def _check(self, state: SensorState, silent_seconds: float) -> None:
        troubles = bus_troubles(self._recorder.sensor.title, self._link.identity.inputs)
        if state not in (SensorState.OK, SensorState.WAKING) and silent_seconds > _TROUBLE_SECONDS:
            raise LinkError(troubles[state])
        if silent_seconds > _STALL_SECONDS + 2 / self._recorder.hertz:
            raise LinkError("the kit has stopped giving rows. Reset it.")


@contextmanager
def open_stream(
    port: str, recorder: Recorder, notes: list[str], *, flash: bool, board: str | None, rewired: bool
) -> Iterator[Stream]:
    """Connects to the kit on `port`, after flashing it if asked. It adds what flashing says to `notes`."""
    with ExitStack() as stack:
        if flash:
            from nnembed.kits.batch.flashing import install
            from nnembed.kits.batch.job import Job

            job, wanted = Job(named_kits(port)[0]), find_board(board) if board else None
            link, firmware = stack.enter_context(install(job, recorder.firmware, wanted, rewired=rewired))
            notes += [*job.notes, *firmware.notes]
        else:
            opened = open_port(port_of(port), BAUD)
            stack.callback(opened.close)
            try:
                link = Link(opened)
            except LinkError as error:
                raise CheckError(f"{error} Here, --flash does that.") from None
        yield Stream(link, recorder)


@contextmanager
def synthetic_stream(board: str | None, recorder: Recorder, class_name: str) -> Iterator[Stream]:
    """Gives the stream of an emulated board, whose sensor sways in a way made up from `class_name`."""
    from nnembed.kits.virtual.kit import VirtualKit

    if board is None:
        raise InputError("which board is to be emulated? Give --board.")
    firmware = recorder.firmware(find_board(board))
    of_class, noise = np.random.default_rng(zlib.crc32(class_name.encode())), np.random.default_rng()
    sizes = np.array([1, 1, 1, 200, 200, 200])  # A brisk movement reaches so many g and degrees a second.
    swings, turns = of_class.uniform(0.1, 1, 6), of_class.uniform(0.01, 0.1) * 2 * np.pi
    phases, played = of_class.uniform(0, 2 * np.pi, 6) + noise.uniform(0, 2 * np.pi), 0

    def keep_moving() -> None:
        nonlocal played
        while len(sensor.waiting) < 1000:
            sway = swings * np.sin(turns * played + phases) + noise.normal(0, 0.03, 6)
            sensor.play([(sizes * sway + (0, 0, 1, 0, 0, 0)).tolist()])
            played += 1

    with VirtualKit(firmware) as kit:
        sensor = recorder.sensing(kit.board).attach(kit).device
        keep_moving()
        with open_link(kit.raw_url) as link:
            yield Stream(link, recorder, keep_moving)
