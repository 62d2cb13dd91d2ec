"""Compares a student's function with the teacher's table."""

import numpy as np

from nnembed.core.problem import TruthTable, all_rows, row_numbers
from nnembed.core.spec import Spec
from nnembed.formats.answers import match_signals
from nnembed.kits.result import Findings, compare_rows


def table_of(spec: Spec) -> TruthTable:
    if isinstance(spec.problem, TruthTable):
        return spec.problem
    assert spec.model
    return spec.model.table()


def compare_gates(answer: Spec, spec: Spec) -> Findings:
    wanted, given = table_of(spec), table_of(answer)
    inputs, outputs = match_signals(answer, spec)
    rows = all_rows(len(wanted.inputs))
    lines = row_numbers(rows[:, inputs])
    got = np.ma.array(given.values[lines][:, outputs], mask=~given.care[lines][:, outputs], dtype=np.int8)
    got[~wanted.care] = wanted.values[~wanted.care]
    inverted = (got != wanted.values).filled(False) == wanted.care
    diagnoses = [
        f"output {name} is the opposite of what is asked, on every row"
        for name, is_inverted, care in zip(wanted.outputs, inverted.all(axis=0), wanted.care.T, strict=True)
        if is_inverted and care.any()
    ]
    return Findings(compare_rows("logic", rows, wanted.values, got), tuple(diagnoses[:1]))
