"""Measures a classifier of windows, which may leave some of them unknown."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from nnembed.core.problem import Bits, Integers
from nnembed.core.recordings import Recordings
from nnembed.core.window_model import UNSURE, WindowModel
from nnembed.learn.evaluation import Evaluation, confusion_of
from nnembed.programs.windows.learn.examples import WindowSet

UNKNOWN = "unknown"  # This is the answer to a window that gets no class.
HeldOut = Literal["people", "files", "takes", "test"]


@dataclass(frozen=True, eq=False, kw_only=True)
class WindowEvaluation(Evaluation):
    """An evaluation that counts windows. A window that is left unknown does not count as right.

    `confusion` has the windows that got a class, and `unsure` has the others, by their highest score.
    """

    unsure: Integers
    has_margin: bool
    held_out: HeldOut
    held_names: tuple[str, ...] = ()  # These people or files were held out, each in its turn.

    @property
    def windows(self) -> int:
        """The number of windows that were judged."""
        return int(self.totals.sum())

    @property
    def totals(self) -> Integers:
        return np.asarray((self.confusion + self.unsure).sum(axis=1))

    @property
    def unknown(self) -> float:
        """The share of the windows that were left unknown."""
        return int(self.unsure.sum()) / self.windows

    @property
    def accuracy_on_the_rest(self) -> float | None:
        """The accuracy on the windows that got a class, or None if none did."""
        return int(self.confusion.trace()) / int(self.confusion.sum()) if self.confusion.any() else None

    @property
    def accuracy_if_all_answered(self) -> float:
        """The accuracy of the same network with no margin."""
        return int((self.confusion + self.unsure).trace()) / self.windows

    def record(self) -> dict[str, Any]:
        names = ["accuracy", "baseline", "recall", "windows", "held_out"]
        if self.has_margin:
            names += ["unknown", "accuracy_on_the_rest", "accuracy_if_all_answered"]
        return {name: getattr(self, name) for name in names}


def window_evaluation(
    classes: tuple[str, ...], labels: Integers, best: Integers, is_sure: Bits, **origin: Any
) -> WindowEvaluation | None:
    """Counts the windows by their true class and their `best` score. It is None if none has a true class."""
    confusion, unsure = (
        confusion_of(labels[which], best[which], len(classes))
        for which in ((labels >= 0) & is_sure, (labels >= 0) & ~is_sure)
    )
    return WindowEvaluation(classes, confusion, unsure=unsure, **origin) if (labels >= 0).any() else None


def choices_of(model: WindowModel, examples: WindowSet) -> tuple[Integers, Bits]:
    """Returns the class with the highest score for each window, and whether it has the model's margin."""
    scores = model.scores(model.features(examples.features))
    return scores.argmax(axis=1), model.choices(scores) != UNSURE


def judged(model: WindowModel, recordings: Recordings, examples: WindowSet) -> WindowEvaluation | None:
    """Returns the model's accuracy on these windows of the recordings, or None if they have no classes."""
    origin: dict[str, Any] = {"source": recordings.name, "held_out": "test", "has_margin": model.margin > 0}
    best, is_sure = choices_of(model, examples)
    return window_evaluation(recordings.classes, examples.labels, best, is_sure, **origin)
