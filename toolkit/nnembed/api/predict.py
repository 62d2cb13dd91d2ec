"""Works out a model's answers for rows of inputs on the host, exactly as a kit would."""

from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from numpy.typing import ArrayLike

from nnembed.api.read import read
from nnembed.core.options import Options
from nnembed.core.spec import SpecSource
from nnembed.formats.options import check_options
from nnembed.learn.learning import train_spec
from nnembed.learn.prediction import Predictor


def predict(spec: SpecSource, rows: str | PathLike[str] | ArrayLike, **options: Unpack[Options]) -> list[str]:
    """Returns the class of each row or, for a gate network, its outputs with spaces between them.

    `spec` is a model, or whatever one can be trained on. `rows` is a sheet, a folder of sheets or a data
    frame, whose columns are matched by name, or an array whose columns are in the model's order.
    A classifier's readings saturate beyond its range. A gate's inputs are 0 and 1, or −1 and +1, and its
    outputs are written as its table writes them or, for a saved model, as the rows are.
    A sheet's row with a missing value gives "?".
    If the sheet has the rows' classes, the observer is told the accuracy. `train(spec, test=rows).evaluation`
    has the same figures.
    A model of windows gives a class for each window of a recording, or "unknown". They lie back to back.
    A spiking network gives one for each take. An array of steps × inputs is one, and a list of them several.
    """
    spec = read(spec, **options)
    predictor, model = Predictor[Any].of(spec), train_spec(spec).checked_model()
    if isinstance(rows, str | PathLike):
        return predictor.of_file(model, Path(rows), check_options(options))
    return predictor.of_array(model, rows)
