"""A model as portable C, from the templates that the firmware is made of."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from nnembed.activation import CURVES
from nnembed.errors import InputError
from nnembed.firmware.banks import Bank, Banks, Place, Side
from nnembed.firmware.c_text import identifiers
from nnembed.firmware.classifier_kernel import kernel_context, plan_classifier_kernel
from nnembed.firmware.gates import gate_context
from nnembed.firmware.kernel import plan_kernel
from nnembed.firmware.render import render_files
from nnembed.model import Model
from nnembed.writing import is_forbidden_on_windows

# What a sketch or the model includes. A project's own include folders are searched first.
_TAKEN_HEADERS = (
    "nnembed_kit",
    "arduino",
    "math",
    "stdbool",
    "stddef",
    "stdint",
    "stdio",
    "stdlib",
    "string",
)
_LOCAL_INCLUDE = re.compile(r'^#include ".*"\n', re.MULTILINE)
_INCLUDE_GUARD = re.compile(r"#ifndef (\w+_H)\n#define \1\n(.*)#endif\n\Z", re.DOTALL)


def c_files(model: Model, prefix: str) -> dict[str, str]:
    """PREFIX.h and PREFIX.c. Only names that start with the prefix are visible outside them."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,23}", prefix):
        raise InputError(
            f"{prefix!r} cannot start a name in C. Use up to 24 letters, digits and underscores."
        )
    if prefix.lower() in _TAKEN_HEADERS:
        raise InputError(f"{prefix}.h would hide another header of that name. Pick another --name.")
    if is_forbidden_on_windows(prefix):  # on any system, since source code travels
        raise InputError(f"Windows forbids a file called {prefix}.h. Pick another --name.")
    context: dict[str, Any]
    if model.is_classifier:
        kernel = plan_classifier_kernel(model)
        context = kernel_context(model, kernel) | {"adc_shift": 0}
        parts, has_tables = ["scaling.c", "classifier_network.c"], kernel.has_tables
    else:
        banks = Banks(_side(model.inputs), _side(list(model.outputs)), 8, {})
        context = gate_context(plan_kernel(model, banks), banks)
        parts, has_tables = ["sums.h", "network.c"], False
    if context["activations"]:
        parts.insert(-1, "activations.h")
    context |= {
        "model": model,
        "prefix": prefix,
        "has_constants": has_tables or not CURVES.keys().isdisjoint(context["activations"]),
        "input_names": _tails(model.inputs),
        "output_names": _tails(model.outputs),
    }
    context["parts"] = joined(parts, ["core"], context)
    files = render_files(["model.h", "model.c"], ["export"], context)
    return {f"{prefix}.h": files["model.h"], f"{prefix}.c": files["model.c"]}


def joined(names: Iterable[str], folders: Sequence[str], context: Mapping[str, Any]) -> str:
    """Several of the firmware's files as one text, which has no use for their guards and their includes."""
    texts = render_files(names, folders, context).values()
    bare = (_LOCAL_INCLUDE.sub("", _INCLUDE_GUARD.sub(r"\2", text)) for text in texts)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(bare))


def _side(names: Sequence[str]) -> Side:
    banks = tuple(Bank("", 0xFF) for _ in names[::8])
    return Side(banks, {name: Place(*divmod(at, 8)) for at, name in enumerate(names)})


def _tails(names: Iterable[str]) -> dict[str, str]:
    """The header has names of its own that end in these two."""
    tails = identifiers(["\0COUNT", "\0NAMES", *names])
    return dict(list(tails.items())[2:])
