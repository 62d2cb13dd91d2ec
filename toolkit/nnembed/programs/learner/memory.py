"""Reads, clears and rescues the weights that a learning kit has been taught."""

from collections.abc import Sequence

from nnembed.firmware.manifest import Build
from nnembed.kits.capabilities import Lessons, Memory
from nnembed.kits.link.protocol import Link
from nnembed.kits.result import Taught
from nnembed.programs.learner.requests import LearningKit, taught_lines


class LearnerMemory(Memory):
    """Resets and reads a learning kit's weights. They are shown as decimals, with the sum that they give."""

    def clear(self, link: Link, build: Build) -> None:
        """Makes the kit forget its lessons, by setting every output back to its starting weights."""
        LearningKit(link, build).forget()

    def read(self, link: Link, build: Build, row: Sequence[int]) -> dict[str, dict[str, float]]:
        """Asks the kit for its weights, and returns each output's weights, bias and sum on `row`."""
        kit = LearningKit(link, build)
        headings = [*(f"w({name})" for name in build.model.inputs), "bias", "sum"]
        numbers = [kit.rule.on_paper([*each, kit.rule.total(each, row)]) for each in kit.fixed_weights()]
        units = (dict(zip(headings, each, strict=True)) for each in numbers)
        return dict(zip(build.model.outputs, units, strict=True))


class LearnerLessons(Lessons):
    """Rescues taught weights as the lines that a person can type to set them again."""

    def taught(self, link: Link) -> Taught | None:
        """Returns the lines to type that would restore the kit's present weights, with a message.

        Returns None if the kit still has its starting weights.
        """
        if not (lines := taught_lines(link)):
            return None
        rule, typed = link.identity.fields["rule"], " and ".join(f"`{line}`" for line in lines)
        return Taught(
            lines,
            f"it had been taught weights, which are now forgotten. On a kit with the same exercise and "
            f"--rule {rule}, this sets them again: {typed}",
        )
