"""Matches the axes of a model to those of a motion sensor, by their names and units."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.recordings import Recordings, unit_named
from nnembed.core.sensor import Range, Sensor
from nnembed.core.window_features import Axis

_HEADROOM = 1.25  # A range holds so many times the largest reading that the model was trained on.
_GRAVITY = 9.80665  # One g is so many m/s².
# Each unit belongs to a meter, and so many of it make one g, or one degree a second.
_UNITS = {
    "g": ("accelerometer", 1),
    "mg": ("accelerometer", 1000),
    "m/s2": ("accelerometer", _GRAVITY),
    "deg/s": ("gyroscope", 1),
    "mdeg/s": ("gyroscope", 1000),
    "rad/s": ("gyroscope", math.pi / 180),
}
_CHOICES = {"accelerometer": "g, mg or m/s2", "gyroscope": "deg/s or rad/s"}
_METERS = {"accelerometer": r"acc|^a\W?[xyz]$|force", "gyroscope": r"gyr|\brot|angular|^[gw]\W?[xyz]$"}
_OTHER_METERS = r"magn|mag\W?[xyz]|compass|gravity|orient|^m\W?[xyz]$"
_BETWEEN_WORDS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[XYZ])(?=[A-Z][a-z])")
_AXIS_WORD = re.compile(r"(?:[agmw]|acc|accel|gyro?|mag|rot|f)?([xyz])(?:acc|gyro?)?")
_MOST_RADIANS = 36  # No gyroscope turns faster than so many radians a second.
_USUAL_LEVELS = (0.3, 3)  # With gravity in it, an acceleration's steady part lies between so many g.


class SensorAxis(NamedTuple):
    """The sensor's axis that stands for one of the model's, and the unit in which the model has it."""

    meter: str
    letter: str
    unit: str

    @property
    def title(self) -> str:
        """Words such as "the gyroscope's x"."""
        return f"the {self.meter}'s {self.letter}"

    @property
    def size(self) -> float:
        """So many of the model's units make one g, or one degree a second."""
        return _UNITS[self.unit][1]


def peaks_and_levels(recordings: Recordings) -> list[tuple[float, float]]:
    """Returns each axis's `peak` and `level`, by which a saved model can later be matched to any sensor."""
    readings = [stretch.readings for stretch in recordings.stretches if len(stretch.readings)]
    peaks = np.max([np.abs(rows).max(axis=0) for rows in readings], axis=0)
    pieces = (np.array_split(rows, max(1, len(rows) // recordings.window_rows)) for rows in readings)
    means = np.array([window.mean(axis=0) for windows in pieces for window in windows])
    levels = np.sqrt(np.mean(means**2, axis=0))
    return [(float(f"{peak:.4g}"), float(f"{level:.3g}")) for peak, level in zip(peaks, levels, strict=True)]


def match_axes(axes: Sequence[Axis], sensor: Sensor, unit: str | None) -> tuple[list[SensorAxis], list[str]]:
    """Returns the sensor's channel for each axis, and notes on what was assumed or looks wrong.

    `unit` is the user's, for the axes that have none: one unit, or two with a comma between, for the two
    meters. Raises InputError if an axis has no channel, or no unit.
    """
    given = {_UNITS[one][0]: one for one in map(_known_unit, unit.split(",") if unit else ())}
    names = [re.sub(r"[(\[].*[)\]]", "", axis.name).strip().replace("_", " ") for axis in axes]
    letters, named = [*map(_letter, names)], [*map(_named_meter, names)]
    meters = [meter or _meter_by_unit(axis, given) for axis, meter in zip(axes, named, strict=True)]
    is_by_order = not any(letters) and len(axes) in (3, 6)
    if is_by_order:
        letters = list("xyzxyz"[: len(axes)])
    if letters[:3] == letters[3:] and not any(named) and len(set(meters)) == 1:
        is_by_order, meters = True, [*["accelerometer"] * 3, *["gyroscope"] * 3]
    _check_places(axes, list(zip(meters, letters, strict=True)), sensor)

    notes: list[str] = []
    units = _filled_units(axes, meters, [*map(_unit_of, axes, meters, repeat(given))], notes)
    channels = [*map(SensorAxis, meters, letters, units)]
    if is_by_order:
        notes.append(f"The axes' names do not say which is which. {described(axes, channels)}")
    return channels, [*notes, *_doubts(axes, channels)]


def ranges_for(
    axes: Sequence[Axis], channels: Sequence[SensorAxis], sensor: Sensor
) -> dict[str, tuple[Range, float]]:
    """Returns the range that each meter is set to, and the recordings' peak in g or in degrees a second."""
    peaks: dict[str, float] = {}
    for axis, channel in zip(axes, channels, strict=True):
        peak = (math.inf if axis.peak is None else axis.peak) / channel.size
        peaks[channel.meter] = max(peak, peaks.get(channel.meter, 0))
    return {meter: (sensor.meters[meter].range_for(_HEADROOM * peak), peak) for meter, peak in peaks.items()}


def described(axes: Sequence[Axis], channels: Sequence[SensorAxis]) -> str:
    """Returns a sentence that tells which of the sensor's axes the kit reads for each of the model's."""
    parts = []
    for meter in dict.fromkeys(channel.meter for channel in channels):
        pairs = [(axis, one) for axis, one in zip(axes, channels, strict=True) if one.meter == meter]
        names, letters = ", ".join(axis.name for axis, _ in pairs), ", ".join(one.letter for _, one in pairs)
        units = " and ".join(dict.fromkeys(one.unit for _, one in pairs))
        parts.append(f"{names} from the {meter}'s {letters}, in {units}")
    return f"The kit reads {'; and '.join(parts)}."


def _check_places(axes: Sequence[Axis], places: Sequence[tuple[str, str]], sensor: Sensor) -> None:
    """Raises InputError unless the sensor has each axis's meter and letter, and no two axes share them."""
    for at, (axis, (meter, letter)) in enumerate(zip(axes, places, strict=True)):
        if not letter or meter not in sensor.meters:
            has = " and ".join(f"its {name}" for name in sensor.meters)
            raise InputError(
                f"the {sensor.title} has nothing like the axis {axis.name!r}: it gives x, y and z of {has}. "
                "Train without that axis, or name it as in acc_x or gyro_z."
            )
        if (first := places.index((meter, letter))) < at:
            raise InputError(
                f"the axes {axes[first].name!r} and {axis.name!r} would both be the {meter}'s {letter}. "
                "Train without one of them, or name them as in acc_x and gyro_x."
            )


def _known_unit(unit: str) -> str:
    if (usual := unit_named(unit)) not in _UNITS:
        raise InputError(f"a sensor cannot give {unit!r}. Its units are g, mg, m/s2, deg/s and rad/s.")
    return str(usual)


def _letter(name: str) -> str:
    """Returns the one x, y or z that stands alone in a name or ends a word such as accX, or else ""."""
    words = re.findall(r"[a-z0-9]+", _BETWEEN_WORDS.sub(" ", name).lower())
    letters = [match[1] for match in map(_AXIS_WORD.fullmatch, words) if match]
    return letters[0] if len(letters) == 1 else ""


def _named_meter(name: str) -> str:
    """Returns the meter that an axis's name tells of, "other" if no sensor has that, or else ""."""
    if re.search(_OTHER_METERS, name.lower()) and not re.search("(?i)including.?gravity", name):
        return "other"
    return next((meter for meter, pattern in _METERS.items() if re.search(pattern, name.lower())), "")


def _meter_by_unit(axis: Axis, given: Mapping[str, str]) -> str:
    if axis.unit:
        return _UNITS[_known_unit(axis.unit)][0]
    return next(iter(given)) if len(given) == 1 else "accelerometer"


def _unit_of(axis: Axis, meter: str, given: Mapping[str, str]) -> str | None:
    """Returns the axis's own unit if that suits its meter, or else the user's for that meter, if any."""
    own = _known_unit(axis.unit) if axis.unit else None
    if not own or _UNITS[own][0] != meter:
        return given.get(meter)
    if given.get(meter, own) != own:
        raise InputError(f"the model has {axis.name!r} in {own}, not {given[meter]}. Leave --unit out.")
    return own


def _filled_units(
    axes: Sequence[Axis], meters: Sequence[str], units: Sequence[str | None], notes: list[str]
) -> list[str]:
    """Gives a gyroscope that has no unit the one that goes with the accelerometer's, and notes that."""
    lacking = [(axis, meter) for axis, meter, unit in zip(axes, meters, units, strict=True) if not unit]
    known = next((unit for unit in units if unit), None)
    for axis, meter in lacking:
        if meter == "accelerometer" or not known:
            raise InputError(f"in what unit is {axis.name!r}? Give --unit, with {_CHOICES[meter]}.")
    is_slow = all((axis.peak or 0) < _MOST_RADIANS for axis, _ in lacking)
    usual, other = ("rad/s", "deg/s") if known == "m/s2" and is_slow else ("deg/s", "rad/s")
    if lacking:
        notes.append(f"Took the gyroscope's axes to be in {usual}. If not, give --unit {known},{other}.")
    return [unit or usual for unit in units]


def _doubts(axes: Sequence[Axis], channels: Sequence[SensorAxis]) -> Iterator[str]:
    """Yields a warning if the recordings' accelerations are not those of a raw accelerometer."""
    pairs = [(axis, one) for axis, one in zip(axes, channels, strict=True) if one.meter == "accelerometer"]
    levels = [axis.level / one.size for axis, one in pairs if axis.level is not None]
    level, (least, most) = math.hypot(*levels), _USUAL_LEVELS
    if level > most or (len(levels) == 3 and level < least):
        yield (
            f"In the recordings, the steady acceleration is {level:.2g} g, where gravity alone gives 1 g. "
            f"Either their unit is not {pairs[0][1].unit}"
            + (", or they are no accelerations" if level > most else ", or gravity was taken out of them")
            + ". The kit's classes will be wrong. Check --unit, or record with `nnembed record --sensor`."
        )
    elif any(re.search(r"linear|user.?acc|body.?acc", axis.name.lower()) for axis, _ in pairs):
        yield "By their names, the axes leave gravity out, which the sensor does not. Check the recordings."
