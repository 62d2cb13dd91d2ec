"""One kit, real or virtual, as an object to ask questions of."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cached_property, partial
from os import PathLike
from typing import TYPE_CHECKING, Any, Unpack, overload

import numpy as np

from nnembed.api.build import board_of
from nnembed.api.read import read
from nnembed.bench.fleet import Builds
from nnembed.bench.pins import PinKit
from nnembed.core.errors import CheckError, InputError, choices
from nnembed.core.options import Options
from nnembed.core.problem import Bits
from nnembed.core.registry import KINDS
from nnembed.core.spec import Spec, SpecSource
from nnembed.firmware.manifest import Build
from nnembed.firmware.sketch import SKETCH_BOARD
from nnembed.kits.batch.board_choice import choose_board
from nnembed.kits.discovery.devices import Device
from nnembed.kits.link.protocol import Link, open_link
from nnembed.kits.link.serial_port import POLL_SECONDS
from nnembed.kits.pads import Pinout
from nnembed.kits.result import KitResult
from nnembed.kits.verify import Trial, require_kind
from nnembed.programs.gates.requests import BUSY_KIT_SECONDS, drive, read_pads

if TYPE_CHECKING:
    from nnembed.bench.foreign_kit import ForeignKit
    from nnembed.kits.console import Console
    from nnembed.kits.virtual.board import VirtualBoard
    from nnembed.kits.virtual.kit import VirtualKit


class Kit(PinKit):
    """A connected kit, and the spec that it should be running. `connect` makes one.

    `build` is None for an exported sketch. `pads` works a virtual kit's pins, and is None for a real one.
    """

    def __init__(
        self, link: Link, spec: Spec, build: Build | None, pads: "VirtualBoard | None" = None
    ) -> None:
        assert spec.model
        self.link, self.spec, self.model, self.build = link, spec, spec.model, build
        self.kind = KINDS[spec.kind_name]
        self._half_tick_seconds = (build.settle_seconds if build else 0) + BUSY_KIT_SECONDS
        super().__init__(Pinout.of(build) if build else None, pads, self.kind.has_buttons)

    @cached_property
    def serial(self) -> "Console":
        from nnembed.kits.console import Console

        listen = partial(self.link.port.read, 4096)
        return Console(self.link.port.write, listen, listen, POLL_SECONDS)

    def evaluate(self, values: Mapping[str, float] | None = None, /, **named: float) -> dict[str, Any]:
        """The kit's own answer for one row, asked over serial. The pins are left alone.

        Gates give each output's value: `kit.evaluate(a=1, b=0) == {"y": 1}`. A classifier takes readings,
        and gives its class under the label's name. Names that Python cannot spell go in a mapping.
        """
        self._require_same_shape()
        return self.kind.evaluate(self.link, self.model, self._in_order({**(values or {}), **named}))

    def read_pins(self, *names: str) -> dict[str, int | None]:
        """The value on each button and output pin now. A kit with buttons reads its own pads for that."""
        if not self.kind.has_buttons or (self.pads and names):
            return super().read_pins(*names)
        self._require_same_shape()
        values = map(int, np.concatenate(read_pads(self.link)))
        every: dict[str, int | None] = dict(
            zip([*self.model.inputs, *self.model.outputs], values, strict=True)
        )
        return {name: every[self._pin(name, every, {})] for name in names} or every

    def tick(self, values: Mapping[str, int] | None = None, /, **named: int) -> dict[str, int]:
        """A real kit takes no inputs here. It ticks with those that are on its pins."""
        if self.pads or values or named:
            return super().tick(values, **named)
        self._tick()
        return {name: value or 0 for name, value in self.read_pins(*self.model.outputs).items()}

    def wait(self, seconds: float) -> None:
        """A virtual kit's clock also runs while it is spoken to."""
        if self.pads:
            super().wait(seconds)
        else:
            time.sleep(seconds)

    def check(self, *, pins: bool = False, **more: Any) -> KitResult:
        """As `verify`, but a failure is only a result, which is false. `more` are a Trial's own settings."""
        more = {"problem": self.spec.problem, "pads": self.pads, "pins": pins} | more
        trial = Trial(self.link, self.kind, self.model, self.build, **more)
        if not self.build and (pins or trial.tester or trial.person):
            raise CheckError("the kit runs an exported sketch, of which only the logic can be checked.")
        return trial.run()

    def _in_order(self, given: Mapping[str, float]) -> list[float]:
        inputs = self.model.inputs
        for name in given:
            if name not in inputs:
                raise InputError(f"there is no input {name!r}. {choices(name, inputs)}")
        if missing := [name for name in inputs if name not in given]:
            raise InputError(f"give a value for every input. Missing: {', '.join(missing)}.")
        return [given[name] for name in inputs]

    def _tick(self) -> None:
        if self.pads and self.build and self.build.manifest.clock:
            super()._tick()
        else:
            self.kind.tick(self.link)

    def _answer(self, row: Bits) -> Sequence[int]:
        assert self.pads and self.build
        self._require_same_shape()
        return list(drive(self.pads, self.build, row[None], BUSY_KIT_SECONDS)[0].tolist())

    def _require_same_shape(self) -> None:
        require_kind(self.link.identity, self.kind)
        if self.kind.shape(self.link) != (len(self.model.inputs), len(self.model.outputs)):
            raise CheckError(f"the kit has other inputs or outputs than {self.spec.name}. Flash it.")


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
        from nnembed.bench.foreign_kit import open_foreign_kit

        if port is not None:
            raise InputError("firmware runs on a virtual kit. Give no port.")
        return open_foreign_kit(spec, firmware, faults)
    if port is None:
        board_of(spec)  # before training, which may take minutes
    return open_kit(Builds(spec, folder), port, faults)


@contextmanager
def open_kit(builds: Builds, port: str | None, faults: Sequence[str] = ()) -> Iterator[Kit]:
    """The kit on `port`, or with none a virtual one, for which `builds` must name a board."""
    with ExitStack() as stack:
        virtual = None
        if port is None:
            virtual = stack.enter_context(virtual_kit(builds, faults))
            port = virtual.raw_url
        yield kit_on(stack.enter_context(open_link(port)), builds, virtual)


def virtual_kit(builds: Builds, faults: Sequence[str]) -> "VirtualKit":
    from nnembed.kits.virtual.faults import share_out
    from nnembed.kits.virtual.kit import VirtualKit

    (planted,) = share_out([faults] if isinstance(faults, str) else list(faults), 1)
    return VirtualKit(builds(board_of(builds.spec)), faults=planted, seed=builds.spec.training.seed)


def kit_on(link: Link, builds: Builds, pads: "VirtualBoard | None" = None) -> Kit:
    """With the build for the spec's board, or else for the kit's own. A sketch has none."""
    identity = link.identity
    if identity.board == SKETCH_BOARD:
        return Kit(link, builds.spec, None)
    board = builds.board or choose_board(identity.chip, Device(link.url), None, identity.board)
    return Kit(link, builds.spec, builds(board), pads)
