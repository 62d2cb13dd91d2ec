"""No learning, but a search for the smallest network that is right on every row."""

from nnembed.core.options import Training, TrainingProgress
from nnembed.core.problem import TruthTable
from nnembed.learn.rule import Learned, Rule
from nnembed.learn.synth.search import smallest_network


def _train(table: TruthTable, training: Training, progress: TrainingProgress | None) -> Learned:
    synthesis = smallest_network(table, training, progress)
    return Learned(synthesis.model, synthesis=synthesis)


PROVIDES = (Rule("exact", "The search", ("seed", "effort", "max_weight", "max_fan_in"), _train),)
