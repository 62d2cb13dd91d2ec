"""Judges one submission against the teacher's spec."""

import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from msgspec import structs

from nnembed.core.board import DEFAULT_BOARD, Board, find_board, guessable_boards
from nnembed.core.errors import CheckError, InputError, blaming
from nnembed.core.model import Model
from nnembed.core.options import Training
from nnembed.core.spec import Spec
from nnembed.firmware.images import IMAGE_SUFFIXES, read_program
from nnembed.firmware.program import Planner
from nnembed.formats.answers import read_answer
from nnembed.kits.capabilities import Judge
from nnembed.kits.pads import Pinout
from nnembed.marking.arduino_tools import NoCompilerError
from nnembed.marking.listing import preview_of
from nnembed.marking.mark import FaultyWorkError, Mark, mark_of, sentence, unjudged
from nnembed.marking.reasons import error_mark
from nnembed.marking.sketch_files import is_sketch
from nnembed.marking.sketches import compile_sketch
from nnembed.marking.task import check_wiring

Files = Mapping[PurePosixPath, bytes]  # The submission's main file comes first, and then its companions.


def mark_files(files: Files, spec: Spec, scratch: Path) -> Mark:
    """Judges one submission's files against `spec`, and returns a mark that has no submission's name yet.

    Work that cannot be read gets an error as its mark, but a fault in the spec's wiring raises SpecError.
    `scratch` is a folder that this process has to itself.
    """
    # On Windows another program may still hold a file. That must not cost a student their mark.
    with tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as folder:
        try:
            return _mark(files, spec, Path(folder))
        except InputError as error:
            # An error that names the student's file is that file's fault. Another may be the spec's.
            if error.file and Path(error.file).is_relative_to(folder):
                error = FaultyWorkError(error.cause, line=error.line)
            return error_mark(error, spec)
        except CheckError as error:  # An emulator that has failed or halted raises this.
            return unjudged(sentence(str(error)))


def _mark(files: Files, spec: Spec, folder: Path) -> Mark:
    main = next(iter(files))
    name, suffix = main.name, main.suffix.lower()
    if not any(content.strip() for content in files.values()):
        raise FaultyWorkError("is empty. Save your answer, and hand it in again.")
    if is_sketch(name, preview_of(files[main])):
        return _mark_sketch(files, spec, folder)
    path = folder / f"answer{'.toml' if name.lower().endswith('.toml.txt') else suffix}"
    path.write_bytes(files[main])
    if suffix in IMAGE_SUFFIXES:
        return _mark_image(path, spec)
    try:
        with blaming(path):
            answer = read_answer(path, spec)
    except CheckError as error:  # A model that training marked as wrong raises this.
        reason = sentence(str(error).replace(str(path), "the file"))
        return Mark(submission="", result="fail", reason=reason)
    findings = Judge.of(spec).compare(answer)
    found = findings.result(name, spec, _breaches(answer.model, spec.training) if answer.model else ())
    mark, units = mark_of(found), len(answer.model.units) if answer.model else None
    return structs.replace(
        mark, units=units, reason=" ".join([mark.reason, *answer.notes]), notes=answer.notes
    )


def _breaches(model: Model, limits: Training) -> list[str]:
    """Describes up to two places where the model breaks the teacher's limits on fan-in and on weights."""
    found = []
    for unit in model.units:
        weights = [abs(weight) for weight in unit.weights.values() if weight]
        if limits.max_fan_in and len(weights) > limits.max_fan_in:
            found.append(f"unit {unit.name} reads {len(weights)} signals, and may read {limits.max_fan_in}.")
        if limits.max_weight and max(weights, default=0) > limits.max_weight:
            found.append(f"in whole numbers, unit {unit.name} has a weight beyond ±{limits.max_weight}.")
    return found[:2]


def _mark_sketch(files: Files, spec: Spec, folder: Path) -> Mark:
    """Marks the sketch itself wherever it can be compiled, since an export of it may be older."""
    exports = [path for path in files if path.suffix.lower() in IMAGE_SUFFIXES]
    sources = {path: content for path, content in files.items() if path not in exports}
    board = find_board(spec.board or DEFAULT_BOARD)
    try:
        return _mark_image(compile_sketch(sources, board, folder, folder.parent / "cores"), spec)
    except NoCompilerError:
        if not exports:
            raise
    image = folder / f"exported{exports[0].suffix.lower()}"
    image.write_bytes(files[exports[0]])
    note = f"The sketch cannot be compiled here, so its export {exports[0].name} was marked."
    mark = _mark_image(image, spec)
    return structs.replace(mark, reason=f"{mark.reason} {note}")


def _mark_image(image: Path, spec: Spec) -> Mark:
    """Runs a compiled program on an emulated board, and marks what it does at the pins."""
    from nnembed.kits.foreign.judging import foreign_board, judge, virtual_probe

    board = find_board(spec.board) if spec.board else _board_that_takes(image)
    try:
        wiring = Planner.of(spec).wiring(board)
    except InputError as error:
        check_wiring(spec)
        raise InputError(f"is for the {board.title}, which the task does not fit: {error.cause}") from None
    with foreign_board(image, Pinout.planned(board, wiring)) as virtual, virtual.hurrying():
        probe = virtual_probe(virtual)
        probe.progress = spec.observer.emulating
        found = judge(probe, spec, image.name)
    return mark_of(found, f", at the pins of an emulated {board.title}")


def _board_that_takes(image: Path) -> Board:
    """Returns a built-in board that can run the image: the default one, or else that with the most free pins.

    Such boards with the same chip have the same default pins, so any of them will do.
    """
    boards = sorted(
        guessable_boards(), key=lambda board: (board.name != DEFAULT_BOARD, len(board.reserved), board.title)
    )
    for board in boards:
        with suppress(InputError):
            read_program(image, board)
            return board
    return next((board for board in boards if board.chip.image_name.endswith(image.suffix)), boards[0])
