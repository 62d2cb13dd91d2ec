"""Writes what `nnembed explain` prints for a truth table, as text and as JSON."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnembed.core.model import Model
from nnembed.core.problem import Bits, Integers, TruthTable, all_rows, row_bits
from nnembed.core.wording import counted
from nnembed.learn.learning import Outcome
from nnembed.learn.one_unit.run import runs_of
from nnembed.learn.synth.proof import Proof
from nnembed.programs.gates.explanation import Verdict, Weights, verdicts
from nnembed.programs.gates.learn import table_of
from nnembed.programs.gates.views.rows import rows_to_show
from nnembed.views.capabilities import Explainer, Explanation
from nnembed.views.mistakes import row_text
from nnembed.views.model import number
from nnembed.views.text import printable, text_table
from nnembed.views.trace import plain_numbers
from nnembed.views.training import network_text, values_text

_MARGIN_NOTE = (
    "The margin is the distance from the boundary to the nearest row. At 0 a row lies on the boundary,\n"
    "where a hard limit fires; below 0 a row is on the wrong side."
)
PROOF_NOTE = (
    "The totals are equal, so under any weights the two groups' sums add up to the same number.\n"
    "Yet a unit needs each true row's sum to be above each false row's."
)
_MOST_JSON_SUMS = 2**22
_ALL_ROWS_UP_TO = 256
_SAMPLED_ROWS = 32
_UNITS_AT_ONCE = 10


@dataclass(frozen=True, eq=False)
class GateExplanation(Explanation):
    """Shows each unit's sums, and says for each output whether one unit is enough."""

    table: TruthTable
    verdicts: dict[str, Verdict]  # Each output has one.

    @property
    def separable(self) -> dict[str, bool]:
        return {output: verdict.proof is None for output, verdict in self.verdicts.items()}

    @property
    def proof(self) -> dict[str, Proof]:
        return {output: verdict.proof for output, verdict in self.verdicts.items() if verdict.proof}

    def text(self) -> str:
        parts = [network_text(self.trained), _sums_text(self.table, self.trained.model)]
        parts += (_verdict_text(self.table, verdict) for verdict in self.verdicts.values())
        if any(verdict.smallest for verdict in self.verdicts.values()):
            parts.append(_MARGIN_NOTE)
        return "\n\n".join(parts)

    def facts(self) -> dict[str, Any]:
        """Returns what `explain --json` prints of each output: separability, proof, optimality and weights.

        Each unit's sum on every row is included too, unless there are too many.
        """
        table, model = self.table, self.trained.model
        content: dict[str, Any] = {
            "format": 1,
            "inputs": table.inputs,
            "separable": self.separable,
            "proof": {output: proof._asdict() for output, proof in self.proof.items()},
            "optimal": {output: verdict.is_optimal for output, verdict in self.verdicts.items()},
        }
        for kind in ("learned", "in_model", "smallest", "smallest_bipolar"):
            found = {output: getattr(verdict, kind) for output, verdict in self.verdicts.items()}
            content[kind] = {output: _weights_json(weights) for output, weights in found.items() if weights}
        if len(table.values) * len(model.units) <= _MOST_JSON_SUMS:
            sums, _ = model.evaluate(all_rows(len(table.inputs)))
            content["sums"] = dict(zip((unit.name for unit in model.units), sums.T.tolist(), strict=True))
        return content


class GateExplainer(Explainer):
    """Explains a gate network against the spec's table or, if there is none, against its own."""

    def explain(self, outcome: Outcome) -> GateExplanation:
        table = table_of(self.spec)
        return GateExplanation(outcome, table, verdicts(table, outcome.model, runs_of(outcome.learned)))


def _sums_text(table: TruthTable, model: Model) -> str:
    """Lists each unit's sum and value on the table's rows, and the outputs that the table wants."""
    every = all_rows(len(table.inputs))
    answers = model.answers(every)
    wrong = table.wrong(answers)
    listed = rows_to_show(table, _ALL_ROWS_UP_TO)
    rows = _shown_rows(listed, wrong)
    sums, values = model.evaluate(every[rows])
    wanted = np.where(table.care[rows], table.values[rows].astype(int).astype(str), "x").astype(object)
    wanted[wrong[rows]] += " (wrong)"
    columns = [
        (unit.name, [f"{total} -> {value}" for total, value in zip(sums[:, at], values[:, at], strict=True)])
        for at, unit in enumerate(model.units)
    ]
    targets = [(f"want {name}", list(cells)) for name, cells in zip(table.outputs, wanted.T, strict=True)]
    # The wanted outputs stand beside the sums if there is room, and otherwise in tables of their own.
    parts = [columns + targets] if len(columns + targets) <= _UNITS_AT_ONCE else [targets, columns]
    groups = [part[at : at + _UNITS_AT_ONCE] for part in parts for at in range(0, len(part), _UNITS_AT_ONCE)]
    title = "Each unit's sum -> value"
    if len(rows) < len(listed):
        title += f", on {len(rows)} of {len(listed):,} rows (for the rest, use --json)"
    elif len(listed) < len(every):
        title += f", on the table's {counted(len(listed), 'row')}"
    return f"{title}:\n" + "\n\n".join(_rows_table(table, rows, group) for group in groups)


def _shown_rows(listed: Integers, wrong: Bits) -> Integers:
    """Returns all the rows of a small table, or a large one's first wrong rows and a fixed sample."""
    if len(listed) <= _ALL_ROWS_UP_TO:
        return listed
    sample = np.random.default_rng(0).choice(listed, _SAMPLED_ROWS, replace=False)
    return np.union1d(np.flatnonzero(wrong.any(axis=1))[:_SAMPLED_ROWS], sample)


def _rows_table(table: TruthTable, rows: Integers, columns: Sequence[tuple[str, list[str]]]) -> str:
    bits = row_bits(rows, len(table.inputs)).astype(int).T
    header = ["row", *table.inputs, *(name for name, _ in columns)]
    lines = zip(rows, *bits, *(cells for _, cells in columns), strict=True)
    return text_table(header, lines, right=range(len(header)))


def _verdict_text(table: TruthTable, verdict: Verdict) -> str:
    question = printable(f"Is one unit enough for {verdict.output}?")
    if verdict.proof:
        proof = _numbers_table(["", *table.inputs, "bias"], proof_lines(table, verdict.proof))
        return f"{question} No.\n{proof}\n{PROOF_NOTE}"
    rows = [
        [f"{title}, over {values_text(weights.bipolar)}", *map(number, weights.values), _margin_text(weights)]
        for title, weights in _compared_weights(verdict)
    ]
    weights_table = _numbers_table(["", *table.inputs, "bias", "margin"], rows)
    return f"{question} Yes.\nAre these weights optimal? {_optimal_text(verdict)}\n{weights_table}"


def _numbers_table(header: list[str], rows: Sequence[Sequence[object]]) -> str:
    return text_table(header, rows, right=range(1, len(header)))


def _compared_weights(verdict: Verdict) -> list[tuple[str, Weights]]:
    """Returns each set of weights to list, with its title. The model's are left out if they add nothing."""
    learned, in_model = verdict.learned, verdict.in_model
    unchanged = learned and in_model and not learned.bipolar and (learned.values == in_model.values).all()
    candidates = [
        ("learned", learned),
        ("smallest", verdict.smallest_bipolar),
        ("in the model", None if unchanged else in_model),
        ("smallest", verdict.smallest),
    ]
    return [(title, weights) for title, weights in candidates if weights]


def _optimal_text(verdict: Verdict) -> str:
    """Says whether the weights are optimal, for an output that one unit can compute."""
    if not verdict.is_right:
        return "No: they get rows wrong. The smallest that are right are below."
    if verdict.compared is None or verdict.smallest is None:
        return "The model reads other units for it. On its own it would need only these."
    size, least = number(verdict.compared.size), number(verdict.smallest.size)
    if verdict.is_optimal:
        return f"Yes: Σ|w| is {size}, and no smaller whole numbers will do."
    place = " in the model" if verdict.learned and verdict.compared is verdict.in_model else ""
    return f"No: Σ|w| is {size}{place}, where {least} will do."


def proof_lines(table: TruthTable, proof: Proof) -> list[list[object]]:
    """Lists a proof's true rows and their total, and then its false rows and theirs.

    Each line has a title, a number for each input, and the number that the bias multiplies.
    """
    lines: list[list[object]] = []
    for kind, rows in (("true", proof.true_rows), ("false", proof.false_rows)):
        for row, times in Counter(rows).items():
            label = f"{kind} row {row}, {times} times" if times > 1 else f"{kind} row {row}"
            lines.append([label, *row_text(row, len(table.inputs)), 1])
        lines.append([f"total of the {kind} rows", *row_bits(rows, len(table.inputs)).sum(axis=0), len(rows)])
    return lines


def _margin_text(weights: Weights) -> str:
    return "none" if weights.margin is None else number(round(weights.margin, 3))


def _weights_json(weights: Weights) -> dict[str, Any]:
    *values, bias = plain_numbers(weights.values)
    return {"weights": values, "bias": bias, "bipolar": weights.bipolar, "margin": weights.margin}
