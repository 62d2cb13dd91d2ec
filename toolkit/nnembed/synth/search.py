"""The search for the smallest exact network."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from nnembed.model import Model, Unit
from nnembed.problem import TruthTable, all_rows
from nnembed.settings import Training
from nnembed.synth.budget import Budget, OutOfWorkError
from nnembed.synth.diagram import diagram_network
from nnembed.synth.peeling import peeled_network
from nnembed.synth.shrinking import Shrinker
from nnembed.synth.workshop import Workshop


@dataclass(frozen=True)
class Synthesis:
    model: Model
    proved_minimal: bool  # no network within the same limits has fewer units
    interrupted: bool = False


def smallest_network(
    table: TruthTable, training: Training, progress: Callable[[float, int], None] | None = None
) -> Synthesis:
    shop = Workshop(table, training, Budget())
    design = diagram_network(shop.wanted, shop.budget, beam=1, most_nodes=10**4, plain=False)
    assert design
    shop.offer(design)
    shop.budget.limit = 1e6
    with suppress(OutOfWorkError):
        shop.offer(peeled_network(shop, shop.network(), 4))
        assert shop.best
        shrinker = Shrinker(shop, shop.best)
        while shrinker.sweep():
            pass
    assert shop.best
    names = dict(enumerate(table.inputs)) | {unit: f"u{at + 1}" for at, unit in enumerate(shop.best.gates)}
    units = tuple(
        Unit(names[unit], {names[source]: weight for source, weight in gate.weights.items()}, gate.bias)
        for unit, gate in shop.best.gates.items()
    )
    model = Model(
        table.inputs, units, {o: names[u] for o, u in zip(table.outputs, shop.best.outputs, strict=True)}
    )
    assert not table.wrong(model.answers(all_rows(len(table.inputs)))).any()
    return Synthesis(model, len(units) == 1)
