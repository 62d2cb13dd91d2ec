from functools import cache

import pytest

import nnembed


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """Builds each spec once for the whole run."""

    @cache
    def build(spec, board="uno", **options):
        return nnembed.build(spec, board=board, folder=tmp_path_factory.mktemp("build"), **options)

    return build
