"""A student of our own works each sheet from its page, with and without slips, and `grade` marks the file."""

import csv
import json
import random
from itertools import pairwise
from pathlib import Path
from statistics import mean

import pytest

import nnembed
from support.student import Handout, Student
from support.system import ROOT

EXAMPLES = ROOT / "examples"
FIRST_EPOCH = {"rule": "perceptron", "epochs": 1}
SHEETS = {
    "gates": ("half-adder", {"epochs": 1}),
    "perceptron": ("nand", {"rule": "perceptron", "epochs": 2}),
    "fires above": ("or", {"rule": "perceptron", "fires": "above", "epochs": 2}),
    "dead band": ("and", {"rule": "perceptron", "dead_band": 0.2, "epochs": 2}),
    "fixed threshold": ("and", {"rule": "perceptron", "threshold": 1.5, "rate": 0.5, "epochs": 2}),
    "hebb": ("and", {"rule": "hebb"}),
    "hebb on the chip": ("xor", {"rule": "hebb", "on_chip": True}),
    "delta": ("or", {"rule": "delta"}),
    "delta, binary": ("and", {"rule": "delta", "values": "binary", "rate": 0.3, "epochs": 2}),
    "backpropagation": ("xor", {"rule": "backprop", "optimiser": "plain", "epochs": 1}),
    "dead relu units": ("xor", {"rule": "backprop", "optimiser": "plain", "activation": "relu", "epochs": 1}),
    "patterns": (EXAMPLES / "letters.csv", {"rule": "perceptron", "label": "letter"}),
    "real inputs": (EXAMPLES / "textbook-6-real-inputs.toml", {}),
    "machine": ("traffic-light", {}),
    "spiking": (EXAMPLES / "spiking-coincidence.toml", {}),
}


class Sheet:
    def __init__(self, spec, options):
        self.spec, self.options = spec, options
        self.page = Handout(nnembed.lab(spec, board="uno", worksheet=True, **options)[0])

    def marks(self):
        """Marks the files in the folder `class`, and returns the marks by the files' stems."""
        marks = nnembed.grade(self.spec, "class", **self.options).submissions
        return {Path(mark.submission).stem: mark for mark in marks}

    def mark(self, **changes):
        """Returns the mark of right work in which these cells were typed over."""
        student = Student(self.page)
        cells = student.cells | {id.replace("_", "-"): str(text) for id, text in changes.items()}
        student.save("class/one.json", cells=cells)
        return self.marks()["one"]


def lost(mark):
    return mark.rows - mark.rows_right


def slip_for(id):
    if id.startswith(("unit", "smallest")):  # A slip there must not lead to other right weights.
        return lambda weight: 7 - weight if weight <= 0 else -7 - weight
    return lambda number: 1 - number if number in (0, 1) else number + 1


@pytest.mark.parametrize("name", SHEETS)
@pytest.mark.parametrize("most", [8, pytest.param(1000, marks=pytest.mark.slow)])
def test_right_work_passes_a_slip_costs_one_cell_and_unworked_sheets_earn_little(name, most):
    sheet = Sheet(*SHEETS[name])
    page, right = sheet.page, Student(sheet.page)
    right.save("class/right.json")
    Student(page, places=3, keeps_digits=True).save("class/calculator.json")
    for id in random.Random(0).sample(page.ids, min(most, len(page.ids))):
        Student(page, {id: slip_for(id)}).save(f"class/carried {id}.json")
        Student(page, {id: slip_for(id)}, typos=[id]).save(f"class/mistyped {id}.json")
    right.save("class/blank.json", cells={})
    unworked = {"zeros": right.filled_by(int), "ones": right.filled_by(lambda: 1)}
    unworked |= {"left": right.copied(0, 1), "above": right.copied(1, 0)}
    for stem, cells in unworked.items():
        right.save(f"class/{stem}.json", cells=cells)
    rng = random.Random(0)
    for number in range(6):
        right.save(f"class/numbers {number}.json", cells=right.filled_by(lambda: rng.randint(-3, 3)))
    marks = sheet.marks()
    assert marks["right"].rows == len(page.ids)
    assert [marks[name].reason for name in ("right", "calculator") if not marks[name].passed] == []
    slips = [mark for name, mark in marks.items() if name.startswith(("carried", "mistyped"))]
    assert [mark.reason for mark in slips if lost(mark) != 1] == []
    assert marks["blank"].score == 0
    assert {stem: marks[stem].score for stem in unworked if marks[stem].score > 1 / 8} == {}
    assert mean(marks[f"numbers {number}"].score for number in range(6)) < 1 / 4


@pytest.mark.parametrize("name", ["perceptron", "dead band", "delta", "backpropagation"])
def test_invented_sums_earn_little_though_all_else_follows_from_them(name):
    sheet, rng = Sheet(*SHEETS[name]), random.Random(0)
    sums = [id for lines in sheet.page.table("sum", "y", "t") for line in lines for id in line["sum"].ids]
    Student(sheet.page, dict.fromkeys(sums, lambda _: rng.uniform(-3, 3))).save("class/invented.json")
    mark = sheet.marks()["invented"]
    assert mark.rows_right < mark.rows / 3 and "too many to be slips" in mark.reason


def test_invented_sums_cost_their_outputs_too_but_not_hebbs_weights_which_need_no_sum():
    sheet = Sheet(*SHEETS["hebb"])
    invented = {f"trace-0-{step}-4": lambda total: -5 if total >= 0 else 5 for step in range(1, 5)}
    Student(sheet.page, invented).save("class/invented.json")
    mark = sheet.marks()["invented"]
    assert lost(mark) == 8 and "cost 4 later cells too" in mark.reason


def test_each_wrong_or_empty_cell_of_a_state_table_costs_just_itself():
    sheet = Sheet("detector:101", {})
    right, ids = Student(sheet.page), sheet.page.ids
    for count in range(13):
        flipped = {id: str(1 - int(right.cells[id])) for id in random.Random(0).sample(ids, count)}
        right.save(f"class/{count:02}.json", cells=right.cells | flipped)
    right.save("class/half.json", cells={id: right.cells[id] for id in ids[:12]})
    *earned, half = (mark.rows_right for mark in sheet.marks().values())
    assert (earned, half) == ([24 - count for count in range(13)], 12)


def test_slips_add_up_one_by_one_and_no_further_slip_takes_the_whole_table():
    sheet = Sheet("or", {"rule": "delta", "epochs": 4})
    for count in range(17):
        slips = {f"trace-0-{step}-4": lambda total: total + 1 for step in range(1, count + 1)}
        Student(sheet.page, slips).save(f"class/{count:02}.json")
    losses = list(map(lost, sheet.marks().values()))
    assert losses[:9] == list(range(9))
    assert all(0 < after - before < 25 for before, after in pairwise(losses[8:]))


def test_a_slip_is_named_once_by_its_step_and_a_second_by_what_the_students_cells_give():
    sheet = Sheet("and", FIRST_EPOCH)
    Student(sheet.page, {"trace-0-1-11": lambda _: -3, "trace-0-3-4": lambda _: -4}).save("class/two.json")
    assert sheet.marks()["two"].reason == (
        "Right in 37 of 39 cells. Learning y, step 1 (epoch 1), bias: −1 is right, not -3. "
        "Learning y, step 3 (epoch 1), sum: your earlier cells give −3, not -4."
    )


def test_one_wrong_sign_in_all_the_changes_of_a_step_is_one_slip():
    sheet = Sheet("or", {"rule": "delta"})
    Student(sheet.page, {f"trace-0-2-{at}": lambda change: -change for at in (8, 9, 10)}).save("class/a.json")
    assert lost(sheet.marks()["a"]) == 1


def test_a_column_that_is_wrong_throughout_but_leads_nowhere_costs_only_itself():
    sheet = Sheet("and", {"rule": "perceptron", "epochs": 2})
    assert lost(sheet.mark(**{f"trace_0_{step}_4": 50 + step for step in range(1, 9)})) == 8
    assert lost(sheet.mark(**{f"trace_0_{step}_4": "" for step in range(1, 9)})) == 8


@pytest.mark.parametrize(
    ("weights", "cost", "words"),
    [
        ((1, 1, "-1.5"), 0, "all"),
        ((1, "1.0", "−5/4"), 0, "all"),
        ((2, 1, -3), 1, "works, but is not the smallest"),
        ((4, 4, -8), 1, "works, but is not the smallest"),
        ((0.5, 0.5, -1), 1, "works, but its weights are not whole"),
        ((1, 1, -1), 1, "gets 2 rows wrong"),
        ((1, 1, -2.0001), 1, "gets 1 row wrong"),
        ((1, 1, "minus two"), 1, "minus two is not a number"),
        ((1, 1, ""), 1, "Left empty: 1"),
        ((0, 0, 0), 3, "gets 3 rows wrong"),
        (("9e99", "-9e99", "9e99"), 3, "rows wrong"),
    ],
)
def test_the_smallest_weights_are_judged_by_what_they_do(weights, cost, words):
    mark = Sheet("and", FIRST_EPOCH).mark(**{f"smallest_0_{at}": each for at, each in enumerate(weights)})
    assert lost(mark) == cost and words in mark.reason, mark.reason


def test_any_weights_that_work_answer_the_question_marks():
    sheet = Sheet("nor", {"epochs": 1})
    costs = {(-0.3, "-7/2", 0.1): 0, (-1, -1, 5): 1, (1, 1, -1): 3, ("", "", ""): 3}
    for weights, cost in costs.items():
        assert lost(sheet.mark(**{f"unit_0_{at}": each for at, each in enumerate(weights)})) == cost


def test_a_written_answer_reaches_every_report_whole_and_awaits_the_teacher():
    sheet, words = Sheet("and", FIRST_EPOCH), " ".join(f"word{number}" for number in range(1500))
    Student(sheet.page).save("a.json", name="अनन्या", kit="7", written={"Why?": words, "How?": " "})
    reports = ["m.csv", "m.json", "m.xml", "m.html"]
    (mark,) = nnembed.grade("and", "a.json", reports=reports, **FIRST_EPOCH).submissions
    assert "(अनन्या, kit 7). 1 written answer awaits the teacher's reading" in mark.reason
    assert '"How?" was not answered.' in mark.reason
    assert [name for name in reports if words not in Path(name).read_text("utf-8")] == []
    with Path("m.csv").open(encoding="utf-8-sig", newline="") as file:
        assert next(csv.DictReader(file))["reason"] == mark.reason


def test_a_saved_file_may_pass_through_an_editor_and_a_damaged_one_is_named():
    sheet = Sheet("and", FIRST_EPOCH)
    text = Path(Student(sheet.page).save("class/plain.json", name="Zoë")).read_text("utf-8")
    for encoding in ("utf-8-sig", "utf-16", "cp1252"):
        Path(f"class/{encoding}.txt").write_text(text, encoding)
    Path("class/cut.json").write_text(text[:400], "utf-8")
    Path("class/later.json").write_text(json.dumps(json.loads(text) | {"worksheet": 99}))
    marks = sheet.marks()
    assert "cut short" in marks.pop("cut").reason and "later nnembed" in marks.pop("later").reason
    assert {mark.reason for mark in marks.values()} == {"Right in all 39 cells (Zoë)."}
