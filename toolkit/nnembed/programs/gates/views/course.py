"""The exercises that a truth table gives a student."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from nnembed.learn.learning import Outcome, train_spec
from nnembed.programs.gates.learn import table_of
from nnembed.views.lab.course import Course, with_training
from nnembed.views.lab.lessons import demonstrations
from nnembed.views.lab.planning import Material
from nnembed.views.lab.proofs import Separability, one_unit_verdicts


class GateCourse(Course):
    """Has the student work the network's sums, trace a rule, and prove where one unit is not enough."""

    @cached_property
    def trained(self) -> Outcome:
        spec = self.spec
        if spec.training.rule in (None, "exact"):  # --epochs is then for the perceptron's attempts.
            spec = with_training(spec, spec.training.chosen | {"epochs": None})
        return train_spec(spec)

    def finish(self) -> Outcome:
        """The search takes over from the rule."""
        return train_spec(with_training(self.spec, {"rule": "exact"}))

    def material(self, outcome: Outcome, drawn: dict[str, Any]) -> Material:
        material = replace(
            super().material(outcome, drawn), table=table_of(self.spec), verdicts=self._verdicts
        )
        if material.runs:
            return material
        are_separable = [verdict.unit is not None for verdict in self._verdicts]
        runs = demonstrations(
            table_of(self.spec), are_separable, drawn | {"epochs": self.spec.training.epochs}
        )
        return replace(material, runs=runs, network=self.finished.checked_model())

    @cached_property
    def _verdicts(self) -> list[Separability]:
        return one_unit_verdicts(table_of(self.spec))
