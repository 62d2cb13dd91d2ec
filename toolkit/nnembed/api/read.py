"""The first stage of every operation."""

from pathlib import Path
from typing import Unpack

from nnembed.model import Model
from nnembed.problem import DataSet, TruthTable
from nnembed.settings import Options
from nnembed.spec.built_in import starter_kit
from nnembed.spec.options import apply_options, check_options
from nnembed.spec.source import read_file, read_source
from nnembed.spec.spec import Spec, SpecSource


def read(source: SpecSource = None, **options: Unpack[Options]) -> Spec:
    """Reads a spec."""
    options = check_options(options)
    match source:
        case Spec():
            spec = source
        case TruthTable():
            spec = Spec("the table", source)
        case DataSet():
            spec = Spec("the data set", source)
        case Model():
            spec = Spec("the model", model=source)
        case str():
            spec = read_source(source, options)
        case None:
            spec = Spec("the starter kit", starter_kit(), is_starter=True)
        case _:
            spec = read_file(Path(source), options)
    return apply_options(spec, options)
