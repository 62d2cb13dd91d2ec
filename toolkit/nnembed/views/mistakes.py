"""Names the rows that a model gets wrong."""

from collections.abc import Callable, Mapping

from nnembed.core.problem import DataSet, Integers, TruthTable
from nnembed.core.wording import counted
from nnembed.views.text import printable

_MOST_ROWS = 8
_MOST_OUTPUTS = 8
_LARGE_READING = 20  # beside the bias's constant input of 1


def row_text(row: int, input_count: int) -> str:
    return f"{row:0{input_count}b}"


def _listed(rows: Integers, spell: Callable[[int], str]) -> str:
    more = f" and {len(rows) - _MOST_ROWS:,} more" if len(rows) > _MOST_ROWS else ""
    return ", ".join(map(spell, rows[:_MOST_ROWS].tolist())) + more


def misclassified_text(data: DataSet, rows: Integers, remedies: Mapping[str, str]) -> str:
    """`remedies` has one for each unit that is wrong."""
    count = f"{counted(len(rows), 'row')} of {len(data.labels):,}"
    lines = [f"{data.label} is wrong on {count}, counting from 1: {_listed(rows + 1, str)}."]
    for remedy in dict.fromkeys(remedies.values()):
        units = [unit for unit in remedies if remedies[unit] == remedy]
        lines.append(remedy if units == [data.label] else f"{', '.join(units)}: {remedy}")
    if abs(data.readings).max() > _LARGE_READING:
        lines.append(
            "Rules learn slowly from large readings. With no --rule, a classifier scales them first."
        )
    return "\n".join(map(printable, ["the model does not match the data set.", *lines]))


def mistakes_text(table: TruthTable, wrong_rows: Mapping[str, Integers], remedies: Mapping[str, str]) -> str:
    """A line for each wrong output. Outputs with the same remedy share it."""
    by_remedy: dict[str, list[str]] = {}
    for output, rows in list(wrong_rows.items())[:_MOST_OUTPUTS]:
        listed = _listed(rows, lambda row: row_text(row, len(table.inputs)))
        line = f"{output} is wrong on {counted(len(rows), 'row')}: {' '.join(table.inputs)} = {listed}."
        by_remedy.setdefault(remedies[output], []).append(printable(line))
    lines = [line for remedy, outputs in by_remedy.items() for line in (*outputs, remedy)]
    if len(wrong_rows) > _MOST_OUTPUTS:
        lines.append(printable(f"Also wrong: {', '.join(list(wrong_rows)[_MOST_OUTPUTS:])}."))
    return "\n".join(["the model does not match the table.", *lines])
