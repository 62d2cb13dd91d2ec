"""From a spec to an integer model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from nnembed.api.read import read
from nnembed.core.errors import CheckError, InputError, choices
from nnembed.core.model import Model
from nnembed.core.model_file import check_model_path, model_json, save_model
from nnembed.core.options import Options, Training, TrainingProgress
from nnembed.core.problem import DataSet, Integers, NewRows, TruthTable, all_rows
from nnembed.core.registry import KINDS, RULES
from nnembed.core.spec import Spec, SpecSource
from nnembed.core.stamps import check_replaceable
from nnembed.core.values import name_of
from nnembed.core.writing import write_whole
from nnembed.learn.rule import Learned, refuse_unused

if TYPE_CHECKING:
    from nnembed.firmware.program import KindViews
    from nnembed.programs.classifier.learn.evaluation import Evaluation

PICTURES = ("boundary", "error", "network", "activations")
_USUAL_PICTURES = PICTURES[:3]  # the activations are the same whatever was trained


@dataclass(frozen=True, eq=False, kw_only=True)
class Trained(Learned):
    spec: Spec

    @property
    def views(self) -> "KindViews | None":
        """Set if its kind of program has a way of its own to show it."""
        return _own_views(self.spec)

    @cached_property
    def table(self) -> TruthTable:
        """What a gate network should compute or, if the spec has no table, what it does compute."""
        return self.spec.problem if isinstance(self.spec.problem, TruthTable) else self.model.table()

    @cached_property
    def wrong_rows(self) -> dict[str, Integers]:
        """The row numbers on which the integer model contradicts the table, for each output that has any.

        A rule must be right on every row of a data set too. Those rows count from 0, under the label's name.
        """
        table = self.spec.problem
        if self.mistakes:
            return self.mistakes.rows
        if isinstance(table, DataSet) and (self.runs or self.descent):
            rows = np.flatnonzero(self.model.classify(table.readings) != table.labels)
            return {table.label: rows} if len(rows) else {}
        if not isinstance(table, TruthTable):
            return {}
        wrong = table.wrong(self.model.answers(all_rows(len(table.inputs))))
        return {
            name: np.flatnonzero(rows)
            for name, rows in zip(table.outputs, wrong.T, strict=True)
            if rows.any()
        }

    @cached_property
    def evaluation(self) -> "Evaluation | None":
        """How a classifier fares on the `test` rows or, with none, on rows that a trial run has not seen."""
        from nnembed.programs.classifier.learn.evaluation import evaluation_of

        if test := self.spec.test:
            return evaluation_of(test, self.model.classify(test.readings[test.is_complete]))
        with self.spec.observer.training() as progress:
            return self.classifier.hold_out(progress) if self.classifier else None

    def checked_model(self) -> Model:
        """The model, if it is right on every row. Otherwise CheckError names the rows and the remedy."""
        if not self.wrong_rows:
            return self.model
        if self.mistakes:
            raise CheckError(self.mistakes.text)
        from nnembed.views.mistakes import misclassified_text, mistakes_text

        advice = {
            run.examples.output: run.advice() for run in self.runs if run.examples.wrong(run.weights).any()
        }
        if isinstance(data := self.spec.problem, DataSet):
            raise CheckError(
                misclassified_text(data, self.wrong_rows[data.label], advice or {data.label: self._remedy()})
            )
        otherwise = self._remedy()
        remedies = {output: advice.get(output, otherwise) for output in self.wrong_rows}
        raise CheckError(mistakes_text(self.table, self.wrong_rows, remedies))

    def json(self, trace: bool = False) -> str:
        """The model file. It records how training went and, if asked, each step."""
        commentary: dict[str, Any] = {"training": self._record()}
        if trace:
            from nnembed.views.trace import trace_entries

            check_steps(self.spec, "a trace")
            commentary["trace"] = trace_entries(self.runs, self.descent)
        return model_json(self.model, **commentary)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the model file, if the model is right. It replaces only a model file that is unedited."""
        save_model(Path(path), self.checked_model(), training=self._record())

    def plot(self, path: str | PathLike[str], pictures: Sequence[str] = ()) -> None:
        """Draws some of PICTURES, or all that apply but the activations, to an SVG or PNG file."""
        from nnembed.views.plot.sheet import picture_sheet

        path = Path(path)
        check_pictures(self.spec, path, pictures)
        if views := self.views:
            write_whole(path, views.plot(self, self.spec, pictures, path.suffix.lower()))
            return
        problem = (
            self.spec.problem
            if isinstance(self.spec.problem, DataSet)
            else self.table
            if self.spec.has_table
            else None
        )
        write_whole(path, picture_sheet(pictures or _USUAL_PICTURES, self, problem, path.suffix.lower()[1:]))

    def _remedy(self) -> str:
        """For a mistake that no one-unit rule answers for."""
        if self.runs or (self.descent and not self.descent.wrong_counts[-1]):
            return (
                "The weights on paper are right, but some rows lie too near the boundary for the board's "
                "whole numbers. Try another --rate or --seed or, with the perceptron, a --dead-band."
            )
        if self.descent:
            return self.descent.advice
        if self.spec.training.values == "binary":
            return (
                'Change its weights, or the table. If they are meant for -1 and +1, set values = "bipolar".'
            )
        if self.spec.training.values:
            return 'Change its weights, or the table. If they are meant for 0 and 1, set values = "binary".'
        return "Change its weights, or the table."

    def _record(self) -> dict[str, Any]:
        record: dict[str, Any] = {}
        if not (self.spec.model or self.classifier):
            record["rule"] = self.spec.training.rule or "exact"
        if self.synthesis:
            record["proved_minimal"] = self.synthesis.proved_minimal
        if self.runs or self.descent:
            record["epochs"] = self.descent.epochs if self.descent else max(run.epochs for run in self.runs)
            patterns = self.descent.patterns if self.descent else self.runs[0].examples.patterns
            record["values"] = name_of(patterns.lows)
        if self.descent:
            record["optimiser"] = self.descent.optimiser
        if (self.classifier or self.spec.test) and self.evaluation:
            record["evaluation"] = self.evaluation.record()
        if self.conversion:
            from nnembed.views.conversion import conversion_json

            record["conversion"] = conversion_json(self.conversion)
        if self.wrong_rows:
            record["wrong_rows"] = {output: rows.tolist() for output, rows in self.wrong_rows.items()}
        return record


def check_outputs(
    spec: Spec, plot: Path | None, pictures: Sequence[str], trace: bool = False, model: Path | None = None
) -> None:
    """Refuses before training, which may take minutes, what `plot`, `json` and `save` would refuse after."""
    if trace:
        check_steps(spec, "a trace")
    if model:
        check_model_path(model)
    if plot:
        check_pictures(spec, plot, pictures)
    elif pictures:
        raise InputError("--picture chooses what --plot draws. Add --plot FILE.svg.")


def check_steps(spec: Spec, wanted: str) -> None:
    if spec.model or spec.training.rule in (None, "exact"):
        raise InputError(f"{wanted} needs rows to learn, and --rule hebb, perceptron, delta or backprop.")


def check_pictures(spec: Spec, path: Path, pictures: Sequence[str]) -> None:
    views = _own_views(spec)
    suffixes, known = (views.plot_suffixes, views.pictures) if views else ((".svg", ".png"), PICTURES)
    if path.suffix.lower() not in suffixes:
        raise InputError(f"a picture's name must end in {', '.join(suffixes[:-1])} or {suffixes[-1]}.", path)
    check_replaceable(path, "plot", "a picture")
    for picture in pictures:
        if picture not in known:
            raise InputError(f"unknown picture {picture!r}. {choices(picture, known)}")
    data = spec.problem if isinstance(spec.problem, DataSet) else None
    if "error" in pictures and not data:
        check_steps(spec, "the error picture")
    has_boundary = data and (len(data.features) == 2 or spec.training.rule not in (None, "backprop"))
    if "boundary" in pictures and not (spec.has_table or has_boundary):
        raise InputError(
            "a classifier's boundary picture needs its data set, and either two features or a one-unit rule. "
            "Pick two with --inputs, or use --picture network."
        )


def train(
    spec: SpecSource = None,
    *,
    progress: TrainingProgress | None = None,
    finish: bool = False,
    **options: Unpack[Options],
) -> Trained:
    """Learns the spec's table or data set, and quantizes the result. A spec that holds a model keeps it.

    A rule that ends without matching the table raises nothing, since that is a lesson too: see
    `wrong_rows`, or call `checked_model()`. `progress` is told the fraction done and the units so far.
    A high-effort search that Ctrl-C stopped is reused as it stands, unless `finish` asks to run it in full.

    >>> train("and", rule="perceptron").checked_model().units
    (Unit(name='y', weights={'a': 2, 'b': 1}, bias=-3, activation='step', shift=0),)
    """
    spec = read(spec, **options)
    if spec.is_starter and not spec.model:
        spec.observer.note(
            "No SPEC and no nnembed.toml here: using the starter kit (AND, OR, NOT and XOR of a and b)."
        )
    for rows in (spec.problem, spec.test):
        for text in rows.notes if isinstance(rows, DataSet | NewRows) else ():
            spec.observer.report(text)
    with spec.observer.training(is_long=spec.training.effort == "high" and not spec.model) as shown:
        learned = _learn(spec, spec.training.changed(finish=finish), progress or shown)
    if learned.classifier and learned.classifier.comparison:
        from nnembed.programs.classifier.views.text import choice_text

        spec.observer.report(choice_text(learned.classifier.comparison))
    for caution in learned.classifier.cautions if learned.classifier else ():
        spec.observer.note(caution)
    return Trained(**vars(replace(learned, model=learned.model.wired(spec.signals, spec.board))), spec=spec)


def _own_views(spec: Spec) -> "KindViews | None":
    return KINDS[spec.own_kind].views if spec.own_kind else None


def _learn(spec: Spec, training: Training, progress: TrainingProgress | None) -> Learned:
    if spec.own_kind:
        return KINDS[spec.own_kind].learn(spec, training, progress)
    if spec.model:
        return Learned(spec.model, conversion=spec.conversion)
    if isinstance(spec.problem, DataSet) and not training.rule:
        from nnembed.programs.classifier.learn.training import train_classifier

        classifier = train_classifier(spec.problem, training, progress)
        return Learned(classifier.model, classifier=classifier)
    assert isinstance(spec.problem, TruthTable | DataSet)
    rule = RULES[training.rule or "exact"]
    refuse_unused(training, f"the rule {rule.name}", ("rule", *rule.settings))
    if training.hidden == (0,):
        raise InputError(f"the rule {rule.name} needs hidden units. For none, use --rule delta.")
    if isinstance(spec.problem, TruthTable):
        return rule.train(spec.problem, training, progress)
    if not rule.train_on_data:
        raise InputError(f"the rule {rule.name} needs a truth table. For a data set, leave --rule out.")
    return rule.train_on_data(spec.problem, training, progress)
