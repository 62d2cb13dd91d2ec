"""How a classifier fares on rows whose classes are known."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from nnembed.core.problem import Integers, NewRows

Together = Literal["rows", "groups", "stretches", "copies"]


@dataclass(frozen=True, eq=False)
class Evaluation:
    classes: tuple[str, ...]  # the model's, then any that only the rows have
    confusion: Integers  # of the integer model: rows of each true class × the class that it chose
    source: str = ""  # the rows' file or folder. Empty if they were held out of a trial run
    together: Together = "rows"  # what was held out whole
    float_accuracy: float | None = None  # with neither features nor weights rounded
    group_column: str | None = None  # The groups of this column were held out. Files and takes have none.

    @property
    def rows(self) -> int:
        return int(self.confusion.sum())

    @property
    def accuracy(self) -> float:
        return int(self.confusion.trace()) / self.rows

    @property
    def baseline(self) -> float:
        """The accuracy of always choosing the class that is commonest among these rows."""
        return int(self.confusion.sum(axis=1).max()) / self.rows

    @property
    def recall(self) -> dict[str, float]:
        """For each class that has rows, the share of them that the model finds."""
        counts = zip(self.confusion.diagonal().tolist(), self.confusion.sum(axis=1).tolist(), strict=True)
        return {name: found / rows for name, (found, rows) in zip(self.classes, counts, strict=True) if rows}

    def record(self) -> dict[str, Any]:
        figures = {name: getattr(self, name) for name in ("accuracy", "baseline", "recall", "rows")}
        return figures | {"held_out": "test" if self.source else self.together}


def confusion_of(labels: Integers, chosen: Integers, classes: int) -> Integers:
    return np.bincount(labels * classes + chosen, minlength=classes**2).reshape(classes, classes)


def evaluation_of(examples: NewRows, chosen: Integers) -> Evaluation | None:
    """`chosen` has a model's class for each complete row. None if none of those says its own."""
    labels = examples.labels[examples.is_complete]
    confusion = confusion_of(labels[labels >= 0], chosen[labels >= 0], len(examples.classes))
    return Evaluation(examples.classes, confusion, examples.name) if confusion.any() else None
