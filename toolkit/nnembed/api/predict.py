"""Works out a model's answers for rows of inputs on the host, exactly as a kit would."""

from os import PathLike
from pathlib import Path
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from nnembed.api.read import read
from nnembed.api.train import train
from nnembed.core.errors import InputError
from nnembed.core.model import Model
from nnembed.core.options import Options
from nnembed.core.problem import Floats, Integers, as_readings, frame_columns
from nnembed.core.spec import SpecSource
from nnembed.formats.data_set import ADC_COLUMN, check_same_adc, read_readings
from nnembed.formats.options import check_options, positions

NO_CLASS = "?"


def predict(spec: SpecSource, rows: str | PathLike[str] | ArrayLike, **options: Unpack[Options]) -> list[str]:
    """The class of each row or, for a gate network, its outputs as 0 and 1 with spaces between.

    `spec` is a model, or whatever one can be trained on. `rows` is a sheet's path or a data frame, whose
    columns are matched by name, or an array whose columns are in the order of the model's inputs.
    A classifier's readings saturate beyond its range. A gate's inputs are 0 and 1, or −1 and +1.
    A sheet's row with a missing value gives "?".
    """
    model = train(read(spec, **options)).checked_model()
    if isinstance(rows, str | PathLike):
        readings, lines = read_readings(Path(rows), model, check_options(options).get("decimal"))
        is_complete = ~np.isnan(readings).any(axis=1)
        answers = np.full(len(readings), NO_CLASS, object)
        answers[is_complete] = _answers(model, readings[is_complete], Path(rows), lines[is_complete])
        return list(answers)
    if names := frame_columns(rows):
        cells = np.asarray(rows)
        if ADC_COLUMN in names:
            for bits in np.unique(as_readings(cells[:, [names.index(ADC_COLUMN)]], 1)):
                check_same_adc(int(bits), model)
        rows = cells[:, positions(model.inputs, names, "column")]
    return _answers(model, as_readings(rows, len(model.inputs)))


def _answers(
    model: Model, readings: Floats, path: Path | None = None, lines: Integers | None = None
) -> list[str]:
    if model.label is not None:
        classes = list(model.outputs)
        return [classes[number] for number in model.classify(readings).tolist()]
    # Among −1 and +1, a 0 usually marks a missing pixel. A pin has no such level.
    low = -1 if (readings == -1).any() else 0
    if len(strays := np.argwhere((readings != 1) & (readings != low))):
        row, column = strays[0]
        raise InputError(
            f"{model.inputs[column]!r} is {readings[row, column]:g}, and a gate network reads only "
            "0 and 1, or only -1 and +1. For values in between, train on the patterns with --label.",
            path,
            None if lines is None else int(lines[row]),
        )
    return [" ".join(row) for row in np.where(model.answers(readings > 0), "1", "0").tolist()]
