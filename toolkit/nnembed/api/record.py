"""Collects labelled readings from a kit's analog pins."""

import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from nnembed.core.classifier_model import ClassifierModel
from nnembed.core.errors import CheckError, InputError
from nnembed.core.model import Signal, Unit
from nnembed.core.scaling import Scaling
from nnembed.core.spec import Spec
from nnembed.firmware.builder import build_in_memory
from nnembed.formats.data.recording import appending, check_names, read_recorded
from nnembed.kits.link.protocol import Link, LinkError, open_link
from nnembed.kits.link.serial_port import BAUD, open_port
from nnembed.programs.classifier.requests import read_sensors
from nnembed.programs.classifier.wiring import pin_in

_NOISE = 0.03  # of a synthetic sensor, as a share of the supply


@dataclass(frozen=True)
class Recording:
    path: Path
    label: str  # the column to give to `train`
    rows: int  # added by this run
    classes: tuple[str, ...]  # all that the file now has
    notes: tuple[str, ...] = ()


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
    features = [_column(pin) for pin in pins] or list(earlier.features if earlier else ())
    label = label or (earlier.label if earlier else "label")
    check_names(features, label, class_name, earlier)
    if not features and (flash or port is None):
        raise InputError("which pins have sensors? Name them, as in --pins A0,A1 or --pins light=A0.")
    notes = _flash_recorder(features, board, port) if flash and port else ()

    rows = 0
    with _sensors(port, features, board, class_name) as (link, read):
        wired = [wire.pin for wire in link.identity.inputs] if "adc" in link.identity.fields else []
        features = features or wired
        columns = _columns(features, wired)
        with appending(path, features, label, class_name, int(link.identity.fields["adc"])) as append:
            due = time.monotonic()
            try:
                with suppress(KeyboardInterrupt):
                    while rows != count:
                        time.sleep(max(0, due - time.monotonic()))
                        due = max(due + 1 / rate, time.monotonic())
                        every = read()
                        counts = [every[at] for at in columns]
                        append(counts)
                        rows += 1
                        if progress:
                            progress(rows, counts)
            except LinkError as error:
                raise CheckError(f"{error} The {rows:,} rows before that are in {path}.") from None
    classes = {*(earlier.classes if earlier else ()), *([class_name] if rows else ())}
    return Recording(path, label, rows, tuple(sorted(classes)), notes)


def recorder(features: Sequence[str], board: str | None = None) -> Spec:
    """A classifier that has learnt nothing yet. Its kit reads the features' pins, and drives none."""
    units = tuple(Unit(f"score{number}", {}, 0, "linear") for number in range(2))
    outputs = dict(zip(("untrained", "other"), (unit.name for unit in units), strict=True))
    scaling = dict.fromkeys(features, Scaling(0, 1))
    model = ClassifierModel(tuple(features), units, outputs, "label", scaling, adc_bits=10)
    return Spec(
        "the recorder", model=model, board=board, signals={f: Signal(pin=pin_in(f)) for f in features}
    )


def _column(pin: str) -> str:
    name, _, pin = (part.strip() for part in pin.rpartition("="))
    return f"{name} ({pin.upper()})" if name else pin.upper()


def _columns(features: Sequence[str], wired: Sequence[str]) -> list[int]:
    pins, known = [pin_in(feature).upper() for feature in features], [pin.upper() for pin in wired]
    if not pins or not set(pins) <= set(known):
        reads = f"reads only {', '.join(wired)}" if wired else "reads no analog pin"
        remedy = "--flash" if pins else "--flash and --pins"
        raise CheckError(f"the kit's firmware {reads}. Add {remedy}, to replace it with a recorder.")
    if len(set(pins)) < len(pins):
        raise InputError("a pin is named twice. Name each once.")
    return [known.index(pin) for pin in pins]


def _flash_recorder(features: Sequence[str], board: str | None, port: str) -> tuple[str, ...]:
    from nnembed.api.flash import flash

    (kit,) = flash(recorder(features, board), ports=[port]).kits
    if not kit.passed:
        raise CheckError(f"the recorder could not be flashed: {kit.summary}.")
    return kit.notes


@contextmanager
def _sensors(
    port: str | None, features: Sequence[str], board: str | None, class_name: str
) -> Iterator[tuple[Link, Callable[[], list[int]]]]:
    """The link, and a function that takes one reading of each of the kit's sensors."""
    if port is not None:
        with open_port(port, BAUD) as opened:
            try:
                link = Link(opened)
            except LinkError as error:
                raise CheckError(f"{error} Here, --flash with --pins does that.") from None
            yield link, lambda: read_sensors(link).tolist()
        return
    if board is None:
        raise InputError("which board is to be emulated? Give --board.")
    from nnembed.kits.virtual.kit import VirtualKit

    built = build_in_memory(recorder(features, board))
    with VirtualKit(built) as kit, open_link(kit.raw_url) as link:
        random = np.random.default_rng(zlib.crc32(class_name.encode()))
        usual = random.uniform(0.1, 0.9, len(features))  # each class has its own

        def read() -> list[int]:
            volts = random.normal(usual, _NOISE) * built.board.volts
            kit.set_analog(
                {wire.pin: level for wire, level in zip(built.manifest.inputs, volts, strict=True)}
            )
            return list(read_sensors(link).tolist())

        yield link, read
