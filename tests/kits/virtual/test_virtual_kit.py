import signal
import socket
import subprocess
import sys
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from types import SimpleNamespace
from urllib.parse import urlsplit

import psutil
import pytest
import serial
from intelhex import IntelHex

import nnembed
from nnembed.core.board import find_board
from nnembed.kits.link.network_port import NetworkPort
from nnembed.kits.link.protocol import open_link
from nnembed.kits.virtual import kit as virtual
from nnembed.kits.virtual.kit import VirtualKit
from nnembed.kits.virtual.server import SerialServer
from support import bootloaders
from support.system import nnembed as command

ANSWER = b"101 -> 01"
PATIENT = 30  # seconds, for a loaded machine; a passing test never waits so long


def connect(kit):
    return socket.create_connection(("127.0.0.1", urlsplit(kit.url).port), PATIENT)


def answers(port):
    """Asks until the kit has started. The port may be pyserial's or a socket."""
    if isinstance(port, socket.socket):
        port.settimeout(0.1)
    write, read = (port.sendall, port.recv) if isinstance(port, socket.socket) else (port.write, port.read)
    heard, deadline = b"", time.monotonic() + PATIENT
    while ANSWER not in heard and time.monotonic() < deadline:
        write(b"\n101\n")
        try:
            heard += read(256)
        except TimeoutError:
            continue
    return ANSWER in heard


@pytest.mark.parametrize("board", ["uno", "pico"])
def test_clients_of_both_kinds_come_and_go(adders, board):
    with VirtualKit(adders[board]) as kit:
        with connect(kit) as rude:
            rude.sendall(b"t\n" * 20_000)  # and leaves at once
        with serial.serial_for_url(kit.url, 115200, timeout=0.1) as port:
            assert answers(port)
        with connect(kit) as raw:
            assert answers(raw)


def test_a_pico_is_silent_without_dtr(adders):
    with VirtualKit(adders["pico"]) as kit:
        port = serial.serial_for_url(kit.url, 115200, timeout=0.3, do_not_open=True)
        port.dtr = False
        with port:
            port.write(b"101\n")
            assert port.read(1) == b""
            port.dtr = True
            assert answers(port)


def test_an_arduino_resets_on_dtr_and_garbles_at_another_baud_rate(adders):
    with VirtualKit(adders["uno"]) as kit, serial.serial_for_url(kit.url, 115200, timeout=0.1) as port:
        assert answers(port)
        with kit.lock:
            kit.emulator.record()
        port.dtr = False
        port.dtr = True
        with kit.lock:
            assert kit.emulator.changes()[0].drive == 2  # a reset lets the outputs go
        port.baudrate = 9600
        port.reset_input_buffer()
        port.write(b"\n101\n")
        assert ANSWER not in port.read(256)


def test_a_second_client_is_turned_away_and_bad_telnet_only_drops_its_sender(adders):
    with VirtualKit(adders["uno"]) as kit:
        with connect(kit) as first, connect(kit) as second:
            assert second.recv(1) == b""
            assert answers(first)
        for garbage in (b"\xff\xf0", b"\xff\xfa\x2c\x01\xff\xf0", b"\xff\xfa\x2c\x03\x63\xff\xf0"):
            with connect(kit) as client:
                client.sendall(garbage)
                while client.recv(256):
                    pass
        with connect(kit) as client:
            assert answers(client)


def test_kits_listen_on_loopback_only_and_leave_nothing_behind(adders):
    def listening():
        return {c.laddr for c in psutil.Process().net_connections() if c.status == psutil.CONN_LISTEN}

    before, threads = listening(), set(threading.enumerate())
    with nnembed.simulate("xor", board="uno", count=3) as kits:
        assert listening() - before == {("127.0.0.1", urlsplit(kit.url).port) for kit in kits}
    assert listening() <= before
    assert set(threading.enumerate()) <= threads


def test_a_kit_never_outruns_its_clock_and_all_but_stops_when_left_alone(adders, monkeypatch):
    """The clock is the test's: it moves only while the kit waits for a client, and by as long as it waits."""
    clocks, ended = defaultdict(float), threading.Semaphore(0)

    def receive(server, timeout):
        before = clocks[threading.get_ident()]
        if before < 5 <= before + max(timeout, 1e-4):
            ended.release()
        clocks[threading.get_ident()] += max(timeout, 1e-4) if before < 5 else 0
        return b""

    monkeypatch.setattr(SerialServer, "receive", receive)
    monkeypatch.setattr(virtual, "time", SimpleNamespace(perf_counter=lambda: clocks[threading.get_ident()]))
    for source, bootloader, most in (adders["uno"], None, 0.6), (find_board("mega"), bootloaders.mega(), 0.3):
        clocks.clear()
        with VirtualKit(source, bootloader=bootloader) as kit:
            assert ended.acquire(timeout=PATIENT)
            assert 0 < kit.emulator.cycles / 16e6 < most


@pytest.mark.parametrize("board", ["uno", "pico"])
def test_a_kit_that_answers_at_once_needs_no_real_time_and_stops_at_the_answer(adders, board, monkeypatch):
    monkeypatch.setattr(virtual, "time", SimpleNamespace(perf_counter=lambda: 0.0))
    with VirtualKit(adders[board]) as kit:
        kit.answers_at_once = True
        with open_link(kit.raw_url, PATIENT) as link:
            started = kit.seconds
            for _ in range(20):
                link.request("P")
            assert 0 < kit.seconds - started < 0.1


@pytest.mark.parametrize(
    ("board", "bootloader"), [("uno", "optiboot"), ("nano", "old_nano"), ("mega", "mega")]
)
def test_avrdude_writes_flash_through_the_real_bootloader(board, bootloader):
    program = b"\xff\xcf" + Random(0).randbytes(510)
    IntelHex(dict(enumerate(program))).write_hex_file("program.hex")
    with VirtualKit(find_board(board), bootloader=getattr(bootloaders, bootloader)()) as kit:
        done = bootloaders.avrdude(kit, "-U", "flash:w:program.hex:i")
        assert done.returncode == 0, done.stderr
        with kit.lock:
            assert kit.emulator.flash()[:1024] == program + b"\xff" * 512


def test_a_pulled_kit_refuses_clients_until_it_is_plugged_back(adders):
    with VirtualKit(adders["uno"], faults=["unplug:3"]) as kit:
        with connect(kit) as client:
            client.sendall(b"abc")
            assert client.recv(1) == b""
        with pytest.raises(ConnectionRefusedError):
            connect(kit)
        kit.plug()
        with connect(kit) as client:
            assert answers(client)


def test_analog_pins_take_volts(adders):
    with (
        VirtualKit(adders["uno"]) as kit,
        pytest.raises(nnembed.InputError, match="'D2' is not an analog pin"),
    ):
        kit.set_analog({"A0": 2.5, "D2": 1})


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_sim_prints_its_urls_at_once_and_serves_until_interrupted():
    arguments = [sys.executable, "-m", "nnembed", "sim", "full-adder", "--board", "uno", "--count", "2"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            urls = [server.stdout.readline().strip() for _ in range(2)]
            with serial.serial_for_url(urls[1], 115200, timeout=0.1) as port:
                assert answers(port)
            server.send_signal(signal.SIGINT)
            rest, notes = server.communicate(timeout=PATIENT)
        finally:
            server.kill()
    assert (len(set(urls)), rest, server.returncode) == (2, "", 0)
    assert "Serving 2 virtual kits" in notes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("xor --board uno --count 0", "Ask for 1 to 64"),
        ("xor --board uno --count 2 --fault mute@3", "the kits are 1 to 2"),
        ("xor --board uno --fault stuk:a=0", "Did you mean stuck?"),
        ("--bootloader boot.hex", "which board?"),
        ("--board pico --bootloader boot.hex", "takes no --bootloader"),
        ("--board uno --bootloader boot.hex", "boot.hex: cannot be read"),
        ("--board uno --bootloader boot.hex --fault invert:y", "the kit has no signals on pins"),
    ],
)
def test_sim_refuses_bad_input_before_it_builds(arguments, message):
    result = command("sim", *arguments.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert not Path("build").exists()


def test_a_network_port_passes_every_byte_and_setting_to_pyserials_server():
    settings, received = [], bytearray()
    server = SerialServer(lambda *line: settings.append(line))
    everything = bytes(range(256)) * 3 + b"\xff\xff\xfa\xff"

    def echo():
        while len(received) < len(everything):
            received.extend(server.receive(0.05))
        for byte in everything.replace(b"\xff", b"\xff\xff"):  # so that commands are split
            server.write(bytes([byte]))

    with ThreadPoolExecutor(1) as thread:
        echoed = thread.submit(echo)
        with NetworkPort(f"rfc2217://127.0.0.1:{server.port}", 57600, PATIENT) as port:
            port.baudrate, port.dtr = 0xFF00, False
            port.write(everything)
            assert port.read(len(everything)) == received == everything
        echoed.result()
    server.vanish()
    assert {(57600, True), (0xFF00, False)} <= set(settings)
