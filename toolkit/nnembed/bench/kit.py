"""Connects to one kit that runs nnembed's firmware, real or virtual, for a test to question."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from typing import Any

import numpy as np

from nnembed.bench.fleet import Builds
from nnembed.bench.pins import PinKit
from nnembed.core.errors import CheckError, InputError
from nnembed.core.problem import Bits
from nnembed.core.spec import Spec
from nnembed.firmware.builder import board_of
from nnembed.firmware.manifest import Build
from nnembed.firmware.sketch import SKETCH_BOARD
from nnembed.kits.batch.board_choice import choose_board
from nnembed.kits.capabilities import Buttons, Clock
from nnembed.kits.console import Console
from nnembed.kits.discovery.devices import Device, port_of
from nnembed.kits.link.protocol import Link, open_link
from nnembed.kits.link.serial_port import POLL_SECONDS
from nnembed.kits.pads import BUSY_KIT_SECONDS, Pinout
from nnembed.kits.result import KitResult
from nnembed.kits.verify import Checker, Trial
from nnembed.kits.virtual.board import VirtualBoard
from nnembed.kits.virtual.faults import share_out
from nnembed.kits.virtual.kit import VirtualKit


class Kit(PinKit):
    """A connected kit, and the spec that it should be running. `connect` makes one.

    `build` is None for an exported sketch. `pads` works a virtual kit's pins, and is None for a real one.
    """

    def __init__(self, link: Link, spec: Spec, build: Build | None, pads: VirtualBoard | None = None) -> None:
        assert spec.model
        self.link, self.spec, self.model, self.build = link, spec, spec.model, build
        self._checker = Checker[Any].of(spec)
        self._half_tick_seconds = (build.settle_seconds if build else 0) + BUSY_KIT_SECONDS
        super().__init__(Pinout.of(build) if build else None, pads, Buttons.find(spec))

    @cached_property
    def serial(self) -> Console:
        listen = partial(self.link.port.read, 4096)
        return Console(self.link.port.write, listen, listen, POLL_SECONDS)

    def evaluate(self, values: Mapping[str, float] | None = None, /, **named: float) -> dict[str, Any]:
        """Asks the kit over serial for its own answer to one row, and returns it. The pins are left alone.

        Gates give each output's value: `kit.evaluate(a=1, b=0) == {"y": 1}`. A classifier takes readings,
        and gives its class under the label's name. Names that Python cannot spell go in a mapping.
        """
        self._checker.require_same_shape(self.link, self.model)
        given, inputs = dict(values or {}, **named), self.model.inputs
        self._refuse_unknown(given, inputs)
        if missing := [name for name in inputs if name not in given]:
            raise InputError(f"give a value for every input. Missing: {', '.join(missing)}.")
        return self._checker.evaluate(self.link, self.model, [given[name] for name in inputs])

    def read_pins(self, *names: str) -> dict[str, int | None]:
        """Returns the present values of the named signals or pins, by default of every input and output.

        A kit with buttons reads its own pads for this, unless it is virtual and `names` are given.
        """
        if not self.buttons or (self.pads and names):
            return super().read_pins(*names)
        self._checker.require_same_shape(self.link, self.model)
        values = np.concatenate(self.buttons.read(self.link)).astype(int).tolist()
        every = dict(zip([*self.model.inputs, *self.model.outputs], values, strict=True))
        return {name: every[self._pin(name, {}, every)] for name in names} or every

    def tick(self, values: Mapping[str, int] | None = None, /, **named: int) -> dict[str, int]:
        """Gives a state machine one tick with these inputs held, and returns the outputs after it.

        A real kit takes no inputs here. It ticks with those that are on its pins.
        """
        if self.pads or values or named:
            return super().tick(values, **named)
        self._tick()
        return {name: value or 0 for name, value in self.read_pins(*self.model.outputs).items()}

    def wait(self, seconds: float) -> None:
        """Lets `seconds` pass on the kit. A virtual kit's clock also runs while it is spoken to."""
        if self.pads:
            super().wait(seconds)
        else:
            time.sleep(seconds)

    def check(self, *, pins: bool = False, **more: Any) -> KitResult:
        """Compares the kit with the spec, and returns the result, which is false if they differ.

        `more` are keywords for `Trial`. On an exported sketch, any but the logic check raises CheckError.
        """
        more.setdefault("pads", self.pads)
        trial = Trial(self.link, self.spec, self.model, self.build, pins=pins, **more)
        if not self.build and (pins or trial.tester or trial.person):
            raise CheckError("the kit runs an exported sketch, of which only the logic can be checked.")
        return trial.run()

    def _tick(self) -> None:
        if self.pads and self.build and self.build.manifest.clock:
            super()._tick()
        else:
            Clock.of(self.spec).tick(self.link)

    def _answer(self, row: Bits) -> Sequence[int]:
        assert self.pads and self.build and self.buttons
        self._checker.require_same_shape(self.link, self.model)
        return self.buttons.press(self.pads, self.build, row)


@contextmanager
def open_kit(builds: Builds, port: str | None, faults: Sequence[str] = ()) -> Iterator[Kit]:
    """Connects to the kit on `port` until the `with` block ends.

    With no port it starts a virtual kit, with `faults` planted in it. `builds` must then name a board.
    """
    with ExitStack() as stack:
        virtual = None
        if port is None:
            virtual = stack.enter_context(virtual_kit(builds, faults))
            port = virtual.raw_url
        yield kit_on(stack.enter_context(open_link(port_of(port))), builds, virtual)


def virtual_kit(builds: Builds, faults: Sequence[str]) -> VirtualKit:
    """Starts a virtual kit that runs the build for the spec's board, with `faults` planted in it."""
    (planted,) = faults_of_kits(faults, 1)
    return VirtualKit(builds(board_of(builds.spec)), faults=planted, seed=builds.spec.training.seed)


def faults_of_kits(faults: Sequence[str], count: int) -> list[list[str]]:
    """Returns the faults to plant in each of `count` kits. A caller may give a single fault as a string."""
    return share_out([faults] if isinstance(faults, str) else list(faults), count)


def kit_on(link: Link, builds: Builds, pads: VirtualBoard | None = None) -> Kit:
    """Returns the Kit on an open link, with the build for the spec's board, or else for the kit's own board.

    A kit that runs an exported sketch gets no build. `pads` is the board of a virtual kit.
    """
    identity = link.identity
    if identity.board == SKETCH_BOARD:
        return Kit(link, builds.spec, None)
    board = builds.board or choose_board(identity.chip, Device(link.url), None, identity.board)
    return Kit(link, builds.spec, builds(board), pads)
