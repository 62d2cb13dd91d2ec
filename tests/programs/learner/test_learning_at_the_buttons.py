"""The real images, worked at their pads."""

import json
from fractions import Fraction
from itertools import product

import pytest

import nnembed
from nnembed.programs.learner.requests import LearningKit
from support.learning import Student, by_the_book, lessons
from support.random_builds import with_gcc
from support.rig import Rig
from support.wire import ask

ROWS = list(product((0, 1), repeat=2))
RATES = {"hebb": 1, "perceptron": 1, "delta": Fraction(1, 100)}
both_chips = pytest.mark.parametrize("board", ["uno", "pico"])


def table(student):
    return [student.lit(row)[0] for row in ROWS]


@both_chips
def test_a_kit_for_and_is_taught_nand_and_keeps_it(built, board):
    student = Student(built(board))
    for a, b in ROWS * 6:
        student.teach((a, b), not (a and b), bounces=3)
    assert table(student) == [1, 1, 1, 0]
    student.wait(100)
    student.cut_power()
    assert table(student) == [1, 1, 1, 0]
    assert student.weights() == nnembed.train("nand", rule="perceptron").runs[0].weights.tolist()
    student.press(student.forget_button)
    student.wait(100)
    student.cut_power()
    assert student.weights() == [0, 0, 0]


@both_chips
@pytest.mark.parametrize("rule", RATES)
def test_the_weights_are_the_books_after_every_lesson(built, board, rule):
    """benchmarks/lessons.py gives 1,000 at the buttons."""
    student, weights = Student(built(board, rule)), [0, 0, 0]
    for row, target in lessons(20, 6):
        student.teach(row, target)
        weights = by_the_book(rule, weights, row, target, RATES[rule])
        assert student.weights() == weights


@pytest.mark.slow
@both_chips
@pytest.mark.parametrize("rule", RATES)
def test_a_thousand_lessons_are_the_books(built, board, rule):
    rig, series = Rig(built(board, rule)), lessons(20, 1000)
    with rig.link() as link:
        kit, weights = LearningKit(link, rig.build), [0, 0, 0]
        for (row, target), got in zip(series, kit.rehearse((0, 0, 0), series), strict=True):
            weights = by_the_book(rule, weights, row, target, RATES[rule])
            assert [Fraction(each, kit.rule.one) for each in got] == weights


@pytest.mark.parametrize(
    "example",
    [
        "4-adaline",
        "5-fixed-threshold",
        *(
            pytest.param(name, marks=pytest.mark.slow)
            for name in ("1-hebb-fails", "2-dead-band-bipolar", "3-dead-band-binary")
        ),
    ],
)
def test_a_textbooks_trace_is_the_kits(example, request):
    spec = request.config.rootpath / "examples" / f"textbook-{example}.toml"
    student = Student(nnembed.build(spec, board="uno", on_chip=True))
    for step in json.loads(nnembed.train(spec).json(trace=True))["trace"]:
        lesson = " ".join(str(round(value)) for value in [*step["inputs"], step["target"]])
        (line,) = student.types(f"teach {lesson}")
        rounding = 3e-6 * ("adaline" in example)
        assert [*map(float, line.split()[1:])] == pytest.approx(
            [*step["weights"], step["bias"]], abs=rounding
        )


@both_chips
def test_a_bouncing_press_is_one_lesson_and_a_spike_or_a_held_button_is_none(built, board):
    student = Student(built(board, "hebb"))
    student.teach((1, 1), 1, bounces=6)
    student.hold([student.teach_button], [1])
    student.wait(10)
    student.hold([student.teach_button], [0])
    student.wait(100)
    student.hold([student.teach_button], [1])
    student.cut_power()
    student.wait(300)
    assert student.weights() == [1, 1, 1]


def test_a_target_that_moves_together_with_teach_counts(built):
    student = Student(built("uno", "hebb"))
    for target, bias in ((1, 1), (0, 0)):
        student.hold([student.teach_button], [1])
        student.wait(3)
        student.hold(student.targets, [target])
        student.press(student.teach_button)
        assert student.weights()[-1] == bias


@both_chips
def test_an_output_moves_once_for_a_lesson_and_starts_right(built, board):
    student = Student(build := built(board))
    student.types("w 0 0 0.5")
    student.chip.record([build.board.pin(build.manifest.outputs[0].pin)])
    student.teach((1, 1), 0)
    student.wait(100)
    assert [change.drive for change in student.chip.changes()] == [0]
    student.cut_power()
    assert [change.drive for change in student.chip.changes() if change.drive != 2] == [0]


@both_chips
@pytest.mark.parametrize("cuts", [5, pytest.param(40, marks=pytest.mark.slow)])
def test_a_cut_in_mid_save_loses_only_that_lesson(built, board, cuts):
    student, kept = Student(built(board, "hebb")), []
    for cut in range(cuts):
        (before,) = student.types("teach 11 1")
        student.chip.send(b"teach 11 1\n")
        student.wait((1 + 100 * cut / cuts) if board == "uno" else 2.5 * cut / cuts)
        student.cut_power()
        a, b, bias = student.weights()
        assert a == b == bias
        kept.append(bias - int(before.split()[1]))
    assert set(kept) == {0, 1}


@pytest.mark.slow
@pytest.mark.parametrize(("board", "slots"), [("uno", 13), ("pico", 113)])
def test_a_cut_as_the_ring_comes_round_loses_no_more_and_spares_the_name(built, board, slots):
    """An Uno has so many slots in all, and a Pico so many in the sector that it must then erase."""
    student = Student(built(board, "hebb", "comparator:3"))
    label = ask(student.chip, "N", bytes(range(32)))
    for done in range(2 * slots + 2):
        if done % slots == 0:
            student.chip.send(b"teach 111111 1\n")
            student.wait(20)
            student.cut_power()
            assert student.weights() == [done] * 7
        student.types("teach 111111 1")
    student.cut_power()
    assert student.chip.wear() <= 5
    assert student.weights() == [2 * slots + 2] * 7 and ask(student.chip, "N") == label


@both_chips
def test_a_person_reads_sets_and_teaches_and_weights_stop_at_their_limits(built, board):
    student = Student(built(board, "hebb"))
    assert student.types("w 0.5, -.25 +3") == ["w 0.5 -0.25 3"]
    assert student.types("teach 1 -1 0") == ["w -0.5 0.75 2"]
    for slip in ("w 1 2", "w 1 2 3 4", "w 1 2 100000", "w 1 2 0.0001", "w 1 2 -", "teach 11", "forgetful"):
        assert student.types(slip) == ["Type ? for help."]
    assert student.types("w 99999.5 -99999.5 0") == ["w 99999.5 -99999.5 0"]
    assert student.types("teach 10 1") == ["w 99999.999 -99999.999 1"]
    assert table(student) == [1, 0, 1, 1]
    assert student.types("forget") == ["w 0 0 0"]


def test_each_output_has_its_own_target(built):
    student = Student(built("mega", spec="half-adder"))
    assert [wire.name for wire in student.targets] == ["target_sum", "target_carry"]
    student.teach((1, 0), 1, 0)
    assert student.types("w1 1 2 3") == ["w1 1 2 3", "w2 -1 0 -1"]


@pytest.mark.slow
@both_chips
def test_gcc_builds_the_same_learner(built, board):
    student, weights = Student(with_gcc(built(board, "delta"))), [0, 0, 0]
    for row, target in lessons(1, 3):
        student.teach(row, target)
        weights = by_the_book("delta", weights, row, target, RATES["delta"])
    student.wait(200)
    student.cut_power()
    assert student.weights() == weights
