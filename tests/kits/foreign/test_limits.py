"""A mark depends on the chip's time alone, and a fault in the spec is nobody's mark."""

import shutil
import time
from pathlib import Path

import pytest

import nnembed
from nnembed.kits.foreign import probe
from nnembed.marking import pool
from nnembed.marking.judging import mark_files
from nnembed.targets.avr.emulator.chip import AvrEmulator
from support.pico_programs import flash_of, started
from support.sketches import adder


def mark(image, spec="full-adder"):
    return mark_files({Path("work.elf"): image.read_bytes()}, nnembed.read(spec), Path.cwd())


GOES_OUT = adder(top="unsigned long t;", twist="if (!sum) t = millis(); if (millis() - t > 1000) sum = 0;")


def test_a_mark_is_the_same_however_fast_the_computers_clocks_run(sketch, monkeypatch):
    image = sketch(GOES_OUT)
    usual = mark(image)
    for name in ("perf_counter", "monotonic", "process_time"):
        clock = getattr(time, name)
        monkeypatch.setattr(time, name, lambda clock=clock: 1000 * clock())
    assert mark(image) == usual and usual.result == "fail"


def test_a_program_that_never_rests_is_told_what_was_cut_short(sketch, monkeypatch):
    monkeypatch.setattr(AvrEmulator, "worked_cycles", AvrEmulator.cycles)
    monkeypatch.setattr(probe, "_WAITING_BUSY_CYCLES", 5 * 16_000_000)
    right, slow = mark(sketch(adder())), mark(sketch(adder(last="delay(2000);")))
    assert right.passed and "cut short: 8 rows held for 2.5 s" in right.reason
    assert mark(sketch(GOES_OUT)).result == "fail"
    assert slow.result == "error" and "cut short, since the program never rests" in slow.reason


@pytest.mark.parametrize(("code", "is_busy"), [("adds r0, #1", True), ("nop", False), ("wfi", False)])
def test_a_pico_is_busy_while_it_counts_but_not_while_it_spins_or_sleeps(code, is_busy):
    pico = started(flash_of(f'int main(void) {{ for (;;) __asm__ volatile("{code}"); }}'))
    before = pico.worked_cycles
    pico.run(100_000)
    assert pico.worked_cycles - before == pytest.approx(100_000 * is_busy, abs=100)


@pytest.mark.slow
def test_a_program_in_the_emulator_outlasts_the_limit_for_compilers(sketch, monkeypatch):
    monkeypatch.setattr(pool, "WORK_SECONDS", 3.0)
    shutil.copy(sketch(adder(top="volatile long turns;", last="turns++;")), "busy.elf")
    assert nnembed.grade("full-adder", "busy.elf").passed


def test_a_fault_in_the_spec_stops_the_run_once():
    Path("a.toml").write_text('spec = "xor"\n[signals.a]\npin = "D99"')
    Path("one.txt").write_text("y = a ^ b")
    with pytest.raises(nnembed.InputError, match=r"a\.toml: the Arduino Uno has no digital pin 'D99'"):
        nnembed.grade("a.toml", "one.txt")

    Path("two.hex").write_text(":02000000FFCF30\n:00000001FF\n")
    wide = "; ".join(f"y{at} = a ^ b" for at in range(17))
    with pytest.raises(nnembed.InputError, match="need 19 pins"):
        nnembed.grade(wide, "two.hex", board="uno")
