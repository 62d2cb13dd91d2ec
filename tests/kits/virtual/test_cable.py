import numpy as np
import pytest

import nnembed
from nnembed.core.model import Signal
from nnembed.core.spec import Spec
from nnembed.kits.pads import FLOATING, HIGH, LOW
from nnembed.kits.virtual.kit import VirtualKit
from support.cable import CuttableCable


@pytest.mark.parametrize("board", ["uno", "pico"])
def test_levels_cross_both_ways_until_a_wire_is_cut(adders, board):
    """The near board passes `go` to the adder's input a, and what comes back from its sum to `back`."""
    relay = nnembed.read("out = go; back = echo")
    signals = {"out": Signal(active="low"), "echo": Signal(active="high", pull="up")}
    build = nnembed.build(Spec("relay", relay.problem, signals=signals), board=board)
    near = {wire.name: wire.pin for wire in (*build.manifest.inputs, *build.manifest.outputs)}
    far = {wire.name: wire.pin for wire in (*adders[board].manifest.inputs, *adders[board].manifest.outputs)}

    def echo(level):
        with tester.lock:
            tester.apply([near["go"]], np.array([[level]], np.int8), [], 0)
            tester.run(build.board.clock_hz // 40)
            return tester.emulator.pad(build.board.pin(near["back"])).drive

    with VirtualKit(adders[board]) as kit, VirtualKit(build) as tester:
        cable = CuttableCable(tester, kit, {near["out"]: far["a"], near["echo"]: far["sum"]})
        assert [echo(level) for level in (LOW, FLOATING, LOW)] == [HIGH, LOW, HIGH]
        cable.cut(far["a"])
        assert echo(LOW) == LOW
        kit.close()  # the tester outlives it, as if the kit had lost its power
        assert echo(LOW) == HIGH
