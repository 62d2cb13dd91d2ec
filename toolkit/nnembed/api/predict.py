"""Classifies rows of readings on the host, exactly as a kit would."""

from os import PathLike
from pathlib import Path
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from nnembed.api.read import read
from nnembed.api.train import train
from nnembed.core.errors import InputError
from nnembed.core.options import Options
from nnembed.core.problem import as_readings, frame_columns
from nnembed.core.spec import SpecSource
from nnembed.formats.data_set import ADC_COLUMN, check_same_adc, read_readings
from nnembed.formats.options import check_options, positions

NO_CLASS = "?"


def predict(spec: SpecSource, rows: str | PathLike[str] | ArrayLike, **options: Unpack[Options]) -> list[str]:
    """The class of each row. `spec` is a classifier's model, or a data set to train one on.

    `rows` is a sheet's path or a data frame, whose columns are matched by name, or an array whose columns are
    in the order of the model's inputs. Readings beyond the range seen in training saturate. A sheet's row
    with a missing value gives "?".
    """
    spec = read(spec, **options)
    if spec.has_table:
        raise InputError(
            f"{spec.name} is a gate network, and predict needs a classifier: "
            "a model from `nnembed train DATA.csv --label COLUMN -o model.json`."
        )
    model = train(spec).model
    classes = [*model.outputs, NO_CLASS]
    if isinstance(rows, str | PathLike):
        readings = read_readings(Path(rows), model, check_options(options).get("decimal"))
        is_incomplete = np.isnan(readings).any(axis=1)
        readings[is_incomplete] = 0
        return [classes[number] for number in np.where(is_incomplete, -1, model.classify(readings)).tolist()]
    if names := frame_columns(rows):
        cells = np.asarray(rows)
        if ADC_COLUMN in names:
            for bits in np.unique(as_readings(cells[:, [names.index(ADC_COLUMN)]], 1)):
                check_same_adc(int(bits), model)
        rows = cells[:, positions(model.inputs, names, "column")]
    return [classes[number] for number in model.classify(rows).tolist()]
