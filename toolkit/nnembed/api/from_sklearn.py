"""From a fitted scikit-learn estimator to an integer model."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from nnembed.core.errors import InputError
from nnembed.core.options import Observer
from nnembed.core.problem import as_readings, frame_columns
from nnembed.programs.classifier.importing.conversion import (
    MIN_AGREEMENT,
    Conversion,
    check_rows,
    convert,
    labels_of,
)
from nnembed.programs.classifier.importing.estimators import feature_count, read_estimator
from nnembed.programs.classifier.quantize.rounding import Names


def from_sklearn(
    estimator: Any,
    X: ArrayLike,  # noqa: N803 (scikit-learn's name for it)
    y: ArrayLike | None = None,
    *,
    features: Sequence[str] | None = None,
    classes: Sequence[str] = (),
    label: str = "class",
    adc_bits: int | None = None,
    min_agreement: float = MIN_AGREEMENT,
    observer: Observer | None = None,
) -> Conversion:
    """Converts a linear classifier or an MLPClassifier, alone or behind affine steps such as scalers and PCA.

    `X` holds typical rows, such as the training set, as the estimator takes them. They set each feature's
    range, and the agreement with `estimator.predict` is measured on rows that are held out from that.
    With their classes `y`, the result also has the accuracy. Features are named by `features`, by a data
    frame's columns, or else x0, x1 and so on. `classes` renames those of `estimator.classes_`, in order.
    Give `adc_bits` if the features are raw counts of an ADC.
    Raises CheckError if the model cannot agree with the estimator on `min_agreement` of the rows.
    """
    count = feature_count(estimator)
    names = list(frame_columns(X) if features is None else features)
    names = names or [*getattr(estimator, "feature_names_in_", (f"x{at}" for at in range(count)))]
    if len(names) != count:
        raise InputError(f"the estimator reads {count} features, but {len(names)} are named.")
    readings = as_readings(X.toarray() if hasattr(X, "toarray") else X, count)
    check_rows(readings)
    named = Names(tuple(map(str, names)), label, tuple(classes), adc_bits)
    original, labels = read_estimator(estimator, X, readings), labels_of(y, len(readings))
    return convert(original, readings, labels, named, min_agreement, observer or Observer())
