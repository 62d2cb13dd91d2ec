"""Checks what a handout and its key hold, and which files they are written to."""

import json
import re
from pathlib import Path

import pytest

import nnembed
from support import system
from support.readings import refusal
from support.student import Handout, Student

FIRST_EPOCH = {"rule": "perceptron", "epochs": 1}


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


def test_a_data_sets_worksheet_is_marked_too(request):
    spec = request.config.rootpath / "examples" / "textbook-6-real-inputs.toml"
    sheet, key = nnembed.lab(spec, board="uno", worksheet=True)
    assert nnembed.grade(spec, saved_as_the_key_has_it(sheet, key)).passed


def test_numbers_may_be_written_in_any_usual_way():
    options = {"rule": "delta", "epochs": 1}
    sheet, key = nnembed.lab("y = a | b & 0", board="uno", worksheet=True, **options)

    def wrong(**changes):
        saved = saved_as_the_key_has_it(
            sheet, key, **{id.replace("_", "-"): text for id, text in changes.items()}
        )
        (mark,) = nnembed.grade("y = a | b & 0", saved, **options).submissions
        return mark.rows - mark.rows_right

    assert [wrong(trace_0_1_8=text) for text in ("0,01", "+.0100", "1 / 100", "0.0104", "०.०१")] == [0] * 5
    assert [wrong(trace_0_1_8=text) for text in ("0.011", "", "nan", "0.01 0.01", "9" * 5000)] == [1] * 5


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


def test_work_from_another_variants_weights_earns_little_but_a_slip_in_the_first_step_costs_one():
    options = {"rule": "perceptron", "epochs": 3}
    first, _, second, _ = nnembed.lab("and", board="uno", variants=2, **options)
    Student(Handout(first)).save("class/copied.json", **Handout(second).heading)
    Student(Handout(second), {"trace-0-1-9": lambda weight: weight + 2}).save("class/slipped.json")
    copied, slipped = nnembed.grade("and", "class", **options).submissions
    assert copied.rows_right < copied.rows / 5 and "this variant's weights" in copied.reason
    assert slipped.rows - slipped.rows_right == 1


@pytest.mark.parametrize(
    ("spec", "options", "most"),
    [("seven-segment", {}, 200), ("majority:5", {"rule": "delta"}, 100), ("shift-register:4", {}, 100)],
)
def test_a_sheet_takes_one_lesson(spec, options, most):
    page = Handout(nnembed.lab(spec, board="uno", worksheet=True, **options)[0])
    assert most / 2 < len(page.ids) <= most


def test_the_teachers_epochs_are_kept_and_each_step_has_its_number():
    page = Handout(nnembed.lab("or", board="uno", worksheet=True, rule="delta", epochs=7)[0])
    (lines,) = page.table("step")
    assert [line["step"].text for line in lines] == ["", *map(str, range(1, 29))]


def test_no_weights_are_asked_for_a_table_that_is_only_sampled():
    page = Handout(nnembed.lab("majority:7", board="uno", worksheet=True)[0])
    assert "32 of 128 rows" in page.words
    assert [id for id in page.ids if id.startswith(("unit", "smallest"))] == []


@pytest.mark.parametrize(
    ("spec", "options", "said", "unsaid"),
    [
        ("detector:110", {}, ["detects the pattern 110", "step(s) is 1 if"], []),
        ("examples/turnstile.csv", {}, ["state machine of this table", "next state"], []),
        ("examples/spiking-coincidence.toml", {}, ["relu(s) is", "s >> n is", "is its potential"], []),
        (
            "nor",
            {"rule": "delta"},
            ["x is an input", "Σ(t-y)² is the total", "Smallest means"],
            ["threshold"],
        ),
        ("nand", {"rule": "hebb"}, ["otherwise -1"], ["gives 0", "otherwise 0"]),
        ("examples/textbook-6-real-inputs.toml", {}, ["just as its table gives them"], ["255"]),
    ],
)
def test_the_page_states_its_task_and_defines_its_terms(spec, options, said, unsaid):
    spec = system.ROOT / spec if "/" in spec else spec
    words = Handout(nnembed.lab(spec, board="uno", worksheet=True, **options)[0]).words
    assert [text for text in said if text not in words] + [text for text in unsaid if text in words] == []


def test_a_sheet_with_nothing_to_fill_in_is_refused_and_one_of_words_alone_is_no_pass():
    spec, options = system.ROOT / "examples/letters.csv", {"label": "letter", "rule": "backprop"}
    assert "add a --question" in refusal(nnembed.lab, spec, board="uno", worksheet=True, **options)
    sheet, _ = nnembed.lab(spec, board="uno", worksheet=True, questions=["Why?"], **options)
    saved = Student(Handout(sheet)).save("saved.json", written={"Why?": "So."})
    (mark,) = nnembed.grade(spec, saved, **options).submissions
    assert mark.result == "error" and '"Why?" "So."' in mark.reason


def test_a_rule_that_is_stopped_early_leaves_commands_that_work():
    sheet, _ = nnembed.lab("xor", board="uno", worksheet=True, **FIRST_EPOCH)
    assert "nnembed flash xor --board uno --rule exact --all" in sheet.read_text("utf-8")


def test_variants_that_cannot_be_made_are_refused():
    assert "Ask for 1 to" in refusal(nnembed.lab, "and", board="uno", variants=0)
    assert "Keep one" in refusal(nnembed.lab, "and", board="uno", variants=2, rule="hebb", start=[0, 0, 0])
    assert list(Path().glob("*.html")) == []
