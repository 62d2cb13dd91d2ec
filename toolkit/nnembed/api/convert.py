"""From a network that was trained elsewhere to an integer model."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from nnembed.core.errors import CheckError, InputError
from nnembed.core.model import Model
from nnembed.core.model_file import save_model
from nnembed.core.problem import Floats, Integers, check_classes, check_counts, check_features
from nnembed.core.wording import listed
from nnembed.formats.data_sheet import ADC_COLUMN
from nnembed.learn.classifier.precision import converted, lost_classes
from nnembed.learn.classifier.rounding import Names
from nnembed.learn.classifier.training import check_size
from nnembed.learn.mlp.network import Network

MIN_AGREEMENT = 0.99


@dataclass(frozen=True)
class Conversion:
    model: Model  # give it to build, verify, export or predict
    agreement: float  # the share of the rows on which the model chooses the original's class
    differing_rows: tuple[int, ...]

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the model file, which every command takes as its SPEC."""
        save_model(Path(path), self.model, {"agreement": self.agreement})

    def __repr__(self) -> str:
        return f"<Conversion: agrees with the original on {self.agreement:.2%} of the rows>"


def convert(network: Network, readings: Floats, chosen: Integers, names: Names, least: float) -> Conversion:
    """`chosen` has the original's class for each row of readings."""
    if ADC_COLUMN in names.features:
        raise InputError(
            f"{ADC_COLUMN} is a recording's note of its ADC, not a feature. "
            "Fit without that column, and give its value as adc_bits=."
        )
    if not 0 <= least <= 1:
        raise InputError(f"the least agreement must be a share from 0 to 1, not {least!r}.")
    if not len(readings):
        raise InputError("there are no rows. Give typical ones, such as the training set.")
    check_features(names.features, names.adc_bits)
    check_classes(names.classes)
    check_size(list(network.sizes))
    check_counts(readings, names.adc_bits)
    model = converted(network, readings, chosen, names)
    agrees = model.classify(readings) == chosen
    lost = [names.classes[at] for at in lost_classes(agrees, chosen)] if least >= MIN_AGREEMENT else []
    if agrees.mean() < least or lost:
        raise CheckError(
            f"even at its finest, the integer model agrees with the original on only {agrees.mean():.1%} of "
            f"the rows{f', and misses many of {listed(lost)}' * bool(lost)}. Scale the features before "
            "training the original, or train with nnembed. To take it as it is, lower min_agreement "
            "(--min-agreement)."
        )
    return Conversion(model, float(agrees.mean()), tuple(np.flatnonzero(~agrees).tolist()))
