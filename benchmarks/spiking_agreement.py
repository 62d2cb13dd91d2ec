"""Whether imported networks give the spikes of the tools that wrote them, and the classes of their floats.

    python -m benchmarks.spiking_agreement [--braille FOLDER] [--record tests/programs/spiking/exported.npz]

It compares with snnTorch, Norse and NeuroBench where those are installed. FOLDER holds the Braille graphs of
the NIR paper, and their test sample. --record keeps the tools' graphs and spikes for the tests.
"""

import argparse
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import nir
import numpy as np

import nnembed

INPUTS, HIDDEN, CLASSES = 6, 10, 3
TAKES = np.random.default_rng(0).random((8, 60, INPUTS)) < 0.3
BRAILLE = {"braille_noDelay_bias_zero.nir": "zero", "braille_noDelay_noBias_subtract.nir": "subtract"}
COPIES = 200  # There are so many of each kind of disturbance.


class Exported(NamedTuple):
    """A graph as a tool wrote it, the options that it needs, and what the tool itself computed."""

    name: str
    graph: Any
    dt: float
    reset: str
    outputs: Any  # These are takes × steps × classes.
    operations: float = np.nan  # NeuroBench counted so many effective accumulations in a take.


def linear(inputs: int, outputs: int, gain: float) -> Any:
    """Returns a layer as PyTorch draws it, with its weights raised until neurons spike, and some pruned."""
    import torch

    layer = torch.nn.Linear(inputs, outputs)
    layer.weight.data = (layer.weight.data + 0.08) * gain * (torch.rand(outputs, inputs) < 0.9)
    return layer


def from_snntorch() -> Iterator[Exported]:
    import snntorch
    import torch
    from snntorch.export_nir import export_to_nir

    def network(kind: str, mechanism: str, delay: bool) -> Any:
        torch.manual_seed(1)
        layers = []
        for inputs, count in ((INPUTS, HIDDEN), (HIDDEN, CLASSES)):
            # The exporter fails unless each neuron has a number of its own.
            options = {"beta": 0.7 + torch.rand(count) / 4, "threshold": 0.8 + torch.rand(count) / 5}
            options |= {"alpha": 0.3 + torch.rand(count) / 4} if "Synaptic" in kind else {}
            options |= {"linear_features": count} if kind.startswith("R") else {}
            options |= {"reset_mechanism": mechanism, "reset_delay": delay, "output": count == CLASSES}
            layers += [linear(inputs, count, 1.2), getattr(snntorch, kind)(init_hidden=True, **options)]
        return torch.nn.Sequential(*layers)

    takes = torch.tensor(TAKES).float()
    kinds = ("Leaky", "Synaptic", "RLeaky", "RSynaptic")
    for kind, mechanism, delay in product(kinds, ("subtract", "zero"), (True, False)):
        if kind == "RSynaptic" and not delay:
            continue  # snnTorch 1.0 raises an error for this with hidden states.
        late = delay and (kind, mechanism) != ("Leaky", "zero")
        net = network(kind, mechanism, delay)
        spikes = torch.stack([net(rows)[0] for rows in takes.unbind(1)], 1).detach().numpy()
        yield Exported(
            f"snnTorch {kind}, {mechanism}, reset_delay={delay}",
            export_to_nir(network(kind, mechanism, delay), takes[0, 0]),
            1e-4,
            mechanism + "-late" * late,
            spikes,
            operations(network(kind, mechanism, delay), takes) if find_spec("neurobench") else np.nan,
        )


def operations(net: Any, takes: Any) -> float:
    """Returns NeuroBench's count of the effective synaptic operations in a take."""
    from neurobench.metrics.workload import SynapticOperations
    from neurobench.models import SNNTorchModel

    model = SNNTorchModel(net)
    model.register_hooks()
    for rows in takes.unbind(1):
        net(rows)
    return float(SynapticOperations()(model, None, (takes,))["Effective_ACs"])


def from_norse() -> Iterator[Exported]:
    import norse.torch as norse
    import torch

    def cell(kind: str, count: int) -> Any:
        # The exporter's graph cannot be written unless each neuron has a number of its own.
        ones = torch.ones(count)
        values = {} if kind == "IAF" else {"tau_mem_inv": 200 * ones, "v_leak": 0 * ones}
        values |= {} if kind == "LIBox" else {"v_th": ones}
        values |= {"tau_syn_inv": 300 * ones} if kind == "LIF" else {}
        return getattr(norse, f"{kind}Cell")(getattr(norse, f"{kind}Parameters")(**values))

    takes = torch.tensor(TAKES).float()
    # Norse 1.1 writes each time constant multiplied by its step of 1e-3, and no step at all into an IF.
    for kind, dt, gain in (("LIFBox", 1e-6, 6), ("LIBox", 1e-6, 6), ("IAF", 1.0, 1), ("LIF", 1e-6, 4)):
        torch.manual_seed(1)
        hidden = cell("LIFBox" if kind == "LIBox" else kind, HIDDEN)
        net = norse.SequentialState(
            linear(INPUTS, HIDDEN, gain), hidden, linear(HIDDEN, CLASSES, gain), cell(kind, CLASSES)
        )
        state, steps = None, []
        for rows in takes.unbind(1):
            outputs, state = net(rows, state)
            steps.append(outputs.detach().numpy())
        graph = norse.to_nir(net, takes[0, 0])
        for node in graph.nodes.values():
            if isinstance(node, nir.CubaLIF):  # Norse adds an input whole to a current, but writes w_in = 1.
                node.w_in, kind = np.asarray(node.tau_syn) / dt, "LIF, with w_in mended"
        yield Exported(f"Norse {kind}", graph, dt, "zero", np.stack(steps, 1))


def compare(case: Exported, path: Path) -> str:
    """Returns a row of the table: how many of the tool's outputs the floats and the integers miss."""
    cells = [case.name, f"{case.dt:g}", case.reset, f"{np.count_nonzero(case.outputs):,}"]
    for bits in (32, 16):
        result = nnembed.from_nir(path, list(TAKES), dt=case.dt, reset=case.reset, bits=bits, min_agreement=0)
        last = result.model.layers[result.model.output_layer]
        if bits == 32:
            floats = np.array([result.run_in_floats(take)[last.name] for take in TAKES])
            cells.append(str(np.sum(abs(floats - case.outputs) > 1e-4)))
        integers = np.array([result.model.run(take)[last.name] for take in TAKES])
        cells.append("scaled" if last.neurons.threshold is None else str(np.sum(integers != case.outputs)))
    return f"| {' | '.join(cells)} |"


def disturbed(take: Any) -> dict[str, list[Any]]:
    """Returns copies of a take, disturbed in other ways than those on which the import judges itself."""
    rng, (steps, inputs) = np.random.default_rng(1), take.shape

    def jittered() -> Any:
        copy, (times, columns) = np.zeros_like(take), np.nonzero(take)
        copy[np.clip(times + rng.integers(-4, 5, len(times)), 0, steps - 1), columns] = True
        return copy

    kinds = {
        "jitter": jittered,
        "other speed": lambda: take[
            np.linspace(0, steps - 1, int(steps * rng.uniform(0.7, 1.3))).astype(int)
        ],
        "dead inputs": lambda: take & (rng.random(inputs) < 0.7),
        "inputs out of step": lambda: np.array([np.roll(each, rng.integers(-40, 41)) for each in take.T]).T,
        "noise": lambda: take ^ (rng.random(take.shape) < 0.01),
    }
    return {name: [make() for _ in range(COPIES)] for name, make in kinds.items()}


def braille(folder: Path) -> None:
    sample = np.loadtxt(folder / "braille_test_sample0.csv", delimiter=",") > 0
    copies = disturbed(sample)
    print(f"| Graph | Bits | {' | '.join(copies)} | All |\n|---|---|{'--:|' * (len(copies) + 1)}")
    takes = [take for each in copies.values() for take in each]
    for name, reset in BRAILLE.items():
        results = {"default": nnembed.from_nir(folder / name, [sample], dt=1e-4, reset=reset)}
        for bits in (16, 32):
            options = {"dt": 1e-4, "reset": reset, "bits": bits, "min_agreement": 0}
            results[str(bits)] = nnembed.from_nir(folder / name, [sample], **options)
        classes = [results["default"].run_in_floats(take)["lif2"].sum(axis=0).argmax() for take in takes]
        for label, result in results.items():
            same = (result.model.totals(takes).argmax(axis=1) == classes).reshape(len(copies), COPIES)
            shares = " | ".join(f"{share:.1%}" for share in (*same.mean(axis=1), same.mean()))
            print(f"| {name} | {result.model.bits}{', by default' * (label == 'default')} | {shares} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--braille", type=Path, metavar="FOLDER")
    parser.add_argument("--record", type=Path, metavar="FILE")
    arguments, kept = parser.parse_args(), {"takes": TAKES}
    print("| Network | --dt | --reset | Spikes | Wrong in floats | In 32 bits | In 16 bits |")
    print("|---|--:|---|--:|--:|--:|--:|")
    for package, cases in (("snntorch", from_snntorch), ("norse", from_norse)):
        if not find_spec(package):
            print(f"| {package} is not installed |")
            continue
        for case in cases():
            with TemporaryDirectory() as folder:
                nir.write(path := Path(folder, "graph.nir"), case.graph)
                print(compare(case, path))
                fields = case._asdict() | {"graph": np.frombuffer(path.read_bytes(), np.uint8)}
            kept |= {f"{case.name}: {field}": value for field, value in fields.items() if field != "name"}
    if arguments.record:
        np.savez_compressed(arguments.record, **kept)
    if arguments.braille:
        print()
        braille(arguments.braille)


if __name__ == "__main__":
    main()
