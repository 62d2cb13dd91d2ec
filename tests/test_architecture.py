"""What docs/architecture.md says of the package's shape. import-linter holds the layers themselves."""

import ast
import inspect
import os
import re
import subprocess
import sys
import tomllib
from collections import Counter

import pytest

from nnembed.core.kind import KINDS
from nnembed.core.options import DECLARED, Training, TrainingOptions
from nnembed.core.registry import InModule
from nnembed.kits.capabilities import Lessons
from support.system import ROOT, nnembed

PACKAGE = ROOT / "toolkit" / "nnembed"
PAGE_ROOTS = [ROOT / name for name in ("toolkit", "firmware_templates", "boards", "tests", "support")]


KIND_NAMES = {"gates", "machine", "classifier", "learner", "spiking"}
KINDS_OWN_TYPES = re.compile(r"TruthTable|DataSet|Machine|Classifier|SpikingModel|TablePatterns|DataPatterns")
KINDS_OWN_FIELDS = {"label", "scaling", "adc_bits", "memory", "clock", "kind"}


def questions_about_kinds(source):
    """Finds a test of a value's type, a comparison with a kind's name, and a probe for a kind's own field."""
    for node in ast.walk(ast.parse(source)):
        words = {each.value for each in ast.walk(node) if isinstance(each, ast.Constant)}
        called = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
        if (
            (called in ("isinstance", "issubclass") and KINDS_OWN_TYPES.search(ast.unparse(node.args[1])))
            or (isinstance(node, ast.MatchClass) and KINDS_OWN_TYPES.search(ast.unparse(node.cls)))
            or (isinstance(node, ast.Compare | ast.Subscript | ast.MatchValue) and words & KIND_NAMES)
            or (called in ("getattr", "hasattr") and words & KINDS_OWN_FIELDS)
        ):
            yield ast.unparse(node)


def test_only_the_kinds_and_the_readers_ask_for_a_kind():
    free = (PACKAGE / "programs", PACKAGE / "formats")
    paths = (path for path in PACKAGE.rglob("*.py") if not any(map(path.is_relative_to, free)))
    asked = [(path.name, text) for path in paths for text in questions_about_kinds(path.read_text("utf-8"))]
    assert asked == []


@pytest.mark.parametrize(
    "source",
    [
        "isinstance(spec.problem, DataSet | None)",
        "match model:\n case MachineModel(): pass",
        "identity.kind in ('gates', 'learner')",
        "KINDS['machine']",
        "getattr(model, 'label', None)",
    ],
)
def test_each_way_to_ask_for_a_kind_is_found(source):
    assert list(questions_about_kinds(source))


def test_each_training_option_has_its_type_as_an_attribute():
    for name in TrainingOptions.__annotations__:
        hint, option = DECLARED[name]
        assert Training.__annotations__[name] == (hint | None if option.default is None else hint)


def test_the_architecture_page_lists_the_layers_and_capabilities_that_there_are():
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["importlinter"][
        "contracts"
    ]
    layers = [name for layer in reversed(contracts[0]["layers"]) for name in layer.split(" | ")]
    folders, capabilities = (
        re.findall(r"^\| `(\w+)` \|", page.partition(heading)[2].partition("\n## ")[0], re.M)
        for heading in ("## Folders", "## Kinds of program")
    )
    assert folders == [name for name in layers if (PACKAGE / name).is_dir()]
    named = {
        name for kind in KINDS for name, value in vars(type(kind)).items() if isinstance(value, InModule)
    }
    assert set(capabilities) == named
    for path in re.findall(r"`((?:\w+/)+(?:\w+\.py)?)`", page):
        assert (ROOT / path).exists() or any(any(folder.rglob(path.rstrip("/"))) for folder in PAGE_ROOTS), (
            path
        )


@pytest.mark.parametrize("kind", list(KINDS.built_in()), ids=lambda kind: kind.name)
def test_each_capability_that_a_kind_names_is_the_one_that_its_attribute_asks_for(kind):
    for name, value in vars(type(kind)).items():
        if isinstance(value, InModule):
            named = getattr(kind, name)
            assert issubclass(named, Lessons) if name == "lessons" else named.attribute == name
            assert not inspect.isabstract(named)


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
        for folder in ("core", "gates", "classifier", "tester", "machine", "learner", "spiking")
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
