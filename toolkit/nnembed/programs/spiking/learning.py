"""Stands in for the training of a spiking network, which another tool has done."""

from nnembed.core.options import Training, TrainingProgress
from nnembed.learn.learned import Learned
from nnembed.learn.learning import Learning


class SpikingLearning(Learning):
    """Keeps the spec's model as it is. Such a spec never has a problem to learn or to be wrong about."""

    def learn(self, training: Training, progress: TrainingProgress | None) -> Learned:
        assert self.spec.model
        return Learned(self.spec.model)

    def mistakes(self, learned: Learned) -> None:
        return None
