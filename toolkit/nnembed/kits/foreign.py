"""Runs someone else's firmware on a virtual board, and turns what a probe finds into a result."""

from collections.abc import Sequence
from pathlib import Path

from nnembed.core.registry import KINDS
from nnembed.core.spec import Spec
from nnembed.firmware.images import read_program
from nnembed.kits.pads import Pinout
from nnembed.kits.probe import PATIENCE, Probe
from nnembed.kits.result import Findings, KitResult
from nnembed.kits.virtual.board import VirtualBoard
from nnembed.kits.virtual.faults import Fault

CUT_SHORT = (
    "the program never rests, and the emulator could not give it all of its time. "
    "If it is only slow, wait with a timer and not by counting."
)


def foreign_board(image: Path, pinout: Pinout, faults: Sequence[Fault] = ()) -> VirtualBoard:
    pinout.board.chip.emulator.prepare()  # while the image is read
    board = VirtualBoard(pinout, read_program(image, pinout.board), faults)
    board.emulator.is_foreign = True
    board.emulator.set_line(0, dtr=True)  # as with a serial monitor open, which some programs wait for
    return board


def virtual_probe(board: VirtualBoard) -> Probe:
    method = "pads driven and read from outside the chip"
    return Probe(board, board.pinout, method, lambda: board.emulator.conduct, reset=board.reset)


def judge(probe: Probe, spec: Spec, name: str) -> KitResult:
    check, diagnoses = KINDS[spec.kind_name].judge(probe, spec)
    problems, notes = list(probe.slips), []
    if not check.passed:
        conduct = probe.conduct()
        if conduct.stopped:
            problems.insert(0, f"the program has stopped: {conduct.stopped}.")
        elif conduct.restarts:
            problems.insert(0, "the program crashes or restarts itself. Look for a stray pointer or index.")
        elif not (conduct.has_read_pins or probe.is_cut_short):
            problems.insert(
                0, "the program never reads its inputs. Look for a loop or a wait that does not end."
            )
        if len(problems) > len(probe.slips):  # which explains the rows
            diagnoses = ()
        problems += [CUT_SHORT] * (probe.is_cut_short and not conduct.stopped)
        notes += [PATIENCE] * (not probe.is_cut_short)
    elif problems:
        notes.append("the rows were tried with each input held high or low from outside.")
    return Findings(check, diagnoses).result(
        name, spec, problems, board=probe.pinout.board.name, notes=tuple(notes)
    )
