"""Virtual kits as guests in someone else's program: its threads, its event loop, its forks and its end."""

import signal
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import psutil
import pytest

from nnembed.kits.virtual.v8 import Slot
from nnembed.targets.avr.emulator.chip import AvrEmulator
from support.system import PATIENT, not_on_windows, python

each_chip = pytest.mark.parametrize("board", ["uno", "pico"])
forks = not_on_windows("needs os.fork")
signals = not_on_windows("sends a POSIX signal")

HEAD = """
import os, sys, threading
import numpy as np
import nnembed
from nnembed.kits.link.protocol import open_link
from nnembed.programs.logic.requests import read_pads
from nnembed.kits.virtual.kit import VirtualKit

def make():
    return VirtualKit(nnembed.build("full-adder", board=sys.argv[1], folder=sys.argv[2]))

def adds(kit):
    wires = kit.build.manifest
    levels = np.array([[0, 0, 0], [2, 2, 2]])  # every button pressed, then none
    lamps = kit.apply([w.pin for w in wires.inputs], levels, [w.pin for w in wires.outputs], 1e-4)
    return lamps.tolist() == [[1, 1], [0, 0]]

def address(kit):
    return "127.0.0.1", int(kit.url.rpartition(":")[2])

def answers(kit):
    with open_link(kit.raw_url) as link:
        return link.identity.kind == "gates"
"""


@pytest.fixture
def host(adders):
    """Runs a program, which must end well and say nothing on stderr. Gives the words that it printed."""

    def run(program, board="uno"):
        Path("host.py").write_text(HEAD + dedent(program))
        warnings = ["-W", "always::ResourceWarning", "-W", "ignore:This process:DeprecationWarning"]
        done = python(*warnings, "host.py", board, adders[board].image.parent)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.split()

    return run


def test_v8_is_never_loaded_into_the_host(host):
    """The cause of a crash that only processors with protection keys show. `.ci/wide` emulates one."""
    program = """
        with make() as kit:
            print(adds(kit), "py_mini_racer" in sys.modules)
    """
    assert host(program) == ["True", "False"]


@each_chip
def test_each_step_may_be_on_another_thread_after_the_host_has_started_v8(host, board):
    program = """
        from concurrent.futures import ThreadPoolExecutor
        from py_mini_racer import init_mini_racer

        def elsewhere(step, *arguments):
            with ThreadPoolExecutor(1) as thread:
                return thread.submit(step, *arguments).result()

        elsewhere(init_mini_racer)
        kit = elsewhere(make)
        print(elsewhere(adds, kit), elsewhere(answers, kit))
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(VirtualKit.close, [kit] * 4))
        print(threading.active_count())
    """
    assert host(program, board) == ["True", "True", "1"]


@each_chip
def test_a_notebook_s_event_loop_may_be_running(host, board):
    program = """
        import asyncio

        async def cell():
            with make() as kit:
                print(adds(kit), answers(kit))

        asyncio.run(cell())
    """
    assert host(program, board) == ["True", "True"]


@each_chip
def test_kits_may_be_left_open_at_exit(host, board):
    program = """
        import atexit

        atexit.register(lambda: print(threading.active_count()))  # after nnembed's own
        kit = make()
        session = nnembed.connect("full-adder", board=sys.argv[1], folder=sys.argv[2])
        print(adds(kit), session.__enter__().evaluate(a=1, b=0, cin=0)["sum"])
    """
    assert host(program, board) == ["True", "1", "1"]


def test_a_thread_that_outlives_the_main_one_may_go_on_making_kits(host):
    program = """
        def late():
            threading.main_thread().join()
            print(adds(kit))
            if sys.version_info[:2] != (3, 12):  # whose first releases start no thread by now
                with make() as another:
                    assert adds(another)

        kit = make()
        threading.Thread(target=late).start()
    """
    assert host(program) == ["True"]


@forks
@each_chip
def test_a_forked_child_leaves_the_parent_s_kit_alone_and_makes_its_own(host, board):
    program = """
        with make() as kit, open_link(kit.raw_url) as link:
            if (child := os.fork()) == 0:
                try:
                    adds(kit)
                except nnembed.InputError:
                    print("refused")
                own = make()
                print(adds(own), answers(own))
                sys.exit()  # through the `with` block, and with its own kit open
            print(os.waitpid(child, 0)[1], adds(kit), flush=True)
            print(len(read_pads(link)[0]))
    """
    assert host(program, board) == ["refused", "True", "True", "0", "True", "3"]


@forks
def test_a_forked_child_does_not_keep_a_closed_kit_s_port_open(host):
    program = """
        import socket

        kit = make()
        near, far = socket.socketpair()
        if (child := os.fork()) == 0:
            far.send(b"!")
            far.recv(1)
            os._exit(0)
        with near, far, socket.socket() as client:
            near.recv(1)
            kit.close()
            print(client.connect_ex(address(kit)) != 0)
            near.send(b"!")
            os.waitpid(child, 0)
    """
    assert host(program) == ["True"]


@pytest.mark.parametrize("method", [pytest.param("fork", marks=forks), "spawn"])
def test_multiprocessing_s_workers_make_kits_and_reach_the_parent_s(host, method):
    program = f"""
        import multiprocessing

        def work(url):
            with make() as kit, open_link(url) as link:
                return adds(kit), link.identity.kind

        if __name__ == "__main__":
            with make() as kit, multiprocessing.get_context("{method}").Pool(1) as pool:
                print(*pool.apply(work, [kit.raw_url]), adds(kit))
    """
    assert host(program) == ["True", "gates", "True"]


@not_on_windows("sets a POSIX limit")
@pytest.mark.slow
@each_chip
def test_64_kits_and_their_clients_fit_within_256_open_files(host, board):
    program = """
        import resource, socket
        from contextlib import ExitStack

        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
        with nnembed.simulate("xor", board=sys.argv[1], count=64) as kits, ExitStack() as clients:
            for kit in kits:
                clients.enter_context(socket.create_connection(address(kit)))
            while not all(kit._server.connected for kit in kits):
                threading.Event().wait(0.01)
            print(len(kits))
    """
    assert host(program, board) == ["64"]


def test_a_killed_emulator_is_a_kit_pulled_out_and_the_next_kit_works(host):
    program = """
        import psutil

        with make() as kit:
            workers = psutil.Process().children()
            helpers = [helper for worker in workers for helper in worker.children()]  # on Windows
            for worker in workers:
                worker.kill()
            psutil.wait_procs(workers + helpers)
            try:
                answers(kit)
            except nnembed.CheckError:
                print("gone")
        with make() as kit:
            print(adds(kit))
    """
    assert host(program) == ["gone", "True"]


@signals
def test_a_call_that_ctrl_c_cuts_short_does_not_spoil_the_next():
    slot = Slot(AvrEmulator.bundle)
    slow = "for (const end = Date.now() + 1000; Date.now() < end; ); 'late'"
    handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            slot.evaluate(slow)
    finally:
        signal.signal(signal.SIGALRM, handler)
    assert slot.evaluate("'next'") == "next"


def test_an_error_in_javascript_is_raised_and_harms_nothing():
    slot = Slot(AvrEmulator.bundle)
    with pytest.raises(RuntimeError, match="nonsense is not defined"):
        slot.evaluate("nonsense")
    assert slot.evaluate("1 + 1") == "2"


def start_sim(*python_options):
    command = [sys.executable, *python_options, "sim", "full-adder", "--board", "uno", "--count", "5"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, start_new_session=True, **pipes)


def test_no_process_outlives_a_sim_that_is_killed():
    with start_sim("-m", "nnembed") as sim:
        assert sim.stdout.readline().startswith("rfc2217://")
        workers = psutil.Process(sim.pid).children()
        sim.kill()
        _, notes = sim.communicate(timeout=PATIENT)  # stderr ends only when they have all gone
    assert workers and "Traceback" not in notes


@signals
@pytest.mark.parametrize("name", ["SIGINT", pytest.param("SIGTERM", marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    "moment",
    [
        "event == 'import' and details[0] == 'numpy.linalg'",
        "event == 'subprocess.Popen' and 'ld.lld' in details[1]",
        "event == 'socket.bind'",
        "False",
    ],
    ids=["importing", "compiling", "starting-kits", "serving"],
)
def test_sim_stops_cleanly_at_any_moment(name, moment, tmp_path, monkeypatch):
    """The signal goes to the whole process group, as a terminal's does."""
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    program = f"""
        import os, runpy, signal, sys
        sys.addaudithook(lambda event, details: ({moment}) and os.killpg(0, signal.{name}))
        runpy.run_module("nnembed", run_name="__main__")
    """
    with start_sim("-c", dedent(program)) as sim:
        try:
            if served := bool(sim.stdout.readline()):
                sim.send_signal(signal.Signals[name])
            _, notes = sim.communicate(timeout=PATIENT)
        finally:
            sim.kill()
    assert (sim.returncode, served) == (0, moment == "False")
    assert "Traceback" not in notes and "Abort" not in notes
    assert list((tmp_path / "scratch").iterdir()) == []
