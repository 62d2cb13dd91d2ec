"""Plans the table and the loop that turn readings into bytes."""

import struct
from typing import Any

import numpy as np

from nnembed.core.classifier_model import ClassifierModel
from nnembed.core.scaling import reading_type


def reading_in_c(model: ClassifierModel) -> str:
    if model.adc_bits:
        return "uint16_t"
    return "float" if reading_type(model.scaling.values()) is np.float32 else "double"


def scaling_context(model: ClassifierModel) -> dict[str, Any]:
    scalings = [scaling for _, scaling in model.scalings()]
    return {
        "reading": reading_in_c(model),
        "has_further_bytes": len(scalings) > len(model.inputs),
        "has_fractions": any(scaling.is_fraction for scaling in scalings),
        "offsets": _leading_bytes([scaling.offset for scaling in scalings]),
        "scales": _leading_bytes([scaling.scale for scaling in scalings]),
    }


def _leading_bytes(numbers: list[float]) -> list[bytes]:
    """Each as a float, highest byte first, without the last bytes if they are zero in all."""
    floats = [struct.pack(">f", number) for number in numbers]
    length = max(1, *(len(each.rstrip(b"\0")) for each in floats))
    return [each[:length] for each in floats]
