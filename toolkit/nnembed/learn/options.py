"""Which settings each rule can use. One that it cannot use is refused, since ignoring it would mislead."""

from collections.abc import Collection

from nnembed.activation import ActivationName
from nnembed.errors import InputError, choices
from nnembed.settings import RULE_SETTINGS, Rule, Training

# Each rule's default comes first.
RULE_ACTIVATIONS: dict[Rule, tuple[ActivationName, ...]] = {
    "hebb": ("step", "signum", "linear"),
    "perceptron": ("step", "signum"),
    "delta": ("step", "signum", "linear"),
    "backprop": ("tanh", "sigmoid", "relu", "linear"),
}

MAX_EPOCHS = 100_000
RATES = (1e-7, 1e3)  # sums are kept to nine decimals, and must fit 32 bits as integers
MAX_START = 1e4


def refuse_unused(training: Training, user: str, usable: Collection[str]) -> None:
    """`user` names what is about to train, such as "a classifier"."""
    if name := _first_unused(training, usable):
        raise InputError(f"{user} has no use for {_flag(name)}. Leave it out.")


def _first_unused(training: Training, usable: Collection[str]) -> str | None:
    given = (
        name for name in training.__struct_fields__ if getattr(training, name) != getattr(Training(), name)
    )
    return next((name for name in given if name not in usable), None)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def check_settings(rule: Rule, training: Training) -> None:
    if name := _first_unused(training, ("rule", *RULE_SETTINGS[rule])):
        takers = ", ".join(other for other, names in RULE_SETTINGS.items() if name in names)
        remedy = f"Leave it out, or choose a --rule that has: {takers}." if takers else "It is for data sets."
        raise InputError(f"the rule {rule} has no use for {_flag(name)}. {remedy}")
    if training.epochs is not None and training.epochs > MAX_EPOCHS:
        raise InputError(f"{training.epochs:,} epochs are more than the limit of {MAX_EPOCHS:,}.")
    if training.rate is not None and not RATES[0] <= training.rate <= RATES[1]:
        raise InputError(f"the rate {training.rate:g} is out of range. Use {RATES[0]:g} to {RATES[1]:g}.")
    if not all(abs(weight) <= MAX_START for weight in training.start or ()):
        raise InputError(f"starting weights must lie within ±{MAX_START:,.0f}.")


def activation_of(rule: Rule, training: Training) -> ActivationName:
    known = RULE_ACTIVATIONS[rule]
    for name in known:
        if training.activation in (None, name):
            return name
    wanted = str(training.activation)
    raise InputError(f"the rule {rule} cannot train a {wanted!r} unit. {choices(wanted, known)}")
