"""Collects labelled readings from a kit's analog pins."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from nnembed.core.errors import CheckError, InputError
from nnembed.formats.data.recording import appending, check_names, read_recorded
from nnembed.kits.link.protocol import LinkError
from nnembed.programs.classifier.recorder import feature_name, open_sensors, recorder, synthetic_sensors


@dataclass(frozen=True)
class Recording:
    """What `record` returns: the file that it wrote to, and what is in it."""

    path: Path
    label: str  # The classes are in the column of this name, which `train` needs.
    rows: int  # This run added so many.
    classes: tuple[str, ...]  # The whole file has these.
    notes: tuple[str, ...] = ()  # These come from flashing the recorder.


def record(
    path: str | PathLike[str],
    class_name: str,
    *,
    port: str | None = None,
    pins: Sequence[str] = (),
    label: str | None = None,
    count: int | None = None,
    rate: float = 20,
    flash: bool = False,
    board: str | None = None,
    progress: Callable[[int, Sequence[int]], None] | None = None,
) -> Recording:
    """Appends rows of one class to a CSV file, `rate` a second, until there are `count` or until Ctrl-C.

    Each of `pins` is an analog pin, such as "A0", or names its column too: "light=A0". By default they are
    the file's, or else the kit's. The kit on `port` must read them: any classifier with sensors does, and
    `flash` first puts on a firmware that does nothing else. With no port, a virtual `board` with synthetic
    sensors stands in. `progress` is told the rows so far and the latest counts.
    """
    if not rate > 0 or (count is not None and count < 1):
        raise InputError("the rate and the count must be above 0.")
    path = Path(path)
    earlier = read_recorded(path)
    features = [feature_name(pin) for pin in pins] or list(earlier.features if earlier else ())
    label = label or (earlier.label if earlier else "label")
    check_names(features, label, class_name, earlier)
    if not features and (flash or port is None):
        raise InputError("which pins have sensors? Name them, as in --pins A0,A1 or --pins light=A0.")
    notes: tuple[str, ...] = ()
    if flash and port:
        from nnembed.api.flash import flash as flash_kits

        (kit,) = flash_kits(recorder(features, board), ports=[port]).kits
        if not kit.passed:
            raise CheckError(f"the recorder could not be flashed: {kit.summary}.")
        notes = kit.notes

    rows = 0
    opened = synthetic_sensors(board, features, class_name) if port is None else open_sensors(port, features)
    with opened as sensors, appending(path, sensors.features, label, class_name, sensors.adc_bits) as append:
        try:
            with suppress(KeyboardInterrupt):
                for counts in sensors.rows(rate, count):
                    append(counts)
                    rows += 1
                    if progress:
                        progress(rows, counts)
        except LinkError as error:
            raise CheckError(f"{error} The {rows:,} rows before that are in {path}.") from None
    classes = {*(earlier.classes if earlier else ()), *([class_name] if rows else ())}
    return Recording(path, label, rows, tuple(sorted(classes)), notes)
