"""Finds an Arduino's bootloader, and reads and writes the chip through it in spite of a poor cable."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from operator import methodcaller
from typing import TypeVar

from nnembed.core.board import Bootloader
from nnembed.core.errors import CheckError
from nnembed.kits.batch.job import Job
from nnembed.kits.discovery.usb_ids import USE_A_SKETCH
from nnembed.kits.link.protocol import TIMEOUT_SECONDS
from nnembed.kits.link.serial_port import BAUD, SerialPort, set_baud
from nnembed.targets.avr import Atmega, eeprom, fuse_probe, urboot
from nnembed.targets.avr.bootloader import DIALECTS, SEGMENT_BYTES, BootloaderError, Stk500
from nnembed.targets.avr.parts import PARTS
from nnembed.targets.avr.placeholder import SPIN, UNKNOWN_PIN, placeholder_page

ERASED = b"\xff"
JUNK = b"xxxxx\n"  # This drives an old Nano's bootloader out.
_TIME_OUT_SECONDS = 2.0  # No bootloader waits so long for a host.
CHUNK_BYTES = 256  # Every bootloader can send this much at once.

_BLANK_CHUNK = ERASED * CHUNK_BYTES
_OPTIBOOT = Bootloader("stk500v1", 115200)
_ATMEGA168 = Bootloader("stk500v1", 19200)  # This is tried once, only so that such a board can be named.

# Each pair is the seconds from a reset to the greeting, and the seconds to wait for its answer.
# Optiboot answers 0.44 s after a reset, of which the chip is deaf for the first 0.07. The slow pair is for
# slow hubs, networks and emulators.
_QUICK, _SLOW = (0.1, 0.55), (0.3, 2.0)
_DISCHARGE_SECONDS = 0.05  # The capacitor between DTR and reset needs this long.
_IDLE_SECONDS = 0.6  # Optiboot gives up after 1 s.
_PROBE_SECONDS = 3.0  # It takes urboot 1 s to start a program.
_SAMPLE_BYTES = 32
_STALE_BYTES = 1 << 16
_TRIES = 4  # A cable that fails more often should be changed.

Result = TypeVar("Result")


class NoRoomError(CheckError):
    """The image does not fit below the bootloader. The kit is as it was."""

    def __init__(self, size: int, room: int) -> None:
        super().__init__(
            f"the image would reach the bootloader: it has {size:,} bytes, and this kit has room for "
            f"{room:,}. The kit is unchanged. Build a smaller one, or give the right --board."
        )


class Programmer:
    """Reads and writes an Arduino's flash through its bootloader, and tries again after each mishap.

    Making one resets the board, if it `may_reset`, and tries each of `bootloaders` in turn. That raises
    CheckError if none answers, or if nnembed has no firmware for the chip.

    Flash up to `surely_free_bytes` is the program's. Whether the rest up to `free_bytes` is, the fuses say.
    """

    mark = ""  # The placeholders carry this mark.
    # The program that reaches the EEPROM has overwritten this much, at the start of flash.
    borrowed_bytes = 0
    _flash_bytes = 0

    def __init__(
        self, port: SerialPort, bootloaders: Sequence[Bootloader], job: Job, may_reset: bool = True
    ) -> None:
        self._port, self._job = port, job
        self._loader: Stk500 | None = None
        self._found: dict[int, bytes] = {}
        self._last_heard = 0.0
        self._bootloader = self._search(bootloaders) if may_reset else self._catch(bootloaders)
        self._dialect = DIALECTS[self._bootloader.protocol]
        self.chip = self._identify()
        self._flash_bytes, self._page_bytes = self.chip.flash_bytes, self.chip.page_bytes
        self.reach = self._find_reach()
        self.surely_free_bytes = min(self.reach, self._flash_bytes - self.chip.stock_boot_sections[1])
        most = min(self.reach, self._flash_bytes - self.chip.boot_sections[0])
        self.free_bytes = most if self._bootloader == _OPTIBOOT else self.surely_free_bytes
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
            seen += self._persist(methodcaller("read", at, min(CHUNK_BYTES, end - at)))
        return seen[:count]

    def confirms(self, start: int, seen: bytes) -> bool:
        """Tells whether the bytes that `glance` gave are really there, by reading them again if need be."""
        return self._dialect.checks_replies or self.glance(start, len(seen)) == seen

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
        if self._persist(lambda loader: loader.erases_ahead(pages[0])):
            head = pages
        checked = range(size, read_back_bytes) if read_back_bytes else None
        # A page of the head that is not there went to a damaged address, and so may have spoilt any other.
        for _ in range(_TRIES):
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
        self.leave()
        self._job.show("copying EEPROM")
        set_baud(self._port, BAUD)
        # An old Nano's bootloader leaves on junk, whereas a Mega's stays for as long as bytes keep coming.
        junk = b"" if self._bootloader.protocol == "stk500v2" else JUNK
        return eeprom.listen(self._port, self.chip.eeprom_bytes, TIMEOUT_SECONDS * self._job.slowdown, junk)

    def leave(self) -> None:
        """Leaves the bootloader, so that the kit's program starts."""
        with suppress(BootloaderError):  # Some bootloaders start the program before their reply is out.
            # After a longer silence, it leaves by itself.
            if self._loader and time.monotonic() - self._last_heard <= _IDLE_SECONDS:
                self._loader.leave()
        self._loader = None

    def start_program(self, baud: int) -> None:
        """Starts the program, with the port at its `baud` in time for its first words.

        Optiboot takes 16 ms to leave. The others leave at once, so they are reset and left to time out.
        """
        if self._bootloader == _OPTIBOOT:
            self.leave()
            set_baud(self._port, baud)
        else:
            self._loader = None
            self._reset(baud, _QUICK[0])
            time.sleep(_TIME_OUT_SECONDS)

    def _identify(self) -> Atmega:
        signature = self._agreed(lambda loader: loader.signature()).hex().upper()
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
        if self._bootloader.protocol != "stk500v1" or self._flash_bytes <= SEGMENT_BYTES:
            return self._flash_bytes

        def sample(address: int) -> bytes:
            return self._agreed(methodcaller("read", address, _SAMPLE_BYTES))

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
        if self._bootloader.protocol == "stk500v2" or self.reach < self._flash_bytes:
            return None
        table = self._agreed(methodcaller("read", self._flash_bytes - urboot.TABLE_BYTES, urboot.TABLE_BYTES))
        layout = urboot.read_layout(table, self._flash_bytes, self._page_bytes)
        if self._bootloader.protocol == "urboot" and not layout:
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
        self.leave()
        boot_bytes = fuse_probe.boot_section_bytes(self._port, self.chip, _PROBE_SECONDS * self._job.slowdown)
        room = self._flash_bytes - boot_bytes if boot_bytes else self.surely_free_bytes
        if last_page >= room:
            self._write_and_check({0: found})
            self.leave()
            raise NoRoomError(image_bytes, room)

    def _write_and_check(self, pages: dict[int, bytes], checked: range | None = None) -> None:
        wrong = pages
        for _ in range(_TRIES):
            self._write_pages(pages if self._dialect.writes_in_order else wrong, self._job.show)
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
        for run in [numbered] if self._dialect.writes_in_order else [[page] for page in numbered]:
            self._persist(partial(write, run))

    def _keep_reset_vector(self, loader: Stk500) -> None:
        """Mends urboot's reset vector at once, since a damaged address can send any page there."""
        if not self._vector:
            return
        for _ in range(_TRIES):
            if loader.read(0, urboot.VECTOR_BYTES) == self._vector.reset_vector:
                return
            loader.write_page(0, self._placeholders([UNKNOWN_PIN])[0])
        raise _not_as_written(0)

    def _holds(self, address: int, page: bytes) -> bool:
        """Tells whether flash has this page.

        It looks several times, as a difference may be the line's doing.
        """
        return any(self._persist(methodcaller("read", address, len(page))) == page for _ in range(_TRIES))

    def _read_chunk(self, address: int) -> bytes:
        # Most of a chip is blank, and one blank after another is not worth a second look.
        after_blank = self._found.get(address - CHUNK_BYTES) == _BLANK_CHUNK
        return self._agreed(methodcaller("read", address, CHUNK_BYTES), [_BLANK_CHUNK] if after_blank else [])

    def _agreed(self, read: Callable[[Stk500], bytes], likely: Sequence[bytes] = ()) -> bytes:
        """Repeats a read until it can be believed: it has a checksum, has come twice, or was `likely`."""
        seen = list(likely)
        for _ in range(2 * _TRIES):
            got = self._persist(read)
            if self._dialect.checks_replies or got in seen:
                return got
            seen.append(got)
        raise CheckError("the bootloader's replies keep differing. Try another cable or hub.")

    def _persist(self, step: Callable[[Stk500], Result]) -> Result:
        """Does one step with the bootloader, and after a mishap resets the board and does it again."""
        failure = "the bootloader stopped answering"
        if time.monotonic() - self._last_heard > _IDLE_SECONDS:
            self._loader = None
        for attempt in range(_TRIES):
            pause = (_SLOW if attempt else _QUICK)[0]
            if loader := self._loader or self._enter(self._bootloader, pause, _SLOW[1] * self._job.slowdown):
                loader.flash_bytes = self._flash_bytes
                try:
                    result = step(loader)
                except BootloaderError as error:
                    self._loader, failure = None, str(error)
                else:
                    self._last_heard = time.monotonic()
                    return result
        raise CheckError(f"{failure}, {_TRIES} times over. Try another cable or hub.")

    def _catch(self, bootloaders: Sequence[Bootloader]) -> Bootloader:
        """Speaks to the bootloader that opening the port has just started. Each waits for over a second."""
        self._job.show("seeking the bootloader")
        pause, seconds = _QUICK
        time.sleep(pause)
        for bootloader in bootloaders:
            if self._greet(bootloader, seconds):
                return bootloader
        raise BootloaderError("no bootloader is waiting")

    def _search(self, bootloaders: Sequence[Bootloader]) -> Bootloader:
        """Resets the board for each bootloader in turn, and returns the one that answers."""
        rounds = [(_QUICK, False), (_SLOW, False)]
        # With several kits at work, a third round stretches the waits by how much they slow each other down.
        if self._job.slowdown > 1:
            rounds.append((_SLOW, True))
        attempts = list(product(rounds, bootloaders))
        attempts.insert(len(bootloaders), (rounds[0], _ATMEGA168))
        for ((pause, seconds), is_stretched), bootloader in attempts:
            self._job.show("seeking the bootloader")
            if self._enter(bootloader, pause, seconds * (self._job.slowdown if is_stretched else 1)):
                return bootloader
        raise CheckError(
            "no answer from a bootloader, at any speed. Take any wires off D0, D1 and RESET, and try "
            "another cable. If that does not help, an Uno, Nano or Mega has lost its bootloader. "
            f"Is it another board, such as an ESP32? {USE_A_SKETCH}"
        )

    def _enter(self, bootloader: Bootloader, pause: float, seconds: float) -> Stk500 | None:
        """Resets the board, and greets a bootloader after `pause`.

        Returns None if it does not answer in time.
        """
        self._reset(bootloader.baud, pause)
        return self._greet(bootloader, seconds)

    def _reset(self, baud: int, pause: float) -> None:
        """Resets the board, and drops whatever has come by the end of `pause`."""
        # Over a network, setting the speed takes a while, so the reset comes last.
        set_baud(self._port, baud)
        for level in (False, True):
            with suppress(OSError):  # A pty has neither line, and a lost port shows at the next step.
                self._port.rts = level
                self._port.dtr = level
            time.sleep(pause if level else _DISCHARGE_SECONDS)
        self._port.read(_STALE_BYTES)

    def _greet(self, bootloader: Bootloader, seconds: float) -> Stk500 | None:
        set_baud(self._port, bootloader.baud)
        loader = DIALECTS[bootloader.protocol](self._port, self._job.slowdown)
        self._loader = loader if loader.greet(seconds) else None
        self._last_heard = time.monotonic()
        return self._loader


def _not_as_written(address: int) -> CheckError:
    return CheckError(
        f"the flash does not read back as written, at {address:#x}. "
        "Try another cable; if that does not help, the chip is worn out or locked."
    )
