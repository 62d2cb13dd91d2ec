"""I²C devices and the analog reference, as Arduino's own Wire library and core meet them."""

import pytest

import nnembed

THERMOMETER = """#include <Wire.h>
void setup() { Serial.begin(9600); Wire.begin(); }
void loop() {
  Wire.beginTransmission(0x48); Wire.write(1); Wire.write(0x60);
  if (Wire.endTransmission()) Serial.println("absent");
  else {
    Wire.beginTransmission(0x48); Wire.write(4); Wire.endTransmission(false); Wire.requestFrom(0x48, 2);
    int high = Wire.read(); Serial.println(high * 256 + Wire.read());
  }
  delay(20);
}"""


@pytest.mark.parametrize("board", ["uno", pytest.param("mega", marks=pytest.mark.slow)])
def test_wire_reads_and_writes_a_device_on_the_usual_pins(sketch, board):
    with nnembed.connect(board=board, firmware=sketch(THERMOMETER, board)) as kit:
        kit.attach(nnembed.I2cDevice(0x48), sda="D2", scl="D3")
        assert kit.serial.readline() == b"absent\r\n"
        device = kit.attach(nnembed.I2cDevice(0x48, {4: [1, 2]}))
        assert kit.expect(r"\d+")[0] == "258" and device.registers[1] == 0x60
        with pytest.raises(nnembed.InputError, match=r"0x48 on .* already"):
            kit.attach(nnembed.I2cDevice(0x48))


def test_a_register_of_16_bits_goes_high_byte_first_and_stays_chosen(sketch):
    source = """#include <Wire.h>
void setup() {
  Serial.begin(9600); Wire.begin();
  Wire.beginTransmission(0x18); Wire.write(1); Wire.write(0x12); Wire.write(0x34); Wire.endTransmission();
  Wire.beginTransmission(0x18); Wire.write(6); Wire.endTransmission();
}
void loop() {
  Wire.requestFrom(0x18, 2); int high = Wire.read(); Serial.println(high * 256 + Wire.read());
}"""
    with nnembed.connect(board="uno", firmware=sketch(source)) as kit:
        device = kit.attach(nnembed.I2cDevice(0x18, {6: [0x154, 0x400]}, bits=16))
        assert [int(kit.serial.readline()) for _ in range(2)] == [0x154, 0x154]
        assert device.registers[:3] == [0, 0x1234, 0]


@pytest.mark.parametrize("registers", [{0: 256}, {0: 2.5}, {0: -1}, {255: [1, 2]}, {"a": 1}])
def test_a_value_that_fits_no_register_is_refused(registers):
    with pytest.raises(nnembed.InputError, match="cannot put"):
        nnembed.I2cDevice(0x48, registers)


def test_a_kit_that_tests_share_loses_its_devices_between_them():
    with nnembed.connect("xor", board="uno") as kit:
        for _ in range(2):
            kit.start_test()
            kit.attach(nnembed.I2cDevice(0x48))
        assert kit.verify()


def test_aref_sets_an_arduinos_full_scale_and_is_refused_on_a_pico(sketch):
    source = """void setup() {
  Serial.begin(9600); analogReference(EXTERNAL); Serial.println(analogRead(A0));
}
void loop() {}"""
    with nnembed.connect(board="uno", firmware=sketch(source)) as kit:
        kit.set_volts(AREF=3.2, A0=0.801)
        assert kit.serial.readline() == b"256\r\n"
    with nnembed.connect("xor", board="pico") as kit, pytest.raises(nnembed.InputError, match="'AREF'"):
        kit.set_volts(AREF=3.0)
