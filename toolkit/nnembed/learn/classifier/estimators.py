"""Takes the weights out of a fitted scikit-learn estimator.

Estimators are known by their class's name and public attributes, so scikit-learn is never imported.
"""

from typing import Any

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.options import ActivationName
from nnembed.learn.mlp.network import Network

_LINEAR = ("Perceptron", "LogisticRegression", "LinearSVC", "SGDClassifier")
_ACTIVATIONS: dict[str, ActivationName] = {"relu": "relu", "logistic": "sigmoid", "tanh": "tanh"}
_SCALERS = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler")


def network_of(estimator: Any) -> Network:
    """The estimator as a network that reads raw readings: any scalers are folded into its first layer."""
    *scalers, classifier = _steps(estimator)
    network = _classifier(classifier)
    for scaler in reversed(scalers):
        gains, offsets = _affine(scaler)
        network = network.shifted(offsets).scaled(gains)
    return network


def _is_a(step: Any, names: tuple[str, ...]) -> bool:
    return any(base.__name__ in names for base in type(step).__mro__)


def _steps(estimator: Any) -> list[Any]:
    if hasattr(estimator, "best_estimator_"):  # a search over parameters
        return _steps(estimator.best_estimator_)
    if not _is_a(estimator, ("Pipeline",)):
        return [estimator]
    return [
        inner for _, step in estimator.steps if step not in (None, "passthrough") for inner in _steps(step)
    ]


def _check(step: Any, names: tuple[str, ...], role: str) -> None:
    if not _is_a(step, names):
        raise InputError(
            f"from_sklearn cannot take a {type(step).__name__} as {role}. Use {', '.join(names)}."
        )
    if not hasattr(step, "n_features_in_"):
        raise InputError(f"the {type(step).__name__} is not fitted. Call its fit method first.")


def _classifier(classifier: Any) -> Network:
    _check(classifier, (*_LINEAR, "MLPClassifier"), "the classifier")
    if _is_a(classifier, _LINEAR):
        weights = classifier.coef_
        weights = np.asarray(weights.toarray() if hasattr(weights, "toarray") else weights, np.float64).T
        network = Network((weights,), (classifier.intercept_ + np.zeros(weights.shape[1]),))
    elif classifier.out_activation_ != "softmax" and classifier.n_outputs_ > 1:
        raise InputError(
            "the MLPClassifier gives several labels for a row. Train it on one column of classes."
        )
    elif classifier.activation == "identity":
        network = Network(tuple(classifier.coefs_), tuple(classifier.intercepts_)).multiplied_out()
    else:
        network = Network(
            tuple(classifier.coefs_), tuple(classifier.intercepts_), _ACTIVATIONS[classifier.activation]
        )
    return network.with_two_scores()


def _affine(scaler: Any) -> tuple[Any, Any]:
    """The gains and offsets with which the scaler turns x into x × gain + offset."""
    _check(scaler, _SCALERS, "a step before the classifier")
    if _is_a(scaler, ("MinMaxScaler",)):
        return scaler.scale_, scaler.min_
    gains = np.ones(scaler.n_features_in_) / (1 if scaler.scale_ is None else scaler.scale_)
    centre = scaler.mean_ if getattr(scaler, "with_mean", False) else getattr(scaler, "center_", None)
    return gains, -gains * (0 if centre is None else centre)
