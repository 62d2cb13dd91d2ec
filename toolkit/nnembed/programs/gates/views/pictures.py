"""The pictures of a gate network."""

from collections.abc import Sequence

from nnembed.learn.learned import Learned
from nnembed.learn.one_unit.run import runs_of
from nnembed.programs.gates.learn import table_of
from nnembed.views.plot.boundary import boundary_picture
from nnembed.views.plot.canvas import Picture
from nnembed.views.plot.sheet import MAX_BOUNDARIES, SheetPlotter
from nnembed.views.trace import require_steps


class GatePlotter(SheetPlotter):
    """Draws a boundary among the table's rows for each output."""

    def check(self, pictures: Sequence[str]) -> None:
        if "error" in pictures:
            require_steps(self.spec, "the error picture")

    def boundaries(self, learned: Learned) -> list[Picture]:
        table, runs = table_of(self.spec), runs_of(learned)
        columns = range(min(len(table.outputs), MAX_BOUNDARIES))
        return [boundary_picture(table, at, learned.model, runs[at] if runs else None) for at in columns]
