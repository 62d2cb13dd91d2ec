"""Describes a spiking network in words and tables."""

from nnembed.core.neurons import Neurons
from nnembed.core.problem import Integers
from nnembed.core.spiking_model import SpikingModel
from nnembed.core.takes import Takes
from nnembed.core.wording import counted, listed
from nnembed.learn.learning import Outcome
from nnembed.programs.spiking.views.activity import Activity
from nnembed.views.capabilities import Reporter
from nnembed.views.text import text_table


class SpikingReporter(Reporter):
    """Shows the layers, since there is nothing to train."""

    def text(self, outcome: Outcome) -> str:
        assert isinstance(outcome.model, SpikingModel)
        return layers_text(outcome.model)


def layers_text(model: SpikingModel, activity: Activity | None = None) -> str:
    """Returns a sentence on the network's size, and a table of its layers, with their spikes if given."""
    header, rows = ["layer", "neurons", "type", "reads", *(["spikes a take"] if activity else [])], []
    for layer in model.layers:
        reads = [f"{name} (a step ago)" if model.is_delayed(name, layer) else name for name in layer.weights]
        rows.append([layer.name, f"{len(layer.neurons):,}", _type_of(layer.neurons), ", ".join(reads)])
        if activity:
            rows[-1].append(f"{activity.spikes[layer.name]:,.1f}" if layer.neurons.threshold else "")
    size = f"{counted(len(model.inputs), 'input')}, {counted(len(model.outputs), 'output')}"
    size += f" and {counted(model.connections, 'weight')}"
    table = text_table(header, rows, right={1, 4})
    return f"A spiking network of {size}, in {model.bits} bits.\n\n{table}"


def accuracy_text(model: SpikingModel, given: Takes, chosen: Integers) -> str:
    """Compares the chosen classes with the takes' own, or returns "" if no take has one."""
    names = [name.casefold() for name in model.outputs]
    pairs = [(own, names[at]) for own, at in zip(given.labels, chosen, strict=False) if own]
    if not pairs:
        return ""
    if others := sorted({own for own, _ in pairs if own.casefold() not in names}):
        return (
            f"No accuracy is given, since the network has no class {listed(others)}. See import's --classes."
        )
    right = sum(own.casefold() == name for own, name in pairs)
    return f"Accuracy: {right / len(pairs):.1%}, which is {right:,} of {counted(len(pairs), 'take')}."


def _type_of(neurons: Neurons) -> str:
    """Returns the name that NIR has for such neurons."""
    if neurons.threshold and not neurons.current_kept and set(neurons.kept) == {neurons.one}:
        return "IF"
    return ("Cuba" if neurons.current_kept else "") + ("LIF" if neurons.threshold else "LI")
