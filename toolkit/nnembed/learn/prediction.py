"""The capability behind `predict`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Generic

import numpy as np
from numpy.typing import ArrayLike

from nnembed.core.capability import Capability
from nnembed.core.model import AnyModel
from nnembed.core.options import Options
from nnembed.core.problem import Floats, NewRows

NO_CLASS = "?"  # This is the answer to a row that lacks a value.
Place = Callable[[int], tuple[Path | None, int | None]]  # It gives the file and line of a row.


class Predictor(Capability, ABC, Generic[AnyModel]):
    """Works out on the host what a kit would answer for some rows of inputs."""

    attribute, lack = "predictor", "whose answers cannot be predicted."

    @abstractmethod
    def answers(self, model: AnyModel, readings: Floats, place: Place) -> list[str]:
        """Returns the model's answer to each row of `readings`, as a line of text.

        Raises InputError for a row that the model cannot read. `place` gives that row's file and line.
        """

    def of_array(self, model: AnyModel, rows: ArrayLike) -> list[str]:
        """Returns the answers to an array or a data frame."""
        from nnembed.formats.data.new_rows import in_model_order  # Training loads this module too.

        return self.answers(model, in_model_order(rows, model), lambda _: (None, None))

    def of_file(self, model: AnyModel, path: Path, options: Options) -> list[str]:
        """Returns the answers to a sheet or a folder, and tells the observer what it passes over."""
        from nnembed.formats.data.new_rows import read_new_rows

        examples, sheet = read_new_rows(path, model, options)
        for note in examples.notes:
            self.spec.observer.note(note)
        is_complete = examples.is_complete
        found = self.answers(
            model, examples.readings[is_complete], lambda at: sheet.only(is_complete).place(at)
        )
        if remark := self.remark(model, examples, found):
            self.spec.observer.note(remark)
        answers = np.full(len(is_complete), NO_CLASS, object)
        answers[is_complete] = found
        return list(answers)

    def remark(self, model: AnyModel, rows: NewRows, answers: list[str]) -> str:
        """Returns a text that compares the answers with any true ones in the sheet, or else ""."""
        return ""
