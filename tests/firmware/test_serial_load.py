"""Serial traffic never holds the outputs for over 50 µs and one evaluation, and never moves them."""

from random import Random

import pytest

import nnembed
from support.probe import Probe
from support.wire import framed

TRAFFIC = {
    "stray bytes": Random(0).randbytes(300).replace(b":", b"") + b"AT+GCAP\r\n",
    "identity": framed("I").encode(),
    "table": b"t\n",
    "help": b"?",
    "checksum": framed("K", (1500).to_bytes(2)).encode(),
    "long request": framed("X", bytes(35)).encode(),
    "long row": b"1" + b" " * 70 + b"\n",
    "naming": framed("N", bytes(range(32))).encode(),
}


def worst_under(probe, traffic, cycles, trials):
    """Flips one input of a parity function at a time, so the output has to move exactly once for each."""
    chance, worst = Random(1), 0
    probe.chip.send(traffic)
    for _ in range(trials):
        probe.press(probe.row ^ 1 << chance.randrange(len(probe.inputs)))
        start = probe.chip.cycles
        probe.chip.run(chance.randrange(cycles // 8, cycles // 4))
        while not probe.is_right() and probe.chip.cycles - start < cycles:
            probe.chip.run(cycles // 8)
        (edge,) = probe.changes()
        worst = max(worst, edge.cycle - start)
    return worst


@pytest.mark.parametrize(
    ("board", "engine", "spec"),
    [
        ("uno", "table", "parity:8"),
        ("uno", "network", "parity:8"),
        ("pico", "pio", "parity:5"),
        ("pico", "table", "parity:8"),
        ("pico", "network", "parity:8"),
    ],
)
def test_traffic_neither_stalls_nor_glitches_the_outputs(board, engine, spec):
    build = nnembed.build(spec, board=board, engine=engine)
    probe, millisecond = Probe.of(build), build.board.clock_hz // 1000
    limit = build.manifest.latency_cycles + (0 if engine == "pio" else millisecond // 20)
    sweep = framed("S", (2 ** len(probe.inputs) - 1).to_bytes(4)).encode()
    for name, traffic in {"sweep": sweep, **TRAFFIC}.items():
        if name == "naming" and board == "pico":
            continue  # its processor can run nothing from flash while the name is written there
        trials = 120 if board == "uno" else 40  # a Pico has done with each far sooner
        assert worst_under(probe, traffic, millisecond // (2 if board == "uno" else 10), trials) <= limit, (
            name
        )
        probe.chip.send(b"\n")
        probe.run(0.15 if board == "uno" else 0.003)
        assert probe.chip.receive(), f"{name} got no answer"
        assert probe.changes() == []


@pytest.mark.parametrize("engine", ["table", "network"])
def test_a_host_that_stops_reading_does_not_hold_a_pico(engine):
    """An Arduino cannot tell: its serial line has no flow control."""
    build = nnembed.build("parity:8", board="pico", engine=engine)
    probe, millisecond = Probe.of(build), build.board.clock_hz // 1000
    probe.chip.evaluate("void (chip.host.readPacket = () => null)")
    assert worst_under(probe, b"t\n", 2 * millisecond, 60) <= millisecond + build.manifest.latency_cycles
    probe.chip.evaluate("delete chip.host.readPacket")
    probe.chip.send(b"q\n10000000\n")
    probe.run(0.02)
    assert b"10000000 -> 1" in probe.chip.receive()


def test_a_uno_sweeps_parity_16_in_under_three_seconds():
    build = nnembed.build("parity:16", board="uno")
    probe = Probe.of(build)
    start, heard = probe.chip.cycles, b""
    for first in range(0, 2**16, 2048):  # the harness's largest request
        probe.chip.send(framed("S", first.to_bytes(2) + (2047).to_bytes(2)).encode())
        probe.run(0.04)  # the line alone takes longer
        reply = b""
        while not reply.endswith(b"\n"):
            probe.run(0.001)
            reply += probe.chip.receive()
        heard += reply[3:-7]
    assert (probe.chip.cycles - start) / build.board.clock_hz < 3
    assert f"{int(heard, 16):065536b}" == "".join(str(row.bit_count() % 2) for row in range(2**16))
