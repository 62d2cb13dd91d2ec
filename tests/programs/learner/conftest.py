from functools import cache

import pytest

import nnembed


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    @cache
    def built(board, rule="perceptron", spec="and", **options):
        folder = tmp_path_factory.mktemp("build")
        return nnembed.build(spec, board=board, rule=rule, on_chip=True, folder=folder, **options)

    return built
