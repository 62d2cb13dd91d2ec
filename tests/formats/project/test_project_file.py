import re

import pytest

import nnembed
from nnembed.core.model import Signal
from nnembed.core.options import Training
from support import system
from support.readings import columns, read_saved, refusal

XOR_UNITS = """
[units.p]
weights = { b = -1, a = 1 }
threshold = 1
[units.q]
weights = { a = -1, b = 1 }
threshold = 1
[units.either]
weights = { p = 1, q = 1 }
threshold = 1
"""


@pytest.fixture
def project(tmp_path):
    return lambda text, **options: read_saved(tmp_path, "nnembed.toml", text, **options)


def test_files_are_found_beside_the_project_and_options_override_it(project, tmp_path):
    (tmp_path / "t.csv").write_text("a,b,y\nH,H,H\n")
    text = """
        spec = "t.csv"
        outputs = ["y"]
        missing = "zero"
        board = "mine.toml"
        rule = "delta"
        rate = 0.5
        [signals.a]
        pin = "D7"
        debounce_ms = 5
    """
    spec = project(text, rule="perceptron")
    assert columns(spec) == {"y": "0001"}
    assert (spec.training.rule, spec.training.rate) == ("perceptron", 0.5)
    assert spec.board == str(tmp_path / "mine.toml")
    assert spec.signals["a"] == Signal(pin="D7", active="high", debounce_ms=5)
    assert columns(project(text, missing="dont-care")) == {"y": "xxx1"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "does not say what to learn"),
        ("format = 2\nnew = 1", "line 1: this nnembed reads format = 1"),
        (r'spec = "C:\Users\t.csv"', "In a path, write /"),
        ("spec = xor", "line 1: is not valid TOML"),
        ('spec = "xor"\n# rul = 1\nrul = "hebb"', "line 3: unknown key 'rul'. Did you mean rule?"),
        ('spec = "xor"\nepochs = "9"', "line 2: epochs must be a whole number"),
        ('spec = "xor"\ntable = "a | y"', "Keep one"),
        ('spec = "nnembed.toml"', "cannot be another project file"),
        ('\nspec = """\ny = a\nz = a &\n"""', "line 4: syntax error at column 8"),
        ('\ntable = """\na | y\n0 | 1\n1 | 2\n"""', "line 5: column 'y' holds '2'"),
        ('\ntable = """\na | y\n- | 1\n1 | 0\n"""', "line 4 makes y 1 and line 5 makes it 0"),
        ('spec = "xor"\n[signals.c]', "line 2: there is no input or output 'c'"),
        ('spec = "xor"\n[signals.a]\npull = "up"\n[signals.b]\npull = "upp"', "line 5: pull cannot be 'upp'"),
        ('spec = "xor"\n[signals.a]\npin = 2', 'such as "D2"'),
        ('spec = "xor"\n[signals]\na = "D2"', "line 3: a must be a section"),
        ('spec = "xor"\n[signals.a]\nboard = "uno"', "line 3: board has ended up in [signals.a]"),
        ("[units.y]\nweights = { a = 1 }", "line 1: unit 'y' needs weights, and either"),
        ("[units.y]\nweights = { a = nan }\nbias = 0", "line 2: the weight of 'a' must be a number"),
        ("[units.y]\nweights = { a = 1, y = 1 }\nbias = 0", "line 2: 'y' is no input, and no unit above"),
        ("[units.y]\nweights = { a = 1e30 }\nbias = 0", "32 bits"),
        ('spec = "half-adder"' + XOR_UNITS, "no unit gives the output 'sum'"),
        ('rule = "hebb"' + XOR_UNITS, "line 1: "),
    ],
)
def test_mistakes_name_their_line(project, text, message):
    assert message in refusal(project, text)


def test_a_network_by_hand_takes_its_signals_from_the_table(project):
    alone, checked = project(XOR_UNITS), project('spec = "xor"' + XOR_UNITS)
    assert (alone.model.inputs, columns(alone)) == (("b", "a"), {"either": "0110"})
    assert (checked.model.inputs, checked.model.outputs) == (("a", "b"), {"y": "either"})
    assert nnembed.train(checked).checked_model() == checked.model
    with pytest.raises(nnembed.CheckError):
        nnembed.train(project('spec = "or"' + XOR_UNITS)).checked_model()


@pytest.mark.parametrize(
    ("unit", "weights", "bias", "rows"),
    [
        ("weights = { a = 2, b = 2 }\nthreshold = 4", [2, 2], -4, "0001"),
        ('weights = { a = 1 }\nthreshold = 0\nfires = "at-or-below"', [-1], 0, "10"),
        ("weights = { a = 0.1, b = 0.7 }\nthreshold = 0.8", [1, 7], -8, "0001"),  # in floats, 0.1 + 0.7 < 0.8
        ('weights = { a = "1/3", b = 0.5 }\nbias = -0.5', [2, 3], -3, "0101"),
        ('weights = { a = 1, b = -1 }\nbias = 0\nactivation = "signum"', [1, -1], 0, "0010"),
    ],
)
def test_weights_become_whole_exactly(project, unit, weights, bias, rows):
    spec = project(f"[units.y]\n{unit}")
    (made,) = spec.model.units
    assert (list(made.weights.values()), made.bias, columns(spec)) == (weights, bias, {"y": rows})


@pytest.mark.parametrize(
    ("activation", "weight", "threshold", "rows"),
    [
        ("linear", 0.5, 1, "0001"),
        ("relu", 0.25, 0.25, "0111"),
        ("sigmoid", 1, 0.8, "0001"),
        ("tanh", 1, 0.7, "0111"),
    ],
)
def test_later_units_read_real_values(project, activation, weight, threshold, rows):
    hidden = f'[units.h]\nweights = {{ a = {weight}, b = {weight} }}\nbias = 0\nactivation = "{activation}"'
    assert columns(project(f"{hidden}\n[units.y]\nweights = {{ h = 1 }}\nthreshold = {threshold}")) == {
        "y": rows
    }


def test_a_network_that_integers_would_change_is_refused(project):
    hidden = '[units.h]\nweights = { a = 300 }\nbias = 0\nactivation = "relu"\n'
    assert "y would change on row 1" in refusal(
        project, hidden + "[units.y]\nweights = { h = 1 }\nbias = -280"
    )


def test_init_writes_the_starter_kit_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert system.nnembed("init", "kit").exit_code == 0
    path = tmp_path / "kit/nnembed.toml"
    assert columns(nnembed.read(path)) == columns(nnembed.read())

    edited = re.sub(r"(?s)# (\[signals.*)", lambda found: found[1].replace("\n# ", "\n"), path.read_text())
    path.write_text(edited)
    assert nnembed.read(path).signals == {"a": Signal("D7", "low", "up", 10)}
    assert system.nnembed("init", "kit").exit_code == 2
    assert path.read_text() == edited


def test_another_rule_sets_aside_the_settings_of_the_files_own(project):
    text = 'spec = "xor"\nrule = "backprop"\nhidden = 3\nrate = 0.1'
    assert project(text).training.hidden == (3,)
    assert project(text, rule="delta").training == Training(rule="delta", rate=0.1)
    assert nnembed.train(project(text, rule="exact")).learned.proved_minimal


def test_outputs_on_the_command_line_override_those_of_a_network_by_hand(project):
    carry = "[units.carry]\nweights = { a = 1, b = 1 }\nthreshold = 2\n"
    total = "[units.sum]\nweights = { a = 1, b = 1, carry = -2 }\nthreshold = 1\n"
    for top in ('spec = "half-adder"\noutputs = ["sum"]\n', ""):
        model = project(top + carry + total, outputs=["Carry"]).model
        assert (model.outputs, len(model.units)) == ({"carry": "carry"}, 1)
    assert "no unit gives" in refusal(project, 'spec = "half-adder"\n' + carry, outputs=["sum"])
