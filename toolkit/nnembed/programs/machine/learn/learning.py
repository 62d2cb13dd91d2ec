"""Finds a network for a state machine, and compares a given network with that machine."""

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.machine import Machine
from nnembed.core.machine_model import MachineModel
from nnembed.core.options import Training, TrainingProgress
from nnembed.core.problem import Bits, row_numbers
from nnembed.learn.learned import Learned
from nnembed.learn.learning import Learning, Mistakes
from nnembed.learn.rule import RULES, refuse_unused
from nnembed.programs.logic.prediction import LogicPredictor
from nnembed.programs.machine.behaviour import behaviour_of, compare, with_memory
from nnembed.programs.machine.stepper import Stepper


class MachineLearning(Learning):
    """Searches for the smallest network, over many ways to code the states."""

    def learn(self, training: Training, progress: TrainingProgress | None) -> Learned:
        """Searches for the smallest network that behaves as the spec's state machine does.

        Raises InputError for any --rule but exact, and for options that the search does not use.
        """
        from nnembed.programs.machine.learn.search import smallest_machine

        if training.rule not in (None, "exact"):
            raise InputError(
                f"the rule {training.rule} cannot learn a network with memory. Leave --rule out."
            )
        refuse_unused(training, "the search", ("rule", *RULES["exact"].settings))
        assert isinstance(self.spec.problem, Machine)
        return smallest_machine(self.spec.problem, training, progress)

    def mistakes(self, learned: Learned) -> Mistakes | None:
        """Returns the transitions that the spec's own network gets wrong, with a counterexample, or None.

        The search has compared its own result already, and a network alone has nothing to be compared with.
        """
        if not (self.spec.model and isinstance(self.spec.problem, Machine)):
            return None
        comparison = compare(self.spec.problem, behaviour_of(with_memory(learned.model))[0])
        check, diagnoses = comparison.findings("logic")
        if not diagnoses:
            return None
        return Mistakes(
            {"transitions": np.array([row.row for row in check.wrong_rows])},
            f"the units do not match the spec: {diagnoses[0]}. Change them, or the spec.",
        )


class MachinePredictor(LogicPredictor[MachineModel]):
    """Predicts from a reset, with a tick after each row. A row's outputs are those before its tick."""

    def bits(self, model: MachineModel, rows: Bits) -> Bits:
        """Runs the rows as one sequence from a reset, and returns the outputs before each row's tick."""
        return Stepper(model).run(row_numbers(rows).tolist()).before
