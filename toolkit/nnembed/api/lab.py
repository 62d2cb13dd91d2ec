"""A page to hand out: wiring, the live network, training, proofs, C and commands."""

import os.path
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from nnembed.api.read import read
from nnembed.core.errors import InputError
from nnembed.core.options import Options, TrainingOptions
from nnembed.core.spec import Spec, SpecSource
from nnembed.core.stamps import check_replaceable, stamped
from nnembed.core.writing import write_together
from nnembed.firmware.builder import board_of, build_in_memory
from nnembed.views.command_line import arguments_text
from nnembed.views.lab.answer_key import MAX_VARIANTS, WORKSHEET_FORMAT
from nnembed.views.lab.course import Course
from nnembed.views.lab.page import Edition, LabSheet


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
    `variants` writes so many worksheets, from NAME-01.html on, each with its own starting weights and key.
    Raises CheckError if the model is not exact, and InputError rather than replace a file that is not
    a lab sheet, or one that has been edited.
    """
    found, worksheet = read(spec, **options), worksheet or variants is not None
    board_of(found)
    course = Course.of(found)
    if worksheet:
        course.check_worksheet()
    pages = _pages(Path(path), worksheet, variants)
    for page in pages:
        check_replaceable(page, "lab", "a lab sheet")

    is_trained = course.kit_is_trained
    kit = course.finished if is_trained else course.trained
    build = build_in_memory(replace(kit.spec, model=kit.checked_model()) if is_trained else found)
    sheet = LabSheet(
        title=title or _title(course),
        build=build,
        arguments=_arguments(spec, found, _options_of_kit(options, found, kit.spec)),
        made_with=_arguments(spec, found, {**options, "board": None}).strip(),
        course=course,
        outcome=kit,
        is_trained=is_trained,
        is_stopped_early=kit is not course.trained,
        questions=[questions] if isinstance(questions, str) else list(dict.fromkeys(questions)),
    )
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
        {
            page: stamped(sheet.html(exercises[variant], edition).encode())
            for page, (variant, edition) in pages.items()
        }
    )
    return list(pages)


def _pages(path: Path, worksheet: bool, variants: int | None) -> dict[Path, tuple[int, Edition]]:
    """Each file's variant, or 0, and its edition."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError("a lab sheet's name must end in .html.", path)
    if variants is not None and not 1 <= variants <= MAX_VARIANTS:
        raise InputError(f"cannot write {variants} variants. Ask for 1 to {MAX_VARIANTS}.")
    if not worksheet:
        return {path: (0, "lab sheet")}
    pages: dict[Path, tuple[int, Edition]] = {}
    for variant in range(1, variants + 1) if variants else [0]:
        stem = f"{path.stem}-{variant:02}" if variant else path.stem
        pages[path.with_stem(stem)] = (variant, "worksheet")
        pages[path.with_stem(f"{stem}-answers")] = (variant, "answer key")
    return pages


def _options_of_kit(options: Mapping[str, Any], asked: Spec, kit: Spec) -> dict[str, Any]:
    """The teacher's, but for the training that the kit has otherwise."""
    differing = [
        n for n in TrainingOptions.__annotations__ if getattr(asked.training, n) != getattr(kit.training, n)
    ]
    return {**options, **{name: kit.training.chosen.get(name) for name in differing}}


def _arguments(source: SpecSource, spec: Spec, options: Mapping[str, Any]) -> str:
    """A student has the teacher's files, but not the teacher's folders. `flash` wants the starter named."""

    def without_folder(text: Any) -> Any:
        return Path(text).name if text and os.path.isfile(text) else text  # noqa: PTH113 (equations may be long)

    named = without_folder(source) if isinstance(source, str | PathLike | None) else "SPEC"
    board = without_folder(options.get("board"))
    return arguments_text("starter" if spec.is_starter else named, {**options, "board": board})


def _title(course: Course) -> str:
    """A built-in's name, a table file's, or short equations. Failing those, the outputs."""
    name = course.spec.name
    if "=" not in name:
        name = Path(name).stem
    if name in ("nnembed", "model", "the table", "the model", "the data set") or len(name) > 60:
        return course.title()
    return name.removeprefix("the ")
