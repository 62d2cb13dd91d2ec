"""Compares one kit with what it should be running."""

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from nnembed.core.errors import CheckError
from nnembed.core.machine import Machine
from nnembed.core.model import Model
from nnembed.core.problem import DataSet, TruthTable
from nnembed.core.registry import KINDS
from nnembed.firmware.manifest import Build
from nnembed.firmware.program import ProgramKind
from nnembed.firmware.sketch import sketch_build_id
from nnembed.kits.link.identity import Identity, pin_differences
from nnembed.kits.link.protocol import Link
from nnembed.kits.pads import FLOATING, Pads
from nnembed.kits.result import Check, CheckName, KitResult, compare_rows

if TYPE_CHECKING:
    from nnembed.programs.gates.guided import Person

Problem = TruthTable | DataSet | Machine | None
CheckProgress = Callable[[str, float], None]  # gets a check's name and the fraction of it that is done
# What some rows gave, masked where nothing was driven, and which of them went wrong in another way.
Answers = tuple[NDArray[Any], NDArray[np.bool_] | bool]

_USUAL_REPEATS = 3  # a busy computer causes a few


@dataclass
class Trial:
    """The checks of one kit. Its lists grow as they run, so that nothing is lost if the kit falls silent."""

    link: Link
    kind: ProgramKind
    model: Model
    build: Build | None  # an exported sketch has none, and gets only the logic check
    _: KW_ONLY
    problem: Problem = None  # supplies a table's don't-cares, or a data set's rows
    pads: Pads | None = None  # for the pins check from outside the chip
    pins: bool = False  # asks for the one that a kit can do alone
    tester: Pads | None = None  # this and the next give the wiring check
    person: "Person | None" = None
    progress: CheckProgress | None = None

    is_same_build: bool = False
    has_same_pins: bool = False  # if not, an input that a check pulls low may be an output
    checks: list[Check] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    diagnoses: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def run(self) -> KitResult:
        """A kit's fault is a result, not an error."""
        link, repeats = self.link, self.link.repeats
        try:
            require_kind(link.identity, self.kind)
            self._compare_identity(link.identity)
            self.kind.check(self)
        except CheckError as error:  # from the link too, or from `progress` after Ctrl-C
            self.problems.append(str(error))
        if link.repeats - repeats > _USUAL_REPEATS:
            self.notes.append(
                f"{link.repeats - repeats:,} requests had to be sent again: the line or the kit is unsteady."
            )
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
    ) -> NDArray[Any]:
        """Adds a check of as many rows as the kit answers, and returns those answers."""
        got = np.ma.zeros(expected.shape, np.result_type(expected, np.int8))
        also_wrong, answered = np.zeros(len(rows), bool), 0
        try:
            for block, wrong in blocks:
                lines = slice(answered, answered + len(block))
                got[lines], also_wrong[lines], answered = block, wrong, lines.stop
                if self.progress:
                    self.progress(name, answered / len(rows))
        finally:
            self.checks.append(
                compare_rows(name, rows, expected, got[:answered], method, also_wrong=also_wrong[:answered])
            )
        return np.ma.filled(got, FLOATING)

    def _compare_identity(self, identity: Identity) -> None:
        build = self.build
        build_id = build.manifest.build_id if build else sketch_build_id(self.kind, self.model)
        self.problems += pin_differences(identity, build.manifest) if build else []
        self.is_same_build, self.has_same_pins = identity.build_id == build_id, not self.problems
        if self.problems:
            self.notes.append("flash the kit, or verify it against the spec and board that it was made for.")
        if not self.is_same_build:
            self.notes.append(f"the kit runs build {identity.build_id}, not {build_id}.")
        if build and build.unsaved:
            self.notes.append(build.unsaved)


def require_kind(identity: Identity, kind: ProgramKind) -> None:
    if identity.kind != kind.name:
        found = other.title if (other := KINDS.get(identity.kind)) else f"the {identity.kind}'s firmware"
        raise CheckError(f"the kit runs {found}, not {kind.title}. Flash it.")
