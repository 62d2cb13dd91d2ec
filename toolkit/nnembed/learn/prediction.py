"""The capability behind `predict`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Generic

from nnembed.core.capability import Capability
from nnembed.core.model import AnyModel
from nnembed.core.problem import Floats, NewRows

Place = Callable[[int], tuple[Path | None, int | None]]  # It gives the file and line of a row.


class Predictor(Capability, ABC, Generic[AnyModel]):
    """Works out on the host what a kit would answer for some rows of inputs."""

    attribute, lack = "predictor", "whose answers cannot be predicted."

    @abstractmethod
    def answers(self, model: AnyModel, readings: Floats, place: Place) -> list[str]:
        """Returns the model's answer to each row of `readings`, as a line of text.

        Raises InputError for a row that the model cannot read. `place` gives that row's file and line.
        """

    def remark(self, model: AnyModel, rows: NewRows, answers: list[str]) -> str:
        """Returns a text that compares the answers with any true ones in the sheet, or else ""."""
        return ""
