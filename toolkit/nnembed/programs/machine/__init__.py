"""Declares the kind of program with memory, whose units read one another's values from the tick before."""

from nnembed.core.kind import ProgramKind
from nnembed.core.machine_model import MachineModel
from nnembed.core.registry import InModule


class Machines(ProgramKind):
    """Runs a state machine or a spiking network, one tick at a time."""

    name, title = "machine", "a network with memory"
    advice = "Give each next value as next(q), or write a table with the columns state and next."
    model_type = MachineModel
    learning = InModule("learn.learning:MachineLearning")
    predictor = InModule("learn.learning:MachinePredictor")
    planner = InModule("plan:MachinePlanner")
    exporter = InModule("export:MachineExporter")
    checker = InModule("checks:MachineChecker")
    buttons = InModule("..logic.buttons:LogicButtons")
    memory = InModule("memory:MachineMemory")
    clock = InModule("memory:MachineClock")
    judge = InModule("judge.judge:MachineJudge")
    reporter = InModule("views.text:MachineReporter")
    explainer = InModule("views.text:MachineExplainer")
    plotter = InModule("views.plot:MachinePlotter")
    course = InModule("views.lesson:MachineCourse")


PROVIDES = (Machines(),)
