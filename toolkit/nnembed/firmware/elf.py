"""Takes a linked ELF file apart."""

from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from typing import Any

from nnembed.core.board import Board
from nnembed.core.chip import Chip, Segment, flatten
from nnembed.core.errors import InputError


@dataclass(frozen=True)
class Symbol:
    """A function, a variable or a label in a linked program. A label has a size of 0."""

    name: str
    address: int
    size: int
    is_function: bool


@dataclass(frozen=True)
class Linked:
    """A linked program, taken apart for measuring and flashing."""

    chip: Chip
    elf: bytes
    flash: bytes  # These bytes go at the start of flash.
    ram_bytes: int  # The stack is not counted.
    code: dict[int, bytes]  # Each executable section is found by the address that it runs at.
    symbols: dict[str, Symbol]

    def code_at(self, address: int, size: int) -> bytes:
        """Returns `size` bytes of machine code from an address, or fewer if its section ends before that."""
        start = max(start for start in self.code if start <= address)
        return self.code[start][address - start : address - start + size]


def read_elf(elf: bytes, chip: Chip) -> Linked:
    """Takes apart an ELF file that nnembed has linked, and fills in any checksum that the chip demands."""
    from elftools.elf.constants import SH_FLAGS  # A build that is current never needs this library.
    from elftools.elf.elffile import ELFFile
    from elftools.elf.sections import SymbolTableSection

    file = ELFFile(BytesIO(elf))
    loaded = _loaded(file)
    flash = chip.bootable(flatten(((s["p_paddr"], s.data()) for s in loaded), loaded[0]["p_paddr"]))
    start, first = loaded[0]["p_offset"], loaded[0]["p_filesz"]
    # The ELF file gets the checksum too, so that a debugger loads an image that can boot.
    elf = elf[:start] + flash[:first] + elf[start + first :]

    sections = [section for section in file.iter_sections() if section["sh_flags"] & SH_FLAGS.SHF_ALLOC]
    ram = chip.ram_address
    ram_end = max(s["sh_addr"] + s["sh_size"] for s in sections if s["sh_addr"] >= ram and s["sh_size"])
    table = file.get_section_by_name(".symtab")
    assert isinstance(table, SymbolTableSection)
    return Linked(
        chip,
        elf,
        flash,
        ram_end - ram,
        {s["sh_addr"]: s.data() for s in sections if s["sh_flags"] & SH_FLAGS.SHF_EXECINSTR},
        # An ARM function's address is odd, to say that it is Thumb code.
        {
            s.name: Symbol(s.name, s["st_value"] & ~1, s["st_size"], s["st_info"]["type"] == "STT_FUNC")
            for s in table.iter_symbols()
        },
    )


def flash_segments(elf: bytes, board: Board) -> list[Segment]:
    """Returns the address and the bytes of each segment that an ELF file, from any compiler, puts in flash.

    Raises InputError if the file is damaged, or is for another processor than the board's.
    """
    from elftools.common.exceptions import ELFError
    from elftools.elf.elffile import ELFFile

    try:
        file = ELFFile(BytesIO(elf))
        if file["e_machine"] != board.chip.elf_machine:
            found = str(file["e_machine"]).removeprefix("EM_")
            raise InputError(f"is for another processor ({found}) than the {board.title}'s. Check the board.")
        loaded = _loaded(file)
        if any(segment["p_offset"] + segment["p_filesz"] > len(elf) for segment in loaded):
            raise InputError("is cut short. Compile it again.")
        # An EEPROM and fuses have addresses beyond that of the RAM. An upload leaves them alone too.
        return [(s["p_paddr"], s.data()) for s in loaded if s["p_paddr"] < board.chip.ram_address]
    except (ELFError, OverflowError) as error:
        raise InputError(f"is a damaged ELF file: {error}. Compile it again.") from None


def _loaded(file: Any) -> list[Any]:
    """Returns the segments of an `ELFFile` that have bytes to load, in the order of their addresses."""
    return sorted((s for s in file.iter_segments("PT_LOAD") if s["p_filesz"]), key=lambda s: s["p_paddr"])


def stack_meter_of(chip: Chip) -> Callable[[Linked], int] | None:
    """Returns the chip's `measure_stack`, or None if it has none and a plan's estimate must do.

    That function finds the most stack that a program can use. It raises TooBigError if a single frame is
    larger than the chip's `frame_bytes`.
    """
    return getattr(chip, "measure_stack", None)
