"""A firmware as planned: everything that rendering and compiling need to know."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from nnembed.firmware.board import Board
from nnembed.firmware.timing import Timing
from nnembed.firmware.wiring import Wiring


@dataclass(frozen=True)
class Program:
    kind: str  # as the handshake gives it
    board: Board
    wiring: Wiring
    engine: str
    # The application's files, beyond the runtime and the protocol. Each is sought in the port, then in core/.
    sources: tuple[str, ...]
    context: Mapping[str, Any]  # for their templates
    help: tuple[str, ...]  # what a person can type
    identity: Mapping[str, str] = field(default_factory=dict)  # further fields of the handshake
    request_chars: int = 80
    stack_bytes: int = 256
    latency: Callable[[Timing], int] = Timing.pin_to_pin_cycles
