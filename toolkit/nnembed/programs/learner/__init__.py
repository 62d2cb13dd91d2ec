"""A kit that learns at its own buttons, with one unit for each output."""

from collections.abc import Sequence

from nnembed.core.chip import TEMPLATES
from nnembed.core.model import Model
from nnembed.core.registry import RULES
from nnembed.core.spec import Spec
from nnembed.firmware.manifest import Build
from nnembed.firmware.program import ProgramKind
from nnembed.kits.link.protocol import Link
from nnembed.kits.result import Taught
from nnembed.learn.one_unit.fixed_point import LIMIT
from nnembed.programs.gates import Gates
from nnembed.programs.learner.checks import check_learner
from nnembed.programs.learner.plan import model_of, plan_learner, rule_of, table_of
from nnembed.programs.learner.requests import LearningKit, taught_lines


class Learner(Gates):
    """At any one moment it is a kit of gates, and other people's work is judged as for one."""

    name, title = "learner", "a learning unit (--on-chip)"
    templates = TEMPLATES / "learner"
    keeps_lessons = True
    plan = staticmethod(plan_learner)
    check = staticmethod(check_learner)
    portable_c, sketch = ProgramKind.portable_c, ProgramKind.sketch  # an export would not learn

    def starting_model(self, spec: Spec) -> Model:
        rule = rule_of(spec)
        return model_of(table_of(spec), rule, rule.start).wired(spec.signals, spec.board)

    def taught(self, link: Link) -> Taught | None:
        if not (lines := taught_lines(link)):
            return None
        rule, typed = link.identity.fields["rule"], " and ".join(f"`{line}`" for line in lines)
        return Taught(
            lines,
            f"it had been taught weights, which are now forgotten. On a kit with the same exercise and "
            f"--rule {rule}, this sets them again: {typed}",
        )

    def start_afresh(self, link: Link, build: Build) -> None:
        LearningKit(link, build).forget()

    def memory(self, link: Link, build: Build, row: Sequence[int]) -> dict[str, dict[str, float]]:
        kit = LearningKit(link, build)
        headings = [*(f"w({name})" for name in build.model.inputs), "bias", "sum"]
        return {
            output: dict(
                zip(headings, kit.rule.on_paper([*weights, kit.rule.total(weights, row)]), strict=True)
            )
            for output, weights in zip(build.model.outputs, kit.fixed_weights(), strict=True)
        }

    def instructions(self, build: Build) -> list[str]:
        has_one = len(build.model.outputs) == 1
        target = "target if the output" if has_one else "the target of each output that"
        rounding = ["The chip rounds each change, so its sixth decimal may differ from a trace on paper."]
        return [
            f"This kit learns by itself. To give it a lesson, hold the inputs of a row, hold {target} should "
            "be 1, and press teach. The chip makes one update, and the output follows the new weights. "
            "They survive a power cut. Press forget to start again.",
            *(rounding if rule_of(build.spec).name == "delta" else []),
        ]

    def describe(self, build: Build) -> dict[str, str]:
        rule = rule_of(build.spec)
        title, rate, limit = RULES[rule.name].title, float(rule.rate), rule.text([LIMIT])
        return {
            "Rule": f"{title} at rate {rate:g}, with weights within ±{limit}",
            "Latency": build.latency_text,
        }


PROVIDES = (Learner(),)
