import socket
from contextlib import ExitStack
from functools import cache

import pytest

import nnembed
from nnembed.kits.virtual.kit import VirtualKit
from support.usb_bench import Bench


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    return cache(
        lambda spec, board: nnembed.build(spec, board=board, folder=tmp_path_factory.mktemp("build"))
    )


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
