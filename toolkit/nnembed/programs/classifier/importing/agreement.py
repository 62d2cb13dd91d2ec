"""Finds the plainest integer model that follows an imported classifier, and measures how well it does.

A model agrees too easily on the rows that set its ranges, since none of them can saturate. So trial models
are made without some rows, and judged on those. Where the rows are few, made-up ones judge it as well.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nnembed.core.classifier_model import ClassifierModel
from nnembed.core.copies import first_identical
from nnembed.core.errors import InputError
from nnembed.core.problem import Bits, Floats, Integers
from nnembed.programs.classifier.importing.made_up_rows import made_up_rows
from nnembed.programs.classifier.importing.original import NO_CLASS, Original
from nnembed.programs.classifier.quantize.precision import PRECISION_COUNT, Rounder, unseen_reaches
from nnembed.programs.classifier.quantize.rounding import Names

_FEW_ROWS = 100  # Fewer rows cannot show an agreement of 99%.
_ENOUGH_AGREEMENT = 0.997  # With this agreement, new rows may be expected to reach 99%.
_TIE = 1e-4  # Scores that differ by less than this share of their usual spread may tie in single precision.
_MOST_MISREAD = 0.01  # A sigmoid at the end may saturate, and then it ties larger differences too.
_BLENDS = 500  # The weights are also checked on this many rows that lie halfway between two given ones.
_LOST_SHARE = 0.25
_FOLDS = 4
_ENOUGH_JUDGED = 2000  # No further fold is tried once this many rows have been judged.
_MADE_UP_TO_JUDGE, _MADE_UP_FOR_RANGES = 2000, 500
_LEAST_FOR_TRIALS = 12  # A trial on fewer rows says little of a model that has them all.


class Agreement(NamedTuple):
    """An integer model, and the share of rows on which it chooses the same class as the original."""

    model: ClassifierModel
    share: float  # It is measured on rows that did not set the ranges, or on the given rows if that is lower.
    judged_on: str  # This describes those rows in words.
    chosen: Integers  # The model gives these classes to the given rows.
    lost_classes: Integers  # The model misses many rows of these classes.


def closest_model(original: Original, readings: Floats, chosen: Integers, names: Names) -> Agreement:
    """Returns the coarsest integer model that agrees enough with the original, or else the closest.

    `chosen` has the original's class for each row. Raises InputError if all rows are the same, or if the
    weights that were read do not choose as the original does.
    """
    judge = _Judge(original, readings, chosen, names)
    # Trials can only lower a share, so they are spent only on a model that could be the one to keep.
    untried, tried = {}, []
    for precision in range(PRECISION_COUNT):
        untried[precision] = judge.before_trials(precision)
        if _merit(untried[precision]) >= (True, _ENOUGH_AGREEMENT):
            tried.append(judge.after_trials(precision, untried.pop(precision)))
            if _merit(tried[-1]) >= (True, _ENOUGH_AGREEMENT):
                return tried[-1]
    for precision, found in sorted(untried.items(), key=lambda pair: _merit(pair[1]), reverse=True):
        if all(_merit(found) > _merit(each) for each in tried):
            tried.append(judge.after_trials(precision, found))
    return max(tried, key=_merit)


class _Judge:
    """Makes the model of each precision, and holds the rows that judge it."""

    def __init__(self, original: Original, readings: Floats, chosen: Integers, names: Names) -> None:
        self._original, self._readings, self._chosen, self._names = original, readings, chosen, names
        self._rng = np.random.default_rng(0)
        first_copies = first_identical(readings)
        distinct = np.unique(first_copies)
        if len(distinct) < 2:
            raise InputError("one row cannot show the features' ranges. Give more, such as the training set.")
        _check_reading(original, readings, chosen)
        # Typical rows lie far from where the classes meet, and that is where a wrong reading shows.
        self._classified(self._as_input(readings[self._rng.choice(distinct, (2, _BLENDS))].mean(axis=0)))
        self._has_few_rows = len(distinct) < _FEW_ROWS
        if self._has_few_rows:
            self._made_up = self._classified(self._made_up_like(readings[distinct], _MADE_UP_TO_JUDGE))
        self._final = self._rounder(distinct)
        self._trials = [
            (self._rounder(kept), held) for kept, held in _folds(first_copies, distinct, self._rng)
        ]

    def before_trials(self, precision: int) -> Agreement:
        """Makes the model from all the rows, and judges it on those and on any made-up ones."""
        model = self._final.model(precision)
        own = model.classify(self._readings)
        agrees = own == self._chosen
        share, judged_on = float(agrees.mean()), f"the {len(own):,} rows that were given"
        if self._has_few_rows:
            rows, chosen = self._made_up
            if (on_made_up := float(np.mean(model.classify(rows) == chosen))) <= share:
                share, judged_on = on_made_up, f"{len(rows):,} rows made up around {judged_on}"
        return Agreement(model, share, judged_on, own, _lost_classes(agrees, self._chosen))

    def after_trials(self, precision: int, found: Agreement) -> Agreement:
        """Lowers the share to that of the trial models on their held-out rows."""
        rows = misses = 0
        for rounder, held in self._trials:
            rows += len(held)
            misses += np.sum(rounder.model(precision).classify(self._readings[held]) != self._chosen[held])
        if self._has_few_rows and misses <= 1:  # One of few rows is a whole percent, and may be a near tie.
            return found
        if (share := float((rows - misses) / rows)) > found.share:
            return found
        return found._replace(share=share, judged_on=f"{rows:,} rows that did not set the ranges")

    def _rounder(self, kept: Integers) -> Rounder:
        rows = self._readings[kept]
        further = self._made_up_like(rows, _MADE_UP_FOR_RANGES) if len(rows) < _FEW_ROWS else rows[:0]
        return Rounder(self._original.network, rows, self._chosen[kept], further, self._names)

    def _made_up_like(self, rows: Floats, count: int) -> Floats:
        reaches = unseen_reaches(self._original.network, rows, self._names.adc_bits)
        return self._as_input(made_up_rows(rows, reaches, count, self._rng))

    def _as_input(self, rows: Floats) -> Floats:
        if adc_bits := self._names.adc_bits:
            rows = rows.clip(0, 2**adc_bits - 1)
        return np.rint(rows) if adc_bits or self._original.reads_integers else rows

    def _classified(self, rows: Floats) -> tuple[Floats, Integers]:
        chosen = self._original.classify(rows)
        _check_reading(self._original, rows, chosen)
        return rows, chosen


def _merit(agreement: Agreement) -> tuple[bool, float]:
    """Ranks a model first by losing no class, and then by its agreement."""
    return not len(agreement.lost_classes), agreement.share


def _lost_classes(agrees: Bits, chosen: Integers) -> Integers:
    """Returns the classes that a model often misses. For a rare class, that hardly shows in the agreement."""
    misses = np.bincount(chosen, ~agrees)
    return np.flatnonzero((misses > 1) & (misses > _LOST_SHARE * np.bincount(chosen)))


def _check_reading(original: Original, rows: Floats, chosen: Integers) -> None:
    """Raises InputError unless the weights that were read choose as the original does, before rounding."""
    scores = original.network.forward(rows)[-1]
    shortfalls = scores.max(axis=1) - scores[np.arange(len(rows)), chosen]
    differs = (shortfalls > _TIE * np.ptp(scores, axis=1).mean()) | (chosen == NO_CLASS)
    if differs.mean() > _MOST_MISREAD or NO_CLASS in chosen:
        raise InputError(
            f"the original does not choose as its weights do, on {differs.mean():.0%} of the rows that were "
            f"tried. {original.why_misread}"
        )


def _folds(
    first_copies: Integers, distinct: Integers, rng: np.random.Generator
) -> Iterator[tuple[Integers, Integers]]:
    """Yields for each trial the rows that set its ranges and the rows that judge it. Copies stay together."""
    if len(distinct) < _LEAST_FOR_TRIALS:
        return
    shuffled, judged = rng.permutation(distinct), 0
    for held in np.array_split(shuffled, _FOLDS):
        kept = shuffled[~np.isin(shuffled, held)][:_ENOUGH_JUDGED]  # More rows would only cost time.
        yield kept, np.flatnonzero(np.isin(first_copies, held))
        if (judged := judged + len(held)) >= _ENOUGH_JUDGED:
            return
