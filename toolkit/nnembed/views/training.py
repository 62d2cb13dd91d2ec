"""Says in a few sentences how a model came about."""

from nnembed.core.options import Training
from nnembed.core.values import LOWS
from nnembed.core.wording import counted
from nnembed.learn.learning import Outcome
from nnembed.learn.mlp.descent import Descent
from nnembed.learn.one_unit.examples import Examples
from nnembed.learn.one_unit.run import Run, runs_of
from nnembed.learn.patterns import Patterns
from nnembed.learn.rule import RULES
from nnembed.learn.synth.synthesis import Synthesis
from nnembed.views.conversion import conversion_text
from nnembed.views.model import model_text, number, on_paper, size_text, sum_text
from nnembed.views.text import printable

OPTIMISER_TITLES = {"adam": "Adam", "plain": "plain gradient descent"}
_ORIGINS = {"option": "as set", "file": "as in the file", "rule": "the rule's usual"}


def values_text(bipolar: bool) -> str:
    """Names the two values of a signal: "-1 and +1" if it is bipolar, and otherwise "0 and 1"."""
    return "-1 and +1" if bipolar else "0 and 1"


def patterns_text(patterns: Patterns) -> str:
    """Says which values a rule was shown and why, as in "values -1 and +1 (as in the file)"."""
    inputs, targets = (values_text(low < 0) for low in patterns.lows)
    if inputs == targets and patterns.stored_low is not None and not patterns.has_real_targets:
        text = f"values {inputs}"
    else:
        text = "real inputs" if patterns.stored_low is None else f"inputs {inputs}"
        text += ", real targets" if patterns.has_real_targets else f", targets {targets}"
    return f"{text} ({_ORIGINS[patterns.origin]}){patterns.values_remark()}"


def response_text(examples: Examples) -> str:
    """Says at which sums the unit fires. It is empty for the usual unit, which fires from a sum of 0."""
    response, fixed = examples.response, "" if examples.has_bias else " There is no bias."
    edge = on_paper(response.firing_sum)
    if response.dead_band is not None:
        lower = on_paper(response.threshold - response.dead_band)
        return f"The unit gives 1 above {edge}, -1 below {lower}, and 0 otherwise.{fixed}"
    if fixed or response.threshold or (response.is_strict and response.activation == "step"):
        return f"The unit fires {'above' if response.is_strict else 'from'} a sum of {edge}.{fixed}"
    return ""


def _runs_text(runs: tuple[Run, ...]) -> str:
    """Gives the sum that a one-unit rule learned for each output, with its epochs and any mistakes left."""
    rule, patterns = RULES[runs[0].rule].title, runs[0].examples.patterns
    lines = [f"{rule} learned these sums, with {patterns_text(patterns)}:"]
    for run in runs:
        *weights, bias = run.weights
        total = sum_text(zip(patterns.input_names, weights, strict=True), bias)
        mistakes = run.mistakes(run.weights)
        left = f", with {counted(mistakes, 'mistake')} left" if mistakes else ""
        how = f"{counted(run.epochs, 'epoch')} at rate {on_paper(run.rate)}{left}"
        lines.append(f"  {run.examples.output}: {total}   ({how})")
    return "\n".join(map(printable, filter(None, [*lines, response_text(runs[0].examples)])))


def descent_text(descent: Descent) -> str:
    """Says what network backpropagation trained, for how long, and how its error changed."""
    network = descent.network
    best = f", in the best of {descent.tries} tries" if descent.tries > 1 else ""
    wrong = int(descent.wrong_counts[-1])
    left = f" On {counted(wrong, 'row')}, an output is still on the wrong side of halfway." if wrong else ""
    first, last = map(on_paper, descent.errors[[0, -1]])
    return (
        f"Backpropagation trained a {'-'.join(map(str, network.sizes))} {network.activation} network by "
        f"{OPTIMISER_TITLES[descent.optimiser]}, for {counted(descent.epochs, 'epoch')} at rate "
        f"{number(descent.rate)}{best}.\nIts error ({descent.measure}) went from {first} to {last}.{left}"
    )


def synthesis_text(synthesis: Synthesis, training: Training) -> str:
    """Says whether the search proved its network minimal and, if not, how to search for longer."""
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


def search_remark(outcome: Outcome) -> str:
    """Says whether the search proved its network minimal. It is empty if no search made the network."""
    return method_text(outcome) if isinstance(outcome.learned, Synthesis) else ""


def method_text(outcome: Outcome) -> str:
    """Returns sentences on how the model was found: by a search, by a learning rule, or as given weights."""
    learned, training = outcome.learned, outcome.spec.training
    if isinstance(learned, Synthesis):
        return synthesis_text(learned, training)
    if isinstance(learned, Descent):
        return descent_text(learned)
    if runs := runs_of(learned):
        if "seed" in training.chosen:
            return f"{_runs_text(runs)}\nThe starting weights were drawn with seed {training.seed}."
        return _runs_text(runs)
    if training.rule and not outcome.spec.model:
        return f"The rule {training.rule} found these weights."
    over = f" for inputs of {values_text(LOWS[training.values].input < 0)}" if training.values else ""
    return f"The weights were given{over}, so nothing was trained."


def network_text(outcome: Outcome, legend: str = "") -> str:
    """Shows the integer model's units and how they were found. A `legend` follows the units."""
    model = f"The integer model has {size_text(outcome.model)}:\n{model_text(outcome.model)}{legend}"
    if isinstance(outcome.learned, Synthesis):
        return f"{model}\n\n{method_text(outcome)}"
    steps = outcome.learned.conversion
    return "\n\n".join([method_text(outcome), *([conversion_text(steps)] if steps else []), model])
