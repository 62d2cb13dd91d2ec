"""Reads a fitted scikit-learn estimator as a network.

Any step of a pipeline whose results prove to be affine is folded in, whatever its class. Estimators are used
only through their public methods and attributes, so scikit-learn is never imported.
"""

import copy
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.options import ActivationName
from nnembed.core.problem import Floats, Integers, frame_columns
from nnembed.learn.mlp.network import Network
from nnembed.programs.classifier.importing.original import Original, affine_map

_ACTIVATIONS: dict[str, ActivationName] = {"relu": "relu", "logistic": "sigmoid", "tanh": "tanh"}
_SCORING_METHODS = ("decision_function", "predict_joint_log_proba")  # Naive Bayes has only the second.
_TEST_ROWS = 64  # A step must prove to be affine on this many rows.
# Results may be off by this share of their spread, since steps may work in single precision.
_TOLERANCE = 1e-4
_USE_ANOTHER = "Use a linear one, such as LogisticRegression, or an MLPClassifier."

_Method = Callable[[Any], Any]


def feature_count(estimator: Any) -> int:
    """Returns how many features the estimator reads. Raises InputError unless it is a fitted classifier."""
    steps = _steps(estimator)
    name = type(steps[-1]).__name__
    if not hasattr(steps[-1], "predict"):
        raise InputError(f"from_sklearn cannot take a {name} as the classifier. {_USE_ANOTHER}")
    if not hasattr(steps[-1], "n_features_in_"):
        raise InputError(f"the {name} is not fitted. Call its fit method first.")
    if not hasattr(steps[-1], "classes_"):
        raise InputError(
            f"the {name} has no classes, and nnembed imports only classifiers, not regressions or "
            f"clusterings. {_USE_ANOTHER}"
        )
    return int(next(step.n_features_in_ for step in steps if hasattr(step, "n_features_in_")))


def read_estimator(estimator: Any, given: Any, readings: Floats) -> Original:
    """Returns the estimator as a network, or raises InputError if it is neither linear nor an MLP.

    `given` has the rows as the user gave them, and `readings` has them as an array.
    """
    classes = tuple(map(str, estimator.classes_))
    numbers = {name: at for at, name in enumerate(classes)}

    columns = frame_columns(given) if hasattr(estimator, "feature_names_in_") else []

    def call(methods: Sequence[_Method], rows: Floats) -> Any:
        values = type(given)(dict(zip(columns, rows.T, strict=True))) if columns else rows
        # Any warnings would be about rows that the user never gave.
        with warnings.catch_warnings(action="ignore"):
            for method in methods:
                values = method(values)
        return values.toarray() if hasattr(values, "toarray") else np.asarray(values)

    def classify(rows: Floats) -> Integers:
        try:
            answers = call([estimator.predict], rows)
        except (ValueError, TypeError) as error:
            raise InputError(f"the estimator cannot classify X: {error}") from None
        if answers.size != len(rows):
            raise InputError("the estimator gives several labels for a row. Fit it on one column of classes.")
        return np.array([numbers[str(answer)] for answer in answers.ravel()], np.int64)

    classify(readings[:1])  # Unsuitable rows must fail here, or one of the steps would be blamed for them.
    *transformers, classifier = _steps(estimator)
    network = _network(transformers, classifier, call, readings).with_two_scores()
    name = type(classifier).__name__
    if network.sizes[-1] != len(classes):
        raise InputError(
            f"from_sklearn cannot take a {name} that has no score for each class. {_USE_ANOTHER}"
        )
    why_misread = f"The {name} does not just choose the highest score, or a step clips. {_USE_ANOTHER}"
    return Original(network, classify, classes, why_misread)


def _steps(estimator: Any) -> list[Any]:
    """Returns the steps of a pipeline in order, with any nested pipelines flattened."""
    if hasattr(estimator, "best_estimator_"):  # The estimator is a search over parameters.
        return _steps(estimator.best_estimator_)
    if not hasattr(estimator, "steps"):
        return [estimator]
    return [
        inner for _, step in estimator.steps if step not in (None, "passthrough") for inner in _steps(step)
    ]


def _network(transformers: list[Any], classifier: Any, call: Callable[..., Any], readings: Floats) -> Network:
    methods = [_without_clipping(step).transform for step in transformers]
    is_layered = hasattr(classifier, "coefs_")
    scorers = [getattr(classifier, name) for name in _SCORING_METHODS if hasattr(classifier, name)][:1]
    front = _if_affine(partial(call, methods + scorers), readings) if is_layered or scorers else None
    if front is None:
        for count, step in enumerate(transformers, 1):
            if _if_affine(partial(call, methods[:count]), readings) is None:
                raise InputError(
                    f"from_sklearn cannot take a {type(step).__name__} before the classifier, since it is "
                    "not affine. Fit without it, or import only the steps that follow it."
                )
        raise InputError(
            f"from_sklearn cannot take a {type(classifier).__name__} whose scores are not linear. "
            f"{_USE_ANOTHER}"
        )
    weights, biases = front
    if not is_layered:
        return Network((weights,), (biases,))
    first, *later = classifier.coefs_
    network = Network(
        (weights @ first, *later),
        (biases @ first + classifier.intercepts_[0], *classifier.intercepts_[1:]),
        _ACTIVATIONS.get(classifier.activation, "relu"),
    )
    return network.multiplied_out() if classifier.activation == "identity" else network


def _without_clipping(step: Any) -> Any:
    """Turns off a scaler's clipping. Whether the clipping matters shows in the agreement."""
    if getattr(step, "clip", None) is True:
        step = copy.copy(step)
        step.clip = False
    return step


def _if_affine(function: Callable[[Floats], Any], readings: Floats) -> tuple[Floats, Floats] | None:
    """Returns the function's weights and biases, if they give its results on typical rows and on far ones."""

    def results(rows: Floats) -> Floats:
        return np.asarray(function(rows), np.float64).reshape(len(rows), -1)

    typical = readings[:: len(readings) // _TEST_ROWS + 1]
    centre, widths = typical.mean(axis=0), np.ptp(typical, axis=0)
    widths = np.where(widths > 0, widths, np.abs(centre).clip(1))
    far = centre + widths * np.random.default_rng(0).normal(size=(_TEST_ROWS, len(centre)))
    rows = np.vstack([typical, far])
    try:
        expected = results(rows)
        weights, biases = affine_map(results, centre, widths)
    except (ValueError, TypeError):  # For instance, an encoder may meet an unknown category.
        return None
    allowed = _TOLERANCE * np.ptp(expected, axis=0) + 1e-9 * np.abs(expected).max()
    is_affine = np.isfinite(expected).all() and (np.abs(rows @ weights + biases - expected) <= allowed).all()
    return (weights, biases) if is_affine else None
