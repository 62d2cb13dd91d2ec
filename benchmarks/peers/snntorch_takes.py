"""Runs a recurrent network in snnTorch on one thread, and prints its seconds and classes as JSON.

Its argument is a file of the numbers and takes that benchmarks/spiking.py has saved.
"""

import json
import sys
import time

import numpy as np
import snntorch
import torch

given = {name: torch.tensor(value, dtype=torch.float32) for name, value in np.load(sys.argv[1]).items()}
torch.set_num_threads(1)
rule = {"reset_mechanism": "subtract" if given["SUBTRACTS"] else "zero", "reset_delay": False}
hidden, output = (
    snntorch.Synaptic(alpha=given[f"{name}_CURRENT_KEPT"], beta=given[f"{name}_KEPT"], **rule)
    for name in ("HIDDEN", "OUTPUT")
)


@torch.inference_mode()
def classes(takes: torch.Tensor) -> list[int]:
    spikes, *state = torch.zeros(3, len(takes), len(given["HIDDEN_BIASES"]))
    totals, *last = torch.zeros(3, len(takes), len(given["OUTPUT_BIASES"]))
    for rows in takes.transpose(0, 1).contiguous():
        drive = rows @ given["INPUT_WEIGHTS"] + spikes @ given["RECURRENT_WEIGHTS"] + given["HIDDEN_BIASES"]
        spikes, *state = hidden(drive, *state)
        fired, *last = output(spikes @ given["OUTPUT_WEIGHTS"] + given["OUTPUT_BIASES"], *last)
        totals += fired
    return totals.argmax(dim=1).tolist()


def seconds(takes: torch.Tensor) -> float:
    start = time.process_time()
    classes(takes)
    return time.process_time() - start


chosen = classes(given["takes"])
if sys.argv[2:] != ["once"]:
    chosen = [chosen, [min(seconds(given["takes"][:count]) for _ in range(3)) for count in (1, None)]]
print(json.dumps(chosen))
