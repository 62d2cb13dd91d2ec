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
from nnembed.core.problem import Floats, TruthTable, as_readings, frame_columns
from nnembed.core.registry import KINDS
from nnembed.core.spec import Spec, SpecSource
from nnembed.core.values import LOWS
from nnembed.formats.data.layout import ADC_COLUMN
from nnembed.formats.data.new_rows import check_same_adc, read_new_rows
from nnembed.formats.data.readings import Readings
from nnembed.formats.options import check_options, positions
from nnembed.programs.classifier.learn.evaluation import evaluation_of
from nnembed.programs.classifier.views.text import evaluation_text

NO_CLASS = "?"


def predict(spec: SpecSource, rows: str | PathLike[str] | ArrayLike, **options: Unpack[Options]) -> list[str]:
    """The class of each row or, for a gate network, its outputs with spaces between.

    `spec` is a model, or whatever one can be trained on. `rows` is a sheet, a folder of sheets or a data
    frame, whose columns are matched by name, or an array whose columns are in the model's order.
    A classifier's readings saturate beyond its range. A gate's inputs are 0 and 1, or −1 and +1, and its
    outputs are written as its table writes them or, for a saved model, as the rows are.
    A sheet's row with a missing value gives "?".
    If the sheet has the rows' classes, the observer is told the accuracy. `train(spec, test=rows).evaluation`
    has the same figures.
    """
    spec = read(spec, **options)
    model = train(spec).checked_model()
    if not isinstance(rows, str | PathLike):
        return _answers(spec, model, _in_order(rows, model))
    examples, read_rows = read_new_rows(Path(rows), model, check_options(options))
    is_complete = examples.is_complete
    for note in examples.notes:
        spec.observer.note(note)
    answers = np.full(len(is_complete), NO_CLASS, object)
    if model.label is None:
        answers[is_complete] = _answers(
            spec, model, examples.readings[is_complete], read_rows.only(is_complete)
        )
        return list(answers)
    chosen = model.classify(examples.readings[is_complete])
    answers[is_complete] = np.array(list(model.outputs), object)[chosen]
    if evaluation := evaluation_of(examples, chosen):
        spec.observer.note(evaluation_text(evaluation))
    return list(answers)


def _in_order(rows: ArrayLike, model: Model) -> Floats:
    if names := frame_columns(rows):
        cells = np.asarray(rows)
        if ADC_COLUMN in names:
            for bits in np.unique(as_readings(cells[:, [names.index(ADC_COLUMN)]], 1)):
                check_same_adc(int(bits), model.adc_bits)
        rows = cells[:, positions(model.inputs, names, "column")]
    return as_readings(rows, len(model.inputs))


def _answers(spec: Spec, model: Model, readings: Floats, sheet: Readings | None = None) -> list[str]:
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
            *(sheet.place(row) if sheet else ()),
        )
    if spec.training.values:
        low = LOWS[spec.training.values].target
    elif isinstance(spec.problem, TruthTable):
        low = min(spec.problem.written.targets or spec.problem.written.inputs, default=0)
    rows = readings > 0
    answers = KINDS[spec.own_kind].views.answers(model, rows) if spec.own_kind else model.answers(rows)
    return [" ".join(row) for row in np.where(answers, "1", str(low)).tolist()]
