"""What the page shows for each row. The host evaluator works it all out here, and the page looks it up."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nnembed.core.activation import ACTIVATIONS
from nnembed.core.model import Model
from nnembed.core.problem import Bits, TruthTable, row_bits
from nnembed.views.rows import rows_to_show

MOST_UNITS = 48
_MOST_STORED = 200_000  # rows × signals: about a megabyte of page
_ALL_LISTED_UP_TO = 64
_SAMPLED = 32


@dataclass(frozen=True)
class Listed:
    """A line of the printed table."""

    number: int
    inputs: str
    sums: list[int]
    answers: str
    care: list[bool]


@dataclass(frozen=True)
class Live:
    rows: dict[int, dict[str, Any]]  # by number
    listed: list[Listed]
    row_count: int  # of the table, of which `listed` may be a sample
    has_every_row: bool  # every combination of inputs


def live_values(model: Model, table: TruthTable) -> Live:
    count, units = len(table.values), model.units[:MOST_UNITS]
    listed = rows_to_show(table, _ALL_LISTED_UP_TO)
    if (table_count := len(listed)) > _ALL_LISTED_UP_TO:
        between = np.random.default_rng(0).choice(table_count - 2, _SAMPLED - 2, False) + 1
        listed = listed[np.union1d([0, table_count - 1], between)]
    signal_count = len(model.inputs) + len(units) + len(model.outputs)
    stored = np.arange(count) if count * signal_count <= _MOST_STORED else listed

    inputs = row_bits(stored, len(model.inputs))
    sums, values = (each[:, : len(units)] for each in model.evaluate(inputs))
    firing = values >= np.array([ACTIVATIONS[unit.activation].true_from for unit in units])
    columns = {
        "input": _digits(inputs),
        "unit": _digits(firing),
        "output": _digits(model.answers(inputs)),
        "sums": sums.tolist(),
        "values": values.tolist(),
    }
    rows = {
        row: {name: column[at] for name, column in columns.items()} for at, row in enumerate(stored.tolist())
    }
    lines = [
        Listed(row, rows[row]["input"], rows[row]["sums"], rows[row]["output"], table.care[row].tolist())
        for row in listed.tolist()
    ]
    return Live(rows, lines, table_count, len(stored) == count)


def _digits(bits: Bits) -> list[str]:
    return ["".join(row) for row in np.where(bits, "1", "0").tolist()]
