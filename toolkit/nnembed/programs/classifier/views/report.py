"""What `train` prints for a classifier."""

from nnembed.core.problem import DataSet
from nnembed.core.wording import counted
from nnembed.learn.learning import Outcome
from nnembed.programs.classifier.learn.learning import classifier_in
from nnembed.programs.classifier.learn.training import ClassifierResult
from nnembed.programs.classifier.views.text import classifier_text, evaluation_text, scaling_text, shape_text
from nnembed.views.capabilities import Reporter
from nnembed.views.training import network_text


class ClassifierReporter(Reporter):
    """Gives the model's shape and its accuracy. After a --rule, it shows every unit too."""

    def text(self, outcome: Outcome) -> str:
        if isinstance(outcome.learned, ClassifierResult):
            return classifier_text(outcome.learned, outcome.evaluation)
        model, data = classifier_in(outcome.learned), self.spec.problem
        if self.spec.model or not isinstance(data, DataSet):
            parts = [shape_text(model)]
        else:
            legend = f"\nThe first class with the highest score wins.\n{scaling_text(model)}"
            parts = [network_text(outcome, legend)]
            if not outcome.mistakes:
                rows = counted(len(data.labels), "row")
                parts.append(f"It chooses the right class on the {rows} that it was shown.")
        if outcome.evaluation:
            parts.append(evaluation_text(outcome.evaluation))
        return "\n\n".join(parts)

    def remark(self, outcome: Outcome) -> str:
        """Returns the whole report, to show beside `train --json`. After a --rule or no training it is ""."""
        return self.text(outcome) if isinstance(outcome.learned, ClassifierResult) else ""
