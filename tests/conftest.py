import sys

import pytest

# These fake Linux's or macOS's devices with symbolic links and /dev paths, which Windows resolves otherwise.
_NEED_POSIX_PATHS = (
    "test_kits_are_told_apart_by_socket",
    "test_a_port_is_known_by_its_other_names_and_a_windows_one_is_not_resolved",
    "test_each_pico_is_written_once_and_keeps_its_socket_though_its_port_changes[linux]",
    "test_a_pico_2_in_bootsel_mode_is_named_and_gets_no_image[linux-True]",
    "test_old_firmware_that_still_answers_fails",
    "test_an_unmounted_drive_is_named_and_the_wiring_outlives_it",
    "test_watching_does_not_take_a_pico_again_when_it_comes_back[linux]",
)


def pytest_runtest_setup(item):
    if sys.platform == "win32" and item.name in _NEED_POSIX_PATHS:
        pytest.skip("fakes another system's USB devices with POSIX paths")


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """No test reads or writes the developer's own files."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NNEMBED_HOME", str(tmp_path / "nnembed-home"))
