"""Reads what a caller gives `from_onnx` or `from_sklearn`: an original, and rows that are typical for it."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from nnembed.core.errors import InputError, blaming
from nnembed.core.options import Observer, Options
from nnembed.core.problem import Floats, as_readings, frame_columns
from nnembed.core.wording import counted, listed
from nnembed.formats.data.data_set import FOLDER_LABEL, read_data_set, read_unlabelled, read_unused_columns
from nnembed.formats.data.files import zip_around
from nnembed.formats.saved_networks import refuse_saved_network
from nnembed.formats.source import has_classes
from nnembed.programs.classifier.importing import regression
from nnembed.programs.classifier.importing.class_names import TrueClasses
from nnembed.programs.classifier.importing.conversion import check_rows, labels_of
from nnembed.programs.classifier.importing.estimators import feature_count, read_estimator
from nnembed.programs.classifier.importing.original import Original
from nnembed.programs.classifier.quantize.rounding import Names

RowSource = str | PathLike[str] | ArrayLike  # This is a sheet, a folder, a data frame or an array.


def read_onnx_arguments(
    path: Path, rows: RowSource, y: ArrayLike | None, output: str | None, options: Options, observer: Observer
) -> tuple[Original, Floats, TrueClasses | None, Names]:
    """Returns the network in an ONNX file, the readings of `rows`, their classes, and their columns' names.

    The classes come from `y` or from the rows' file, and may be unknown. `output` names the output to read.
    Raises InputError if the rows do not fit the network, or show that it predicts a number and not a class.
    """
    refuse_saved_network(path)
    if archive := zip_around(path):
        raise InputError("is a zip. Unpack the network, and give the path of its .onnx file.", archive)
    try:
        from nnembed.programs.classifier.importing.onnx_file import read_onnx
    except ImportError:
        raise InputError("can be read only with the onnx package. Run: pip install onnx", path) from None
    with blaming(path):
        original, inputs = read_onnx(path, output, observer)

    count = original.network.sizes[0]
    readings, labels, names = _read_rows(rows, count, options, observer)
    if len(names.features) != count:
        label_too = "the classes' column with --label, or " if len(names.features) > count else ""
        raise InputError(
            f"{path} reads {counted(count, 'feature')}, but the rows have {len(names.features):,}: "
            f"{listed(names.features)}. Name {label_too}the columns that it reads with --inputs."
        )
    # A file that was made from a data frame has an input for each column, and so sets their order.
    if sorted(inputs) == sorted(names.features):
        readings = readings[:, [names.features.index(name) for name in inputs]]
        names = names._replace(features=tuple(inputs))
    check_rows(readings)
    labels = labels_of(y, len(readings)) or labels

    may_be_regression = original.raw_outputs and not regression.has_a_class_for_each_output(original, labels)
    if may_be_regression and isinstance(rows, str | PathLike):
        first_rows, others = read_unused_columns(Path(rows), options, names.features)
        if others and len(first_rows):
            with blaming(path):
                regression.refuse_predicted_column(original, first_rows, others)
    return original, readings, labels, names


def read_sklearn_arguments(
    estimator: Any, rows: ArrayLike, features: Sequence[str] | None
) -> tuple[Original, Floats, tuple[str, ...]]:
    """Returns a fitted estimator as a network, `rows` as an array, and the names of the features.

    The names are `features`, a data frame's columns, the estimator's own, or else x0, x1 and so on.
    """
    count = feature_count(estimator)
    names = list(frame_columns(rows) if features is None else features)
    names = names or [*getattr(estimator, "feature_names_in_", _numbered(count))]
    if len(names) != count:
        raise InputError(f"the estimator reads {count} features, but {len(names)} are named.")
    readings = as_readings(rows.toarray() if hasattr(rows, "toarray") else rows, count)
    check_rows(readings)
    return read_estimator(estimator, rows, readings), readings, tuple(map(str, names))


def _read_rows(
    source: RowSource, width: int, options: Options, observer: Observer
) -> tuple[Floats, TrueClasses | None, Names]:
    """Returns the readings, their classes if a file gives any, and the names of the columns."""
    if not isinstance(source, str | PathLike):
        features = tuple(options.get("inputs") or frame_columns(source) or _numbered(width))
        names = Names(features, options.get("label", FOLDER_LABEL), (), options.get("adc_bits"))
        return as_readings(source, width), None, names
    is_labelled = has_classes(path := Path(source), options)
    with blaming(path):
        if is_labelled:
            data = read_data_set(path, options, width)
            readings, notes = data.readings, list(data.notes)
            labels = TrueClasses(str(path), data.classes, data.labels)
            names = Names(data.features, data.label, (), data.adc_bits)
        else:
            sheet, notes = read_unlabelled(path, options, width)
            readings, labels = sheet.values, None
            names = Names(tuple(sheet.names), FOLDER_LABEL, (), sheet.adc_bits)
    for text in notes:
        observer.note(text)
    return readings, labels, names


def _numbered(count: int) -> list[str]:
    return [f"x{at}" for at in range(count)]
