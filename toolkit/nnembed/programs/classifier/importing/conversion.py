"""Converts a network that was trained elsewhere to an integer model, and checks that the two agree."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from nnembed.core.classifier_model import ClassifierModel
from nnembed.core.errors import CheckError, InputError
from nnembed.core.options import Observer
from nnembed.core.problem import MAX_CLASSES, Floats, Integers, check_counts, check_features
from nnembed.core.wording import listed
from nnembed.formats.data.layout import ADC_COLUMN
from nnembed.formats.model_file import save_model
from nnembed.learn.evaluation import Evaluation, confusion_of
from nnembed.programs.classifier.importing.agreement import Agreement, closest_model
from nnembed.programs.classifier.importing.class_names import TrueClasses, matched, output_names
from nnembed.programs.classifier.importing.original import Original
from nnembed.programs.classifier.importing.regression import refuse_regression
from nnembed.programs.classifier.learn.training import check_size
from nnembed.programs.classifier.quantize.ranges import check_magnitudes
from nnembed.programs.classifier.quantize.rounding import Names
from nnembed.programs.classifier.views.text import evaluation_text, shape_text, weights_text

MIN_AGREEMENT = 0.99


@dataclass(frozen=True)
class Conversion:
    """An imported classifier as an integer model, with how closely it follows the original."""

    model: ClassifierModel  # Give this to build, verify, export or predict.
    agreement: float  # On this share of rows that did not set the ranges, it chooses the original's class.
    differing_rows: tuple[int, ...]  # It chooses another class on these of the given rows.
    judged_on: str  # This says in words which rows `agreement` was measured on.
    evaluation: Evaluation | None  # This compares it with the rows' true classes, if those were given.

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the model file, which every command takes as its SPEC."""
        save_model(Path(path), self.model, {"agreement": self.agreement})

    def text(self) -> str:
        """Returns what `import` prints: the model's shape, its agreement, and any accuracy."""
        text = f"{shape_text(self.model)}\n{weights_text(self.model)}.\n\n"
        text += f"Agreement with the network: {self.agreement:.2%}, on {self.judged_on}."
        return f"{text}\n\n{evaluation_text(self.evaluation)}" if self.evaluation else text

    def __repr__(self) -> str:
        accuracy = f"; accuracy {self.evaluation.accuracy:.2%}" if self.evaluation else ""
        return f"<Conversion: agrees with the original on {self.agreement:.2%} of {self.judged_on}{accuracy}>"


def labels_of(y: ArrayLike | None, rows: int) -> TrueClasses | None:
    """Returns the true classes that the array `y` gives, one for each row, or None if `y` is None.

    Raises InputError if it has the wrong shape, mixes names with numbers, or has too many different values.
    """
    if y is None:
        return None
    if np.shape(y) not in ((rows,), (rows, 1)):
        raise InputError(f"y needs one class for each of the {rows:,} rows, but its shape is {np.shape(y)}.")
    try:
        classes, numbers = np.unique(np.ravel(y), return_inverse=True)
    except TypeError:
        raise InputError("y mixes names with numbers or missing values. Give each row a class.") from None
    if len(classes) > MAX_CLASSES:
        raise InputError(f"y has more than {MAX_CLASSES} different values. Give classes, not measurements.")
    return TrueClasses("the data", tuple(map(str, classes)), numbers)


def check_rows(readings: Floats) -> None:
    """Raises InputError if there are no rows, or if a reading is too large to be scaled."""
    if not len(readings):
        raise InputError("there are no rows. Give typical ones, such as the training set.")
    check_magnitudes(readings)


def convert(
    original: Original,
    readings: Floats,
    labels: TrueClasses | None,
    names: Names,
    least: float,
    observer: Observer,
) -> Conversion:
    """Converts an imported classifier to an integer model, and returns that with its agreement and accuracy.

    Raises CheckError unless the two choose the same class on at least the share `least` of rows, and
    InputError if the original or the rows are unsuitable. `names` has classes only if the user gave them.
    """
    if ADC_COLUMN in names.features:
        raise InputError(
            f"{ADC_COLUMN} is a recording's note of its ADC, not a feature. "
            "Fit without that column, and give its value as adc_bits=."
        )
    if not 0 <= least <= 1:
        raise InputError(f"the least agreement must be a share from 0 to 1, not {least!r}.")
    check_features(names.features, names.adc_bits)
    check_size(list(original.network.sizes))
    check_counts(readings, names.adc_bits)
    chosen = original.classify(readings)
    refuse_regression(original, readings, chosen, labels, names.classes, observer)
    names = names._replace(classes=output_names(original, names.classes, labels, observer))
    found = closest_model(original, readings, chosen, names)
    labels = labels and matched(labels, names.classes, chosen, observer)
    _check_agreement(found, chosen, names.classes, least)
    if unseen := [name for at, name in enumerate(names.classes) if at not in chosen]:
        observer.note(f"The original never chooses {listed(unseen)} on these rows. Add rows of each class.")
    evaluation = labels and _evaluation(labels, chosen, found.chosen)
    if evaluation and evaluation.accuracy <= evaluation.baseline < 1:
        observer.note(
            "The model is no better than always choosing the commonest class. "
            "Check that the columns are in the order of training, and scaled as they were then."
        )
    differing = tuple(np.flatnonzero(found.chosen != chosen).tolist())
    return Conversion(found.model, found.share, differing, found.judged_on, evaluation)


def _check_agreement(found: Agreement, chosen: Integers, classes: Sequence[str], least: float) -> None:
    lost = [classes[at] for at in found.lost_classes] if least >= MIN_AGREEMENT else []
    if found.share >= least and not lost:
        return
    missing = f", and misses many of {listed(lost)}" if lost else ""
    if lost or np.mean(found.chosen == chosen) < least:
        remedy = "Scale the features before training the original, or train with nnembed."
    else:  # The model follows the rows that set its ranges, but not others.
        remedy = "Give more rows, such as the whole training set, so that they show each feature's range."
    percent = int(found.share * 1000) / 10  # It is rounded down, so that it never looks like enough.
    raise CheckError(
        f"even at its finest, the integer model agrees with the original on only {percent}% of the rows"
        f"{missing}. {remedy} To take it as it is, lower min_agreement, as in --min-agreement "
        f"{min(int(percent), 98) / 100:g}"
    )


def _evaluation(labels: TrueClasses, by_original: Integers, by_model: Integers) -> Evaluation:
    confusion = confusion_of(labels.numbers, by_model, len(labels.classes))
    original_accuracy = float(np.mean(by_original == labels.numbers))
    return Evaluation(labels.classes, confusion, labels.source, float_accuracy=original_accuracy)
