"""Firmware that nnembed did not write, compiled by Arduino's own tools and judged at its pins."""

import shutil
from pathlib import Path

import pytest

import nnembed
from support.sketches import READ, SET_UP, WRITE, adder
from support.system import nnembed as command

slow = pytest.mark.slow


def verdict(image, spec="full-adder", board="uno", **options):
    (kit,) = nnembed.verify(spec, board=board, sim=True, firmware=image, **options).kits
    return kit


def wrong_rows(kit):
    return [row.row for row in kit.checks[0].wrong_rows]


SLEEP = "set_sleep_mode(SLEEP_MODE_PWR_DOWN); sleep_mode();"
RIGHT = {
    "plain": adder(),
    "slow to start and to loop": adder(
        set_up=f"delay(2000); {SET_UP}", then="delay(2000);", last="delay(300);"
    ),
    "counted delay": adder(twist="_delay_ms(200);"),
    "lamp test": adder(then="for (int i = 0; i < 9; i++) { digitalWrite(A0, i & 1); delay(200); }"),
    "asleep until a pin changes": adder(
        top="#include <avr/sleep.h>\nEMPTY_INTERRUPT(PCINT2_vect);",
        then="PCMSK2 = 0x1c; PCICR = 4;",
        last=SLEEP,
    ),
}
ALSO_RIGHT = {
    "slowest loop": adder(last="delay(2000);"),
    "printing": adder(then="Serial.begin(9600);", last='Serial.print("sum is "); Serial.println(sum);'),
    "by millis": adder(top="unsigned long t;", read=f"if (millis() - t < 200) return; t = millis(); {READ}"),
    "slow on one row": adder(twist="if (a && b && cin) delay(400);"),
    "cleared and then written": adder(
        write=f"digitalWrite(A0, 0); digitalWrite(A1, 0); {WRITE}", last="delay(1);"
    ),
    "never at rest": adder(top="volatile long turns;", last="turns++;"),
    "a display that is not there": adder(
        top="#include <Wire.h>",
        then="Wire.begin();",
        last="Wire.beginTransmission(39); Wire.endTransmission();",
    ),
}


def cases(quick, others):
    return [
        pytest.param(case, id=name, marks=[slow] * (name in others))
        for name, case in (quick | others).items()
    ]


@pytest.mark.parametrize("source", cases(RIGHT, ALSO_RIGHT))
def test_a_right_sketch_passes(sketch, source):
    kit = verdict(sketch(source))
    assert kit.passed, kit.summary
    assert [check.name for check in kit.checks] == ["pins"]


@pytest.mark.parametrize("output", ["sum", pytest.param("cout", marks=slow)])
@pytest.mark.parametrize("row", range(8))
def test_every_single_row_mutant_fails_on_that_row(sketch, row, output):
    last = "delay(100);" * (output == "cout")
    kit = verdict(sketch(adder(twist=f"if (4 * a + 2 * b + cin == {row}) {output} = !{output};", last=last)))
    assert not kit.passed and wrong_rows(kit) == [row]


SLIPS = {
    "no pull-up": (adder(then="pinMode(3, INPUT);"), "input b (D3) has no pull-up"),
    "never driven": (
        adder(set_up=SET_UP.replace("A1", "13")),
        "output cout (A1) is never driven. In a sketch, write pinMode(A1, OUTPUT). "
        "The program drives D13 instead",
    ),
    "inverted": (adder(read=READ.replace("!", "")), "every input is inverted: a pressed button reads LOW"),
    "swapped": (adder(write="digitalWrite(A1, sum); digitalWrite(A0, cout);"), "sum and cout are swapped"),
    "input driven": (adder(then="pinMode(4, OUTPUT);"), "input cin (D4) is driven"),
    "never off": (
        adder(write="digitalWrite(A0, sum); if (cout) digitalWrite(A1, 1);"),
        "output cout latches",
    ),
    # Right on every row while they count upward.
    "off only at rest": (
        adder(write="digitalWrite(A0, sum); if (cout || b == cin) digitalWrite(A1, cout);"),
        "output cout latches",
    ),
    "blinks on one row": (adder(twist="if (a && !b && cin) sum = millis() / 700 & 1;"), "output sum "),
    "endless loop": (adder(then="while (true);"), "endless loop"),
}
RARER_SLIPS = {
    "crash": (adder(twist="if (a && b) ((void (*)())0x3000)();"), "crashes or restarts"),
    "written twice": (
        adder(write="digitalWrite(A0, 0); if (sum) digitalWrite(A0, 1); digitalWrite(A1, cout);"),
        "output sum keeps changing",
    ),
    "goes out after a second": (
        adder(top="unsigned long t;", twist="if (!sum) t = millis(); if (millis() - t > 1000) sum = 0;"),
        "output sum changes by itself",
    ),
    "flashes now and then": (adder(twist="if (b && millis() % 900 > 880) cout = 1;"), "cout keeps changing"),
    "dies after a while": (adder(then="", last="while (millis() > 8000);"), "rows wrong"),
    "a time in an int": (adder(read=f"if ((int)millis() < 0) return; {READ}"), "unsigned long"),
    "never wakes": (adder(top="#include <avr/sleep.h>", last=SLEEP), "rows wrong"),
    "too slow": (adder(last="delay(20000);"), "2.5 s to answer"),
}


@pytest.mark.parametrize("case", cases(SLIPS, RARER_SLIPS))
def test_the_usual_slips_are_named(sketch, case):
    result = command("verify", "full-adder", "--board", "uno", "--sim", "--firmware", sketch(case[0]))
    assert result.exit_code == 1 and case[1] in result.stdout


def test_each_file_that_arduino_exports_is_taken(sketch):
    elf = sketch(adder())
    images = [*elf.parent.glob("sketch.ino*.hex"), Path(shutil.copy(elf, "no suffix"))]
    assert len(images) == 3 and all(verdict(image).passed for image in images)


def test_the_specs_own_wiring_and_dont_cares_count(sketch):
    Path("or.toml").write_text(
        'table = """\na,b,,y\n0,0,,0\n0,1,,1\n1,0,,1\n1,1,,x\n"""\n'
        '[signals.y]\npin = "A0"\n[signals.b]\npin = "D4"'
    )
    assert verdict(sketch(adder()), "or.toml").passed
    assert wrong_rows(verdict(sketch(adder()), "or")) == [3]


def test_one_setting_wires_every_input_and_one_every_output(sketch):
    image = sketch(
        adder(
            set_up=SET_UP.replace("_PULLUP", ""),
            read=READ.replace("!", ""),
            write="digitalWrite(A0, !sum); digitalWrite(A1, !cout);",
        )
    )
    assert verdict(image, inputs_active="high", outputs_active="low").passed
    assert "--inputs-active high" in " ".join(verdict(image).notes)
    Path("a.toml").write_text('spec = "d-flip-flop"\ninputs_active = "high"\n[signals.d]\nactive = "low"')
    signals = nnembed.read("a.toml", inputs_pull="external").signals
    assert {name: (each.active, each.pull) for name, each in signals.items()} == {
        "d": ("low", "external"),
        "clock": ("high", "external"),
    }


def test_other_firmware_may_use_the_pins_that_nnembed_keeps_free(sketch):
    pins = {"a": "D0", "b": "d13", "y": "D1"}
    Path("a.toml").write_text(
        'spec = "and"\n' + "".join(f'signals.{n}.pin = "{p}"\n' for n, p in pins.items())
    )
    source = """void setup() { pinMode(0, INPUT_PULLUP); pinMode(13, INPUT_PULLUP); pinMode(1, OUTPUT); }
    void loop() { digitalWrite(1, !digitalRead(0) && !digitalRead(13)); }"""
    assert verdict(sketch(source), "a.toml").passed
    with pytest.raises(nnembed.InputError, match="reserved"):
        nnembed.build("a.toml", board="uno")


def test_interrupts_on_two_pins(sketch):
    source = """void show() { digitalWrite(A0, digitalRead(2) != digitalRead(3)); }
    void setup() {
      pinMode(A0, OUTPUT);
      for (int pin = 2; pin <= 3; pin++) {
        pinMode(pin, INPUT_PULLUP);
        attachInterrupt(digitalPinToInterrupt(pin), show, EDGES);
      }
    }
    void loop() {}"""
    assert verdict(sketch(source.replace("EDGES", "CHANGE")), "xor").passed
    assert not verdict(sketch(source.replace("EDGES", "FALLING")), "xor").passed


@slow
def test_a_mega_and_its_interrupts(sketch):
    wires = "".join(
        f'[signals.{name}]\npin = "{pin}"\n' for name, pin in (("a", "D2"), ("b", "D21"), ("y", "A0"))
    )
    Path("xor.toml").write_text(f'spec = "xor"\n{wires}')
    source = """void show() { digitalWrite(A0, digitalRead(2) != digitalRead(21)); }
    void on(int pin) {
      pinMode(pin, INPUT_PULLUP); attachInterrupt(digitalPinToInterrupt(pin), show, CHANGE);
    }
    void setup() { pinMode(A0, OUTPUT); on(2); on(21); Serial1.begin(9600); }
    void loop() { Serial1.println("nobody is listening"); }"""
    image = sketch(source, "mega")
    assert verdict(image, "xor.toml", "mega").passed
    with pytest.raises(nnembed.InputError, match="RAM ends at 0x21ff"):
        verdict(image.with_suffix(".hex"))


def test_a_picos_image_in_each_form():
    folder = nnembed.build("xor", board="pico", engine="network").folder
    assert verdict(folder / "firmware.uf2", "xor", "pico").passed
    assert wrong_rows(verdict(folder / "firmware.elf", "or", "pico")) == [3]
    assert not verdict(folder / "firmware.uf2", "xor", "pico", faults=["stuck:a=0"]).passed


@pytest.mark.parametrize(
    ("content", "board", "cause"),
    [
        (b"", "uno", "is empty"),
        (b"void setup() {}", "uno", "Export Compiled Binary"),
        (b":02000000FFCF30\n", "uno", "cut short"),
        (b":02000000FFCF30\n:00000001FF\n", "pico", "no program at 0x10000000"),
        (b":020000041000EA\n:02000000FFCF30\n:00000001FF\n", "pico", "second-stage bootloader"),
        (b"UF2\n" + bytes(508), "uno", "UF2 file"),
        (b"\x7fELF" + bytes(60), "uno", "damaged ELF"),
    ],
)
def test_a_file_that_is_no_program_for_the_board_is_refused(content, board, cause):
    Path("a.hex").write_bytes(content)
    result = command("verify", "xor", "--board", board, "--sim", "--firmware", "a.hex")
    assert result.exit_code == 2 and cause in result.stderr and "a.hex" in result.stderr


@slow
@pytest.mark.parametrize("slip", ["", "no pull-up", "input driven", "swapped"])
def test_a_tester_board_judges_it_too(sketch, slip):
    source, words = SLIPS.get(slip, (adder(), "PASS"))
    result = command(
        "verify", "full-adder", *["--board", "uno", "--sim", "--tester", "uno", "--firmware"], sketch(source)
    )
    assert result.exit_code == bool(slip) and words in result.stdout


@slow
def test_a_tester_on_a_port_needs_no_word_from_the_kit(sketch):
    from nnembed.bench.foreign import pinout_of, start_firmware
    from nnembed.kits.tester.plan import build_tester
    from nnembed.kits.virtual.cable import Cable
    from nnembed.kits.virtual.kit import VirtualKit

    pinout = pinout_of(nnembed.read("full-adder", board="uno"))
    with (
        start_firmware(sketch(adder(twist="if (a && b && cin) sum = 0;")), pinout, ()) as kit,
        VirtualKit(build_tester(pinout.board, Path("tester"))) as tester,
    ):
        Cable(tester, kit, {wire.pin: wire.pin for wire in (*pinout.inputs, *pinout.outputs)})
        (result,) = nnembed.verify("full-adder", board="uno", tester=tester.raw_url).kits
    assert wrong_rows(result) == [7]
