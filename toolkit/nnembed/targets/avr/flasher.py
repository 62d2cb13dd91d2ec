"""Replaces an Arduino's program, after finding out what is there and saving what is not ours."""

from collections.abc import Sequence
from functools import cached_property

from nnembed.core.board import Board, Bootloader, built_in_boards
from nnembed.core.chip import Chip
from nnembed.kits.batch.backups import built_for, save_backup
from nnembed.kits.batch.board_choice import choose_board
from nnembed.kits.batch.flasher import Flasher
from nnembed.kits.batch.rewiring import guard_inputs, input_pins, stored_pins
from nnembed.kits.link.protocol import Link
from nnembed.kits.link.serial_port import SerialPort
from nnembed.targets.avr.bootloader import DIALECTS
from nnembed.targets.avr.placeholder import unfinished_inputs
from nnembed.targets.avr.programmer import CHUNK_BYTES, ERASED, NoRoomError, Programmer

_URBOOT = Bootloader("urboot", 115200)  # no board is sold with it, so it comes after all of theirs
_BLANK_BYTES = 2048  # a chip with this much erased has no vectors and no start-up code


class ArduinoFlasher(Flasher):
    @cached_property
    def _programmer(self) -> Programmer:
        """Tries the likely board's bootloader first, but all: clones are seldom what they are sold as."""
        assert self.port
        others = sorted(
            built_in_boards(), key=lambda each: (not self.job.device.could_be(each), each.flash_bytes)
        )
        boards = [*filter(None, [self.likely]), *others]
        known = (loader for board in boards for loader in board.bootloaders if loader.protocol in DIALECTS)
        return Programmer(self.port, list(dict.fromkeys([*known, _URBOOT])), self.job)

    def greet(self) -> Link | None:
        """Only an answer proves a program ours: a short sketch leaves the rest of our image in place."""
        assert self.port
        if link := super().greet():
            return link
        start = self._programmer.read(0, _BLANK_BYTES, "reading")
        if built_for(start) and unfinished_inputs(start) is None:  # it may just have been slow
            self._programmer.leave()
            return self.job.greet(self.port, expected=True)
        return None

    def inspect(self) -> Chip:
        return self._programmer.chip

    def restore(self, flash: bytes, outputs: Sequence[str], board: Board) -> None:
        self.write(flash, outputs, board, is_restore=True)

    def write(
        self, flash: bytes, outputs: Sequence[str], board: Board, is_restore: bool = False
    ) -> SerialPort:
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
        try:
            # The wires may suit either program, for all that is known of a kit that is pulled out now.
            programmer.write(image, list(dict.fromkeys([*inputs, *stored_pins(flash)[0]])))
        except NoRoomError:
            job.action, job.identity = "", identity
            raise
        job.action = "flashed"
        programmer.leave()
        return self.port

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
