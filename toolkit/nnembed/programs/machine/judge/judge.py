"""Judges other people's work against a state machine."""

from dataclasses import replace

from nnembed.core.clock import hertz_of
from nnembed.core.machine import Machine
from nnembed.core.problem import all_rows, row_numbers
from nnembed.core.spec import Spec
from nnembed.formats.answers import match_signals
from nnembed.kits.capabilities import Judge
from nnembed.kits.foreign.probe import Probe
from nnembed.kits.result import Findings
from nnembed.programs.machine.behaviour import behaviour_of, required_machine, with_memory
from nnembed.programs.machine.judge.answers import compare_machines

_PURPOSE = "judging someone's work"


class MachineJudge(Judge):
    """Demands the spec's behaviour from its first state on, whatever states the work itself uses."""

    answer_advice = "Write a state table with a line for every case, or equations, with the signals {names}."

    def at_pins(self, probe: Probe) -> Findings:
        """Tests someone else's firmware at its pins against the state machine, and returns the findings.

        The program is ticked through its clock pin or, if the spec gives a rate, must keep that time by
        itself.
        """
        from nnembed.programs.machine.judge.by_pins import judge_machine
        from nnembed.programs.machine.judge.by_time import judge_timed

        machine = self.problem().reachable()
        if hertz := hertz_of(machine.clock):
            return judge_timed(probe, machine, 1 / hertz)
        return judge_machine(probe, machine)

    def compare(self, answer: Spec) -> Findings:
        """Compares a student's state table, equations or network with the spec, and returns the findings.

        Signals are matched by name, and only the behaviour counts, not the states' names or codes.
        """
        wanted = self.problem().reachable()
        model = with_memory(answer.model) if answer.model else None
        given = behaviour_of(model, _PURPOSE)[0] if model else required_machine(answer, _PURPOSE)
        inputs, outputs = match_signals(answer, self.spec)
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

    def problem(self) -> Machine:
        """The state machine that the spec describes. Raises InputError if that is too large to list."""
        return required_machine(self.spec, _PURPOSE)
