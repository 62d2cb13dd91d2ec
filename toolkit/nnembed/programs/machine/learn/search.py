"""Searches for the smallest network for a machine.

It merges states, sketches a rough network for each of many codings of the states, and perfects the best.
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from nnembed.core.machine import Machine, bits_for
from nnembed.core.machine_model import MachineModel
from nnembed.core.options import Training, TrainingProgress
from nnembed.learn.synth import store
from nnembed.learn.synth.budget import SECOND
from nnembed.learn.synth.network import Design
from nnembed.learn.synth.schedule import Search
from nnembed.learn.synth.search import searched
from nnembed.learn.synth.synthesis import Synthesis, is_within_limits
from nnembed.programs.machine.behaviour import behaviour_of, compare
from nnembed.programs.machine.equivalence import minimize
from nnembed.programs.machine.learn.codes import Coding, first_codings, own_coding, random_coding
from nnembed.programs.machine.learn.merging import smallest_covers

# For each effort, `_WORK` has the number of codings to aim for, and the least and the most work to spend.
_WORK = {"default": (60, 0.3 * SECOND, 4 * SECOND), "high": (1000, 3 * SECOND, 60 * SECOND)}
_WORK_A_TRY = 0.002 * SECOND  # Each try costs this much, beside the search for its network.
# After so much work in all, a second finalist is searched only if the spec names its state bits.
_FINALS_WORK = 10 * SECOND
_MOST_REPEATS = 40  # The search ends when more draws in a row than this give no new coding.
_MOST_COVERS = 8
_LEADERS = 4  # So many of the best codings are kept, and varied.


@dataclass(frozen=True)
class _Try:
    """Holds a coding and its rough network. The first coding that is tried is the plain one."""

    coding: Coding
    design: Design | None
    is_plain: bool

    @property
    def size(self) -> tuple[float, ...]:
        return self.design.size if self.design else (np.inf,)


def smallest_machine(machine: Machine, training: Training, progress: TrainingProgress | None) -> Synthesis:
    """Returns the smallest network that the search finds for the machine, or found for it earlier.

    The result, stored or new, is compared with the machine in every state that it can reach.
    """

    def is_sound(model: MachineModel) -> bool:
        has_signals = (model.inputs, tuple(model.outputs)) == (machine.inputs, machine.outputs)
        is_allowed = has_signals and is_within_limits(model, training)
        return is_allowed and not compare(machine, behaviour_of(model)[0]).counterexample

    def search() -> tuple[Synthesis, float]:
        plain = minimize(machine)
        if machine.keeps_codes:
            finalists, work = [_Try(own_coding(machine), None, is_plain=True)], 0.0
        else:
            finalists, work = _finalists(plain, training, progress)
        found: list[Synthesis] = []
        for each in finalists:
            logic, more_work = searched(each.coding.table, training, progress, each.design)
            model, work = each.coding.model(logic.model), work + more_work
            found.append(Synthesis(model, len(model.units) <= _least_units(plain), logic.interrupted))
            if found[-1].proved_minimal or logic.interrupted or (work > _FINALS_WORK and not plain.codes):
                break
        # In a tie the plainest code wins, since a student is to read it.
        results = zip(finalists, found, strict=False)
        _, best = min(results, key=lambda pair: (len(pair[1].model.units), not pair[0].is_plain))
        return replace(best, interrupted=found[-1].interrupted), work

    # The store knows a problem by its outputs. For a machine, the next states and the codes count too.
    codes = {name: bits.tolist() for name, bits in machine.codes.items()}
    more = machine.successors.tobytes() + repr(codes).encode()
    if machine.keeps_codes:
        more += b"kept"
    found = store.stored(machine, training, MachineModel, is_sound, search, more)
    return replace(found, model=structs.replace(found.model, clock=machine.clock))


def _least_units(machine: Machine) -> int:
    """Returns a lower bound: each bit of the state needs a unit, but don't-cares might allow fewer states."""
    return max(1, bits_for(len(machine.states))) if machine.is_complete else 1


def _finalists(
    machine: Machine, training: Training, progress: TrainingProgress | None
) -> tuple[list[_Try], float]:
    """Returns the codings that deserve a full search, and the work that choosing them took.

    They are the coding with the best rough network, and the plainest, whose structure a rough network may
    miss.
    """
    rng = random.Random(training.seed)
    covers = smallest_covers(machine, rng)
    small = [cover for cover in covers[:_MOST_COVERS] if len(cover.states) <= len(covers[0].states) + 1]
    machines = small or [machine]
    leaders: list[_Try] = []
    tried, repeats, spent, total = set(), 0, 0.0, np.inf

    def codings() -> Iterator[Coding | None]:
        if machine.codes:
            yield from first_codings(machine)[:1]
        yield from first_codings(machines[0])
        while True:
            # At first most codings are random. Later, most are variations of the leaders.
            if rng.random() < max(0.25, 1 - 2 * spent / total):
                yield random_coding(machines[int(rng.random() ** 2 * len(machines))], rng)
            else:
                yield leaders[int(rng.random() ** 2 * len(leaders))].coding.varied(rng)

    # Bits that the spec names are not given up for the slim chance of one unit less.
    enough = _least_units(machine) + bool(machine.codes and training.effort == "default")
    for coding in codings():
        if spent > total or repeats > _MOST_REPEATS or (leaders and leaders[0].size[0] <= enough):
            break
        key = coding and (id(coding.machine), frozenset(bits.tobytes() for bits in coding.codes.T))
        repeats = repeats + 1 if key in tried or not coding else 0
        if coding and not repeats:
            tried.add(key)
            search = Search(coding.table, training, None)
            attempt = _Try(coding, search.sketch(), is_plain=not leaders)
            if attempt.is_plain:
                plainest = attempt
            leaders = sorted([attempt, *leaders], key=lambda each: each.size[:2])[:_LEADERS]
            spent += search.state.budget.spent + _WORK_A_TRY
            tries, least, most = _WORK[training.effort]
            total = min(total, float(np.clip(tries * spent, least, most)))
            if progress and leaders[0].design:
                progress(min(spent / total, 0.99), len(leaders[0].design.gates))
    return [plainest] if plainest is leaders[0] else [leaders[0], plainest], spent
