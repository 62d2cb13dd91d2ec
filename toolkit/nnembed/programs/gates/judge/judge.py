"""Judges other people's work against a truth table."""

from nnembed.core.problem import TruthTable
from nnembed.core.spec import Spec
from nnembed.kits.capabilities import Judge
from nnembed.kits.foreign.probe import Probe
from nnembed.kits.result import Findings
from nnembed.programs.gates.judge.answers import compare_gates
from nnembed.programs.gates.learn import table_of


class GateJudge(Judge):
    """Demands the right outputs on every row that the table specifies."""

    answer_advice = (
        "Write a table with the heading {names} and one row of 0 and 1 for each case, or an equation for "
        "each output, which starts with its name and an equals sign."
    )

    def at_pins(self, probe: Probe) -> Findings:
        """Tries the table's rows at the pins of someone else's firmware, and returns the findings."""
        from nnembed.programs.gates.judge.by_pins import judge_gates

        return judge_gates(probe, self.problem())

    def compare(self, answer: Spec) -> Findings:
        """Compares a student's network, equations or table with the spec, and returns the findings."""
        return compare_gates(answer, self.spec)

    def problem(self) -> TruthTable:
        return table_of(self.spec)
