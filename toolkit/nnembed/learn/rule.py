"""Declares what a way of learning must supply, and checks the options against it. rules/ has the rules."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from nnembed.core.errors import InputError, choices
from nnembed.core.options import RULE_REGISTRY, ActivationName, Training, TrainingProgress, flag_of
from nnembed.core.problem import TruthTable
from nnembed.core.registry import Registry
from nnembed.learn.learned import Learned
from nnembed.learn.patterns import PatternSource


@dataclass(frozen=True)
class Rule:
    """A way of learning. Every rule can learn a truth table, and some can learn any kind's patterns."""

    name: str
    title: str
    settings: tuple[str, ...]  # It uses these training options, and refuses any other.
    train: Callable[[TruthTable, Training, TrainingProgress | None], Learned]
    train_on_patterns: Callable[[PatternSource, Training, TrainingProgress | None], Learned] | None = None


RULES: Registry[Rule] = RULE_REGISTRY


def chosen_rule(training: Training) -> Rule:
    """Returns the learning rule that the options name, or by default the rule `exact`.

    Raises InputError if an option was given that the rule cannot use.
    """
    rule = RULES[training.rule or "exact"]
    refuse_unused(training, f"the rule {rule.name}", ("rule", *rule.settings))
    if training.hidden == (0,):
        raise InputError(f"the rule {rule.name} needs hidden units. For none, use --rule delta.")
    return rule


def refuse_unused(training: Training, user: str, usable: Collection[str]) -> None:
    """Raises InputError if the user gave a training option whose name is not among the `usable` ones.

    `user` names what is about to train, such as "a classifier".
    """
    if unused := [name for name in training.given() if name not in usable]:
        rules = (rule for rule in RULES if "rule" in usable or rule.train_on_patterns)
        takers = ", ".join(rule.name for rule in rules if unused[0] in rule.settings)
        remedy = f"Leave it out, or choose a --rule that has: {takers}." if takers else "Leave it out."
        raise InputError(f"{user} has no use for {flag_of(unused[0])}. {remedy}")


def activation_of(training: Training, user: str, known: Sequence[ActivationName]) -> ActivationName:
    """Returns the activation that the options name or, if they name none, the first of the `known` ones.

    Raises InputError if the named one is not `known`. In that message, `user` names what is about to train.
    """
    wanted: ActivationName = training.activation or known[0]
    if wanted not in known:
        raise InputError(f"{user} cannot train a {wanted!r} unit. {choices(wanted, known)}")
    return wanted
