"""Finds the smallest exact network for a truth table: fewest units, then connections, then least weight."""

from functools import partial

from nnembed.core.model import Model
from nnembed.core.options import Training, TrainingProgress
from nnembed.core.problem import TruthTable
from nnembed.learn.synth import store
from nnembed.learn.synth.network import Design
from nnembed.learn.synth.schedule import Search
from nnembed.learn.synth.synthesis import Synthesis, is_sound, named_model
from nnembed.learn.synth.tidying import aligned


def smallest_network(
    table: TruthTable, training: Training, progress: TrainingProgress | None = None
) -> Synthesis:
    """Returns the smallest exact network that a search finds, or has stored. It is checked on every row.

    `progress` gets the fraction done and the units so far. At high effort, Ctrl-C ends the search with the
    best network so far, and later calls give that network too, unless they ask to `finish` the search.
    Raises InputError if the limits cannot be met, or the table is too large and irregular.
    """
    search = partial(searched, table, training, progress)
    return store.stored(table, training, Model, lambda model: is_sound(model, table, training), search)


def searched(
    table: TruthTable, training: Training, progress: TrainingProgress | None, known: Design | None = None
) -> tuple[Synthesis, float]:
    """Runs a new search for the smallest network, and returns its result and the estimated work it took.

    The result is no larger than a network that is already `known`. At high effort, Ctrl-C ends the search
    with the best network so far.
    """
    search = Search(table, training, progress)
    if known:
        search.state.offer(known)
    try:
        design, interrupted = search.run(), False
    except KeyboardInterrupt:
        if training.effort != "high" or search.state.best is None:
            raise
        design, interrupted = search.state.best, True
    model = named_model(aligned(design), table)
    return Synthesis(model, search.proved, interrupted), search.state.budget.spent
