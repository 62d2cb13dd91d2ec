"""Counts the transitions that a student's machine gets right, and says how it differs from the spec.

A program and a written answer are counted alike, from their outputs on the same tests.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from nnembed.core.machine import UNSPECIFIED, Machine
from nnembed.core.problem import Bits, Integers
from nnembed.kits.pads import Levels
from nnembed.kits.result import Check, CheckName, Findings
from nnembed.programs.machine.behaviour import compare
from nnembed.programs.machine.judge.conformance import Conformance, Test
from nnembed.programs.machine.paths import states_on

Outputs = Mapping[Test, Levels]  # Each test has a line of outputs for each of its steps.

MOST_OTHER_STARTS = 32  # So many states are tried as the one in which a wrong program may start.

_MOST_STEPS = 200_000  # The tests that score a written answer take at most so many steps.
# `_registered` is used only up to so many transitions and rows, so that its machine is within the limits.
_MOST_REGISTERED, _MOST_REGISTERED_ROWS = 1024, 64


def compare_machines(wanted: Machine, given: Machine) -> Findings:
    """Compares a student's machine with the wanted one state by state, so that the verdict is exact.

    Both have the same signals. A failure comes with a counterexample, and names the mistake if it is a usual
    one.
    """
    comparison, conformance = compare(wanted, given), Conformance(wanted)
    diagnosis = "".join(comparison.findings("logic").diagnoses)
    wrong = (comparison.got != wanted.values).any(axis=2)
    if diagnosis and (tests := conformance.transition_tests(_MOST_STEPS)):
        outputs = {test: _outputs_on(given, test) for test in tests}
        wrong = wrong_transitions(conformance, outputs)
        for sentence, variant in variants(wanted):
            if agrees(variant, outputs) and not compare(variant, given).counterexample:
                diagnosis = f"{sentence}. For example, {diagnosis}"
                break
    return verdict("logic", "", wanted.specified, diagnosis, wrong)


def verdict(
    name: CheckName, method: str, tried: Bits, diagnosis: str, wrong: Bits | bool = False
) -> Findings:
    """Returns findings that count the `tried` transitions and the `wrong` ones. A `diagnosis` means failure.

    A machine that has failed loses one transition at least, even if each is right when tried by itself.
    The wrong ones are not listed, since a student's states need not be the spec's.
    """
    count, wrong_count = int(tried.sum()), max(int((wrong & tried).sum()), 1 if diagnosis else 0)
    check = Check(name, count, count, wrong_count, method=method, noun="transition")
    return Findings(check, (diagnosis,) if diagnosis else ())


def wrong_transitions(conformance: Conformance, outputs: Outputs) -> Bits:
    """Marks, by state and row, the transitions that give wrong outputs or lead to a wrong state.

    `outputs` are for the `transition_tests`. A wrong output on the way to a transition is not its fault.
    """
    machine, tests = conformance.machine, sorted(outputs)
    wrong_steps = {test: _wrong_steps(machine, test, outputs[test]) for test in tests}
    wrong = np.zeros_like(machine.specified)
    for state, row in np.argwhere(machine.specified).tolist():
        for test in conformance.tests_of(state, row):
            steps = wrong_steps[tests[bisect_left(tests, test)]]  # That test begins with this one.
            wrong[state, row] |= steps[len(conformance.access[state]) : len(test)].any()
    return wrong


def wrong_outputs(machine: Machine, outputs: Outputs) -> Bits:
    """Marks each state and row in which a test showed a wrong output. That scores a large machine's tour."""
    wrong = np.zeros_like(machine.specified)
    for test, seen in outputs.items():
        steps = _wrong_steps(machine, test, seen)
        wrong[np.array(states_on(machine, test))[steps], np.array(test)[steps]] = True
    return wrong


def shows(machine: Machine, state: int | Integers, row: int, seen: Levels) -> Bits:
    """Tells whether the outputs in `seen` are right for `state` and `row`. A don't-care is always right.

    If there are several states, or several lines of outputs, there is an answer for each.
    """
    return np.asarray(((seen == machine.values[state, row]) | ~machine.care[state, row]).all(axis=-1))


def agrees(machine: Machine, outputs: Outputs) -> bool:
    """Tells whether `machine` allows all of the outputs that were seen in the tests."""
    return not any(_wrong_steps(machine, test, seen).any() for test, seen in outputs.items())


def variants(machine: Machine) -> Iterator[tuple[str, Machine]]:
    """Yields a sentence and a machine for each usual mistake, such as inverted outputs or a wrong start.

    The machine is the one that a student would build by making that mistake.
    """
    successors, rows = machine.successors, np.arange(machine.successors.shape[1])
    if machine.moore_outputs.all() and machine.inputs:
        care = machine.care[successors, rows] & (successors != UNSPECIFIED)[..., None]
        yield (
            "the outputs come one tick early. This is a Mealy machine, whose outputs follow the inputs at "
            "once, and the task asks for a Moore machine, whose outputs depend on the state alone",
            replace(machine, values=machine.values[successors, rows] & care, care=care),
        )
    is_small = successors.size < _MOST_REGISTERED and len(rows) <= _MOST_REGISTERED_ROWS
    if is_small and not machine.moore_outputs.all():
        yield (
            "the outputs come one tick late. This is a Moore machine, whose outputs change only at a tick, "
            "and the task asks for a Mealy machine, whose outputs follow the inputs at once",
            _registered(machine),
        )
    yield "every output is inverted", replace(machine, values=machine.care & ~machine.values)
    if machine.inputs:
        flipped = {name: getattr(machine, name)[:, ::-1] for name in ("successors", "values", "care")}
        yield "every input is inverted", replace(machine, **flipped)
    for state, name in list(enumerate(machine.states))[1:MOST_OTHER_STARTS]:
        yield starts_elsewhere(machine, name), machine.reachable(state)


def starts_elsewhere(machine: Machine, name: str) -> str:
    """Returns the diagnosis for a program that starts in the state `name`, and not in the first state."""
    return f"it starts in the state {name!r}, and should start in {machine.states[0]!r}"


def _registered(machine: Machine) -> Machine:
    """Returns the Moore machine that stores this one's outputs at each tick, and so shows them a tick late.

    It has a first state, and one more for each transition.
    """
    row_count = machine.successors.shape[1]
    states = np.append(0, machine.successors)[:, None]  # Each new state stands for this state of the spec.
    successors = np.where(states == UNSPECIFIED, UNSPECIFIED, 1 + states * row_count + np.arange(row_count))
    values, care = (
        np.pad(array.reshape(-1, 1, len(machine.outputs)), ((1, 0), (0, 0), (0, 0))).repeat(row_count, axis=1)
        for array in (machine.values, machine.care)
    )
    names = tuple(map(str, range(len(states))))
    return Machine(machine.inputs, machine.outputs, names, successors, values, care)


def _outputs_on(machine: Machine, test: Test) -> Levels:
    """Returns the outputs at each step of a test, with -1 for one that the machine leaves open."""
    states = np.array(states_on(machine, test))
    is_given = machine.care[states, test] & (states != UNSPECIFIED)[:, None]
    return np.where(is_given, machine.values[states, test], -1).astype(np.int8)


def _wrong_steps(machine: Machine, test: Test, seen: Levels) -> Bits:
    wanted = _outputs_on(machine, test)
    return np.asarray(((wanted >= 0) & (seen != wanted)).any(axis=1))
