"""Chooses the runs on which a kit is checked if its states are too many to list, and tallies how it did."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from nnembed.core.machine_model import MachineModel
from nnembed.core.problem import Bits, Integers, row_bits, row_numbers
from nnembed.core.wording import counted
from nnembed.formats.machines.transitions import row_text
from nnembed.formats.project.hand_neuron import charge_name, potential_name, rest_name
from nnembed.kits.pads import FLOATING
from nnembed.kits.result import Check, CheckName, Findings, WrongRow
from nnembed.programs.machine.counterexample import ticks_text
from nnembed.programs.machine.stepper import ModelRun, Stepper

_LONG_RUNS, _LONG_TICKS = 4, 48  # These runs start from a reset.
_RANDOM_STARTS, _SHORT_TICKS = 24, 3  # In three ticks a neuron can fire, rest and charge again.
_CANDIDATES = 4096  # The other starts are chosen from so many random ones.
_SHOWN_VALUES = 4  # A diagnosis names at most so many wrong values.


def seeded_runs(model: MachineModel) -> list[ModelRun]:
    """Returns the same runs each time: some from a reset, some from random states, and some from chosen ones.

    The chosen ones include both edges of each threshold, where a neuron only just fires and then rests, or
    only just fails to fire and leaks.
    """
    rng, stepper, width = np.random.default_rng(0), Stepper(model), len(model.inputs)
    runs = []
    for share in np.linspace(0.9, 0.3, _LONG_RUNS):  # This share of the inputs is on, two ticks at a time.
        rows = row_numbers(rng.random((_LONG_TICKS // 2, width)) < share)
        runs.append(stepper.run(rows.repeat(2).tolist()))
    starts = _random_sources(model, rng)
    for at in _chosen(model, starts):
        rows = row_numbers([starts[at, :width], *(rng.random((_SHORT_TICKS - 1, width)) < 0.5)])
        runs.append(stepper.run(rows.tolist(), bytes(starts[at, width:].tolist())))
    return runs


def _random_sources(model: MachineModel, rng: np.random.Generator) -> Integers:
    """Returns rows of inputs and stored values. In each of the later half, a neuron is put at an edge."""
    most = np.array([most for _, most in model.source_ranges().values()])
    shape, width = (_CANDIDATES, len(most)), len(model.inputs)
    # Each row has its own share of inputs that are on, and of stored values that are not 0.
    shares = np.repeat(rng.random((_CANDIDATES, 2)), [width, len(model.memory)], axis=1)
    sizes = np.maximum(most >> rng.integers(8, size=shape), 1)  # Small values are as likely as large ones.
    sources: Integers = rng.integers(1, sizes + 1) * (rng.random(shape) < shares)

    units, places = [unit.name for unit in model.units], {name: at for at, name in enumerate(model.sources)}
    neurons = [name for name in model.memory if potential_name(name) in places and charge_name(name) in units]
    for turn, name in enumerate(neurons):
        rows, potential = sources[_CANDIDATES // 2 + turn :: len(neurons)], places[potential_name(name)]
        if rest_name(name) in places:
            rows[:, places[rest_name(name)]] = 0
        threshold = -model.units[units.index(model.memory[name].next)].bias
        lack = threshold - model.evaluate(rows)[0][:, units.index(charge_name(name))]
        moved = rows[:, potential] + lack - rng.integers(2, size=len(rows))
        rows[:, potential] = moved.clip(0, most[potential])
    return sources


def _chosen(model: MachineModel, sources: Integers) -> list[int]:
    """Returns the indices of the first few rows, and of enough more to show any number that is off by 1.

    A row shows a wrong bias if that changes its outputs or its next state. It then shows a wrong weight of
    that unit too, if the weight's source is active.
    """
    width, names = len(model.inputs), [*model.sources, *(unit.name for unit in model.units)]
    inputs, states = sources[:, :width] == 1, sources[:, width:].astype(np.uint8)
    is_active = dict(zip(names, np.hstack([sources, model.evaluate(sources)[1]]).T != 0, strict=True))
    right, chosen = np.hstack(Stepper(model).step(inputs, states)), list(range(_RANDOM_STARTS))
    for (at, unit), change in product(enumerate(model.units), (-1, 1)):
        units = (*model.units[:at], structs.replace(unit, bias=unit.bias + change), *model.units[at + 1 :])
        got = np.hstack(Stepper(structs.replace(model, units=units)).step(inputs, states))
        differs = (got != right).any(axis=1)
        shows = np.column_stack([differs, *(differs & is_active[name] for name in unit.weights)])
        while (fresh := shows[:, ~shows[chosen].any(axis=0)]).any():
            chosen.append(int(fresh.sum(axis=1).argmax()))
    return chosen


class RunFault(NamedTuple):
    """Holds the first thing that a kit got wrong in a run."""

    run: int
    ticks: int  # It showed after so many ticks.
    text: str
    outputs: WrongRow | None = None  # If only stored values were wrong, this is None.


class RunTally:
    """Compares what a kit did in each of the `runs` with what the model does."""

    def __init__(self, model: MachineModel, runs: Sequence[ModelRun], show: Callable[[float], None]) -> None:
        self._model, self._runs, self._show = model, runs, show
        self._faults: list[RunFault] = []
        self._done = 0  # So many runs are over, and the next one is being compared.

    def __iter__(self) -> Iterator[ModelRun]:
        """Yields each run that is to be compared, and shows the share that is done."""
        for run in self._runs:
            yield run
            self._done += 1
            self._show(self._done / len(self._runs))

    def outputs_agree(self, ticks: int, row: int, wanted: Bits, got: NDArray[np.int8] | Bits) -> bool:
        """Tells whether the outputs are right after so many ticks with `row` held, and notes it if not."""
        if (got == wanted).all():
            return True
        inputs, expected = self._model.inputs, tuple(map(int, wanted))
        seen = tuple(None if value == FLOATING else int(value) for value in got)
        held = f"with {row_text(inputs, row)}, " if inputs else ""
        wrong = WrongRow(self._done, tuple(map(int, row_bits(row, len(inputs)))), expected, seen)
        text = held + _differences(list(self._model.outputs), expected, seen)
        self._faults.append(RunFault(self._done, ticks, text, wrong))
        return False

    def state_agrees(self, ticks: int, got: bytes) -> bool:
        """Tells whether every stored value is right after so many ticks, and notes it if not."""
        wanted = self._runs[self._done].states[ticks].tobytes()
        if got == wanted:
            return True
        self._faults.append(RunFault(self._done, ticks, _differences(list(self._model.memory), wanted, got)))
        return False

    def findings(self, name: CheckName, method: str) -> Findings:
        """Returns a check that counts the runs, and the simplest fault in words if there is one."""
        ticks = counted(sum(len(run.rows) for run in self._runs), "tick")
        runs = f"{counted(len(self._runs), 'seeded run')} with {ticks}"
        method = f"{runs}, since the states are too many to list: {method}"
        check = Check(name, len(self._runs), self._done, method=method, noun="seeded run")
        if not self._faults:
            return Findings(check)
        wrong_rows = tuple(fault.outputs for fault in self._faults if fault.outputs)
        check = structs.replace(check, wrong_count=len(self._faults), wrong_rows=wrong_rows)
        # A person can try a run from a reset by hand, so one of those is preferred.
        fault = min(self._faults, key=lambda fault: (fault.run >= _LONG_RUNS, fault.ticks))
        run, start = self._runs[fault.run], "after reset"
        if fault.run >= _LONG_RUNS:
            stored = zip(self._model.memory, run.states[0], strict=True)
            values = " ".join(f"{name}={value}" for name, value in stored if value)
            start = f"with {values} stored and all else 0" if values else "with every stored value at 0"
        steps = ticks_text(self._model, run.rows[: fault.ticks])
        return Findings(
            check, (f"{start}, {steps}. Then {fault.text}" if steps else f"{start}, {fault.text}",)
        )


def _differences(names: Sequence[str], wanted: Sequence[int], got: Sequence[int | None]) -> str:
    wrong = [
        f"{name} should be {value}, {'but has no value' if answer is None else f'not {answer}'}"
        for name, value, answer in zip(names, wanted, got, strict=True)
        if value != answer
    ]
    return " and ".join(wrong[:_SHOWN_VALUES])
