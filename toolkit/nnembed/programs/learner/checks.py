"""Checks a learning kit. The kit passes whatever it has been taught, and keeps those weights."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from nnembed.core.model import Model
from nnembed.core.problem import TruthTable
from nnembed.firmware.manifest import Build
from nnembed.kits.controls import hold_buttons, read_controls
from nnembed.kits.link.typed import row_line
from nnembed.kits.pads import Pads, resting_row
from nnembed.kits.result import Check, CheckName
from nnembed.kits.verify import Trial
from nnembed.programs.gates.checks import GateChecker
from nnembed.programs.learner.fixed_point import LIMIT, FixedRule, FixedWeights
from nnembed.programs.learner.plan import model_of, table_of
from nnembed.programs.learner.requests import LearningKit, Lesson

_LESSONS_IN_A_SERIES = 32


class _Outcome(NamedTuple):
    """Holds the weights that the rule gives after the event `what`, and those that the kit gave."""

    what: str
    expected: Sequence[FixedWeights]
    got: Sequence[FixedWeights]


class LearnerChecker(GateChecker):
    """Checks that a learning kit follows its present weights, and that it learns by its rule."""

    def check(self, trial: Trial[Model]) -> None:
        """Runs the checks of gates against the weights that the kit holds now, and then checks its rule.

        The rule is checked by giving lessons, and the kit keeps its weights. The results are added to the
        trial.
        """
        build = trial.build
        assert build  # Only an exported sketch has no build, and that is of another kind.
        kit, table = LearningKit(trial.link, build), table_of(build.spec)
        taught = kit.fixed_weights()
        model = model_of(table, kit.rule, taught)
        # The copy of the trial has no don't-cares, and adds its results to the same lists.
        super().check(replace(trial, model=model, spec=replace(trial.spec, problem=None, model=model)))
        if kit.fixed_weights() != taught:
            trial.problems.append(
                "the kit was taught while it was being checked. Let go of it, and try again."
            )
            return
        trial.notes += _notes(table, model, kit.rule, taught, is_on_pins=len(trial.checks) > 1)

        method = "lessons sent over serial, on a copy of the weights"
        if not trial.pads:
            method += "; the controls were not exercised"
        series = _series(kit.rule, taught[0])
        count = 1 + sum(len(lessons) for _, lessons in series)
        _add_check(trial, "lessons", method, kit.rule, count, _over_serial(kit, series))
        if trial.has_same_pins and trial.pads:
            method = "lessons given at the pads; the weights were then put back"
            try:
                outcomes = _at_the_buttons(kit, trial.pads, build)
                _add_check(trial, "buttons", method, kit.rule, len(table.inputs) + 3, outcomes)
            finally:
                kit.set_fixed_weights(taught)
        elif trial.has_same_pins and trial.pins:
            for wire, value in zip(build.manifest.controls, read_controls(trial.link), strict=True):
                if value and (wire.pull, wire.active) in (("up", "low"), ("down", "high")):
                    trial.problems.append(
                        f"{wire.name} ({wire.pin}) is stuck, unless it was held. Check its wire."
                    )


def _notes(
    table: TruthTable, model: Model, rule: FixedRule, taught: Sequence[FixedWeights], is_on_pins: bool
) -> Iterator[str]:
    """Yields notes on each output's weights, and on how many rows of the table they get right."""
    answers = model.table().values
    for at, (output, wrong) in enumerate(zip(table.outputs, table.wrong(answers).sum(axis=0), strict=True)):
        origin = "its starting weights" if taught[at] == rule.start[at] else "been taught the weights"
        rows = table.care[:, at].sum()
        yield f"{output} has {origin} ({rule.text(taught[at])}), right on {rows - wrong:,} of {rows:,} rows."
        if is_on_pins and answers[:, at].min() == answers[:, at].max():
            yield f"{output} is the same on every row, so the rows cannot show every fault in its wiring."


def _series(rule: FixedRule, taught: FixedWeights) -> list[tuple[FixedWeights, list[Lesson]]]:
    """Returns series of lessons, each with the weights that it starts from.

    Seeded lessons start from a new kit's weights, from the present ones and from fractions. One more lesson
    pushes a weight against each limit.
    """
    rng, count = Random(0), len(taught) - 1

    def seeded() -> list[Lesson]:
        return [(rng.choices((0, 1), k=count), rng.random() < 0.5) for _ in range(_LESSONS_IN_A_SERIES)]

    fractions = tuple(rng.randint(-2 * rule.one, 2 * rule.one) for _ in taught)
    series = [(weights, seeded()) for weights in (rule.start[0], taught, fractions)]
    # The other weights make this row a mistake, which pushes the first weight outward.
    for sign in (1, -1):
        series.append(((sign * (LIMIT - 1), *[-sign * LIMIT] * count), [([1] * count, sign > 0)]))
    return series


def _over_serial(kit: LearningKit, series: Iterable[tuple[FixedWeights, list[Lesson]]]) -> Iterator[_Outcome]:
    """Yields the outcome of the starting weights, and of each lesson on a copy of the weights."""
    yield _Outcome("at the start", kit.rule.start, kit.starting_weights())
    for weights, lessons in series:
        for (row, target), got in zip(lessons, kit.rehearse(weights, lessons), strict=True):
            what = f"from ({kit.rule.text(weights)}), after {_lesson_text(row, [target])}"
            yield _Outcome(what, [kit.rule.taught(weights, row, target)], [got])
            weights = got


def _at_the_buttons(kit: LearningKit, pads: Pads, build: Build) -> Iterator[_Outcome]:
    """Yields the outcomes of lessons at the pins, and then of the forget button.

    The lessons are on the row of all zeros, on each input alone, and on all zeros again.
    """
    rule, count, weights = kit.rule, len(build.model.inputs), kit.rule.start
    rest = resting_row(build.manifest.inputs).tolist()

    def press(row: Sequence[int], targets: Sequence[int], teach: int, forget: int) -> list[FixedWeights]:
        hold_buttons(pads, build, row, [*targets, 0, 0])
        hold_buttons(pads, build, row, [*targets, teach, forget])
        hold_buttons(pads, build, rest, [0] * len(build.manifest.controls))
        return kit.fixed_weights()

    kit.set_fixed_weights(weights)
    for alone in range(-1, count + 1):
        row = [int(at == alone) for at in range(count)]
        # Each target makes the row a mistake, so that there is something to learn.
        targets = [not rule.fires(rule.total(each, row)) for each in weights]
        expected = [rule.taught(each, row, target) for each, target in zip(weights, targets, strict=True)]
        weights = tuple(press(row, targets, teach=1, forget=0))
        yield _Outcome(f"after {_lesson_text(row, targets)} at the buttons", expected, weights)
    yield _Outcome("after forget", rule.start, press(rest, [0] * len(weights), teach=0, forget=1))


def _add_check(
    trial: Trial[Model],
    name: CheckName,
    method: str,
    rule: FixedRule,
    count: int,
    outcomes: Iterable[_Outcome],
) -> None:
    """Adds a check of the outcomes, even if the kit falls silent. The first wrong one is spelled out."""
    answered = wrong = 0
    try:
        for what, expected, got in outcomes:
            answered += 1
            if list(got) != list(expected):
                if not wrong:
                    has, due = _weights_text(rule, got), _weights_text(rule, expected)
                    trial.problems.append(f"{what}, the kit has the weights {has}, and the rule gives {due}.")
                wrong += 1
            if trial.progress:
                trial.progress(name, answered / count)
    finally:
        trial.checks.append(Check(name, count, answered, wrong, method=method))


def _weights_text(rule: FixedRule, units: Sequence[FixedWeights]) -> str:
    return " and ".join(f"({rule.text(weights)})" for weights in units)


def _lesson_text(row: Sequence[int], targets: Sequence[int]) -> str:
    return f"the lesson {row_line(row, targets)}"
