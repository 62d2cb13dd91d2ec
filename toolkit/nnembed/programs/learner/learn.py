"""Chooses the weights with which a learning kit starts."""

from nnembed.core.model import Model
from nnembed.programs.gates.learn import GateLearning
from nnembed.programs.learner.plan import model_of, rule_of, table_of


class LearnerLearning(GateLearning):
    """Trains on the host as gates do. The kit is built with only the rule's starting weights."""

    def model_to_build(self) -> Model:
        """Returns the untrained model, which has the rule's starting weights. It need not match the table."""
        spec, rule = self.spec, rule_of(self.spec)
        return model_of(table_of(spec), rule, rule.start).wired(spec.signals, spec.board)
