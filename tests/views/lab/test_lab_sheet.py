import itertools
import json
import re
import shlex
from base64 import b64decode
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest

import nnembed
from support import system
from support.lab_pages import drawing, drawn_pins, pads, wires
from support.readings import refusal


def numbered(prefix, numbers):
    return " ".join(f"{prefix}{number}" for number in numbers)


# From the makers' pinout sheets, seen from above with USB at the top: the left edge, then the right.
UNO = (
    "NC IOREF RESET 3V3 5V GND GND VIN A0 A1 A2 A3 A4 A5",
    "SCL SDA AREF GND " + numbered("D", range(13, -1, -1)),
)
PICO = (
    "GP0 GP1 GND GP2 GP3 GP4 GP5 GND GP6 GP7 GP8 GP9 GND GP10 GP11 GP12 GP13 GND GP14 GP15",
    "VBUS VSYS GND 3V3_EN 3V3 ADC_VREF GP28 AGND GP27 GP26 RUN GP22 GND GP21 GP20 GP19 GP18 GND GP17 GP16",
)
PINOUTS = {
    "uno": UNO,
    "rp2040": PICO,
    "pico-w": PICO,
    "nano": (
        "D13 3V3 AREF A0 A1 A2 A3 A4 A5 A6 A7 5V RESET GND VIN",
        numbered("D", range(12, 1, -1)) + " GND RESET D0 D1",
    ),
    "mega": (
        f"{UNO[0]} {numbered('A', range(6, 16))}",
        f"{UNO[1]} {numbered('D', range(14, 22))} 5V 5V",
    ),
}


def cross(a, b, c, d):
    def turn(p, q, r):
        return ((q - p).conjugate() * (r - p)).imag

    return turn(a, b, c) * turn(a, b, d) < 0 and turn(c, d, a) * turn(c, d, b) < 0


@pytest.mark.parametrize("board", PINOUTS)
def test_the_drawing_matches_the_manifest_and_the_published_pinout(board):
    (page,) = nnembed.lab("full-adder", board=board)
    manifest = json.loads((nnembed.build("full-adder", board=board).folder / "manifest.json").read_text())
    svg = drawing(page)
    wired = {wire["name"]: {wire["pin"]} for wire in manifest["inputs"] + manifest["outputs"]}
    assert drawn_pins(svg) == wired | {"ground": {"GND"}}
    assert manifest["build_id"] in page.read_text("utf-8")

    labels = pads(svg)
    places = sorted(labels, key=lambda place: (place.imag, place.real))
    edges = min(place.real for place in places), max(place.real for place in places)
    assert (
        tuple(" ".join(labels[place] for place in places if place.real == x) for x in edges) == PINOUTS[board]
    )
    if board == "mega":
        rows = [f"GND {numbered('D', range(first, 21, -2))} 5V" for first in (52, 53)]
        assert " ".join(labels[place] for place in places[-36:]) == " ".join(rows)


def test_the_reading_of_a_drawing_notices_a_moved_wire():
    svg = drawing(nnembed.lab("not", board="uno")[0])
    lane = svg.find("g[@data-signal='a']/polyline")
    beside = next(place for place, label in pads(svg).items() if label == "D3")
    lane.set("points", f"{beside.real},{beside.imag} {lane.get('points').split(maxsplit=1)[1]}")
    assert drawn_pins(svg)["a"] == {"D3"}


def test_a_crowded_board_has_no_crossed_wires_and_stays_within_its_current():
    Path("wide.toml").write_text(
        "".join(f"[units.y{at}]\nweights = {{ x{at % 10} = 1 }}\nthreshold = 1\n" for at in range(40))
    )
    (page,) = nnembed.lab("wide.toml", board="mega")
    paths = [list(itertools.pairwise(points)) for _, points in wires(drawing(page))]
    assert len(paths) == 52
    assert cross(0, 2 + 2j, 2, 2j)
    for one, other in itertools.combinations(paths, 2):
        assert not any(cross(*a, *b) for a in one for b in other)
    assert "<td>40<td>resistor, 1.5 kΩ" in page.read_text("utf-8")


def test_parts_go_to_the_rail_that_their_settings_call_for():
    signals = '[signals]\na.active = "high"\nb.pull = "external"\nsum.active = "low"\ncarry.active = "low"'
    Path("kit.toml").write_text(f'spec = "half-adder"\nboard = "pico"\n{signals}')
    (page,) = nnembed.lab("kit.toml")
    svg = drawing(page)
    parts = {
        lane.get("data-signal"): (lane.get("data-kind"), lane.get("data-rail")) for lane, _ in wires(svg)
    }
    assert parts == {
        "a": ("button", "supply"),
        "b": ("signal", ""),
        "sum": ("led", "supply"),
        "carry": ("led", "supply"),
        None: (None, "supply"),
    }
    assert drawn_pins(svg)["supply"] == {"3V3"}


def test_a_board_file_needs_no_layout():
    Path("mine.toml").write_text(
        files("nnembed_boards").joinpath("uno.toml").read_text("utf-8").split("[layout]")[0]
    )
    (page,) = nnembed.lab("not", board="mine.toml")
    assert drawn_pins(drawing(page)) == {"a": {"D2"}, "y": {"A0"}, "ground": {"GND"}}
    assert "gives no layout" in page.read_text("utf-8")


def test_controls_are_drawn_and_every_wire_is_in_the_parts_list():
    options = {"board": "uno", "rule": "hebb", "on_chip": True}
    (page,) = nnembed.lab("xor", **options)
    svg, controls = drawing(page), nnembed.build("xor", **options).manifest.controls
    assert all(drawn_pins(svg)[wire.name] == {wire.pin} for wire in controls)
    to_the_rail = sum(bool(lane.get("data-signal")) for lane, _ in wires(svg))
    assert f"<td>{len(wires(svg)) + to_the_rail}<td>jumper wire" in page.read_text("utf-8")


def test_commands_name_files_without_the_teachers_folders(tmp_path):
    (tmp_path / "or.csv").write_text("door_sensor_front,door_sensor_back,y\n0,0,0\n0,1,1\n1,0,1\n1,1,1\n")
    (tmp_path / "mine.toml").write_text(files("nnembed_boards").joinpath("uno.toml").read_text("utf-8"))
    (page,) = nnembed.lab(tmp_path / "or.csv", board=str(tmp_path / "mine.toml"))
    assert "nnembed flash or.csv --board mine.toml --all" in page.read_text("utf-8")
    assert tmp_path.name not in page.read_text("utf-8")
    assert len({text.text for text in drawing(page).iterfind(".//text[@class='name']")}) == 3


def test_a_picos_page_offers_its_image():
    text = nnembed.lab("xor", board="pico")[0].read_text("utf-8")
    assert (
        b64decode(re.search(r"octet-stream;base64,([^\"]*)", text)[1])
        == nnembed.build("xor", board="pico").image_bytes
    )


def test_the_page_is_repeatable_and_its_first_command_passes():
    first = nnembed.lab(board="uno")[0].read_text("utf-8")
    assert nnembed.lab(board="uno")[0].read_text("utf-8") == first
    assert [path.name for path in Path().iterdir() if "home" not in path.name] == ["lab.html"]
    assert system.nnembed(*shlex.split(re.search("<pre><code>nnembed (.*?)<", first)[1])).exit_code == 0


def test_a_data_set_gets_sensors_and_a_summary():
    readings = np.random.default_rng(0).integers(0, 1024, (60, 2))
    Path("d.csv").write_text(
        "p,q,kind\n" + "".join(f"{p},{q},{'up' if p > q else 'down'}\n" for p, q in readings)
    )
    (page,) = nnembed.lab("d.csv", label="kind", adc_bits=10, board="uno")
    assert drawn_pins(drawing(page))["q"] == {"A1"}
    assert (drawn_pins(drawing(page))["supply"], drawn_pins(drawing(page))["ground"]) == ({"5V"}, {"GND"})
    assert "Held-out accuracy" in page.read_text("utf-8")
    assert "--worksheet" in refusal(nnembed.lab, "d.csv", label="kind", board="uno", worksheet=True)


def test_nothing_is_written_over_other_files_or_for_a_wrong_model():
    Path("lab-answers.html").write_text("mine")
    assert "not a lab sheet" in refusal(nnembed.lab, "xor", board="uno", worksheet=True)
    assert "must end in .html" in refusal(nnembed.lab, "xor", board="uno", path="table.csv")
    assert system.nnembed("lab", "xor", "--rule", "hebb", "--board", "uno").exit_code == 1
    assert [path.read_text() for path in Path().glob("*.html")] == ["mine"]
