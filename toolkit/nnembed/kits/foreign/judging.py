"""Runs someone else's firmware on a virtual board, and turns what a probe finds into a result."""

from collections.abc import Sequence
from pathlib import Path

from nnembed.core.spec import Spec
from nnembed.firmware.images import read_program
from nnembed.kits.capabilities import Judge
from nnembed.kits.foreign.probe import CutShortError, Probe
from nnembed.kits.pads import FROM_OUTSIDE, Pinout
from nnembed.kits.result import Findings, KitResult
from nnembed.kits.virtual.board import VirtualBoard
from nnembed.kits.virtual.emulator import emulator_of
from nnembed.kits.virtual.faults import Fault


def foreign_board(image: Path, pinout: Pinout, faults: Sequence[Fault] = ()) -> VirtualBoard:
    """Returns a virtual board that holds the user's program in `image`, with its serial port open."""
    emulator_of(pinout.board.chip).prepare()  # The emulator gets ready while the image is read.
    board = VirtualBoard(pinout, read_program(image, pinout.board), faults)
    board.emulator.mark_foreign()
    board.emulator.set_line(0, dtr=True)  # Some programs wait until a serial monitor is open.
    return board


def virtual_probe(board: VirtualBoard) -> Probe:
    """Returns a probe that works the pads of a virtual board directly."""
    return Probe(board, board.pinout, FROM_OUTSIDE, virtual=board)


def judge(probe: Probe, spec: Spec, name: str) -> KitResult:
    """Judges the program behind the probe against the spec, and returns the result for a kit called `name`.

    If one of the probe's limits left the verdict open, the result has a problem and no check.
    """
    board = probe.pinout.board.name
    try:
        check, diagnoses = Judge.of(spec).at_pins(probe)
    except CutShortError as limit:
        probe.let_go()
        cut_short = f"the judging was cut short, since {limit}."
        return KitResult(port=name, board=board, problems=(cut_short, *probe.slips))
    probe.let_go()
    problems, notes = list(probe.slips), list(probe.notes)
    if not check.passed and (breakdown := _breakdown(probe)):
        problems, diagnoses = [breakdown, *problems], ()  # The breakdown explains the wrong rows.
    if check.passed and problems:
        notes = ["the rows were tried with each input held high or low from outside."]
    if any("no pull-up" in slip for slip in probe.slips):
        notes.append(
            "if the buttons are meant to have resistors, the spec must say so: --inputs-active high for "
            "resistors to ground, or --inputs-pull external for resistors to the supply."
        )
    return Findings(check, diagnoses).result(name, spec, problems, board=board, notes=tuple(notes))


def _breakdown(probe: Probe) -> str:
    """Returns a sentence on how the program as a whole has failed, or "" if it seems to run."""
    conduct = probe.conduct
    if conduct.stopped:
        return f"the program has stopped: {conduct.stopped}."
    if conduct.restarts:
        return "the program crashes or restarts itself. Look for a stray pointer or index."
    if probe.pinout.worked and not (conduct.has_read_pins or probe.has_moved.any()):
        return "the program never reads its inputs. Look for a loop or a wait that does not end."
    return ""
