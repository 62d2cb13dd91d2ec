import pytest

import nnembed


@pytest.fixture(scope="session")
def adders(tmp_path_factory):
    """The full adder's build for each chip."""
    folder = tmp_path_factory.mktemp("adders")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NNEMBED_HOME", str(folder))
        return {
            board: nnembed.build("full-adder", board=board, folder=folder / board)
            for board in ("uno", "pico")
        }
