"""The numbers that stand for false and true on paper. True is always 1, and false is 0 or −1."""

from typing import NamedTuple

from nnembed.core.errors import InputError
from nnembed.core.options import Values


class Lows(NamedTuple):
    """The number that stands for false among the inputs, and the one among the targets."""

    input: int
    target: int


class WrittenLows(NamedTuple):
    """All the numbers that a file writes for false, among its inputs and among its targets."""

    inputs: frozenset[int] = frozenset()
    targets: frozenset[int] = frozenset()

    @property
    def has_minus_one(self) -> bool:
        """Whether the file writes false as −1 anywhere."""
        return -1 in self.inputs | self.targets

    @property
    def is_mixed(self) -> bool:
        """Whether the inputs, or the targets, write false both as 0 and as −1."""
        return max(map(len, self)) > 1


LOWS: dict[Values, Lows] = {
    "binary": Lows(0, 0),
    "bipolar": Lows(-1, -1),
    "binary-bipolar": Lows(0, -1),
    "bipolar-binary": Lows(-1, 0),
}


def values_of(written: WrittenLows) -> Values | None:
    """Returns the --values that a file is written in, or raises InputError if it mixes them.

    A file with no −1 gives None, since people write 0 and 1 for any table, whatever their rule works in.
    """
    if not written.has_minus_one:
        return None
    if written.is_mixed:
        side = "inputs" if len(written.inputs) > 1 else "outputs"
        raise InputError(
            f"some {side} write false as 0, and others as -1. Write them alike, or choose with --values: "
            f"{', '.join(LOWS)}."
        )
    return name_of(Lows(min(written.inputs or written.targets), min(written.targets or written.inputs)))


def name_of(lows: Lows) -> Values:
    """Returns the name that --values has for these numbers, such as "bipolar"."""
    return next(name for name in LOWS if LOWS[name] == lows)
