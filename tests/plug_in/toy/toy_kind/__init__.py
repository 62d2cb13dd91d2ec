"""A kit with no pins, which tells the sum of a unit that counts how often each input goes with a 1."""

from nnembed.core.kind import ProgramKind
from nnembed.core.model import Model
from nnembed.core.registry import InModule


class SumModel(Model, frozen=True):
    kind = "sums"

    true_rows: int


class Sums(ProgramKind):
    name, title, also_runs, model_type = "sums", "a unit's sums", ("gates",), SumModel
    learning, predictor = InModule("learn:Counting"), InModule("learn:SumPredictor")
    planner, checker = InModule("kit:SumPlanner"), InModule("kit:SumChecker")
    reporter, explainer = InModule("views:SumReporter"), InModule("views:SumExplainer")
    course = InModule("views:SumCourse")


PROVIDES = (Sums(),)
