"""Talks to an emulated chip directly, so that firmware tests do not depend on the harness."""

import re
from binascii import crc_hqx

import numpy as np


def booted(build):
    chip = build.board.chip.emulator(build.board, build.flash)
    chip.set_line(115200, dtr=True)
    chip.run(build.board.clock_hz // 10)
    return chip


def typed(chip, text, seconds=0.05):
    """All that the kit says within so many of its seconds."""
    chip.send(text.encode())
    chip.run(int(seconds * chip.board.clock_hz))
    return chip.receive().decode()


def framed(letter, payload=b""):
    text = f"07{letter}{payload.hex().upper()}"
    return f":{text}*{crc_hqx(text.encode(), 0xFFFF):04X}\n"


def ask(chip, letter, payload=b""):
    """The body of the reply, once its checksum has been checked."""
    request = framed(letter, payload)
    heard = typed(chip, request, 0.002)
    for _ in range(2000):
        if reply := re.fullmatch(r"#07(.*)\*(....)\r\n", heard):
            assert int(reply[2], 16) == crc_hqx(f"07{reply[1]}".encode(), int(request[-5:], 16))
            return reply[1]
        heard += typed(chip, "", 0.005)
    raise AssertionError(f"no reply; heard {heard!r}")


def swept(chip, model, letter="S"):
    """Every row's outputs: rows × outputs."""
    rows, outputs = 2 ** len(model.inputs), len(model.outputs)
    body = ask(chip, letter, (rows - 1).to_bytes(4))
    bits = [int(digit, 16) >> shift & 1 for digit in body for shift in (3, 2, 1, 0)]
    return np.array(bits[: rows * outputs], bool).reshape(rows, outputs)
