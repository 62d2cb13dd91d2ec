"""Works a spiking kit that reads its pins, for `verify`, `monitor`, `sim` and a user's tests."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice, repeat

import numpy as np
from numpy.typing import ArrayLike

from nnembed.core.errors import InputError
from nnembed.core.problem import Bits
from nnembed.core.takes import Take, as_takes
from nnembed.core.wording import counted
from nnembed.firmware.manifest import Build
from nnembed.kits.capabilities import Sampling
from nnembed.kits.link.protocol import Link
from nnembed.kits.pads import input_levels
from nnembed.kits.virtual.board import VirtualBoard
from nnembed.programs.spiking.plan import hertz_of_model, model_of, read_cycles
from nnembed.programs.spiking.probes import typical_takes
from nnembed.programs.spiking.requests import NO_CLASS, read_status
from nnembed.programs.windows.player import Moments, Player
from nnembed.programs.windows.sensing import Counts, Feed

_SHOWN_TAKES = 8  # A demonstration has at most so many different ones.
_START_SECONDS = 0.2  # A kit has started, and has shown its last class, within this time.
NO_CLOCK = "the kit reads no pins: its spikes come over serial. Build it with a rate, as in --clock 200Hz."


class PinPlayer(Player):
    """Plays rows of spikes through a virtual kit's input pads."""

    source, noun = "its input pins", "take"

    def hold(self, rows: Counts | Bits) -> None:
        """Holds the input pads at the last of these rows."""
        wires = self.build.manifest.inputs
        self.board.apply([wire.pin for wire in wires], input_levels(wires, rows[-1:] != 0), [], 0)

    def play_along(self, rows: Iterator[Bits]) -> None:
        """Restarts the kit, which then gets the next row after each tick, as it runs by itself.

        That ends with the rows, or as soon as anything else works the pads in the chip's time.
        """
        board, emulator, plain_run = self.board, self.board.emulator, self.board.run
        half_tick = round(self.build.board.clock_hz / self.hertz / 2)
        self.hold(next(rows)[None])
        board.reset()
        emulator.pin_reads()
        reached, last_read = emulator.cycles, -half_tick

        def run(cycles: int) -> None:
            nonlocal reached, last_read
            end, goes_on = emulator.cycles + cycles, emulator.cycles == reached
            while goes_on and emulator.cycles < end:
                plain_run(min(end - emulator.cycles, half_tick))
                if (reads := emulator.pin_reads()) and reads[0] - last_read > self._read_cycles:
                    row, last_read = next(rows, None), reads[0]
                    if goes_on := row is not None:
                        self.hold(np.array([row]))
            reached = emulator.cycles
            if not goes_on:
                emulator.pin_reads(goes_on=False)
                board.run = plain_run
                plain_run(max(end - reached, 0))

        board.run = run

    @contextmanager
    def _wired(self) -> Iterator[tuple[Feed, Moments]]:
        try:
            yield self.hold, self.board.emulator.pin_reads
        finally:
            self.board.emulator.pin_reads(goes_on=False)

    @property
    def _read_cycles(self) -> int:
        return read_cycles(model_of(self.build))


class SpikingSampling(Sampling):
    """Plays takes to a virtual kit's pins, and asks any kit for its class."""

    def attach(self, board: VirtualBoard, build: Build) -> None:
        """Does nothing, since the kit's own pulls hold its inputs."""

    def demonstrate(self, board: VirtualBoard, build: Build, times: int = 1) -> float:
        """Plays typical takes in turn, each cut short or filled up with silence, and then falls silent."""
        model = model_of(build)
        if not (hertz := hertz_of_model(model)):
            return 0
        takes, silence = (
            typical_takes(build.spec, model)[:_SHOWN_TAKES] * times,
            np.zeros(len(model.inputs), bool),
        )
        whole = (islice(chain(take, repeat(silence)), model.take_steps) for take in takes)
        with board.lock:
            PinPlayer(board, build, hertz).play_along(chain(*whole, [silence]))
        return _START_SECONDS + len(takes) * model.take_steps / hertz

    def play(self, board: VirtualBoard, build: Build, signals: Sequence[ArrayLike]) -> list[str | None]:
        model, rows = model_of(build), take_of(signals)
        if not (hertz := hertz_of_model(model)):
            raise InputError(NO_CLOCK)
        if not build.manifest.outputs:
            raise InputError("the classes have no pins to watch. Use evaluate().")
        if not (count := len(rows) // model.take_steps):
            raise InputError(
                f"a take on the pins has {model.take_steps:,} steps, and there are {len(rows):,}."
            )
        takes = rows[: count * model.take_steps].reshape(count, model.take_steps, -1)
        return PinPlayer(board, build, hertz).lit_classes(takes.astype(np.int16))

    def describe(self, link: Link, build: Build) -> str:
        if not link.identity.inputs:
            raise InputError(NO_CLOCK)
        status = read_status(link)
        name = (
            "Waiting for a whole take."
            if status.chosen == NO_CLASS
            else list(build.model.outputs)[status.chosen]
        )
        return name + (f" ({counted(status.lost, 'row')} lost)" if status.lost else "")


def take_of(signals: Sequence[ArrayLike]) -> Take:
    """Makes a take of a caller's spikes for each input, or raises InputError."""
    columns = [np.atleast_1d(signal) for signal in signals]
    if len({column.shape for column in columns}) > 1 or columns[0].ndim > 1:
        raise InputError("give every input a list of the same length, with a 0 or 1 for each step.")
    return as_takes(np.column_stack(columns), len(columns))[0]
