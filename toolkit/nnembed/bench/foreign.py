"""Firmware that nnembed did not write: where its pins should be, and how it fares at them."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from nnembed.core.errors import InputError
from nnembed.core.spec import Spec
from nnembed.firmware.builder import board_of
from nnembed.firmware.program import Planner
from nnembed.kits.foreign.judging import foreign_board
from nnembed.kits.pads import Pinout
from nnembed.kits.virtual.faults import WIRING_KINDS, parse_fault, share_out
from nnembed.marking.sketches import as_image

if TYPE_CHECKING:
    from nnembed.kits.virtual.board import VirtualBoard


def pinout_of(spec: Spec) -> Pinout:
    """Returns the pins that firmware for this spec must use. An empty spec has a board, and no signals."""
    board = board_of(spec)
    if not (spec.problem or spec.model):
        return Pinout(board, (), ())
    return Pinout.planned(board, Planner.of(spec).wiring(board))


def start_firmware(firmware: str | PathLike[str], pinout: Pinout, faults: Sequence[str]) -> "VirtualBoard":
    (spelled,) = share_out([faults] if isinstance(faults, str) else list(faults), 1)
    planted = [parse_fault(fault) for fault in spelled]
    for fault in (fault for fault in planted if fault.kind not in WIRING_KINDS):
        raise InputError(
            f"the fault {fault.kind!r} strikes a served port. With --firmware, only `sim` has one."
        )
    with as_image(Path(firmware), pinout.board) as image:
        return foreign_board(image, pinout, planted)
