"""From an ONNX file of dense layers to an integer model."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Unpack

from numpy.typing import ArrayLike

from nnembed.api.convert import MIN_AGREEMENT, Conversion, convert
from nnembed.core.errors import InputError, blaming
from nnembed.core.options import Observer, Options, ReadingOptions
from nnembed.core.problem import DataSet, Floats, as_readings, frame_columns
from nnembed.core.wording import counted, listed
from nnembed.formats.data_set import FOLDER_LABEL, read_unlabelled
from nnembed.formats.options import check_options
from nnembed.formats.source import has_classes, read_file
from nnembed.learn.classifier.onnx_graph import read_onnx
from nnembed.learn.classifier.rounding import Names


def from_onnx(
    path: str | PathLike[str],
    rows: str | PathLike[str] | ArrayLike,
    *,
    classes: Sequence[str] = (),
    min_agreement: float = MIN_AGREEMENT,
    observer: Observer | None = None,
    **options: Unpack[ReadingOptions],
) -> Conversion:
    """Converts a chain of dense layers, as PyTorch, Keras and scikit-learn export it. Needs `onnx`.

    `rows` are typical readings, as the network takes them: a sheet or a folder, a data frame, or an array
    whose columns `inputs` may name. They set each feature's range, and the agreement is measured on them.
    The outputs are named by `classes`, by the file, by the rows' classes in sorted order, or else by number.
    Raises CheckError if the model cannot agree with the network on `min_agreement` of the rows.
    """
    checked = check_options(options)
    with blaming(Path(path)):
        network, own_classes = read_onnx(Path(path))
    count, outputs, note = network.sizes[0], network.sizes[-1], (observer or Observer()).note
    if isinstance(rows, str | PathLike):
        readings, names, notes = _read(Path(rows), checked)
        for text in notes:
            note(text)
    else:
        readings = as_readings(rows, count)
        features = checked.get("inputs") or frame_columns(rows) or [f"x{at}" for at in range(count)]
        names = Names(tuple(features), checked.get("label", FOLDER_LABEL), (), checked.get("adc_bits"))
    if len(names.features) != count:
        raise InputError(
            f"{path} reads {counted(count, 'feature')}, but the rows have {len(names.features):,}: "
            f"{listed(names.features)}. Name the classes' column with --label, or give --inputs."
        )
    # A file that only numbers its classes may have been trained on those of the rows, in sorted order.
    numbered = tuple(map(str, range(outputs)))
    if not classes and own_classes in ((), numbered) and len(names.classes) == outputs:
        classes = names.classes
        note(f"The outputs are taken to be {listed(classes)}, in that order. If not, give --classes.")
    names = names._replace(classes=tuple(map(str, classes or own_classes or numbered)))
    if len(names.classes) != outputs:
        raise InputError(f"{path} has {outputs} classes, but {len(names.classes)} are named.")
    return convert(network, readings, network.forward(readings)[-1].argmax(axis=1), names, min_agreement)


def _read(path: Path, options: Options) -> tuple[Floats, Names, Sequence[str]]:
    if has_classes(path, options):
        data = read_file(path, options).problem
        assert isinstance(data, DataSet)
        return data.readings, Names(data.features, data.label, data.classes, data.adc_bits), data.notes
    with blaming(path):
        readings, notes = read_unlabelled(path, options)
    return readings.values, Names(tuple(readings.names), FOLDER_LABEL, (), readings.adc_bits), notes
