"""Finds the chips, the kinds of program and the rules, so that a new one needs no edit elsewhere."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module
from itertools import chain
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

from nnembed.core.errors import InputError, choices

if TYPE_CHECKING:
    from nnembed.core.chip import Chip
    from nnembed.firmware.program import ProgramKind
    from nnembed.learn.rule import Rule


class Named(Protocol):
    @property
    def name(self) -> str: ...


Entry = TypeVar("Entry", bound=Named)


class Registry(Generic[Entry]):
    """Each module of `package` lists what it adds as PROVIDES. So does a plug-in's, which is an entry point
    in the group of the package's name. A module is imported only when the search comes to it.
    """

    def __init__(self, noun: str, package: str) -> None:
        self._noun, self._package = noun, package
        self._found: dict[str, Entry | None] = {}

    def modules(self) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(import_module(self._package).__path__)]

    def built_in(self, likeliest: str = "") -> Iterator[Entry]:
        for module in sorted(self.modules(), key=lambda module: module != likeliest):
            yield from getattr(import_module(f"{self._package}.{module}"), "PROVIDES", ())

    def __iter__(self) -> Iterator[Entry]:
        yield from self.built_in()
        from importlib.metadata import entry_points

        for plug_in in entry_points(group=self._package):
            yield from plug_in.load().PROVIDES

    def get(self, name: str) -> Entry | None:
        if name not in self._found:
            entries = chain(self.built_in(name), self)
            self._found[name] = next((entry for entry in entries if entry.name == name), None)
        return self._found[name]

    def __getitem__(self, name: str) -> Entry:
        if (entry := self.get(name)) is None:
            raise InputError(f"unknown {self._noun} {name!r}. {choices(name, (each.name for each in self))}")
        return entry


CHIPS: "Registry[Chip]" = Registry("chip", "nnembed.targets")
KINDS: "Registry[ProgramKind]" = Registry("kind of program", "nnembed.programs")
RULES: "Registry[Rule]" = Registry("rule", "nnembed.learn.rules")
