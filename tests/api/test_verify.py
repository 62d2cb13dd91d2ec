"""`nnembed verify` and its API, against virtual kits on real sockets."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import msgspec
import numpy as np
import pytest

import nnembed
from nnembed.core.errors import CheckError, InputError
from nnembed.formats.model_file import model_json
from nnembed.kits.pads import FLOATING, LOW
from nnembed.kits.virtual.kit import VirtualKit
from support.classifiers import linear
from support.rig import Rig, mutants
from support.system import nnembed as run


def shown_rows(text):
    return [line.split() for line in text.splitlines() if "|" in line and "expected" not in line]


def project(spec, signals):
    Path("nnembed.toml").write_text(f'spec = "{spec}"\n[signals]\n{signals}\n')


@pytest.mark.parametrize("board", ["uno", "rp2040"])
def test_the_starter_kit_passes_in_a_folder_with_a_space_and_an_umlaut(board, tmp_path, monkeypatch):
    folder = tmp_path / "Jürgen Groß"
    folder.mkdir()
    monkeypatch.chdir(folder)
    result = run("verify", "--board", board, "--sim", "--report", "kits.json")
    assert result.exit_code == 0, result.output
    assert "starter kit" in result.stderr
    assert "logic: 4 of 4 rows right" in result.stdout
    assert "pins: 4 of 4 rows right" in result.stdout
    assert f"virtual {board}" in (folder / "kits.json").read_text()


def test_a_planted_fault_is_named():
    result = run("verify", "full-adder", "--board", "uno", "--sim", "--fault", "invert:sum")
    assert result.exit_code == 1
    assert "output sum is inverted" in result.stdout


def test_each_kit_s_handshake_names_its_board_and_only_the_logic_is_claimed(built):
    with VirtualKit(built("xor")) as uno, VirtualKit(built("xor", "rp2040")) as pico:
        batch = nnembed.verify("xor", [uno.raw_url, pico.url])  # a Pico is silent unless the URL carries DTR
    assert batch.passed
    assert [(kit.board, [check.name for check in kit.checks]) for kit in batch.kits] == [
        ("uno", ["logic"]),
        ("rp2040", ["logic"]),
    ]


def test_another_function_fails_with_its_rows(built):
    with VirtualKit(built("and")) as kit:
        result = run("verify", "or", "--port", kit.raw_url)
    assert result.exit_code == 1
    assert shown_rows(result.stdout) == [
        ["1", "0", "1", "|", "1", "|", "0*"],
        ["2", "1", "0", "|", "1", "|", "0*"],
    ]


def test_one_changed_weight_fails_with_its_rows(built):
    mutant, rows = next(mutants(built("full-adder").model))
    Path("mutant.json").write_text(model_json(mutant))
    with nnembed.simulate("mutant.json", board="uno") as (kit,):
        result = run("verify", "full-adder", "--port", kit.raw_url)
    assert result.exit_code == 1
    assert [int(row[0]) for row in shown_rows(result.stdout)] == rows


@pytest.mark.parametrize(
    ("signals", "difference"),
    [
        ('b = { pin = "D7" }', "the kit has input b on D3, not on D7"),
        ('y = { active = "low" }', "the kit has output y active high, not active low"),
        ('a = { pull = "external" }', "the kit has input a with pull up, not external"),
        ("a = { debounce_ms = 5 }", "the kit debounces input a for 0 ms, not 5"),
    ],
)
def test_the_right_function_on_other_pins_fails_and_its_pins_are_left_alone(built, signals, difference):
    project("xor", signals)
    with VirtualKit(built("xor")) as kit:
        result = run("verify", "--port", kit.raw_url, "--pins")
    assert result.exit_code == 1
    assert difference in result.stdout
    assert "logic: 4 of 4 rows right" in result.stdout
    assert "pins:" not in result.stdout


def test_a_kit_of_another_shape_still_shows_what_rows_it_can(built):
    result = Rig(built("xor")).verify(built("half-adder"))
    assert [row.got for row in result.checks[0].wrong_rows] == [(0, None), (1, None), (1, None), (0, None)]
    result = Rig(built("xor")).verify(built("full-adder"))
    assert (result.passed, result.checks) == (False, ())


def test_another_build_of_the_same_function_passes_with_a_note(built):
    rig = Rig(built("full-adder", engine="network"))
    result = rig.verify(built("full-adder"), pads=rig)
    assert result.passed
    assert rig.build.manifest.build_id in result.notes[0]


def test_another_build_is_free_only_on_don_t_care_rows(built):
    Path("and.csv").write_text("a,b,y\n0,0,0\n0,1,-\n1,0,-\n1,1,1\n")
    problem = nnembed.read("and.csv", outputs=["y"]).problem
    result = Rig(built("or")).verify(built("and"), problem=problem)
    assert result.passed
    assert "2 of the don't-care" in result.notes[-1]
    assert not Rig(built("xor")).verify(built("and"), problem=problem).passed


def test_a_silent_port_fails_within_ten_seconds_while_the_rest_finish(built):
    finished = {}

    def note_order(jobs):
        finished.update(dict.fromkeys(job for job in jobs if job.finished))

    with socket.create_server(("127.0.0.1", 0)) as silent, VirtualKit(built("xor")) as kit:
        ports = [f"socket://127.0.0.1:{silent.getsockname()[1]}", kit.raw_url]
        batch = nnembed.verify("xor", ports, board="uno", progress=note_order)
    assert [result.passed for result in batch.kits] == [False, True]
    assert "no answer" in batch.kits[0].summary
    assert next(iter(finished)).device.port == kit.raw_url


def test_a_kit_that_is_pulled_out_keeps_the_rows_that_it_answered():
    (result,) = nnembed.verify("adder:4", board="uno", sim=True, faults=["unplug:70"]).kits
    assert "connection to the kit was lost" in result.problems[0]
    assert not result.passed


@pytest.mark.parametrize("board", ["uno", "rp2040"])
def test_inputs_are_pulled_and_a_debounced_one_ignores_a_bounce(board):
    project("xor", "a = { debounce_ms = 3 }")
    rig = Rig(nnembed.build(board=board))
    assert rig.verify(pads=rig).passed  # which lets each input go for a 0, and so needs its pull
    (a, b), (y,) = (
        [wire.pin for wire in side] for side in (rig.build.manifest.inputs, rig.build.manifest.outputs)
    )
    bounces = np.array([[LOW], [FLOATING]] * 4, np.int8)
    assert not rig.apply([a], bounces, [y], 0.001).any()
    assert rig.apply([b], bounces, [y], 0.001).ravel().tolist() == [1, 0] * 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("xor --board uno", "which kits?"),
        ("xor --sim", "which board?"),
        ("xor --board uno --sim --port loop://", "which kits?"),
        ("xor --port loop:// --fault mute", "--fault is for a virtual kit"),
        ("xor --board uno --sim --fault stuck:q=0", "no digital signal is named 'q'"),
        ("xor --board uno --sim --guided", "--guided is for a real kit"),
        ("xor --port loop:// --port loop://?logging=error --guided", "one kit at a time"),
        ("xor --port loop:// --tester loop://", "names the kit itself"),
        ("xor --board uno --sim --report kits.docx", "kits.docx"),
    ],
)
def test_bad_usage_exits_2_with_its_cause(arguments, cause):
    result = run("verify", *arguments.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_signal_names_cannot_drive_the_terminal(built):
    model = built("xor").model
    Path("odd.json").write_text(
        model_json(msgspec.structs.replace(model, outputs={"\x1b[2Jy": model.outputs["y"]}))
    )
    with VirtualKit(built("and")) as kit:
        (result,) = nnembed.verify("odd.json", kit.raw_url).kits
    assert json.dumps(result.outputs) == r'["\u001b[2Jy"]'
    assert "\x1b" not in str(nnembed.VerificationError(result))


def test_a_connected_kit_answers_for_itself(built):
    with VirtualKit(built("and")) as virtual, nnembed.connect("xor", port=virtual.raw_url) as kit:
        assert kit.evaluate(a=1, b=1) == kit.evaluate({"a": True}, b=1) == {"y": 1}
        assert kit.read_pins() == {"a": 0, "b": 0, "y": 0}
        with pytest.raises(CheckError, match="3 of 4 rows wrong") as failure:
            kit.verify()
        assert not kit.check()
        assert [row.row for row in failure.value.result.checks[0].wrong_rows] == [1, 2, 3]
        for values, cause in [
            ({"a": 1}, "Missing: b"),
            ({"a": 2, "b": 0}, "0 or 1"),
            ({"c": 1}, "no input 'c'"),
        ]:
            with pytest.raises(InputError, match=cause):
                kit.evaluate(values)
        with pytest.raises(InputError, match="needs a tester board"):
            kit.press(a=1)


def test_a_connected_classifier_gives_its_class():
    with nnembed.connect(linear([[1, 0], [0, 1]], [0, 0]), board="uno") as kit:
        assert [kit.evaluate(x0=x0, x1=100) for x0 in (200, 20)] == [{"kind": "c0"}, {"kind": "c1"}]
        assert kit.read_pins().keys() == {"c0", "c1"}


def test_a_served_kit_that_has_a_client_is_said_to_be_in_use(built, monkeypatch):
    monkeypatch.setattr("nnembed.kits.link.serial_port.BUSY_SECONDS", 0)
    with VirtualKit(built("xor")) as kit, nnembed.connect("xor", port=kit.raw_url):
        for result in nnembed.verify("xor", [kit.url, kit.raw_url]).kits:
            assert "other program" in result.problems[0]
            assert "Broken pipe. Check that its server" not in result.problems[0]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
@pytest.mark.parametrize("command", ["verify", "monitor"])
def test_a_closed_stdin_is_no_obstacle(command):
    line = f'"$0" -m nnembed {command} xor --board uno --sim <&-'
    done = subprocess.run(["sh", "-c", line, sys.executable], capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr) == (0, "")
