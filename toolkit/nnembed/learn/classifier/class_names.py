"""Names an imported classifier's outputs, and checks the names against the classes that the rows have."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.options import Observer
from nnembed.core.problem import Floats, Integers, check_classes
from nnembed.core.wording import listed
from nnembed.formats.classes import renumbered
from nnembed.formats.options import option_text
from nnembed.learn.classifier.original import Original

_CLEAR_GAIN = 5  # rows. Among few rows, half of them are enough


class TrueClasses(NamedTuple):
    """The true class of each row."""

    source: str  # where they came from, for the report
    classes: tuple[str, ...]
    numbers: Integers  # each row's index into `classes`


def output_names(
    original: Original, given: Sequence[str], labels: TrueClasses | None, observer: Observer
) -> tuple[str, ...]:
    """The names that were given, or the original's, or the rows' classes in sorted order, or else numbers."""
    count = original.network.sizes[-1]
    numbered = tuple(map(str, range(count)))
    names = tuple(map(str, given)) or original.classes or numbered
    if len(names) != count:
        raise InputError(f"the original has {count} classes, but {len(names)} are named.")
    # An original that only numbers its classes may have been trained on those of the rows, in sorted order.
    if not given and names == numbered and labels and len(labels.classes) == count:
        names = labels.classes
        if names != numbered:
            observer.note(f"The outputs are taken to be {listed(names)}, in that order.")
    check_classes(names)
    return names


def matched(
    labels: TrueClasses, names: Sequence[str], chosen: Integers, observer: Observer
) -> TrueClasses | None:
    """The labels, numbered as the outputs are and then any others. None if no output has their names.

    Raises InputError if the original's `chosen` classes show that the outputs come in another order.
    """
    labels = TrueClasses(labels.source, *renumbered(labels.classes, labels.numbers, names))
    others = labels.classes[len(names) :]
    if (labels.numbers >= len(names)).all():
        observer.note(
            f"No accuracy is shown, since the outputs are {listed(names)} and the rows' classes are "
            f"{listed(others)}. To see it, name each output as the rows do, with --classes."
        )
        return None
    _check_order(labels, len(names), chosen)
    if others:
        observer.note(f"The original has no class {listed(others)}, so those rows count as wrong.")
    return labels


def refuse_regression(
    original: Original, readings: Floats, chosen: Integers, labels: TrueClasses | None, are_named: bool
) -> None:
    """Outputs with no softmax or sigmoid may be the scores of classes or quantities, such as temperatures."""
    if not original.bare_outputs:
        return
    doubt = "so it may be a regression, and nnembed imports only classifiers"
    if (chosen == chosen[0]).all():
        how = "on the same side of 0" if original.bare_outputs == 1 else "highest in the same place"
        raise InputError(
            f"the network's output is {how} for every row, {doubt}. "
            "If it does classify, give rows of each class, scaled as in training."
        )
    if original.bare_outputs > 1:
        return
    values = original.network.forward(readings)[-1][:, 1]
    if labels and len(labels.classes) == 2:
        # The classes may be in either order, so a count is taken from whichever end is nearer.
        at_zero, at_half = (abs(np.sum((values > at) == labels.numbers) - len(values) / 2) for at in (0, 0.5))
        if at_half - at_zero > max(_CLEAR_GAIN, len(values) / 10):
            raise InputError(
                f"the rows' classes part where the network's output is 0.5 and not 0, {doubt}. "
                "Take 0.5 from its last bias, and export it again."
            )
    elif not are_named and not _avoids_zero(values):
        raise InputError(
            f"the network has one output, from {values.min():.3g} to {values.max():.3g}, {doubt}. "
            "If it is a logit, name the class below 0 and the class above, as in --classes no,yes"
        )


def _avoids_zero(values: Floats) -> bool:
    """Training pushes a logit away from 0, whereas a quantity passes through 0 as through any other value.

    On each side of 0, it compares the inner and the outer half of the way to that side's median.
    """
    sides = [side for side in (values[values > 0], -values[values < 0]) if len(side)]
    if len(sides) < 2 or min(map(np.median, sides)) < 1:
        return False
    inner, outer = np.array([np.histogram(side, 2, (0, np.median(side)))[0] for side in sides]).T
    return bool((inner < outer).all() and np.sum(outer - inner) > 3 * np.sqrt(np.sum(outer + inner)))


def _check_order(labels: TrueClasses, outputs: int, chosen: Integers) -> None:
    order = _likeliest_order(labels, outputs, chosen)
    is_right, would_be_right = chosen == labels.numbers, order[chosen] == labels.numbers
    gained, lost = np.sum(would_be_right & ~is_right), np.sum(is_right & ~would_be_right)
    is_lopsided = gained >= max(3 * lost, min(_CLEAR_GAIN, len(chosen) / 2))
    is_beyond_chance = gained - lost > 3 * np.sqrt(gained + lost)
    if would_be_right.mean() > 0.5 and (is_lopsided or is_beyond_chance):
        option = option_text("classes", [labels.classes[at] for at in order])
        raise InputError(
            f"the rows' classes contradict the order {listed(labels.classes[:outputs])} of the outputs. In "
            f"that order the original is right on {is_right.mean():.0%} of the rows, and in another on "
            f"{would_be_right.mean():.0%}. For that one, give {option}"
        )


def _likeliest_order(labels: TrueClasses, outputs: int, chosen: Integers) -> Integers:
    """A class for each output. The output and class that share the most rows are paired first."""
    shared = np.eye(outputs, len(labels.classes)) / 2  # in a tie, an output keeps its name
    np.add.at(shared, (chosen, labels.numbers), 1)
    order = np.empty(outputs, np.int64)
    for _ in range(outputs):
        output, label = np.unravel_index(shared.argmax(), shared.shape)
        order[output] = label
        shared[output], shared[:, label] = -1, -1
    return order
