"""Lets the code that gates and machines share treat gates as a network that stores nothing."""

from nnembed.core.machine_model import MachineModel, Stored
from nnembed.core.model import Model


def stored_values(model: Model) -> dict[str, Stored]:
    """Returns the values that a machine keeps from tick to tick, by name, or {} for any other model."""
    return model.memory if isinstance(model, MachineModel) else {}
