"""Connects to one kit that runs nnembed's firmware, real or virtual, for a test to question."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from nnembed.bench.fleet import Builds
from nnembed.bench.harness import Harness, VirtualHarness, real_harness
from nnembed.bench.pins import PinKit
from nnembed.bench.tester_place import TesterPlace
from nnembed.core.errors import CheckError, InputError
from nnembed.core.problem import Bits
from nnembed.core.spec import Spec
from nnembed.firmware.builder import board_of
from nnembed.firmware.manifest import Build
from nnembed.firmware.sketch import SKETCH_BOARD
from nnembed.kits.batch.board_choice import choose_board
from nnembed.kits.batch.job import Job
from nnembed.kits.capabilities import Buttons, Clock, Sampling
from nnembed.kits.console import Console, SerialLine
from nnembed.kits.discovery.devices import Device, named_kits, port_of
from nnembed.kits.link.identity import pin_differences
from nnembed.kits.link.protocol import Link, open_link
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

    def __init__(self, link: Link, spec: Spec, build: Build | None, harness: Harness | None = None) -> None:
        assert spec.model
        self.link, self.spec, self.model, self.build = link, spec, spec.model, build
        self._checker = Checker[Any].of(spec)
        self._half_tick_seconds = (build.settle_seconds if build else 0) + BUSY_KIT_SECONDS
        line = SerialLine(self._send, self._collect, self._resume, time.monotonic, is_quick=False)
        super().__init__(Pinout.of(build) if build else None, harness or Harness(), line, Buttons.find(spec))

    def start_test(self) -> None:
        """Undoes what the last test left: its held pins, its devices and its serial log."""
        self._console = Console(self._line)
        if self.pads:
            self.pads.detach_all()
        if self._is_wired:
            self.let_go()
            if self.buttons:
                self.press()
        if isinstance(self.pads, VirtualKit):
            self.pads.attach_own_sensor()

    def evaluate(self, values: Mapping[str, Any] | None = None, /, **named: Any) -> dict[str, Any]:
        """Asks the kit over serial for its own answer to one row, and returns it. The pins are left alone.

        Gates give each output's value: `kit.evaluate(a=1, b=0) == {"y": 1}`. A classifier takes readings,
        and gives its class under the label's name. One of windows takes a window's readings for each axis.
        A spiking network takes each input's 0s and 1s, and gives {"class": name}.
        Names that Python cannot spell go in a mapping.
        """
        self._require_same_shape()
        given = self._for_each_input(dict(values or {}, **named))
        with self._harness.reporting_a_halt():
            return self._checker.evaluate(self.link, self.model, given)

    def play(self, values: Mapping[str, Any] | None = None, /, **named: Any) -> list[str | None]:
        """Restarts a virtual kit, and plays each axis's readings through its sensor at the model's rate.

        Returns the class whose pin was lit after each whole window, or None where none was. A spiking
        network's spikes go through its input pins, and it has takes in place of windows.
        """
        sampling, board = Sampling.of(self.spec), self._harness.board("play a recording")
        assert self.build
        return sampling.play(board, self.build, self._for_each_input(dict(values or {}, **named)))

    def read_pins(self, *names: str) -> dict[str, int | None]:
        """Returns the present values of the named signals or pins, by default of every input and output.

        A kit with buttons reads its own pads for this, unless `names` are given and its pins can be reached.
        """
        if not self.buttons or (self._is_wired and names):
            return super().read_pins(*names)
        self._require_same_shape()
        with self._harness.reporting_a_halt():
            values = np.concatenate(self.buttons.read(self.link)).astype(int).tolist()
        every = dict(zip([*self.model.inputs, *self.model.outputs], values, strict=True))
        return {name: every[self._pin(name, {}, every)] for name in names} or every

    def tick(self, values: Mapping[str, int] | None = None, /, **named: int) -> dict[str, int]:
        """Gives a state machine one tick with these inputs held, and returns the outputs after it.

        A real kit with no tester takes no inputs here. It ticks with those that are on its pins.
        """
        if self._is_wired or values or named:
            return super().tick(values, **named)
        self._tick()
        return {name: value or 0 for name, value in self.read_pins(*self.model.outputs).items()}

    def check(self, *, pins: bool = False, **more: Any) -> KitResult:
        """Compares the kit with the spec, and returns the result, which is false if they differ.

        `more` are keywords for `Trial`. On an exported sketch, any but the logic check raises CheckError.
        """
        more.setdefault("pads", self.pads)
        more.setdefault("tester", self._harness.tester)
        trial = Trial(self.link, self.spec, self.model, self.build, pins=pins, **more)
        if not self.build and (pins or trial.tester or trial.person):
            raise CheckError("the kit runs an exported sketch, of which only the logic can be checked.")
        with self._harness.reporting_a_halt():
            return trial.run()

    @property
    def _is_wired(self) -> bool:
        return bool(self.pads or self._harness.tester)

    def _for_each_input(self, given: Mapping[str, Any]) -> list[Any]:
        """Returns the values in the order of the inputs. Raises InputError unless each input has one."""
        inputs = self._checker.input_names(self.model)
        self._refuse_unknown(given, inputs)
        if missing := [name for name in inputs if name not in given]:
            raise InputError(f"give a value for every input. Missing: {', '.join(missing)}.")
        return [given[name] for name in inputs]

    def _require_same_shape(self) -> None:
        with self._harness.reporting_a_halt():
            self._checker.require_same_shape(self.link, self.model)

    def _send(self, data: bytes) -> None:
        with self._harness.reporting_a_halt():
            self.link.port.write(data)

    def _collect(self) -> bytes:
        with self._harness.reporting_a_halt():
            return self.link.port.read(4096)

    def _resume(self) -> None:
        """Lets a virtual kit run by itself again. Time passes while `_collect` waits for its bytes."""
        if isinstance(self.pads, VirtualKit):
            self.pads.is_paused = False

    def _tick(self) -> None:
        if self._is_wired and self.build and self.build.manifest.clock:
            super()._tick()
        else:
            with self._harness.reporting_a_halt():
                Clock.of(self.spec).tick(self.link)

    def _answer(self, row: Bits) -> Sequence[int]:
        assert self.build and self.buttons
        self._require_same_shape()
        return self.buttons.press(self._harness.pads("press its buttons"), self.build, row)


@contextmanager
def open_kit(
    builds: Builds, port: str | None, faults: Sequence[str] = (), tester: TesterPlace | None = None
) -> Iterator[Kit]:
    """Connects to the kit on `port` until the `with` block ends.

    With no port it starts a virtual kit, with `faults` planted in it. `builds` must then name a board.
    """
    with ExitStack() as stack:
        virtual = None
        if port is None:
            virtual = stack.enter_context(virtual_kit(builds, faults))
            stack.enter_context(virtual.reporting_a_halt())
            port = virtual.raw_url
        kit = kit_on(stack.enter_context(open_link(port_of(port))), builds, virtual)
        if tester:
            # On a kit with other pins, an input that the tester pulls low may be an output.
            if not kit.build or pin_differences(kit.link.identity, kit.build.manifest):
                raise CheckError(
                    "the kit's pins are not those of the spec, so no tester may work them. Flash it."
                )
            job = Job(named_kits(port)[0])
            harness = real_harness(stack.enter_context(tester.open(job, Pinout.of(kit.build))))
            kit = Kit(kit.link, kit.spec, kit.build, harness)
            kit.notes = job.notes
        yield kit


def virtual_kit(builds: Builds, faults: Sequence[str]) -> VirtualKit:
    """Starts a virtual kit that runs the build for the spec's board, with `faults` planted in it."""
    (planted,) = faults_of_kits(faults, 1)
    return VirtualKit(
        builds(board_of(builds.spec)), faults=planted, stops_at_halt=True, seed=builds.spec.training.seed
    )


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
    return Kit(link, builds.spec, builds(board), VirtualHarness(pads) if pads else None)
