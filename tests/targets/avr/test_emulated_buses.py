"""The emulated UARTs, SPI and I²C, as they are seen at the pins."""

from itertools import pairwise

import pytest

from nnembed.kits.pads import FLOATING, HIGH, LOW
from nnembed.kits.virtual.i2c import I2cDevice
from support.avr_programs import MILLISECOND, both_chips, changes, hold, loaded, running, said, words

BIT = 1600  # A bit takes so many cycles when UBRR is 99.
UARTS = [("mega", 1, "D19", "D18"), ("mega", 2, "D17", "D16"), ("mega", 3, "D15", "D14")]
I2C_PINS = {"uno": ("A4", "A5"), "mega": ("D20", "D21")}


def level_at(edges, pin, cycle):
    return [edge.drive for edge in edges if edge.pin.name == pin and edge.cycle <= cycle][-1]


def send_bits(chip, pin, bits):
    for bit in bits.replace(" ", ""):
        hold(chip, BIT, **{pin: int(bit)})


@pytest.mark.parametrize(("board", "number", "_", "pin"), [("uno", 0, "D0", "D1"), *UARTS])
def test_each_uart_sends_at_its_pin(board, number, _, pin):
    n, seven_even_two = number, 0x2C
    body = f"UCSR{n}A = 0; UBRR{n} = 99; UCSR{n}C = {seven_even_two}; UCSR{n}B = 8; UDR{n} = 0x43; UDR{n} = 0"
    edges = changes(running(body, board), pin, 25 * BIT)
    start = edges[1].cycle
    assert all((edge.cycle - start) % BIT == 0 for edge in edges[1:])
    bits = "".join(str(level_at(edges, pin, start + at * BIT)) for at in range(23))
    assert bits == "0 1100001 1 11 0 0000000 0 11 1".replace(" ", "")


@pytest.mark.parametrize(("board", "number", "pin", "_"), UARTS)
def test_each_uart_receives_at_its_pin_and_flags_errors(board, number, pin, _):
    top = f"ISR(USART{number}_RX_vect) {{ count = (UCSR{number}A & 0x1c) << 8; say(count | UDR{number}); }}"
    chip = running(f"UBRR{number} = 99; UCSR{number}C = 0x36; UCSR{number}B = 0x90; sei()", board, top)
    assert words(chip) == []  # Nothing is wired to it yet.
    send_bits(chip, pin, "0 10000010 1 1  0 10000010 0 1  0 10000010 1 0 1")
    assert words(chip) == [0x41, 0x0441, 0x1041]


def test_in_multi_processor_mode_only_an_address_is_received():
    body = (
        "UBRR1 = 99; UCSR1A = 1; UCSR1B = 0x14; for (;;) if (UCSR1A & 0x80) { say(UCSR1B & 2); say(UDR1); }"
    )
    chip = running(body, "mega")
    send_bits(chip, "D19", "1  0 10000000 0 1  0 01000000 1 1")
    assert words(chip) == [2, 2]


def test_the_host_is_joined_to_the_pins_and_not_to_the_uart():
    chip = running("UCSR0B = 0; PORTD = 2; DDRD = 2; for (;;) PORTD = PIND << 1 & 2")
    chip.run(100)
    assert said(chip, b"by hand") == b"by hand"


@pytest.mark.parametrize(
    ("board", "sck", "mosi", "mode", "is_lsb_first"),
    [*(("uno", "D13", "D11", mode, mode == 1) for mode in range(4)), ("mega", "D52", "D51", 0, False)],
)
def test_spi_shifts_a_byte_out_at_its_pins(board, sck, mosi, mode, is_lsb_first):
    chip = running(
        f"SPCR = 0; DDRB = 0xff; SPCR = {0x51 | mode << 2 | is_lsb_first << 5}; SPDR = 0xc5", board
    )
    edges = changes(chip, f"{sck} {mosi}", 2000)
    clock = [edge for edge in edges if edge.pin.name == sck][-16:]
    assert {after.cycle - edge.cycle for edge, after in pairwise(clock)} == {8}
    assert clock[-1].drive == mode >> 1
    # The data must be steady from before each sampling edge until after it.
    for offset in (-7, 7):
        bits = "".join(str(level_at(edges, mosi, edge.cycle + offset)) for edge in clock[mode & 1 :: 2])
        assert bits == ("10100011" if is_lsb_first else "11000101")


def test_spi_samples_miso_and_flags_a_collision():
    chip = running(
        "DDRB = 0x2c; SPCR = 0x53; SPDR = 0; SPDR = 0; while (SPSR < 128); say(SPSR); say(SPDR); say(SPSR)"
    )
    hold(chip, 1, D12=HIGH)
    while chip.pad(chip.board.pin("D13")).drive != HIGH:
        chip.run(20)
    hold(chip, 2 * 128, D12=HIGH)
    hold(chip, D12=LOW)
    assert words(chip) == [0xC0, 0b11100000, 0]


def test_spi_becomes_a_target_when_it_is_selected():
    body = (
        "DDRB = 0x10; SPCR = 0x50; while (SPSR < 128); SPDR = 0x96; while (SPSR < 128); say(SPDR); say(SPCR)"
    )
    chip, answer = running(body), ""
    hold(chip, 1000, D10=HIGH, D13=LOW)
    hold(chip, D10=LOW)
    for bit in "01001101":
        hold(chip, D11=int(bit), D13=LOW)
        answer += str(chip.pad(chip.board.pin("D12")).drive)
        hold(chip, D13=HIGH)
    hold(chip, D13=LOW)
    hold(chip, D10=HIGH)
    assert (answer, words(chip)) == ("10010110", [0x4D, 0x40])
    assert chip.pad(chip.board.pin("D12")).drive == FLOATING


WIRE = """#include <Wire.h>
void setup() { Serial.begin(115200); Wire.begin(); }
void loop() {
  if (Serial.read() < 0) return;
  Wire.beginTransmission(0x69);
  Serial.write(Wire.endTransmission());
  Wire.beginTransmission(0x68); Wire.write(5); Wire.write(0xa7);
  Serial.write(Wire.endTransmission());
  Wire.beginTransmission(0x68); Wire.write(3); Wire.endTransmission(false);
  Wire.requestFrom(0x68, 3);
  while (Wire.available()) Serial.write(Wire.read());
}
"""


@both_chips
def test_arduinos_wire_library_works_an_attached_device(sketch, board):
    chip, device = loaded(sketch(WIRE, board), board), I2cDevice(0x68, {3: [0x00, 0x81]})
    sda, scl = map(chip.board.pin, I2C_PINS[board])
    chip.run(MILLISECOND)
    assert said(chip, b"?") == b"\2\2"
    chip.attach(device, sda, scl)
    chip.record([sda, scl])
    assert said(chip, b"?") == b"\2\0\x00\x81\xa7"
    assert device.registers[5] == 0xA7
    edges = chip.changes()
    falls = [edge.cycle for edge in edges if edge.pin == scl and edge.drive == LOW]
    assert {edge.drive for edge in edges} == {LOW, FLOATING}
    assert {after - fall for fall, after in pairwise(falls[1:10])} == {160}  # That is 100 kHz.
    chip.detach_all()
    assert said(chip, b"?") == b"\2\2"


BY_HAND = """
static void wires(uint8_t sda, uint8_t scl) { DDRD = !sda << 4; DDRB = !scl; }
static uint8_t clock(uint8_t bit) {
    wires(bit, 0); wires(bit, 1);
    uint8_t seen = PIND >> 4 & 1;
    DDRB = 1;
    return seen;
}
static uint16_t swap(uint16_t out) {
    uint16_t in = 0;
    for (uint16_t mask = 256; mask; mask >>= 1) in = in << 1 | clock(!!(out & mask));
    return in;
}
"""


def test_a_program_can_work_the_wires_by_hand():
    body = "wires(0, 1); wires(0, 0); say(swap(0x143) & 1); say(swap(0x1fe) >> 1); say(swap(0x1ff) >> 1)"
    chip = running(body, top=BY_HAND)
    chip.attach(I2cDevice(0x50, {0: [0x35, 0x7E]}), chip.board.pin("D4"), chip.board.pin("D8"))
    assert words(chip) == [0, 0x35, 0x7E]


STEP = "static void step(uint8_t bits) { TWCR = 0x84 | bits; while (TWCR < 128); say(TWSR); }"


def test_the_twi_waits_for_a_held_clock_and_loses_to_a_held_data_line():
    chip = running("TWBR = 72; step(0x20); hear(); TWDR = 0xd0; step(0)", top=STEP)
    chip.attach(I2cDevice(0x68), *map(chip.board.pin, I2C_PINS["uno"]))
    assert words(chip) == [0x08]
    hold(chip, A5=LOW)
    assert words(chip, b"?") == []
    hold(chip, A5=FLOATING)
    assert words(chip) == [0x18]
    chip.reset()
    chip.run(MILLISECOND)
    hold(chip, A4=LOW)
    assert words(chip, b"?") == [0x08, 0x38]
