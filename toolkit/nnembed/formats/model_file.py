"""Reads and writes model.json. docs/architecture.md describes the format."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import msgspec

from nnembed.core.errors import CheckError, InputError
from nnembed.core.files import read_text
from nnembed.core.kind import KINDS
from nnembed.core.model import Model
from nnembed.core.stamps import blank_stamp, check_replaceable, stamped
from nnembed.core.writing import write_whole

# Format 2 adds the wiring. Format 3 adds memory, and numbers beyond a byte. Format 4 adds windows,
# and format 5 layers of spiking neurons.
FORMATS = (1, 2, 3, 4, 5)
_COMMENTARY = ("format", "trace", "training")  # These keys stand beside the model's own.


def model_json(model: Model, training: Mapping[str, Any] = {}, **commentary: Any) -> str:
    """Returns the text of a model file, in the oldest format that holds it, so that most releases open it.

    `training` and any `commentary` are stored beside the model, with a stamp that shows later edits.
    """
    fields = {
        "format": model.file_format,
        "training": {"stamp": blank_stamp("train"), **training},
        **msgspec.to_builtins(model),
        **commentary,
    }
    return stamped(msgspec.json.format(msgspec.json.encode(fields), indent=2) + b"\n").decode()


def save_model(path: Path, model: Model, training: Mapping[str, Any] = {}) -> None:
    """Writes a model file, or raises InputError if the path holds anything but an unedited model file."""
    check_model_path(path)
    write_whole(path, model_json(model, training))


def check_model_path(path: Path) -> None:
    """Raises InputError if a model saved to `path` would replace some other file, or an edited one."""
    check_replaceable(path, "train", "a model file")


def read_model(path: Path) -> Model:
    """Reads a model file. Raises InputError if it is invalid, or CheckError if training left wrong rows."""
    text = read_text(path)
    try:
        # The json module parses the text, because its errors give a line and those of msgspec do not.
        content = msgspec.convert(json.loads(text), dict[str, Any])
        if content.get("format") not in FORMATS:
            raise InputError('this nnembed reads model files with "format": 1 to 5, and this is not one.')
        if isinstance(training := content.get("training"), dict) and training.get("wrong_rows"):
            raise CheckError(f"{path} was saved from training that did not match its table. Train it again.")
        fields = {
            key: value for key, value in content.items() if key not in _COMMENTARY and value is not None
        }
        return msgspec.convert(fields, _type_with(fields))
    except json.JSONDecodeError as error:
        raise InputError(f"is not valid JSON: {error.msg}.", path, error.lineno) from None
    except (ValueError, RecursionError, msgspec.ValidationError, InputError) as error:
        raise InputError(str(error), path) from None


def _type_with(keys: Collection[str]) -> type[Model]:
    """Returns the type of model that has a field for the most of these keys, and the plainest of several."""

    def fit(model_type: type[Model]) -> tuple[int, int]:
        return sum(key in model_type.__struct_fields__ for key in keys), -len(model_type.__struct_fields__)

    return Model if fit(Model)[0] == len(keys) else max((kind.model_type for kind in KINDS), key=fit)
