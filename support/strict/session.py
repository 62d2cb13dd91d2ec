"""Takes a kit through all that it does in a lesson, in a second or so of its time."""

import struct
from binascii import crc_hqx

from nnembed.firmware.toolchain import compile_sources
from support.images import image_of
from support.strict import require


def compile_image(sources, board, path):
    """Compiles sources to an image at `path`, and returns the path."""
    path.write_bytes(image_of(compile_sources(sources, board.chip), board.chip))
    return path


def request(text):
    """Frames a request, with its checksum."""
    return b":%s*%04X\n" % (text.encode(), crc_hqx(text.encode(), 0xFFFF))


def wait_for(pico, condition, what, milliseconds=300):
    """Runs the Pico until the condition holds, or raises SiliconError that names `what` was awaited."""
    for _ in range(milliseconds):
        pico.run(pico.board.clock_hz // 1000)
        if condition():
            return
        require(not pico.processor.halted, f"the chip stopped: {pico.processor.halted}")
    require(False, f"waited in vain for {what}")


def open_port(pico):
    """Opens the Pico's USB serial port, and waits until it has enumerated."""
    pico.set_line(115200, True)
    wait_for(pico, lambda: pico.host.line == (115200, True), "the kit to enumerate")


def ask(pico, text, on_uart=False, milliseconds=300):
    """Sends a command over USB or the UART, and returns the body of the reply."""
    send, received = (pico.uart.deliver, pico.uart.sent) if on_uart else (pico.send, pico.host.from_device)
    received.clear()
    send(request(f"01{text}"))
    wait_for(pico, lambda: received.endswith(b"\n"), f"the reply to {text}", milliseconds)
    reply, _, checksum = received.decode().strip().rpartition("*")
    require(int(checksum, 16) == crc_hqx(f"01{text}{reply[1:]}".encode(), 0xFFFF), f"damaged reply: {reply}")
    received.clear()
    return reply[3:]


def run_errand(pico, task):
    """Has the USB host run a task, and waits for its end."""
    pico.host.errands.append(task)
    pico.host.wake()
    wait_for(pico, lambda: not pico.host.errands, "the host")


def run_to_phase(pico, microseconds):
    """Runs until so long after the start of a USB frame."""
    pico.run(pico.processor.cycles_in((microseconds - pico.microseconds) % 1000))


def require_quiet(pico):
    """Checks that an idle kit reads nothing but its pins and its flag for serial work."""
    pico.run(pico.board.clock_hz // 1000)
    earlier_reads, pico.reads = pico.reads, set()
    pico.run(pico.board.clock_hz // 500)
    require(pico.reads <= {0xE000E200, 0xD0000004}, "the pin loop is interrupted while serial is idle")
    pico.reads |= earlier_reads


def exercise(pico):
    """Takes a build of xor through start-up, requests, labels and USB's mishaps, and into its bootloader."""
    pico.set_line(115200, True)
    wait_for(pico, lambda: pico.pads.driven, "the outputs")
    require(pico.seconds_on_silicon < 0.1, f"the outputs took {pico.seconds_on_silicon:.3f} s to start")
    require(pico.clocks.system_hz() == pico.board.clock_hz, "the system clock is not the board's")
    require_quiet(pico)
    open_port(pico)
    require(
        pico.host.strings["serial"] == pico.unique_id.hex().upper(), "the serial number is not the flash id"
    )

    identity = ask(pico, "I")
    require(identity.startswith("nnembed 1 kind=gates"), "no identity")
    require(ask(pico, "I", on_uart=True) == identity, "the UART gives another identity")
    require(ask(pico, "S00000003") == ask(pico, "F00000003") == "6", "the rows are wrong")
    for label in ("0F" * 32, "F1" * 32):  # The second label needs an erase, and each takes two packets.
        require(ask(pico, f"N{label}").startswith(label), "the label was not stored")
    for errand in (pico.host.halt_and_clear, pico.host.select_interface):
        run_errand(pico, errand())
        require(ask(pico, "S00000003") == "6", "the rows are wrong")

    for phase in range(0, 1000, 125):
        run_to_phase(pico, phase)
        ask(pico, "N")
    require_quiet(pico)
    run_to_phase(pico, 100)
    pico.send(b"x\n" * 3 + request("01L00"))  # The four replies gather, and come to 64 bytes.
    wait_for(pico, lambda: len(pico.host.from_device) == 64, "replies that fill whole packets")

    pico.set_line(1200, False)
    wait_for(pico, lambda: pico.watchdog.is_counting, "the bootloader")
    require(pico.registers[0x4005801C] == 0xB007C0D3, "the ROM was not asked for its USB drive")


def call_probe(pico, letter, left=0, right=0):
    """Sends a letter and two numbers to tests/targets/rp/probe.c, and returns the number that comes back."""
    pico.send(struct.pack("<3Q", ord(letter), left % 2**64, right % 2**64))
    wait_for(pico, lambda: len(pico.host.from_device) >= 8, "the probe")
    return int.from_bytes(pico.receive(), "little")
