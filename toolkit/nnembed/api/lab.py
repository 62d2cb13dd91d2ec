"""Writes a page to hand out, with the wiring, the network, its training, the C and the commands."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Unpack

from nnembed.api.read import read
from nnembed.core.errors import InputError
from nnembed.core.options import Options
from nnembed.core.spec import SpecSource
from nnembed.core.stamps import check_replaceable
from nnembed.core.writing import write_together
from nnembed.firmware.builder import board_of
from nnembed.views.lab.answer_key import WORKSHEET_FORMAT
from nnembed.views.lab.course import Course
from nnembed.views.lab.page import render_page
from nnembed.views.lab.preparation import page_files, prepare_sheet


def lab(
    spec: SpecSource = None,
    *,
    path: str | PathLike[str] = "lab.html",
    worksheet: bool = False,
    title: str | None = None,
    questions: Sequence[str] = (),
    variants: int | None = None,
    **options: Unpack[Options],
) -> list[Path]:
    """Writes a self-contained lab sheet for the spec on its board, and returns the paths written.

    A worksheet leaves the tables blank for students, and its key goes beside it as NAME-answers.html.
    `variants` writes that many worksheets, from NAME-01.html on, each with its own starting weights and key.
    Raises CheckError if the model is not exact, and InputError rather than replace a file that is not
    a lab sheet, or one that has been edited.
    """
    found, worksheet = read(spec, **options), worksheet or variants is not None
    board_of(found)  # A missing or unknown board is refused before any training.
    course = Course.of(found)
    if worksheet:
        course.check_worksheet()
    pages = page_files(Path(path), worksheet, variants)
    for page in pages:
        check_replaceable(page, "lab", "a lab sheet")

    sheet = prepare_sheet(course, spec, options, title, questions)
    exercises = {
        variant: course.exercises(variant, WORKSHEET_FORMAT if worksheet else None)
        for variant in {at for at, _ in pages.values()}
    }
    if variants and not (exercises[1].lessons or exercises[1].descent_steps):
        raise InputError(
            "this worksheet has no trace to vary. Add --optimiser plain, or leave out --variants."
        )
    if worksheet and not (variants or questions or exercises[0].key().blanks):
        raise InputError(
            "this worksheet would have nothing to fill in. Use --optimiser plain with a small --hidden, "
            "add a --question, or leave out --worksheet."
        )
    write_together(
        {page: render_page(sheet, exercises[at], edition) for page, (at, edition) in pages.items()}
    )
    return list(pages)
