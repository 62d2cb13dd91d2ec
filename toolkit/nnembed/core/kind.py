"""A kind of program, such as gates or a classifier. Each has a folder in programs/."""

from nnembed.core.model import Model
from nnembed.core.registry import Registry


class ProgramKind:
    """Names a kind of program, and lists what it can do.

    Each thing that it can do is a further attribute, whose value is a subclass of one `Capability`. A kind
    that leaves an attribute out lacks that capability. docs/architecture.md lists them.
    """

    name: str  # `--kind` and a kit's handshake give this name.
    title: str  # Messages use this after a verb, as in "the kit runs a classifier".
    advice = ""  # This tells someone whose file is of another kind how to write one of this kind.
    also_runs: tuple[str, ...] = ()  # `--kind` may choose this kind for a spec of one of these.
    model_type: type[Model] = Model  # Its model files are read as this type.


KINDS: Registry[ProgramKind] = Registry("kind of program", "nnembed.programs")
