"""Defines each term and column that a sheet uses, so that a student needs nothing but the page."""

from collections.abc import Iterable

from nnembed.core.activation import CURVE_ARGUMENTS, CURVE_SCALES
from nnembed.core.model import Unit
from nnembed.learn.mlp.descent import Descent
from nnembed.learn.mlp.plain import output_activation
from nnembed.learn.one_unit.response import Response
from nnembed.learn.one_unit.run import Run
from nnembed.views.model import on_paper

Definitions = list[tuple[str, str]]  # Each pair is a term, and the rest of its sentence.

_WHOLE_ACTIVATIONS = {
    "step": "is 1 if s is 0 or more, and otherwise 0.",
    "signum": "is 1 if s is above 0, −1 if it is below 0, and otherwise 0.",
    "linear": "is s itself.",
    "relu": "is s held within 0 to 255: it is 0 if s is negative, and 255 if s is more than that.",
}
_CURVES = {"sigmoid": "1 / (1 + e⁻ˢ)", "tanh": "the hyperbolic tangent of s"}
# Each activation has a formula for its value, and one for its slope in terms of that value.
_ON_PAPER = {
    "sigmoid": ("1 / (1 + exp(−sum))", "y × (1 − y)"),
    "tanh": ("tanh(sum)", "1 − y²"),
    "relu": ("max(sum, 0)", "1 if y is above 0, and otherwise 0"),
    "linear": ("the sum itself", "1"),
}


def paper_number(value: float) -> str:
    """Writes a number to at most six decimals, with a true minus sign."""
    return on_paper(value).replace("-", "−")


def firing_text(response: Response) -> str:
    """Returns the sums at which a unit fires as words, such as "0 or more" or "above 0.5"."""
    edge = paper_number(response.firing_sum)
    return f"above {edge}" if response.is_strict else f"{edge} or more"


def unit_definitions(units: Iterable[Unit]) -> Definitions:
    """Returns a term and its definition for each activation and sign in these units' formulas."""
    activations, is_shifted = set(), False
    for unit in units:
        activations.add(unit.activation)
        is_shifted |= bool(unit.shift) and unit.activation not in CURVE_SCALES
    terms = [(f"{name}(s)", text) for name, text in _WHOLE_ACTIVATIONS.items() if name in activations]
    if is_shifted:
        terms.append(("s >> n", "is s divided by 2ⁿ and rounded down, so 5 >> 1 is 2, and −5 >> 1 is −3."))
    for name, (steps, one) in CURVE_SCALES.items():
        if name in activations:
            least, most = (paper_number(end / steps) for end in CURVE_ARGUMENTS[[0, -1]])
            text = (
                f"is {one} times {_CURVES[name]}, rounded to the nearest whole number. First round s down "
                f"to a multiple of 1/{steps}, and hold it within {least} to {most}."
            )
            terms.append((f"{one}·{name}(s)", text))
    return terms


def trace_definitions(run: Run, is_wide: bool) -> Definitions:
    """Returns a term and its definition for each column of a one-unit rule's table of steps, in order."""
    examples, rate = run.examples, paper_number(run.rate)
    inputs = "the list of the step's inputs" if is_wide else "an input, from the column that bears its name"
    constant = " The bias is one more weight, the last, and its x is always 1." if examples.has_bias else ""
    bias = ", plus the bias" if examples.has_bias else ""
    terms = [
        ("x", f"is {inputs}.{constant}"),
        ("t", "is the target: the output that the row should give."),
        ("sum", f"is each weight times its input, added up{bias}. Use the weights in the line above."),
        ("y", _output_text(run)),
    ]
    if run.rule == "delta":
        terms += [
            ("(t-y)²", "is the squared error of this step."),
            ("Σ(t-y)²", "is the total of the squared errors so far in this epoch. Each epoch starts at 0."),
        ]
    if run.rule == "perceptron" and examples.response.dead_band is not None:
        change = f"{rate} × t × x if y differs from t, and otherwise 0"
    else:
        change = f"{rate} × {run.formula.partition(',')[0].replace('-', '−')}"
    lists = " Write a list with commas between its numbers." if is_wide else ""
    return [
        *terms,
        ("Δw", f"is the change of each weight: {change}."),
        ("w", f"is each new weight: the one in the line above, plus its change.{lists}"),
    ]


def _output_text(run: Run) -> str:
    response = run.examples.response
    if run.rule == "delta":
        return "is the sum itself, since this rule learns from the sum."
    if response.activation == "linear":
        return f"is the sum less {paper_number(response.threshold)}." if response.threshold else "is the sum."
    if response.activation == "step":
        return f"is 1 if the sum is {firing_text(response)}, and otherwise {paper_number(response.low)}."
    lower = paper_number(response.threshold - (response.dead_band or 0))
    return f"is 1 if the sum is {firing_text(response)}, −1 if it is below {lower}, and otherwise 0."


def descent_definitions(descent: Descent) -> Definitions:
    """Returns a term and its definition for each column of backpropagation's table of steps."""
    hidden = descent.network.activation
    (value, slope), (last_value, last_slope) = _ON_PAPER[hidden], _ON_PAPER[output_activation(hidden)]
    layers: dict[tuple[str, ...], list[str]] = {}
    for name, sources in descent.units():
        layers.setdefault(sources, []).append(name)
    reading = "; ".join(f"for {', '.join(names)} they are {', '.join(of)}" for of, names in layers.items())
    if value != last_value:
        value = f"{value} for a hidden unit, and {last_value} for an output"
        slope = f"{last_slope} for an output. For a hidden unit it is {slope}"
    free = "" if descent.patterns.care.all() else " An x there is a don't-care, whose t − y counts as 0."
    return [
        ("x", f"is the list of the step's inputs. A unit's weights are in the order of its own: {reading}."),
        ("t", f"is the target of an output.{free}"),
        (
            "sum",
            "is each weight times its input, added up, plus the bias. Where a unit reads another, that "
            "input is the other's y. Throughout a step, use the weights from before it.",
        ),
        ("y", f"is {value}."),
        ("f′", f"is {slope}."),
        (
            "δ",
            "is (t − y) × f′ for an output, so work those out first. For a hidden unit, multiply the δ of "
            "each unit that reads it by the weight between the two, add these up, and multiply by "
            "its own f′.",
        ),
        ("E", "is half of (t − y)², added up over the outputs."),
        (
            "weights, bias",
            f"are the unit's new numbers: each old one, plus {paper_number(descent.rate)} × δ × its input. "
            "The input of the bias is 1. Write them with commas between.",
        ),
    ]
