"""Explains why a network gives its answers, and whether a smaller one would do."""

from typing import Unpack

from nnembed.api.read import read
from nnembed.api.train import Trained, train
from nnembed.core.errors import InputError
from nnembed.core.options import Options
from nnembed.core.spec import SpecSource
from nnembed.views.capabilities import Explainer, Explanation


def explain(spec: SpecSource | Trained = None, **options: Unpack[Options]) -> Explanation:
    """Returns the explanation of a spec's network: its units' sums, and whether one unit would be enough.

    It trains the spec first, unless it is given the result of `train`. A data set raises InputError.

    >>> explain("xor").proof
    {'y': Proof(true_rows=(1, 2), false_rows=(0, 3))}
    """
    if not isinstance(spec, Trained):
        spec = read(spec, **options)
        return Explainer.of(spec).explain(train(spec))
    if options:
        raise InputError("options cannot change a network that is already trained. Pass them to train().")
    return Explainer.of(spec.spec).explain(spec)
