"""From a model to a build folder: plan, render, compile, measure, write."""

import math
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType

from nnembed.firmware.board import Board
from nnembed.firmware.classifier import plan_classifier
from nnembed.firmware.folder import current_manifest, digest, write_folder
from nnembed.firmware.gates import plan_gates
from nnembed.firmware.image import Linked, image_file, read_elf
from nnembed.firmware.manifest import Build, Manifest
from nnembed.firmware.program import Program
from nnembed.firmware.render import render_program
from nnembed.firmware.timing import Timing
from nnembed.firmware.toolchain import TooBigError, compile_sources, toolchain_description
from nnembed.model import Model
from nnembed.model_file import model_json
from nnembed.settings import Engine, Signal

_PIO_CYCLES = 2  # one instruction samples the inputs, and the next one's side-set drives the outputs
_TICK_SECONDS = 1.024e-3  # the longest on any port


def build_firmware(
    model: Model,
    board: Board,
    folder: Path,
    engine: Engine = "auto",
    signals: Mapping[str, Signal] = MappingProxyType({}),
) -> Build:
    """Builds with the fastest engine that fits. Whatever goes wrong, the folder keeps its last good build."""
    if model.is_classifier:
        return build_program(plan_classifier(model, board, engine, signals), model, folder)
    *faster, slowest = plan_gates(model, board, engine, signals)
    for program in faster:
        try:
            return build_program(program, model, folder)
        except TooBigError:
            continue
    return build_program(slowest, model, folder)


def build_program(program: Program, model: Model, folder: Path) -> Build:
    board = program.board
    sources, build_id = render_program(program, toolchain_description(board.chip))
    contents = {f"src/{name}": text.encode() for name, text in sources.items()}
    contents["model.json"] = model_json(model).encode()

    manifest = current_manifest(folder, build_id, contents)
    if manifest is None or (manifest.inputs, manifest.outputs) != (
        program.wiring.inputs,
        program.wiring.outputs,
    ):
        linked = read_elf(compile_sources(sources, board.chip), board.chip)
        _check_size(program, linked)
        contents |= dict([("firmware.elf", linked.elf), image_file(linked)])
        manifest = _manifest(program, build_id, linked, contents)
        write_folder(folder, manifest, contents)
    (image,) = manifest.files.keys() & {"firmware.hex", "firmware.uf2"}
    return Build(board, model, manifest, folder / image, program.wiring.notes)


def _check_size(program: Program, linked: Linked) -> None:
    board = program.board
    for memory, needed, available in (
        ("flash", len(linked.flash), board.flash_bytes),
        ("RAM", linked.ram_bytes + program.stack_bytes, board.chip.ram_bytes),
    ):
        if needed > available:
            raise TooBigError(
                f"the model is too big for the {board.title}: with the {program.engine} engine it needs "
                f"{needed:,} bytes of {memory}, and there are {available:,}. "
                "Try a smaller model or a larger board."
            )


def _manifest(program: Program, build_id: str, linked: Linked, contents: Mapping[str, bytes]) -> Manifest:
    timing = Timing(linked)
    latency = _PIO_CYCLES if program.engine == "pio" else program.latency(timing)
    if debounce_ms := max((wire.debounce_ms for wire in program.wiring.inputs), default=0):
        # The wait ends on the first tick beyond it, and only a whole pass can notice that.
        latency = 2 * latency + math.ceil((debounce_ms + 1) * _TICK_SECONDS * program.board.clock_hz)
    return Manifest(
        format=1,
        board=program.board.name,
        build_id=build_id,
        engine=program.engine,
        flash_bytes=len(linked.flash),
        ram_bytes=linked.ram_bytes,
        latency_cycles=latency,
        inference_cycles=timing.function_cycles("network"),
        model_bytes=sum(s.size for name, s in linked.symbols.items() if name.lower().startswith("network")),
        inputs=program.wiring.inputs,
        outputs=program.wiring.outputs,
        files={name: digest(content) for name, content in contents.items()},
    )
