"""Gathers what the templates of a classifier's scaling and network need, on a kit and in exported C."""

import struct
from typing import Any

import numpy as np

from nnembed.core.classifier_model import ClassifierModel
from nnembed.core.scaling import reading_type
from nnembed.programs.classifier.formulas import formula_name, scaling_formula, unit_formula
from nnembed.programs.classifier.kernel import ClassifierKernel

_MOST_NAMED_TERMS = 2000  # With more weights, their sources' names would swamp the file.


def classifier_context(model: ClassifierModel, kernel: ClassifierKernel) -> dict[str, Any]:
    """Returns the variables from which the templates scaling.c.j2 and network.c.j2 write this model's C."""
    scalings = [scaling for _, scaling in model.scalings()]
    real_type = "float" if reading_type(model.scaling.values()) is np.float32 else "double"
    return {
        "model": model,
        "kernel": kernel,
        "activations": {neuron.activation for neuron in kernel.neurons} - {"linear"},
        "reading": "uint16_t" if model.adc_bits else real_type,
        "has_further_bytes": len(scalings) > len(model.inputs),
        "has_fractions": any(scaling.is_fraction for scaling in scalings),
        "offsets": _leading_bytes([scaling.offset for scaling in scalings]),
        "scales": _leading_bytes([scaling.scale for scaling in scalings]),
        "names_terms": model.connections <= _MOST_NAMED_TERMS,
        "formula_name": formula_name,
        "scaling_formula": scaling_formula,
        "unit_formula": unit_formula,
    }


def _leading_bytes(numbers: list[float]) -> list[bytes]:
    """Packs each number as a float, highest byte first, without the last bytes if they are zero in all."""
    floats = [struct.pack(">f", number) for number in numbers]
    length = max(1, *(len(each.rstrip(b"\0")) for each in floats))
    return [each[:length] for each in floats]
