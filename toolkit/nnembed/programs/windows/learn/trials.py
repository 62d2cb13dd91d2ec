"""Judges the training on windows of people or files that were held out whole."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nnembed.core.options import Observer
from nnembed.core.problem import Floats, Integers
from nnembed.core.recordings import Recordings, Stretch
from nnembed.core.window_model import leads_of
from nnembed.programs.classifier.learn.training import ClassifierFit, ClassifierResult
from nnembed.programs.windows.learn.evaluation import HeldOut, WindowEvaluation, window_evaluation
from nnembed.programs.windows.learn.examples import WindowSet

FOLDS = 3
GIVEN_UP = 0.05  # The margin leaves this share of the right answers unknown.


def score_scale(fit: ClassifierFit, features: Floats) -> float:
    """Returns how many steps of the integer scores make one of the unrounded network's, on these windows.

    Each model is rounded to its own scale, and a margin is carried from one to another by this.
    """
    whole, real = fit.model.scores(fit.model.features(features)), fit.real_scores(features)
    return float(leads_of(whole).sum() / leads_of(real).sum().clip(1e-9)) or 1


class _Answers(NamedTuple):
    """What the trial models made of the windows that were held out from them."""

    windows: Integers  # These are indices into the examples.
    best: Integers  # This class had the highest score.
    leads: Floats  # It led by so much, on the scale of the unrounded network.
    unrounded: Integers  # The unrounded network chose this class.


@dataclass(frozen=True, eq=False)
class Trials:
    """Trains a few more models when first asked, each without a share of the people or files."""

    recordings: Recordings
    examples: WindowSet
    result: ClassifierResult
    observer: Observer

    def least_lead(self) -> float | None:
        """Returns the lead that all but `GIVEN_UP` of the right answers have, or None if there are none."""
        windows, best, leads, _ = self._answers
        right = leads[best == self.examples.labels[windows]]
        return float(np.quantile(right, GIVEN_UP, method="lower")) if len(right) else None

    def evaluation(self, least_lead: float) -> WindowEvaluation | None:
        """Returns the accuracy if a class needs this lead, or None if nothing can be held out."""
        recordings, (windows, best, leads, unrounded) = self.recordings, self._answers
        if not len(windows):
            return None
        labels = self.examples.labels[windows]
        stretches = [recordings.stretches[at] for at in np.unique(self.examples.stretches[windows])]
        groups = {stretch.group for stretch in stretches}
        return window_evaluation(
            recordings.classes,
            labels,
            best,
            leads >= least_lead,
            together="groups",
            float_accuracy=float(np.mean(unrounded == labels)),
            held_out=_held_out(recordings, stretches),
            has_margin=least_lead > 0,
            held_names=tuple(name for at, name in enumerate(recordings.group_names) if at in groups),
        )

    @cached_property
    def _answers(self) -> _Answers:
        folds, features = self.result.folds, self.result.data.readings
        assert folds
        places, none = folds.draw(np.random.default_rng(self.result.training.seed)), np.zeros(0, np.int64)
        parts = [_Answers(none, none, np.zeros(0), none)]
        for fold in range(FOLDS):
            held = folds.between(places, fold / FOLDS, (fold + 1) / FOLDS)
            if len(judged := np.flatnonzero(held & self.examples.is_back_to_back)):
                with self.observer.training() as progress:
                    fit = self.result.trial(folds, held, progress)
                scores = fit.model.scores(fit.model.features(features[judged]))
                leads = leads_of(scores) / score_scale(fit, features[~held])
                parts.append(
                    _Answers(judged, scores.argmax(axis=1), leads, fit.real_classes(features[judged]))
                )
        return _Answers(*map(np.concatenate, zip(*parts, strict=True)))


def _held_out(recordings: Recordings, judged: list[Stretch]) -> HeldOut:
    """Says what the groups are. They count as takes if any file was both trained on and judged."""
    if recordings.are_groups_people:
        return "people"
    owners = {(stretch.source, stretch.group) for stretch in recordings.stretches}
    groups_in = Counter(source for source, _ in owners)
    return "takes" if any(groups_in[stretch.source] > 1 for stretch in judged) else "files"
