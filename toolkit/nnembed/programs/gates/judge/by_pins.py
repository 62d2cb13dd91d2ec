"""Judges firmware that nnembed did not write against a truth table, at its pins alone."""

import numpy as np

from nnembed.core.machine import Machine
from nnembed.core.problem import Bits, TruthTable, all_rows
from nnembed.core.wording import counted
from nnembed.formats.machines.transitions import row_text
from nnembed.kits.foreign.probe import REPLY_SECONDS, Probe
from nnembed.kits.pads import FLOATING
from nnembed.kits.result import Findings
from nnembed.programs.gates.diagnosis import Observation, diagnose
from nnembed.programs.gates.judge.answers import check_of, other_digits
from nnembed.programs.logic.runner import LATE_ADVICE, RESTLESS_AFTER, Pace, ScriptRunner, Stage, Trace
from nnembed.programs.logic.script import Script, several_orders

_MOST_WATCHED_ROWS = 16
_MOST_REVISITED_ROWS = 64
_WALK_SECONDS = 300.0  # A walk in several orders that would take longer becomes a single pass.
_SAMPLE_PAIRS = 4


def judge_gates(probe: Probe, table: TruthTable) -> Findings:
    """Tries the table's rows at the program's pins, and returns the check with a diagnosis of any failure.

    The rows come in several orders, some are held for long, and some are tried again after a wait.
    """
    # A program need not survive a row that is a don't-care, so those are never tried.
    rows = np.flatnonzero(table.care.any(axis=1)).tolist() or [0]
    stay = np.zeros((1, len(table.values)), np.int64)
    machine = Machine(table.inputs, table.outputs, ("",), stay, table.values[None], table.care[None])
    runner = ScriptRunner(probe, machine, probe.shortest_hold(3 * len(rows)))
    fault = runner.find_fault(lambda pace: _plan(table, rows, pace, probe.idle_seconds))
    got = table.values.astype(np.int8)
    if not fault:
        return Findings(check_of("pins", table, got, runner.method))

    pace = runner.counting_pace(_sample(table, rows))
    (walk,) = runner.survey(_walk(rows, pace).scripts, pace)
    for trace in (fault, walk):
        # The first wrong visit stands for its row.
        for line in np.flatnonzero(trace.wrong.any(axis=1))[::-1]:
            row = trace.script.rows[line]
            got[row] = np.where(trace.wrong[line], trace.values[line], table.values[row])
    check = check_of("pins", table, np.ma.masked_equal(got, FLOATING), runner.method)
    if (got == FLOATING).any():
        return Findings(check)
    observed = Observation(all_rows(len(table.inputs)), got, telling=table.care)
    diagnoses = (
        _lapse(table, fault)
        or ([runner.failed.meaning] if runner.failed and runner.failed.meaning else [])
        or ([] if probe.slips else _latch(table, walk, probe.has_moved))
        or other_digits(table, got)
        or diagnose(probe.pinout, table.values, observed, in_program=True)
    )
    return Findings(check, tuple(diagnoses))


def _plan(table: TruthTable, rows: list[int], pace: Pace, idle_seconds: float) -> list[Stage]:
    """Returns the stages. The row that lights most is watched first, since a light is likeliest to go out."""
    shuffled = np.random.default_rng(0).permutation(rows).tolist()
    brightest = rows[int(table.values[rows].sum(axis=1).argmax())]
    watched = list(dict.fromkeys([brightest, rows[0], rows[-1], *shuffled]))[:_MOST_WATCHED_ROWS]
    revisited = shuffled[:_MOST_REVISITED_ROWS]
    again, title = Script().add(brightest), f"{counted(len(revisited), 'row')} once more"
    if (rest := idle_seconds - len(watched) * REPLY_SECONDS) > 0:
        again.wait(rest)
        title += f", after {idle_seconds:g} s"
    again.visit(revisited)
    held_title = f"{counted(len(watched), 'row')} held for {REPLY_SECONDS:g} s"
    meaning = f"it is right at first, but wrong later. {LATE_ADVICE}"
    return [
        _walk(rows, pace),
        Stage(held_title, [Script().visit(watched, is_watched=True)], is_required=False),
        Stage(title, [again], is_required=False, meaning=meaning),
    ]


def _walk(rows: list[int], pace: Pace) -> Stage:
    """Returns the stage that visits every row, in several orders if there is time for that."""
    if len(visits := several_orders(rows, pace.hold)) * pace.hold <= _WALK_SECONDS:
        return Stage("every row in several orders", [Script().visit(visits)])
    return Stage("every row", [Script().visit(rows)])


def _sample(table: TruthTable, rows: list[int]) -> Script:
    """Returns a script of a few rows, each of which asks for other outputs than the row before."""
    is_like_first = (table.values[rows] == table.values[rows[0]]).all(axis=1)
    alike, others = np.array(rows)[is_like_first], np.array(rows)[~is_like_first]
    pairs = [np.resize(side, _SAMPLE_PAIRS) for side in (alike, others) if len(side)]
    return Script().visit(np.column_stack(pairs).ravel().tolist())


def _lapse(table: TruthTable, fault: Trace) -> list[str]:
    """Returns a diagnosis if an output changes while the inputs do not, or else []."""
    if not (lapse := fault.lapse):
        return []
    name, row = table.outputs[lapse.output], row_text(table.inputs, fault.script.rows[len(fault.values) - 1])
    if lapse.came_back or fault.changes[-1, lapse.output] > RESTLESS_AFTER:
        return [
            f"output {name} keeps changing while the inputs stay at {row}: "
            "work out its value first, and then write it once"
        ]
    return [f"output {name} changes by itself, after the inputs have stayed at {row} for a while"]


def _latch(table: TruthTable, walk: Trace, has_moved: Bits) -> list[str]:
    """Returns a diagnosis if an output depends on earlier inputs, or else []."""
    is_stuck = has_moved & walk.wrong.any(axis=0) & (walk.values == walk.values[0]).all(axis=0)
    if is_stuck.any():
        output = is_stuck.argmax()
        sign = f"once it is {walk.values[0, output]}, it stays so"
    elif walk.wavering.any():
        line, output = np.argwhere(walk.wavering)[0]
        rows = walk.script.rows
        line = np.flatnonzero((np.array(rows) == rows[line]) & walk.wrong[:, output])[0]
        row, before = row_text(table.inputs, rows[line]), row_text(table.inputs, rows[max(line - 1, 0)])
        sign = f"at {row} it is sometimes right, but wrong after {before}"
    else:
        return []
    return [f"output {table.outputs[output]} latches: {sign}. Write it in every case, both on and off"]
