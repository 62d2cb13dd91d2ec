"""The integer model that classifies windows of a signal: a classifier whose features sum a window up."""

from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnembed.core.classifier_model import ClassifierModel
from nnembed.core.errors import InputError
from nnembed.core.problem import Floats, Integers
from nnembed.core.window_features import FEATURE_BITS, Window, feature_names, features_of

UNSURE = -1  # This stands for a class when none is chosen.


class WindowModel(ClassifierModel, frozen=True, kw_only=True):
    """A classifier whose `inputs` are the features of a window."""

    kind: ClassVar[str] = "windows"

    window: Window
    margin: int = 0  # No class is chosen unless its score beats every other by this much.

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.inputs, self.adc_bits) != (feature_names(self.window), FEATURE_BITS):
            raise InputError("the model's inputs are not the features of its window. Train the model again.")
        if not 0 <= self.margin < 2**32:
            raise InputError(f"a margin must lie from 0 to {2**32 - 1:,}, not at {self.margin:,}.")

    @property
    def file_format(self) -> int:
        return 4

    def scores_of(self, counts: NDArray[np.int16]) -> Integers:
        """Returns every class's score for counts that come as windows × rows × axes."""
        return self.scores(self.features(features_of(self.window, counts)))

    def choose(self, counts: NDArray[np.int16]) -> Integers:
        """Returns each window's class, as an index into `outputs`, or UNSURE if it lacks the margin."""
        return self.choices(self.scores_of(counts))

    def choices(self, scores: Integers) -> Integers:
        """Returns the class that each row of scores gives, as `choose` does."""
        return np.where(leads_of(scores) >= self.margin, scores.argmax(axis=1), UNSURE)


def leads_of(scores: ArrayLike) -> Floats:
    """Returns by how much each window's highest score beats its next."""
    ranked = np.sort(np.asarray(scores, np.float64), axis=1)
    return np.asarray(ranked[:, -1] - ranked[:, -2])
