"""From a fitted scikit-learn estimator to an integer model."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nnembed.core.errors import InputError
from nnembed.core.model import Model
from nnembed.core.model_file import save_model
from nnembed.core.problem import as_readings, check_classes, check_counts, check_features, frame_columns
from nnembed.formats.data_set import ADC_COLUMN
from nnembed.learn.classifier.estimators import network_of, rounded_model
from nnembed.learn.classifier.rounding import Names
from nnembed.learn.classifier.training import check_size


@dataclass(frozen=True)
class Conversion:
    model: Model  # give it to build, verify, export or predict
    agreement: float  # the share of the rows on which the model chooses the estimator's class
    differing_rows: tuple[int, ...]

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the model file, which every command takes as its SPEC."""
        save_model(Path(path), self.model)

    def __repr__(self) -> str:
        return f"<Conversion: agrees with the estimator on {self.agreement:.2%} of the rows>"


def from_sklearn(
    estimator: Any,
    X: ArrayLike,  # noqa: N803 (scikit-learn's name for it)
    *,
    features: Sequence[str] | None = None,
    label: str = "class",
    adc_bits: int | None = None,
) -> Conversion:
    """Converts a Perceptron, LogisticRegression, LinearSVC or MLPClassifier, alone or behind scalers.

    `X` holds typical rows, such as the training set, as the estimator takes them. They set each feature's
    range, and the agreement is measured on them. Features are named by `features`, by a data frame's
    columns, or else x0, x1 and so on. Give `adc_bits` if they are raw counts of an ADC.
    """
    network = network_of(estimator)
    count = len(network.weights[0])
    names = list(frame_columns(X) if features is None else features)
    names = names or [*getattr(estimator, "feature_names_in_", (f"x{at}" for at in range(count)))]
    if len(names) != count:
        raise InputError(f"the estimator reads {count} features, but {len(names)} are named.")
    classes = [str(name) for name in estimator.classes_]
    if ADC_COLUMN in names:
        raise InputError(
            f"{ADC_COLUMN} is a recording's note of its ADC, not a feature. "
            "Fit without that column, and give its value as adc_bits=."
        )
    check_features(names, adc_bits)
    check_classes(classes)
    check_size([count, *map(len, network.biases)])
    readings = as_readings(X.toarray() if hasattr(X, "toarray") else X, count)
    check_counts(readings, adc_bits)
    try:
        chosen = np.array([classes.index(str(name)) for name in estimator.predict(X)], np.int64)
    except ValueError as error:
        raise InputError(f"the estimator cannot classify X: {error}") from None
    model = rounded_model(
        network, readings, chosen, Names(tuple(map(str, names)), label, tuple(classes), adc_bits)
    )
    differing = np.flatnonzero(model.classify(readings) != chosen)
    return Conversion(model, 1 - len(differing) / len(chosen), tuple(differing.tolist()))
