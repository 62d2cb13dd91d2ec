"""People and recordings are found in a data set, and held out whole."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nnembed
from nnembed.core.mixtures import parents_of
from nnembed.programs.classifier.learn.folds import folds_of
from support.noise import features_of, read, save_sheet
from support.readings import refusal
from support.system import nnembed as run

NAMES = np.array(["ann", "bo", "cy", "di", "ed", "flo", "gus", "hal", "ida", "jo", "kim", "lu"])


def people(seed=0, count=12, rows=20, signal=0.0):
    """Each person does each activity in a way of their own, which drowns any signal that all share."""
    rng = np.random.default_rng(seed)
    who, labels = np.repeat(np.arange(count), 2 * rows), np.tile(np.repeat([0, 1], rows), count)
    readings = rng.normal(size=(count, 2, 16))[who, labels] + rng.normal(size=(len(who), 16))
    return who, features_of((readings + signal * labels[:, None]).round(3)) | {"kind": labels}


@pytest.mark.parametrize("is_shuffled", [False, True])
@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("subject", np.arange(12)),
        ("Participant_ID", 1000 + 37 * np.arange(12)),
        ("user", NAMES),
        ("Testperson", NAMES),
        ("v", np.arange(1, 13)),
        ("date", np.array([f"2024-03-{day:02}" for day in range(1, 13)])),
    ],
)
def test_a_column_of_people_is_found_and_held_out_whole(heading, cells, is_shuffled):
    who, columns = people()
    order = np.random.default_rng(0).permutation(len(who)) if is_shuffled else np.arange(len(who))
    data = read({name: column[order] for name, column in ({heading: cells[who]} | columns).items()})
    assert (data.group_column, len(data.features)) == (heading, 16)
    assert f"Took the column {heading!r} for 12 groups" in data.notes[-1]
    held = folds_of(data, parents_of(data.readings, data.labels)).share(0.3, np.random.default_rng(0))
    assert len(set(who[order][held])) == 4
    assert set(who[order][held]).isdisjoint(who[order][~held])


def test_the_accuracy_by_groups_is_that_of_group_k_fold():
    who, columns = people(count=60, rows=6, signal=0.5)
    data = read({"n": who % 60} | columns, group="n")
    peer = make_pipeline(StandardScaler(), LogisticRegression())
    expected = cross_val_score(peer, data.readings, data.labels, groups=who, cv=GroupKFold(4)).mean()
    found = np.mean([nnembed.train(data, hidden=0, seed=seed).evaluation.accuracy for seed in range(5)])
    assert 0.65 < expected < 0.85
    assert found == pytest.approx(expected, abs=0.04)


def test_group_is_a_flag_a_key_and_a_keyword():
    who, columns = people(count=3)
    in_memory = read({"site": who} | columns)
    assert in_memory.features[0] == "site"  # So few values under another heading are a feature.
    Path("nnembed.toml").write_text('spec = "data.csv"\nlabel = "kind"\ngroup = 1\nhidden = 0\n')
    flagged = run("train", "data.csv", "--label", "kind", "--group", "Site", "--hidden", "0", "--json")
    assert "The rows of each site were held out together" in flagged.stderr
    assert json.loads(flagged.stdout)["training"]["evaluation"]["held_out"] == "groups"
    assert nnembed.train().json() == nnembed.train(in_memory, group="site", hidden=0).json() == flagged.stdout
    assert len(nnembed.predict(None, "data.csv")) == len(who)


def test_each_option_that_the_report_names_overrides_the_group():
    who, columns = people()
    columns = {"subject": who, "session": who * 2 + columns["kind"]} | columns
    for options, group, first in [
        ({}, "subject", "f0"),
        ({"ignore": ["subject"]}, "subject", "f0"),
        ({"inputs": ["f1", "f2"]}, "subject", "f1"),
        ({"group": "session"}, "session", "f0"),
        ({"group": "none"}, None, "f0"),
        ({"inputs": ["subject", "session"]}, None, "subject"),
    ]:
        data = read(columns, **options)
        assert (data.group_column, data.features[0]) == (group, first)


def test_a_group_that_cannot_serve_is_refused():
    who, columns = people(count=3)
    columns |= {"site": columns["kind"], "by": np.where(np.arange(len(who)) == 7, "", NAMES[who])}
    assert "no column 'sight'" in refusal(read, columns, group="sight")
    assert "cannot also be learned" in refusal(read, columns, group="kind")
    assert "cannot also be learned" in refusal(read, columns, group="site", inputs=["site", "f0"])
    assert "line 9: the column 'by' does not give" in refusal(read, columns, group="by")
    assert "--group is for a data set" in refusal(nnembed.read, "xor", group="a")
    assert "with --test" in refusal(read, columns, group="site")
    save_sheet("test.csv", people(seed=1)[1])
    assert read(columns, group="site", test="test.csv").group_column == "site"


def test_the_only_person_with_a_class_is_never_held_out():
    who, columns = people(count=4)
    columns["kind"] = np.where((who == 2) & (columns["kind"] == 1), 2, columns["kind"])
    data = read({"subject": who} | columns)
    folds = folds_of(data, parents_of(data.readings, data.labels))
    assert not any(folds.share(0.3, np.random.default_rng(seed))[who == 2].any() for seed in range(9))
    assert "not judged: 2" in run("train", "data.csv", "--label", "kind", "--hidden", "0").stdout


def test_people_outrank_files_and_files_outrank_their_trials():
    who, columns = people(count=6)
    for heading, cells, group in [
        ("person", NAMES[who // 2], "person"),
        ("trial", np.arange(240) % 20 // 5, None),
    ]:
        for person, label in product(range(6), range(2)):
            rows = (who == person) & (columns["kind"] == label)
            sheet = {
                heading: cells[rows],
                "f0": columns["f0"][rows],
                "f1": columns["f1"][rows] + cells[rows].argsort(),
            }
            save_sheet(f"{heading}/{'ab'[label]}/{person}.csv", sheet)
        data = nnembed.read(heading).problem
        assert (data.group_column, len(set(data.groups))) == (group, 3 if group else 12)


def test_a_few_students_are_groups():
    who, columns = people(count=3)
    assert read({"Student": NAMES[who]} | columns).group_column == "Student"


@pytest.mark.parametrize(
    ("heading", "form", "part"),
    [
        ("sample", "S{number:02}_{row}", "part 1"),
        ("file", "clips/{kind}/{name}-{row:03}.wav", "part 3"),
        ("id", "{row}_{number}", "part 2"),
        ("clip", "{name}{row}.wav", "stem"),
        ("recording", "{name}_{take}", "part 1"),
    ],
)
def test_people_are_found_within_longer_names(heading, form, part):
    who, columns = people()
    cells = [
        form.format(number=each, name=NAMES[each], kind=columns["kind"][row], row=row, take=row // 10)
        for row, each in enumerate(who)
    ]
    order = np.random.default_rng(0).permutation(len(who))
    data = read({name: np.array(column)[order] for name, column in ({heading: cells} | columns).items()})
    assert data.group_column == f"{heading} ({part})"
    assert len(set(data.groups)) == len(set(zip(data.groups, who[order], strict=True))) == 12


def test_parts_of_names_are_no_groups_unless_their_rows_are_alike():
    who, columns = people()
    shuffled = np.random.default_rng(0).permutation(who)
    cells = [f"{columns['kind'][row]}_{NAMES[each]}_{row}.png" for row, each in enumerate(shuffled)]
    assert read({"file": cells} | columns).groups is None
    assert len(set(read({"file": cells} | columns, group="file (part 2)").groups)) == 12


def test_a_test_sheet_is_told_of_known_people_within_names():
    for name, seed in {"test.csv": 1, "data.csv": 0}.items():
        who, columns = people(seed, count=4)
        save_sheet(
            name, {"file": [f"{NAMES[each + 3 * seed]}_{row}" for row, each in enumerate(who)]} | columns
        )
    assert (
        "'di' in the training rows too"
        in nnembed.read("data.csv", label="kind", test="test.csv").test.notes[-1]
    )
