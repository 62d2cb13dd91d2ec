"""Says where the tester of a real kit is, and gets it ready for that kit's tests."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from nnembed.core.errors import CheckError, InputError
from nnembed.kits.batch.job import Job
from nnembed.kits.discovery.devices import named_kits
from nnembed.kits.pads import Pinout
from nnembed.kits.tester.lines import Tester


class TesterPlace(NamedTuple):
    """The port of a tester board, and its pin for each of the kit's that is wired in an unusual way."""

    port: str
    wires: Mapping[str, str]

    @contextmanager
    def open(self, job: Job, pinout: Pinout) -> Iterator[Tester]:
        """Gives the tester for the job's kit until the `with` block ends, and then lets every pin go.

        A board that lacks the tester's firmware is flashed with it, after what it holds has been saved.
        """
        from nnembed.kits.tester.setting_up import open_tester

        if len(named_kits([job.device, self.port])) < 2:
            raise InputError("the tester's port is the kit's own. It takes the port of a second board.")
        with (
            TemporaryDirectory(prefix="nnembed-") as folder,
            open_tester(
                self.port, pinout, None, lambda _: True, self.wires, Path(folder), must_watch=True
            ) as tester,
        ):
            job.notes += (f"the tester on {self.port}: {note}" for note in tester.notes)
            if tester.cable:
                joined = ", ".join(f"{pin} to {line}" for pin, line in tester.cable.items())
                job.notes.append(f"its pins must be wired to the tester's: {joined}, and GND to GND.")
            tester.let_go()
            try:
                yield tester
            finally:
                with suppress(CheckError):  # The tester has been pulled out.
                    tester.let_go()
