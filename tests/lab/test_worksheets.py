"""From the handout, through a student's browser, to the grade book."""

import json
import re
import time
from pathlib import Path

import pytest

import nnembed
from support import system
from support.browser import each, find, type_into
from support.readings import refusal

FIRST_EPOCH = {"rule": "perceptron", "epochs": 1}
# sum, y, the three changes and the three weights, as the lecture works them for AND.
WORKED = [
    *(0, 1, 0, 0, -1, 0, 0, -1),
    *(-1, 0, 0, 0, 0, 0, 0, -1) * 2,
    *(-1, 0, 1, 1, 1, 1, 1, 0),
]


def saved_as_the_key_has_it(sheet, key, name="saved.json", **changes):
    """What a student who copied the key would hand in."""
    handout, answers = (Path(path).read_text("utf-8") for path in (sheet, key))
    ids = re.findall(r'<input data-cell="([^"]*)"', handout)
    cells = dict(zip(ids, re.findall(r'<td class="[^"]*answer[^>]*>([^<\n]*)', answers), strict=False))
    outcomes = re.findall(r'class="outcome">(.*)', answers)
    cells |= {
        f"right-{at}": "yes" if "every row is right" in text else "no" for at, text in enumerate(outcomes)
    }
    heading = json.loads(re.search(r'id="data">(.*?)</script>', handout)[1])["worksheet"]["heading"]
    Path(name).write_text(json.dumps(heading | {"name": "", "cells": cells | changes, "written": {}}))
    return name


def test_entries_outlast_a_reload_and_the_saved_file_is_marked_cell_by_cell(browser, show, tmp_path):
    show("and", worksheet=True, title="Week <3>", questions=["Why?"], **FIRST_EPOCH)
    assert each(browser, "h1") == ["Week <3>"]
    find(browser, "#student").send_keys("Zoë")
    type_into(browser, ".trace input", [*WORKED[:-1], 7])
    type_into(browser, "#proof input", [1, 1, "−2"])
    type_into(browser, "#units input", [1, 1, 2])
    find(browser, "select").send_keys("no")
    find(browser, "#questions textarea").send_keys("=Because.")
    browser.refresh()
    assert each(browser, "#truth [data-live=sum-0]") == ["−2", "−1", "−1", "0"]

    browser.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)}
    )
    find(browser, "#save").click()
    saved, deadline = tmp_path / "Zoë-Week-3.worksheet.json", time.monotonic() + system.PATIENT
    while not saved.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    (mark,) = nnembed.grade("and", saved, **FIRST_EPOCH).submissions
    assert (mark.result, mark.rows_right, mark.rows) == ("fail", 35, 36)
    assert "(Zoë). Learning y, step 4 (epoch 1), bias: 0 is right, not 7." in mark.reason
    assert '"Why?" "=Because."' in mark.reason


@pytest.mark.parametrize(
    ("spec", "options", "secrets"),
    [
        ("and", {}, ["a + b - 2", "bias −2", "largest weight"]),
        ("and", {"rule": "perceptron", "board": "pico"}, ["a + b - 3", "bias −3", "[2,1,", "base64"]),
        ("full-adder", {}, ["a + b + cin - 2)", "a + b + cin - 2 &gt;=", "bias −2"]),
    ],
)
def test_a_handout_holds_none_of_its_keys_answers(spec, options, secrets):
    sheet, key = (
        path.read_text("utf-8") for path in nnembed.lab(spec, worksheet=True, **{"board": "uno"} | options)
    )
    assert [secret for secret in secrets if secret in sheet or secret not in key] == []
    assert re.findall(r'<td class="[^"]*answer[^>]*>(?!<input)', sheet) == []
    data = json.loads(re.search(r'id="data">(.*?)</script>', sheet)[1])
    assert not any(lesson["frames"] for lesson in data["lessons"])
    assert not any(any(unit["numbers"] or ()) for unit in data["network"]["units"])


@pytest.mark.parametrize(
    ("spec", "options"),
    [
        ("full-adder", {}),
        ("adder:3", {}),
        ("xor", {"rule": "hebb", "on_chip": True}),
        ("majority:3", {"rule": "delta"}),
        ("xor", {"rule": "backprop", "optimiser": "plain", "epochs": 1}),
    ],
)
def test_a_copy_of_the_key_passes(spec, options):
    sheet, key = nnembed.lab(spec, board="uno", worksheet=True, **options)
    (mark,) = nnembed.grade(spec, saved_as_the_key_has_it(sheet, key), **options).submissions
    assert mark.passed and mark.rows > 30, mark.reason
    if options.get("rule") == "delta":
        assert "After 6 epochs, every row" in key.read_text("utf-8")


def test_a_data_sets_worksheet_is_marked_too(request):
    spec = request.config.rootpath / "examples" / "textbook-6-real-inputs.toml"
    sheet, key = nnembed.lab(spec, board="uno", worksheet=True)
    assert nnembed.grade(spec, saved_as_the_key_has_it(sheet, key)).passed


def test_numbers_may_be_written_in_any_usual_way_and_other_weights_may_be_as_small():
    options = {"rule": "delta", "epochs": 1}
    sheet, key = nnembed.lab("y = a | b & 0", board="uno", worksheet=True, **options)

    def wrong(**changes):
        saved = saved_as_the_key_has_it(
            sheet, key, **{id.replace("_", "-"): text for id, text in changes.items()}
        )
        (mark,) = nnembed.grade("y = a | b & 0", saved, **options).submissions
        return mark.rows - mark.rows_right

    assert [wrong(trace_0_1_8=text) for text in ("0,01", "+.0100", "1/100", "0.0104")] == [0] * 4
    assert [wrong(trace_0_1_8=text) for text in ("0.011", "", "nan", "0.01 0.01", "9" * 5000)] == [1] * 5
    assert wrong(smallest_0_0="2", smallest_0_2="-2") == 2


def test_each_variant_has_its_own_key_and_only_the_teachers_spec_counts():
    result = system.nnembed(
        "lab", "and", "--board", "uno", "--epochs", "1", "--variants", "3", "-o", "w.html"
    )
    assert result.stdout.count("Wrote the answer key") == 3
    Path("class").mkdir()
    for student, (sheet, key) in {"own": ("01", "01"), "copied": ("02", "03")}.items():
        saved_as_the_key_has_it(f"w-{sheet}.html", f"w-{key}-answers.html", f"class/{student}.json")
    Path("class/equation.txt").write_text("y = a & b")
    Path("class/forged.json").write_text(
        Path("class/own.json").read_text().replace('"variant": 1', '"variant": 2')
    )
    marks = nnembed.grade("and", "class", epochs=1).submissions
    assert [mark.result for mark in marks] == ["fail", "pass", "error", "pass"]
    (mark,) = nnembed.grade("or", "class/own.json", epochs=1).submissions
    assert mark.result == "error" and "`and --epochs 1`" in mark.reason
    (mark,) = nnembed.grade("and", "class/own.json", rule="hebb", start=[0, 0, 0]).submissions
    assert mark.result == "error"


def test_a_rule_that_is_stopped_early_leaves_commands_that_work():
    sheet, _ = nnembed.lab("xor", board="uno", worksheet=True, **FIRST_EPOCH)
    assert "nnembed flash xor --board uno --rule exact --all" in sheet.read_text("utf-8")


def test_variants_that_cannot_be_made_are_refused():
    assert "Ask for 1 to" in refusal(nnembed.lab, "and", board="uno", variants=0)
    assert "Keep one" in refusal(nnembed.lab, "and", board="uno", variants=2, rule="hebb", start=[0, 0, 0])
    assert list(Path().glob("*.html")) == []
