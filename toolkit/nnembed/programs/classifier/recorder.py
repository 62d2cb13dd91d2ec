"""Reads a kit's sensors for `record`, and makes the firmware that does nothing else."""

import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from nnembed.core.classifier_model import ClassifierModel
from nnembed.core.errors import CheckError, InputError
from nnembed.core.model import Signal, Unit
from nnembed.core.scaling import Scaling
from nnembed.core.spec import Spec
from nnembed.firmware.builder import build_in_memory
from nnembed.kits.discovery.devices import port_of
from nnembed.kits.link.protocol import Link, LinkError, open_link
from nnembed.kits.link.serial_port import BAUD, open_port
from nnembed.programs.classifier.requests import read_sensors
from nnembed.programs.classifier.wiring import pin_in

_NOISE = 0.03  # A synthetic sensor's standard deviation is this share of the supply voltage.


def recorder(features: Sequence[str], board: str | None = None) -> Spec:
    """Returns the spec of an untrained classifier, whose kit reads the features' pins and drives none."""
    units = tuple(Unit(f"score{number}", {}, 0, "linear") for number in range(2))
    outputs, scaling = {"untrained": "score0", "other": "score1"}, dict.fromkeys(features, Scaling(0, 1))
    model = ClassifierModel(tuple(features), units, outputs, "label", scaling, adc_bits=10)
    signals = {feature: Signal(pin=pin_in(feature)) for feature in features}
    return Spec("the recorder", model=model, board=board, signals=signals)


def feature_name(pin: str) -> str:
    """Returns the heading of a pin's column: "A0" for "a0", and "light (A0)" for "light=A0"."""
    name, _, pin = (part.strip() for part in pin.rpartition("="))
    return f"{name} ({pin.upper()})" if name else pin.upper()


class Sensors:
    """Reads the analog pins that `features` name or, if they are empty, all that the kit reads.

    Raises CheckError if the kit's firmware does not read them all. `prepare` is called before each reading.
    """

    def __init__(self, link: Link, features: Sequence[str], prepare: Callable[[], None]) -> None:
        wired = [wire.pin for wire in link.identity.inputs] if "adc" in link.identity.fields else []
        self.features = features or wired
        pins, known = [pin_in(name).upper() for name in self.features], [pin.upper() for pin in wired]
        if not pins or not set(pins) <= set(known):
            reads = f"reads only {', '.join(wired)}" if wired else "reads no analog pin"
            remedy = "--flash" if pins else "--flash and --pins"
            raise CheckError(f"the kit's firmware {reads}. Add {remedy}, to replace it with a recorder.")
        if len(set(pins)) < len(pins):
            raise InputError("a pin is named twice. Name each once.")
        self.adc_bits = int(link.identity.fields["adc"])
        self._link, self._prepare, self._columns = link, prepare, [known.index(pin) for pin in pins]

    def rows(self, rate: float, count: int | None) -> Iterator[list[int]]:
        """Reads the sensors, and yields a row of ADC counts at most `rate` times a second.

        It stops after `count` rows, or never if that is None.
        """
        due, taken = time.monotonic(), 0
        while taken != count:
            time.sleep(max(0, due - time.monotonic()))
            due, taken = max(due + 1 / rate, time.monotonic()), taken + 1
            self._prepare()
            yield read_sensors(self._link)[self._columns].tolist()


@contextmanager
def open_sensors(port: str, features: Sequence[str]) -> Iterator[Sensors]:
    """Connects to the kit on `port`, and gives its `Sensors` to a `with` block.

    Raises CheckError if no kit answers, or if its firmware does not read these pins.
    """
    with open_port(port_of(port), BAUD) as opened:
        try:
            link = Link(opened)
        except LinkError as error:
            raise CheckError(f"{error} Here, --flash with --pins does that.") from None
        yield Sensors(link, features, lambda: None)


@contextmanager
def synthetic_sensors(board: str | None, features: Sequence[str], class_name: str) -> Iterator[Sensors]:
    """Gives a `with` block the `Sensors` of an emulated board, whose pins have made-up noisy voltages.

    The mean voltages depend on `class_name`. Raises InputError if no board is named.
    """
    from nnembed.kits.virtual.kit import VirtualKit

    if board is None:
        raise InputError("which board is to be emulated? Give --board.")
    built = build_in_memory(recorder(features, board))
    rng = np.random.default_rng(zlib.crc32(class_name.encode()))
    pins, means = [wire.pin for wire in built.manifest.inputs], rng.uniform(0.1, 0.9, len(features))

    def set_volts() -> None:
        kit.set_analog(dict(zip(pins, rng.normal(means, _NOISE) * built.board.volts, strict=True)))

    with VirtualKit(built) as kit, open_link(kit.raw_url) as link:
        yield Sensors(link, features, set_volts)
