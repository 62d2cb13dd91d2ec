"""Finds the vendor's register lists and other people's firmware, which are not part of the project."""

import os
from pathlib import Path

import pytest

_FOLDER = Path(os.environ.get("NNEMBED_TEST_DATA", "data")).resolve()


def public_file(name):
    """Returns the path of a file in the folder that NNEMBED_TEST_DATA names, or skips the test."""
    if not (_FOLDER / name).is_file():
        pytest.skip(f"needs {name} in the folder that NNEMBED_TEST_DATA names")
    return _FOLDER / name
