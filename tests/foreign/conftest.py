from functools import cache

import pytest

from support.sketches import compiled


@pytest.fixture(scope="session")
def sketch(tmp_path_factory):
    """Compiles with Debian's arduino-builder, and gives the ELF file."""
    folder = tmp_path_factory.mktemp("sketches")
    return cache(lambda source, board="uno": compiled(source, folder, board))
