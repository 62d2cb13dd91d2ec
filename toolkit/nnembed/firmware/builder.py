"""Takes a model to a build folder: plans, renders, compiles and measures its firmware, and writes it."""

import math
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from nnembed.core.board import Board, built_in_boards, find_board
from nnembed.core.errors import InputError
from nnembed.core.model import Model
from nnembed.core.spec import Spec
from nnembed.core.stamps import digest
from nnembed.firmware.elf import Linked, read_elf, stack_meter_of
from nnembed.firmware.folder import current_build, write_folder
from nnembed.firmware.manifest import Build, Firmware, Manifest
from nnembed.firmware.program import Planner, Program
from nnembed.firmware.render import render_program
from nnembed.firmware.timing import Timing, decoder_of
from nnembed.firmware.toolchain import TooBigError, check_room, compile_sources, toolchain_description
from nnembed.firmware.wiring import TICK_SECONDS
from nnembed.formats.model_file import model_json
from nnembed.learn.learning import Learning

AnyFirmware = TypeVar("AnyFirmware", bound=Firmware)


def board_of(spec: Spec) -> Board:
    """Returns the spec's board, or raises InputError if the spec names none."""
    if spec.board is None:
        names = ", ".join(name for board in built_in_boards() for name in (board.name, *board.aliases))
        raise InputError(f"which board? Give --board, or set board in nnembed.toml. Choose from: {names}.")
    return find_board(spec.board)


def build_in_memory(spec: Spec, folder: str | PathLike[str] | None = None) -> Build:
    """Trains the spec if need be, and builds it for its own board, without writing anything.

    `folder` is where the build would be saved, by default build/BOARD.
    """
    board = board_of(spec)
    model = Learning.of(spec).model_to_build()
    return build_firmware(model, board, spec, Path(folder or Path("build", board.name)))


def build_firmware(model: Model, board: Board, spec: Spec, folder: Path) -> Build:
    """Builds the model in memory, with the fastest engine that fits, or raises TooBigError if none does.

    `folder` is only read: if it already holds this very build, nothing is compiled.
    """
    for program in Planner[Any].of(spec).plan(model, board):  # A slower one is planned only if needed.
        try:
            return Build(**vars(build_program(program, folder, model)), model=model, spec=spec)
        except TooBigError as error:
            refusal = error
    raise refusal


def build_program(program: Program, folder: Path, model: Model | None = None) -> Firmware:
    """Renders, compiles and measures one program in memory, or reuses `folder` if that holds the same build.

    Raises InputError if it is too big or too slow for its board. `model` is None only for the firmware of a
    tester board.
    """
    board, wiring = program.board, program.wiring
    sources, build_id = render_program(program, toolchain_description(board.chip))
    files = {f"src/{name}": text.encode() for name, text in sources.items()}
    if model:
        files["model.json"] = model_json(model).encode()

    current = current_build(folder, build_id)
    if current and files.items() <= current[1].items():
        manifest, files = current
    else:
        linked = read_elf(compile_sources(sources, board.chip), board.chip)
        timing = Timing(linked) if model and decoder_of(board.chip) else None
        _check_limits(program, linked, timing)
        files |= {"firmware.elf": linked.elf, board.chip.image_name: board.chip.encode_image(linked.flash)}
        latency = _latency_cycles(program, timing) if timing else 0
        is_exact = board.chip.cycle_margin == 1
        is_bound = is_exact or program.is_hardware_timed
        manifest = Manifest(
            format=1,
            board=board.name,
            build_id=build_id,
            engine=program.engine,
            flash_bytes=len(linked.flash),
            ram_bytes=linked.ram_bytes,
            latency_cycles=latency if is_bound else 0,
            allowed_cycles=0 if is_bound else latency,
            inference_cycles=timing.function_cycles("network") if timing and is_exact else 0,
            window_cycles=program.window_cycles(timing) if timing and is_exact else 0,
            # A whole number would be read back as a float, and the folder would never seem current.
            fastest_hertz=float(program.fastest_hertz(timing) if timing else 0),
            model_bytes=_model_bytes(linked, program.model_symbols),
            inputs=wiring.inputs,
            outputs=wiring.outputs,
            controls=wiring.controls,
            clock=wiring.clock,
            files={name: digest(content) for name, content in files.items()},
        )
    return Firmware(board=board, manifest=manifest, files=files, folder=folder, notes=wiring.notes)


def saved(firmware: AnyFirmware) -> AnyFirmware:
    """Writes the firmware to its folder, and returns it with any notes on that added.

    Whatever goes wrong, the folder keeps its last good build. Raises InputError if a file cannot be written,
    or if one of the user's own would be overwritten.
    """
    notes = write_folder(firmware.folder, firmware.manifest, firmware.files)
    return replace(firmware, notes=(*firmware.notes, *notes))


def saved_if_possible(firmware: AnyFirmware) -> AnyFirmware:
    """Saves the firmware if its folder allows that, and otherwise returns it with the reason in `unsaved`.

    Flashing and checking need no folder, so one that is edited, held open or read-only is left alone.
    """
    try:
        return saved(firmware)
    except InputError as error:
        unsaved = (
            f"build {firmware.manifest.build_id} is nnembed's own code for the spec, and is not what "
            f"{firmware.folder} holds. That folder was left as it is: {error}"
        )
        return replace(firmware, unsaved=unsaved)


def _check_limits(program: Program, linked: Linked, timing: Timing | None) -> None:
    """Raises InputError unless the program fits the flash, is fast enough, and fits the RAM with its stack.

    Speed comes before RAM, since too high a rate also asks for a longer queue, which would hide the cause.
    """
    board, needs = program.board, f"with the {program.engine} engine it needs"
    check_room(board, needs, len(linked.flash), board.flash_bytes, "flash", program.smaller)
    measure = stack_meter_of(board.chip)
    stack = measure(linked) if measure else program.stack_bytes
    if timing:
        program.check_speed(timing)
    check_room(board, needs, linked.ram_bytes + stack, board.chip.ram_bytes, "RAM", program.smaller)


def _model_bytes(linked: Linked, starts: tuple[str, ...]) -> int:
    """Counts the model's code and constants. Its static variables, whose names have a dot, are left out."""
    symbols = (symbol for name, symbol in linked.symbols.items() if name.lower().startswith(starts))
    return sum(symbol.size for symbol in symbols if "." not in symbol.name)


def _latency_cycles(program: Program, timing: Timing) -> int:
    """Returns the most cycles from pin to pin, including the wait for a button to stop bouncing."""
    latency = program.latency(timing)
    awaited = (*program.wiring.inputs, program.wiring.clock)
    if debounce_ms := max((wire.debounce_ms for wire in awaited if wire), default=0):
        # The wait ends on the first tick beyond it, and only a whole pass can notice that.
        latency = 2 * latency + math.ceil((debounce_ms + 1) * TICK_SECONDS * program.board.clock_hz)
    return latency
