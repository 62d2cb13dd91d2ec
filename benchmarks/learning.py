"""How reliably and how fast the rules learn, beside scikit-learn. Prints two Markdown tables.

python -m benchmarks.learning [SEEDS]
"""

import sys
import time
import warnings
from statistics import median

from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

import nnembed
from nnembed.core.problem import TruthTable, all_rows

SMALL = (
    "xor",
    "full-adder",
    "seven-segment",
    "seven-segment-hex",
    "parity:6",
    "parity:8",
    "adder:4",
    "mux:8",
)
LARGE = ("majority:15", "comparator:8", "parity:12", "parity:16", "adder:8")


def ours(name: str, activation: str, seeds: int) -> str:
    exact, seconds, units = 0, [], []
    for seed in range(seeds):
        start = time.process_time()
        trained = nnembed.train(name, rule="backprop", activation=activation, seed=seed)
        exact += not trained.wrong_rows
        seconds.append(time.process_time() - start)
        units.append(len(trained.model.units))
    return f"{exact}/{seeds}; {median(units):.0f}; {median(seconds):.2f}"


def theirs(table: TruthTable, seeds: int) -> str:
    cared = table.care.all(axis=1)
    inputs, targets = all_rows(len(table.inputs))[cared].astype(float), table.values[cared].squeeze()
    exact, seconds = 0, []
    for seed in range(seeds):
        start = time.process_time()
        exact += (MLPClassifier(random_state=seed).fit(inputs, targets).predict(inputs) == targets).all()
        seconds.append(time.process_time() - start)
    return f"{exact}/{seeds}; {100 + len(table.outputs)}; {median(seconds):.2f}"


def main(seeds: int) -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    print("Each cell: seeds that were exact on every row; median units; median CPU seconds.\n")
    print("| Table | tanh | sigmoid | ReLU | scikit-learn's default MLP, in floats |\n|---|---|---|---|---|")
    for name in (*SMALL, *LARGE):
        count = seeds if name in SMALL else max(seeds // 10, 1)
        cells = [ours(name, activation, count) for activation in ("tanh", "sigmoid", "relu")]
        print(f"| {name} | {' | '.join(cells)} | {theirs(nnembed.read(name).problem, count)} |", flush=True)
    print("\n| Table | Rule | Epochs | Exact | CPU seconds |\n|---|---|---|---|---|")
    for name in ("and", "majority:15", "comparator:8"):
        for rule in ("hebb", "perceptron", "delta"):
            start = time.process_time()
            trained = nnembed.train(name, rule=rule)
            cells = [name, rule, trained.runs[0].epochs, "no" if trained.wrong_rows else "yes"]
            print(f"| {' | '.join(map(str, cells))} | {time.process_time() - start:.3f} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 20)
