"""Tests the reading of recordings over time: their forms, their clocks, and what is held out together."""

import json
import shutil
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

import numpy as np
import pytest

import nnembed
from nnembed.core.errors import InputError
from nnembed.formats.data.recording import appending_takes
from nnembed.formats.data.recordings import read_recordings_for
from support.public_data import public_file

_SEEDS = count()


def noise(rows=60, axes=3):
    """Returns readings that no other call returns."""
    return np.random.default_rng(next(_SEEDS)).normal(size=(rows, axes)).round(3)


def lines(*columns):
    return "".join(",".join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


def sheet(values=None, times=None, clock="time (s)", axes="x,y,z"):
    values = noise(60 if times is None else len(times)) if values is None else values
    if times is None:
        return f"{axes}\n{lines(*values.T)}"
    return f"{clock},{axes}\n{lines(times, *values.T)}"


def impulse(values=None, unit="m/s^2", interval=16):
    sensors = [{"name": name, "units": unit} for name in ("accX", "accY", "accZ")]
    values = (noise() if values is None else values).tolist()
    return json.dumps({"payload": {"interval_ms": interval, "sensors": sensors, "values": values}})


def save(files, folder="data"):
    for name, text in files.items():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return folder


def read(source, window=20, **options):
    return nnembed.read(
        save(source) if isinstance(source, dict) else source, window=window, **options
    ).problem


def refusal(source, window=20, **options):
    with pytest.raises(InputError) as raised:
        read(source, window, **options)
    return str(raised.value)


def lengths(recordings):
    return [len(stretch.readings) for stretch in recordings.stretches]


def owners(recordings):
    return [
        (recordings.classes[each.label], recordings.group_names[each.group]) for each in recordings.stretches
    ]


def timed(times, clock="time (s)"):
    return {f"{name}.csv": sheet(times=times, clock=clock) for name in "ab"}


@pytest.mark.parametrize("is_zipped", [False, True])
def test_a_folder_with_no_headers_gives_its_very_numbers(is_zipped):
    values = [noise(axes=6) for _ in range(4)]
    values[0][0] = [0.1, 0.2, 0.4, 0.5, 0.7, 0.9]  # In a sheet of spectra, this could be the header.
    names = ["run/1.csv", "run/2.csv", "walk/1.csv", "walk/2.csv"]
    source = save({f"export/{name}": lines(*own.T) for name, own in zip(names, values, strict=True)})
    found = read(shutil.make_archive("data", "zip", source) if is_zipped else source)
    assert np.array_equal([each.readings for each in found.stretches], values)
    assert [(each.label, each.group) for each in found.stretches] == [(0, 0), (0, 1), (1, 2), (1, 3)]
    assert (found.classes, found.hertz, found.are_groups_people) == (("run", "walk"), None, False)


def dates(form):
    return [f"{datetime(2024, 1, 28, 7, 59, 59) + timedelta(seconds=row / 50):{form}}" for row in range(120)]


ROWS = np.arange(120)
JITTER = np.random.default_rng(0).uniform(-0.2, 0.2, 120) * (ROWS % 119 > 0)


@pytest.mark.parametrize(
    ("clock", "times"),
    [
        ("Time (s)", (ROWS + JITTER) / 50),
        ("time", ROWS / 50),
        ("timestamp", ROWS * 20),
        ("millis", 5000 + ROWS * 20),
        ("timeMs", ROWS * 20),
        ("time [µs]", ROWS * 20_000),
        ("t", 1_706_425_642_000 + ROWS * 20),
        ("time", 1_706_425_642_614_680_300 + ROWS * 20_000_000),
        ("time (ms)", ROWS * 20 + 20 * (ROWS > 50)),  # One row was lost.
        ("when", dates("%Y-%m-%dT%H:%M:%S.%f+01:00")),
        ("", dates("%d/%m/%Y %H:%M:%S.%f")),
    ],
)
def test_the_rate_comes_from_the_times(clock, times):
    found = read(timed(times, clock), "2s")
    assert (found.hertz, found.window_rows, found.axes, lengths(found)) == (50, 100, tuple("xyz"), [120, 120])


def test_a_clock_that_ticks_more_slowly_than_the_rows_come_still_gives_the_rate():
    assert read(timed(np.arange(1000) // 20)).hertz == pytest.approx(20, rel=0.03)


@pytest.mark.parametrize("times", [None, ROWS, ROWS * 1000])
def test_a_window_of_seconds_needs_a_rate_that_is_beyond_doubt(times):
    files = timed(times, "time")
    assert "--sample-rate" in refusal(files, "2s")
    found = read(files, "500ms", sample_rate=60)
    assert (found.hertz, found.window_rows, len(found.stretches)) == (60, 30, 2)


def test_a_faster_file_is_brought_to_the_slowest_rate_and_named():
    fast = noise(300)
    found = read({"a.csv": sheet(fast, np.arange(300) / 150), "b.csv": sheet(times=ROWS / 50)})
    assert np.array_equal(found.stretches[0].readings, fast[1::3])
    assert found.hertz == 50 and "Resampled from 150 to 50 rows a second" in " ".join(found.notes)
    assert lengths(read("data", sample_rate=25)) == [50, 60]
    assert "too slow" in refusal("data", sample_rate=1000)


def test_a_first_take_may_lack_its_number():
    files = {f"{name}.csv": sheet() for name in ("fall", "fall_1", "fall_2", "walk", "walk_1")}
    assert read(save(files)).classes == ("fall", "walk")


def test_a_number_that_only_one_file_has_is_no_person():
    files = {f"{name}/user_{at}.csv": sheet() for at, name in enumerate("aabb")}
    assert not read(save(files)).are_groups_people


def test_a_column_of_classes_that_the_files_names_contradict_is_named():
    folder = save(
        {f"{name}.csv": "x,label\n" + lines(noise()[:, 0], [at % 2] * 60) for at, name in enumerate("abcd")}
    )
    assert "the column 'label' has the same value as in a file" in refusal(folder)
    assert read(folder, label="label").classes == ("0", "1")


def test_times_that_run_backward_are_refused():
    assert "line 3: the times in the column 'time (s)' do not go forward" in refusal(timed(ROWS[::-1]))


def test_no_stretch_spans_a_class_a_person_a_gap_a_restart_or_a_missing_value():
    x = noise(300, 1)[:, 0].astype(str)
    x[220] = ""
    rows = np.arange(300)
    times = rows * 20 + 1000 * (rows >= 30) - 3000 * (rows >= 130)
    people, classes = np.where(rows < 150, "Ann", "Bob"), np.where((rows + 50) % 150 < 75, "run", "walk")
    Path("all.csv").write_text("subject,time_ms,x,activity\n" + lines(people, times, x, classes))
    found = read("all.csv", 4)
    assert [each.first_row for each in found.stretches] == [0, 25, 30, 100, 130, 150, 175, 221, 250]
    assert lengths(found) == [25, 5, 70, 30, 20, 25, 45, 29, 50]
    assert [each.group for each in found.stretches] == [0] * 5 + [1] * 4
    assert (found.axes, found.label, found.are_groups_people) == (("x",), "activity", True)
    again = read_recordings_for(found, Path("all.csv"), {})
    assert [(each.first_row, each.label) for each in again.stretches] == [
        (each.first_row, each.label) for each in found.stretches
    ]


def test_a_long_sheet_with_no_header_whose_rows_end_in_semicolons():
    people, classes = np.repeat([33, 17], 120), np.tile(np.repeat(["Jogging", "Walking"], 60), 2)
    text = lines(people, classes, 49_105_962_326_000 + np.arange(240) * 50_000_000, *noise(240).T)
    Path("raw.txt").write_text(text.replace("\n", ";\n"))
    found = read("raw.txt", "2s", label="2", group="1")
    assert (found.hertz, found.axes, lengths(found)) == (20, ("column4", "column5", "column6"), [60] * 4)
    assert [each.group for each in found.stretches] == [0, 0, 1, 1]


def test_what_record_writes_is_read_back_and_can_judge_a_model_of_folders():
    takes, axes = [noise() for _ in range(4)], [f"acc_{letter} (g)" for letter in "xyz"]
    for name, take in zip(["wave", "wave", "idle", "idle"], takes, strict=True):
        with appending_takes(Path("mine.csv"), axes, "label", name, 104) as append:
            for row in take:
                append(row)
    found = read("mine.csv")
    assert np.array_equal([each.readings for each in found.stretches], takes)
    assert (found.hertz, found.units, len(found.group_names)) == (104, ("g",) * 3, 4)
    folder = save({f"{name}.csv": sheet(axes=",".join(axes)) for name in ("idle", "wave")})
    test = nnembed.read(folder, window=20, test="mine.csv").test
    assert [each.label for each in test.stretches] == [1, 1, 0, 0]


def test_takes_are_the_groups_only_where_a_class_has_one_file():
    def takes():
        return sheet() + "\n" + lines(*noise().T)

    found = read({"flex.csv": takes(), "punch.1.csv": takes(), "punch.2.csv": takes()})
    assert [each.group for each in found.stretches] == [0, 1, 2, 2, 3, 3]


@pytest.mark.parametrize(
    ("layout", "people", "options"),
    [
        ("{person}/{kind}.csv", ["person1", "person2"], {}),
        ("{person}/{person}_{kind}.csv", ["user1", "user2"], {}),
        ("{person}/{kind}/1.csv", ["S01", "S02"], {}),
        ("{person}/{kind}.csv", ["ann", "bob"], {"group": "folder"}),
        ("{kind}/{person}.csv", ["ann", "bob"], {}),
        ("{kind}/{person}.csv", ["sub 1", "sub 2"], {}),
        ("{person}_{kind}.csv", ["subject 1", "subject 2"], {}),
    ],
)
def test_people_are_found_in_the_paths(layout, people, options):
    pairs = [(kind, person) for kind in ("run", "walk") for person in people]
    found = read({layout.format(kind=kind, person=person): sheet() for kind, person in pairs}, **options)
    assert sorted(owners(found)) == pairs and found.are_groups_people
    again = read_recordings_for(found, Path("data"), {})
    assert [each.label for each in again.stretches] == [each.label for each in found.stretches]


def test_each_person_may_number_the_files_of_a_class():
    names = [f"person{who}/{kind}_{take}.csv" for who in "12" for kind in ("run", "walk") for take in "12"]
    assert read({name: sheet() for name in names}).classes == ("run", "walk")


def test_copies_overlapping_cuts_and_segments_are_one_group():
    whole, short = noise(200), noise(25)
    files = {"a.1.json": whole[:120], "a.2.json": whole[70:], "a.3.json": short, "a.4.json": short}
    files |= {name: noise() for name in ("b.x.s1.json", "b.x.s2.json", "b.y.s1.json")}
    files |= {"c.1.json": np.zeros((60, 3)), "c.2.json": np.zeros((60, 3))}  # Any idle sensor may give these.
    found = read({name: impulse(values) for name, values in files.items()})
    assert [each.group for each in found.stretches] == [0, 0, 1, 1, 2, 2, 3, 4, 5]


def test_an_edge_impulse_export_is_judged_on_its_own_test_without_what_would_leak():
    trained, spans = noise(), [(0, 29, "idle"), (30, 59, "wave")]
    labels = [{"startIndex": first, "endIndex": last, "label": name} for first, last, name in spans]
    listing = [{"path": "training/renamed.1.json", "label": {"type": "label", "label": "idle"}}]
    listing += [{"path": "training/both.1.json", "label": {"type": "multi-label", "labels": labels}}]
    names = ["training/both.1", "training/renamed.1", "training/wave.7.s1", "testing/wave.7.s2"]
    files = {f"{name}.json": impulse() for name in [*names, "testing/wave.8", "testing/testing.9"]}
    files |= {"training/idle.2.json": impulse(trained), "testing/idle.3.json": impulse(trained[10:])}
    spec = nnembed.read(save(files | {"info.labels": json.dumps({"files": listing})}), window="0.4s")
    found = spec.problem
    assert (found.hertz, found.window_rows, found.units) == (62.5, 25, ("m/s2",) * 3)
    assert [name for name, _ in owners(found)] == ["idle", "wave", "idle", "idle", "wave"]
    assert [Path(each.source).name for each in spec.test.stretches] == ["wave.8.json"]
    assert "the very recordings" in refusal("data/training", test=shutil.copytree("data/training", "copy"))


def test_createai_gives_a_group_for_each_recording():
    values = [noise(rows) for rows in (48, 50, 47, 49)]
    takes = [{"data": dict(zip("xyz", own.T.tolist(), strict=True))} for own in values]
    actions = [{"name": "poke", "recordings": takes[:2]}, {"name": "wave", "recordings": takes[2:]}]
    Path("wand.json").write_text(json.dumps(actions))
    found = read("wand.json", 47)
    assert all(np.array_equal(each.readings, own) for each, own in zip(found.stretches, values, strict=True))
    assert [(each.label, each.group) for each in found.stretches] == [(0, 0), (0, 1), (1, 2), (1, 3)]
    assert "'wave' has no whole window of 50 rows" in refusal("wand.json", 50)
    assert "add --window" in refusal("wand.json", None)


@pytest.mark.parametrize("is_zipped", [False, True])
def test_a_phones_export_gives_its_accelerometer_alone(is_zipped):
    for name in ("squat-2024-01-28_07-06-26", "walk-2024-01-28_07-09-01", "walk-2024-01-29_08-00-00"):
        text = lines(1_706_425_642_614_680_300 + ROWS * 10**7, ROWS / 100, *noise(120).T)
        files = {"Accelerometer.csv": f"time,seconds_elapsed,z,y,x\n{text}", "Gravity.csv": sheet()}
        folder = save(files | {"Annotation.csv": "", "meta/time.csv": "event\nSTART\n"}, f"data/{name}")
        if is_zipped:
            shutil.make_archive(folder, "zip", folder)
            shutil.rmtree(folder)
    found = read("data")
    assert (found.classes, found.hertz, lengths(found)) == (("squat", "walk"), 100, [120] * 3)
    assert found.units == ("m/s2",) * 3 and "'Annotation.csv', 'Gravity.csv'" in found.notes[0]


def test_a_column_that_is_only_the_length_of_three_axes_is_set_aside():
    def phyphox(values):
        return sheet(np.column_stack([values, np.linalg.norm(values, axis=1).round(3)]), axes="x,y,z,all")

    assert read({"a.csv": phyphox(noise()), "b.csv": phyphox(noise())}).axes == tuple("xyz")
    assert read("data", inputs=["all", "x"]).axes == ("all", "x")
    assert len(read({f"{name}.csv": sheet(abs(noise(axes=4)), axes="x,y,z,all") for name in "ab"}).axes) == 4


@pytest.mark.parametrize(
    ("axes", "unit", "units"),
    [
        ("x (m/s^2),y [G],z_mg", None, ("m/s2", "g", "mg")),
        ("light (A0),y,z", None, (None,) * 3),
        ("x,y,z", "m/s²", ("m/s2",) * 3),
        ("gx,gy,gz,ax,ay,az", "g,dps", ("deg/s",) * 3 + ("g",) * 3),
        ("a,b,c,d,e,f", "mg", ("mg",) * 3 + (None,) * 3),
    ],
)
def test_units_come_from_the_headings_or_the_option(axes, unit, units):
    files = {f"{name}.csv": sheet(noise(axes=len(units)), axes=axes) for name in "ab"}
    assert read(files, unit=unit).units == units


def test_units_that_disagree_are_refused():
    found = read({"a.json": impulse(), "b.json": impulse()})
    assert "in m/s2, not in g" in refusal("data", unit="g")
    assert "cannot be mixed" in refusal({"c.json": impulse(unit="g")})
    with pytest.raises(InputError, match="the model takes it in m/s2"):
        read_recordings_for(found, Path("data/c.json"), {})


def test_new_rows_are_found_by_name_and_brought_to_the_models_rate():
    found, values = read(timed(ROWS / 50)), noise(100)
    Path("new.csv").write_text(sheet(values, np.arange(100) * 10, "millis", "z,x,y"))
    (stretch,) = read_recordings_for(found, Path("new.csv"), {}).stretches
    assert np.array_equal(stretch.readings, values[1::2, [1, 2, 0]]) and stretch.label == -1


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        ({}, {"window": 3}, "outside the limits of 4 to 4,096 rows"),
        ({}, {"window": "1min", "sample_rate": 100}, "is 6,000, which is outside"),
        ({}, {"window": "two"}, "such as 100, or a time"),
        ({}, {"window": 61}, "'a' has no whole window of 61 rows"),
        ({}, {"window": None, "sensor": "mpu6050"}, "add --window"),
        ({}, {"takes": True}, "Keep one"),
        ({}, {"group": "folder"}, "to lie in a subfolder"),
        (dict.fromkeys(["a.csv", "b.csv"], lines(*noise(axes=40).T)), {}, "Choose the axes with --inputs"),
        ({"a.csv": "x,label\n" + lines(noise()[:, 0], "uv" * 30)}, {}, "'label' changes within the file"),
        ({"c.json": impulse()[:-9]}, {}, "c.json, line 1: is not valid JSON"),
        ({"c.json": impulse(noise(axes=2))}, {}, "one value for each of its sensors"),
        ({"c.json": impulse(interval=0)}, {}, "interval_ms must be above 0"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(change, options, cause):
    assert cause in refusal({"a.csv": sheet(), "b.csv": sheet()} | change, **options)


def test_a_project_file_gives_the_window_as_a_number_or_as_text():
    save(timed(ROWS / 50))
    for window in ("25", '"0.5s"'):
        Path("nnembed.toml").write_text(f'spec = "./data"\nwindow = {window}\nunit = "g"\n')
        found = nnembed.read().problem
        assert (found.window_rows, found.units) == (25, ("g",) * 3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("member", "classes", "groups", "hertz", "rows"),
    [
        ("st-har/LICENSE", 3, 92, None, 92_000),
        ("fan/fan_0_off_0_weight/0000.csv", 4, 240, None, 48_000),
        ("edge-impulse/info.labels", 4, 65, 62.5, 65 * 625),
        ("createai/LICENSE", 5, 54, None, 2626),
        ("phyphox/person1/walking_hand.csv", 4, 3, 100, 8 * 2000 + 4 * 474),
        ("sensorlogger/LICENSE", 2, 2, 249, 12_144 + 13_261),
    ],
)
def test_public_recordings_read_as_published(member, classes, groups, hertz, rows):
    folder = public_file(f"streams/{member}").parents[member.count("/") - 1]
    for source in (folder, shutil.make_archive("all", "zip", folder.parent, folder.name)):
        found = read(source, 40)
        assert (len(found.classes), len(found.group_names), len(found.axes)) == (classes, groups, 3)
        assert (found.hertz, sum(lengths(found))) == (hertz, rows)


def test_an_axis_with_a_unit_of_motion_is_never_taken_for_a_clock():
    rows = lines(np.tile(np.arange(30) / 37, 4).round(3), *noise(120, 2).T, np.repeat([*"ab"], 60))
    for heading, axes in (("tilt (g)", 3), ("tilt", 2)):
        Path("tilt.csv").write_text(f"{heading},y (g),z (g),label\n{rows}")
        assert len(nnembed.read("tilt.csv", window=8).problem.axes) == axes
