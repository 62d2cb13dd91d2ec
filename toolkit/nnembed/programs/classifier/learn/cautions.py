"""Finds the traps in a data set that the accuracy alone does not show."""

import numpy as np

from nnembed.core.classifier_model import ClassifierModel
from nnembed.core.mixtures import are_mixtures
from nnembed.core.problem import DataSet, Integers
from nnembed.core.wording import listed

_LEAST_ROWS = 30  # fewer may rise by chance
_LEAST_STEPS = 4  # With fewer steps, it is more likely a feature that has one value for each class.
_SAMPLED_ROWS = 20_000  # enough to see a trend
_RISING_SHARE = 0.95  # not all, since a clock starts again with each recording
_NOTABLE_LOSS, _NOTABLE_CLASS_LOSS = 0.02, 0.2  # of accuracy, and of one class's recall


def cautions(
    data: DataSet, sample: DataSet, unrounded: Integers, model: ClassifierModel, bits: int | None
) -> list[str]:
    """`unrounded` has the classes that the model gave the sample's rows before it was rounded."""
    labels, chosen = sample.labels, model.classify(sample.readings)
    lost = np.bincount(labels, (unrounded == labels) * 1 - (chosen == labels))
    harmed = np.flatnonzero(lost > _NOTABLE_CLASS_LOSS * np.bincount(labels))
    if lost.sum() > _NOTABLE_LOSS * len(labels):
        harmed = np.flatnonzero(lost > 0)
    before, after = (np.mean(each == labels) for each in (unrounded, chosen))
    remedy = " Without --bits, nnembed uses as many as it needs." * bool(bits)
    found = {
        "The readings of {} rise from row to row, or fall. That does no harm if the rows are only sorted. "
        "But a clock tells the classes apart only in this recording, so leave it out of --inputs or, with "
        "none, name it after --ignore.": _clocks(data),
        f"Rounding loses rows of {{}}: on the training rows, the accuracy falls from {before:.1%} to "
        f"{after:.1%}.{remedy}": [data.classes[at] for at in harmed],
        "The model never chooses {}, even on the training rows. Add rows of it, or try a larger --hidden.": [
            data.classes[at] for at in np.setdiff1d(labels, chosen)
        ],
    }
    return [text.format(listed(names)) for text, names in found.items() if names]


def mixture_cautions(parents: Integers) -> list[str]:
    if not (count := are_mixtures(parents).sum()):
        return []
    return [
        f"{count:,} of the rows lie between two others, as SMOTE makes them. The model learns from them, "
        "but its accuracy is measured without them."
    ]


def _clocks(data: DataSet) -> list[str]:
    if len(data.labels) < _LEAST_ROWS or len(data.features) == 1:  # a lone feature is just sorted
        return []
    steps = np.diff(data.readings[:_SAMPLED_ROWS], axis=0)
    rises, falls = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    is_one_way = np.maximum(rises, falls) >= _RISING_SHARE * np.maximum(rises + falls, _LEAST_STEPS)
    return [data.features[at] for at in np.flatnonzero(is_one_way)]
