"""A kit that classifies measurements, from its sensors or from the serial line."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nnembed.core.chip import TEMPLATES
from nnembed.core.model import Model
from nnembed.firmware.manifest import Build
from nnembed.firmware.program import ProgramKind
from nnembed.kits.link.protocol import Link
from nnembed.programs.classifier.checks import check_classifier
from nnembed.programs.classifier.kernel import MOST_EXPORTED_CODE, kernel_context, plan_classifier_kernel
from nnembed.programs.classifier.plan import plan_classifier, plan_sketch
from nnembed.programs.classifier.requests import shape_of, verdicts
from nnembed.programs.classifier.scaling import scaling_context


class Classifier(ProgramKind):
    name, title = "classifier", "a classifier"
    templates = TEMPLATES / "classifier"
    has_buttons = False
    plan = staticmethod(plan_classifier)
    check = staticmethod(check_classifier)
    shape = staticmethod(shape_of)
    sketch = staticmethod(plan_sketch)

    def evaluate(self, link: Link, model: Model, values: Sequence[float]) -> dict[str, Any]:
        chosen, _ = next(verdicts(link, model.features([values]).astype(np.int64)))
        return {str(model.label): list(model.outputs)[chosen[0]]}

    def describe(self, build: Build) -> dict[str, str]:
        manifest = build.manifest
        speed = f"; {build.at_most(manifest.inference_cycles)} for an inference" * bool(
            manifest.inference_cycles
        )
        latency = build.latency_text if manifest.inputs and manifest.outputs else ""
        return {"Model": f"{manifest.model_bytes:,} bytes{speed}", "Latency": latency}

    def portable_c(self, model: Model) -> tuple[list[str], dict[str, Any]]:
        context = kernel_context(model, plan_classifier_kernel(model, MOST_EXPORTED_CODE))
        context |= scaling_context(model) | {"adc_shift": 0, "has_tables": True}
        return ["scaling.c", "network.c"], context


PROVIDES = (Classifier(),)
