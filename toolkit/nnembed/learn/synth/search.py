"""The smallest exact network for a truth table: fewest units, then connections, then least weight."""

from nnembed.core.options import Training, TrainingProgress
from nnembed.core.problem import TruthTable
from nnembed.learn.synth import store
from nnembed.learn.synth.budget import SECOND
from nnembed.learn.synth.schedule import Search
from nnembed.learn.synth.synthesis import Synthesis, is_sound, named_model
from nnembed.learn.synth.tidying import aligned

_WORTH_STORING = 0.1 * SECOND  # a shorter search is as quick to repeat as to load


def smallest_network(
    table: TruthTable, training: Training, progress: TrainingProgress | None = None
) -> Synthesis:
    """Searches, or recalls what the same search found before. The result is checked on every row.

    `progress` gets the fraction done and the units so far. At high effort, Ctrl-C ends the search with the
    best network so far, and later calls give that network too, unless they ask to `finish` the search.
    Raises InputError if the limits cannot be met, or the table is too large and irregular.
    """
    stored = store.recall(table, training)
    if stored and not (stored.interrupted and training.finish):
        return stored
    search = Search(table, training, progress)
    try:
        design, interrupted = search.run(), False
    except KeyboardInterrupt:
        if training.effort != "high" or search.state.best is None:
            raise
        design, interrupted = search.state.best, True
    synthesis = Synthesis(named_model(aligned(design), table), search.proved, interrupted)
    if not is_sound(synthesis.model, table, training):
        raise AssertionError("the search gave a wrong network")
    if stored and interrupted and len(stored.model.units) < len(synthesis.model.units):
        return stored
    if interrupted or search.state.budget.spent > _WORTH_STORING:
        store.keep(table, training, synthesis)
    return synthesis
