"""model.json."""

import json
from pathlib import Path
from typing import Any

import msgspec

from nnembed.errors import CheckError, InputError
from nnembed.files import read_text
from nnembed.model import Model

FORMAT = 1
_COMMENTARY = ("format", "trace", "training")  # `train --json` adds these beside the model's own keys


def model_json(model: Model, **commentary: Any) -> str:
    content = msgspec.json.encode({"format": FORMAT, **msgspec.to_builtins(model), **commentary})
    return msgspec.json.format(content.decode(), indent=2) + "\n"


def read_model(path: Path) -> Model:
    text = read_text(path)
    try:
        content = msgspec.convert(json.loads(text), dict[str, Any])  # json, unlike msgspec, counts lines
        if content.get("format") != FORMAT:
            raise InputError(f'this nnembed reads model files with "format": {FORMAT}, and this is not one.')
        if isinstance(training := content.get("training"), dict) and training.get("wrong_rows"):
            raise CheckError(f"{path} was saved from training that did not match its table. Train it again.")
        return msgspec.convert({key: content[key] for key in content if key not in _COMMENTARY}, Model)
    except json.JSONDecodeError as error:
        raise InputError(f"is not valid JSON: {error.msg}.", path, error.lineno) from None
    except (ValueError, RecursionError, msgspec.ValidationError, InputError) as error:
        raise InputError(str(error), path) from None
