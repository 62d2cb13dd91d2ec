"""Recognises a sketch that nnembed 0.1.0 exported.

Such a sketch cannot show how it scales its readings. Only its build id, a hash of the C that it was made of,
tells that it holds this model's scaling and not another's.
"""

from nnembed.core.chip import TEMPLATES
from nnembed.core.model import Model
from nnembed.firmware.export import joined, names_context
from nnembed.firmware.program import ProgramKind
from nnembed.firmware.render import build_id_of, render_files
from nnembed.programs.classifier.kernel import kernel_context, plan_classifier_kernel


def first_release_id(kind: ProgramKind, model: Model) -> str:
    kernel = plan_classifier_kernel(model)
    folders = (kind.templates, TEMPLATES / "export", TEMPLATES / "core")
    context = kernel_context(model, kernel) | names_context(kind, model, "model")
    context |= {"has_tables": kernel.table_bytes > 0, "reading": "uint16_t" if model.adc_bits else "double"}
    functions = joined(["activations.h"], folders, context).rstrip() + "\n\n"
    context["activation_functions"] = functions if context["activations"] else ""
    header, source = render_files(["first_release.h", "first_release.c"], folders, context).values()
    return build_id_of({"model.h": header, "model.c": source})
