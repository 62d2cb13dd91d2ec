"""The harness on a bare emulator, in the kit's own time: quick, and the same on any machine."""

import re
from collections import deque
from contextlib import contextmanager
from dataclasses import replace
from itertools import combinations, product
from random import Random
from unittest import mock

import msgspec
import numpy as np

from nnembed.core.errors import CheckError
from nnembed.core.problem import all_rows
from nnembed.core.spec import Spec
from nnembed.firmware.render import render_program
from nnembed.kits.link.protocol import Link
from nnembed.kits.link.serial_port import POLL_SECONDS
from nnembed.kits.pads import FLOATING, Pinout, input_levels
from nnembed.kits.result import KitResult
from nnembed.kits.verify import Trial
from nnembed.kits.virtual.faults import parse_fault
from nnembed.kits.virtual.line import Line
from nnembed.kits.virtual.wires import Wires, locate_faults
from nnembed.programs.gates.plan import GatePlanner
from support.images import flattened, sources_of, with_sources

_USB_FRAME_SECONDS = 0.001
_BYTE_SECONDS = 10 / 115200


class Rig:
    """A serial port, a clock and pads, all in one.

    `delay` is a network's, each way. With a `slowness`, the host's clock runs that many times faster than the
    kit's. `tamper` may change each line from the kit, given the request before it.
    """

    port, timeout = "rig", POLL_SECONDS

    def __init__(self, build, bootloader=None, delay=0.0, slowness=1, tamper=None):
        self.build, self.delay, self.slowness, self.tamper = build, delay, slowness, tamper
        self.chip = build.board.chip.emulator(build.board, build.flash, bootloader)
        self.chip.set_line(115200, dtr=True)
        self.written = []  # each write, with whether the kit was in the middle of a reply
        self._inward, self._outward = deque(), deque()
        self._arrived = self._unfinished = b""
        self._last_traffic = 0.0
        self.plant()

    def plant(self, *faults, seed=0):
        """In place of any earlier faults."""
        for wire in (*self.build.manifest.inputs, *self.build.manifest.outputs):
            self.chip.drive(self.build.board.pin(wire.pin), FLOATING)
        planted = [parse_fault(fault) for fault in faults]
        self._line, self._wiring = (
            Line(planted, seed),
            Wires(self.chip, locate_faults(planted, Pinout.of(self.build))),
        )
        if held := [wire.pin for wire in self.build.manifest.inputs if wire.pull == "external"]:
            self.apply(held, np.zeros((1, len(held)), np.int8), [], 0)

    @contextmanager
    def link(self):
        with (
            mock.patch("nnembed.kits.link.protocol.time", self),
            mock.patch("nnembed.kits.link.typed.time", self),
            mock.patch("nnembed.programs.logic.requests.time", self),
        ):
            yield Link(self)

    def verify(self, build=None, problem=None, **options):
        try:
            with self.link() as link:
                build = build or self.build
                spec = replace(build.spec, problem=problem, model=build.model)
                return Trial(link, spec, build.model, build, **options).run()
        except CheckError as error:  # as the pool does; a garbled identity is one of these
            return KitResult(port=self.port, problems=(str(error),))

    def monotonic(self):
        return self.slowness * self.chip.cycles / self.build.board.clock_hz

    def write(self, data):
        self.written.append((data, bool(re.fullmatch(rb"#[^\r]*", self._unfinished))))
        self._inward.append((self.monotonic() + self.delay, self._line.to_kit(data)[0]))

    def read(self, size):
        deadline = self.monotonic() + self.timeout
        while len(self._arrived) < size and self.monotonic() < deadline:
            self._advance(min(deadline - self.monotonic(), (size - len(self._arrived)) * _BYTE_SECONDS))
        data, self._arrived = self._arrived[:size], self._arrived[size:]
        return data

    def say(self, junk, after=0.0):
        """Something other than the kit sends this to the host."""
        self._outward.append((self.monotonic() + after, junk))

    def apply(self, inputs, levels, outputs, settle_seconds):
        return self._wiring.apply(inputs, levels, outputs, round(settle_seconds * self.build.board.clock_hz))

    def pad_table(self):
        """The output pads for every row, with time to spare."""
        manifest = self.build.manifest
        inputs, outputs = ([wire.pin for wire in side] for side in (manifest.inputs, manifest.outputs))
        levels = input_levels(manifest.inputs, all_rows(len(inputs)))
        return self.apply(inputs, levels, outputs, 4 * manifest.latency_cycles / self.build.board.clock_hz)

    def _advance(self, seconds):
        """By a USB frame at least, and in ever longer steps while nothing happens."""
        while self._inward and self._inward[0][0] <= self.monotonic():
            self.chip.send(self._inward.popleft()[1])
            self._last_traffic = self.monotonic()
        seconds = max(seconds, min((self.monotonic() - self._last_traffic) / 4, self.timeout))
        seconds = min(
            [seconds, *(queue[0][0] - self.monotonic() for queue in (self._inward, self._outward) if queue)]
        )
        self.chip.run(round(self.build.board.clock_hz * max(seconds, _USB_FRAME_SECONDS) / self.slowness))
        if sent := self.chip.receive():
            self._last_traffic = self.monotonic()
        *lines, self._unfinished = (self._unfinished + sent).split(b"\n")
        if self.tamper:
            sent = b"".join(self.tamper(self.written[-1][0], line + b"\n") for line in lines)
        sent, resets = self._line.to_host(sent)
        if resets:
            self.chip.reset()
            self._unfinished = b""
        if sent:
            self._outward.append((self.monotonic() + self.delay, sent))
        while self._outward and self._outward[0][0] <= self.monotonic():
            self._arrived += self._outward.popleft()[1]


def wiring_faults(model):
    """Every single fault, as `--fault` spells it, with a pattern for its diagnosis."""
    sides = {"input": model.inputs, "output": tuple(model.outputs)}
    for side, names in sides.items():
        for name in names:
            for value in "01":
                yield f"stuck:{name}={value}", rf"{side} {name} \(\w+\) is stuck at {value}"
            yield f"invert:{name}", f"{side} {name} is inverted"
        for one, other in combinations(names, 2):
            yield f"swap:{one},{other}", f"{side}s {one} and {other} are swapped"
            yield f"short:{one},{other}", f"{side}s {one} and {other} are shorted"
    for one, other in product(*sides.values()):
        yield f"short:{one},{other}", f"input {one} and output {other} are shorted"


def try_wiring_faults(build):
    """Yields each fault with its fate: harmless, diagnosed, MISSED or MISDIAGNOSED."""
    rig = Rig(build)
    assert rig.verify(pads=rig).passed
    healthy = rig.pad_table()
    for fault, diagnosis in wiring_faults(build.model):
        rig.plant(fault)
        result = rig.verify(pads=rig)
        if result.passed:
            yield fault, "harmless" if np.array_equal(rig.pad_table(), healthy) else "MISSED"
        else:
            yield (
                fault,
                "diagnosed"
                if any(re.match(diagnosis, text) for text in result.diagnoses)
                else "MISDIAGNOSED",
            )
    rig.chip.close()


def mutants(model):
    """The model with one weight or bias up or down by one, wherever that changes a row."""
    table = model.table().values
    for at, unit in enumerate(model.units):
        for step in (-1, 1):
            changes = [
                {"weights": {**unit.weights, name: weight + step}} for name, weight in unit.weights.items()
            ]
            for change in [*changes, {"bias": unit.bias + step}]:
                units = (*model.units[:at], msgspec.structs.replace(unit, **change), *model.units[at + 1 :])
                mutant = msgspec.structs.replace(model, units=units)
                if (rows := np.flatnonzero((mutant.table().values != table).any(axis=1))).size:
                    yield mutant, rows.tolist()


def impostor(build, model):
    """Firmware that runs `model`, and answers the handshake exactly as `build` does."""
    program = next(GatePlanner(Spec("", engine=build.manifest.engine)).plan(model, build.board))
    sources = flattened(render_program(program, "")[0]) | {"identity.c": sources_of(build)["identity.c"]}
    return with_sources(build, sources)


def line_faults(seed):
    """From a line that is merely poor to one that is hopeless."""
    chance = Random(seed)
    faults = [f"{kind}:{10 ** chance.uniform(-3.5, -1.4):.6f}" for kind in ("lose", "damage")]
    return chance.sample([*faults, f"reset:{chance.randrange(1, 500)}"], chance.randint(1, 3))
