"""A blank emulated Pico, plugged into a Linux kernel by USB/IP.

python -m support.usbip              serves it on loopback, and prints the port
python support/usbip.py HOST PORT    in that Linux, plugs it in whenever it shows on the bus
"""

import select
import socket
import struct
import sys
import time
from collections import defaultdict, deque
from contextlib import suppress
from pathlib import Path

SUBMIT, UNLINK, SUBMITTED, UNLINKED = 1, 2, 3, 4
STALLED, CANCELLED = -32, -104  # as errno
HEADER = struct.Struct(">7I12x8s")  # command, number, device, is IN, endpoint, flags or victim, length, setup
REPLY = struct.Struct(">2I12x2i20x")  # command, number, status, length
FULL_SPEED = 2


def attach_for_ever(host, port):
    """The server answers a connection when the Pico is on the bus, and closes it when the Pico leaves."""
    while True:
        with socket.create_connection((host, port)) as cable:
            cable.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if not cable.recv(1):
                return
            while not try_to_attach(cable):
                time.sleep(0.1)


def try_to_attach(cable):
    with suppress(OSError):  # the kernel is still tidying up after the last device
        Path("/sys/devices/platform/vhci_hcd.0/attach").write_text(f"0 {cable.fileno()} 1 {FULL_SPEED}")
        return True
    return False


def serve():
    from nnembed.core.board import find_board
    from nnembed.targets.rp.emulator.usb import PACKET_BYTES, Answer, Packet
    from nnembed.targets.rp.emulator.usb_host import SET_ADDRESS, SET_CONFIGURATION, UsbHost

    class Bridge(UsbHost):
        """It does only what a host controller does. The kernel makes every request, bar the address."""

        cable = None

        def plug_in(self, device):
            if self.cable:
                self.cable.close()
            self.cable, self.is_ready = None, False
            self.transfers, self.is_data1 = defaultdict(deque), defaultdict(bool)  # by endpoint
            super().plug_in(device)

        def work(self):
            while not self.device.is_attached:
                yield None
            yield from self.reset_bus(10_000)
            yield from self.control(SET_ADDRESS, value=1)
            self.address = 1
            yield 2000
            self.is_ready = True
            while True:
                waits = [self.advance(queue) for queue in self.transfers.values() if queue]
                yield sum(filter(None, waits)) or None

        def advance(self, queue):
            number, is_in, length, task = queue[0]
            try:
                return next(task)
            except StopIteration as end:
                queue.popleft()
                data = end.value or b""
                status = STALLED if end.value is None else 0
                self.cable.sendall(
                    REPLY.pack(SUBMITTED, number, status, len(data) if is_in else length) + data
                )
                return 1

        def take_command(self):
            header = self.cable.recv(HEADER.size, socket.MSG_WAITALL)
            if not header:
                sys.exit()  # the guest has gone
            command, number, _, is_in, endpoint, victim, length, setup = HEADER.unpack(header)
            if command == SUBMIT:
                data = b"" if is_in or not length else self.cable.recv(length, socket.MSG_WAITALL)
                task = self.bulk(endpoint, is_in, length, data) if endpoint else self.request(setup, data)
                self.transfers[endpoint and (endpoint, is_in)].append((number, is_in, length, task))
            else:
                found = [
                    (queue, each) for queue in self.transfers.values() for each in queue if each[0] == victim
                ]
                for queue, transfer in found:
                    queue.remove(transfer)
                self.cable.sendall(REPLY.pack(UNLINKED, number, CANCELLED * bool(found), 0))
            self.wake()

        def request(self, setup, data):
            kind, request, value, index, length = struct.unpack("<BBHHH", setup)
            if (kind, request) == SET_CONFIGURATION:
                self.is_data1.clear()
            elif (kind, request) == (2, 1):  # an endpoint's halt is cleared
                self.is_data1[index & 15, index >> 7] = False
            return (yield from self.control((kind, request), value, index, length * (not data), data))

        def bulk(self, endpoint, is_in, length, data):
            pipe, moved = (endpoint, is_in), b""
            while True:
                packet = Packet(data[len(moved) :][:PACKET_BYTES], self.is_data1[pipe])
                if is_in:
                    answer = packet = self.device.give_packet(self.address, endpoint)
                else:
                    answer = self.device.take_packet(self.address, endpoint, packet)
                if answer == Answer.STALL:
                    return None
                if answer in (Answer.NAK, Answer.SILENCE):
                    yield None
                    continue
                assert packet.is_data1 == self.is_data1[pipe], "wrong toggle"
                self.is_data1[pipe] ^= True
                moved += packet.data
                yield 50
                if len(packet.data) < PACKET_BYTES or len(moved) >= length:
                    return moved if is_in else b""

    board = find_board("pico")
    pico = board.chip.emulator(board, b"")
    pico.host = bridge = Bridge()
    pico.reset()
    server = socket.create_server(("127.0.0.1", 0))
    print(server.getsockname()[1], flush=True)
    while True:
        if bridge.is_ready and not bridge.cable:
            bridge.cable = server.accept()[0]
            bridge.cable.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            bridge.cable.sendall(b"!")
        deadline = time.monotonic() + 0.001
        pico.run(board.clock_hz // 1000)
        while bridge.cable and select.select([bridge.cable], [], [], max(deadline - time.monotonic(), 0))[0]:
            bridge.take_command()


if __name__ == "__main__":
    attach_for_ever(sys.argv[1], int(sys.argv[2])) if sys.argv[1:] else serve()
