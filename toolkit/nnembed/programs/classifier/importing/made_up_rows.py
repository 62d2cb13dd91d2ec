"""Makes up rows like a few given ones, as far from them as new rows may be expected to lie."""

import numpy as np

from nnembed.core.problem import Floats

_ROWS_PER_FEATURE = 3  # Fewer rows cannot show which features move together.


def made_up_rows(rows: Floats, reaches: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Returns `count` new rows, each of which is a random one of `rows` with noise added.

    In the noise, features move together as they do in `rows`. `reaches` says how far each feature may move
    beyond what the rows show.
    """
    deviations = (rows - rows.mean(axis=0)) / np.sqrt(max(len(rows) - 1, 1))
    joint = rng.normal(size=(count, len(rows))) @ deviations
    apart = rng.normal(size=joint.shape)
    share_apart = max(0, 1 - len(rows) / (_ROWS_PER_FEATURE * rows.shape[1]))
    spreads = np.linalg.norm(deviations, axis=0) * np.sqrt(share_apart) + reaches / 2
    noise = joint * np.sqrt(1 - share_apart) + apart * spreads
    doubt = max(2 / np.sqrt(len(rows)), 12 / len(rows))  # The fewer the rows, the further new ones may stray.
    return np.asarray(rng.choice(rows, count) + noise * doubt)
