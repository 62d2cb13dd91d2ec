"""Renders a program's C from the templates."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

import jinja2

from nnembed.core.activation import CURVES
from nnembed.core.board import Pin
from nnembed.core.chip import TEMPLATES
from nnembed.core.stamps import digest
from nnembed.firmware import c_text
from nnembed.firmware.manifest import Wire
from nnembed.firmware.program import Program
from nnembed.firmware.template_cache import TemplateCache

_INCLUDED = re.compile(r'(?<=^#include ")[^"]+', re.MULTILINE)
_PROTOCOL_VERSION = "1"
_CORE = ("link.ld", "board.h", "port.h", "protocol.h", "memory.c", "protocol.c", "identity.c", "led.c")
_NAME_CHARS = 24  # The kit's help shows this much of a signal's name.


def render_program(program: Program, toolchain: str) -> tuple[dict[str, str], str]:
    """Renders the program's C and linker script, and returns each file's text by its path, and the build id.

    The paths are relative to src/. The id is a hash of those files and of `toolchain`, which describes the
    compiler and its flags.
    """
    board = program.board
    # A port's plain files are its runtime, which every program needs.
    runtime = board.chip.runtime_files()
    names = list(dict.fromkeys([*runtime, *_CORE, *program.sources, "firmware.c"]))
    context = {
        **program.context,
        "board": board,
        "wiring": program.wiring,
        "engine": program.engine,
        "led": _spare_led(program),
        "request_chars": program.request_chars,
        "help": help_lines(program),
        "c_files": [name for name in names[:-1] if name.endswith(".c")],
    }
    folders = (*board.chip.port, program.templates, *program.builds_on, TEMPLATES / "core")
    sources = render_files(names, folders, context | {"identity": identity_fields(program, "")})
    build_id = build_id_of(sources, toolchain)
    context["identity"] = identity_fields(program, build_id)
    return _filed(sources | render_files(["identity.c"], folders, context), program.kind), build_id


def _filed(sources: Mapping[str, str], kind: str) -> dict[str, str]:
    """Puts into runtime/ all but the few files that a student should read, and mends the includes."""
    in_front = ("firmware.c", "link.ld", "network.c", "signals.h", f"{kind}.c")
    paths = {name: name if name in in_front else f"runtime/{name}" for name in sources}

    def mend(path: str, include: re.Match[str]) -> str:
        return posixpath.relpath(f"/{paths[include[0]]}", posixpath.dirname(f"/{path}"))

    return {path: _INCLUDED.sub(partial(mend, path), sources[name]) for name, path in paths.items()}


def build_id_of(sources: Mapping[str, str], toolchain: str = "") -> str:
    """Returns a short hash of the files' names and texts, and of the toolchain's description."""
    return digest(repr((toolchain, sorted(sources.items()))).encode())


def render_files(
    names: Iterable[str], folders: tuple[Path, ...], context: Mapping[str, Any]
) -> dict[str, str]:
    """Returns the text of each named file, from the first folder that has it as NAME or as NAME.j2.

    NAME is copied, and NAME.j2 is rendered. A name may also give its own folder, as logic/sweep.h does.
    """
    rendered = {}
    for name in names:
        paths = (folder / f"{name}{end}" for folder in (*folders, TEMPLATES) for end in ("", ".j2"))
        path = next(filter(Path.is_file, paths))
        if path.suffix == ".j2":
            rendered[name] = _environment(folders).get_template(f"{name}.j2").render(context)
        else:
            rendered[name] = path.read_text("utf-8")
    return rendered


@cache
def _environment(folders: tuple[Path, ...]) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, TEMPLATES]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        bytecode_cache=TemplateCache(__file__, c_text.__file__),
    )
    environment.filters |= {
        "c_comment": c_text.c_comment,
        "c_comment_block": c_text.c_comment_block,
        "c_wrapped": c_text.c_wrapped,
        "c_string": c_text.c_string,
        "hex": lambda number: f"0x{number:02X}",
        "shifted": lambda text, by: f"({text} {'<<' if by > 0 else '>>'} {abs(by)})" if by else text,
    }
    environment.globals["curves"] = {name: curve.tolist() for name, curve in CURVES.items()}
    return environment


def identity_fields(program: Program, build_id: str) -> list[str]:
    """Returns the words of the kit's handshake: "nnembed", the protocol's version, and KEY=VALUE fields."""
    fields = {
        "kind": program.kind,
        "board": program.board.name,
        "chip": program.board.chip.name,
        "build": build_id,
        "holds": str(program.request_chars),
        "in": ",".join(map(_describe, program.wiring.inputs)),
        "out": ",".join(map(_describe, program.wiring.outputs)),
        **({"controls": ",".join(map(_describe, controls))} if (controls := program.wiring.controls) else {}),
        **program.identity,
    }
    return ["nnembed", _PROTOCOL_VERSION, *(f"{key}={value}" for key, value in fields.items())]


def _describe(wire: Wire) -> str:
    return "/".join(str(part) for part in (wire.pin, wire.active, wire.pull, wire.debounce_ms) if part)


def help_lines(program: Program) -> list[str]:
    """Returns the lines with which the kit answers "?": each signal's pin, and then what can be typed."""
    wiring = program.wiring
    sides = {"In: ": wiring.inputs, "Out:": wiring.outputs, "Controls:": wiring.controls}
    return [
        *(
            " ".join([title, *(f"{c_text.c_comment(wire.name)[:_NAME_CHARS]}={wire.pin}" for wire in wires)])
            for title, wires in sides.items()
            if wires
        ),
        *program.help,
    ]


def _spare_led(program: Program) -> Pin | None:
    """Returns the pin of the board's LED, or None if it has none or the signals' pins interfere with it."""
    board, wiring = program.board, program.wiring
    taken = {wire.pin for wire in (*wiring.inputs_and_controls, *wiring.outputs)}
    if board.led is None or board.led in taken:
        return None
    led, driven = board.pin(board.led), {board.pin(wire.pin).port for wire in wiring.outputs}
    return None if board.chip.writes_whole_ports and led.port in driven else led
