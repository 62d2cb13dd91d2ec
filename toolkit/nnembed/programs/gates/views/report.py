"""What `train` prints for a gate network."""

from nnembed.core.problem import TruthTable
from nnembed.core.wording import counted
from nnembed.learn.learning import Outcome
from nnembed.views.capabilities import Reporter
from nnembed.views.training import network_text, search_remark


class GateReporter(Reporter):
    """Shows the units and how they were found, and says on how many rows they are right."""

    def text(self, outcome: Outcome) -> str:
        text, table = network_text(outcome), self.spec.problem
        if outcome.mistakes or not isinstance(table, TruthTable):
            return text
        specified = int(table.care.any(axis=1).sum())
        if not (free := len(table.care) - specified):
            return f"{text}\n\nIt matches the table on all {specified:,} rows."
        return (
            f"{text}\n\nIt matches the table on the {counted(specified, 'row')} that it specifies. "
            f"On the other {free:,}, any answer is allowed."
        )

    def remark(self, outcome: Outcome) -> str:
        """Says whether the search proved the network minimal, or returns "" if no search made it."""
        return search_remark(outcome)
