"""Converts an ONNX file of dense layers to an integer model."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Unpack

from numpy.typing import ArrayLike

from nnembed.core.errors import blaming
from nnembed.core.options import Observer, ReadingOptions
from nnembed.formats.options import check_options
from nnembed.programs.classifier.importing.arguments import read_onnx_arguments
from nnembed.programs.classifier.importing.conversion import MIN_AGREEMENT, Conversion, convert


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
    original, readings, labels, names = read_onnx_arguments(path, rows, y, output, checked, observer)
    names = names._replace(classes=tuple(classes))
    with blaming(path):
        return convert(original, readings, labels, names, min_agreement, observer)
