"""The plan of a firmware, and the capability by which each kind of program makes one."""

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
from nnembed.firmware.toolchain import FEWER_UNITS
from nnembed.firmware.wiring import Wiring
from nnembed.learn.learning import Learning


@dataclass(frozen=True)
class Program:
    """The plan of one firmware, with all that rendering and compiling need to know."""

    kind: str  # The handshake gives this name.
    templates: Path  # A file is sought in the chip's port, then here, then in `builds_on`, then in core/.
    board: Board
    wiring: Wiring
    engine: str = "network"
    sources: tuple[str, ...] = ()  # These files are needed besides those of the port and the protocol.
    context: Mapping[str, Any] = field(default_factory=dict)  # Their templates are given these variables.
    help: tuple[str, ...] = ()  # These lines tell a person what to type at the kit.
    builds_on: tuple[Path, ...] = ()  # These folders have templates that it shares with other kinds.
    identity: Mapping[str, str] = field(default_factory=dict)  # The handshake gets these further fields.
    request_chars: int = 80  # The kit can take in a line of this length.
    model_symbols: tuple[str, ...] = ("network",)  # The model's code and constants have names that start so.
    stack_bytes: int = 256  # This estimate is used where the chip's target does not measure the stack.
    smaller: str = FEWER_UNITS  # A message offers this in place of a larger board, if the program is too big.
    # This returns the most cycles from a change of inputs until every output is right.
    latency: Callable[[Timing], int] = Timing.pin_to_pin_cycles
    is_hardware_timed: bool = False  # If so, the processor has no part in that latency.
    # This returns the fastest clock that the board keeps, if the program steps a spiking network.
    fastest_hertz: Callable[[Timing], float] = lambda _: 0
    # This returns the most cycles that one window of rows takes, if the program works on windows.
    window_cycles: Callable[[Timing], int] = lambda _: 0
    # This raises InputError if the program is too slow.
    check_speed: Callable[[Timing], None] = lambda _: None


class Planner(Capability, ABC, Generic[AnyModel]):
    """Plans the firmware that runs a model on a board, and describes the finished build."""

    attribute, lack = "planner", "for which no firmware can be built."

    @abstractmethod
    def plan(self, model: AnyModel, board: Board) -> Iterator[Program]:
        """Yields the plans of firmware that could run the model on the board, the fastest first.

        The first that fits the chip is the one built. Raises InputError if the spec's pins or engine do not
        suit the board.
        """

    def wiring(self, board: Board) -> Wiring:
        """Returns the pins that any firmware for this spec must use, whoever writes it.

        By default this trains the spec first. A kind whose pins follow from its signals alone can do better.
        """
        model = self.spec.model or Learning.of(self.spec).model_to_build()
        return next(self.plan(cast(AnyModel, model), board)).wiring

    def instructions(self, build: Build) -> list[str]:
        """Returns paragraphs that tell a user how to work the kit's controls. By default it gives none."""
        return []

    def figures(self, build: Build) -> dict[str, str]:
        """Returns the lines on the kit's speed that `build` prints, by their headings."""
        return {"Engine": build.manifest.engine, "Latency": build.latency_text}
