"""Chooses the windows with which a kit is checked: some from the recordings, and some made up."""

import numpy as np

from nnembed.core.recordings import Recordings
from nnembed.core.spec import Spec
from nnembed.core.window_features import COUNT_RANGE
from nnembed.core.window_model import WindowModel
from nnembed.programs.windows.sensing import Counts

_POOL_COUNTS = 200_000  # The windows that are chosen from hold about so many counts.


def recorded_windows(spec: Spec, model: WindowModel, rng: np.random.Generator) -> Counts:
    """Returns a shuffled sample of the spec's windows, as windows × rows × axes. A saved model has none."""
    window, problem = model.window, spec.problem
    if not isinstance(problem, Recordings) or problem.axes != tuple(axis.name for axis in window.axes):
        return np.empty((0, window.rows, len(window.axes)), np.int16)
    every = [
        stretch.readings[end - window.rows : end]
        for stretch in problem.stretches
        for end in range(window.rows, len(stretch.readings) + 1, window.rows)
    ]
    sample = [every[at] for at in rng.permutation(len(every))[: _pool_size(model)]]
    return window.counts(np.reshape(sample, (-1, window.rows, len(window.axes))))


def extreme_windows(model: WindowModel, rng: np.random.Generator) -> Counts:
    """Returns windows that push the sums to their limits: the widest swings, quick and slow, and noise."""
    shape = (model.window.rows, len(model.window.axes))
    rows, axes = np.indices(shape)
    is_high = [(rows + axes) % 2, (2 * rows // len(rows) + axes) % 2]
    noise = rng.integers(*COUNT_RANGE, size=shape, endpoint=True)
    return np.array([*(np.take(COUNT_RANGE, each) for each in is_high), noise], np.int16)


def random_windows(model: WindowModel, rng: np.random.Generator) -> Counts:
    """Returns noisy tones of many pitches and strengths, about as large as the readings in training were."""
    window, count = model.window, _pool_size(model)
    tops = np.array([axis.peak / axis.step if axis.peak else COUNT_RANGE[1] for axis in window.axes])
    levels = np.array([(axis.level or 0) / axis.step for axis in window.axes])
    each_window, each_axis = (count, 1, 1), (count, 1, len(window.axes))
    turns = np.arange(window.rows)[:, None] * window.rows ** rng.uniform(-1, 0, each_window) / 2
    tones = np.sin(2 * np.pi * (turns + rng.random(each_axis)))
    noise = rng.normal(size=tones.shape) * 10 ** rng.uniform(-2, 0, each_window)
    strengths = tops * 10 ** rng.uniform(-2.5, 0, each_window) * rng.random(each_axis)
    counts = levels * rng.choice([1, 1, 1, 0, -1], each_axis) + strengths * (tones + noise)
    return np.asarray(counts.clip(*COUNT_RANGE), np.int16)


def taking_turns(model: WindowModel, windows: Counts, count: int) -> Counts:
    """Returns the first window of each class that there is, and more of each in turn until there are `count`.

    The windows of which the network is unsure count as a class.
    """
    chosen = model.choose(windows)
    turns = np.empty(len(windows), int)
    for each in np.unique(chosen):
        turns[chosen == each] = np.arange(np.sum(chosen == each))
    return windows[np.lexsort((chosen, turns))[: max(count, np.sum(turns == 0))]]


def _pool_size(model: WindowModel) -> int:
    return min(max(_POOL_COUNTS // (model.window.rows * len(model.window.axes)), 20), 500)
