"""What exported C will take of a chip's memory, found by compiling it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from io import BytesIO

from nnembed.core.board import Board
from nnembed.core.model import Model
from nnembed.core.scaling import reading_type
from nnembed.firmware.toolchain import compile_object

_CALLS_BYTES = 64  # of stack, for return addresses and saved registers


@dataclass(frozen=True)
class Cost:
    """Another compiler will come within a few hundred bytes of it."""

    board: Board = field(repr=False)
    flash_bytes: int  # the network, the scaling and the routines that they call
    library_bytes: int  # of those, the compiler's floating-point routines, which a program may have already
    ram_bytes: int  # all on the stack, and only during a call
    readings_bytes: int  # of those, the caller's array of readings


def cost_of(model: Model, files: Mapping[str, str], board: Board) -> Cost:
    """`files` are a classifier's header and source."""
    from elftools.elf.constants import SH_FLAGS
    from elftools.elf.elffile import ELFFile

    (source,) = (name for name in files if name.endswith(".c"))
    compiled = compile_object({**files, "firmware.c": files[source]}, board.chip)
    sections = ELFFile(BytesIO(compiled)).iter_sections("SHT_PROGBITS")
    own = sum(section["sh_size"] for section in sections if section["sh_flags"] & SH_FLAGS.SHF_ALLOC)
    library = 0 if model.adc_bits else board.chip.float_routine_bytes
    readings = len(model.inputs) * (2 if model.adc_bits else reading_type(model.scaling.values())().itemsize)
    values = len(model.sources) + len(model.units) + 3 * len(model.outputs)  # a score has four bytes
    return Cost(board, own + library, library, readings + values + _CALLS_BYTES, readings)
