"""Replaces an Arduino's program, after finding out what is there and saving what is not ours."""

import time
from collections.abc import Sequence
from contextlib import suppress

from nnembed.core.board import Board, Bootloader, built_in_boards
from nnembed.core.chip import Chip
from nnembed.core.errors import CheckError
from nnembed.kits.batch.backups import built_for, save_backup
from nnembed.kits.batch.board_choice import choose_board
from nnembed.kits.batch.flasher import Flasher
from nnembed.kits.batch.rewiring import guard_inputs, input_pins, stored_pins
from nnembed.kits.link.image_check import CHECKED, holds_image
from nnembed.kits.link.protocol import Link, LinkError
from nnembed.kits.link.serial_port import BAUD
from nnembed.targets.avr.bootloader import DIALECTS
from nnembed.targets.avr.placeholder import unfinished_inputs
from nnembed.targets.avr.programmer import CHUNK_BYTES, ERASED, NoRoomError, Programmer
from nnembed.targets.avr.stored_identity import stored_identity

_URBOOT = Bootloader("urboot", 115200)  # no board is sold with it, so it comes after all of theirs
_BLANK_BYTES = 2048  # a chip with this much erased has no vectors and no start-up code
_START_SECONDS = 0.4  # a program answers within 0.1 of leaving any bootloader


class ArduinoFlasher(Flasher):
    _caught: Programmer | None = None
    _link: Link | None = None  # to the new firmware, once it has proved itself
    _is_line_sound = False

    @property
    def _programmer(self) -> Programmer:
        """Tries the likely board's bootloader first, but all: clones are seldom what they are sold as."""
        assert self.port
        if not self._caught:
            bootloaders = list(dict.fromkeys([*_bootloaders(self._boards()), _URBOOT]))
            self._caught = Programmer(self.port, bootloaders, self.job)
        return self._caught

    def _boards(self) -> list[Board]:
        others = sorted(
            built_in_boards(), key=lambda each: (not self.job.device.could_be(each), each.flash_bytes)
        )
        return [*filter(None, [self.likely]), *others]

    def greet(self) -> Link | None:
        """Opening the port has reset the kit. Reading its flash is quicker than waiting for its program."""
        assert self.port
        with suppress(CheckError):  # whatever went wrong, the slower way gets round it or names it
            caught = Programmer(self.port, _bootloaders(self._boards()[:1]), self.job, may_reset=False)
            identity, self._caught = stored_identity(caught), caught
            if identity:
                self.job.identity, self._is_line_sound = identity, True
                return None
        if not self._caught and (link := super().greet()):
            return link
        start = self._programmer.read(0, _BLANK_BYTES, "reading")
        # Then only an answer proves a program ours: a short sketch leaves the rest of our image in place.
        return self.wake() if built_for(start) and unfinished_inputs(start) is None else None

    def wake(self) -> Link | None:
        if self._caught and not self._link:
            self._caught.leave()
            self._awaits_program()
        return self._link or super().wake()

    def inspect(self) -> Chip:
        return self._programmer.chip

    def restore(self, flash: bytes, outputs: Sequence[str], board: Board) -> None:
        self.write(flash, outputs, board, is_restore=True)

    def write(self, flash: bytes, outputs: Sequence[str], board: Board, is_restore: bool = False) -> None:
        assert self.port
        # A board that was only guessed is the strictest, and so might refuse a kit its own backup.
        room = board.flash_bytes if self.likely or not is_restore else len(flash)
        self.likely = self.likely or board
        job, programmer = self.job, self._programmer
        choose_board(programmer.chip.name, job.device, board)  # the signature has the last word
        if len(flash) > (room := min(room, programmer.free_bytes)):
            raise NoRoomError(len(flash), room)
        image = programmer.bootable(self._covering_remains(flash) if is_restore else flash)
        identity = job.own_identity
        inputs, foreign = (input_pins(identity), b"") if identity else self._read_program()
        guard_inputs(inputs, outputs, board)
        if foreign:
            job.notes.append(f"its firmware was saved to {save_backup(foreign, board.chip, job.device)}")
        job.commit()
        job.action = "half written"
        # The wires may suit either program, for all that is known of a kit that is pulled out now.
        inputs = list(dict.fromkeys([*inputs, *stored_pins(flash)[0]]))
        try:
            if is_restore or not self._writes_quickly(image, inputs):
                programmer.write(image, inputs)
                programmer.leave()
        except NoRoomError:
            job.action, job.identity = "", identity
            raise
        job.action, self.is_proved = "flashed", True

    def _writes_quickly(self, image: bytes, inputs: Sequence[str]) -> bool:
        """Reads back only the start, and has the new program prove the rest. False if that is still to do."""
        programmer = self._programmer
        if not (self._is_line_sound and len(image) <= min(CHECKED.stop, programmer.plain_bytes)):
            return False
        programmer.write(image, inputs, read_back_bytes=CHECKED.start)
        programmer.leave()
        with suppress(LinkError):
            assert self.port
            if self._awaits_program() and (link := self.job.greet(self.port)) and holds_image(link, image):
                self._link = link
        if not self._link:
            self.job.identity = None
        return bool(self._link)

    def _awaits_program(self) -> bool:
        """Any line draws an answer from a program, and junk drives an old Nano's bootloader out."""
        assert self.port
        if self.port.baudrate != BAUD:
            self.port.baudrate = BAUD
        deadline, heard = time.monotonic() + _START_SECONDS * self.job.slowdown, b""
        while not heard.endswith(b"help.\r\n") and time.monotonic() < deadline:
            if not (fresh := self.port.read(1)):
                self.port.write(b"xxxxx\n")
            heard += fresh
        return heard.endswith(b"help.\r\n")

    def _covering_remains(self, flash: bytes) -> bytes:
        """The image, with erased bytes to cover the tail of a longer program that is on the chip."""
        programmer, end = self._programmer, len(flash) // CHUNK_BYTES * CHUNK_BYTES
        while end < programmer.surely_free_bytes and programmer.read(end, end + CHUNK_BYTES, "reading").strip(
            ERASED
        ):
            end += CHUNK_BYTES
        return flash.ljust(min(end, programmer.free_bytes), ERASED)

    def _read_program(self) -> tuple[list[str], bytes]:
        """The inputs of a kit that does not answer, as far as they can be known, and what is worth saving."""
        flash = self._programmer.read(0, _BLANK_BYTES, "reading")
        if (inputs := unfinished_inputs(flash)) is not None:
            self.job.notes.append("an earlier run had left it half written.")
            return inputs, b""
        if flash.strip(ERASED):
            flash += self._programmer.read(_BLANK_BYTES, self._programmer.free_bytes, "backing up")
        return stored_pins(flash)[0], flash.rstrip(ERASED)


def _bootloaders(boards: Sequence[Board]) -> list[Bootloader]:
    return [loader for board in boards for loader in board.bootloaders if loader.protocol in DIALECTS]
