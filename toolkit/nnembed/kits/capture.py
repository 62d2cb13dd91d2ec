"""Holds the levels that some pins have had over time, as a logic analyser does."""

from array import array
from collections.abc import Mapping

MOST_EDGES = 500_000  # So many take under 5 MB, and a second or two to emulate.


class Capture:
    """Collects the changes of some pins, which have these `levels` at the time `start`.

    Times are in seconds, and are right to within `resolution`. Each pin's arrays begin with its level at the
    start. Once `refusal` says why a change could not be kept, the capture takes no more.
    """

    def __init__(self, start: float, levels: Mapping[str, int], resolution: float = 0.0) -> None:
        self.start, self.end, self.resolution = start, start, resolution
        self.times = {pin: array("d", [start]) for pin in levels}
        self.levels = {pin: array("b", [level]) for pin, level in levels.items()}
        self.refusal = ""
        self._count = 0

    def add(self, seconds: float, pin: str, level: int) -> None:
        """Notes a pin's level. It passes over other pins, and over a level that is no change."""
        levels = self.levels.get(pin)
        if levels is None or levels[-1] == level or self.refusal:
            return
        times = self.times[pin]
        if len(times) > 1 and seconds - times[-1] <= 1.5 * self.resolution:
            if self.resolution:
                self.refusal = too_fast(pin, 2 * self.resolution)
                return
            times.pop()  # A level that lasted for no time was never on the pin.
            levels.pop()
            if levels[-1] == level:
                return
        times.append(seconds)
        levels.append(level)
        self._count += 1
        if self._count > MOST_EDGES:
            self.refusal = (
                f"there were more than {MOST_EDGES:,} edges in {seconds - self.start:.3g} s, which is more "
                "than a recording holds. Take a shorter time, or fewer pins."
            )


def too_fast(pin: str, seconds: float) -> str:
    """Returns the reason why a tester's view of a pin is refused."""
    return (
        f"{pin} has a pulse shorter than {seconds * 1000:.0f} ms, which a tester cannot resolve. Measure it "
        "on a virtual kit, or with a logic analyser."
    )
