"""Compares a student's written answer with the teacher's truth table."""

import numpy as np

from nnembed.core.problem import TruthTable, all_rows, row_numbers
from nnembed.core.spec import Spec
from nnembed.formats.answers import match_signals
from nnembed.formats.built_in import built_in
from nnembed.kits.pads import Levels
from nnembed.kits.result import Check, CheckName, Findings, compare_rows
from nnembed.programs.gates.learn import table_of

# Displays differ in whether these digits have these segments, which are numbered from 0 for a.
_TAILS = {(6, 0): "the top bar of 6", (7, 5): "the upper left bar of 7", (9, 3): "the bottom bar of 9"}


def compare_gates(answer: Spec, spec: Spec) -> Findings:
    """Compares the answer's function with the spec's on every specified row, and names usual mistakes.

    Signals are matched by name. An output that the answer leaves open is wrong where the spec asks for it.
    """
    wanted, given = table_of(spec), table_of(answer)
    inputs, outputs = match_signals(answer, spec)
    lines = row_numbers(all_rows(len(wanted.inputs))[:, inputs])
    got = np.ma.array(given.values[lines][:, outputs], mask=~given.care[lines][:, outputs], dtype=np.int8)
    got[~wanted.care] = wanted.values[~wanted.care]
    inverted = (got != wanted.values).filled(False) == wanted.care
    diagnoses = [
        f"output {name} is the opposite of what is asked, on every row"
        for name, is_inverted, care in zip(wanted.outputs, inverted.all(axis=0), wanted.care.T, strict=True)
        if is_inverted and care.any()
    ]
    check = check_of("logic", wanted, got)
    return Findings(check, tuple(diagnoses[:1] or other_digits(wanted, got.filled(-1))))


def check_of(name: CheckName, table: TruthTable, got: Levels, method: str = "") -> Check:
    """Compares `got`, which has the outputs on every row, with the table, and returns that as a Check.

    Rows on which every output is a don't-care are left out.
    """
    asked = np.flatnonzero(table.care.any(axis=1) | ~table.care.any())
    rows = all_rows(len(table.inputs))[asked]
    return compare_rows(name, rows, table.values[asked], got[asked], method, numbers=asked)


def other_digits(table: TruthTable, got: Levels) -> list[str]:
    """Returns a diagnosis if a seven-segment decoder only draws 6, 7 or 9 in another style, or else []."""
    usual = built_in("seven-segment")
    assert usual
    if table.values.shape != usual.values.shape:
        return []
    wrong = [(row, bar) for row, bar in np.argwhere((got != table.values) & table.care).tolist()]
    unusual = [tuple(place) for place in np.argwhere((table.values != usual.values) & usual.care).tolist()]
    is_driven = all(got[place] in (0, 1) for place in wrong)
    if not (wrong and is_driven and {*wrong, *unusual} <= _TAILS.keys()):
        return []
    differences = " and ".join(f"{'lights' if got[at] else 'leaves out'} {_TAILS[at]}" for at in wrong)
    chip = ", as the 7447 does" if not any(got[place] for place in _TAILS) else ""
    return [f"the decoder draws its digits in another style than the task: it {differences}{chip}"]
