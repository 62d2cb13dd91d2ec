"""Sensor files, the matching of axes, the conversion of counts, the pins, `record`, and the lab sheet."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import nnembed
from nnembed.core.board import built_in_boards, find_board
from nnembed.core.errors import CheckError, InputError
from nnembed.core.model import Signal
from nnembed.core.recordings import Recordings, Stretch
from nnembed.core.sensor import built_in_sensors, find_sensor
from nnembed.core.spec import Spec
from nnembed.core.window_features import Axis, Window
from nnembed.kits.virtual.kit import VirtualKit
from nnembed.kits.virtual.sensors import Mpu6050
from nnembed.programs.windows.axes import plan_window
from nnembed.programs.windows.channels import match_axes
from nnembed.programs.windows.sensing import plan_sensing, plan_wires
from support import bootloaders
from support.lab_pages import drawing, drawn_pins
from support.system import nnembed as run

slow = pytest.mark.slow
UNO = find_board("uno")
ACCELERATIONS = tuple(Axis(f"acc_{letter}", 0.001, unit="g", peak=1.9) for letter in "xyz")


def spec_of(sensor="mpu6050", **fields):
    return Spec("test", sensor=sensor, **fields)


def swaying(scale=1.0, gravity=1.0, unit="g"):
    """Two classes of two recordings each, at 50 Hz."""
    times = np.arange(100)[:, None] / 50
    waves = [np.sin(2 * np.pi * (2 + 5 * (at % 2)) * times + [at, 1, 2]) / 2 for at in range(4)]
    stretches = [
        Stretch(scale * (np.add(wave, (0, 0, gravity))), at % 2, at, "") for at, wave in enumerate(waves)
    ]
    return Recordings(("x", "y", "z"), "move", ("slow", "quick"), tuple(stretches), 25, 50, (unit,) * 3)


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("0x68, 0x69", "0xD0", r"<= 119 - at `\$.addresses\[0\]`"),
        ("wake_ms", "wake", "unknown field `wake`"),
        ("[2.375, 3.46]", "[4.5, 5.5]", "gives its sensor 3.3 V"),
        ("register = 0x43", "register = 0x3D", "must differ by 6"),
        ("counts = 2048", "counts = 4096", "do not fit in 16 bits"),
        ("format = 1", "format = = 1", "line 1"),
    ],
)
def test_a_faulty_sensor_file_is_named_with_its_cause(right, wrong, words):
    Path("mine.toml").write_text(built_in_sensors()["mpu6050"].read_text().replace(right, wrong))
    with pytest.raises(InputError, match=f"mine.toml.*{words}"):
        find_sensor("mine.toml")


def test_a_sensor_is_found_by_its_name_as_people_write_it():
    assert [find_sensor(name).name for name in built_in_sensors()] == ["adxl345", "lsm6ds3", "mpu6050"]
    assert find_sensor("MPU-6050").name == "mpu6050"
    with pytest.raises(InputError, match=r"unknown sensor 'mpu605'.*mpu6050"):
        find_sensor("mpu605")


@pytest.mark.parametrize(
    ("names", "unit", "found", "words"),
    [
        ("z y x", "m/s^2", "az:m/s2 ay:m/s2 ax:m/s2", ""),
        ("gyroZ accX", "rad/s,mg", "gz:rad/s ax:mg", ""),
        ("X-Axis Acceleration_y_(m/s^2) aZ", "g", "ax:g ay:g az:g", ""),
        ("x", "dps", "gx:deg/s", ""),
        ("ax gy", "g", "ax:g gy:deg/s", "gyroscope's axes to be in deg/s"),
        ("ax gy", "m/s2", "ax:m/s2 gy:rad/s", "gyroscope's axes to be in rad/s"),
        ("x1 x2 x3", "mg", "ax:mg ay:mg az:mg", "do not say which is which"),
        ("a b c d e f", "g,deg/s", "ax:g ay:g az:g gx:deg/s gy:deg/s gz:deg/s", "do not say which is which"),
        ("Linear_Acceleration_x", "g", "ax:g", "leave gravity out"),
    ],
)
def test_axes_are_matched_by_name_and_whatever_is_assumed_is_said(names, unit, found, words):
    channels, notes = match_axes([Axis(name, 1) for name in names.split()], find_sensor("mpu6050"), unit)
    assert " ".join(f"{one.meter[0]}{one.letter}:{one.unit}" for one in channels) == found
    assert words in notes[0] if words else not notes


@pytest.mark.parametrize(
    ("names", "unit", "words"),
    [
        ("x y z", None, "in what unit is 'x'"),
        ("x y z", "volts", "cannot give 'volts'"),
        ("x y heat", "g", "nothing like the axis 'heat'"),
        ("acc_x mag_x", "g", "nothing like the axis 'mag_x'"),
        ("acc_x gyro_x", "g", "nothing like the axis 'gyro_x'"),
        ("wrist_x ankle_x", "g", "would both be"),
    ],
)
def test_axes_that_the_sensor_cannot_give_are_refused(names, unit, words):
    with pytest.raises(InputError, match=words):
        match_axes([Axis(name, 1) for name in names.split()], find_sensor("adxl345"), unit)


@pytest.mark.parametrize(
    ("recordings", "words"),
    [
        (swaying(), ""),
        (swaying(1000, unit="mg"), ""),
        (swaying(gravity=0), "gravity was taken out"),
        (swaying(9.8), "their unit is not g"),
        (swaying(unit="m/s2"), "their unit is not m/s2"),
    ],
)
def test_a_wrong_unit_or_a_lack_of_gravity_is_noticed_from_the_model_alone(recordings, words):
    notes = plan_sensing(plan_window(recordings), UNO, spec_of()).notes
    assert words in notes[0] if words else not notes


def test_the_range_and_the_rate_follow_from_the_model():
    def setup(hertz, peak):
        axes = (Axis("x", 1, unit="mg", peak=peak),)
        return plan_sensing(Window(10, axes, hertz), UNO, spec_of("lsm6ds3")).setup[0x10]

    assert [setup(26, 1200), setup(27, 1900), setup(400, 50_000)] == [0x20, 0x38, 0x64]
    with pytest.raises(InputError, match="at most 833 rows a second"):
        setup(1000, 1)
    with pytest.raises(InputError, match="--sample-rate"):
        setup(None, 1)


@pytest.mark.parametrize("sensor", built_in_sensors())
@pytest.mark.parametrize("axis", [Axis("x", 2**-9, -0.3, "m/s2", 30), Axis("x", 4, 2, "mg", 900)])
def test_the_conversion_fits_32_bits_and_is_within_a_count_of_the_exact_one(sensor, axis):
    sensing = plan_sensing(Window(10, (axis,), 50), UNO, spec_of(sensor))
    ((multiplier, bias, _),), ((low, high),) = sensing.conversions, sensing.limits
    assert 2**15 * multiplier + abs(bias) < 2**31
    readings, size = np.arange(low, high + 1)[:, None], {"mg": 1000, "m/s2": Fraction("9.80665")}[axis.unit]
    counts = sensing.counts_of(readings)
    exact = Window(10, (axis,)).counts(readings * float(size) / sensing.ranges["accelerometer"].counts)
    assert np.abs(counts.astype(int) - exact).max() <= 1
    assert (sensing.as_read(counts) == counts).all()


@pytest.mark.parametrize("board", built_in_boards(), ids=lambda board: board.name)
def test_the_bus_has_the_boards_usual_pins_and_no_class_takes_them(board):
    usual = {"xiao-rp2040": "D4 D5", "feather-rp2040": "SDA SCL"}
    usual |= dict.fromkeys(("uno", "nano", "mega", "nano-rp2040"), "A4 A5")
    classes = [f"c{at}" for at in range(min(len(board.output_pool) - 2, 8))]
    wiring = plan_wires(Window(10, ACCELERATIONS, 50), classes, board, spec_of())
    pins = [wire.pin for wire in wiring.inputs]
    assert pins == usual.get(board.name, "GP4 GP5").split()
    assert len({*pins, *(wire.pin for wire in wiring.outputs)}) == 2 + len(classes)
    assert not any("level shifter" in note for note in wiring.notes)


def test_the_bus_can_be_moved_but_not_shared():
    def wiring(**pins):
        signals = {name: Signal(pin=pin) for name, pin in pins.items()}
        return plan_wires(Window(10, ACCELERATIONS, 50), "ab", find_board("mega"), spec_of(signals=signals))

    moved = wiring(SDA="d30", SCL="D2")
    assert [wire.pin for wire in (*moved.inputs, *moved.outputs)] == ["D30", "D2", "D31", "D32"]
    assert not moved.notes
    assert "level shifter" in wiring(SDA="D20", SCL="D21").notes[0]
    with pytest.raises(InputError, match="it is the sensor's SDA"):
        wiring(a="A4")
    with pytest.raises(InputError, match="each need a pin"):
        wiring(SDA="A5")


def test_each_run_of_record_is_a_take_that_train_reads_with_its_rate_and_units():
    options = {"board": "uno", "sensor": "adxl345", "count": 12}
    nnembed.record("moves.csv", "wave", rate=208, **options)
    for name in ("wave", "shake"):
        assert nnembed.record("moves.csv", name, **options).rows == 12
    found = nnembed.read("moves.csv", window=8).problem
    assert (found.hertz, found.units, found.classes) == (208, ("g",) * 3, ("shake", "wave"))
    assert [(each.group, len(each.readings)) for each in found.stretches] == [(0, 12), (1, 12), (2, 12)]

    before = Path("moves.csv").read_text()
    for changed, words in [
        ({"rate": 100}, "has 208 rows a second"),
        ({"sensor": "mpu6050"}, "has other columns"),
        ({"sensor": None}, "Name that again"),
        ({"pins": ["A0"]}, "can only move its bus"),
    ]:
        with pytest.raises(InputError, match=words):
            nnembed.record("moves.csv", "wave", **options | changed)
    assert Path("moves.csv").read_text() == before
    with pytest.raises(InputError, match="carries at most 288"):
        nnembed.record("fast.csv", "wave", board="uno", sensor="mpu6050", rate=400)


@slow
def test_record_flashes_a_kit_and_the_bus_is_guarded_as_an_input_and_as_an_output():
    with VirtualKit(UNO, bootloader=bootloaders.optiboot()) as kit:

        def record(**options):
            return nnembed.record("a.csv", "up", port=kit.url, sensor="mpu6050", count=3, **options)

        nnembed.record("light.csv", "dark", port=kit.url, pins=["A4"], count=1, flash=True)
        with pytest.raises(CheckError, match="Add --flash"):
            record()
        with pytest.raises(CheckError, match="an input would become an output: A4"):
            record(flash=True)
        with pytest.raises(CheckError, match="does not answer"):
            record(flash=True, rewired=True)
        assert not Path("a.csv").exists()
        kit.attach(Mpu6050())
        assert record().rows == 3
        assert Path("a.csv").read_text().splitlines()[-1] == "0.02,0,0,1,0,0,0,up"
        refused = run("flash", "seven-segment", "--port", kit.url)
        assert "an input would become an output: A4, A5" in refused.stdout


@pytest.mark.parametrize(
    ("board", "lines"),
    [
        ("uno", ("A4", "A5")),
        pytest.param("mega", ("D20", "D21"), marks=slow),
        pytest.param("pico", ("GP4", "GP5"), marks=slow),
    ],
)
def test_the_lab_sheet_feeds_the_sensor_from_3v3(board, lines):
    signals = {name: Signal(pin=pin) for name, pin in zip(("SDA", "SCL"), lines, strict=True)}
    spec = replace(nnembed.read(swaying(), board=board, sensor="lsm6ds3", hidden=0), signals=signals)
    (path,) = nnembed.lab(spec)
    drawn, text = drawn_pins(svg := drawing(path)), path.read_text("utf-8")
    assert (drawn["SDA"], drawn["SCL"]) == tuple({pin} for pin in lines)
    pins = set().union(*drawn.values())
    assert {"3V3", "GND"} <= pins
    assert not pins & {"5V", "VBUS"}
    assert {each.text for each in svg.iterfind(".//text[@class='value volts']")} == {"3.3 V"}
    assert "LSM6DS3" in "".join(svg.itertext())
    assert ("level shifter for I²C" in text) == (board == "mega")
