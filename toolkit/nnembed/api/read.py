"""Reads a spec, which is the first stage of every operation."""

from typing import Unpack

from nnembed.core.options import Options
from nnembed.core.spec import Spec, SpecSource
from nnembed.formats.reading import read_spec


def read(source: SpecSource = None, **options: Unpack[Options]) -> Spec:
    """Reads a spec, and lays the options over whatever its own file sets.

    `source` is a built-in name such as "full-adder", equations such as "y = a ^ b", the path of a table,
    data set, folder of sheets, project file or saved model, or a value that is already in memory. None stands
    for nnembed.toml in the current folder or, where there is none, the starter kit.
    The observer is told of each column that is passed over, and the spec's `notes` say the same.

    Raises InputError, with the file and line, for anything that is wrong or could be read in two ways.
    """
    return read_spec(source, **options)
