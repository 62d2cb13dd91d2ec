"""What `import` makes of a NIR graph, what it refuses, and what `predict` and `explain` then give."""

import json
import sys

import nir
import numpy as np
import pytest

import nnembed
from nnembed.core.neurons import NeuronState
from nnembed.core.options import Observer
from nnembed.programs.spiking.importing import agreement
from support.system import ROOT
from support.system import nnembed as command

GRAPH, ROWS = ROOT / "examples" / "swipes.nir", ROOT / "examples" / "swipes.csv"
SETTINGS = ("--dt", "1e-4", "--reset", "zero")
SWIPES = ["right", "left", "left", "right", "right", "left", "right", "left"]
SNNTORCH_TOTALS = [[4, 0], [0, 5], [0, 5], [4, 0], [4, 0], [0, 3], [5, 0], [0, 5]]


class Notes(Observer):
    def __init__(self):
        self.texts = []

    def note(self, text):
        self.texts.append(text)


def graph_of(edges, inputs=2, outputs=2, **nodes):
    ends = {"input": nir.Input(np.array([inputs])), "output": nir.Output(np.array([outputs]))}
    pairs = [pair for chain in edges for pair in zip(chain.split(), chain.split()[1:], strict=False)]
    return nir.NIRGraph(ends | nodes, pairs, type_check=False)


def counting(size=2, threshold=1.0):
    return nir.IF(np.ones(size), np.full(size, threshold))


def dense(*rows):
    return nir.Linear(np.array(rows, float))


def convert(graph, rows=None, **options):
    rows = np.random.default_rng(0).random((3, 30, 2)) < 0.4 if rows is None else rows
    return nnembed.from_nir(graph, rows, **{"dt": 1, "reset": "zero"} | options)


@pytest.fixture(scope="module")
def swipes():
    return nnembed.from_nir(GRAPH, ROWS, dt=1e-4, reset="zero", classes=["right", "left"], label="swipe")


def test_the_example_gives_the_totals_that_snntorch_gave(swipes):
    takes = nnembed.read(swipes.model, test=str(ROWS)).test.takes
    assert swipes.model.totals(takes).tolist() == SNNTORCH_TOTALS
    assert [swipes.run_in_floats(take)["output"].sum(axis=0).tolist() for take in takes] == SNNTORCH_TOTALS
    assert (swipes.model.bits, swipes.model.inputs, swipes.model.take_steps) == (16, tuple("abcd"), 20)


def test_the_commands_import_predict_and_explain():
    result = command("import", GRAPH, ROWS, *SETTINGS, "--takes", "--ignore", "swipe", "-o", "model.json")
    assert "The class is the same on 8 of 8 takes" in result.stdout
    assert command("predict", "model.json", ROWS).stdout.split() == [str(int(n == "left")) for n in SWIPES]
    facts = json.loads(command("explain", "model.json", "--json", "--test", ROWS).stdout)
    assert [take["totals"] for take in facts["takes"]] == SNNTORCH_TOTALS
    assert "effective ACs" in command("explain", "model.json", "--plot", "raster.svg").stdout


def test_labels_show_classes_in_the_wrong_order():
    result = command("import", GRAPH, ROWS, *SETTINGS, "--label", "swipe", "--classes", "left,right")
    assert "Accuracy: 0.0%" in result.stdout


@pytest.mark.parametrize(
    "arguments, words",
    [
        ((), "--dt"),
        (("--dt", "1e-4"), "subtract-late"),
        (("--reset", "zero"), "--dt"),
        (("--dt", "0.005", "--reset", "zero"), "longer than the tau"),
        (("--dt", "-1", "--reset", "zero"), "above 0"),
        (("--dt", "1e-4", "--reset", "soft"), "not 'soft'"),
        ((*SETTINGS, "--label", "swipe", "--bits", "8"), "16 or 32"),
        (SETTINGS, "5 columns"),
        ((*SETTINGS, "--label", "swipe", "--classes", "a,b,c"), "2 outputs"),
        ((*SETTINGS, "--label", "swipe", "--adc-bits", "10"), "--adc-bits is not for"),
    ],
)
def test_a_missing_or_wrong_setting_is_named(arguments, words, tmp_path):
    result = command("import", GRAPH, ROWS, *arguments, "-o", "model.json")
    assert (result.exit_code, words in result.stderr) == (2, True), result.stderr
    assert not (tmp_path / "model.json").exists()


def test_a_graph_is_no_spec():
    assert "nnembed import" in command("build", GRAPH, "--board", "uno").stderr


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "nir", None)
    assert "pip install nir" in command("import", GRAPH, ROWS, *SETTINGS).stderr


def test_a_damaged_file_is_refused(tmp_path):
    (tmp_path / "cut.nir").write_bytes(GRAPH.read_bytes()[:3000])
    assert "cut.nir: is no NIR graph" in command("import", "cut.nir", ROWS, *SETTINGS).stderr


@pytest.mark.parametrize(
    "graph, words",
    [
        (graph_of(["input wait n output"], wait=nir.Delay(np.ones(2)), n=counting()), r"Delay \('wait'\)"),
        (graph_of(["input w n output"], w=dense([1, 1], [1, 1], [1, 1]), n=counting()), "needs 3 numbers"),
        (graph_of(["input w n output"], w=dense([1, np.nan], [1, 1]), n=counting()), "nan as its weight"),
        (
            graph_of(["input w n output", "w w"], w=dense([1, 0], [0, 1]), n=counting()),
            "no neuron of its own",
        ),
        (graph_of(["input n output", "m n"], n=counting(), m=counting()), "from the input to 'm'"),
        (graph_of(["input n output", "n lost"], n=counting()), "'lost', which the graph lacks"),
        (graph_of(["input n output", "input w n"], w=dense([1, 1]), n=counting()), "different numbers"),
    ],
)
def test_a_graph_that_cannot_be_run_is_refused_by_name(graph, words):
    with pytest.raises(nnembed.InputError, match=words):
        convert(graph)


def test_a_sum_just_at_the_threshold_does_not_spike():
    graph = graph_of(["input w n output"], w=dense([0.25, 0], [0, 0.5]), n=counting())
    for bits in (16, 32):
        assert convert(graph, bits=bits).model.totals([np.ones((15, 2), bool)]).tolist() == [[3, 5]]


def test_a_loop_with_two_entries_is_cut_on_its_way_back_with_a_note():
    graph = graph_of(["input z a output", "input a z"], z=counting(), a=counting())
    model = convert(graph, observer=(notes := Notes())).model
    assert [layer.name for layer in model.layers] == ["z", "a"]
    assert "The one from 'a' was taken" in notes.texts[0]


def test_no_agreement_is_claimed_for_a_graph_that_never_spikes():
    result = convert(graph_of(["input n output"], n=counting(threshold=99)))
    assert np.isnan(result.agreement) and "100" not in result.text()
    result.save("model.json")
    assert nnembed.read("model.json").model == result.model


def test_a_node_may_have_a_reset_of_its_own():
    graph, take = graph_of(["input a b output"], a=counting(), b=counting()), np.ones((8, 2), bool)
    run = convert(graph, reset="zero, b=none").model.run(take)
    assert (run["a"][:, 0].tolist(), run["b"][:, 0].tolist()) == ([0, 1] * 4, [0, 0, 0, 1, 1, 1, 1, 1])
    for wrong in ("zero,c=none", "b=none", "zero,subtract", "zero,b="):
        with pytest.raises(nnembed.InputError, match="--reset"):
            convert(graph, reset=wrong)


def test_decays_that_snntorch_learned_beyond_their_limits_stop_there():
    with np.errstate(divide="ignore"):
        tau = 1e-4 / (1 - np.array([1.2, 1, -0.3]))
    neurons = nir.LIF(tau, tau / 1e-4, np.zeros(3), np.ones(3))
    graph = graph_of(["input w n output"], 2, 3, w=dense(*[[0.4, 0]] * 3), n=neurons)
    assert convert(graph, dt=1e-4).model.totals([np.ones((9, 2), bool)]).tolist() == [[3, 3, 0]]


def test_a_step_other_than_the_exporters_is_pointed_out():
    result = command("import", GRAPH, ROWS, "--dt", "1e-5", "--reset", "zero", "--label", "swipe")
    assert "written for --dt 1e-4" in result.stderr


def test_more_bits_are_taken_where_16_agree_too_little():
    # One huge weight leaves 16 bits too coarse for the small ones that decide.
    graph = graph_of(["input w n output"], 3, w=dense([0.30, 0, -9000], [0, 0.31, -9000]), n=counting())
    rows = np.random.default_rng(0).random((5, 40, 3)) < [0.5, 0.5, 0]
    assert (convert(graph, rows).model.bits, convert(graph, rows).agreement) == (32, 1)
    with pytest.raises(nnembed.CheckError, match="Leave out --bits"):
        convert(graph, rows, bits=16)


@pytest.mark.parametrize("outputs", [1, 2])
def test_a_fault_in_the_rounding_is_caught(monkeypatch, outputs):
    graph = graph_of(
        ["input w n output"], 2, outputs, w=dense(*np.eye(2)[:outputs] * 0.6), n=counting(outputs)
    )
    assert convert(graph).agreement == 1
    sound = agreement.quantize

    def faulty(layers, *rest):
        layers["n"].weights["input"][0] *= 2
        return sound(layers, *rest)

    monkeypatch.setattr(agreement, "quantize", faulty)
    with pytest.raises(nnembed.CheckError, match="agrees with the floats on only"):
        convert(graph)


@pytest.mark.parametrize("bits", [16, 32])
def test_no_current_overflows_under_the_worst_spikes(bits):
    weights, ones = np.random.default_rng(1).normal(size=(6, 2)), np.ones(6)
    slow = nir.CubaLIF(50 * ones, 80 * ones, ones, 0 * ones, ones)
    graph = graph_of(["input w n output"], 2, 6, w=nir.Linear(weights), n=slow)
    (layer,) = convert(graph, bits=bits, min_agreement=0).model.layers
    rows, state = np.array(layer.weights["input"]), NeuronState(layer.neurons, 2)
    for _ in range(2000):
        state.step(np.array([rows.clip(0).sum(axis=0), rows.clip(None, 0).sum(axis=0)]))
        assert max(abs(state.current).max(), state.potential.max()) <= layer.neurons.most


def test_an_edited_model_that_could_overflow_is_refused(swipes, tmp_path):
    swipes.save("model.json")
    content = json.loads((tmp_path / "model.json").read_text())
    for row in content["layers"][0]["weights"]["input"]:
        row[0] = 20_000
    (tmp_path / "model.json").write_text(json.dumps(content))
    assert "could overflow" in command("predict", "model.json", ROWS).stderr


def test_a_frames_numbered_columns_are_matched_by_name():
    class Frame(np.ndarray):
        columns = ("x1", "x0")

    model = convert(graph_of(["input n output"], n=counting())).model
    assert nnembed.predict(model, np.array([[1, 0]] * 4).view(Frame)) == ["1"]


def test_level_outputs_are_pointed_out(swipes):
    assert nnembed.predict(swipes.model, np.zeros((1, 4)), observer=(notes := Notes())) == ["right"]
    assert "the best outputs were level" in notes.texts[0]
