"""Names the class of each take of spikes."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nnembed.core.options import Options
from nnembed.core.problem import Floats
from nnembed.core.spiking_model import SpikingModel
from nnembed.core.wording import counted, listed
from nnembed.formats.data.spikes import read_takes_for
from nnembed.learn.prediction import Place, Predictor
from nnembed.programs.spiking.views.text import accuracy_text


class SpikingPredictor(Predictor[SpikingModel]):
    """Gives a line for each take, with the output that spiked most."""

    def answers(self, model: SpikingModel, readings: Floats, place: Place) -> list[str]:
        return self.of_array(model, readings)

    def of_array(self, model: SpikingModel, rows: ArrayLike) -> list[str]:
        return self._classes(model, rows, {})

    def of_file(self, model: SpikingModel, path: Path, options: Options) -> list[str]:
        return self._classes(model, path, options)

    def _classes(self, model: SpikingModel, source: Any, options: Options) -> list[str]:
        observer, names = self.spec.observer, list(model.outputs)
        given = read_takes_for(model, source, options, observer)
        totals = model.totals(given.takes)
        level = np.flatnonzero((totals == totals.max(axis=1, keepdims=True)).sum(axis=1) > 1)
        if len(level):
            observer.note(
                f"In {len(level):,} of {counted(len(totals), 'take')}, the best outputs were level, and the "
                f"first of them is named. Counted from 1: {listed((level + 1).tolist())}."
            )
        chosen = totals.argmax(axis=1)
        if accuracy := accuracy_text(model, given, chosen):
            observer.note(accuracy)
        return [names[at] for at in chosen]
