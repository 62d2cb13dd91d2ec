"""Names the rows that a model gets wrong."""

from collections.abc import Mapping

from nnembed.core.problem import Integers, TruthTable
from nnembed.views.text import counted, printable

_MOST_ROWS = 8
_MOST_OUTPUTS = 8


def row_text(row: int, input_count: int) -> str:
    return f"{row:0{input_count}b}"


def mistakes_text(table: TruthTable, wrong_rows: Mapping[str, Integers], remedies: Mapping[str, str]) -> str:
    """A line for each wrong output. Outputs with the same remedy share it."""
    by_remedy: dict[str, list[str]] = {}
    for output, rows in list(wrong_rows.items())[:_MOST_OUTPUTS]:
        listed = ", ".join(row_text(row, len(table.inputs)) for row in rows[:_MOST_ROWS])
        more = f" and {len(rows) - _MOST_ROWS:,} more" if len(rows) > _MOST_ROWS else ""
        line = f"{output} is wrong on {counted(len(rows), 'row')}: {' '.join(table.inputs)} = {listed}{more}."
        by_remedy.setdefault(remedies[output], []).append(printable(line))
    lines = [line for remedy, outputs in by_remedy.items() for line in (*outputs, remedy)]
    if len(wrong_rows) > _MOST_OUTPUTS:
        lines.append(printable(f"Also wrong: {', '.join(list(wrong_rows)[_MOST_OUTPUTS:])}."))
    return "\n".join(["the model does not match the table.", *lines])
