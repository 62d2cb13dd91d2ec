"""Connects to one kit, real or virtual."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from os import PathLike, fspath
from typing import TYPE_CHECKING, Unpack, overload

from nnembed.api.read import read
from nnembed.bench.fleet import Builds
from nnembed.bench.kit import Kit, open_kit
from nnembed.bench.pins import PinKit
from nnembed.bench.tester_place import TesterPlace
from nnembed.core.errors import InputError, NnembedError
from nnembed.core.options import Options
from nnembed.core.spec import Spec, SpecSource
from nnembed.firmware.builder import board_of
from nnembed.kits.batch.job import Job
from nnembed.kits.discovery.devices import named_kits

if TYPE_CHECKING:
    from nnembed.bench.flashed import FlashedBoard
    from nnembed.bench.foreign import ForeignKit


@overload
def connect(
    spec: SpecSource = None,
    *,
    firmware: str | PathLike[str],
    port: str | None = None,
    tester: str | None = None,
    wires: Mapping[str, str] | None = None,
    baud: int | None = None,
    rewired: bool = False,
    faults: Sequence[str] = (),
    **options: Unpack[Options],
) -> "AbstractContextManager[ForeignKit]": ...


@overload
def connect(
    spec: SpecSource = None,
    *,
    port: str | None = None,
    tester: str | None = None,
    wires: Mapping[str, str] | None = None,
    faults: Sequence[str] = (),
    folder: str | PathLike[str] | None = None,
    **options: Unpack[Options],
) -> AbstractContextManager[Kit]: ...


def connect(
    spec: SpecSource = None,
    *,
    port: str | None = None,
    firmware: str | PathLike[str] | None = None,
    tester: str | None = None,
    wires: Mapping[str, str] | None = None,
    baud: int | None = None,
    rewired: bool = False,
    faults: Sequence[str] = (),
    folder: str | PathLike[str] | None = None,
    **options: Unpack[Options],
) -> AbstractContextManager[PinKit]:
    """Builds if stale, and gives a Kit until the `with` block ends.

    The kit is the one on `port`, a device name or a pyserial URL, whose handshake names its board if the spec
    does not. With no port it is a virtual one, with any `faults` planted in it.

    With `firmware`, a sketch or an image, the kit runs that, and nothing is built. Only then is a real kit
    flashed: what it held is saved, and no input becomes an output unless it is `rewired`. `baud` is the
    program's rate, for when a short run in the emulator does not show it.

    `tester` is the port of a second board, which is made a tester and works a real kit's pins. `wires` has
    its pin for any of the kit's that is not wired to the pin of the same name. The kit's `notes` say where
    backups went. If a virtual kit halts, the block ends with HaltError.

    >>> with connect("xor", board="uno") as kit:
    ...     kit.evaluate(a=1, b=0)
    {'y': 1}
    """
    spec = read(spec, **options)
    if port is not None and faults:
        raise InputError("--fault is for a virtual kit. Use it with --sim.")
    if (tester and port is None) or (wires and not tester):
        raise InputError("a tester works a real kit, and wires lead to a tester. Give port= and tester=.")
    place = TesterPlace(tester, wires or {}) if tester else None
    if firmware:
        from nnembed.bench.flashed import flash_firmware
        from nnembed.bench.foreign import open_foreign_kit

        # The starter kit says nothing about this firmware, so only its board is used.
        spec = Spec("", board=spec.board) if spec.is_starter else spec
        if port is None:
            return open_foreign_kit(spec, firmware, faults)
        job = Job(named_kits(port)[0])
        return _first_kit(flash_firmware(job, spec, fspath(firmware), baud, place, rewired), job.notes)
    if port is None:
        board_of(spec)  # A missing board is refused before training, which may take minutes.
    return open_kit(Builds(spec, folder), port, faults, place)


@contextmanager
def _first_kit(flashing: "AbstractContextManager[FlashedBoard]", notes: list[str]) -> Iterator[PinKit]:
    """Gives the kit of a board once it is flashed. If that fails, the error says where any backup went."""
    with ExitStack() as stack:
        try:
            kit = stack.enter_context(flashing).kit()
        except NnembedError as error:
            for note in notes:
                error.add_note(f"Note: {note}")
            raise
        kit.notes = notes
        yield kit
