"""The lab sheet of a classifier."""

from typing import Any

from nnembed.core.errors import InputError
from nnembed.learn.learning import Outcome, train_spec
from nnembed.programs.classifier.learn.learning import classifier_in
from nnembed.programs.classifier.learn.training import ClassifierResult
from nnembed.programs.classifier.views.text import classifier_text, scaling_text, shape_text
from nnembed.views.lab.course import Course, with_training
from nnembed.views.lab.section import Page, Section
from nnembed.views.plot.network import bare_network_picture, unit_labels


class ClassifierSection(Section):
    """Draws the kit's network and says how accurate it is. It asks no questions of its own."""

    package, has_bit_inputs = __package__, False

    def variables(self, page: Page) -> dict[str, Any]:
        """Returns the network's figure and a summary for the page's template, or nothing for a worksheet.

        Without a --rule, the summary has the held-out accuracy, for which a second model is trained.
        """
        if page.edition == "worksheet":
            return {}
        learned, built = page.sheet.outcome.learned, page.sheet.build.model
        model = classifier_in(learned)
        summary = (
            classifier_text(learned, learned.hold_out())
            if isinstance(learned, ClassifierResult)
            else shape_text(model)
        )
        return {
            "figure": page.sheet.network_figure(lambda: bare_network_picture(built, unit_labels(built))),
            "summary": f"{summary}\n{scaling_text(model)}" if learned.conversion else summary,
        }


class ClassifierCourse(Course):
    """Shows the network and its accuracy. With a --rule, it has the student trace that rule too."""

    def finish(self) -> Outcome:
        """Trains again without the teacher's --epochs, so that the rule runs to its end, and returns that."""
        chosen = self.spec.training.chosen
        whole = train_spec(with_training(self.spec, chosen | {"epochs": None}))
        return train_spec(with_training(self.spec, chosen | {"epochs": whole.learned.record()["epochs"]}))

    def check_worksheet(self) -> None:
        """Raises InputError if the spec has no --rule, since students then have no trace to fill in."""
        if not self.spec.training.rule:
            raise InputError(
                f"{self.spec.name} is a classifier with no --rule, so it has no trace for students to fill "
                "in, and no worksheet to write or mark. Add a --rule, or run `lab` without --worksheet."
            )

    def title(self) -> str:
        """Returns the name of the classifier's label column, as the sheet's title."""
        return classifier_in(self.trained.learned).label

    def section(self) -> ClassifierSection:
        return ClassifierSection()
