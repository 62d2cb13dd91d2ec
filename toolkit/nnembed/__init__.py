"""From a truth table or a small data set to verified firmware. See docs/api.md."""

from importlib import import_module
from typing import Any

# Each name is imported on first use, so that `nnembed --help` and the idle pytest plugin load nothing heavy.
_HOMES = {
    "CheckError": "errors",
    "InputError": "errors",
    "NnembedError": "errors",
    "DataSet": "problem",
    "TruthTable": "problem",
    "Model": "model",
    "Unit": "model",
    "blink": "api.names",
    "boards": "api.boards",
    "build": "api.build",
    "connect": "api.connect",
    "doctor": "api.doctor",
    "explain": "api.explain",
    "export": "api.export",
    "find_kits": "api.find_kits",
    "flash": "api.flash",
    "from_sklearn": "api.from_sklearn",
    "init": "api.init",
    "lab": "api.lab",
    "name_kits": "api.names",
    "predict": "api.predict",
    "read": "api.read",
    "record": "api.record",
    "restore": "api.flash",
    "simulate": "api.simulate",
    "train": "api.train",
    "verify": "api.verify",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nnembed' has no attribute {name!r}")
    return getattr(import_module(f"nnembed.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
