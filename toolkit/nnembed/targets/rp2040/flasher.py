"""Flashes a Pico: saves what is not nnembed's, guards the wiring, and has the boot ROM write the image."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from nnembed.core.board import Board
from nnembed.core.chip import Chip
from nnembed.core.errors import CheckError
from nnembed.core.registry import CHIPS
from nnembed.kits.batch.backups import built_for, save_backup
from nnembed.kits.batch.flasher import Flasher
from nnembed.kits.batch.rewiring import guard_inputs, input_pins, stored_pins
from nnembed.kits.link.network_port import virtual_chip
from nnembed.kits.link.protocol import Link, LinkError
from nnembed.targets.rp2040 import bootsel, virtual_bootsel
from nnembed.targets.rp2040.reader import READER, flash_size, quit_reading, read_sectors, reader_uf2
from nnembed.targets.rp2040.uf2 import BLOCK_BYTES, FLASH_START, split_sectors, uf2_of

_BOOT2_BYTES = 256


class PicoFlasher(Flasher):
    @property
    def _is_virtual(self) -> bool:
        return bool(virtual_chip(self.port)) and not self.job.device.usb_id

    def greet(self) -> Link | None:
        job = self.job
        if not self.port or (self._is_virtual and virtual_bootsel.is_drive(self.port)):
            return None
        # Nothing can be done with a remote Pico that does not answer, so it may take its time.
        link = job.greet(self.port, expected=not (job.device.usb_id or self._is_virtual))
        if link and link.identity.kind == READER:  # left by a run that was cut off, and silent on the flash
            link = job.identity = None
        return link

    def inspect(self) -> Chip:
        return CHIPS["rp2040"]

    def write(self, flash: bytes, outputs: Sequence[str], board: Board) -> None:
        if self.job.own_identity:
            guard_inputs(input_pins(self.job.own_identity), outputs, board)
        else:
            with self._reading(outputs, board) as link:
                present = self._read(link, board, own_boot2=flash[:_BOOT2_BYTES])
                guard_inputs(stored_pins(present)[0], outputs, board)
                if not _is_ours(present, flash[:_BOOT2_BYTES]):
                    self._save(present, board)
        self._replace(split_sectors(flash), board, is_ours=True)

    def restore(self, flash: bytes, outputs: Sequence[str], board: Board) -> None:
        """Whatever is there is saved: beyond nnembed's firmware there may be another program's files."""
        with self._reading(outputs, board) as link:
            present = self._read(link, board)
            if flash[len(present) :].strip(b"\xff"):
                raise CheckError(f"the image does not fit this Pico's {len(present) // 1024:,} KB of flash.")
            guard_inputs(stored_pins(present)[0], outputs, board)
            there, sectors = split_sectors(present), split_sectors(flash[: len(present)])
            changed = {address: sector for address, sector in sectors.items() if sector != there[address]}
            if changed:
                self._save(present, board)
        self._replace({FLASH_START: sectors[FLASH_START]} | changed, board, is_ours=False)

    @contextmanager
    def _reading(self, outputs: Sequence[str], board: Board) -> Iterator[Link]:
        """If anything goes wrong, the Pico goes back to the program that it had."""
        job = self.job
        if job.identity:  # a kit that can be refused need not be restarted
            guard_inputs(input_pins(job.identity), outputs, board)
        self._load(reader_uf2(board), board)
        link, job.identity = self.wake(), None
        if not link or link.identity.kind != READER:
            raise CheckError(
                "the Pico could not be read, so nothing was written. Plug it in again, and flash again."
            )
        try:
            yield link
        except BaseException:
            with suppress(LinkError):
                quit_reading(link)
            link.port.close()
            raise

    def _read(self, link: Link, board: Board, own_boot2: bytes = b"") -> bytes:
        """All of the flash, or as far as shows that the program is nnembed's."""
        size, flash = flash_size(link, board), bytearray()
        for sector in read_sectors(link, size):
            is_enough = _is_ours(flash, own_boot2)  # with this sector, an identity that was begun is whole
            flash += sector
            self.job.show("reading", len(flash) / size)
            if is_enough:
                break
        return bytes(flash)

    def _save(self, flash: bytes, board: Board) -> None:
        if flash.strip(b"\xff"):
            self.job.notes.append(
                f"its firmware was saved to {save_backup(flash, board.chip, self.job.device)}"
            )

    def _replace(self, sectors: dict[int, bytes], board: Board, is_ours: bool) -> None:
        """The ROM boots only what starts with a sound first page. That page is erased first and written last,
        so a Pico that is pulled out meanwhile comes back in BOOTSEL mode."""
        uf2 = uf2_of(sectors)
        self.job.commit()
        self._load(uf2[BLOCK_BYTES:] + uf2[:BLOCK_BYTES], board, is_ours)
        self.job.action = "flashed"

    def _load(self, uf2: bytes, board: Board, is_ours: bool = True) -> None:
        load = virtual_bootsel.load if self._is_virtual else bootsel.load
        self.port = load(self.job, self.port, uf2, board, is_ours)


def _is_ours(flash: bytes | bytearray, own_boot2: bytes) -> bool:
    """An identity alone proves nothing: it outlasts a shorter program that is written over it."""
    return flash[:_BOOT2_BYTES] == own_boot2 and built_for(bytes(flash)) is not None
