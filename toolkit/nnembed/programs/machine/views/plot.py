"""Chooses what --plot writes for a network with memory. A VCD file needs no drawing library."""

from collections.abc import Sequence

from nnembed.learn.learning import Outcome
from nnembed.programs.machine.behaviour import machine_of, with_memory
from nnembed.programs.machine.views.trace import MachineTrace
from nnembed.programs.machine.views.vcd import MOST_TICKS, vcd
from nnembed.views.capabilities import Plotter


class MachinePlotter(Plotter):
    """Draws the state diagram, the waves, the spikes and the network, or writes the waves as a VCD file."""

    pictures = ("states", "timing", "raster", "network")
    suffixes = (".svg", ".png", ".vcd")

    def draw(self, outcome: Outcome, pictures: Sequence[str], suffix: str) -> bytes:
        """Returns an SVG or PNG file of these pictures, or of the usual ones if none is named.

        For the suffix .vcd it returns the waves of a run from reset instead, and ignores `pictures`.
        """
        model, machine = with_memory(outcome.model), machine_of(self.spec)
        if suffix == ".vcd":
            return vcd(MachineTrace.of(model, machine, MOST_TICKS))
        from nnembed.programs.machine.views.pictures import pictures_of
        from nnembed.views.plot.canvas import render

        return render([[picture] for picture in pictures_of(model, machine, pictures).values()], suffix[1:])
