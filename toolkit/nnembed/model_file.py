"""model.json."""

from pathlib import Path
from typing import Any

import msgspec

from nnembed.errors import InputError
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
        content = msgspec.json.decode(text, type=dict[str, Any])
        if content.get("format") != FORMAT:
            raise InputError(f'this nnembed reads model files with "format": {FORMAT}, and this is not one.')
        return msgspec.convert({key: content[key] for key in content if key not in _COMMENTARY}, Model)
    except (msgspec.DecodeError, InputError) as error:
        raise InputError(str(error), path) from None
