import os
import subprocess
import sys
from dataclasses import replace

import pytest

from nnembed.core.files import home_folder
from nnembed.core.options import Training
from nnembed.formats.built_in import built_in
from nnembed.formats.model_file import model_json, read_model
from nnembed.learn.synth import schedule
from nnembed.learn.synth.budget import SECOND
from nnembed.learn.synth.search import smallest_network
from support.threshold_logic import computes

TABLE = built_in("mux:4")
HIGH = Training(effort="high")


@pytest.fixture(autouse=True)
def _short_high_effort(monkeypatch):
    monkeypatch.setattr(schedule, "_HIGH_WORK", (0.2 * SECOND, 0.2 * SECOND))


def run(table=TABLE, training=HIGH, **options):
    """The result, and the progress reported on the way: none if there was no search."""
    reports = []
    return smallest_network(
        table, training.changed(**options), lambda *report: reports.append(report)
    ), reports


def press_ctrl_c_after(fraction):
    def progress(done, _units):
        if done >= fraction:
            raise KeyboardInterrupt

    return progress


def test_progress_rises_while_the_units_fall():
    result, reports = run()
    fractions, units = map(list, zip(*reports, strict=True))
    assert fractions == sorted(fractions) and 0.5 < fractions[-1] <= 1
    assert units == sorted(units, reverse=True) and units[-1] == len(result.model.units)


def test_the_same_search_is_not_run_twice():
    first, _ = run()
    assert run() == (first, [])


def test_another_table_or_setting_is_searched_afresh():
    run()
    assert run(training=Training(effort="high", seed=1))[1]
    assert run(training=Training(effort="high", max_weight=2))[1]
    assert run(table=replace(TABLE, outputs=("z",)))[1]
    assert run(table=replace(TABLE, values=~TABLE.values))[1]


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:40],
        lambda text: b"\xff\xfe",
        lambda text: b"[]",
        lambda text: text.replace(b'"bias":', b'"bias":1000,"shift":', 1),
        lambda text: text.replace(b'"s0"', b'"other"'),
        lambda text: text.replace(b'"d0":', b'"d0":-').replace(b"--", b""),
    ],
)
def test_a_damaged_or_wrong_result_is_replaced(damage):
    first, _ = run()
    [path] = home_folder("searches").iterdir()
    path.write_bytes(damage(path.read_bytes()))
    again, reports = run()
    assert reports and again == first


def test_a_store_that_cannot_be_written_does_no_harm(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NNEMBED_HOME", str(tmp_path / "file"))
    assert run() == run()


@pytest.mark.parametrize("fraction", [0, 0.3, 0.6])
def test_ctrl_c_keeps_the_best_network_until_the_search_is_finished(fraction):
    stopped = smallest_network(TABLE, HIGH, press_ctrl_c_after(fraction))
    assert stopped.interrupted and computes(stopped.model.units, stopped.model.outputs.values(), TABLE)
    assert run() == (stopped, [])
    finished, reports = run(finish=True)
    assert reports and not finished.interrupted
    assert run(finish=True) == (finished, [])


def test_stopping_earlier_the_second_time_loses_nothing():
    first = smallest_network(TABLE, HIGH, press_ctrl_c_after(0.6))
    assert smallest_network(TABLE, HIGH.changed(finish=True), press_ctrl_c_after(0)) == first


def test_ctrl_c_at_default_effort_just_stops():
    with pytest.raises(KeyboardInterrupt):
        smallest_network(TABLE, Training(), press_ctrl_c_after(0.3))
    assert not home_folder("searches").exists()


def test_another_process_finds_the_same_bytes(tmp_path):
    environment = os.environ | {"NNEMBED_HOME": str(tmp_path / "other"), "PYTHONHASHSEED": "7"}
    command = [sys.executable, "-m", "nnembed", "train", "mux:4", "-o", "model.json"]
    subprocess.run(command, env=environment, check=True, capture_output=True)
    assert model_json(read_model(tmp_path / "model.json")) == model_json(
        smallest_network(TABLE, Training()).model
    )
