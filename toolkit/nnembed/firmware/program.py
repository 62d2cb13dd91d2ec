"""One program as planned, and the capability that plans it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, cast

from nnembed.core.board import Board
from nnembed.core.capability import Capability
from nnembed.core.model import AnyModel
from nnembed.firmware.manifest import Build
from nnembed.firmware.timing import Timing
from nnembed.firmware.wiring import Wiring
from nnembed.learn.learning import Learning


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


class Planner(Capability, ABC, Generic[AnyModel]):
    """Plans the firmware that runs a model on a board, and describes the finished build."""

    attribute, lack = "planner", "for which no firmware can be built."

    @abstractmethod
    def plan(self, model: AnyModel, board: Board) -> Iterator[Program]:
        """Yields programs, the fastest first. The first that turns out to fit the chip is the one built."""

    def wiring(self, board: Board) -> Wiring:
        """Returns the pins that any firmware for this spec must use, whoever writes it.

        This way trains the spec first. A kind whose pins follow from its signals alone can do better.
        """
        model = self.spec.model or Learning.of(self.spec).model_to_build()
        return next(self.plan(cast(AnyModel, model), board)).wiring

    def instructions(self, build: Build) -> list[str]:
        """Returns a few paragraphs on how to work the kit's controls."""
        return []

    def figures(self, build: Build) -> dict[str, str]:
        """Returns the lines on the kit's speed that `build` prints, by their headings."""
        return {"Engine": build.manifest.engine, "Latency": build.latency_text}
