"""A model as portable C, from the templates that the firmware is made of."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Generic

from nnembed.core.activation import CURVES
from nnembed.core.board import Board
from nnembed.core.capability import Capability
from nnembed.core.chip import TEMPLATES
from nnembed.core.errors import InputError
from nnembed.core.model import AnyModel, Model
from nnembed.core.writing import is_forbidden_on_windows
from nnembed.firmware.c_text import identifiers
from nnembed.firmware.cost import Cost
from nnembed.firmware.program import Program
from nnembed.firmware.render import render_files

# What a sketch or the model includes. A project's own include folders are searched first.
_TAKEN_HEADERS = re.compile("nnembed_kit|arduino|math|std(bool|def|int|io|lib)|string", re.IGNORECASE)
_LOCAL_INCLUDE = re.compile(r'^#include ".*"\n', re.MULTILINE)
_INCLUDE_GUARD = re.compile(r"#ifndef (\w+_H)\n#define \1\n(.*)#endif\n\Z", re.DOTALL)


class Exporter(Capability, ABC, Generic[AnyModel]):
    """Plans a model as source code for someone else's project."""

    attribute, lack = "exporter", "which cannot be exported."
    templates: Path  # This folder has its model.c.j2 and its sketch.j2.
    signal_words = ("INPUT", "OUTPUT")  # The header's names for the signals contain these words.

    @abstractmethod
    def portable_c(self, model: AnyModel) -> tuple[list[str], dict[str, Any]]:
        """Returns the files that model.c.j2 takes in as `parts`, and the context for all of them."""

    @abstractmethod
    def sketch(self, model: AnyModel, board: Board) -> Program:
        """Plans the part of an Arduino sketch that speaks the protocol. Its sketch.j2 has the rest."""

    def cost(self, model: AnyModel, prefix: str, board: Board) -> Cost | None:
        """Compiles the exported C to find what memory it takes, if that may matter for this kind."""
        return None


def c_files(exporter: Exporter[Any], model: Model, prefix: str) -> dict[str, str]:
    """PREFIX.h and PREFIX.c. Only names that start with the prefix are visible outside them."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,23}", prefix):
        raise InputError(
            f"{prefix!r} cannot start a name in C. Use up to 24 letters, digits and underscores."
        )
    if _TAKEN_HEADERS.fullmatch(prefix):
        raise InputError(f"{prefix}.h would hide another header of that name. Pick another --name.")
    if is_forbidden_on_windows(prefix):  # on any system, since source code travels
        raise InputError(f"Windows forbids a file called {prefix}.h. Pick another --name.")
    parts, context = exporter.portable_c(model)
    has_curves = not CURVES.keys().isdisjoint(context["activations"])
    context |= names_context(exporter, model, prefix) | {"has_constants": context["has_tables"] or has_curves}
    folders = (exporter.templates, TEMPLATES / "core")
    context["parts"] = joined(
        [*parts[:-1], *["activations.h"] * bool(context["activations"]), *parts[-1:]], folders, context
    )
    return {
        f"{prefix}{name[-2:]}": text
        for name, text in render_files(["model.h", "model.c"], folders, context).items()
    }


def names_context(exporter: Exporter[Any], model: Model, prefix: str) -> dict[str, Any]:
    upper, (inputs, outputs) = prefix.upper(), exporter.signal_words
    return {
        "model": model,
        "prefix": prefix,
        "PREFIX": upper,
        "INPUT": inputs,
        "OUTPUT": outputs,
        "input_names": _tails(model.inputs),
        "output_names": _tails(model.outputs),
        "input_count": f"{upper}_{inputs}_COUNT",
        "output_count": f"{upper}_{outputs}_COUNT",
    }


def joined(names: Iterable[str], folders: tuple[Path, ...], context: Mapping[str, Any]) -> str:
    """Several of the firmware's files as one text, which has no use for their guards and their includes."""
    texts = render_files(names, folders, context).values()
    bare = (_LOCAL_INCLUDE.sub("", _INCLUDE_GUARD.sub(r"\2", text)) for text in texts)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(bare))


def _tails(names: Iterable[str]) -> dict[str, str]:
    """The header has names of its own that end in these two."""
    tails = identifiers(["\0COUNT", "\0NAMES", *names])
    return dict(list(tails.items())[2:])
