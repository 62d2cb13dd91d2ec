"""Seeded random NIR graphs, and a plain simulator of NIR's equations that shares nothing with the import."""

from dataclasses import dataclass, field

import nir
import numpy as np

RESETS = ("zero", "zero-late", "subtract", "subtract-late", "subtract-plain")
SPIKING, INTEGRATORS = ("IF", "LIF", "CubaLIF"), ("LI", "CubaLI")
STEPS = 40


@dataclass
class Graph:
    """A flat graph. A name with a dot is written inside a nested graph, which the first part names."""

    dt: float
    reset: str
    nodes: dict = field(default_factory=dict)  # Each stands after those that it reads at the same step.
    edges: list = field(default_factory=list)
    closing: list = field(default_factory=list)  # These edges close a loop, and leave from neurons.
    takes: list = field(default_factory=list)

    def write(self, path):
        """Writes the graph with its nodes nested and its edges shuffled, and returns the path."""
        nodes, edges = {name: node for name, node in self.nodes.items() if "." not in name}, []
        for source, target in self.edges + self.closing:
            if source.split(".")[0] != target.split(".")[0]:
                edges.append((source.split(".")[0], target.split(".")[0]))
        for outer in sorted({name.split(".")[0] for name in self.nodes if "." in name}):
            cells, loop = self.nodes[f"{outer}.cells"], self.nodes[f"{outer}.loop"]
            shape = np.array(cells.r.shape)
            nodes[outer] = nir.NIRGraph(
                {"input": nir.Input(shape), "cells": cells, "loop": loop, "output": nir.Output(shape)},
                [("input", "cells"), ("cells", "loop"), ("loop", "cells"), ("cells", "output")],
            )
        order = np.random.default_rng(len(edges)).permutation(len(edges))
        nir.write(path, nir.NIRGraph(nodes, [edges[at] for at in order]))
        return path


class _Neuron:
    """One neuron, stepped by forward Euler. Its current is updated before its potential."""

    def __init__(self, node, at, dt, reset):
        names = ("r", "tau", "tau_mem", "tau_syn", "w_in", "v_leak", "v_threshold", "v_reset")
        self.p = {name: float(getattr(node, name)[at]) for name in names if hasattr(node, name)}
        self.dt, self.reset = dt, reset
        self.i, self.v = 0.0, self.p.get("v_leak", 0.0)

    def step(self, x):
        p, dt = self.p, self.dt
        threshold = p.get("v_threshold", np.inf)
        was_over = self.v > threshold
        if "tau_syn" in p:
            x = self.i = self.i + dt / p["tau_syn"] * (p["w_in"] * x - self.i)
        if "v_leak" in p:
            self.v += dt / p.get("tau", p.get("tau_mem")) * (p["v_leak"] - self.v + p["r"] * x)
        else:
            self.v += dt * p["r"] * x
        if "v_threshold" not in p:
            return self.v
        # snnTorch resets a potential that is still above its threshold at the next step.
        if was_over and self.reset in ("subtract", "subtract-late"):
            self.v -= threshold
        if was_over and self.reset == "zero-late":
            self.v = p["v_reset"]
        spike = self.v > threshold
        if self.reset == "subtract":
            self.v -= (spike - was_over) * threshold
        elif spike and self.reset == "subtract-plain":
            self.v -= threshold
        elif spike and self.reset == "zero":
            self.v = p["v_reset"]
        return float(spike)


def simulate(graph, take):
    """Returns the spikes or potentials of each node of neurons, as steps × neurons, by its name."""
    cells = {
        name: [_Neuron(node, at, graph.dt, graph.reset) for at in range(len(node.r))]
        for name, node in graph.nodes.items()
        if hasattr(node, "r")
    }
    last, steps = {name: [0.0] * len(each) for name, each in cells.items()}, []
    for row in take:
        now = {"input": [float(spike) for spike in row]}
        for name, node in graph.nodes.items():
            given = [now[source] for source, target in graph.edges if target == name]
            given += [last[source] for source, target in graph.closing if target == name]
            xs = [sum(parts) for parts in zip(*given, strict=True)]
            if name in cells:
                now[name] = [cell.step(x) for cell, x in zip(cells[name], xs, strict=True)]
            elif hasattr(node, "weight"):
                biases = getattr(node, "bias", [0.0] * len(node.weight))
                now[name] = [
                    float(bias) + sum(w * x for w, x in zip(weights, xs, strict=True))
                    for weights, bias in zip(node.weight.tolist(), biases, strict=True)
                ]
        steps.append(last := now)
    return {name: np.array([step[name] for step in steps]) for name in cells}


def _neurons(rng, kind, count, dt):
    """Draws neurons whose potential rises by about their threshold for an input of 1."""

    def draw(low, high):
        return rng.uniform(low, high, count) if varied else np.full(count, rng.uniform(low, high))

    varied, unusual = rng.random() < 0.7, rng.random() < 0.6
    tau, tau_syn, size = dt * draw(1.5, 12), dt * draw(1.2, 4), draw(0.5, 2) * rng.choice([0.02, 1, 30])
    if kind in INTEGRATORS:
        size = draw(0.1, 0.3)
    values = {"r": size * draw(0.6, 1.2) * (1 if kind == "IF" else tau) / dt}
    if kind != "IF":
        values |= {"v_leak": size * draw(-0.4, 0.4) * unusual, "tau_mem" if "Cuba" in kind else "tau": tau}
    if "Cuba" in kind:
        values |= {"tau_syn": tau_syn, "w_in": draw(0.7, 1.8) if unusual else np.ones(count)}
    if kind in SPIKING:
        values |= {"v_threshold": size, "v_reset": size * draw(-0.5, 0.5) * unusual}
    return getattr(nir, kind)(**values)


def _draw(rng, reset):
    graph = Graph(float(rng.choice([1e-4, 1e-3, 5e-3, 1.0])), reset)
    sizes = {"input": int(rng.integers(2, 10))}
    graph.nodes["input"] = nir.Input(np.array([sizes["input"]]))

    def weights(name, source, count, gain=1.0, edges=graph.edges):
        shape = (count, sizes[source])
        weight = rng.normal(0.7 * gain / shape[1], 0.7 / shape[1] ** 0.5, shape) * (rng.random(shape) < 0.9)
        bias = rng.normal(0.02, 0.05, count)
        graph.nodes[name] = nir.Affine(weight, bias) if rng.random() < 0.5 else nir.Linear(weight)
        sizes[name] = count
        edges.append((source, name))
        return name

    depth = int(rng.integers(1, 4))
    kinds = [rng.choice(SPIKING if rng.random() < 0.75 or depth == 1 else INTEGRATORS) for _ in range(depth)]
    ways = [rng.choice(["one", "chain", "none"], p=[0.6, 0.25, 0.15]) for _ in kinds]
    loops = [rng.choice(["none", "flat", "nested"]) if kind in SPIKING else "none" for kind in kinds]
    names = ["input"] + [f"n{at}.cells" if loop == "nested" else f"n{at}" for at, loop in enumerate(loops)]
    for at, way in enumerate(ways):
        sizes[names[at + 1]] = sizes[names[at]] if way == "none" else int(rng.integers(2, 11))
    for at, name in enumerate(names[1:]):
        source, count = names[at], sizes[name]
        if ways[at] == "chain":
            source = weights(f"first{at}", source, int(rng.integers(2, 7)), 1.5)
        sources = [source if ways[at] == "none" else weights(f"w{at}", source, count)]
        # This edge skips a layer. A loop that is entered at two layers has no one edge that closes it.
        if rng.random() < 0.35 and f"back{at - 1}" not in sizes:
            sources.append(weights(f"skip{at}", names[max(at - 1, 0)], count, 0.3))
        if loops[at] != "none":
            loop = f"n{at}.loop" if loops[at] == "nested" else f"loop{at}"
            sources.append(weights(loop, name, count, -0.3, graph.closing))
        if at + 1 < depth and kinds[at + 1] in SPIKING and rng.random() < 0.4:
            sources.append(weights(f"back{at}", names[at + 2], count, -0.3, graph.closing))
        graph.nodes[name] = _neurons(rng, kinds[at], count, graph.dt)
        graph.edges += [(source, name) for source in sources]
    graph.nodes["output"] = nir.Output(np.array([sizes[names[-1]]]))
    graph.edges.append((names[-1], "output"))
    graph.takes = [rng.random((STEPS, sizes["input"])) < rng.uniform(0.1, 0.6, sizes["input"]) for _ in "ab"]
    return graph


def spiking_names(graph):
    return [name for name, node in graph.nodes.items() if type(node).__name__ in SPIKING]


def random_graph(seed):
    """Returns a graph with two takes, on the first of which every spiking layer is busy but not saturated."""
    rng = np.random.default_rng(seed)
    while True:
        graph = _draw(rng, RESETS[seed % len(RESETS)])
        run = simulate(graph, graph.takes[0])
        shares = [run[name].mean() for name in spiking_names(graph)]
        if shares and all(0.05 < share < 0.7 for share in shares):
            return graph
