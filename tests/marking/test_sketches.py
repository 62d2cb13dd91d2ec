"""Sketches compile as students lay them out, with either of Arduino's tools."""

import json
import sys
from pathlib import Path

import pytest

import nnembed
from support.class_work import hand_in, zipped
from support.sketches import adder, compiled
from support.system import need, not_on_windows, python
from support.system import nnembed as command

# Each is right only if the other file, which holds `carry`, is compiled with it.
USES_CARRY = adder(twist="cout = carry(a, b, cin);")
CARRY = "bool carry(bool a, bool b, bool c) { return a + b + c > 1; }\n"
DECLARED = "#pragma once\nbool carry(bool a, bool b, bool c);\n"


def including(header, text=USES_CARRY):
    return f"#include {header}\n{text}"


def write(folder, files):
    hand_in(folder, {name: [text] for name, text in files.items()})


def marks_of(*paths):
    need("arduino-builder", "arduino-builder")
    return nnembed.grade("full-adder", paths).submissions


@pytest.fixture(autouse=True)
def _sketchbook(monkeypatch, tmp_path):
    monkeypatch.setenv("ARDUINO_DIRECTORIES_USER", str(tmp_path / "sketchbook"))
    write("sketchbook/libraries/Carry", {"Carry.h": DECLARED, "Carry.cpp": CARRY})


LAYOUTS = {
    "sketchbook": {"work.ino": including("<Carry.h>")},
    "platformio": {
        "platformio.ini": "[env:uno]",
        "src/main.cpp": including("<Arduino.h>", including("<pins.h>")),
        "include/pins.h": '#include "../src/logic/both.h"\n#include <Sums.h>\n',
        "include/README": "This directory is for headers.",
        "src/logic/both.h": "",
        "lib/Sums/src/Sums.h": DECLARED,
        "lib/Sums/src/Sums.cpp": CARRY,
        "lib/Sums/examples/demo/demo.ino": "void setup() {}\nvoid loop() {}",
    },
    "tabs": {
        "work/work.ino": USES_CARRY,
        "work/sketch.ino": CARRY,
        "work/train.c": "int main() { return 0; }",
    },
    "text": {"work.txt": including("<arduino.h>", CARRY + USES_CARRY), "notes.txt": "It works."},
}
MORE_LAYOUTS = {
    "loop in a tab": {"w/w.ino": "void setup" + adder().partition("void loop")[0].partition("void setup")[2]}
    | {"w/z.ino": "void loop" + adder().partition("void loop")[2]},
    "own library": {"w/w.ino": including("<Own.h>"), "libraries/Own/Own.h": CARRY},
    "downloaded library": {
        "w.ino": including("<Own.h>"),
        "Own-main/library.properties": "name=Own",
        "Own-main/src/Own.h": CARRY,
        "Own-main/keywords.txt": "carry\tKEYWORD2",
    },
    "lib_deps": {
        "src/main.cpp": including("<Arduino.h>", including("<Own.h>")),
        ".pio/libdeps/uno/Own/Own.h": CARRY,
    },
    "ino in src": {"platformio.ini": "", "src/main.ino": including('"c.h"'), "include/c.h": CARRY},
    "other case": {"w.ino": including('"logic.h"'), "Logic.h": CARRY},
    "renamed": {"w.cpp": CARRY + USES_CARRY},
    "empty ino": {"w/w.ino": "", "w/main.cpp": including("<Arduino.h>", CARRY + USES_CARRY)},
    "wokwi": {
        "sketch.ino": adder(),
        "diagram.json": "{}",
        "wokwi-project.txt": "From x",
        "libraries.txt": "# A",
    },
}


@pytest.mark.parametrize("layouts", [LAYOUTS, pytest.param(MORE_LAYOUTS, marks=pytest.mark.slow)])
def test_each_layout_is_compiled_whole(layouts):
    for student, files in layouts.items():
        write(f"class/{student}", files)
    marks = marks_of("class")
    assert [mark for mark in marks if not mark] == [] and [mark.student for mark in marks] == sorted(layouts)


def test_canvass_renamed_tabs_and_the_faults_that_are_the_students_or_not():
    files = {
        "ann_1_11_work-1.ino": including('"logic.h"', "bool carry(bool a, bool b, bool c);\n" + USES_CARRY),
        "ann_1_12_logic-1.h": "bool most(int count) { return count > 1; }",
        "ann_1_13_more-1.ino": "bool carry(bool a, bool b, bool c) { return most(a + b + c); }",
        "bob_2_14_work.ino": including("<Absent.h>"),
        "cyd_3_15_work.ino": DECLARED + USES_CARRY,
        "cyd_3_16_work.ino.hex": nnembed.build("full-adder", board="uno").image.read_text(),
        "dev_4_17_work.ino": USES_CARRY,
        "dev_4_18_more.ino": "\n" + CARRY.replace("return", "retrun"),
    }
    ann, bob, cyd, dev = marks_of(zipped("submissions.zip", files))
    assert ann.passed, ann.reason
    assert bob.score is None and "Absent.h" in bob.reason
    assert cyd.score == 0 and "it has no carry()" in cyd.reason
    assert dev.score == 0 and "more.ino, line 2" in dev.reason


def test_a_sketch_that_is_named_by_its_file_takes_only_what_it_needs_from_a_shared_folder():
    files = {
        "mine.ino": including('"pins.h"'),
        "pins.h": "",
        "carry.ino": CARRY,
        "other.ino": "void loop() {}",
    }
    write("downloads", files | {"broken.cpp": "}", "spare.ino": "void spare() { nonsense }"})
    (mark,) = marks_of("downloads/mine.ino")
    assert mark.passed, mark.reason


def test_verify_takes_a_sketch():
    need("arduino-builder", "arduino-builder")
    write("work", {"work.ino": USES_CARRY, "carry.ino": CARRY})
    arguments = ("verify", "full-adder", "--board", "uno", "--sim", "--firmware", "work/work.ino")
    assert command(*arguments).exit_code == 0
    write("work", {"carry.ino": "bool carry("})
    refused = command(*arguments)
    assert refused.exit_code == 2 and "work.ino: the sketch does not compile" in refused.stderr


@pytest.mark.slow
def test_sim_and_the_fixture_take_a_project():
    need("arduino-builder", "arduino-builder")
    write("project", LAYOUTS["platformio"])
    with nnembed.simulate("full-adder", board="uno", firmware="project") as (kit,):
        assert kit.emulator.is_foreign
    write(".", {"test_own.py": FIXTURE_TEST})
    assert python("-m", "pytest", "test_own.py").returncode == 0


FIXTURE_TEST = """import pytest
@pytest.mark.nnembed("full-adder", board="uno", firmware="project/src/main.cpp")
def test_it(kit):
    assert kit.verify()
"""

# This stand-in answers as arduino-cli's `compile --json` does, with the reply that a test has stored.
STAND_IN = """#!{python}
import json, pathlib, shutil, sys
here, arguments = pathlib.Path(__file__).parent, sys.argv[1:]
assert arguments[:2] == ["compile", "--json"] and "--build-path" not in arguments, arguments
reply = json.loads((here / "reply.json").read_text())
if reply["success"]:
    out = pathlib.Path(arguments[arguments.index("--output-dir") + 1])
    shutil.copy(here / "image.elf", out / (pathlib.Path(arguments[-1]).name + ".elf"))
print(json.dumps(dict(compiler_out="", compiler_err="", upload_result=dict()) | reply))
sys.exit(not reply["success"])
"""
CORE = {"builder_result": {"board_platform": {"id": "arduino:avr", "version": "1.8.6"}}}
LINK_ERROR = "main.cpp:46: undefined reference to `loop'\ncollect2: error: ld returned 1 exit status\n"


@not_on_windows("runs a script as a program")
def test_arduino_cli_is_understood_by_its_json_in_any_language(monkeypatch, tmp_path):
    write("tools", {"arduino-cli": STAND_IN.format(python=sys.executable)})
    Path("tools/arduino-cli").chmod(0o755)
    image = compiled(adder(), tmp_path)
    write("class/work", {"work.ino": adder(), "work.ino.hex": image.with_suffix(".hex").read_text()})
    image.rename("tools/image.elf")
    monkeypatch.setenv("PATH", str(tmp_path / "tools"))

    def mark_after(**reply):
        Path("tools/reply.json").write_text(json.dumps(reply))
        return nnembed.grade("full-adder", "class").submissions[0]

    built = mark_after(success=True, **CORE)
    assert built.passed and "export" not in built.reason
    unlinked = mark_after(success=False, compiler_err=LINK_ERROR, error="Fehler beim Build: platform", **CORE)
    assert unlinked.score == 0 and "it has no loop()" in unlinked.reason
    coreless = mark_after(success=False, builder_result=None, error="Plattform 'arduino:avr' nicht gefunden")
    assert coreless.passed and "its export work.ino.hex was marked" in coreless.reason
    unexplained = mark_after(success=False, error="fork/exec avr-g++: no such file or directory", **CORE)
    assert (unexplained.result, unexplained.score) == ("error", None)
