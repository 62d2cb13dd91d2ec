"""A table with an output next(q), for an input q, is a machine whose state is such bits."""

import re

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.machine import MAX_STATES, UNSPECIFIED, Machine, check_size
from nnembed.core.problem import TruthTable, row_bits, row_numbers


def next_name(bit: str) -> str:
    return f"next({bit})"


def bit_of(name: str, function: str) -> str | None:
    """The q of next(q), or of start(q)."""
    found = re.fullmatch(rf"(?i){function} ?\( ?(.*?) ?\)", name)
    return found[1] if found else None


def with_memory(table: TruthTable) -> TruthTable | Machine:
    """Each state bit is an output too, in the place of its next(…). It starts at its start(…), or at 0."""
    bits = {bit: at for at, name in enumerate(table.outputs) if (bit := bit_of(name, "next"))}
    starts = {bit: at for at, name in enumerate(table.outputs) if (bit := bit_of(name, "start"))}
    if not bits:
        return table
    for bit in (bit for bit in (*bits, *starts) if bit not in table.inputs or bit not in bits):
        raise InputError(f"the state bit {bit!r} needs both its present value and its {next_name(bit)}.")
    for bit in (bit for bit, at in starts.items() if len(set(table.values[:, at])) > 1):
        raise InputError(f"start({bit}) must be 0 or 1.")
    inputs = [name for name in table.inputs if name not in bits]

    # Into states × rows × outputs.
    order = [*(table.inputs.index(name) for name in (*bits, *inputs)), len(table.inputs)]
    values, care = (
        array.reshape(*[2] * len(table.inputs), -1)
        .transpose(order)
        .reshape(1 << len(bits), 1 << len(inputs), -1)
        for array in (table.values, table.care)
    )
    columns = list(bits.values())
    if (care[..., columns].any(axis=2) != care[..., columns].all(axis=2)).any():
        raise InputError("a row leaves only some bits of the next state open. Give all of them, or none.")
    successors = np.where(care[..., columns[0]], row_numbers(values[..., columns]), UNSPECIFIED)

    start = int(row_numbers([bit in starts and table.values[0, starts[bit]] for bit in bits]))
    reached = {start: 0}
    for code in (codes := [start]):
        for successor in sorted(set(successors[code].tolist()) - reached.keys() - {UNSPECIFIED}):
            reached[successor] = len(codes)
            codes.append(successor)
        if len(codes) > MAX_STATES:
            check_size(len(codes), len(inputs))
    numbers = np.full((1 << len(bits)) + 1, UNSPECIFIED)
    numbers[codes] = range(len(codes))
    present = row_bits(codes, len(bits))
    values, care = values[codes], care[codes]
    values[..., columns], care[..., columns] = present[:, None], True
    shown = [at for at in range(len(table.outputs)) if at not in starts.values()]
    return Machine(
        tuple(inputs),
        tuple(bit_of(table.outputs[at], "next") or table.outputs[at] for at in shown),
        tuple(f"{code:0{len(bits)}b}" for code in codes),
        numbers[successors[codes]],
        values[..., shown],
        care[..., shown],
        dict(zip(bits, present.T, strict=True)),
    )
