"""The way in which a stage reaches a kind of program without asking which kind it is."""

from typing import ClassVar, Self

from nnembed.core.errors import InputError
from nnembed.core.spec import Spec


class Capability:
    """One thing that a kind of program may be able to do with a spec, such as to learn it or to draw it.

    The stage that needs it declares an abstract subclass. A kind that has it names its own subclass of that.
    """

    attribute: ClassVar[str]  # A `ProgramKind` names its subclass in the attribute of this name.
    lack: ClassVar[str]  # This ends the sentence that tells a user that the kind lacks it.

    def __init__(self, spec: Spec) -> None:
        self.spec = spec

    @classmethod
    def find(cls, spec: Spec) -> Self | None:
        """Returns this capability of the spec's kind, or None if the kind lacks it."""
        own: type[Self] | None = getattr(spec.program_kind, cls.attribute, None)
        return own(spec) if own else None

    @classmethod
    def of(cls, spec: Spec) -> Self:
        """Returns this capability of the spec's kind, or raises InputError if the kind lacks it."""
        if found := cls.find(spec):
            return found
        raise InputError(f"{spec.name} is {spec.program_kind.title}, {cls.lack}")

    @classmethod
    def require(cls, spec: Spec) -> None:
        """Raises InputError now if the spec's kind lacks this capability, before any work is wasted."""
        cls.of(spec)
