"""A kit that runs a trained spiking network, which was imported from a NIR graph."""

from nnembed.core.kind import ProgramKind
from nnembed.core.registry import InModule
from nnembed.core.spiking_model import SpikingModel


class Spiking(ProgramKind):
    """Steps layers of neurons with each row of spikes, and names the output that spiked most."""

    name, title = "spiking", "a trained spiking network"
    advice = "`nnembed import` makes one of a NIR graph."
    model_type = SpikingModel
    learning = InModule("learning:SpikingLearning")
    planner = InModule("plan:SpikingPlanner")
    checker = InModule("checks:SpikingChecker")
    sampling = InModule("sampling:SpikingSampling")
    predictor = InModule("prediction:SpikingPredictor")
    reporter = InModule("views.text:SpikingReporter")
    explainer = InModule("views.explanation:SpikingExplainer")
    plotter = InModule("views.raster:SpikingPlotter")
    exporter = InModule("export:SpikingExporter")


PROVIDES = (Spiking(),)
