"""Compares one kit with what it should be running."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Generic

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from nnembed.core.capability import Capability
from nnembed.core.errors import CheckError
from nnembed.core.kind import KINDS, ProgramKind
from nnembed.core.model import AnyModel
from nnembed.core.spec import Spec
from nnembed.firmware.export import Exporter
from nnembed.firmware.manifest import Build
from nnembed.firmware.sketch import sketch_build_id
from nnembed.kits.capabilities import Buttons
from nnembed.kits.link.identity import Identity, pin_differences
from nnembed.kits.link.protocol import Link
from nnembed.kits.pads import FLOATING, Pads
from nnembed.kits.person import Person
from nnembed.kits.result import Check, CheckName, KitResult, compare_rows

CheckProgress = Callable[[str, float], None]  # It is given a check's name, and the share that is done.
# This holds what some rows gave, masked where nothing was driven, and which of them failed in another way.
Answers = tuple[NDArray[Any], NDArray[np.bool_] | bool]

_USUAL_REPEATS = 3  # A busy computer alone may have so many requests sent again.


@dataclass
class Trial(Generic[AnyModel]):
    """Verifies one kit against a model, and collects the findings.

    Its lists grow as the checks run, so that nothing is lost if the kit falls silent.
    """

    link: Link
    spec: Spec  # Its problem supplies a table's don't-cares, or a data set's rows.
    model: AnyModel
    build: Build | None  # An exported sketch has no build, and gets only the logic check.
    _: KW_ONLY
    pads: Pads | None = None  # With these, the pins are checked from outside the chip.
    pins: bool = False  # This asks for the pins check that a kit can do alone.
    tester: Pads | None = None  # With a tester or a person, the wiring is checked.
    person: Person | None = None
    progress: CheckProgress | None = None
    is_wired: bool = True  # If the kit need not be wired up yet, a missing sensor is only noted.

    is_same_build: bool = False
    has_same_pins: bool = False  # If the pins differ, an input that a check pulls low may be an output.
    checks: list[Check] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    diagnoses: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def run(self) -> KitResult:
        """Runs the checks of the spec's kind, and returns the result. A kit's fault raises no error."""
        link, earlier_repeats = self.link, self.link.repeats
        try:
            require_kind(link.identity, self.spec.program_kind)
            self._compare_identity(link.identity)
            Checker[Any].of(self.spec).check(self)
        except CheckError as error:  # The link raises these too, and so does `progress` after Ctrl-C.
            self.problems.append(str(error))
        if (repeats := link.repeats - earlier_repeats) > _USUAL_REPEATS:
            self.notes.append(f"{repeats:,} requests had to be sent again: the line or the kit is unsteady.")
        return KitResult(
            port=link.url,
            board=link.identity.board,
            build_id=link.identity.build_id,
            inputs=self.model.inputs,
            outputs=tuple(self.model.outputs),
            checks=tuple(self.checks),
            problems=tuple(self.problems),
            diagnoses=tuple(self.diagnoses),
            notes=tuple(self.notes),
        )

    def gather(
        self,
        name: CheckName,
        method: str,
        rows: NDArray[Any],
        expected: NDArray[Any],
        blocks: Iterable[Answers],
        noun: str = "row",
    ) -> NDArray[Any]:
        """Compares the kit's `blocks` of answers with `expected`, adds the check, and returns the answers.

        The check is added even if the blocks end in an error. An output that was not driven is FLOATING.
        """
        got = np.ma.zeros(expected.shape, np.result_type(expected, np.int8))
        failed, answered = np.zeros(len(rows), bool), 0
        try:
            for block, wrong in blocks:
                lines = slice(answered, answered + len(block))
                got[lines], failed[lines], answered = block, wrong, lines.stop
                if self.progress:
                    self.progress(name, answered / len(rows))
        finally:
            check = compare_rows(name, rows, expected, got[:answered], method, also_wrong=failed[:answered])
            self.checks.append(replace(check, noun=noun))
        return np.ma.filled(got, FLOATING)

    def _compare_identity(self, identity: Identity) -> None:
        build = self.build
        build_id = build.manifest.build_id if build else sketch_build_id(Exporter.of(self.spec), self.model)
        self.problems += pin_differences(identity, build.manifest) if build else []
        self.is_same_build, self.has_same_pins = identity.build_id == build_id, not self.problems
        if self.problems:
            self.notes.append("flash the kit, or verify it against the spec and board that it was made for.")
        if not self.is_same_build:
            self.notes.append(f"the kit runs build {identity.build_id}, not {build_id}.")
        if build and build.unsaved:
            self.notes.append(build.unsaved)


class Checker(Capability, ABC, Generic[AnyModel]):
    """Questions a kit that runs nnembed's own firmware."""

    attribute, lack = "checker", "which cannot be verified."

    @abstractmethod
    def check(self, trial: Trial[AnyModel]) -> None:
        """Runs the logic check and any others that the trial asks for, and adds the findings to it."""

    @abstractmethod
    def evaluate(self, link: Link, model: AnyModel, values: Sequence[Any]) -> dict[str, Any]:
        """Asks the kit for its answer to one row of inputs, and returns its outputs or its class by name."""

    def input_names(self, model: AnyModel) -> Sequence[str]:
        """Returns the names of the values that `evaluate` takes, in order."""
        return model.inputs

    def shape(self, link: Link) -> tuple[int, int]:
        """Returns the number of inputs and the number of outputs that the kit's own model has."""
        return len(link.identity.inputs), len(link.identity.outputs)

    def require_wires(self) -> None:
        """Raises InputError unless `check` has a use for a tester. By default it has if there are buttons."""
        Buttons.require(self.spec)

    def require_same_shape(self, link: Link, model: AnyModel) -> None:
        """Raises CheckError unless the kit is of this kind, and has as many signals as the model."""
        require_kind(link.identity, self.spec.program_kind)
        if self.shape(link) != (len(model.inputs), len(model.outputs)):
            raise CheckError(f"the kit has other inputs or outputs than {self.spec.name}. Flash it.")


def require_kind(identity: Identity, kind: ProgramKind) -> None:
    """Raises CheckError unless the kit's handshake says that it runs this kind of program."""
    if identity.kind != kind.name:
        found = other.title if (other := KINDS.get(identity.kind)) else f"the {identity.kind}'s firmware"
        raise CheckError(f"the kit runs {found}, not {kind.title}. Flash it.")
