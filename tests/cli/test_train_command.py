import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from nnembed import TruthTable, read, train
from nnembed.learn.synth import search
from nnembed.views.command_line import arguments_text
from nnembed.views.trace import trace_text
from support.system import nnembed


def test_the_trace_is_the_table_on_paper():
    lines = [
        line.split() for line in nnembed("train", "and", "--rule", "perceptron", "--trace").stdout.split("\n")
    ]
    assert lines[1] == ["epoch", "a", "b", "t", "sum", "y", "Δw(a)", "Δw(b)", "Δbias", "w(a)", "w(b)", "bias"]
    assert lines[3] == ["start", "0", "0", "0"]
    assert list(map(int, lines[4])) == [1, 0, 0, 0, 0, 1, 0, 0, -1, 0, 0, -1]
    assert list(map(int, lines[7])) == [1, 1, 1, 1, -1, 0, 1, 1, 1, 1, 1, 0]


def test_backprops_trace_has_each_epoch():
    content = json.loads(nnembed("train", "xor", "--rule", "backprop", "--trace", "--json").stdout)
    assert [entry["epoch"] for entry in content["trace"]] == list(range(1, content["training"]["epochs"] + 1))
    assert list(content["trace"][-1]["units"]) == [unit["name"] for unit in content["units"]]
    assert "h1(bias)" in nnembed("train", "xor", "--rule", "backprop", "--hidden", "2", "--trace").stdout


@pytest.mark.parametrize("options", [[], ["--rule", "delta", "--trace"], ["--rule", "backprop", "--trace"]])
def test_the_json_reads_back_as_a_spec(options):
    printed = nnembed("train", "or", "--json", "-o", "saved.json", *options).stdout
    Path("printed.json").write_text(printed)
    assert set(json.loads(printed)) <= {"format", "inputs", "units", "outputs", "training", "trace"}
    assert read("printed.json").model == read("saved.json").model
    assert read("saved.json").model.table().values.ravel().tolist() == [False, True, True, True]


def test_a_wrong_model_prints_exits_1_and_replaces_nothing():
    nnembed("train", "xor", "-o", "model.json")
    good = Path("model.json").read_bytes()
    result = nnembed("train", "xor", "--rule", "hebb", "--trace", "-o", "model.json")
    assert result.exit_code == 1 and "Δw(a)" in result.stdout
    assert "a b = 00, 11" in result.stderr and "model.json was not written" in result.stderr
    assert Path("model.json").read_bytes() == good


def test_build_refuses_a_wrong_model():
    result = nnembed("build", "xor", "--rule", "perceptron", "--board", "uno")
    assert result.exit_code == 1 and "wrong on" in result.stderr
    assert not Path("build").exists()


def test_build_refuses_a_wrong_model_that_was_printed_to_a_file():
    Path("wrong.json").write_text(nnembed("train", "xor", "--rule", "hebb", "--json").stdout)
    assert nnembed("build", "wrong.json", "--board", "uno").exit_code != 0
    assert not Path("build").exists()


def test_a_hand_written_network_is_checked_against_its_table():
    Path("net.toml").write_text('spec = "and"\n[units.y]\nweights = { a = 1, b = 1 }\nthreshold = 1\n')
    result = nnembed("train", "net.toml")
    assert result.exit_code == 1 and "a b = 01, 10" in result.stderr
    assert json.loads(train("net.toml").json())["training"]["wrong_rows"] == {"y": [1, 2]}


def test_the_output_never_replaces_another_kind_of_file():
    Path("table.csv").write_text("a,y\n0,1\n1,0\n")
    result = nnembed("train", "table.csv", "-o", "table.csv")
    assert result.exit_code == 2 and "not a model file" in result.stderr
    assert Path("table.csv").read_text() == "a,y\n0,1\n1,0\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["and", "--trace"], "--rule hebb"),
        (["majority:15", "--rule", "hebb", "--epochs", "4", "--trace"], "limit is 100,000"),
        (["and", "--plot", "and.gif"], ".svg or .png"),
        (["and", "--picture", "network"], "--plot"),
        (["and", "--plot", "and.svg", "--picture", "error"], "--rule hebb"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(arguments, cause):
    result = nnembed("train", *arguments)
    assert (result.exit_code, result.stdout) == (2, "") and cause in result.stderr


def test_it_says_whether_the_network_is_proved_minimal():
    assert "Proved minimal" in nnembed("train", "xor").stdout
    assert json.loads(nnembed("train", "xor", "--json").stdout)["training"]["proved_minimal"] is True


@pytest.fixture
def ctrl_c(monkeypatch):
    """Interrupts the real search at its first report of progress."""
    real = search.searched

    def interrupted(table, training, progress):
        def interrupt(*state):
            progress(*state)
            raise KeyboardInterrupt

        return real(table, training, interrupt)

    monkeypatch.setattr(search, "searched", interrupted)


def test_ctrl_c_keeps_and_saves_the_best_so_far(ctrl_c):
    result = nnembed("train", "parity:8", "--effort", "high", "-o", "model.json")
    assert result.exit_code == 0 and "Ctrl-C" in result.stderr
    assert "before the search was stopped, and not proved minimal" in result.stdout
    assert (read("model.json").model.table().values == read("parity:8").problem.values).all()


def test_ctrl_c_stops_a_build_that_offered_no_such_choice(ctrl_c):
    assert nnembed("build", "parity:8", "--board", "uno").exit_code == 1
    assert not Path("build").exists()


def test_names_cannot_drive_the_terminal():
    table = read("and").problem
    trained = train(TruthTable(("a\x1b[2J", "b"), ("y\x1b[0m",), table.values, table.care), rule="hebb")
    text = trace_text(trained.learned)
    assert "\x1b" not in text and r"a\x1b[2J" in text


def test_plain_training_imports_no_plotting_and_no_progress_bar():
    script = "import sys, nnembed; nnembed.train('xor'); print({'matplotlib', 'rich'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize("source", ["y = !a & b'", 't = a ^ b  # 100% "odd"\ny = t |\n c', "xor"])
def test_a_printed_command_suits_every_shell(source):
    text = arguments_text(source, {"board": "my board.toml", "seed": None})
    assert re.fullmatch(r'(xor|"[^"!$%\n]+") --board "my board.toml" ', text)
    assert (read(shlex.split(text)[0]).problem.values == read(source).problem.values).all()
