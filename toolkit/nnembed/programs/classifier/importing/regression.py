"""Refuses to import a regression, whose outputs are quantities and would pass for the scores of classes."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.options import Observer
from nnembed.core.problem import Floats, Integers
from nnembed.formats.sheets.numbers import is_number
from nnembed.programs.classifier.importing.class_names import CLEAR_GAIN, TrueClasses
from nnembed.programs.classifier.importing.original import Original

_DOUBT = "so it may be a regression, and nnembed imports only classifiers"
_SAVED_SCORE = re.compile(r"(?i)prob|logit|confidence")  # A sheet may keep a classifier's own outputs.
_LEAST_VALUES = 8  # A column with fewer different values may hold classes.
_CURVE_FLOORS = {"sigmoid": 0, "tanh": -1}


def refuse_regression(
    original: Original,
    readings: Floats,
    chosen: Integers,
    labels: TrueClasses | None,
    named: Sequence[str],
    observer: Observer,
) -> None:
    """Raises InputError if the rows suggest that the network gives quantities, and not scores of classes.

    A network whose file shows that it classifies is not examined. `named` has the classes that the user gave.
    Where nothing settles the question, a note says so.
    """
    if not original.raw_outputs:
        return
    count = original.network.sizes[-1]
    is_lone = original.raw_outputs(readings[:1]).size == 1
    if labels and not (named and set(named) <= set(labels.classes)):
        _refuse_measured_labels(labels, count)
    is_vouched = bool(named) or has_a_class_for_each_output(original, labels)
    if (chosen == chosen[0]).all() and not (original.last_curve and (is_vouched or labels)):
        middle = 0.5 if original.last_curve == "sigmoid" else 0
        how = f"on the same side of {middle}" if is_lone else "highest in the same place"
        raise InputError(
            f"the network's output is {how} for every row, {_DOUBT}. "
            "If it does classify, give rows of each class, scaled as in training."
        )
    sums = original.network.forward(readings)[-1][:, 1]
    if is_lone and not original.last_curve and labels and len(labels.classes) == count:
        _refuse_cut_at_half(sums, labels)
    if is_vouched or (is_lone and _avoids_zero(sums)):
        return
    # A lone sigmoid is how most classifiers of two classes end, and a weak one never nears 0 or 1.
    is_unsaturated_tanh = original.last_curve == "tanh" and np.median(np.abs(sums)) < 1
    if is_lone and (is_unsaturated_tanh or not original.last_curve):
        values = original.raw_outputs(readings)
        raise InputError(
            f"the network has one output, from {values.min():.3g} to {values.max():.3g}, {_DOUBT}. "
            "If it does classify, name the class below 0 and the class above, as in --classes no,yes"
        )
    observer.note(
        "Nothing in the file or the rows shows that the network classifies, so its outputs are taken for "
        "scores of classes. If they are quantities, the model is of no use. To check, give --label."
    )


def has_a_class_for_each_output(original: Original, labels: TrueClasses | None) -> bool:
    """Tells whether the rows have true classes, and just as many different ones as the network has scores."""
    return labels is not None and len(labels.classes) == original.network.sizes[-1]


def refuse_predicted_column(original: Original, readings: Floats, columns: Mapping[str, Floats]) -> None:
    """Raises InputError if the network's output estimates one of the `columns` that it does not read.

    That marks it as a regression. If it ends in a sigmoid or a tanh, each column is also tried scaled to that
    curve's range.
    """
    assert original.raw_outputs
    outputs = original.raw_outputs(readings)
    for name, column in columns.items():
        is_known = ~np.isnan(column)
        if len(np.unique(column := column[is_known])) < _LEAST_VALUES or _SAVED_SCORE.search(name):
            continue
        targets = [column]
        if original.last_curve:
            targets.append(
                np.interp(column, (column.min(), column.max()), (_CURVE_FLOORS[original.last_curve], 1))
            )
        for target in targets:
            if np.square(outputs[is_known] - target[:, None]).mean(axis=0).min() < target.var() / 2:
                raise InputError(
                    f"the network's output estimates the column {name!r}, {_DOUBT}. If it does classify, "
                    "give the rows' classes with --label, or delete that column."
                )


def _refuse_measured_labels(labels: TrueClasses, count: int) -> None:
    """Refuses labels that are measurements. One whole number too many may be a class the network lacks."""
    if len(labels.classes) <= count or not all(map(is_number, labels.classes)):
        return
    if len(labels.classes) > count + 1 or any(re.search(r"[.,]\d*[1-9]", name) for name in labels.classes):
        raise InputError(
            f"the rows' labels are {len(labels.classes)} different numbers, where the network could tell "
            f"only {count} classes apart, {_DOUBT}. If it does classify, name each output as the rows do, "
            "with --classes."
        )


def _refuse_cut_at_half(values: Floats, labels: TrueClasses) -> None:
    """Refuses a lone output that parts the two classes at 0.5 clearly better than at 0."""
    # The classes may be in either order, so a count is taken from whichever end is nearer.
    at_zero, at_half = (abs(np.sum((values > at) == labels.numbers) - len(values) / 2) for at in (0, 0.5))
    if at_half - at_zero > max(CLEAR_GAIN, len(values) / 10):
        raise InputError(
            f"the rows' classes part where the network's output is 0.5 and not 0, {_DOUBT}. "
            "Take 0.5 from its last bias, and export it again."
        )


def _avoids_zero(values: Floats) -> bool:
    """Tells a logit, which training pushes away from 0, from a quantity, which passes through 0 freely.

    On each side of 0, it compares the inner and the outer half of the way to that side's median.
    """
    sides = [side for side in (values[values > 0], -values[values < 0]) if len(side)]
    if len(sides) < 2 or min(map(np.median, sides)) < 1:
        return False
    inner, outer = np.array([np.histogram(side, 2, (0, np.median(side)))[0] for side in sides]).T
    return bool((inner < outer).all() and np.sum(outer - inner) > 3 * np.sqrt(np.sum(outer + inner)))
