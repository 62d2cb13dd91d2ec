"""A kit that classifies measurements, from its sensors or from the serial line."""

from nnembed.core.classifier_model import ClassifierModel
from nnembed.core.kind import ProgramKind
from nnembed.core.registry import InModule


class Classifier(ProgramKind):
    """Runs a network that scales each reading to a byte, and chooses the class with the highest score."""

    name, title = "classifier", "a classifier"
    advice = "A sheet is read as a data set if --label names its column of classes."
    model_type = ClassifierModel
    learning = InModule("learn.learning:ClassifierLearning")
    predictor = InModule("learn.learning:ClassifierPredictor")
    planner = InModule("plan:ClassifierPlanner")
    exporter = InModule("export:ClassifierExporter")
    checker = InModule("checks:ClassifierChecker")
    reporter = InModule("views.report:ClassifierReporter")
    plotter = InModule("views.pictures:ClassifierPlotter")
    course = InModule("views.course:ClassifierCourse")


PROVIDES = (Classifier(),)
