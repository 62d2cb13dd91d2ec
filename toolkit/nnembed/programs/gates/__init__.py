"""Declares the kind of program that computes a truth table, from a kit's buttons to its LEDs."""

from nnembed.core.kind import ProgramKind
from nnembed.core.registry import InModule


class Gates(ProgramKind):
    """Runs a network with no memory, whose outputs are a function of its inputs."""

    name = title = "gates"
    learning = InModule("learn:GateLearning")
    predictor = InModule("learn:GatePredictor")
    planner = InModule("plan:GatePlanner")
    exporter = InModule("export:GateExporter")
    checker = InModule("checks:GateChecker")
    buttons = InModule("..logic.buttons:LogicButtons")
    judge = InModule("judge.judge:GateJudge")
    reporter = InModule("views.report:GateReporter")
    explainer = InModule("views.explanation:GateExplainer")
    plotter = InModule("views.pictures:GatePlotter")
    course = InModule("views.course:GateCourse")


PROVIDES = (Gates(),)
