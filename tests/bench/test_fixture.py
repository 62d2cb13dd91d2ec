"""An engineer's own firmware under pytest, and the same handles on nnembed's kits."""

import shutil
from pathlib import Path

import pytest
import serial

import nnembed
from support.manual import blocks
from support.system import ROOT, python

NIGHT_LIGHT = """void setup() {
  Serial.begin(9600); pinMode(2, INPUT_PULLUP); pinMode(13, OUTPUT); Serial.println("up");
}
void loop() {
  if (Serial.read() == '?') Serial.println(analogRead(A3));
  if (!digitalRead(2)) { digitalWrite(13, HIGH); delay(50); digitalWrite(13, LOW); }
  analogWrite(9, 64);
}"""


def test_pins_voltages_time_and_the_serial_port(sketch):
    with nnembed.connect(board="uno", firmware=sketch(NIGHT_LIGHT)) as kit:
        assert kit.read_pins("D13") == {"D13": None}
        kit.set_volts(A3=1.25)
        kit.serial.write(b"?")
        assert [kit.serial.readline(), kit.serial.readline()] == [b"up\r\n", b"256\r\n"]
        kit.hold(D2=0)
        kit.wait(0.001)
        kit.hold(D2=None)
        kit.wait(0.0485)
        assert kit.read_pins("D13") == {"D13": 1}
        kit.wait(0.001)
        assert kit.read_pins("D13") == {"D13": 0}
        assert sum(kit.wait(0.000102) or kit.read_pins("D9")["D9"] for _ in range(100)) == pytest.approx(
            25, abs=5
        )

        kit.serial.timeout, started = 0.1, kit.seconds
        assert kit.serial.read(1) == b"" and kit.seconds - started == pytest.approx(0.1, abs=0.002)
        kit.reset()
        assert kit.serial.readline() == b"up\r\n"
        with pytest.raises(nnembed.InputError, match="no such signal or pin"):
            kit.hold(d2=0)
        with pytest.raises(nnembed.InputError, match="no spec"):
            kit.verify()


def test_the_manuals_sketch_passes(sketch):
    ((_, source),) = blocks((ROOT / "docs/own-firmware.md").read_text("utf-8"), "cpp")
    assert nnembed.verify("xor", board="uno", sim=True, firmware=sketch(source))


def test_the_manuals_tests_pass(sketch):
    page = (ROOT / "docs/testing-firmware.md").read_text("utf-8")
    (_, source), (_, tests) = blocks(page, "cpp", "py")
    shutil.copy(sketch(source).with_suffix(".hex"), "lamp.ino.hex")
    Path("test_lamp.py").write_text(tests)
    output = python("-m", "pytest", "-q", "-p", "no:cacheprovider", "test_lamp.py").stdout
    assert "4 passed" in output, output


def test_sim_serves_it(sketch):
    with (
        nnembed.simulate(board="uno", firmware=sketch(NIGHT_LIGHT)) as (kit,),
        serial.serial_for_url(kit.url, 9600, timeout=20) as port,
    ):
        assert port.read_until(b"up\r\n").endswith(b"up\r\n")
        port.write(b"?")
        assert port.read_until(b"0\r\n").endswith(b"0\r\n")


def test_the_marker_takes_firmware():
    Path("tests").mkdir()
    shutil.copy(nnembed.build("xor", board="uno").image, "tests/mine.hex")
    Path("tests/test_mine.py").write_text(
        """import pytest
@pytest.mark.nnembed("xor", firmware="mine.hex")
def test_right(kit):
    assert [kit.press(a=1), kit.press(a=1, b=1)] == [{"y": 1}, {"y": 0}]
    assert kit.read_pins() == {"a": 1, "b": 1, "y": 0}
    kit.verify()
@pytest.mark.nnembed(firmware="mine.hex")
def test_each_starts_afresh(kit):
    assert kit.seconds == 0
@pytest.mark.nnembed("or", firmware="mine.hex")
def test_wrong(kit):
    kit.verify()
"""
    )
    output = python("-m", "pytest", "-q", "-p", "no:cacheprovider", "tests").stdout
    assert "1 failed, 2 passed" in output and "1 of 4 rows wrong" in output


@pytest.mark.parametrize("is_foreign", [False, True])
def test_a_classifier_follows_its_sensors(is_foreign):
    trained = nnembed.train(ROOT / "examples/light.csv", label="sky", adc_bits=10)
    data, model = trained.spec.problem, trained.model
    options = {"firmware": nnembed.build(model, board="uno").image} if is_foreign else {}
    with nnembed.connect(model, board="uno", **options) as kit:
        for number, name in enumerate(model.outputs):
            counts = data.readings[model.classify(data.readings) == number][0].round()
            kit.set_volts(dict(zip(model.inputs, (counts + 0.5) * 5 / 1024, strict=True)))
            kit.wait(0.02)
            assert kit.read_pins() == {other: int(other == name) for other in model.outputs}
        kit.serial.write(b"?\n")
        assert kit.serial.read_until(b"Type").endswith(b"Type")
