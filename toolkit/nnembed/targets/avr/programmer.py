"""Reads and writes an Arduino's flash and EEPROM through its bootloader."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import methodcaller

from nnembed.core.board import Bootloader
from nnembed.core.errors import CheckError
from nnembed.kits.batch.job import Job
from nnembed.kits.discovery.usb_ids import USE_A_SKETCH
from nnembed.kits.link.protocol import TIMEOUT_SECONDS
from nnembed.kits.link.serial_port import BAUD, SerialPort, set_baud
from nnembed.targets.avr import Atmega, eeprom, fuse_probe, urboot
from nnembed.targets.avr.bootloader import SEGMENT_BYTES, Stk500
from nnembed.targets.avr.connection import OPTIBOOT, TRIES, BootloaderConnection
from nnembed.targets.avr.parts import PARTS
from nnembed.targets.avr.placeholder import SPIN, UNKNOWN_PIN, placeholder_page

ERASED = b"\xff"
JUNK = b"xxxxx\n"  # This drives an old Nano's bootloader out.
CHUNK_BYTES = 256  # Every bootloader can send this much at once.

_BLANK_CHUNK = ERASED * CHUNK_BYTES
_PROBE_SECONDS = 3.0  # It takes urboot 1 s to start a program.
_SAMPLE_BYTES = 32


class NoRoomError(CheckError):
    """The image does not fit below the bootloader. The kit is as it was."""

    def __init__(self, size: int, room: int) -> None:
        super().__init__(
            f"the image would reach the bootloader: it has {size:,} bytes, and this kit has room for "
            f"{room:,}. The kit is unchanged. Build a smaller one, or give the right --board."
        )


class Programmer:
    """Reads and writes an Arduino's flash, and checks what it has read or written.

    Making one connects to one of `bootloaders`. That raises CheckError if none answers, or if
    nnembed has no firmware for the chip.

    Flash up to `surely_free_bytes` is the program's. Whether the rest up to `free_bytes` is, the fuses say.
    """

    mark = ""  # The placeholders carry this mark.
    # The program that reaches the EEPROM has overwritten this much, at the start of flash.
    borrowed_bytes = 0

    def __init__(
        self, port: SerialPort, bootloaders: Sequence[Bootloader], job: Job, may_reset: bool = True
    ) -> None:
        self._port, self._job = port, job
        self._found: dict[int, bytes] = {}
        self.connection = BootloaderConnection(port, bootloaders, job, may_reset)
        self.chip = self._identify()
        self._flash_bytes, self._page_bytes = self.chip.flash_bytes, self.chip.page_bytes
        self.connection.flash_bytes = self._flash_bytes
        self.reach = self._find_reach()
        self.surely_free_bytes = min(self.reach, self._flash_bytes - self.chip.stock_boot_sections[1])
        most = min(self.reach, self._flash_bytes - self.chip.boot_sections[0])
        self.free_bytes = most if self.connection.bootloader == OPTIBOOT else self.surely_free_bytes
        self._vector: urboot.VectorBootloader | None = None
        if layout := self._urboot_layout():
            self.free_bytes, self._vector = layout.start, layout.vector
            self.surely_free_bytes = layout.start if self._vector else self.surely_free_bytes

    def read(self, start: int, end: int, stage: str) -> bytes:
        """Returns the flash from `start` to `end` as it was first found, and shows progress as `stage`.

        `start` is a multiple of CHUNK_BYTES. Any patch that urboot needed is undone.
        """
        for address in range(start, end, CHUNK_BYTES):
            self._job.show(stage, address / self.free_bytes)
            if address not in self._found:
                self._found[address] = self._read_chunk(address)
        flash = b"".join(self._found[address] for address in range(start, end, CHUNK_BYTES))[: end - start]
        return self._vector.unpatch(flash) if self._vector and start == 0 else flash

    @property
    def plain_bytes(self) -> int:
        """The size up to which an image cannot cut the bootloader off, however badly it is written."""
        return 0 if self._vector else self.surely_free_bytes

    def glance(self, start: int, count: int) -> bytes:
        """Reads `count` bytes of flash only once, so the line may have damaged them. `start` is even."""
        end, seen = start + count + count % 2, b""
        for at in range(start, end, CHUNK_BYTES):
            seen += self.connection.persist(methodcaller("read", at, min(CHUNK_BYTES, end - at)))
        return seen[:count]

    def confirms(self, start: int, seen: bytes) -> bool:
        """Tells whether the bytes that `glance` gave are really there, by reading them again if need be."""
        return self.connection.dialect.checks_replies or self.glance(start, len(seen)) == seen

    def bootable(self, program: bytes) -> bytes:
        """Returns the program as this bootloader needs it written: for urboot, with patched vectors."""
        if self._vector:
            return self._vector.patch(program).ljust(2 * self._page_bytes, ERASED)
        return program

    def make_room(self, flash: bytes, inputs: Sequence[str]) -> bytes:
        """Returns as much of an image as has to be written. Raises NoRoomError if the fuses forbid that."""
        size, end = self._page_bytes, len(flash)
        # What is up there may be part of an unusually large bootloader, which a backup would have included.
        while (last_page := (end - 1) // size * size) >= self.surely_free_bytes:
            if not self._holds(last_page, flash[last_page:end].ljust(size, ERASED)):
                self._check_fuses(last_page, len(flash), inputs)
                break
            end = last_page
        return flash[:end]

    def write(self, flash: bytes, inputs: Sequence[str], read_back_bytes: int | None = None) -> None:
        """Writes what `make_room` gave, and reads it back, or only its first `read_back_bytes`.

        Until all is written, a placeholder at the start of flash lists the `inputs`. Raises CheckError if a
        page keeps reading back wrongly.
        """
        size = self._page_bytes
        padded = flash + ERASED * (-len(flash) % size)
        pages = {address: padded[address : address + size] for address in range(0, len(padded), size)}
        placeholders = self._placeholders(inputs)
        body = {address: page for address, page in pages.items() if address not in placeholders}
        head = {address: pages[address] for address in sorted(placeholders)}
        if self.connection.persist(lambda loader: loader.erases_ahead(pages[0])):
            head = pages
        checked = range(size, read_back_bytes) if read_back_bytes else None
        # A page of the head that is not there went to a damaged address, and so may have spoilt any other.
        for _ in range(TRIES):
            self._write_and_check(placeholders | body, checked)
            self._write_pages(head, lambda *_: None)
            if all(self._holds(address, page) for address, page in head.items()):
                return
        raise _not_as_written(0)

    def eeprom_image(self, inputs: Sequence[str], tail: bytes) -> bytes:
        """Returns a placeholder, and a program that writes `tail` to the EEPROM's end and reports it all."""
        head = self._placeholders(inputs, urboot.jump(eeprom.ADDRESS) * 2)
        image = b"".join(head[address] for address in sorted(head)).ljust(eeprom.ADDRESS, ERASED)
        return image + eeprom.program(self.chip.eeprom_bytes, tail)

    def run_eeprom_image(self, image: bytes, inputs: Sequence[str]) -> bytes | None:
        """Writes and runs an `eeprom_image`. Returns the whole EEPROM, or None if nothing is heard.

        The kit is half written afterwards.
        """
        self.borrowed_bytes = max(self.borrowed_bytes, len(image))
        self.write(image, inputs)
        self.connection.leave()
        self._job.show("copying EEPROM")
        set_baud(self._port, BAUD)
        # An old Nano's bootloader leaves on junk, whereas a Mega's stays for as long as bytes keep coming.
        junk = b"" if self.connection.bootloader.protocol == "stk500v2" else JUNK
        return eeprom.listen(self._port, self.chip.eeprom_bytes, TIMEOUT_SECONDS * self._job.slowdown, junk)

    def _identify(self) -> Atmega:
        signature = self.connection.agreed(lambda loader: loader.signature()).hex().upper()
        part = next((part for part in PARTS if part.signature == signature), None)
        if not (part and part.chip):
            raise CheckError(
                f"unsupported chip: its signature is {signature}, which is "
                f"{f'an {part.title}' if part else 'no ATmega328P or ATmega2560'}. "
                f"Nothing was written. {USE_A_SKETCH}"
            )
        return part.chip

    def _find_reach(self) -> int:
        """Finds how much of the flash the bootloader can read. Its addresses wrap round after that.

        An older Optiboot reaches 128 KB of a Mega, and some builds only 64 KB. A program shows at the
        start of flash and a bootloader near the end, so these places tell whether two halves are the same.
        """
        if self.connection.bootloader.protocol != "stk500v1" or self._flash_bytes <= SEGMENT_BYTES:
            return self._flash_bytes

        def sample(address: int) -> bytes:
            return self.connection.agreed(methodcaller("read", address, _SAMPLE_BYTES))

        offsets = [0, *(-size for size in self.chip.boot_sections), -_SAMPLE_BYTES]
        for half in (SEGMENT_BYTES, SEGMENT_BYTES // 2):
            if any(sample(offset % half) != sample(half + offset % half) for offset in offsets):
                return 2 * half
        # A blank chip cannot show its wrap. Whatever is written to it is read back, which does.
        return SEGMENT_BYTES // 2 if self._read_chunk(0) != _BLANK_CHUNK else SEGMENT_BYTES

    def _urboot_layout(self) -> urboot.Placement | None:
        """Returns where urboot lies, or None for another bootloader.

        Before version 8 it may pass for Optiboot.
        """
        if self.connection.bootloader.protocol == "stk500v2" or self.reach < self._flash_bytes:
            return None
        table = self.connection.agreed(
            methodcaller("read", self._flash_bytes - urboot.TABLE_BYTES, urboot.TABLE_BYTES)
        )
        layout = urboot.read_layout(table, self._flash_bytes, self._page_bytes)
        if self.connection.bootloader.protocol == "urboot" and not layout:
            raise urboot.unusable_build("does not say how large it is")
        return layout

    def _placeholders(self, inputs: Sequence[str], code: bytes = b"") -> dict[int, bytes]:
        """Returns the pages that stand in for the start of the program, in their order of writing.

        The kit runs `code` when it starts, and otherwise idles.
        """
        size, vector = self._page_bytes, self._vector
        if not vector:
            return {0: placeholder_page(inputs, size, code, self.mark)}
        # A page is blank for some milliseconds as it is written. If the power goes while the first one is,
        # the processor will run through it. So the second leads to the bootloader whenever that can happen.
        # It has two jumps, since the first page may end with half an instruction.
        second = placeholder_page(inputs, size, urboot.jump(vector.start) * 2, self.mark)
        first = placeholder_page(inputs, vector.program_vector, vector.reset_vector, self.mark) + code + SPIN
        return {size: second, 0: first.ljust(size, ERASED)}

    def _check_fuses(self, last_page: int, image_bytes: int, inputs: Sequence[str]) -> None:
        """Puts the first page back, and refuses, if the boot section begins at or below `last_page`."""
        found = self.read(0, self._page_bytes, "reading")
        self._write_and_check(self._placeholders(inputs, fuse_probe.PROBE))
        self.connection.leave()
        boot_bytes = fuse_probe.boot_section_bytes(self._port, self.chip, _PROBE_SECONDS * self._job.slowdown)
        room = self._flash_bytes - boot_bytes if boot_bytes else self.surely_free_bytes
        if last_page >= room:
            self._write_and_check({0: found})
            self.connection.leave()
            raise NoRoomError(image_bytes, room)

    def _write_and_check(self, pages: dict[int, bytes], checked: range | None = None) -> None:
        wrong = pages
        for _ in range(TRIES):
            self._write_pages(pages if self.connection.dialect.writes_in_order else wrong, self._job.show)
            wrong = {}
            for done, (address, page) in enumerate(pages.items()):
                self._job.show("reading back", done / len(pages))
                if (checked is None or address in checked) and not self._holds(address, page):
                    wrong[address] = page
            if not wrong:
                return
        raise _not_as_written(min(wrong))

    def _write_pages(self, pages: dict[int, bytes], progress: Callable[[str, float], None]) -> None:
        def write(run: Sequence[tuple[int, int]], loader: Stk500) -> None:
            for done, address in run:
                progress("writing", done / len(pages))
                loader.write_page(address, pages[address])
                self._keep_reset_vector(loader)

        # A run starts again after a mishap.
        numbered = list(enumerate(pages))
        for run in [numbered] if self.connection.dialect.writes_in_order else [[page] for page in numbered]:
            self.connection.persist(partial(write, run))

    def _keep_reset_vector(self, loader: Stk500) -> None:
        """Mends urboot's reset vector at once, since a damaged address can send any page there."""
        if not self._vector:
            return
        for _ in range(TRIES):
            if loader.read(0, urboot.VECTOR_BYTES) == self._vector.reset_vector:
                return
            loader.write_page(0, self._placeholders([UNKNOWN_PIN])[0])
        raise _not_as_written(0)

    def _holds(self, address: int, page: bytes) -> bool:
        """Tells whether flash has this page.

        It looks several times, as a difference may be the line's doing.
        """
        return any(
            self.connection.persist(methodcaller("read", address, len(page))) == page for _ in range(TRIES)
        )

    def _read_chunk(self, address: int) -> bytes:
        # Most of a chip is blank, and one blank after another is not worth a second look.
        after_blank = self._found.get(address - CHUNK_BYTES) == _BLANK_CHUNK
        return self.connection.agreed(
            methodcaller("read", address, CHUNK_BYTES), [_BLANK_CHUNK] if after_blank else []
        )


def _not_as_written(address: int) -> CheckError:
    return CheckError(
        f"the flash does not read back as written, at {address:#x}. "
        "Try another cable; if that does not help, the chip is worn out or locked."
    )
