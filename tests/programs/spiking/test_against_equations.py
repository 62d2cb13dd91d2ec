"""Seeded random graphs, imported, against a plain simulator of NIR's equations."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import nnembed
from support.spiking_graphs import INTEGRATORS, RESETS, SPIKING, random_graph, simulate, spiking_names

SEEDS = range(50)
graph_of = cache(random_graph)


def imported(graph, folder, bits=32):
    path = graph.write(folder / "graph.nir")
    return nnembed.from_nir(path, graph.takes, dt=graph.dt, reset=graph.reset, bits=bits, min_agreement=0)


def check(result, graph):
    """Demands every spike, in floats and in integers, and every potential of an integrator."""
    for take in graph.takes:
        floats, integers = result.run_in_floats(take), result.model.run(take)
        for name, expected in simulate(graph, take).items():
            np.testing.assert_allclose(floats[name], expected, atol=1e-9, err_msg=name)
            if name in spiking_names(graph):
                np.testing.assert_array_equal(integers[name], expected, err_msg=name)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_graph_follows_the_equations(seed, tmp_path):
    graph = graph_of(seed)
    result = imported(graph, tmp_path)
    check(result, graph)
    totals = [simulate(graph, take)[graph.edges[-1][0]].sum(axis=0) for take in graph.takes]
    assert result.model.choose(graph.takes).tolist() == np.argmax(totals, axis=1).tolist()


def test_the_graphs_have_every_node_and_every_way_of_joining_them():
    graphs = [graph_of(seed) for seed in SEEDS]
    kinds = {type(node).__name__ for graph in graphs for node in graph.nodes.values()}
    assert kinds == {*SPIKING, *INTEGRATORS, "Affine", "Linear", "Input", "Output"}
    names = {name for graph in graphs for name in graph.nodes}
    assert names >= {"first1", "skip2", "loop0", "n1.loop", "back0"}
    assert any(("n0", "n1") in graph.edges for graph in graphs)
    for last in (True, False):
        assert any(
            type(node).__name__ in INTEGRATORS and ((name, "output") in graph.edges) == last
            for graph in graphs
            for name, node in graph.nodes.items()
        )


def graph_with_every_number():
    return next(
        (graph, name)
        for graph in map(graph_of, SEEDS)
        for name, node in graph.nodes.items()
        if graph.reset == "zero" and type(node).__name__ == "CubaLIF" and node.v_reset.any()
    )


@pytest.mark.parametrize("field", ["r", "tau_mem", "tau_syn", "w_in", "v_leak", "v_threshold", "v_reset"])
def test_a_fault_in_any_number_of_a_neuron_is_caught(field, tmp_path):
    graph, name = graph_with_every_number()
    faulty = replace(graph.nodes[name], **{field: getattr(graph.nodes[name], field) * 0.7})
    result = imported(replace(graph, nodes=graph.nodes | {name: faulty}), tmp_path)
    with pytest.raises(AssertionError, match="Mismatched"):
        check(result, graph)


def test_the_simulator_tells_the_resets_apart():
    graph, name = graph_with_every_number()
    runs = {simulate(replace(graph, reset=reset), graph.takes[0])[name].tobytes() for reset in RESETS}
    assert len(runs) == len(RESETS)


@pytest.mark.parametrize("board", ["uno", "pico"])
@pytest.mark.parametrize("seed", [pytest.param(s, marks=[pytest.mark.slow] * (s > 1)) for s in SEEDS])
def test_a_chip_gives_every_spike_of_a_random_graph(seed, board, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bits = 16 if (seed % 2 == 0) == (board == "uno") else 32
    imported(graph_of(seed), tmp_path, bits).save("model.json")
    assert nnembed.verify("model.json", board=board, sim=True).passed
