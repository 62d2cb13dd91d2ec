"""The kinds of program, and one program as planned. Each folder in programs/ fills these in."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from nnembed.core.board import Board
from nnembed.core.errors import InputError
from nnembed.core.machine import Machine
from nnembed.core.model import Model
from nnembed.core.options import Training, TrainingProgress
from nnembed.core.problem import Bits, TruthTable
from nnembed.core.spec import Spec
from nnembed.firmware.manifest import Build
from nnembed.firmware.timing import Timing
from nnembed.firmware.wiring import Wiring

if TYPE_CHECKING:
    from nnembed.kits.foreign.probe import Probe
    from nnembed.kits.link.protocol import Link
    from nnembed.kits.result import Findings, Taught
    from nnembed.kits.verify import Trial
    from nnembed.learn.rule import Learned
    from nnembed.views.lab.kind_lesson import KindLesson


@dataclass(frozen=True)
class Program:
    """Everything that rendering and compiling need to know."""

    kind: str  # as the handshake gives it
    templates: Path  # a file is sought in the chip's port, then here, then in core/
    board: Board
    wiring: Wiring
    engine: str
    sources: tuple[str, ...]  # beyond the port and the protocol
    context: Mapping[str, Any]  # for their templates
    help: tuple[str, ...]  # what a person can type
    builds_on: tuple[Path, ...] = ()  # other kinds' templates, which come between its own and core/
    identity: Mapping[str, str] = field(default_factory=dict)  # further fields of the handshake
    request_chars: int = 80
    stack_bytes: int = 256  # This estimate is used where the chip's target does not measure the stack.
    latency: Callable[[Timing], int] = Timing.pin_to_pin_cycles
    # This raises InputError if the program is too slow.
    check_speed: Callable[[Timing], None] = lambda _: None


class KindViews(Protocol):
    """How a kind that learns for itself is shown. They are loaded only when they are wanted."""

    pictures: tuple[str, ...]  # that --picture may name
    plot_suffixes: tuple[str, ...]

    def report(self, learned: "Learned", spec: Spec) -> str:
        """What `train` prints."""

    def explanation(self, learned: "Learned", spec: Spec) -> tuple[str, dict[str, Any]]:
        """What `explain` adds to that, as text and for JSON."""

    def plot(self, learned: "Learned", spec: Spec, pictures: Sequence[str], suffix: str) -> bytes: ...

    def lesson(self, learned: "Learned", spec: Spec) -> "KindLesson":
        """Its part of a lab sheet."""

    def answers(self, model: Model, rows: Bits) -> Bits:
        """What `predict` prints for these rows."""


class ProgramKind(ABC):
    """What a chip does with a model."""

    name: str
    title: str  # as in "the kit runs a classifier"
    advice = ""  # for a student whose answer is of another kind
    templates: Path
    has_buttons = True  # its inputs are digital pins, and its outputs follow them. If not, they are sensors
    keeps_lessons = False  # Such a program stores what it is taught, in the EEPROM if the chip has one.

    @property
    def views(self) -> KindViews:
        raise NotImplementedError

    def learn(self, spec: Spec, training: Training, progress: TrainingProgress | None) -> "Learned":
        """This and `views` are needed only by a kind that is some spec's `own_kind`."""
        raise NotImplementedError

    def problem_of(self, spec: Spec) -> TruthTable | Machine:
        """What the spec asks for, or else what its model does."""
        if isinstance(spec.problem, TruthTable):
            return spec.problem
        assert spec.model
        return spec.model.table()

    def starting_model(self, spec: Spec) -> Model | None:
        """What a new kit computes, unless that is the trained model, which must be right on every row."""
        return None

    @abstractmethod
    def plan(self, model: Model, board: Board, spec: Spec) -> Iterator[Program]:
        """Fastest first. Only compiling tells whether one fits the chip, so the first that does is built."""

    @abstractmethod
    def check(self, trial: "Trial") -> None:
        """Runs the logic check on a kit of this kind, and whichever others the trial asks for."""

    @abstractmethod
    def evaluate(self, link: "Link", model: Model, values: Sequence[float]) -> dict[str, Any]:
        """The kit's own answer for one row."""

    def wiring(self, board: Board, spec: Spec) -> Wiring:
        """The pins that its firmware has, whoever writes it. This way needs the spec to have its model."""
        assert spec.model
        return next(self.plan(spec.model, board, spec)).wiring

    def judge(self, probe: "Probe", spec: Spec) -> "Findings":
        """Compares someone else's firmware with the spec, at the pins."""
        raise InputError(f"{spec.name} is {self.title}, and other firmware cannot be judged against it.")

    def compare(self, answer: Spec, spec: Spec) -> "Findings":
        """Compares a student's network, equations or table with the spec."""
        raise InputError(f"{spec.name} is {self.title}, and only logic can be marked.")

    def shape(self, link: "Link") -> tuple[int, int]:
        """How many inputs and outputs the kit's model has."""
        return len(link.identity.inputs), len(link.identity.outputs)

    def tick(self, link: "Link") -> None:
        """As its clock would."""
        raise InputError(f"the kit runs {self.title}, which has no clock.")

    def taught(self, link: "Link") -> "Taught | None":
        """Asks a kit of this kind, of any build, for the lessons that flashing it would erase."""
        return None

    def start_afresh(self, link: "Link", build: Build) -> None:  # noqa: B027
        """Clears what a kit that has just been flashed still keeps from an earlier program."""

    def memory(self, link: "Link", build: Build, row: Sequence[int]) -> dict[str, dict[str, float]]:
        """The numbers that change as the kit runs, for each unit, with its inputs at `row`."""
        return {}

    def instructions(self, build: Build) -> list[str]:
        """How to work the kit's controls, in a few paragraphs."""
        return []

    def describe(self, build: Build) -> dict[str, str]:
        """The lines on its speed that `build` prints, by their headings."""
        return {"Engine": build.manifest.engine, "Latency": build.latency_text}

    def portable_c(self, model: Model) -> tuple[list[str], dict[str, Any]]:
        """The files that its model.c.j2 takes in as `parts`, and the context for them all."""
        raise InputError(f"{self.title} cannot be exported.")

    def sketch(self, model: Model, board: Board, spec: Spec) -> Program:
        """The part of an Arduino sketch that speaks the protocol. Its sketch.j2 has the rest."""
        raise InputError(f"{self.title} cannot be exported as a sketch.")
