"""Converts a fitted scikit-learn estimator to an integer model."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from nnembed.core.options import Observer
from nnembed.programs.classifier.importing.arguments import read_sklearn_arguments
from nnembed.programs.classifier.importing.conversion import MIN_AGREEMENT, Conversion, convert, labels_of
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
    original, readings, features = read_sklearn_arguments(estimator, X, features)
    labels, names = labels_of(y, len(readings)), Names(features, label, tuple(classes), adc_bits)
    return convert(original, readings, labels, names, min_agreement, observer or Observer())
