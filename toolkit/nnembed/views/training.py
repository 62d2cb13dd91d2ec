"""How a model came about, in a sentence or two."""

from typing import TYPE_CHECKING

from nnembed.core.options import Training
from nnembed.core.problem import DataSet
from nnembed.core.registry import RULES
from nnembed.core.values import LOWS
from nnembed.core.wording import counted
from nnembed.learn.rule import Learned
from nnembed.views.conversion import conversion_text
from nnembed.views.model import PLACES_ON_PAPER, model_text, number, scaling_text, size_text, sum_text
from nnembed.views.text import printable

if TYPE_CHECKING:
    from nnembed.learn.mlp.descent import Descent
    from nnembed.learn.one_unit.examples import Examples
    from nnembed.learn.one_unit.run import Run
    from nnembed.learn.patterns import Patterns
    from nnembed.learn.synth.synthesis import Synthesis

OPTIMISER_TITLES = {"adam": "Adam", "plain": "plain gradient descent"}
_ORIGINS = {"option": "as set", "file": "as in the file", "rule": "the rule's usual"}


def values_text(bipolar: bool) -> str:
    return "-1 and +1" if bipolar else "0 and 1"


def patterns_text(patterns: "Patterns") -> str:
    """Such as "values -1 and +1 (as in the file)"."""
    inputs, targets = (values_text(low < 0) for low in patterns.lows)
    if inputs == targets and patterns.stored_low is not None and not patterns.has_real_targets:
        text = f"values {inputs}"
    else:
        text = "real inputs" if patterns.stored_low is None else f"inputs {inputs}"
        text += ", real targets" if patterns.has_real_targets else f", targets {targets}"
    text += f" ({_ORIGINS[patterns.origin]})"
    data = patterns.problem
    if isinstance(data, DataSet) and not data.targets and len(data.classes) == 2 and data.classes[1] != "1":
        text += f", where the target is 1 for {data.classes[1]!r}"
    return text


def response_text(examples: "Examples") -> str:
    """Empty for the usual unit, which fires from a sum of 0."""
    response, fixed = examples.response, " There is no bias." * (not examples.has_bias)
    edge = number(response.firing_sum, PLACES_ON_PAPER)
    if response.dead_band is not None:
        lower = number(response.threshold - response.dead_band, PLACES_ON_PAPER)
        return f"The unit gives 1 above {edge}, -1 below {lower}, and 0 otherwise.{fixed}"
    if fixed or response.threshold or (response.is_strict and response.activation == "step"):
        return f"The unit fires {'above' if response.is_strict else 'from'} a sum of {edge}.{fixed}"
    return ""


def runs_text(runs: "tuple[Run, ...]") -> str:
    rule, patterns = RULES[runs[0].rule].title, runs[0].examples.patterns
    lines = [f"{rule} learned these sums, with {patterns_text(patterns)}:"]
    for run in runs:
        *weights, bias = run.weights
        total = sum_text(zip(patterns.input_names, weights, strict=True), bias)
        mistakes = run.mistakes(run.weights)
        left = f", with {counted(mistakes, 'mistake')} left" * (mistakes > 0)
        how = f"{counted(run.epochs, 'epoch')} at rate {number(run.rate, PLACES_ON_PAPER)}{left}"
        lines.append(f"  {run.examples.output}: {total}   ({how})")
    return "\n".join(map(printable, filter(None, [*lines, response_text(runs[0].examples)])))


def descent_text(descent: "Descent") -> str:
    network = descent.network
    best = f", in the best of {descent.tries} tries" if descent.tries > 1 else ""
    wrong = int(descent.wrong_counts[-1])
    left = f" On {counted(wrong, 'row')}, an output is still on the wrong side of halfway." * (wrong > 0)
    first, last = (number(error, PLACES_ON_PAPER) for error in descent.errors[[0, -1]])
    return (
        f"Backpropagation trained a {'-'.join(map(str, network.sizes))} {network.activation} network by "
        f"{OPTIMISER_TITLES[descent.optimiser]}, for {counted(descent.epochs, 'epoch')} at rate "
        f"{number(descent.rate)}{best}.\nIts error ({descent.measure}) went from {first} to {last}.{left}"
    )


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
    if trained.runs:
        drawn = f"\nThe starting weights were drawn with seed {training.seed}." * ("seed" in training.chosen)
        return runs_text(trained.runs) + drawn
    over = f" for inputs of {values_text(LOWS[training.values].input < 0)}" if training.values else ""
    return f"The weights were given{over}, so nothing was trained."


def network_text(trained: Learned, training: Training) -> str:
    model = f"The integer model has {size_text(trained.model)}:\n{model_text(trained.model)}"
    if trained.model.label is not None:
        model += f"\nThe first class with the highest score wins.\n{scaling_text(trained.model)}"
    method = method_text(trained, training)
    if trained.synthesis:
        return f"{model}\n\n{method}"
    return "\n\n".join(
        [method, *([conversion_text(trained.conversion)] if trained.conversion else []), model]
    )
