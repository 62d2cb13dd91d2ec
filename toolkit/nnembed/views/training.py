"""How a model came about, in a sentence or two."""

from typing import TYPE_CHECKING

from nnembed.core.options import Training
from nnembed.core.registry import RULES
from nnembed.learn.rule import Learned
from nnembed.views.model import model_text, number, size_text, sum_text
from nnembed.views.text import counted, printable

if TYPE_CHECKING:
    from nnembed.learn.one_unit.run import Run
    from nnembed.learn.rules.backprop import Descent
    from nnembed.learn.synth.synthesis import Synthesis


def values_text(bipolar: bool) -> str:
    return "-1 and +1" if bipolar else "0 and 1"


def runs_text(runs: "tuple[Run, ...]") -> str:
    rule, examples = RULES[runs[0].rule].title, runs[0].examples
    lines = [f"{rule} learned these sums, over the values {values_text(examples.bipolar)}:"]
    for run in runs:
        *weights, bias = run.weights
        total = sum_text(zip(examples.table.inputs, weights, strict=True), bias)
        lines.append(
            f"  {run.examples.output}: {total}   ({counted(run.epochs, 'epoch')} at rate {number(run.rate)})"
        )
    return "\n".join(map(printable, lines))


def descent_text(descent: "Descent") -> str:
    network = descent.network
    best = f", in the best of {descent.tries} tries" if descent.tries > 1 else ""
    return (
        f"Backpropagation trained a {'-'.join(map(str, network.sizes))} {network.activation} network for "
        f"{counted(descent.epochs, 'epoch')} at rate {number(descent.rate)}{best}.\n"
        f"Its error went from {number(descent.errors[0])} to {number(descent.errors[-1])}."
    ) + " Linear layers multiply out to one, which the model holds." * (network.activation == "linear")


def synthesis_text(synthesis: "Synthesis", training: Training) -> str:
    if synthesis.proved_minimal:
        within = " within those limits" if training.max_weight or training.max_fan_in else ""
        return f"Proved minimal: no network{within} computes this table with fewer units."
    if synthesis.interrupted:
        return (
            "The best found before the search was stopped, and not proved minimal.\n"
            "Other commands will use it. To search in full, run `nnembed train` again with the same options."
        )
    advice = "" if training.effort == "high" else " --effort high searches longer."
    return f"The best found, and not proved minimal.{advice}"


def method_text(trained: Learned, training: Training) -> str:
    if trained.synthesis:
        return synthesis_text(trained.synthesis, training)
    if trained.descent:
        return descent_text(trained.descent)
    return runs_text(trained.runs) if trained.runs else "The weights were given, so nothing was trained."


def network_text(trained: Learned, training: Training) -> str:
    model = f"The integer model has {size_text(trained.model)}:\n{model_text(trained.model)}"
    method = method_text(trained, training)
    return f"{model}\n\n{method}" if trained.synthesis else f"{method}\n\n{model}"
