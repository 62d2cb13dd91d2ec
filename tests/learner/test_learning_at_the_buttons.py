"""The real images, worked at their pads."""

import json
from fractions import Fraction
from itertools import pairwise, product

import pytest

import nnembed
from support.learning import Student, by_the_book, lessons
from support.random_builds import with_gcc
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
@pytest.mark.parametrize("count", [12, pytest.param(1000, marks=pytest.mark.slow)])
def test_the_weights_are_the_books_after_every_lesson(built, board, rule, count):
    student, weights = Student(built(board, rule)), [0, 0, 0]
    for row, target in lessons(20, count):
        student.teach(row, target)
        weights = by_the_book(rule, weights, row, target, RATES[rule])
        assert student.weights() == weights
    assert student.chip.wear() <= count / (24 if board == "uno" else 400) + 1


@pytest.mark.parametrize(
    "example",
    ["1-hebb-fails", "2-dead-band-bipolar", "3-dead-band-binary", "4-adaline", "5-fixed-threshold"],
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


@both_chips
def test_an_output_moves_once_for_a_lesson_and_starts_right(built, board):
    student = Student(built(board))
    student.types("w 0 0 0.5")
    student.chip.record()
    student.teach((1, 1), 0)
    student.wait(100)
    assert [change.drive for change in student.chip.changes()] == [0]
    student.cut_power()
    assert [change.drive for change in student.chip.changes() if change.drive != 2] == [0]


@both_chips
@pytest.mark.parametrize("cuts", [8, pytest.param(60, marks=pytest.mark.slow)])
def test_a_cut_in_mid_save_loses_only_that_lesson(built, board, cuts):
    student, kept = Student(built(board, "hebb")), [0]
    save_milliseconds = 80 if board == "uno" else 2.5
    for cut in range(cuts):
        student.hold([*student.targets, student.teach_button], [1, 1])
        student.wait(20.5 + save_milliseconds * cut / cuts)
        student.cut_power()
        student.hold([student.teach_button], [0])
        student.wait(25)
        a, b, bias = student.weights()
        assert a == b == -bias and bias - kept[-1] in (0, 1)
        kept.append(bias)
        if cut % 4 == 1:  # so that there is something to lose
            student.types("teach 00 1")
            student.wait(50)
            kept.append(bias + 1)
    assert any(before == after for before, after in pairwise(kept))


@pytest.mark.slow
@both_chips
def test_cuts_all_round_the_ring_and_the_name_is_untouched(built, board):
    student = Student(built(board, "hebb", "comparator:3"))
    label = ask(student.chip, "N", bytes(range(32)))
    for count in range(1, 240 if board == "pico" else 30):
        student.types("teach 111111 1")
        if board == "uno" or count % 113 in (0, 1, 2):  # a Pico's sector holds 113 of these
            student.wait(60 * (count % 113 != 1))  # an erase is cut short
            student.cut_power()
            if student.weights() == [count - 1] * 7:
                student.types("teach 111111 1")
                student.wait(60)
                student.cut_power()
            assert student.weights() == [count] * 7
    assert ask(student.chip, "N") == label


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


@both_chips
def test_gcc_builds_the_same_learner(built, board):
    student, weights = Student(with_gcc(built(board, "delta"))), [0, 0, 0]
    for row, target in lessons(1, 3):
        student.teach(row, target)
        weights = by_the_book("delta", weights, row, target, RATES["delta"])
    student.wait(200)
    student.cut_power()
    assert student.weights() == weights
