"""A computer at the other end of an emulated Pico's USB cable, with its serial port open."""

import struct
from collections.abc import Generator
from typing import TypeVar

from nnembed.targets.rp2040.emulator.usb import Answer, Packet, UsbController

T = TypeVar("T")
# Something that takes time. It yields a wait in microseconds, or None to wait until anything changes.
Task = Generator[float | None, None, T]

GET_DESCRIPTOR, SET_ADDRESS, SET_CONFIGURATION = (0x80, 6), (0, 5), (0, 9)
SET_LINE_CODING, SET_CONTROL_LINES = (0x21, 0x20), (0x21, 0x22)
PACKET_BYTES = 64
_MICROSECONDS_A_BYTE = 8 / 12
_TRANSACTION_BYTES = 13  # token, framing and handshake


class UsbHost:
    """It asks only what it needs to, and waits for ever on a device that does not answer."""

    def __init__(self) -> None:
        self.baud, self.dtr = 115200, False
        self.to_device, self.from_device = bytearray(), bytearray()

    def plug_in(self, device: UsbController) -> None:
        self.device, self.processor = device, device.processor
        self.address = 0
        self.line: tuple[int, bool] | None = None  # as last told to the device
        self.next_is_data1 = {"in": False, "out": False}
        self._task = self.work()
        self._is_waiting = True
        device.on_change = self.wake

    @property
    def has_work(self) -> bool:
        return bool(self.to_device) or self.line != (self.baud, self.dtr)

    def wake(self) -> None:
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
        while not self.device.is_attached:
            yield None
        yield from self.enumerate()
        while True:
            if self.line != (self.baud, self.dtr):
                yield from self.set_line(self.baud, self.dtr)
            else:
                yield self.move_bytes()

    def enumerate(self) -> Task[None]:
        yield from self.reset_bus(10_000)
        yield from self.control(SET_ADDRESS, value=1)
        self.address = 1
        configuration = yield from self.control(GET_DESCRIPTOR, value=0x200, length=255)
        yield from self.configure(configuration or b"")

    def reset_bus(self, microseconds: int) -> Task[None]:
        self.address, self.line = 0, None
        self.device.set_bus_reset(True)
        yield microseconds
        self.device.set_bus_reset(False)
        yield 10_000

    def configure(self, configuration: bytes) -> Task[None]:
        bulk = [part[2] for part in descriptors(configuration) if part[1] == 5 and part[3] == 2]
        self.out_endpoint, self.in_endpoint = min(bulk), max(bulk) & 15
        yield from self.control(SET_CONFIGURATION, value=configuration[5])
        self.next_is_data1 = {"in": False, "out": False}

    def set_line(self, baud: int, dtr: bool) -> Task[None]:
        yield from self.control(SET_CONTROL_LINES, value=dtr)
        yield from self.control(SET_LINE_CODING, data=struct.pack("<IBBB", baud, 0, 0, 8))
        self.line = baud, dtr

    def move_bytes(self) -> float | None:
        """Tries a packet each way, and returns how long that took if either went."""
        sizes = [size for size in (self.read_packet(), self.write_packet()) if size is not None]
        return sum(map(_duration, sizes)) if sizes else None

    def read_packet(self) -> int | None:
        packet = self.device.give_packet(self.address, self.in_endpoint)
        if isinstance(packet, Answer):
            return None
        if packet.is_data1 == self.next_is_data1["in"]:  # anything else is a repeat
            self.next_is_data1["in"] ^= True
            self.from_device += packet.data
        return len(packet.data)

    def write_packet(self) -> int | None:
        packet = Packet(bytes(self.to_device[:PACKET_BYTES]), self.next_is_data1["out"])
        if not packet.data or self.device.take_packet(self.address, self.out_endpoint, packet) != Answer.ACK:
            return None
        self.next_is_data1["out"] ^= True
        del self.to_device[:PACKET_BYTES]
        return len(packet.data)

    def control(
        self, request: tuple[int, int], value: int = 0, index: int = 0, length: int = 0, data: bytes = b""
    ) -> Task[bytes | None]:
        """A transfer on endpoint 0. Gives what the device answered, or None if it refused."""
        setup = struct.pack("<BBHHH", *request, value, index, length or len(data))
        while self.device.take_setup(self.address, setup) != Answer.ACK:
            yield from self.await_device(Answer.SILENCE)
        yield _duration(len(setup))
        if data and not (yield from self._control_out(data)):
            return None
        answer, is_data1 = b"", True
        while True:  # with nothing to read, this is the status stage
            part = yield from self.control_in(is_data1, length - len(answer))
            if part is None:
                return None
            answer, is_data1 = answer + part, not is_data1
            if len(part) < PACKET_BYTES or len(answer) >= length:
                break
        return answer if not length or (yield from self._control_out(b"")) else None

    def control_in(self, is_data1: bool, at_most: int) -> Task[bytes | None]:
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
    """The parts of a configuration, each of which starts with its length and its type."""
    parts = []
    while configuration and configuration[0]:
        parts.append(configuration[: configuration[0]])
        configuration = configuration[configuration[0] :]
    return parts


def _duration(size: int) -> float:
    return (size + _TRANSACTION_BYTES) * _MICROSECONDS_A_BYTE
