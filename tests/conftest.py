import socket
import sys
from contextlib import ExitStack
from functools import cache

import pytest

import nnembed
from nnembed.kits.virtual.kit import VirtualKit
from support.sketches import compiled
from support.usb_bench import Bench

# These fake Linux's or macOS's devices with symbolic links and /dev paths, which Windows resolves otherwise.
_NEED_POSIX_PATHS = (
    "test_kits_are_told_apart_by_socket",
    "test_a_port_is_known_by_its_other_names_and_a_windows_one_is_not_resolved",
    "test_each_pico_is_written_once_and_keeps_its_socket_though_its_port_changes[linux]",
    "test_one_command_flashes_both_picos_and_an_arduino[linux]",
    "test_one_command_flashes_a_feather_by_its_id_and_refuses_a_port_with_the_drives_id[linux]",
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


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """All tests share one cache of compiled templates, which is not the developer's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NNEMBED_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """Builds each spec once for the whole run."""

    @cache
    def build(spec, board="uno", **options):
        return nnembed.build(spec, board=board, folder=tmp_path_factory.mktemp("build"), **options)

    return build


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


@pytest.fixture(scope="session")
def sketch(tmp_path_factory):
    """Compiles with Debian's arduino-builder, and gives the ELF file."""
    folder = tmp_path_factory.mktemp("sketches")
    return cache(lambda source, board="uno": compiled(source, folder, board))


@pytest.fixture
def start():
    """Starts virtual kits that last until the end of the test."""
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(VirtualKit(*arguments, **options))


@pytest.fixture
def bench(request, tmp_path, monkeypatch):
    bench = Bench(tmp_path, monkeypatch, getattr(request, "param", "linux"))
    yield bench
    bench.close()


class Printer:
    """A device that must be left alone."""

    def __init__(self, server):
        self._server, self.url = server, f"socket://127.0.0.1:{server.getsockname()[1]}"
        server.setblocking(False)

    def was_opened(self):
        try:
            self._server.accept()[0].close()
        except BlockingIOError:
            return False
        return True


@pytest.fixture
def printer():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield Printer(server)
