"""Explains what a spiking network does with some takes: its spikes, its totals and its operations."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from nnembed.core.spec import Spec
from nnembed.core.spiking_model import INPUT, SpikingModel
from nnembed.core.takes import Take, Takes, disturbed_copies
from nnembed.core.wording import counted
from nnembed.learn.learning import Outcome
from nnembed.programs.spiking.views.activity import Activity, activity_of
from nnembed.programs.spiking.views.text import layers_text
from nnembed.views.capabilities import Explainer, Explanation
from nnembed.views.text import printable, text_table

_COLUMNS = 64  # The raster has so many, and each may stand for several steps.
_MOST_LANES = 16  # Only the busiest neurons of a hidden layer, and the busiest inputs, get a line.


@dataclass(frozen=True, eq=False)
class SpikingExplanation(Explanation):
    """Shows the first take in full, and the mean activity of all."""

    model: SpikingModel
    takes: list[Take]
    origin: str  # This says where the takes came from.
    activity: Activity

    def text(self) -> str:
        model, activity = self.model, self.activity
        figures = [
            ("steps", f"{activity.steps:,.10g}"),
            ("input spikes", f"{activity.spikes[INPUT]:,.1f}"),
            ("effective ACs: a spike adds a weight", f"{activity.effective_acs:,.1f}"),
            ("effective MACs: a potential times a weight", f"{activity.effective_macs:,.1f}"),
            ("dense: every weight at every step", f"{activity.dense:,.1f}"),
            ("activation sparsity", f"{activity.activation_sparsity:.1%}"),
            ("connection sparsity", f"{activity.connection_sparsity:.1%}"),
        ]
        return "\n\n".join(
            [
                layers_text(model, activity),
                self._raster(),
                f"Synaptic operations, as NeuroBench counts them, over {counted(len(self.takes), 'take')} "
                f"{self.origin}:",
                text_table(("in a take", "mean"), figures, right={1}),
            ]
        )

    def facts(self) -> dict[str, Any]:
        classes, totals = list(self.model.outputs), self.model.totals(self.takes)
        takes = [{"class": classes[each.argmax()], "totals": each.tolist()} for each in totals]
        return {"takes": takes, "activity": asdict(self.activity)}

    def _raster(self) -> str:
        """Draws the first take in characters, with a line for each of the busiest inputs and neurons."""
        model, take = self.model, self.takes[0]
        run, width = {INPUT: take} | model.run(take), -(-len(take) // _COLUMNS)
        output, rows = model.layers[model.output_layer].name, []
        for name in [*(each for each in run if each != output), output]:
            totals, names = run[name].sum(axis=0), lane_names(model, name)
            if name == output:
                shown = list(range(len(names)))
            elif name in model.integrators:
                continue
            else:
                shown = sorted(at for at in np.argsort(-totals, kind="stable")[:_MOST_LANES] if totals[at])
            marks = np.add.reduceat(run[name].astype(int), range(0, len(take), width)).T
            for at in shown:
                line = "" if name in model.integrators else "".join(np.where(marks[at], "|", "."))
                rows.append((names[at], line, f"{totals[at]:,}"))
        chosen = list(model.outputs)[run[output].sum(axis=0).argmax()]
        return (
            f"The first take has {counted(len(take), 'step')}, and its class is {printable(chosen)}. Its "
            "outputs stand under the busiest inputs and hidden neurons:\n\n"
        ) + text_table(("", f"spikes, at {counted(width, 'step')} a column", "total"), rows, right={2})


class SpikingExplainer(Explainer):
    """Explains a network on the takes of --test, or else on those that its import kept."""

    def explain(self, outcome: Outcome) -> SpikingExplanation:
        model = outcome.model
        assert isinstance(model, SpikingModel)
        takes, origin = shown_takes(self.spec, model)
        return SpikingExplanation(outcome, model, takes, origin, activity_of(model, takes))


def shown_takes(spec: Spec, model: SpikingModel) -> tuple[list[Take], str]:
    """Returns the takes to show, and words that say where they came from."""
    if isinstance(spec.test, Takes):
        return spec.test.takes, "of --test"
    if model.examples:
        return model.example_takes, "that the import kept (--test gives others)"
    silence = np.zeros((min(model.take_steps, 1000), len(model.inputs)), bool)
    return disturbed_copies([silence], 1, np.random.default_rng(0)), "of random spikes (--test gives others)"


def lane_names(model: SpikingModel, layer: str) -> list[str]:
    """Returns a name for each input, class or other neuron of the layer."""
    if layer == INPUT:
        return list(model.inputs)
    if layer == model.layers[model.output_layer].name:
        return [f"class {name}" for name in model.outputs]
    return [f"{layer}[{at}]" for at in range(model.sizes[layer])]
