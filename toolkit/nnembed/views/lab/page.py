"""Puts one page of a lab sheet together, from the shared templates and those of the kind's section."""

from base64 import b64encode
from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from nnembed.core.stamps import blank_stamp, digest, stamped
from nnembed.core.wording import counted
from nnembed.learn.mlp.descent import Descent
from nnembed.learn.rule import RULES
from nnembed.views import conversion, model
from nnembed.views.lab import method
from nnembed.views.lab.exercises import Exercises
from nnembed.views.lab.grid import PAPER_PIXELS
from nnembed.views.lab.lessons import descent_summary
from nnembed.views.lab.section import Page
from nnembed.views.lab.sheet import Edition, LabSheet, PageFigure
from nnembed.views.lab.wiring import LANE_LENGTH
from nnembed.views.plot.canvas import label
from nnembed.views.plot.curves import descent_picture
from nnembed.views.text import printable
from nnembed.views.training import descent_text


def render_page(sheet: LabSheet, exercises: Exercises, edition: Edition) -> bytes:
    """Returns the HTML file of these exercises as a lab sheet, a worksheet or an answer key.

    It carries a stamp that shows later edits. A worksheet leaves out code that would give answers away.
    """
    build, section, is_blank = sheet.build, exercises.section, edition == "worksheet"
    own = section.variables(Page(sheet, edition, exercises.variant, exercises.runs))
    hides_code = is_blank and sheet.is_trained and section.hides_code
    offers_image = bool(build.board.chip.boot_drive) and not hides_code  # It can be copied to the drive.
    steps = sheet.outcome.learned.conversion if edition == "lab sheet" and sheet.is_trained else ()
    template = _templates(section.package).get_template("section.html")
    html = template.render(
        sheet.wiring | own,
        sheet=sheet,
        exercises=exercises,
        section=section,
        edition=edition,
        blank=is_blank,
        board=build.board,
        manifest=build.manifest,
        model=build.model,
        rule=RULES[exercises.runs[0].rule].title if exercises.runs else "",
        descent=exercises.descent and _descent(exercises.descent),
        conversion=conversion.conversion_lines(steps),
        sources={} if hides_code else sheet.sources,
        download=b64encode(build.image_bytes).decode() if offers_image else "",
        data={
            "network": own.get("script_data"),
            "lessons": [each.script_data(section.has_bit_inputs, is_blank) for each in exercises.lessons],
            "paperPixels": PAPER_PIXELS,
            "worksheet": _worksheet_data(sheet, exercises) if is_blank else None,
        },
    )
    return stamped(html.encode())


def _worksheet_data(sheet: LabSheet, exercises: Exercises) -> dict[str, Any]:
    """Returns what a saved worksheet starts with, and the id under which the browser keeps the entries."""
    heading = {
        "worksheet": exercises.worksheet,
        "exercises": exercises.digest(),
        "options": sheet.made_with,
        "variant": exercises.variant,
    }
    id = digest(repr((heading, sheet.title, sheet.questions)).encode())
    return {"heading": heading, "title": sheet.title, "id": id}


def _descent(descent: Descent) -> dict[str, Any]:
    figure = PageFigure.of(descent_picture(descent), "error-")
    return {"text": descent_text(descent), "figure": figure, "summary": descent_summary(descent)}


@cache
def _templates(package: str) -> Environment:
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(__package__)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: f"{value:.1f}".removesuffix(".0") if isinstance(value, float) else value,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.filters |= {"cut": label, "printable": printable, "counted": counted}
    templates.filters |= {"unit_text": model.unit_text, "size_text": model.size_text}
    templates.globals |= {
        "STAMP": blank_stamp("lab"),
        "method": method,
        "CONVERSION_TITLE": conversion.TITLE,
        "LANE_LENGTH": LANE_LENGTH,
        "PAPER_PIXELS": PAPER_PIXELS,
    }
    return templates
