"""How a classifier's readings become the bytes that its units read."""

from collections.abc import Iterable
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

FEATURE_RANGE = (0, 255)


class Scaling(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Maps a reading onto FEATURE_RANGE: (reading − offset) × scale, rounded down and saturated.

    The product is taken in single precision, which is all that some chips have. For the counts of an ADC
    the offset is whole and the scale is a number of 256ths, so that 16-bit integers give the same result.

    A feature for which one byte is too coarse has further ones, which name it in `of`. Each covers another
    part of its range, or holds the 256ths that rounding down would lose.
    """

    offset: float
    scale: float
    of: str | None = None
    is_fraction: bool = False

    def position(self, readings: NDArray[Any]) -> NDArray[np.float32]:
        """Returns the readings scaled and clipped to 0 to 255, as floats that are yet to be rounded down.

        With `is_fraction`, it returns their fractions in 256ths. The offset is taken off in the readings' own
        precision.
        """
        with np.errstate(over="ignore"):
            rise = (readings - readings.dtype.type(self.offset)).astype(np.float32)
            product: NDArray[np.float32] = np.clip(rise * np.float32(self.scale), *FEATURE_RANGE)
        return product % 1 * 256 if self.is_fraction else product

    def suits(self, adc_bits: int | None) -> bool:
        """Tells whether firmware can compute this scaling, for counts of such an ADC or for real numbers."""
        if adc_bits is None:
            return abs(self.offset) < 1e37 and 1e-37 < self.scale < 1e37
        return (
            self.offset % 1 == self.scale * 256 % 1 == 0
            and 0 <= self.offset < 2**adc_bits
            and 0 < self.scale < 256
        )

    @property
    def needs_doubles(self) -> bool:
        """Whether readings need double precision, since single could not tell neighbouring bytes apart."""
        return abs(self.offset * self.scale) > 2**22


def reading_type(scalings: Iterable[Scaling]) -> type[np.float32] | type[np.float64]:
    """Returns the type of float in which exported C takes the readings, and so the host must too."""
    return np.float64 if any(scaling.needs_doubles for scaling in scalings) else np.float32
