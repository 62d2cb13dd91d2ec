"""Predicts the outputs of a network whose inputs and outputs are bits."""

from abc import abstractmethod

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.model import AnyModel
from nnembed.core.problem import Bits, Floats
from nnembed.core.values import LOWS
from nnembed.learn.prediction import Place, Predictor


class LogicPredictor(Predictor[AnyModel]):
    """Takes rows of 0 and 1, or of −1 and +1, and gives each row's outputs with spaces between them."""

    @abstractmethod
    def bits(self, model: AnyModel, rows: Bits) -> Bits:
        """Returns the model's outputs for each row of inputs, as rows × outputs."""

    def written_low(self) -> int | None:
        """Returns 0 or −1, whichever the spec's file writes for a false output, or None if not known."""
        return None

    def answers(self, model: AnyModel, readings: Floats, place: Place) -> list[str]:
        """Returns each row's outputs as a line such as "1 0", with false written as 0 or −1 as the spec does.

        Raises InputError, with the row's `place`, unless the readings are all 0 and 1, or all −1 and +1.
        """
        # Among −1 and +1, a 0 usually marks a missing pixel. A pin has no such level.
        low = -1 if (readings == -1).any() else 0
        if len(strays := np.argwhere((readings != 1) & (readings != low))):
            row, column = strays[0]
            raise InputError(
                f"{model.inputs[column]!r} is {readings[row, column]:g}, and a gate network reads only "
                "0 and 1, or only -1 and +1. For values in between, train on the patterns with --label.",
                *place(row),
            )
        values = self.spec.training.values
        written = LOWS[values].target if values else self.written_low()
        false = str(low if written is None else written)
        return [" ".join(row) for row in np.where(self.bits(model, readings > 0), "1", false).tolist()]
