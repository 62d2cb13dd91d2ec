"""From a fitted scikit-learn estimator to an integer model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nnembed.api.convert import MIN_AGREEMENT, Conversion, convert
from nnembed.core.errors import InputError
from nnembed.core.problem import as_readings, frame_columns
from nnembed.learn.classifier.estimators import network_of
from nnembed.learn.classifier.rounding import Names


def from_sklearn(
    estimator: Any,
    X: ArrayLike,  # noqa: N803 (scikit-learn's name for it)
    *,
    features: Sequence[str] | None = None,
    label: str = "class",
    adc_bits: int | None = None,
    min_agreement: float = MIN_AGREEMENT,
) -> Conversion:
    """Converts a Perceptron, LogisticRegression, LinearSVC or MLPClassifier, alone or behind scalers.

    `X` holds typical rows, such as the training set, as the estimator takes them. They set each feature's
    range, and the agreement is measured on them. Features are named by `features`, by a data frame's
    columns, or else x0, x1 and so on. Give `adc_bits` if they are raw counts of an ADC.
    Raises CheckError if the model cannot agree with the estimator on `min_agreement` of the rows.
    """
    network = network_of(estimator)
    count = len(network.weights[0])
    names = list(frame_columns(X) if features is None else features)
    names = names or [*getattr(estimator, "feature_names_in_", (f"x{at}" for at in range(count)))]
    if len(names) != count:
        raise InputError(f"the estimator reads {count} features, but {len(names)} are named.")
    classes = [str(name) for name in estimator.classes_]
    readings = as_readings(X.toarray() if hasattr(X, "toarray") else X, count)
    try:
        chosen = np.array([classes.index(str(name)) for name in estimator.predict(X)], np.int64)
    except ValueError as error:
        raise InputError(f"the estimator cannot classify X: {error}") from None
    named = Names(tuple(map(str, names)), label, tuple(classes), adc_bits)
    return convert(network, readings, chosen, named, min_agreement)
