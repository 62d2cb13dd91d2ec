"""USB hosts that enumerate in the order that each system does, and put up with nothing."""

import struct

from nnembed.targets.rp.emulator.usb import Answer, Packet
from nnembed.targets.rp.emulator.usb_host import (
    GET_DESCRIPTOR,
    SET_ADDRESS,
    SET_CONTROL_LINES,
    UsbHost,
    descriptors,
)
from support.strict import require

DEVICE, CONFIGURATION, STRING, QUALIFIER = 0x100, 0x200, 0x300, 0x600
GET_STATUS, GET_CONFIGURATION, SET_INTERFACE, GET_LINE_CODING = (0x80, 0), (0x80, 8), (1, 11), (0xA1, 0x21)
GET_ENDPOINT_STATUS, CLEAR_HALT, SET_HALT = (0x82, 0), (2, 1), (2, 3)


class StrictHost(UsbHost):
    """A USB host that raises SiliconError at any answer that is late, malformed or out of step."""

    def __init__(self):
        super().__init__()
        self.is_reading = True
        self.unfinished = b""
        self.errands = []  # The host runs these tasks between packets.
        self.strings = {}

    def work(self):
        yield 5000  # The plug needs this long to stop bouncing.
        for wait in super().work():
            yield wait
            while self.errands and self.line:
                errand, self.errands = self.errands[0], [None]
                yield from errand
                self.errands = []

    def control(self, request, value=0, index=0, length=0, data=b""):
        self.request = f"request {request[0]:02X} {request[1]:02X} {value:04X}"
        self.deadline = self.processor.core.cycles + self.processor.cycles_in(50_000)
        return (yield from super().control(request, value, index, length, data))

    def await_device(self, got):
        require(got != Answer.SILENCE, f"no answer to {self.request} at address {self.address}")
        require(not isinstance(got, Packet), f"wrong toggle, or too much data, in {self.request}")
        require(self.processor.core.cycles < self.deadline, f"{self.request} timed out")
        yield 100

    def read_packet(self):
        packet = self.device.give_packet(self.address, self.in_endpoint) if self.is_reading else Answer.NAK
        require(packet not in (Answer.SILENCE, Answer.STALL), "the bulk IN endpoint is dead")
        if packet == Answer.NAK:
            return None
        require(packet.is_data1 == self.next_is_data1["in"], "wrong toggle on bulk IN")
        self.next_is_data1["in"] ^= True
        self.unfinished += packet.data
        if len(packet.data) < 64:  # A driver hands nothing over until a short packet ends the transfer.
            self.from_device += self.unfinished
            self.unfinished = b""
        return len(packet.data)

    def write_packet(self):
        control = self.device.word(0x84 + 8 * self.out_endpoint)
        is_waiting = control & 1 << 10
        require(
            not is_waiting or bool(control & 1 << 13) == self.next_is_data1["out"], "wrong toggle on bulk OUT"
        )
        return super().write_packet()

    def expect(self, request, answer, **fields):
        """Makes a control request, which must give this answer. None stands for a stall."""
        got = yield from self.control(request, **fields)
        require(got == answer, f"{self.request} gave {got}, not {answer}")

    def describe(self, value, length, index=0):
        """Reads a descriptor, checks its length and type, and returns it."""
        answer = yield from self.control(GET_DESCRIPTOR, value, index, length)
        require(answer, f"{self.request} was refused")
        whole = int.from_bytes(answer[2:4], "little") if value == CONFIGURATION else answer[0]
        require(len(answer) == min(length, whole) and answer[1] == value >> 8, f"{self.request} is malformed")
        return answer

    def take_address(self, address):
        yield from self.expect(SET_ADDRESS, b"", value=address)
        self.address = address
        yield 2000

    def read_device(self):
        self.device_descriptor = device = yield from self.describe(DEVICE, 18)
        require(device[:8] == bytes([18, 1, 0, 2, 0xEF, 2, 1, 64]), "this is no composite USB 2.0 device")
        require(device[17] == 1 and all(device[14:16]), "a kit needs its strings and one configuration")

    def read_configuration(self):
        head = yield from self.describe(CONFIGURATION, 9)
        configuration = yield from self.describe(CONFIGURATION, int.from_bytes(head[2:4], "little"))
        check_serial_port(configuration)
        return configuration

    def read_strings(self, length_first=False):
        require((yield from self.describe(STRING, 255)) == b"\x04\x03\x09\x04", "no English strings")
        for name, index in zip(("maker", "product", "serial"), self.device_descriptor[14:17], strict=True):
            if not index:
                continue
            length = (yield from self.describe(STRING | index, 2, 0x409))[0] if length_first else 255
            self.strings[name] = (yield from self.describe(STRING | index, length, 0x409))[2:].decode(
                "utf-16-le"
            )

    def clear_halts(self):
        for name, endpoint in (("in", 0x80 | self.in_endpoint), ("out", self.out_endpoint)):
            yield from self.expect(CLEAR_HALT, b"", index=endpoint)
            self.next_is_data1[name] = False

    def halt_and_clear(self):
        """Halts the bulk IN endpoint and clears the halt, and checks its status at each step."""
        endpoint = 0x80 | self.in_endpoint
        yield from self.expect(SET_HALT, b"", index=endpoint)
        yield from self.expect(GET_ENDPOINT_STATUS, b"\1\0", index=endpoint, length=2)
        require(self.device.give_packet(self.address, self.in_endpoint) == Answer.STALL, "a halt did nothing")
        yield from self.clear_halts()
        yield from self.expect(GET_ENDPOINT_STATUS, b"\0\0", index=endpoint, length=2)
        yield from self.expect(GET_ENDPOINT_STATUS, None, index=0x87, length=2)

    def select_interface(self):
        yield from self.expect(SET_INTERFACE, None, value=1, index=1)
        yield from self.expect(SET_INTERFACE, b"", index=1)
        self.next_is_data1 = {"in": False, "out": False}

    def check_line_coding(self, baud):
        yield from self.expect(GET_LINE_CODING, struct.pack("<IBBB", baud, 0, 0, 8), length=7)


class Linux(StrictHost):
    """Enumerates as Linux does."""

    def enumerate(self):
        yield from self.reset_bus(10_000)
        yield from self.describe(DEVICE, 64)
        yield from self.reset_bus(10_000)
        yield from self.take_address(7)
        yield from self.read_device()
        for _ in range(3):
            yield from self.expect(GET_DESCRIPTOR, None, value=QUALIFIER, length=10)
        configuration = yield from self.read_configuration()
        yield from self.read_strings()
        yield from self.configure(configuration)
        yield from self.set_line(9600, False)
        self.line = None


class MacOs(StrictHost):
    """Enumerates as macOS does."""

    def enumerate(self):
        yield from self.reset_bus(15_000)
        yield from self.take_address(127)
        yield from self.describe(DEVICE, 8)
        yield from self.read_device()
        yield from self.read_strings(length_first=True)
        configuration = yield from self.read_configuration()
        yield from self.expect(GET_CONFIGURATION, b"\0", length=1)
        yield from self.configure(configuration)
        yield from self.expect(GET_CONFIGURATION, b"\1", length=1)
        yield from self.select_interface()
        yield from self.clear_halts()


class Windows(StrictHost):
    """Enumerates as Windows does."""

    def enumerate(self):
        yield from self.reset_bus(50_000)
        yield from self.describe(DEVICE, 64)
        yield from self.reset_bus(10_000)
        yield from self.take_address(34)
        yield from self.read_device()
        yield from self.describe(CONFIGURATION, 255)
        # This descriptor is Microsoft's own.
        yield from self.expect(GET_DESCRIPTOR, None, value=STRING | 0xEE, length=18)
        yield from self.read_strings()
        yield from self.expect(GET_DESCRIPTOR, None, value=QUALIFIER, length=10)
        yield from self.describe(CONFIGURATION, 265)
        yield from self.expect(GET_STATUS, b"\0\0", length=2)
        yield from self.configure((yield from self.read_configuration()))
        require(len((yield from self.control(GET_LINE_CODING, length=7)) or b"") == 7, "no line coding")
        yield from self.expect(SET_CONTROL_LINES, b"")
        yield from self.set_line(57600, False)
        self.line = None
        yield from self.check_line_coding(57600)
        yield from self.clear_halts()


def check_serial_port(configuration):
    """Checks a configuration for all that the three systems' stock drivers look for before they bind."""
    parts = descriptors(configuration)
    kinds = [(part[1], len(part)) for part in parts]
    shape = [(2, 9), (11, 8), (4, 9), (36, 5), (36, 5), (36, 4), (36, 5), (5, 7), (4, 9), (5, 7), (5, 7)]
    require(kinds == shape, "the descriptors are not those of one serial port")
    head, association, control, header, calls, abstract, union, notify, data, *bulk = parts
    require(head[4] == 2 and head[5] and head[7] & 0x9F == 0x80 and head[8] <= 250, "bad configuration")
    require(association[2:6] == bytes([control[2], 2, 2, 2]), "the association misses its interfaces")
    require(control[2:7] == bytes([0, 0, 1, 2, 2]) and data[2:6] == bytes([1, 0, 2, 10]), "bad interfaces")
    require([part[2] for part in (header, calls, abstract, union)] == [0, 1, 2, 6], "bad class descriptors")
    require(union[3:] == bytes([0, 1]) and calls[4] == 1, "the union misses the data interface")
    require(abstract[3] & 2, "drivers would not send the baud rate or DTR")
    require(notify[2] & 0x80 and notify[3] == 3 and notify[6], "bad notification endpoint")
    require(all(part[3:6] == bytes([2, 64, 0]) for part in bulk), "bad bulk endpoint")
    require(bulk[0][2] >> 7 != bulk[1][2] >> 7 and notify[2] not in (bulk[0][2], bulk[1][2]), "bad addresses")
