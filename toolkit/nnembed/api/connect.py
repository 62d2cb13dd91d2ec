"""One kit, real or virtual, as an object to ask questions of."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from os import PathLike
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from nnembed.api.build import board_of
from nnembed.api.fleet import Builds
from nnembed.api.read import read
from nnembed.errors import CheckError, InputError, choices
from nnembed.firmware.manifest import Build
from nnembed.kits.board_choice import choose_board
from nnembed.kits.classifier_rows import shape_of, verdicts
from nnembed.kits.discovery import Kit as Place
from nnembed.kits.gate_checks import Progress
from nnembed.kits.guided import Person
from nnembed.kits.link import Link, open_link
from nnembed.kits.pads import Pads
from nnembed.kits.result import KitResult
from nnembed.kits.rows import BUSY_KIT_SECONDS, ask, drive, read_pads, resting_row
from nnembed.kits.verify import verify_kit, verify_sketch, wrong_kind
from nnembed.problem import Bits, row_numbers
from nnembed.settings import Options
from nnembed.spec.spec import Spec, SpecSource
from nnembed.views.verification import result_text

if TYPE_CHECKING:
    from nnembed.sim.virtual_kit import VirtualKit

SKETCH_BOARD = "arduino"  # what an exported sketch calls whichever board it runs on


class VerificationError(CheckError, AssertionError):
    """A kit failed a check. The message shows the rows, and `result` holds them."""

    def __init__(self, result: KitResult) -> None:
        super().__init__(result_text(result))
        self.result = result


class Kit:
    """A connected kit, and the spec that it should be running. `connect` makes one.

    `build` is None for an exported sketch. `pads` works a virtual kit's pins, and is None for a real one.
    """

    def __init__(self, link: Link, spec: Spec, build: Build | None, pads: Pads | None = None) -> None:
        assert spec.model
        self.link, self.spec, self.model, self.build, self.pads = link, spec, spec.model, build, pads

    def evaluate(self, values: Mapping[str, float] | None = None, /, **named: float) -> dict[str, Any]:
        """The kit's own answer for one row, asked over serial. The pins are left alone.

        Gates give each output's value: `kit.evaluate(a=1, b=0) == {"y": 1}`. A classifier takes readings,
        and gives its class under the label's name. Names that Python cannot spell go in a mapping.
        """
        self._require_same_shape()
        given = self._in_order({**(values or {}), **named})
        if self.model.label is not None:
            chosen, _ = next(verdicts(self.link, self.model.features([given]).astype(np.int64)))
            return {self.model.label: list(self.model.outputs)[chosen[0]]}
        (outputs,) = ask(self.link, int(row_numbers(self._bits(given))), 1)
        return dict(zip(self.model.outputs, map(int, outputs), strict=True))

    def read_pins(self) -> dict[str, int]:
        """The value on each input and output pin now, as the kit reads its own pads."""
        self._require_gates()
        values = np.concatenate(read_pads(self.link))
        return dict(zip([*self.model.inputs, *self.model.outputs], map(int, values), strict=True))

    def press(self, values: Mapping[str, int] | None = None, /, **named: int) -> dict[str, int]:
        """Holds a virtual kit's input pins at these values, lets the others go, and reads its output pins."""
        self._require_gates()
        if not (self.pads and self.build):
            raise InputError("only a virtual kit's buttons can be pressed from here. Use evaluate().")
        resting = dict(zip(self.model.inputs, resting_row(self.build).tolist(), strict=True))
        row = self._bits(self._in_order({**resting, **(values or {}), **named}))
        (outputs,) = drive(self.pads, self.build, row[None], BUSY_KIT_SECONDS).tolist()
        return dict(zip(self.model.outputs, outputs, strict=True))

    def verify(self, *, pins: bool = False) -> KitResult:
        """Compares the kit with the model on every row, and raises VerificationError if they differ.

        A virtual kit always gets the pins check too. A real one gets it with `pins`: its outputs will toggle.
        """
        __tracebackhide__ = True
        result = self.check(pins=pins)
        if not result.passed:
            raise VerificationError(result)
        return result

    def check(
        self,
        *,
        pins: bool = False,
        tester: Pads | None = None,
        person: Person | None = None,
        progress: Progress | None = None,
    ) -> KitResult:
        """As `verify`, but a failure is only a result, which is false."""
        problem = self.spec.problem
        if self.build:
            return verify_kit(
                self.link,
                self.build,
                problem=problem,
                pads=self.pads,
                pins=pins,
                tester=tester,
                person=person,
                progress=progress,
            )
        if pins or tester or person:
            raise CheckError("the kit runs an exported sketch, of which only the logic can be checked.")
        return verify_sketch(self.link, self.model, problem=problem, progress=progress)

    def _in_order(self, given: Mapping[str, float]) -> list[float]:
        inputs = self.model.inputs
        for name in given:
            if name not in inputs:
                raise InputError(f"there is no input {name!r}. {choices(name, inputs)}")
        if missing := [name for name in inputs if name not in given]:
            raise InputError(f"give a value for every input. Missing: {', '.join(missing)}.")
        return [given[name] for name in inputs]

    def _bits(self, values: Sequence[float]) -> Bits:
        for name, value in zip(self.model.inputs, values, strict=True):
            if value not in (0, 1):
                raise InputError(f"input {name} must be 0 or 1, not {value!r}.")
        return np.array(values, np.bool_)

    def _require_gates(self) -> None:
        if self.model.is_classifier:
            raise InputError("this is for gates, and the spec is a classifier.")
        self._require_same_shape()

    def _require_same_shape(self) -> None:
        identity, model = self.link.identity, self.model
        if problem := wrong_kind(identity, model):
            raise CheckError(problem)
        shape = shape_of(self.link) if model.is_classifier else (len(identity.inputs), len(identity.outputs))
        if shape != (len(model.inputs), len(model.outputs)):
            raise CheckError(f"the kit has other inputs or outputs than {self.spec.name}. Flash it.")


@contextmanager
def connect(
    spec: SpecSource = None,
    *,
    port: str | None = None,
    faults: Sequence[str] = (),
    folder: str | PathLike[str] | None = None,
    **options: Unpack[Options],
) -> Iterator[Kit]:
    """Builds if stale, and gives a Kit until the `with` block ends. It flashes nothing.

    The kit is the one on `port`, a device name or a pyserial URL, whose handshake names its board if the spec
    does not. With no port it is a virtual one, with any `faults` planted in it.

    >>> with connect("xor", board="uno") as kit:
    ...     kit.evaluate(a=1, b=0)
    {'y': 1}
    """
    spec = read(spec, **options)
    if port is not None and faults:
        raise InputError("--fault is for a virtual kit. Use it with --sim.")
    if port is None:
        board_of(spec)  # before training, which may take minutes
    with open_kit(Builds(spec, folder), port, faults) as kit:
        yield kit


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
    from nnembed.sim.faults import share_out
    from nnembed.sim.virtual_kit import VirtualKit

    (planted,) = share_out([faults] if isinstance(faults, str) else list(faults), 1)
    return VirtualKit(builds(board_of(builds.spec)), faults=planted, seed=builds.spec.training.seed)


def kit_on(link: Link, builds: Builds, pads: Pads | None = None) -> Kit:
    """With the build for the spec's board, or else for the kit's own. A sketch has none."""
    identity = link.identity
    if identity.board == SKETCH_BOARD:
        return Kit(link, builds.spec, None)
    board = builds.board or choose_board(identity.chip, Place(link.url), None, identity.board)
    return Kit(link, builds.spec, builds(board), pads)
