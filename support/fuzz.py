"""A firmware's portable C, compiled for this computer with sanitizers, and seeded abuse to feed it."""

import re
import shutil
import subprocess
from binascii import crc_hqx
from pathlib import Path
from random import Random

import nnembed
from nnembed.core.board import find_board
from nnembed.core.model import Signal
from nnembed.kits.tester.plan import build_tester
from support.classifiers import linear
from support.images import sources_of
from support.random_networks import random_network
from support.spiking import random_model
from support.system import need
from support.window_kits import window_model

_RUNTIME = {name for name in find_board("rp2040").chip.runtime_files() if name.endswith(".c")}
_NOT_PORTABLE = _RUNTIME - {"port.c"} | {"memory.c", "led.c"}


# Each program has a way of its own to read a line or to work out an answer. Its name starts with its kind.
PROGRAMS = {
    "gates": lambda: ("full-adder", {"engine": "network"}),
    "gates-table": lambda: (_debounced(random_network(1, 30)), {"engine": "table"}),
    "classifier": lambda: (linear([[127, -127, 3], [-127, 127, 0]], [9, -9], 12), {}),
    "windows": lambda: (window_model(), {}),
    "windows-analog": lambda: (window_model(adc_bits=12), {}),
    "spiking": lambda: (random_model(0, 16, 9, [17, 3]), {}),
    "spiking-clocked": lambda: (random_model(3, 32, 3, [7, 4]), {"clock": "200Hz"}),
    # This rate soon takes the weights to their limits.
    "learner": lambda: ("half-adder", {"rule": "delta", "rate": 900, "on_chip": True}),
    "machine-table": lambda: ("shift-register:6", {}),
    "machine-network": lambda: (random_network(3, 30), {"engine": "network", "clock": "button"}),
    "machine-clocked": lambda: ("detector:101", {"clock": "400Hz"}),
    "tester": None,
}


def _debounced(model):
    """With a debounced input, the table engine's pin loop is in C."""
    return model.wired({model.inputs[0]: Signal(debounce_ms=2)}, None)


def _chip_sources(name, folder):
    if name == "tester":
        return sources_of(build_tester(find_board("rp2040"), folder))
    spec, options = PROGRAMS[name]()
    return sources_of(nnembed.build(spec, board="rp2040", folder=folder, **options))


def host_sources(name, folder):
    """A folder with the sources of that program, and this computer's port laid over the chip's."""
    sources = _chip_sources(name, folder)
    names = re.findall(r'#include "(.*)"', sources["firmware.c"])
    sources["firmware.c"] = "".join(f'#include "{name}"\n' for name in names if name not in _NOT_PORTABLE)
    (folder / "host").mkdir()
    for name, text in sources.items():
        (folder / "host" / name).write_text(text, "utf-8")
    return shutil.copytree(Path(__file__).with_name("host_port"), folder / "host", dirs_exist_ok=True)


def compiled(sources):
    flags = "-std=gnu11 -O1 -g -fsanitize=address,undefined,bounds-strict -fno-sanitize-recover=all"
    subprocess.run([need("gcc", "gcc"), *flags.split(), "firmware.c", "-o", "host"], cwd=sources, check=True)
    return sources.resolve() / "host"


def fuzz(program, seed, count):
    """Raises unless the program survives so many lines of abuse, and answers properly after each."""
    chance, stream, expected = Random(seed), [], []
    for number in range(count):
        lit = number % 2
        # The line ends outlast a table that the abuse may have asked for. The port has an LED only to light.
        stream += [_abuse(chance), b"\n" * 32, _framed(b"zzL%02X" % lit)]
        body = b"zz" if lit else b"zz!"
        expected.append(b"%s*%04X" % (body, crc_hqx(b"zzL%02X%s" % (lit, body), 0xFFFF)))
    done = subprocess.run(
        [program],
        input=b"".join(stream),
        capture_output=True,
        timeout=120,
        env={"ASAN_OPTIONS": "detect_leaks=0"},
    )
    assert done.returncode == 0, done.stderr.decode()
    assert re.findall(rb"#(zz.*)\r\n", done.stdout) == expected
    return done.stdout.count(b"\r\n") - count


def _framed(text):
    return b":%s*%04X\n" % (text, crc_hqx(text, 0xFFFF))


def _abuse(chance):
    size = chance.choice(
        [0, 1, 2, 3, 4, 4, 5, 6, 7, 10, 13, 15, 32, chance.randrange(40), chance.randrange(300)]
    )
    arguments = bytes(chance.choice([0, 0, 0, 1, 7, 255, chance.randrange(256)]) for _ in range(size))
    head = b"%02X%c" % (
        chance.randrange(256),
        chance.choice(b"ISSEEFFPNLWWCCRRADTTOBQZZVUX" + chance.randbytes(2)),
    )
    match chance.randrange(8):
        case 0:
            return chance.randbytes(size)
        case 1:
            return bytes(chance.choices(b"010101 tpr?:*#\r", k=size % 9))
        case 2:  # not hexadecimal, but with the right checksum
            return _framed(head + chance.randbytes(chance.choice([size, 2 * size])))
        case 3:
            frame, at = _framed(head + arguments.hex().upper().encode()), chance.randrange(2 * size + 9)
            return frame[:at] + chance.randbytes(chance.randrange(3)) + frame[at + chance.randrange(3) :]
        case 4:
            numbers = chance.choices([b"0", b"1", b"-1", b"99.999999", b"-.5", b"9" * size, b".", b","], k=4)
            return b" ".join([chance.choice([b"w", b"w1", b"w2", b"w9", b"teach"]), *numbers[size % 2 :]])
        case 5:  # a few rows from the first, and then a state of any bytes
            rows = bytes([0, 0, 0, chance.randrange(2)])
            return _framed(head + (rows + chance.randbytes(size % 11)).hex().upper().encode())
        case _:
            return _framed(head + arguments.hex().upper().encode())
