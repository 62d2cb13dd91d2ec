"""Emulates the computer at the other end of a Pico's USB cable, with its serial port or its drive open."""

import struct

from nnembed.kits.link.serial_port import BAUD
from nnembed.targets.rp import uf2
from nnembed.targets.rp.emulator.usb import PACKET_BYTES, Answer, Packet, Task, UsbController
from nnembed.targets.rp.signals import BLOCK_TAKEN, BOOTSEL_BAUD

GET_DESCRIPTOR, SET_ADDRESS, SET_CONFIGURATION = (0x80, 6), (0, 5), (0, 9)
SET_LINE_CODING, SET_CONTROL_LINES = (0x21, 0x20), (0x21, 0x22)
_INTERFACE, _ENDPOINT = 4, 5  # These are types of descriptor.
_STORAGE, _SERIAL_DATA = 8, 10  # These are classes of interface.
_MICROSECONDS_A_BYTE = 8 / 12
_TRANSACTION_BYTES = 13  # The token, the framing and the handshake add this many bytes to a packet.
_SECTOR_BYTES, _STATUS_BYTES = 512, 13
_READ, _WRITE = 0x28, 0x2A  # These are SCSI's commands.


class UsbHost:
    """A USB host that carries `to_device` and `from_device`, and tells the device its `baud` and `dtr`.

    It asks only what it needs to, and waits for ever on a device that does not answer.
    """

    def __init__(self) -> None:
        self.baud, self.dtr = BAUD, False
        self.to_device, self.from_device = bytearray(), bytearray()

    def plug_in(self, device: UsbController) -> None:
        """Connects a controller that has just been reset, and starts again from enumeration."""
        self.device, self.processor = device, device.processor
        self.address, self.is_drive = 0, False
        if self.baud == BOOTSEL_BAUD:  # That speed was asked of the last device, and this is a new one.
            self.baud = BAUD
        self.line: tuple[int, bool] | None = None  # The device was last told this speed and DTR.
        self.next_is_data1 = {"in": False, "out": False}
        self._task = self.work()
        self._is_waiting = True
        device.on_change = self.wake

    @property
    def has_work(self) -> bool:
        """Whether there are bytes or line settings that the device has yet to get."""
        return bool(self.to_device) or (self.line != (self.baud, self.dtr) and not self.is_drive)

    def wake(self) -> None:
        """Has the host go on at the present cycle, if it was waiting for something to change."""
        if self._is_waiting:
            self._is_waiting = False
            self.processor.call_at(self.processor.core.cycles, self._resume)

    def _resume(self) -> None:
        wait = next(self._task)
        if wait is None:
            self._is_waiting = True
        else:
            self.processor.call_at(self.processor.core.cycles + self.processor.cycles_in(wait), self._resume)

    def work(self) -> Task[None]:
        """Does all that the host does, for ever: waits for the device, enumerates it, and moves its bytes."""
        while True:
            while not self.device.is_attached:
                yield None
            yield from self.enumerate()
            if self.is_drive:
                yield from _serve_drive(self)
            while self.device.is_attached:
                if self.line != (self.baud, self.dtr):
                    yield from self.set_line(self.baud, self.dtr)
                else:
                    yield self.move_bytes()

    def enumerate(self) -> Task[None]:
        """Resets the bus, gives the device an address, reads its configuration, and selects that."""
        yield from self.reset_bus(10_000)
        yield from self.control(SET_ADDRESS, value=1)
        self.address = 1
        yield 2000  # The device needs this long to take the address up.
        configuration = yield from self.control(GET_DESCRIPTOR, value=0x200, length=1024)
        yield from self.configure(configuration or b"")

    def reset_bus(self, microseconds: int) -> Task[None]:
        """Holds the bus in reset for so long, and then gives the device 10 ms to recover."""
        self.address, self.line = 0, None
        self.device.set_bus_reset(True)
        yield microseconds
        self.device.set_bus_reset(False)
        yield 10_000

    def configure(self, configuration: bytes) -> Task[None]:
        """Takes the device's serial port, or else its drive. With neither, there is nothing more to do."""
        endpoints: dict[int, list[int]] = {}
        kind = 0
        for part in descriptors(configuration):
            if part[1] == _INTERFACE:
                kind = part[5]
            elif part[1] == _ENDPOINT:
                endpoints.setdefault(kind, []).append(part[2])
        while not (pair := (endpoints.get(_SERIAL_DATA) or endpoints.get(_STORAGE, []))[:2]):
            yield None
        self.out_endpoint, self.in_endpoint = min(pair), max(pair) & 15
        yield from self.control(SET_CONFIGURATION, value=configuration[5])
        self.is_drive = _SERIAL_DATA not in endpoints
        self.next_is_data1 = {"in": False, "out": False}

    def set_line(self, baud: int, dtr: bool) -> Task[None]:
        """Tells the device's serial port its speed and the level of DTR."""
        yield from self.control(SET_CONTROL_LINES, value=dtr)
        yield from self.control(SET_LINE_CODING, data=struct.pack("<IBBB", baud, 0, 0, 8))
        self.line = baud, dtr

    def move_bytes(self) -> float | None:
        """Tries a packet each way. Returns the microseconds that this took, or None if neither went."""
        sizes = [size for size in (self.read_packet(), self.write_packet()) if size is not None]
        return sum(map(_duration, sizes)) if sizes else None

    def read_packet(self) -> int | None:
        """Adds one packet to `from_device`, and returns its size, or None if the device has none."""
        if (data := self._take_from_device()) is None:
            return None
        self.from_device += data
        return len(data)

    def write_packet(self) -> int | None:
        """Sends one packet from `to_device`, and returns its size, or None if none was taken."""
        data = bytes(self.to_device[:PACKET_BYTES])
        if not (data and self._give_to_device(data)):
            return None
        del self.to_device[:PACKET_BYTES]
        return len(data)

    def read_bulk(self, size: int) -> Task[bytes]:
        """Reads packets from the bulk endpoint until at least `size` bytes have come, and returns them."""
        whole = b""
        while len(whole) < size:
            data = self._take_from_device()
            yield None if data is None else _duration(len(data))
            whole += data or b""
        return whole

    def write_bulk(self, data: bytes) -> Task[None]:
        """Sends all the data to the bulk endpoint, and waits whenever the device is not ready."""
        for start in range(0, len(data), PACKET_BYTES):
            while not self._give_to_device(packet := data[start : start + PACKET_BYTES]):
                yield None
            yield _duration(len(packet))

    def _take_from_device(self) -> bytes | None:
        packet = self.device.give_packet(self.address, self.in_endpoint)
        if isinstance(packet, Answer):
            return None
        if packet.is_data1 != self.next_is_data1["in"]:  # The packet is a repeat.
            return b""
        self.next_is_data1["in"] ^= True
        return packet.data

    def _give_to_device(self, data: bytes) -> bool:
        packet = Packet(data, self.next_is_data1["out"])
        is_taken = self.device.take_packet(self.address, self.out_endpoint, packet) == Answer.ACK
        self.next_is_data1["out"] ^= is_taken
        return is_taken

    def control(
        self, request: tuple[int, int], value: int = 0, index: int = 0, length: int = 0, data: bytes = b""
    ) -> Task[bytes | None]:
        """Makes a transfer on endpoint 0. Returns what the device answered, or None if it refused."""
        setup = struct.pack("<BBHHH", *request, value, index, length or len(data))
        while self.device.take_setup(self.address, setup) != Answer.ACK:
            yield from self.await_device(Answer.SILENCE)
        yield _duration(len(setup))
        if data and not (yield from self._control_out(data)):
            return None
        answer, is_data1 = b"", True
        while True:  # With nothing to read, this is the status stage.
            part = yield from self.control_in(is_data1, length - len(answer))
            if part is None:
                return None
            answer, is_data1 = answer + part, not is_data1
            if len(part) < PACKET_BYTES or len(answer) >= length:
                break
        return answer if not length or (yield from self._control_out(b"")) else None

    def control_in(self, is_data1: bool, at_most: int) -> Task[bytes | None]:
        """Waits for a packet on endpoint 0 with this toggle and size.

        Returns its data, or None on a stall.
        """
        while True:
            packet = self.device.give_packet(self.address, 0)
            if packet == Answer.STALL:
                return None
            if isinstance(packet, Packet) and packet.is_data1 == is_data1 and len(packet.data) <= at_most:
                yield _duration(len(packet.data))
                return packet.data
            yield from self.await_device(packet)

    def _control_out(self, data: bytes) -> Task[bool]:
        while (answer := self.device.take_packet(self.address, 0, Packet(data, True))) != Answer.ACK:
            if answer == Answer.STALL:
                return False
            yield from self.await_device(answer)
        yield _duration(len(data))
        return True

    def await_device(self, got: Answer | Packet) -> Task[None]:
        """Passes the time until a transaction that went wrong is worth another try."""
        yield None


def descriptors(configuration: bytes) -> list[bytes]:
    """Splits a configuration into its descriptors, each of which starts with its length and its type."""
    parts = []
    while configuration and configuration[0]:
        parts.append(configuration[: configuration[0]])
        configuration = configuration[configuration[0] :]
    return parts


def _duration(size: int) -> float:
    return (size + _TRANSACTION_BYTES) * _MICROSECONDS_A_BYTE


def _serve_drive(host: UsbHost) -> Task[None]:
    """Uses the boot ROM's drive as a computer does, for a file that a virtual kit's serial line carries.

    Each UF2 block that comes down the line is written to the drive, and acknowledged. Anything else is
    answered with the drive's INFO_UF2.TXT.
    """
    info, free_sector = yield from _mount(host)
    waiting = host.to_device
    while True:
        is_block = uf2.START_MAGIC.startswith(waiting[: len(uf2.START_MAGIC)])
        if not is_block:
            # This drops all up to the next block, or to the end.
            del waiting[: waiting.find(uf2.START_MAGIC) % (len(waiting) + 1)]
            host.from_device += info
        elif len(waiting) >= uf2.BLOCK_BYTES:
            yield from _command(host, _WRITE, free_sector, bytes(waiting[: uf2.BLOCK_BYTES]))
            del waiting[: uf2.BLOCK_BYTES]
            host.from_device += BLOCK_TAKEN
        else:
            yield None


def _mount(host: UsbHost) -> Task[tuple[bytes, int]]:
    """Walks the FAT16 volume. Gives the text of INFO_UF2.TXT, and a sector that no file uses."""
    (start,) = struct.unpack_from("<I", (yield from _command(host, _READ, 0)), 0x1C6)
    boot = yield from _command(host, _READ, start)
    cluster_sectors, reserved, tables, entries, table_sectors = struct.unpack_from("<BHBH3xH", boot, 13)
    root = start + reserved + tables * table_sectors
    listing = yield from _command(host, _READ, root)
    cluster, size = struct.unpack_from("<HI", listing, listing.index(b"INFO_UF2TXT") + 26)
    sector = root + entries * 32 // _SECTOR_BYTES + (cluster - 2) * cluster_sectors
    return (yield from _command(host, _READ, sector))[:size], sector + cluster_sectors


def _command(host: UsbHost, operation: int, sector: int, data: bytes = b"") -> Task[bytes]:
    """One SCSI command on one sector, in USB's bulk-only wrapping."""
    command = struct.pack(">BxIxHx", operation, sector, 1)
    direction = 0x80 if operation == _READ else 0
    wrapped = struct.pack("<4sIIBxB16s", b"USBC", 1, _SECTOR_BYTES, direction, len(command), command)
    yield from host.write_bulk(wrapped)
    yield from host.write_bulk(data)
    answer = yield from host.read_bulk(_SECTOR_BYTES - len(data) + _STATUS_BYTES)
    return answer[:-_STATUS_BYTES]
