"""What docs/architecture.md says of the package's shape. import-linter holds the layers themselves."""

import os
import re
import subprocess
import sys
from collections import Counter

import pytest

from support.system import ROOT, nnembed

PACKAGE = ROOT / "toolkit" / "nnembed"


def test_help_loads_no_heavy_library():
    script = "import sys, nnembed.cli as c; c.main(['--help'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "jinja2", "rich", "serial", "msgspec"} & set(loaded.splitlines()[-1].split())


def test_a_class_name_means_one_thing():
    sources = (path.read_text("utf-8") for path in PACKAGE.rglob("*.py"))
    names = Counter(name for source in sources for name in re.findall(r"^class ([A-Z]\w*)", source, re.M))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_stage_asks_which_chip_it_has_and_portable_c_names_none():
    templates = ROOT / "firmware_templates" / "nnembed_templates"
    shared = [path for path in PACKAGE.rglob("*.py") if "targets" not in path.parts]
    shared += [
        path
        for folder in ("core", "gates", "classifier", "tester", "machine", "learner")
        for path in (templates / folder).iterdir()
    ]
    naming = re.compile(r"""["'](avr|rp2040|atmega\w*)["'/]|__AVR|nnembed\.targets\.""")
    assert [path.name for path in shared if naming.search(path.read_text("utf-8"))] == []


def test_the_public_functions_have_their_types(tmp_path):
    api = pytest.importorskip("mypy.api", reason="needs mypy, from the lint extra")
    (tmp_path / "user.py").write_text('import nnembed\nreveal_type(nnembed.build("xor", seed="1").image)\n')
    report = api.run(["user.py", "--cache-dir", os.devnull, "--follow-imports", "silent"])[0]
    assert re.search(r'Revealed type is "(pathlib\.)?[\w.]*Path"', report)
    assert 'Argument "seed" to "build" has incompatible type "str"' in report


def test_help_has_a_commands_own_options_first():
    text = nnembed("flash", "--help").stdout
    places = [text.index(f"\n  {option} ") for option in ("--board", "--rewired", "--outputs", "--rule")]
    assert places == sorted(places) and places[2] < text.index("\nTraining:") < places[3]
