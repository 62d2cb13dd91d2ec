"""Connects to one kit, real or virtual."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from os import PathLike
from typing import TYPE_CHECKING, Unpack, overload

from nnembed.api.read import read
from nnembed.bench.fleet import Builds
from nnembed.bench.kit import Kit, open_kit
from nnembed.bench.pins import PinKit
from nnembed.core.errors import InputError
from nnembed.core.options import Options
from nnembed.core.spec import SpecSource
from nnembed.firmware.builder import board_of

if TYPE_CHECKING:
    from nnembed.bench.foreign import ForeignKit


@overload
def connect(
    spec: SpecSource = None,
    *,
    firmware: str | PathLike[str],
    faults: Sequence[str] = (),
    **options: Unpack[Options],
) -> "AbstractContextManager[ForeignKit]": ...


@overload
def connect(
    spec: SpecSource = None,
    *,
    port: str | None = None,
    faults: Sequence[str] = (),
    folder: str | PathLike[str] | None = None,
    **options: Unpack[Options],
) -> AbstractContextManager[Kit]: ...


def connect(
    spec: SpecSource = None,
    *,
    port: str | None = None,
    firmware: str | PathLike[str] | None = None,
    faults: Sequence[str] = (),
    folder: str | PathLike[str] | None = None,
    **options: Unpack[Options],
) -> AbstractContextManager[PinKit]:
    """Builds if stale, and gives a Kit until the `with` block ends. It flashes nothing.

    The kit is the one on `port`, a device name or a pyserial URL, whose handshake names its board if the spec
    does not. With no port it is a virtual one, with any `faults` planted in it. With `firmware`, a sketch
    or an image, the virtual kit runs that, and nothing is built.

    >>> with connect("xor", board="uno") as kit:
    ...     kit.evaluate(a=1, b=0)
    {'y': 1}
    """
    spec = read(spec, **options)
    if port is not None and faults:
        raise InputError("--fault is for a virtual kit. Use it with --sim.")
    if firmware:
        from nnembed.bench.foreign import open_foreign_kit

        if port is not None:
            raise InputError("firmware runs on a virtual kit. Give no port.")
        return open_foreign_kit(spec, firmware, faults)
    if port is None:
        board_of(spec)  # A missing board is refused before training, which may take minutes.
    return open_kit(Builds(spec, folder), port, faults)
