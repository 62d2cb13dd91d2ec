"""From a spec to an integer model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from nnembed.api.read import read
from nnembed.errors import CheckError, InputError, choices
from nnembed.learn.options import check_settings
from nnembed.model import Model
from nnembed.model_file import model_json, save_model
from nnembed.problem import DataSet, Integers, TruthTable, all_rows
from nnembed.settings import Options, Progress
from nnembed.spec.spec import Spec, SpecSource
from nnembed.stamps import check_replaceable
from nnembed.writing import write_whole

if TYPE_CHECKING:
    from nnembed.learn.classifier.training import ClassifierResult
    from nnembed.learn.one_unit.run import Run
    from nnembed.learn.rules.backprop import Descent
    from nnembed.synth.search import Synthesis

PICTURES = ("boundary", "error", "network", "activations")


@dataclass(frozen=True, eq=False)
class Trained:
    """A model and how it came about. At most one of the last four is set; none if the spec gave the model."""

    spec: Spec
    model: Model
    synthesis: "Synthesis | None" = None  # the rule exact
    runs: "tuple[Run, ...]" = ()  # hebb, perceptron and delta: one for each output
    descent: "Descent | None" = None  # backprop
    classifier: "ClassifierResult | None" = None  # a data set

    @cached_property
    def table(self) -> TruthTable:
        """What a gate network should compute or, if the spec has no table, what it does compute."""
        return self.spec.problem if isinstance(self.spec.problem, TruthTable) else self.model.table()

    @cached_property
    def wrong_rows(self) -> dict[str, Integers]:
        """The row numbers on which the integer model contradicts the table, for each output that has any."""
        table = self.spec.problem
        if not isinstance(table, TruthTable):
            return {}
        wrong = table.wrong(self.model.answers(all_rows(len(table.inputs))))
        return {
            name: np.flatnonzero(rows)
            for name, rows in zip(table.outputs, wrong.T, strict=True)
            if rows.any()
        }

    def checked_model(self) -> Model:
        """The model, if it is right on every row. Otherwise CheckError names the rows and the remedy."""
        if not self.wrong_rows:
            return self.model
        from nnembed.views.mistakes import mistakes_text

        advice = {run.examples.output: run.advice for run in self.runs}
        otherwise = self.descent.advice if self.descent else "Change its weights, or the table."
        remedies = {output: advice.get(output, otherwise) for output in self.wrong_rows}
        raise CheckError(mistakes_text(self.table, self.wrong_rows, remedies))

    def json(self, trace: bool = False) -> str:
        """The model file. It records how training went and, if asked, each step."""
        commentary: dict[str, Any] = {"training": self._record()}
        if trace:
            from nnembed.views.trace import trace_entries

            check_steps(self.spec, "a trace")
            commentary["trace"] = trace_entries(self.runs, self.descent, self.table)
        return model_json(self.model, **commentary)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the model file, if the model is right. It replaces only a model file that is unedited."""
        save_model(Path(path), self.checked_model(), training=self._record())

    def plot(self, path: str | PathLike[str], pictures: Sequence[str] = ()) -> None:
        """Draws some of PICTURES, or all that apply, to an SVG or PNG file."""
        from nnembed.views.plot.sheet import picture_sheet

        path = Path(path)
        check_pictures(self.spec, path, pictures)
        table = None if self.model.is_classifier else self.table
        content = picture_sheet(
            pictures or PICTURES, self.model, table, self.runs, self.descent, path.suffix.lower()[1:]
        )
        write_whole(path, content)

    def _record(self) -> dict[str, Any]:
        record: dict[str, Any] = {}
        if not (self.spec.model or self.classifier):
            record["rule"] = self.spec.training.rule or "exact"
        if self.synthesis:
            record["proved_minimal"] = self.synthesis.proved_minimal
        if self.runs or self.descent:
            record["epochs"] = self.descent.epochs if self.descent else max(run.epochs for run in self.runs)
        if self.wrong_rows:
            record["wrong_rows"] = {output: rows.tolist() for output, rows in self.wrong_rows.items()}
        return record


def is_classifier(spec: Spec) -> bool:
    return spec.model.is_classifier if spec.model else isinstance(spec.problem, DataSet)


def check_steps(spec: Spec, wanted: str) -> None:
    if spec.model or is_classifier(spec) or spec.training.rule in (None, "exact"):
        raise InputError(f"{wanted} needs a truth table and --rule hebb, perceptron, delta or backprop.")


def check_pictures(spec: Spec, path: Path, pictures: Sequence[str]) -> None:
    if path.suffix.lower() not in (".svg", ".png"):
        raise InputError("a picture's name must end in .svg or .png.", path)
    check_replaceable(path, "plot", "a picture")
    for picture in pictures:
        if picture not in PICTURES:
            raise InputError(f"unknown picture {picture!r}. {choices(picture, PICTURES)}")
    if "error" in pictures:
        check_steps(spec, "the error picture")
    if "boundary" in pictures and is_classifier(spec):
        raise InputError("the boundary picture needs a truth table. For a data set, use --picture network.")


def train(
    spec: SpecSource = None,
    *,
    progress: Progress | None = None,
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
    trained = _learn(spec, progress, finish)
    return replace(trained, model=trained.model.wired(spec.signals, spec.board))


def _learn(spec: Spec, progress: Progress | None, finish: bool) -> Trained:
    problem, training = spec.problem, spec.training
    rule = training.rule or "exact"
    if spec.model is not None:
        return Trained(spec, spec.model)
    if isinstance(problem, DataSet):
        from nnembed.learn.classifier.training import train_classifier

        classifier = train_classifier(problem, training, progress)
        return Trained(spec, classifier.model, classifier=classifier)
    assert problem is not None
    check_settings(rule, training)
    if rule == "exact":
        from nnembed.synth.search import smallest_network

        synthesis = smallest_network(problem, training, progress, finish=finish)
        return Trained(spec, synthesis.model, synthesis=synthesis)
    if rule == "backprop":
        from nnembed.learn.rules.backprop import backprop

        descent = backprop(problem, training, progress)
        return Trained(spec, descent.model, descent=descent)
    from nnembed.learn.one_unit.layer import single_layer

    model, runs = single_layer(problem, training, progress)
    return Trained(spec, model, runs=runs)
