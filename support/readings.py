"""Reads a spec from a file's text, and spells out the result."""

import numpy as np
import pytest

import nnembed


def columns(spec):
    """Each output's rows as a string of 0, 1 and x."""
    table = spec.problem or spec.model.table()
    cells = np.where(table.care, table.values.astype(int).astype(str), "x")
    return {name: "".join(column) for name, column in zip(table.outputs, cells.T, strict=True)}


def read_saved(folder, name, content, **options):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return nnembed.read(path, **options)


def refusal(function, *arguments, **options):
    with pytest.raises(nnembed.InputError) as caught:
        function(*arguments, **options)
    return str(caught.value)
