"""Trains an integer model from a spec."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from nnembed.api.read import read
from nnembed.core.options import Options, TrainingProgress
from nnembed.core.spec import SpecSource
from nnembed.core.writing import write_whole
from nnembed.formats.model_file import model_json, save_model
from nnembed.learn.learning import Outcome, train_spec
from nnembed.learn.one_unit.run import Run, runs_of
from nnembed.views.outputs import plotter_for


class Trained(Outcome):
    """What `train` returns: the model, whether it is right, and ways to save it and draw it."""

    @property
    def runs(self) -> tuple[Run, ...]:
        """How each output's unit was trained, if the rule was hebb, perceptron or delta."""
        return runs_of(self.learned)

    def json(self, trace: bool = False) -> str:
        """Returns the text of the model file. It records how training went and, with `trace`, each step."""
        commentary: dict[str, Any] = {"training": self.record()}
        if trace:
            from nnembed.views.trace import require_steps, trace_entries

            require_steps(self.spec, "a trace")
            commentary["trace"] = trace_entries(self.learned)
        return model_json(self.model, **commentary)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the model file, if the model is right. It replaces only a model file that is unedited."""
        save_model(Path(path), self.checked_model(), training=self.record())

    def plot(self, path: str | PathLike[str], pictures: Sequence[str] = ()) -> None:
        """Draws the named pictures, or else the usual ones for the model's kind, to an SVG or PNG file."""
        path = Path(path)
        write_whole(path, plotter_for(self.spec, path, pictures).draw(self, pictures, path.suffix.lower()))


def train(
    spec: SpecSource = None,
    *,
    progress: TrainingProgress | None = None,
    finish: bool = False,
    **options: Unpack[Options],
) -> Trained:
    """Learns the spec's table or data set, and quantizes the result. A spec that holds a model keeps it.

    A rule that ends without matching the table raises nothing, since that is a lesson too: see
    `wrong_rows`, or call `checked_model()`. `progress` is told the fraction done and the units so far.
    A high-effort search that Ctrl-C stopped is reused as it stands, unless `finish` asks to run it in full.

    >>> train("and", rule="perceptron").checked_model().units
    (Unit(name='y', weights={'a': 2, 'b': 1}, bias=-3, activation='step', shift=0),)
    """
    outcome = train_spec(read(spec, **options), progress, finish)
    return Trained(outcome.spec, outcome.learned)
