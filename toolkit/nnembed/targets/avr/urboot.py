"""Finds where urboot lies in flash, and patches a program to live with it.

Most builds are vector bootloaders, which do without the chip's boot section. The reset vector jumps to the
bootloader, and the bootloader starts the program through a spare interrupt vector. A board whose reset vector
is lost can be revived only with a programmer.
"""

import struct
from dataclasses import dataclass

from nnembed.core.errors import CheckError
from nnembed.firmware.timing import signed

TABLE_BYTES = 6  # A table of this size at the very end of flash describes the build.
VECTOR_BYTES = 4

_RET, _RJMP, _JMP = 0x9508, 0xC000, 0x940C
_VERSIONS = range(0o75, 0o150)  # Versions are in octal, and 7.5 is the first whose table gives its size.
_VERSION_8 = 0o100
_LARGEST_BYTES = 2048
_VECTOR_FLAGS, _HOST_PATCHES = 0x0C, 0x04  # Before version 8, some builds patch the vectors themselves.
# For each page size, nnembed's firmware has these vectors to spare: those after the serial port's.
_SPARE_VECTORS = {128: range(19, 26), 256: range(26, 57)}


@dataclass(frozen=True)
class VectorBootloader:
    """A build of urboot that begins at `start`, and is entered through the program's reset vector."""

    flash_bytes: int
    start: int
    program_vector: int  # It starts the program through the vector at this address.

    @property
    def reset_vector(self) -> bytes:
        """The first four bytes of flash: a relative jump backward, round the end of flash, to the bootloader.

        Most builds put this there whatever is sent.
        """
        words = (self.start - self.flash_bytes) // 2 - 1
        # avrdude fills with "ur" too, and so can verify.
        return struct.pack("<H", _RJMP | words & 0xFFF) + b"ur"

    def patch(self, program: bytes) -> bytes:
        """Returns the program with its reset vector led to the bootloader, and its entry in the spare one.

        It may have been patched before. Raises CheckError if it does not begin with a table of vectors.
        """
        entry = self._target(program, 0)
        if entry == self.start:
            entry = self._target(program, self.program_vector)
        if entry is None or not self.program_vector < entry < len(program):
            raise CheckError(
                "the image does not begin with a table of interrupt vectors, which this kit's bootloader, "
                "urboot, needs. Nothing was written. Use a board with another bootloader."
            )
        after = self.program_vector + VECTOR_BYTES
        return self.reset_vector + program[VECTOR_BYTES : self.program_vector] + jump(entry) + program[after:]

    def unpatch(self, flash: bytes) -> bytes:
        """Returns the flash with the program's own reset vector put back, so any bootloader can start it."""
        if self._target(flash, 0) != self.start:
            return flash
        entry = self._target(flash, self.program_vector)
        return (b"\xff" * VECTOR_BYTES if entry is None else jump(entry)) + flash[VECTOR_BYTES:]

    def _target(self, flash: bytes, address: int) -> int | None:
        """Returns where the instruction at this address jumps to, or None if it is no jump."""
        first, second = struct.unpack("<HH", flash[address : address + VECTOR_BYTES].ljust(4, b"\xff"))
        if first & 0xFFFE == _JMP:
            return int((first & 1) << 17 | second << 1)
        if first & 0xF000 == _RJMP:
            return (address + 2 * (signed(first, 12) + 1)) % self.flash_bytes
        return None


@dataclass(frozen=True)
class Placement:
    """The address at which a build of urboot starts, and how it is entered."""

    start: int
    vector: VectorBootloader | None  # This is None for a build that lies in the boot section.


def read_layout(table: bytes, flash_bytes: int, page_bytes: int) -> Placement | None:
    """Reads urboot's place from the last bytes of flash, or returns None if they are not urboot's.

    Raises CheckError for a build through which nnembed cannot flash safely.
    """
    pages, vector, page_writer, flags, version = struct.unpack("<BBHBB", table)
    size, vector = (pages & 0x7F) * page_bytes, vector & 0x7F
    is_instruction = page_writer == _RET or page_writer & 0xF000 == _RJMP
    if not (version in _VERSIONS and is_instruction and 0 < size <= _LARGEST_BYTES):
        return None
    start = flash_bytes - size
    kind = flags & _VECTOR_FLAGS if version < _VERSION_8 else _HOST_PATCHES if vector else 0
    if not kind:
        return Placement(start, None)
    if kind != _HOST_PATCHES:
        raise unusable_build("patches programs itself")
    if vector not in _SPARE_VECTORS[page_bytes]:
        raise unusable_build(f"starts programs through interrupt vector {vector}")
    return Placement(start, VectorBootloader(flash_bytes, start, vector * VECTOR_BYTES))


def unusable_build(reason: str) -> CheckError:
    """Returns the error that refuses a build of urboot. `reason` is a phrase such as "cannot read flash"."""
    return CheckError(
        f"this build of urboot {reason}, so nnembed cannot flash through it safely. Nothing was written. "
        "Burn MiniCore's default bootloader, or upload the sketch from `nnembed export --format arduino`."
    )


def jump(address: int) -> bytes:
    """Returns the machine code of a `jmp` to a byte address. The instruction itself counts in words."""
    return struct.pack("<HH", _JMP | address >> 17, address >> 1 & 0xFFFF)
