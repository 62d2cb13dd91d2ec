"""Saves additions in a kernel by testing a lower bit of a sum in place of its sign.

If a sum lies from −2ᵏ to 2ᵏ − 1, and its constant is an odd multiple of 2ᵏ, then bit k of the sum without the
constant is set just when the whole sum is not negative. That is harder to read, so only the network engine,
where every cycle counts, does it.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from nnembed.core.model import Model
from nnembed.core.problem import all_rows
from nnembed.programs.gates.kernel import Kernel, Step


def with_firing_bits(kernel: Kernel, model: Model) -> Kernel:
    @cache
    def reach() -> dict[str, int]:
        """For each unit, the least r for which its sum lies from −r to r − 1 on every row."""
        rows = all_rows(len(model.inputs))
        sums = (model.evaluate(block)[0] for block in np.array_split(rows, len(rows) // 4096 + 1))
        farthest = np.max([np.maximum(block + 1, -block).max(axis=0) for block in sums], axis=0)
        return dict(zip((unit.name for unit in model.units), farthest, strict=True))

    done: dict[str, Step] = {}
    for step in kernel.steps:
        if step.continues:
            owed = done[step.continues].left_out
            constant = step.constant + (-owed if step.negates else owed)
            may_omit = constant % 128 and step.bits == 8 and step.activation == "step" and not step.negates
            if may_omit and reach()[step.name] <= constant & -constant:
                step = replace(step, constant=0, left_out=constant)
            else:
                step = replace(step, constant=constant)
        done[step.identifier] = step
    return replace(kernel, steps=tuple(done.values()))
