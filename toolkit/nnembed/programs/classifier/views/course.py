"""The lab sheet of a classifier."""

from nnembed.core.errors import InputError
from nnembed.learn.learning import Outcome, train_spec
from nnembed.programs.classifier.learn.learning import classifier_in
from nnembed.programs.classifier.learn.training import ClassifierResult
from nnembed.programs.classifier.views.text import classifier_text, scaling_text, shape_text
from nnembed.views.lab.course import Course, with_training


class ClassifierCourse(Course):
    """Shows the network and its accuracy. With a --rule, it has the student trace that rule too."""

    def finish(self) -> Outcome:
        """The rule runs on until it is right."""
        chosen = self.spec.training.chosen
        whole = train_spec(with_training(self.spec, chosen | {"epochs": None}))
        return train_spec(with_training(self.spec, chosen | {"epochs": whole.learned.record()["epochs"]}))

    def check_worksheet(self) -> None:
        if not self.spec.training.rule:
            raise InputError(
                f"{self.spec.name} is a classifier with no --rule, so it has no trace for students to fill "
                "in, and no worksheet to write or mark. Add a --rule."
            )

    def title(self) -> str:
        return classifier_in(self.trained.learned).label

    def summary(self, outcome: Outcome) -> str:
        learned, model = outcome.learned, classifier_in(outcome.learned)
        summary = (
            classifier_text(learned, learned.hold_out())
            if isinstance(learned, ClassifierResult)
            else shape_text(model)
        )
        return f"{summary}\n{scaling_text(model)}" if learned.conversion else summary
