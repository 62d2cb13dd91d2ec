"""Reads the .truth files of the IWLS contests, which have a line of bits for each output."""

import io
from itertools import islice

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.problem import MAX_OUTPUTS, TruthTable, all_rows, check_signals, row_numbers


def read_iwls(text: str) -> TruthTable:
    """Reads the text of a .truth file as a table with the inputs x0, x1, … and the outputs y0, y1, …."""
    stripped = (line.partition("#")[0].strip() for line in io.StringIO(text))
    lines = list(islice(((number, line) for number, line in enumerate(stripped, 1) if line), MAX_OUTPUTS + 1))
    if len(lines) > MAX_OUTPUTS:
        raise InputError(f"has more outputs than the limit of {MAX_OUTPUTS}.")
    if not lines:
        raise InputError("is empty. It needs a line of 0 and 1 for each output.")
    count = (len(lines[0][1]) - 1).bit_length()
    for number, line in lines:
        if stray := line.strip("01"):
            raise InputError(f"{stray[0]!r} is not 0 or 1.", line=number)
        if len(line) != 1 << count:
            raise InputError(f"has {len(line)} values, where {count} inputs need {1 << count}.", line=number)
    inputs, outputs = tuple(f"x{at}" for at in range(count)), tuple(f"y{at}" for at in range(len(lines)))
    check_signals(inputs, outputs)
    digits = np.array([np.frombuffer(line.encode(), np.uint8) for _, line in lines]).T
    # The file starts at its highest row, and counts with x0 as the least significant bit.
    values = digits[::-1][row_numbers(all_rows(count)[:, ::-1])] == ord("1")
    return TruthTable(inputs, outputs, values, np.ones_like(values))
