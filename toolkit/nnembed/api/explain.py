"""Why a network gives its answers, and whether a smaller one would do."""

from dataclasses import dataclass
from typing import Unpack

from nnembed.api.read import read
from nnembed.api.train import Trained, train
from nnembed.core.errors import InputError
from nnembed.core.options import Options
from nnembed.core.spec import SpecSource
from nnembed.learn.explanation import Verdict, verdicts
from nnembed.learn.synth.proof import Proof


@dataclass(frozen=True, eq=False)
class Explanation:
    trained: Trained
    verdicts: dict[str, Verdict]  # for each output

    @property
    def separable(self) -> dict[str, bool]:
        """Whether one unit is enough, for each output."""
        return {output: verdict.proof is None for output, verdict in self.verdicts.items()}

    @property
    def proof(self) -> dict[str, Proof]:
        """For each output that one unit cannot compute: true rows and false rows with equal totals."""
        return {output: verdict.proof for output, verdict in self.verdicts.items() if verdict.proof}


def explain(spec: SpecSource | Trained = None, **options: Unpack[Options]) -> Explanation:
    """Trains the spec, unless it is given the result of `train`, and judges each output's unit.

    >>> explain("xor").proof
    {'y': Proof(true_rows=(1, 2), false_rows=(0, 3))}
    """
    if isinstance(spec, Trained) and options:
        raise InputError("options cannot change a network that is already trained. Pass them to train().")
    read_spec = spec.spec if isinstance(spec, Trained) else read(spec, **options)
    if not (read_spec.has_table or read_spec.own_kind):
        raise InputError("explain works on truth tables. For a data set, `nnembed train` shows the accuracy.")
    trained = spec if isinstance(spec, Trained) else train(read_spec)
    found = verdicts(trained.table, trained.model, trained.runs) if read_spec.has_table else []
    return Explanation(trained, {verdict.output: verdict for verdict in found})
