"""Names an imported classifier's outputs, and checks the names against the classes that the rows have."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.options import Observer
from nnembed.core.problem import Integers, check_classes
from nnembed.core.wording import listed
from nnembed.formats.data.classes import renumbered
from nnembed.formats.sheets.names import option_text
from nnembed.programs.classifier.importing.original import Original

CLEAR_GAIN = 5  # Another order must gain this many rows, or half of them if they are few.


class TrueClasses(NamedTuple):
    """Holds the true class of each row."""

    source: str  # The report names this as where they came from.
    classes: tuple[str, ...]
    numbers: Integers  # Each row has an index into `classes`.


def output_names(
    original: Original, given: Sequence[str], labels: TrueClasses | None, observer: Observer
) -> tuple[str, ...]:
    """Returns a class name for each output: the `given` ones, or the original's, or the rows', or numbers.

    The rows' classes are taken in sorted order, with a note. Raises InputError if the names are too many or
    too few.
    """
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
    """Returns the rows' classes, numbered as the outputs are, or None if no output has any of their names.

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


def _check_order(labels: TrueClasses, outputs: int, chosen: Integers) -> None:
    order = _likeliest_order(labels, outputs, chosen)
    is_right, would_be_right = chosen == labels.numbers, order[chosen] == labels.numbers
    gained, lost = np.sum(would_be_right & ~is_right), np.sum(is_right & ~would_be_right)
    is_lopsided = gained >= max(3 * lost, min(CLEAR_GAIN, len(chosen) / 2))
    is_beyond_chance = gained - lost > 3 * np.sqrt(gained + lost)
    if would_be_right.mean() > 0.5 and (is_lopsided or is_beyond_chance):
        option = option_text("classes", [labels.classes[at] for at in order])
        raise InputError(
            f"the rows' classes contradict the order {listed(labels.classes[:outputs])} of the outputs. In "
            f"that order the original is right on {is_right.mean():.0%} of the rows, and in another on "
            f"{would_be_right.mean():.0%}. For that one, give {option}"
        )


def _likeliest_order(labels: TrueClasses, outputs: int, chosen: Integers) -> Integers:
    """Pairs each output with a class, starting with the pair that shares the most rows."""
    shared = np.eye(outputs, len(labels.classes)) / 2  # In a tie, an output keeps its name.
    np.add.at(shared, (chosen, labels.numbers), 1)
    order = np.empty(outputs, np.int64)
    for _ in range(outputs):
        output, label = np.unravel_index(shared.argmax(), shared.shape)
        order[output] = label
        shared[output], shared[:, label] = -1, -1
    return order
