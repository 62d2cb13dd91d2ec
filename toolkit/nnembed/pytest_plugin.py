"""The `nnembed` marker and the `kit` fixture. See docs/hardware-in-the-loop.md.

pytest loads this for every project on the machine, so it imports the rest of nnembed only when a test asks.
"""

import os.path
from collections.abc import Generator, Hashable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pytest

if TYPE_CHECKING:
    from nnembed.bench.pins import PinKit
    from nnembed.bench.session import Bench

_WORKER_PORT = "nnembed_port"
_NOTE = "nnembed"
_FREE_PORTS = pytest.StashKey[list[str]]()
_KIT = pytest.StashKey["PinKit"]()
_RAN = "nnembed_ran"  # A report has this attribute if its test ran on a kit. xdist passes that on.


class _Target(NamedTuple):
    """The board and the port that one test runs on. Each is empty unless the command line gives it."""

    board: str = ""
    port: str = ""


def pytest_addoption(parser: pytest.Parser) -> None:
    """Adds the options that start with --nnembed."""
    group = parser.getgroup("nnembed")
    group.addoption(
        "--nnembed-board",
        action="append",
        default=[],
        metavar="B",
        help="Run each kit test on this board. Repeats. Default: the spec's board, or else uno.",
    )
    group.addoption(
        "--nnembed-port",
        action="append",
        default=[],
        metavar="P",
        help="Flash and test the kit on this device or pyserial URL, not a virtual one. Repeats.",
    )
    group.addoption(
        "--nnembed-tester",
        action="append",
        default=[],
        metavar="P",
        help="Make the board on this port a tester, which works the kit's pins. One for each --nnembed-port.",
    )
    group.addoption(
        "--nnembed-wire",
        action="append",
        default=[],
        metavar="PIN=LINE",
        help="This pin of the kit is wired to that of the tester, not to the one of its own name. Repeats.",
    )
    group.addoption(
        "--nnembed-rewired",
        action="store_true",
        help="Let flashing turn a pin that is now an input into an output.",
    )


def pytest_configure(config: pytest.Config) -> None:
    """Registers the `nnembed` marker, and refuses options that do not fit together."""
    config.addinivalue_line(
        "markers",
        "nnembed(spec, firmware=None, baud=None, faults=(), **options): what the `kit` fixture runs.",
    )
    if _ports(config) and len(_boards(config)) > 1:
        raise pytest.UsageError(
            "with --nnembed-port, give at most one --nnembed-board. With none, each kit gets its own image."
        )
    testers = config.getoption("nnembed_tester")
    if testers and not len(testers) == len(_ports(config)) == len({*testers, *_ports(config)}) / 2:
        raise pytest.UsageError(
            "give one --nnembed-tester for each --nnembed-port, each on a port of its own."
        )
    if _wires(config) and not testers:
        raise pytest.UsageError("--nnembed-wire describes the wires to a tester. Give --nnembed-tester too.")
    if _ports(config) and not hasattr(config, "workerinput"):
        config.pluginmanager.register(_BenchTally())


class _BenchTally:
    """Fails a run on real kits in which no test ran on one, since that has proved nothing."""

    has_run = False

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.has_run |= hasattr(report, _RAN)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        listings = ("collectonly", "setuponly", "showfixtures", "show_fixtures_per_test")
        is_listing = any(session.config.getoption(name, False) for name in listings)
        if session.exitstatus == pytest.ExitCode.OK and not (self.has_run or is_listing):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
            if reporter := session.config.pluginmanager.get_plugin("terminalreporter"):
                reporter.write_line(
                    "\nnnembed: the run fails, since no test ran on --nnembed-port.", red=True
                )


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Fails a test whose kit has halted, skips one that its bench cannot run, and shows the serial log."""
    report = yield
    if not (kit := item.stash.get(_KIT, None)):
        return report
    from nnembed.core.errors import BenchError

    error = call.excinfo.value if call.excinfo else None
    if halt := kit.pads.halt if kit.pads else "":
        del item.stash[_KIT]  # The halt is reported once.
        vars(report).pop("wasxfail", None)
        if not report.failed:
            report.outcome, report.longrepr = "failed", halt
        elif halt not in str(error):
            _add_section(report, "halt", halt)
    elif isinstance(error, BenchError) and report.failed and report.when != "teardown":
        report.outcome, report.longrepr = "skipped", (str(item.path), (item.location[1] or 0) + 1, str(error))
    if report.when == "call" and not report.skipped:
        setattr(report, _RAN, True)
    if report.failed and (log := kit.serial.log()):
        _add_section(report, "serial log", log)
    if report.when == "teardown" and not halt:
        del item.stash[_KIT]
    return report


def _add_section(report: pytest.TestReport, title: str, text: str) -> None:
    """Adds text to a failure itself, so that a JUnit report has it too."""
    if add := getattr(report.longrepr, "addsection", None):
        add(title, text)
    else:
        report.longrepr = f"{report.longrepr}\n{f' {title} ':-^60}\n{text}"


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """Repeats each test that uses `kit` for every board and port on the command line."""
    if "_nnembed_target" not in metafunc.fixturenames:
        return
    config = metafunc.config
    # Workers must all collect the same tests, so theirs do not name a port.
    ports = [] if hasattr(config, "workerinput") else _ports(config)
    targets = [_Target(board, port) for board in _boards(config) or [""] for port in ports or [""]]
    ids = [port if len(ports) > 1 else board for board, port in targets]
    if any(ids):
        metafunc.parametrize("_nnembed_target", targets, ids=ids, indirect=True)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Brings each spec's tests together, so that a real kit is flashed once for each. Others stay put."""
    if _ports(config):
        places = [at for at, item in enumerate(items) if item.get_closest_marker("nnembed")]
        groups: dict[Hashable, list[pytest.Item]] = {}
        for at in places:
            groups.setdefault(_marked(items[at])[0], []).append(items[at])
        for at, item in zip(places, (item for group in groups.values() for item in group), strict=True):
            items[at] = item


def pytest_terminal_summary(terminalreporter: "pytest.TerminalReporter", config: pytest.Config) -> None:
    """Prints the notes from flashing real kits, such as where a kit's own firmware was saved.

    The type is quoted because pytest names it only from 8.4 on.
    """
    if _ports(config):
        reports = (report for group in terminalreporter.stats.values() for report in group)
        properties = (pair for report in reports for pair in getattr(report, "user_properties", ()))
        for note in dict.fromkeys(text for name, text in properties if name == _NOTE):
            terminalreporter.write_line(f"nnembed: {note}")


@pytest.hookimpl(optionalhook=True, tryfirst=True)
def pytest_xdist_auto_num_workers(config: pytest.Config) -> int | None:
    """Makes `-n auto` start one worker for each real kit. With none, it leaves the choice to xdist."""
    return len(_ports(config)) or None


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes(config: pytest.Config, specs: Sequence[object]) -> None:
    """Refuses a run whose workers and real kits differ in number, and lists the ports to hand out."""
    if (ports := _ports(config)) and len(ports) != len(specs):
        raise pytest.UsageError(
            f"each worker needs a kit to itself, and there are {len(specs)} worker(s) for {len(ports)} "
            "--nnembed-port. Use -n auto."
        )
    config.stash[_FREE_PORTS] = ports


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    """Gives a new xdist worker the next free port, if there is one."""
    if free := node.config.stash[_FREE_PORTS]:
        node.workerinput[_WORKER_PORT] = free.pop(0)


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    """Frees a worker's port, so that the worker which replaces a crashed one takes over its kit."""
    if port := node.workerinput.pop(_WORKER_PORT, None):
        node.config.stash[_FREE_PORTS].append(port)


@pytest.fixture
def kit(request: pytest.FixtureRequest, _nnembed_bench: "Bench", _nnembed_target: _Target) -> "PinKit":
    """Gives a kit that runs the spec of the test's `nnembed` marker: virtual, or that on --nnembed-port."""
    from nnembed.core.board import find_board
    from nnembed.core.errors import NnembedError

    key, source, options = _marked(request.node)
    # The starter kit would pass, and prove nothing about the project.
    if source is None and "firmware" not in options:
        pytest.fail('the kit fixture needs a spec, as in @pytest.mark.nnembed("xor").', pytrace=False)
    board, port = _nnembed_target
    if port and options.get("faults"):
        pytest.skip("faults can be planted only in a virtual kit")
    try:
        if board and find_board(str(options.setdefault("board", board))) != find_board(board):
            pytest.skip(f"this test is for the board {options['board']}")
        hand_out = _nnembed_bench.foreign_kit if "firmware" in options else _nnembed_bench.kit
        request.node.stash[_KIT] = found = hand_out(key, source, port or None, **options)
        return found
    except NnembedError as error:
        failure = str(error).replace("--rewired", "--nnembed-rewired")
        failure = failure if port in failure else f"{port}: {failure}"
    finally:
        request.node.user_properties += [(_NOTE, note) for note in _nnembed_bench.notes]
        _nnembed_bench.notes.clear()
    pytest.fail(failure, pytrace=False)


@pytest.fixture(scope="session")
def _nnembed_bench(
    pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory
) -> Iterator["Bench"]:
    from nnembed.bench.session import Bench
    from nnembed.bench.tester_place import TesterPlace

    places = (TesterPlace(port, _wires(pytestconfig)) for port in pytestconfig.getoption("nnembed_tester"))
    testers = dict(zip(_ports(pytestconfig), places, strict=False))
    bench = Bench(tmp_path_factory.mktemp("nnembed"), pytestconfig.getoption("nnembed_rewired"), testers)
    yield bench
    bench.close()


@pytest.fixture
def _nnembed_target(request: pytest.FixtureRequest) -> _Target:
    config = request.config
    board, port = getattr(request, "param", _Target())
    if _ports(config) and not port:
        port = config.workerinput[_WORKER_PORT] if hasattr(config, "workerinput") else _ports(config)[0]
    # A board file on the command line is where pytest was started, wherever a test has gone since.
    return _Target(board and _beside(config.invocation_params.dir, board), port)


def _marked(item: pytest.Item) -> tuple[Hashable, Any, dict[str, Any]]:
    """Returns a key that is equal for equal markers, and then the spec and options of the test's marker."""
    marker = item.get_closest_marker("nnembed")
    if marker is None:
        return None, None, {}
    options = dict(marker.kwargs)
    if len(marker.args) + ("spec" in options) > 1:
        raise pytest.UsageError(f"{item.nodeid}: the nnembed marker takes one spec, and then keywords.")
    source = marker.args[0] if marker.args else options.pop("spec", None)
    if source is None:
        projects = (folder / "nnembed.toml" for folder in item.path.parents)
        source = next(filter(Path.is_file, projects), None)
    if isinstance(source, str | Path):
        source = _nearby(item, source)
    if firmware := options.pop("firmware", None):
        options["firmware"] = _nearby(item, firmware)
    identity = source if isinstance(source, str | None) else id(source)
    return (identity, repr(sorted(options.items()))), source, options


def _nearby(item: pytest.Item, name: str | Path) -> str:
    """Returns the path of a file that lies beside the test or in the project's root, or else `name`."""
    return _beside(item.config.rootpath, _beside(item.path.parent, str(name)))


def _beside(folder: Path, name: str) -> str:
    """Returns the path of the file `name` in `folder`, if there is one, and otherwise `name` itself.

    So a built-in's name and equations stay as they are.
    """
    # Path.is_file raises on a name that is too long, as equations may be.
    return str(folder / name) if Path(name).suffix and os.path.isfile(folder / name) else name  # noqa: PTH113


def _boards(config: pytest.Config) -> list[str]:
    return list(dict.fromkeys(config.getoption("nnembed_board")))


def _ports(config: pytest.Config) -> list[str]:
    return list(dict.fromkeys(config.getoption("nnembed_port")))


def _wires(config: pytest.Config) -> dict[str, str]:
    pairs = [text.split("=") for text in config.getoption("nnembed_wire")]
    if any(len(pair) != 2 for pair in pairs):
        raise pytest.UsageError("--nnembed-wire takes the kit's pin and the tester's, as in D13=D12.")
    return dict(pairs)
