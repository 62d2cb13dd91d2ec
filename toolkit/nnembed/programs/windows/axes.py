"""Chooses how each axis's readings become counts."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec import structs

from nnembed.core.problem import Floats
from nnembed.core.recordings import Recordings
from nnembed.core.sensor import Sensor, find_sensor
from nnembed.core.window_features import Axis, Window
from nnembed.programs.classifier.quantize.ranges import check_magnitudes
from nnembed.programs.windows.channels import match_axes, peaks_and_levels, ranges_for

Scale = tuple[float, float]  # These are an axis's step, and the reading whose count is 0.

_FULL_COUNT = 2**15
_HEADROOM = 2  # New readings may be so many times as large as those of the recordings.
# A glitch must not make the steps coarse. Readings saturate if they lie so many widths outside a range that
# holds all but this share of the readings at either end.
_FENCE, _RARE = 4, 0.001
_FAR = 64  # Readings that are so many times larger than their range are counted from its middle.
_LEAST_COUNTS = 64  # An axis shares its neighbours' step only if its range still gets so many counts.
_FINEST_SHARE, _FINEST_STEP = 2**-23, 2**-100  # Single precision resolves no finer step than these.


def plan_window(recordings: Recordings, sensor: str | None = None) -> Window:
    """Returns the window of these recordings, with a step and an offset for each axis.

    Raises InputError if the sensor cannot give these axes, or if a reading is too large.
    """
    units = recordings.units or (None,) * len(recordings.axes)
    readings = np.concatenate([stretch.readings for stretch in recordings.stretches])
    check_magnitudes(readings)
    axes = [
        Axis(name, 1, 0, unit, *sizes)
        for name, unit, sizes in zip(recordings.axes, units, peaks_and_levels(recordings), strict=True)
    ]
    if bits := recordings.adc_bits:
        scales = [(2.0 ** (bits - 16), 2.0 ** (bits - 1))] * len(axes)
    elif sensor:
        scales = _sensor_scales(axes, find_sensor(sensor))
    else:
        threes = (slice(first, first + 3) for first in range(0, len(axes), 3))
        scales = [scale for three in threes for scale in _shared_scales(readings[:, three], units[three])]
    # Half a step comes off the offset, so that a reading is rounded to the nearest count.
    scaled = tuple(
        structs.replace(axis, step=step, offset=zero - step / 2)
        for axis, (step, zero) in zip(axes, scales, strict=True)
    )
    return Window(recordings.window_rows, scaled, recordings.hertz, recordings.adc_bits, sensor)


def _sensor_scales(axes: Sequence[Axis], sensor: Sensor) -> list[Scale]:
    """Makes each count of the sensor a power of two of the model's, so that its range fills 16 bits."""
    channels, _ = match_axes(axes, sensor, None)
    ranges, scales = ranges_for(axes, channels, sensor), []
    for channel in channels:
        chosen, _ = ranges[channel.meter]
        # A data sheet's rounded figures may put the limit a little beyond the last count.
        spare_bits = math.floor(math.log2(1.01 * _FULL_COUNT / (chosen.limit * chosen.counts)))
        scales.append((channel.size / chosen.counts / 2 ** min(spare_bits, 14), 0.0))
    return scales


def _shared_scales(readings: Floats, units: Sequence[str | None]) -> list[Scale]:
    """Gives up to three axes one scale, as an x, y and z need, unless they seem to be unlike things."""
    low, high = np.quantile(readings, (_RARE, 1 - _RARE), axis=0, method="nearest")
    fence = np.where(high > low, _FENCE * (high - low), np.inf)
    lows, highs = (
        np.maximum(readings.min(axis=0), low - fence),
        np.minimum(readings.max(axis=0), high + fence),
    )
    shared, widths = _scale(float(lows.min()), float(highs.max())), highs - lows
    keeps_detail = ((widths == 0) | (widths >= _LEAST_COUNTS * shared[0])).all()
    if len(set(units)) == 1 and keeps_detail:
        return [shared] * len(units)
    return [_scale(*ends) for ends in zip(lows.tolist(), highs.tolist(), strict=True)]


def _scale(low: float, high: float) -> Scale:
    """Returns the finest scale for this range whose step is a power of two."""
    size = max(-low, high)
    zero = (low + high) / 2 if size > _FAR * (high - low) > 0 else 0
    least = max(_HEADROOM * max(zero - low, high - zero) / _FULL_COUNT, _FINEST_SHARE * size, _FINEST_STEP)
    step = 2.0 ** math.ceil(math.log2(least))
    return step, round(zero / step) * step
