"""Imported graphs give the spikes that snnTorch and Norse themselves gave."""

import json
from pathlib import Path

import numpy as np
import pytest

import nnembed
from support.public_data import public_file
from support.spiking_graphs import RESETS
from support.system import nnembed as command

# `python -m benchmarks.spiking_agreement --record` wrote this, with snnTorch 1.0, Norse 1.1 and
# NeuroBench 2.3.
with np.load(Path(__file__).with_name("exported.npz")) as file:
    EXPORTED = dict(file)
TAKES = list(EXPORTED["takes"])
CASES = [key.removesuffix(": graph") for key in EXPORTED if key.endswith(": graph")]


def imported(case, folder, reset=None):
    (path := folder / "graph.nir").write_bytes(EXPORTED[f"{case}: graph"].tobytes())
    dt, reset = float(EXPORTED[f"{case}: dt"]), reset or str(EXPORTED[f"{case}: reset"])
    return nnembed.from_nir(path, TAKES, dt=dt, reset=reset, bits=32, min_agreement=0)


def outputs(result, run):
    return np.array([run(take)[result.model.layers[result.model.output_layer].name] for take in TAKES])


@pytest.mark.parametrize("case", CASES)
def test_an_exported_graph_gives_its_tools_outputs(case, tmp_path):
    result, recorded = imported(case, tmp_path), EXPORTED[f"{case}: outputs"]
    assert np.count_nonzero(recorded) > 40
    np.testing.assert_allclose(outputs(result, result.run_in_floats), recorded, atol=1e-5)
    integers = outputs(result, result.model.run)
    np.testing.assert_allclose(integers / integers.max(), recorded / recorded.max(), atol=1e-5)


def test_no_other_reset_gives_the_spikes_of_snntorchs_default(tmp_path):
    case = "snnTorch Synaptic, subtract, reset_delay=True"
    results = {reset: imported(case, tmp_path, reset) for reset in RESETS}
    spikes = {reset: outputs(result, result.run_in_floats) for reset, result in results.items()}
    assert [reset for reset in RESETS if np.all(spikes[reset] == EXPORTED[f"{case}: outputs"])] == [
        "subtract-late"
    ]


@pytest.mark.parametrize(
    ("name", "right"), [("noDelay_bias_zero", "zero"), ("noDelay_noBias_subtract", "subtract")]
)
def test_braille_gives_the_published_hidden_spikes_with_its_own_reset_alone(name, right):
    graph, rows = public_file(f"nir/braille_{name}.nir"), public_file("nir/braille_test_sample0.csv")
    recorded, take = (
        np.load(public_file(f"nir/snntorch_activity_{name}.npy")),
        np.loadtxt(rows, delimiter=",") > 0,
    )
    for reset in (right, "subtract-plain", "zero" if right == "subtract" else "subtract"):
        result = nnembed.from_nir(graph, rows, dt=1e-4, reset=reset, bits=32, min_agreement=0)
        for run in (result.run_in_floats, result.model.run):
            assert np.array_equal(run(take)["lif1.lif"], recorded) == (reset == right), reset


@pytest.mark.parametrize("bits", [16, 32])
def test_the_single_neuron_gives_norses_published_spikes(bits):
    given, _, spikes = np.loadtxt(public_file("nir/lif_norse.csv"), delimiter=",").T
    take = given[:, None] > 0
    result = nnembed.from_nir(public_file("nir/lif_norse.nir"), [take], dt=1e-4, reset="zero", bits=bits)
    for run in (result.run_in_floats, result.model.run):
        assert (
            np.flatnonzero(run(take)["1"]).tolist() == np.flatnonzero(spikes).tolist() == [460, 510, 710, 760]
        )


@pytest.mark.parametrize("kind", ["Leaky", "RSynaptic"])
def test_explain_counts_the_synaptic_operations_that_neurobench_counted(kind, tmp_path):
    case, rows = f"snnTorch {kind}, subtract, reset_delay=True", tmp_path / "rows.csv"
    imported(case, tmp_path).save(tmp_path / "model.json")
    rows.write_text(
        "\n\n".join("\n".join(",".join(map(str, row)) for row in take.astype(int)) for take in TAKES)
    )
    shown = command("explain", tmp_path / "model.json", "--test", rows, "--json")
    activity = json.loads(shown.stdout)["activity"]
    assert activity["effective_acs"] == EXPORTED[f"{case}: operations"]
    assert activity["effective_macs"] == 0
