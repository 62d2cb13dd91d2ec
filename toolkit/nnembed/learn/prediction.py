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
        """Returns a line of text for each row. An InputError for a bad row gives that row's `place`."""

    def remark(self, model: AnyModel, rows: NewRows, answers: list[str]) -> str:
        """Says how the answers for a sheet's complete rows compare with any that the sheet itself gives."""
        return ""
