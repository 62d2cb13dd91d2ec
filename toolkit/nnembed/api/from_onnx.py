"""From an ONNX file of dense layers to an integer model."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Unpack

from numpy.typing import ArrayLike

from nnembed.core.errors import InputError, blaming
from nnembed.core.options import Observer, Options, ReadingOptions
from nnembed.core.problem import Floats, as_readings, frame_columns
from nnembed.core.wording import counted, listed
from nnembed.formats.data.data_set import FOLDER_LABEL, read_data_set, read_unlabelled, read_unused_columns
from nnembed.formats.data.files import zip_around
from nnembed.formats.options import check_options
from nnembed.formats.saved_networks import refuse_saved_network
from nnembed.formats.source import has_classes
from nnembed.programs.classifier.importing.class_names import TrueClasses
from nnembed.programs.classifier.importing.conversion import (
    MIN_AGREEMENT,
    Conversion,
    check_rows,
    convert,
    labels_of,
)
from nnembed.programs.classifier.importing.regression import (
    has_a_class_for_each_output,
    refuse_predicted_column,
)
from nnembed.programs.classifier.quantize.rounding import Names


def from_onnx(
    path: str | PathLike[str],
    rows: str | PathLike[str] | ArrayLike,
    y: ArrayLike | None = None,
    *,
    classes: Sequence[str] = (),
    output: str | None = None,
    min_agreement: float = MIN_AGREEMENT,
    observer: Observer | None = None,
    **options: Unpack[ReadingOptions],
) -> Conversion:
    """Converts a chain of dense layers, as PyTorch, Keras and scikit-learn export it. Needs `onnx`.

    `rows` are typical readings, as the network takes them: a sheet or a folder, a data frame, or an array
    whose columns `inputs` may name. They set each feature's range, and the agreement with onnx's own
    evaluator is measured on rows that are held out from that. With their classes, from a sheet's `label`
    column or from `y`, the result also has the accuracy.
    The outputs are named by `classes`, by the file, by the rows' classes in sorted order, or else by number.
    `output` chooses among a file's outputs.
    Raises CheckError if the model cannot agree with the network on `min_agreement` of the rows.
    """
    checked, path, observer = check_options(options), Path(path), observer or Observer()
    refuse_saved_network(path)
    if archive := zip_around(path):
        raise InputError("is a zip. Unpack the network, and give the path of its .onnx file.", archive)
    try:
        from nnembed.programs.classifier.importing.onnx_file import read_onnx
    except ImportError:
        raise InputError("can be read only with the onnx package. Run: pip install onnx", path) from None
    with blaming(path):
        original, inputs = read_onnx(path, output, observer)
    count, labels = original.network.sizes[0], None
    if isinstance(rows, str | PathLike):
        readings, labels, names = _read(Path(rows), count, checked, observer)
    else:
        readings = as_readings(rows, count)
        features = checked.get("inputs") or frame_columns(rows) or [f"x{at}" for at in range(count)]
        names = Names(tuple(features), checked.get("label", FOLDER_LABEL), (), checked.get("adc_bits"))
    if len(names.features) != count:
        remedy = (
            "Name the classes' column with --label, or the" if len(names.features) > count else "Name the"
        )
        raise InputError(
            f"{path} reads {counted(count, 'feature')}, but the rows have {len(names.features):,}: "
            f"{listed(names.features)}. {remedy} columns that it reads with --inputs."
        )
    # The file has an input for each column, as for a data frame.
    if sorted(inputs) == sorted(names.features):
        readings = readings[:, [names.features.index(name) for name in inputs]]
        names = names._replace(features=tuple(inputs))
    check_rows(readings)
    labels, names = labels_of(y, len(readings)) or labels, names._replace(classes=tuple(classes))
    is_in_doubt = original.raw_outputs and not has_a_class_for_each_output(original, labels)
    if is_in_doubt and isinstance(rows, str | PathLike):
        first_rows, others = read_unused_columns(Path(rows), checked, names.features)
        if others and len(first_rows):
            with blaming(path):
                refuse_predicted_column(original, first_rows, others)
    with blaming(path):
        return convert(original, readings, labels, names, min_agreement, observer)


def _read(
    path: Path, width: int, options: Options, observer: Observer
) -> tuple[Floats, TrueClasses | None, Names]:
    if has_classes(path, options):
        with blaming(path):
            data = read_data_set(path, options, width)
        readings, labels, notes = (
            data.readings,
            TrueClasses(str(path), data.classes, data.labels),
            list(data.notes),
        )
        names = Names(data.features, data.label, (), data.adc_bits)
    else:
        with blaming(path):
            sheet, notes = read_unlabelled(path, options, width)
        readings, labels, names = (
            sheet.values,
            None,
            Names(tuple(sheet.names), FOLDER_LABEL, (), sheet.adc_bits),
        )
    for text in notes:
        observer.note(text)
    return readings, labels, names
