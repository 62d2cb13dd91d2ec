"""Converts a NIR graph to an integer model, and checks that the two agree."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from statistics import median_high
from typing import Any, get_args

import numpy as np
from msgspec import structs
from numpy.typing import ArrayLike

from nnembed.core.errors import CheckError, InputError
from nnembed.core.neurons import Width
from nnembed.core.problem import Floats
from nnembed.core.spiking_model import Layer, SpikingModel
from nnembed.core.takes import Take, Takes, as_takes
from nnembed.core.wording import counted, listed
from nnembed.formats.model_file import save_model
from nnembed.programs.spiking.importing.agreement import SpikingAgreement, closest_model
from nnembed.programs.spiking.importing.floats import FloatRun
from nnembed.programs.spiking.importing.folding import fold
from nnembed.programs.spiking.importing.graph import Graph
from nnembed.programs.spiking.importing.settings import Settings
from nnembed.programs.spiking.views.activity import activity_of
from nnembed.programs.spiking.views.text import accuracy_text, layers_text

MIN_AGREEMENT = 0.98
_NEVER_SPIKES = (
    "No agreement can be measured, since even in floats no output ever spikes. The model always names its "
    "first class. Check --dt and the rows."
)
_MOST_COUNTED = 256  # The spikes of so many takes show each layer's rate.
_MOST_EXAMPLES = 3
_MOST_EXAMPLE_DIGITS = 100_000  # An example is cut off at so many, which keeps a model file small.


@dataclass(frozen=True)
class SpikingConversion:
    """An imported spiking network as an integer model, with how closely it follows the graph in floats."""

    model: SpikingModel  # Give this to build, verify, export, explain or predict.
    # On this share of the takes and their disturbed copies, it names the floats' class. If no output ever
    # spikes, there is nothing to compare, and this is NaN.
    agreement: float
    differing_takes: tuple[int, ...]  # It names another on these of the given takes, counted from 0.
    _report: str
    _floats: FloatRun = field(compare=False)
    _record: dict[str, Any]

    def run_in_floats(self, take: ArrayLike) -> dict[str, Floats]:
        """Runs the graph itself on steps × inputs, and returns each node's values, as steps × neurons."""
        (rows,) = as_takes([take], len(self.model.inputs))
        steps = list(self._floats.steps(rows[:, None]))
        return {name: np.array([step[name][0] for step in steps]) for name in steps[0]}

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the model file, which every command takes as its SPEC."""
        save_model(Path(path), self.model, self._record)

    def text(self) -> str:
        """Returns what `import` prints: the model's layers, its agreement, and any accuracy."""
        return self._report

    def __repr__(self) -> str:
        return f"<SpikingConversion: {self.model.bits} bits; agrees with the floats on {self.agreement:.2%}>"


def convert(
    graph: Graph,
    given: Takes,
    settings: Settings,
    classes: Sequence[str],
    bits: Width | None,
    least: float,
) -> SpikingConversion:
    """Converts a graph, and raises CheckError unless the model agrees with it on the share `least`."""
    if bits not in (None, *get_args(Width)):
        raise InputError(f"a spiking network has 16 or 32 bits, not {bits!r}.")
    if not 0 <= least <= 1:
        raise InputError(f"the least agreement must be a share from 0 to 1, not {least!r}.")
    layers, output = fold(graph)
    outputs = dict.fromkeys(_class_names(classes, graph.sizes[graph.output]), output)
    take_steps, floats = median_high(map(len, given.takes)), FloatRun(graph)

    def model_of(rounded: tuple[Layer, ...]) -> SpikingModel:
        return SpikingModel(given.inputs, outputs=outputs, layers=rounded, take_steps=take_steps)

    found = closest_model(floats, layers, output, given.takes, model_of, bits, least)
    _check_agreement(found, least)
    model = structs.replace(found.model, examples=_examples(given.takes, found.totals[: found.given]))
    is_measured = found.float_totals.any() or found.totals.any()
    parts = [
        layers_text(model, activity_of(model, given.takes[:_MOST_COUNTED])),
        _agreement_text(found) if is_measured else _NEVER_SPIKES,
    ]
    if accuracy := accuracy_text(model, given, found.totals[: found.given].argmax(axis=1)):
        parts.append(accuracy)
    differing = tuple(np.flatnonzero(found.differs[: found.given]).tolist())
    share = found.share if is_measured else math.nan
    record = {"agreement": share, **asdict(settings)}
    return SpikingConversion(model, share, differing, "\n\n".join(parts), floats, record)


def _class_names(classes: Sequence[str], count: int) -> list[str]:
    names = [str(name) for name in classes] or [str(number) for number in range(count)]
    if len(names) != count or len(set(names)) < count or not all(names):
        raise InputError(
            f"the graph has {counted(count, 'output')}, so --classes needs as many different names, and "
            f"not {listed(names)}."
        )
    return names


def _check_agreement(found: SpikingAgreement, least: float) -> None:
    if found.share < least:
        percent = int(found.share * 1000) / 10  # It is rounded down, so that it never looks like enough.
        remedy = (
            "Leave out --bits" if found.model.bits == 16 else "Its outputs may often be level. Retrain it"
        )
        raise CheckError(
            f"with {found.model.bits} bits, the integer model agrees with the floats on only {percent}% of "
            f"the takes and their disturbed copies. {remedy} or, to take it as it is, lower min_agreement, "
            f"as in --min-agreement {int(percent) / 100:g}"
        )


def _examples(takes: Sequence[Take], totals: Floats) -> tuple[tuple[str, ...], ...]:
    """Returns the first take of each of the first few classes, in the form that a model keeps."""
    firsts = sorted(np.unique(totals.argmax(axis=1), return_index=True)[1])[:_MOST_EXAMPLES]
    kept = (takes[at][: _MOST_EXAMPLE_DIGITS // takes[at].shape[1]] for at in firsts)
    return tuple(tuple("".join(digits) for digits in np.where(take.T, "1", "0")) for take in kept)


def _agreement_text(found: SpikingAgreement) -> str:
    own, copies = np.split(~found.differs, [found.given])
    what = "total" if len(found.model.outputs) == 1 else "class"
    return (
        f"Agreement with the graph in floats: {found.share:.2%}. The {what} is the same on {own.sum():,} of "
        f"{counted(len(own), 'take')}, and on {copies.sum():,} of {len(copies):,} disturbed copies. The "
        f"outputs' totals differ by {found.error:.2%}.\n"
        "The floats use your --dt and --reset too, so this does not show that those are right."
    )
