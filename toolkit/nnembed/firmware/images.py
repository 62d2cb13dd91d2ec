"""Reads a program that someone else has compiled: a HEX, UF2 or ELF file. Its content tells which."""

from io import BytesIO, StringIO
from pathlib import Path

from intelhex import AddressOverlapError, IntelHex, IntelHexError

from nnembed.core.board import Board
from nnembed.core.chip import MAX_IMAGE_BYTES
from nnembed.core.errors import InputError, blaming
from nnembed.core.files import as_text, read_bytes

IMAGE_SUFFIXES = (".hex", ".uf2", ".elf")
_LONGEST_BOOTLOADER = 9 * 1024

_Segments = list[tuple[int, bytes]]  # each with its address


def read_program(path: Path, board: Board) -> bytes:
    """What an upload would put in the board's flash, from its start."""
    with blaming(path):
        content = read_bytes(path, MAX_IMAGE_BYTES)
        flash = _place(_segments(content, board), board)
        board.chip.check_program(flash)
    return flash


def _segments(content: bytes, board: Board) -> _Segments:
    chip = board.chip
    if not content.strip():
        raise InputError("is empty. Compile the program, and export its binary again.")
    if content.startswith(b"\x7fELF"):
        return _elf_segments(content, board)
    if content.startswith(b"UF2\n"):
        if not chip.image_name.endswith(".uf2"):
            raise InputError(f"is a UF2 file, which the {board.title} does not take. Check the board.")
        return [(chip.flash_address, chip.decode_image(content))]
    if not content[:16].strip(b"\xef\xbb\xbf\xfe\xff\0 \t\r\n").startswith(b":"):
        raise InputError(
            "is not a compiled program: a HEX, UF2 or ELF file. In the Arduino IDE, "
            "Sketch > Export Compiled Binary makes one."
        )
    image = parse_hex(as_text(content).split(), may_overlap=True)
    return [(start, image.gets(start, end - start)) for start, end in image.segments()]


def _elf_segments(content: bytes, board: Board) -> _Segments:
    from elftools.common.exceptions import ELFError
    from elftools.elf.elffile import ELFFile

    try:
        file = ELFFile(BytesIO(content))
        if file["e_machine"] != board.chip.elf_machine:
            processor = str(file["e_machine"]).removeprefix("EM_")
            raise InputError(
                f"is for another processor ({processor}) than the {board.title}'s. Check the board."
            )
        loaded = [segment for segment in file.iter_segments("PT_LOAD") if segment["p_filesz"]]
        if any(segment["p_offset"] + segment["p_filesz"] > len(content) for segment in loaded):
            raise InputError("is cut short. Compile it again.")
        # Beyond the flash lie an AVR's EEPROM and fuses, which an upload leaves alone too.
        end = board.chip.ram_address
        return [(segment["p_paddr"], segment.data()) for segment in loaded if segment["p_paddr"] < end]
    except (ELFError, OverflowError) as error:
        raise InputError(f"is a damaged ELF file: {error}. Compile it again.") from None


def _place(segments: _Segments, board: Board) -> bytes:
    flash, start = bytearray(), board.chip.flash_address
    if not segments or min(segments)[0] != start:
        raise InputError(
            f"has no program at {start:#x}, where the {board.title} starts. "
            f"Check the board that it was built for."
        )
    for address, data in sorted(segments):
        if (
            address - start >= board.flash_bytes
            and len(flash) < address - start
            and len(data) <= _LONGEST_BOOTLOADER
        ):
            continue  # Arduino's tools export a second file, with the bootloader added
        if (size := address - start + len(data)) > board.flash_bytes:
            raise InputError(
                f"needs {size:,} bytes of flash, and the {board.title} has {board.flash_bytes:,}."
            )
        flash += b"\xff" * (address - start - len(flash))
        flash[address - start : size] = data
    return bytes(flash)


def parse_hex(lines: list[str], may_overlap: bool = False) -> IntelHex:
    try:
        content = IntelHex(StringIO("\n".join(lines)))
    except (IntelHexError, ValueError, TypeError) as error:
        # Debian's Optiboot has its version number on top of its code.
        if may_overlap and isinstance(error, AddressOverlapError):
            return parse_hex(lines[: error.line - 1] + lines[error.line :])
        raise InputError(f"is not an Intel HEX file: {error}.") from None
    if not lines or lines[-1].upper() != ":00000001FF":
        raise InputError("is cut short: it does not end with Intel HEX's end-of-file record.")
    if not len(content):
        raise InputError("holds no program.")
    return content
