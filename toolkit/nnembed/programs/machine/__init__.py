"""A kit with memory: its units read one another's values from the tick before."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from nnembed.core.board import Board
from nnembed.core.chip import TEMPLATES
from nnembed.core.clock import BUTTON, EDGE, hertz_of
from nnembed.core.errors import InputError
from nnembed.core.machine import Machine
from nnembed.core.model import Model
from nnembed.core.options import Training, TrainingProgress
from nnembed.core.problem import all_rows, row_numbers
from nnembed.core.registry import RULES
from nnembed.core.spec import Spec
from nnembed.firmware.manifest import Build
from nnembed.firmware.program import KindViews, Program, ProgramKind
from nnembed.firmware.wiring import Wiring, for_other_firmware
from nnembed.formats.answers import match_signals
from nnembed.kits.link.protocol import Link
from nnembed.kits.result import Findings
from nnembed.learn.rule import Learned, Mistakes, refuse_unused
from nnembed.programs.gates.requests import as_row
from nnembed.programs.machine import requests
from nnembed.programs.machine.behaviour import behaviour_of, compare
from nnembed.programs.machine.checks import check_machine
from nnembed.programs.machine.plan import (
    bare_program,
    machine_context,
    machine_wiring,
    plan_machine,
    start_bytes,
)

if TYPE_CHECKING:
    from nnembed.kits.foreign.probe import Probe


def machine_of(spec: Spec) -> Machine:
    if isinstance(spec.problem, Machine):
        return spec.problem
    assert spec.model
    return behaviour_of(spec.model)[0]


class Machines(ProgramKind):
    name, title = "machine", "a network with memory"
    advice = "Give each next value as next(q), or write a table with the columns state and next."
    templates = TEMPLATES / "machine"
    plan = staticmethod(plan_machine)
    check = staticmethod(check_machine)

    @property
    def views(self) -> KindViews:
        from nnembed.programs.machine.views import MachineViews

        return MachineViews()

    def learn(self, spec: Spec, training: Training, progress: TrainingProgress | None) -> Learned:
        if spec.model:
            comparison = compare(machine_of(spec), behaviour_of(spec.model)[0])
            check, diagnoses = comparison.findings("logic")
            rows = {"transitions": np.array([row.row for row in check.wrong_rows])}
            mistakes = [
                Mistakes(rows, f"the units do not match the spec: {way}. Change them, or the spec.")
                for way in diagnoses
            ]
            return Learned(spec.model, conversion=spec.conversion, mistakes=next(iter(mistakes), None))
        from nnembed.programs.machine.search import smallest_machine

        if training.rule not in (None, "exact"):
            raise InputError(f"the rule {training.rule} cannot learn {self.title}. Leave --rule out.")
        refuse_unused(training, "the search", ("rule", *RULES["exact"].settings))
        synthesis = smallest_machine(machine_of(spec), training, progress)
        return Learned(synthesis.model, synthesis=synthesis)

    def problem_of(self, spec: Spec) -> Machine:
        return machine_of(spec)

    def evaluate(self, link: Link, model: Model, values: Sequence[float]) -> dict[str, Any]:
        """In the state that the kit is in now."""
        row = int(row_numbers(as_row(model.inputs, values)))
        _, (outputs,) = requests.transitions(link, requests.present_state(link), range(row, row + 1))
        return dict(zip(model.outputs, map(int, outputs), strict=True))

    def tick(self, link: Link) -> None:
        requests.set_state(link, requests.present_state(link), ticks=True, holds=True)

    def start_afresh(self, link: Link, build: Build) -> None:
        requests.set_state(link, requests.start_state(link))

    def memory(self, link: Link, build: Build, row: Sequence[int]) -> dict[str, dict[str, float]]:
        from nnembed.programs.machine.memory import memory_now

        return memory_now(link, build, row)

    def wiring(self, board: Board, spec: Spec) -> Wiring:
        board, signals = for_other_firmware(board, spec.signals, spec.signal_names[1])
        return machine_wiring(board, *spec.signal_names, signals, spec.clock or BUTTON)

    def judge(self, probe: "Probe", spec: Spec) -> Findings:
        from nnembed.programs.machine.by_pins import judge_machine
        from nnembed.programs.machine.by_time import judge_timed

        machine = machine_of(spec).reachable()
        if hertz := hertz_of(machine.clock):
            return judge_timed(probe, machine, 1 / hertz)
        return judge_machine(probe, machine)

    def compare(self, answer: Spec, spec: Spec) -> Findings:
        from nnembed.programs.machine.answers import compare_machines

        wanted = machine_of(spec).reachable()
        given = behaviour_of(answer.model)[0] if answer.model else machine_of(answer)
        inputs, outputs = match_signals(answer, spec)
        rows = row_numbers(all_rows(len(wanted.inputs))[:, inputs])
        aligned = replace(
            given,
            inputs=wanted.inputs,
            outputs=wanted.outputs,
            successors=given.successors[:, rows],
            values=given.values[:, rows][..., outputs],
            care=given.care[:, rows][..., outputs],
        )
        return compare_machines(wanted, aligned)

    def instructions(self, build: Build) -> list[str]:
        ticks = {
            BUTTON: "Each press of the clock's button is one tick.",
            EDGE: "Each edge of the clock to its active level is one tick, so give it a clean signal.",
        }.get(str(build.model.clock), f"It ticks by itself, at {build.model.clock}.")
        return [f"This kit has memory, which power or a reset puts in its first state. {ticks}"]

    def portable_c(self, model: Model) -> tuple[list[str], dict[str, Any]]:
        return [], machine_context(model)

    def sketch(self, model: Model, board: Board, spec: Spec) -> Program:
        wiring = machine_wiring(board, model.inputs, list(model.outputs), spec.signals, model.clock or BUTTON)
        program = bare_program(model, board, wiring, ("sketch_pins.c", "machine.c"), start_bytes(model))
        return replace(
            program, context=machine_context(model), request_chars=32 + 2 * len(start_bytes(model))
        )


PROVIDES = (Machines(),)
