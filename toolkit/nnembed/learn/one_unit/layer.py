"""Makes a rule for a whole table or data set out of one that trains a single unit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from nnembed.core.errors import InputError
from nnembed.core.options import ActivationName, Training, TrainingProgress, Values
from nnembed.learn.learned import Learned
from nnembed.learn.one_unit.examples import Examples
from nnembed.learn.one_unit.response import Response
from nnembed.learn.one_unit.run import Run, RunProgress, UnitRuns
from nnembed.learn.patterns import PatternSource
from nnembed.learn.rule import Rule, activation_of
from nnembed.learn.table_patterns import for_tables

_SETTINGS = ("values", "rate", "epochs", "start", "seed", "activation", "threshold", "fires")
_ALL_BIPOLAR: dict[ActivationName, Values] = {"step": "bipolar", "signum": "bipolar", "linear": "bipolar"}


@dataclass(frozen=True, kw_only=True)
class OneUnitRule(Rule):
    """A rule that trains one unit for each output. It can also give each unit's set-up without training."""

    examples: Callable[[PatternSource, Training], list[Examples]]  # It gives each output's training rows.
    rate: Callable[[Examples, Training], float]  # It gives the learning rate of one unit.


def given_rate(_: Examples, training: Training) -> float:
    """Returns the learning rate that --rate gives, or 1 if that option is not set."""
    return training.rate or 1.0


def one_unit_rule(
    name: str,
    title: str,
    run: Callable[[Examples, Training, RunProgress], Run],
    usual_values: Mapping[ActivationName, Values] = _ALL_BIPOLAR,
    more_settings: Sequence[str] = (),
    fits_the_sum: bool = False,
    rate: Callable[[Examples, Training], float] = given_rate,
) -> OneUnitRule:
    """Returns the rule that calls `run` for each output, and rounds the trained units to a model.

    `usual_values` maps each activation that the rule can train, the default first, to its usual values. A
    rule that fits the sum to the targets can take real targets, and its unit fires from halfway up them.
    """

    def examples(source: PatternSource, training: Training) -> list[Examples]:
        activation = _activation(training, f"the rule {name}", list(usual_values))
        patterns = source(training, usual_values[activation])
        if not fits_the_sum:
            patterns.refuse_real_targets(f"the rule {name}")
            if activation == "signum" and not patterns.lows.target:
                raise InputError(
                    "this unit gives -1, 0 or 1, so it needs targets of -1 and +1. "
                    "Write them so, or give --values bipolar or --values binary-bipolar."
                )
        has_bias = training.threshold is None
        usual_threshold = patterns.middle if fits_the_sum else 0.0
        threshold = usual_threshold if training.threshold is None else training.threshold
        is_strict = training.fires == "above" or activation != "step"
        response = Response(activation, patterns.lows.target, threshold, is_strict, training.dead_band)
        return [Examples.of(patterns, at, response, has_bias) for at in range(len(patterns.output_names))]

    def train(source: PatternSource, training: Training, progress: TrainingProgress | None) -> Learned:
        units, runs = examples(source, training), list[Run]()

        def report(share_of_run: float) -> None:
            if progress:
                progress((len(runs) + share_of_run) / len(units), len(runs) + 1)

        for unit in units:
            report(0)
            runs.append(run(unit, training, report))
        model, conversion = units[0].patterns.model_of_units([run.weights for run in runs], units[0].response)
        return UnitRuns(model, tuple(runs), conversion=conversion)

    settings = (*_SETTINGS, *more_settings)
    return OneUnitRule(name, title, settings, for_tables(train), train, examples=examples, rate=rate)


def _activation(training: Training, user: str, known: Sequence[ActivationName]) -> ActivationName:
    """Returns the activation that the options ask for. A dead band is a signum whose zero is widened."""
    if training.dead_band is not None and training.activation not in (None, "signum"):
        raise InputError("--dead-band makes the unit give -1, 0 or 1. Leave out --activation.")
    activation = activation_of(training, user, known) if training.dead_band is None else "signum"
    if training.fires and activation != "step":
        raise InputError(
            "--fires is for a hard limit. Any other unit is 1 only above its threshold. Leave it out."
        )
    return activation
