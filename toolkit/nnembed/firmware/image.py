"""Takes a linked ELF file apart, and makes the file that a bootloader wants."""

from dataclasses import dataclass
from io import BytesIO, StringIO

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from nnembed.firmware.chips import Chip
from nnembed.firmware.uf2 import flash_image, seal_boot2, uf2_image

_RAM_ADDRESS = {"avr": 0x80_0000, "rp2040": 0x2000_0000}  # from here upward, in an ELF file


@dataclass(frozen=True)
class Symbol:
    name: str
    address: int
    size: int
    is_function: bool


@dataclass(frozen=True)
class Linked:
    chip: Chip
    elf: bytes
    flash: bytes  # from the start of flash
    ram_bytes: int  # without the stack
    code: dict[int, bytes]  # each executable section, by the address that it runs at
    symbols: dict[str, Symbol]


def read_elf(elf: bytes, chip: Chip) -> Linked:
    file = ELFFile(BytesIO(elf))
    loaded = sorted((s for s in file.iter_segments("PT_LOAD") if s["p_filesz"]), key=lambda s: s["p_paddr"])
    flash = b""
    for segment in loaded:
        flash = flash.ljust(segment["p_paddr"] - loaded[0]["p_paddr"], b"\xff") + segment.data()
    if chip.family == "rp2040":
        flash = seal_boot2(flash)
        start, first = loaded[0]["p_offset"], loaded[0]["p_filesz"]
        elf = elf[:start] + flash[:first] + elf[start + first :]  # so that a debugger loads a bootable image

    sections = [section for section in file.iter_sections() if section["sh_flags"] & SH_FLAGS.SHF_ALLOC]
    ram = _RAM_ADDRESS[chip.family]
    ram_end = max(s["sh_addr"] + s["sh_size"] for s in sections if s["sh_addr"] >= ram and s["sh_size"])
    table = file.get_section_by_name(".symtab")
    assert isinstance(table, SymbolTableSection)
    return Linked(
        chip,
        elf,
        flash,
        ram_end - (ram | chip.ram_start),
        {s["sh_addr"]: s.data() for s in sections if s["sh_flags"] & SH_FLAGS.SHF_EXECINSTR},
        # An ARM function's address is odd, to say that it is Thumb code.
        {
            s.name: Symbol(s.name, s["st_value"] & ~1, s["st_size"], s["st_info"]["type"] == "STT_FUNC")
            for s in table.iter_symbols()
        },
    )


def image_file(linked: Linked) -> tuple[str, bytes]:
    """Its name and its content."""
    if linked.chip.family == "rp2040":
        return "firmware.uf2", uf2_image(linked.flash)
    return "firmware.hex", hex_image(linked.flash)


def flash_of(image: bytes, chip: Chip) -> bytes:
    """What a build's own image file puts in flash, from its start."""
    if chip.family == "rp2040":
        return flash_image(image)
    from intelhex import IntelHex

    return bytes(IntelHex(StringIO(image.decode())).tobinstr())


def hex_image(flash: bytes) -> bytes:
    from intelhex import IntelHex

    image, text = IntelHex(), StringIO()
    image.frombytes(flash)
    image.write_hex_file(text)
    return text.getvalue().encode()
