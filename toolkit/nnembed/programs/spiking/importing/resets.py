"""The rules by which a neuron may be reset. A NIR graph does not say which it was trained with."""

from typing import Literal

Reset = Literal["zero", "subtract", "zero-late", "subtract-late", "subtract-plain"]

RESETS: dict[Reset, str] = {
    "zero": "a spike sets the potential to v_reset",
    "subtract": "a spike subtracts the threshold, as snnTorch does with reset_delay=False",
    "zero-late": "the step after a spike sets the potential to v_reset, and loses its input",
    "subtract-late": "the step after a spike subtracts the threshold, as snnTorch does by default",
    "subtract-plain": "a spike subtracts the threshold, and the next may follow at the same threshold",
}
