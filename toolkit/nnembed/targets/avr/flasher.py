"""Replaces an Arduino's program, after finding out what is there and saving what is not ours."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from nnembed.core.board import Board, Bootloader, built_in_boards
from nnembed.core.chip import Chip
from nnembed.core.errors import CheckError
from nnembed.kits.batch.backups import Backup, built_for, lessons_in, save_eeprom
from nnembed.kits.batch.board_choice import choose_board
from nnembed.kits.batch.flasher import Flasher
from nnembed.kits.batch.rewiring import guard_inputs, input_pins, stored_pins
from nnembed.kits.batch.write_record import WriteRecord, find_record, marked_record
from nnembed.kits.link.image_check import CHECKED, holds_image
from nnembed.kits.link.names import LABEL_BYTES
from nnembed.kits.link.protocol import Link, LinkError
from nnembed.kits.link.serial_port import BAUD, set_baud, wait_for
from nnembed.targets.avr import Atmega
from nnembed.targets.avr.bootloader import DIALECTS
from nnembed.targets.avr.placeholder import unfinished_inputs, unfinished_mark
from nnembed.targets.avr.programmer import CHUNK_BYTES, ERASED, JUNK, NoRoomError, Programmer
from nnembed.targets.avr.stored_identity import stored_identity

_URBOOT = Bootloader("urboot", 115200)  # No board is sold with urboot, so it is tried after all of theirs.
_BLANK_BYTES = 2048  # A chip with this much erased has no vectors and no start-up code.
_START_SECONDS = 0.4  # A program answers within 0.1 s of leaving any bootloader.


class ArduinoFlasher(Flasher):
    """Flashes an Arduino through its serial bootloader, whichever that turns out to be."""

    _caught: Programmer | None = None
    _link: Link | None = None  # This leads to the new firmware, once that has proved itself.
    _is_line_sound = False

    @property
    def _programmer(self) -> Programmer:
        """The way into the bootloader, which is sought on first use.

        The likely board's is tried first, and then all others, since clones are seldom what they are sold as.
        """
        assert self.port
        if not self._caught:
            bootloaders = list(dict.fromkeys([*_bootloaders(self._boards()), _URBOOT]))
            self._caught = Programmer(self.port, bootloaders, self.job)
        return self._caught

    def _boards(self) -> list[Board]:
        kit = self.job.device
        others = sorted(built_in_boards(), key=lambda board: (not kit.could_be(board), board.flash_bytes))
        return [*filter(None, [self.likely]), *others]

    def greet(self) -> Link | None:
        """Reads the firmware's identity from flash if it can, and otherwise asks the running program.

        Opening the port has reset the kit, so reading its flash is quicker than waiting for its program.
        """
        assert self.port
        with suppress(CheckError):  # Whatever goes wrong, the slower way gets round it or names it.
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
            self._caught.connection.leave()
            self._awaits_program()
        return self._link or super().wake()

    def inspect(self) -> Chip:
        return self._programmer.chip

    def write(self, flash: bytes, outputs: Sequence[str], board: Board) -> None:
        self._check_size(flash, board, board.flash_bytes)
        image = self._programmer.bootable(flash)
        record = self._back_up(outputs, board)
        image = self._begin(record, image)
        self._keep_eeprom(record, image, {})
        if not self._writes_quickly(image, record.inputs):
            self._programmer.write(image, record.inputs)
        self._end(record)

    def restore(self, backup: Backup, outputs: Sequence[str], board: Board) -> None:
        # A board that was only guessed is the strictest, and so might refuse a kit its own backup.
        self._check_size(backup.flash, board, board.flash_bytes if self.likely else len(backup.flash))
        programmer = self._programmer
        flash = backup.flash or self._present_program()
        image = programmer.bootable(self._covering_remains(flash)) if flash else b""
        record = self._back_up(outputs, board)
        record.notes.append(f"it was being restored from {backup.path.absolute()}")
        image = self._begin(record, image)
        self._keep_eeprom(record, image, backup.eeprom)
        if image:
            programmer.write(image.ljust(programmer.borrowed_bytes, ERASED), record.inputs)
        self._end(record)

    def restart(self, baud: int) -> bool:
        self._programmer.connection.start_program(baud)
        return True

    def _check_size(self, flash: bytes, board: Board, room: int) -> None:
        self.likely = self.likely or board
        choose_board(self._programmer.chip.name, self.job.device, board)  # The signature has the last word.
        if len(flash) > (room := min(room, self._programmer.free_bytes)):
            raise NoRoomError(len(flash), room)

    def _back_up(self, outputs: Sequence[str], board: Board) -> WriteRecord:
        """Finds out what the kit holds, guards its inputs, and saves a program that is not nnembed's."""
        job, programmer, chip = self.job, self._programmer, board.chip
        record, flash, is_whole = WriteRecord(chip.name), b"", True
        if job.own_identity:
            record.was_ours, inputs = True, input_pins(job.own_identity)
        elif (listed := unfinished_inputs(start := programmer.read(0, _BLANK_BYTES, "reading"))) is not None:
            record, inputs = marked_record(unfinished_mark(start)) or record, listed
            record.resume(job)
        else:
            flash = self._present_program()
            inputs, is_whole = stored_pins(flash)[0], not _has_erased_head(flash, programmer.chip.page_bytes)
            if not is_whole and (found := find_record(job, chip, flash)):
                record = found
                record.resume(job)
        record.inputs = list(dict.fromkeys([*record.inputs, *inputs]))
        guard_inputs(record.inputs, outputs, board)
        if flash and is_whole:
            record.save_firmware(job, flash, chip)
        elif flash and not (record.was_ours or record.accounts_for(flash)):
            record.save_remains(job, flash, chip)
        if flash and programmer.reach < programmer.chip.flash_bytes:
            job.notes.append(
                f"its bootloader reads only the first {programmer.reach // 1024} KB of flash. Anything "
                "beyond that is not in the backup, and stays on the kit as it is."
            )
        return record

    def _begin(self, record: WriteRecord, image: bytes) -> bytes:
        """Passes the point of no return, and gives as much of the image as has to be written."""
        job, identity, was_half_written = self.job, self.job.identity, bool(record.pages)
        job.commit()
        # The wires may suit either program, for all that is known of a kit that is pulled out now.
        record.begin(job, stored_pins(image)[0], image)
        job.action, self._programmer.mark = "half written", record.mark
        try:
            return self._programmer.make_room(image, record.inputs)
        except NoRoomError:
            job.action, job.identity = "", identity
            if not was_half_written:
                record.end()
            raise

    def _end(self, record: WriteRecord) -> None:
        self._programmer.connection.leave()
        record.end()
        self.job.action, self.is_proved = "flashed", True

    def _keep_eeprom(self, record: WriteRecord, image: bytes, wanted: Mapping[int, int]) -> None:
        """Saves the EEPROM if a backup lacks it or it is about to change, and then writes the `wanted` bytes.

        A kit that already runs nnembed may never have had its EEPROM saved, so that is done before it first
        gets a program that stores lessons there.
        """
        chip, backup = self._programmer.chip, record.saved()
        starts_learning = lessons_in(image) and not self.was_learner
        lessons = range(chip.eeprom_bytes // 2, chip.eeprom_bytes - LABEL_BYTES)
        at_risk = [*lessons] if starts_learning or self.is_mute_learner else []
        incomplete = backup if backup and not backup.eeprom else None
        if not (at_risk or wanted or incomplete):
            return
        present = self._exchange_eeprom(record, is_needed=bool(at_risk or wanted))
        if present is None:
            self.job.notes.append("its EEPROM could not be read, and is left as it is.")
            return
        changed = [address for address, byte in wanted.items() if present[address] != byte]
        saved = backup.eeprom if backup else {}
        if incomplete:
            # The EEPROM can be read only after the program has been saved and overwritten.
            incomplete._replace(eeprom=dict(enumerate(present))).write()
        elif any(present[address] not in (0xFF, saved.get(address)) for address in [*at_risk, *changed]):
            self.job.notes.append(save_eeprom(dict(enumerate(present)), chip, self.job.device))
        if changed:
            whole = bytes(wanted.get(address, byte) for address, byte in enumerate(present))
            if self._exchange_eeprom(record, is_needed=True, tail=whole[min(changed) :]) != whole:
                raise CheckError(
                    "the EEPROM does not read back as written: it is worn out. Restore to another kit."
                )

    def _exchange_eeprom(self, record: WriteRecord, is_needed: bool, tail: bytes = b"") -> bytes | None:
        """Writes `tail` to the EEPROM's end, and reads it all. Silence is None, unless it `is_needed`."""
        image = self._programmer.eeprom_image(record.inputs, tail)
        record.begin(self.job, (), image)
        if (eeprom := self._programmer.run_eeprom_image(image, record.inputs)) is None and is_needed:
            raise CheckError(
                "the program that reaches the EEPROM was written, but does not answer. Plug the kit in "
                f"again, and run the command again. {Atmega.silence_advice}"
            )
        return eeprom

    def _writes_quickly(self, image: bytes, inputs: Sequence[str]) -> bool:
        """Writes the image, reads back only its start, and has the new program prove the rest.

        Returns False if the image still has to be written in the careful way.
        """
        programmer = self._programmer
        if not (self._is_line_sound and len(image) <= min(CHECKED.stop, programmer.plain_bytes)):
            return False
        programmer.write(image, inputs, read_back_bytes=CHECKED.start)
        programmer.connection.leave()
        with suppress(LinkError):
            assert self.port
            if self._awaits_program() and (link := self.job.greet(self.port)) and holds_image(link, image):
                self._link = link
        if not self._link:
            self.job.identity = None
        return bool(self._link)

    def _awaits_program(self) -> bool:
        """Tells whether nnembed's firmware starts.

        It answers any line, even the junk that ends a bootloader.
        """
        assert self.port
        set_baud(self.port, BAUD)
        return wait_for(self.port, b"help.\r\n", _START_SECONDS * self.job.slowdown, prompt=JUNK)

    def _covering_remains(self, flash: bytes) -> bytes:
        """Returns the image, with erased bytes to cover the tail of a longer program that is on the chip."""
        programmer, end = self._programmer, len(flash) // CHUNK_BYTES * CHUNK_BYTES
        limit = programmer.surely_free_bytes
        while end < limit and programmer.read(end, end + CHUNK_BYTES, "reading").strip(ERASED):
            end += CHUNK_BYTES
        return flash.ljust(min(end, programmer.free_bytes), ERASED)

    def _present_program(self) -> bytes:
        """Reads the whole program. A chip that is blank, or that begins with a placeholder, has none."""
        start = self._programmer.read(0, _BLANK_BYTES, "reading")
        if not start.strip(ERASED) or unfinished_inputs(start) is not None:
            return b""
        return self._programmer.read(0, self._programmer.free_bytes, "backing up").rstrip(ERASED)


def _has_erased_head(flash: bytes, page_bytes: int) -> bool:
    """Tells whether a write was cut off just as a placeholder came or went, which leaves its page erased."""
    pages = (flash[at : at + page_bytes] for at in (0, page_bytes))
    return any(page == ERASED * page_bytes for page in pages)


def _bootloaders(boards: Sequence[Board]) -> list[Bootloader]:
    return [loader for board in boards for loader in board.bootloaders if loader.protocol in DIALECTS]
