"""Works out how a kit's alarm keeps a sample rate, and whether the kit has time for all its work."""

import math
from dataclasses import dataclass
from fractions import Fraction

from nnembed.core.board import Board
from nnembed.core.errors import InputError
from nnembed.firmware.toolchain import TooBigError

_MOST_RING_TICKS = 30_000  # The alarm can be set less than 2¹⁵ ticks ahead.
_MOST_PARTS = 30_000  # The sum of two such fractions of a tick fits 16 bits.
_QUEUE_SECONDS = 0.08  # An Uno finishes even a large window well within this time.
_QUEUE_SIZES = (4, 8, 16, 32, 64)
_MOST_LOAD = 0.7  # The rest of the processor's time is for the serial port, which may be flooded.
_MOST_HERTZ = 10_000  # Above this, the microseconds of another interrupt would make the rows uneven.
_SAMPLER_CYCLES = 600  # A row takes at most this long to get through the interrupt and the queue.


@dataclass(frozen=True)
class Schedule:
    """The timing of a kit that reads `hertz` rows a second. sampler.c.j2 is written from it."""

    board: Board
    hertz: float
    rings: int  # The alarm rings so many times for each row.
    ticks: Fraction  # So many of the alarm's ticks pass from one ring to the next.
    queue_rows: int

    @staticmethod
    def of(board: Board, hertz: float) -> "Schedule":
        """Plans the timing, or raises InputError if the board's chip has no alarm."""
        if not (alarm_hz := board.chip.alarm_hz(board.clock_hz)):
            raise InputError(f"the {board.title} cannot sample on a timer. Choose another board.")
        period = Fraction(alarm_hz) / Fraction(hertz)
        rings = math.ceil(period / _MOST_RING_TICKS)
        queue_rows = next((size for size in _QUEUE_SIZES if size >= _QUEUE_SECONDS * hertz), _QUEUE_SIZES[-1])
        return Schedule(board, hertz, rings, (period / rings).limit_denominator(_MOST_PARTS), queue_rows)

    def check(self, read_cycles: int, row_cycles: float, pause_cycles: int) -> None:
        """Raises TooBigError unless the kit is sure to lose no row.

        Each row takes `read_cycles` to read and, on average, `row_cycles` to work on. The rows that come in
        the longest pause of that work, which takes `pause_cycles`, must fit in the queue.
        """
        most = most_hertz(self.board, read_cycles, row_cycles, pause_cycles, _MOST_LOAD, self.queue_rows)
        if self.hertz > most:
            raise TooBigError(
                f"the {self.board.title} cannot keep up with {self.hertz:g} rows a second: with this model "
                f"it has time for {math.floor(most):,} at most. Use recordings at a lower rate"
                f"{'.' if most == _MOST_HERTZ else ', fewer axes, or a faster board.'}"
            )


def most_hertz(
    board: Board,
    read_cycles: int,
    row_cycles: float,
    pause_cycles: int,
    load: float,
    queue_rows: int = _QUEUE_SIZES[0],
) -> float:
    """Returns the highest rate at which no row is lost, and rows take at most the share `load` of the time.

    `Schedule.check` says what the cycles are.
    """
    cycles = read_cycles + _SAMPLER_CYCLES + max(row_cycles, pause_cycles / (queue_rows - 1))
    return min(load * board.clock_hz / cycles, _MOST_HERTZ)
