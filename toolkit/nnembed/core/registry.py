"""Finds the chips, the kinds of program and the rules, so that a new one needs no edit elsewhere."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module
from itertools import chain
from typing import Any, Generic, Protocol, TypeVar

from nnembed.core.errors import InputError, choices


class Named(Protocol):
    """Anything that a registry can hold."""

    @property
    def name(self) -> str:
        """The name by which it is looked up."""


Entry = TypeVar("Entry", bound=Named)


class Registry(Generic[Entry]):
    """Looks entries up by name among the modules of `package`, and then among installed plug-ins.

    Each module lists what it adds as PROVIDES. A plug-in's module is an entry point in the group that has the
    package's name. A module is imported only when the search comes to it.
    """

    def __init__(self, noun: str, package: str) -> None:
        self._noun, self._package = noun, package
        self._found: dict[str, Entry | None] = {}

    def modules(self) -> list[str]:
        """Lists the names of the package's modules without importing them."""
        return [module.name for module in pkgutil.iter_modules(import_module(self._package).__path__)]

    def built_in(self, likeliest: str = "") -> Iterator[Entry]:
        """Yields the package's own entries, starting with those of the module that is named `likeliest`."""
        for module in sorted(self.modules(), key=lambda module: module != likeliest):
            yield from getattr(import_module(f"{self._package}.{module}"), "PROVIDES", ())

    def __iter__(self) -> Iterator[Entry]:
        yield from self.built_in()
        from importlib.metadata import entry_points

        for plug_in in entry_points(group=self._package):
            yield from plug_in.load().PROVIDES

    def get(self, name: str) -> Entry | None:
        """Returns the entry of that name, or None. Indexing raises InputError instead."""
        if name not in self._found:
            entries = chain(self.built_in(name), self)
            self._found[name] = next((entry for entry in entries if entry.name == name), None)
        return self._found[name]

    def __getitem__(self, name: str) -> Entry:
        if (entry := self.get(name)) is None:
            raise InputError(f"unknown {self._noun} {name!r}. {choices(name, (each.name for each in self))}")
        return entry


class InModule:
    """A class attribute that is imported on first use, from a module in its class's own package.

    `name` is "module:object", or "..folder.module:object" for a neighbouring package. Every command loads
    the chips and the kinds, and this keeps that quick.
    """

    def __init__(self, name: str) -> None:
        module, _, self._object = name.partition(":")
        self._module = module if module.startswith(".") else f".{module}"

    def __set_name__(self, owner: type, attribute: str) -> None:
        self._package = owner.__module__

    def __get__(self, instance: object, owner: type) -> Any:
        return getattr(import_module(self._module, self._package), self._object)
