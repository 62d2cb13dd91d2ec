"""Kingma and Ba's optimiser: each step is the gradient's running mean over its running root mean square."""

import numpy as np

from nnembed.learn.mlp.network import Network, Reals

_MEAN_DECAY = 0.9  # This is Adam's published default.
_SQUARE_DECAY = 0.99  # The usual 0.999 is too slow, since a whole run may be only a few hundred steps.


class Adam:
    """Optimises a copy of a network. The caller fills in `gradient`, and `step` then moves `network`.

    `epsilon` damps the steps of vanishing gradients.
    """

    def __init__(self, start: Network, epsilon: float) -> None:
        self.parameters, self.network = start.packed()
        self._slopes, self.gradient = start.packed()
        self._mean, self._square = np.zeros_like(self.parameters), np.zeros_like(self.parameters)
        self._epsilon, self._steps = epsilon, 0

    def step(self, rate: float, whitening: Reals | None = None) -> None:
        """Moves the network's weights one step against `gradient`, which is overwritten.

        With `whitening`, the first layer moves as if its inputs had been multiplied by that matrix.
        """
        self._steps += 1
        self._whiten(whitening)
        self._mean += (1 - _MEAN_DECAY) * (self._slopes - self._mean)
        self._square += (1 - _SQUARE_DECAY) * (self._slopes * self._slopes - self._square)
        # Both means start at zero, and this makes up for it.
        size = rate * (1 - _SQUARE_DECAY**self._steps) ** 0.5 / (1 - _MEAN_DECAY**self._steps)
        self._slopes[:] = size * self._mean / (np.sqrt(self._square) + self._epsilon)
        self._whiten(whitening)
        self.parameters -= self._slopes

    def _whiten(self, whitening: Reals | None) -> None:
        if whitening is not None:
            self.gradient.weights[0][:] = whitening @ self.gradient.weights[0]
