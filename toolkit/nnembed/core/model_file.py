"""model.json."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from nnembed.core.errors import CheckError, InputError
from nnembed.core.files import read_text
from nnembed.core.model import MAX_BYTE_WEIGHT, Model
from nnembed.core.stamps import blank_stamp, check_replaceable, stamped
from nnembed.core.writing import write_whole

FORMATS = (1, 2, 3)  # the second adds the wiring; the third memory, and features and weights beyond a byte
_COMMENTARY = ("format", "trace", "training")  # these stand beside the model's own keys


def model_json(model: Model, training: Mapping[str, Any] = {}, **commentary: Any) -> str:
    """In the oldest format that can hold the model, so that it opens in as many releases as possible."""
    fields = {
        "format": 3 if model.clock or _is_wide(model) else 2 if model.signals else 1,
        "training": {"stamp": blank_stamp("train"), **training},
        **msgspec.to_builtins(model),
        **commentary,
    }
    return stamped(msgspec.json.format(msgspec.json.encode(fields), indent=2) + b"\n").decode()


def _is_wide(model: Model) -> bool:
    weights = (abs(weight) for unit in model.units for weight in unit.weights.values())
    return model.label is not None and (
        any(scaling.of or scaling.is_fraction for scaling in model.scaling.values())
        or max(weights, default=0) > MAX_BYTE_WEIGHT
    )


def save_model(path: Path, model: Model, training: Mapping[str, Any] = {}) -> None:
    check_model_path(path)
    write_whole(path, model_json(model, training))


def check_model_path(path: Path) -> None:
    check_replaceable(path, "train", "a model file")


def read_model(path: Path) -> Model:
    text = read_text(path)
    try:
        content = msgspec.convert(json.loads(text), dict[str, Any])  # json, unlike msgspec, counts lines
        if content.get("format") not in FORMATS:
            raise InputError('this nnembed reads model files with "format": 1 to 3, and this is not one.')
        if isinstance(training := content.get("training"), dict) and training.get("wrong_rows"):
            raise CheckError(f"{path} was saved from training that did not match its table. Train it again.")
        return msgspec.convert({key: content[key] for key in content if key not in _COMMENTARY}, Model)
    except json.JSONDecodeError as error:
        raise InputError(f"is not valid JSON: {error.msg}.", path, error.lineno) from None
    except (ValueError, RecursionError, msgspec.ValidationError, InputError) as error:
        raise InputError(str(error), path) from None
