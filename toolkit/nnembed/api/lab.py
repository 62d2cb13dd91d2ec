"""A page to hand out: wiring, the live network, training, proofs, C and commands."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Unpack

from nnembed.api.build import board_of
from nnembed.api.read import read
from nnembed.api.train import Trained, is_classifier, train
from nnembed.errors import InputError
from nnembed.files import read_bytes, write_whole
from nnembed.firmware.builder import build_firmware
from nnembed.settings import Options
from nnembed.spec.spec import Spec, SpecSource
from nnembed.views.command_line import arguments_text
from nnembed.views.lab.page import GENERATOR_MARK, Edition, Subject, lab_page


def lab(
    spec: SpecSource = None,
    *,
    path: str | PathLike[str] = "lab.html",
    worksheet: bool = False,
    **options: Unpack[Options],
) -> list[Path]:
    """Writes a self-contained lab sheet for the spec on its board, and returns the paths written.

    A worksheet leaves the tables blank for students, and its key goes beside it as NAME-answers.html.
    Raises CheckError if the model is not exact, and InputError rather than replace a file that is not
    a lab sheet.
    """
    found = read(spec, **options)
    pages = planned_pages(found, Path(path), worksheet)
    return write_pages(train(found), pages, spec, options)


def planned_pages(spec: Spec, path: Path, worksheet: bool) -> dict[Path, Edition]:
    """Checks what can be checked before training, which may take minutes."""
    board_of(spec)
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError("a lab sheet's name must end in .html.", path)
    pages: dict[Path, Edition] = {path: "lab sheet"}
    if worksheet and is_classifier(spec):
        raise InputError("a data set has no table or trace for students to fill in. Leave out --worksheet.")
    if worksheet:
        pages = {path: "worksheet", path.with_stem(f"{path.stem}-answers"): "answer key"}
    for page in pages:
        if page.exists() and (content := read_bytes(page)) and GENERATOR_MARK.encode() not in content:
            raise InputError(
                "exists and is not a lab sheet, so it was left as it is. Give -o another name.", page
            )
    return pages


def write_pages(
    trained: Trained, pages: dict[Path, Edition], source: SpecSource, options: Mapping[str, object]
) -> list[Path]:
    """`source` and `options` are as the user gave them, for the commands that students are to type."""
    spec, model = trained.spec, trained.checked_model()
    if spec.is_starter:
        source = "starter"  # flash never falls back to it
    arguments = arguments_text(source if isinstance(source, str | PathLike | None) else "SPEC", options)
    with TemporaryDirectory() as folder:  # the user's own build folder may hold something else
        build = build_firmware(model, board_of(spec), Path(folder, "build"), spec.engine, spec.signals)
        table = None if model.is_classifier else trained.table
        subject = Subject(
            _title(trained), build, arguments, table, trained.runs, trained.descent, trained.classifier
        )
        texts = {path: lab_page(subject, edition) for path, edition in pages.items()}
    for path, text in texts.items():
        write_whole(path, text)
    return list(texts)


def _title(trained: Trained) -> str:
    """A built-in's name, a table file's, or short equations. Failing those, the outputs."""
    name, model = trained.spec.name, trained.model
    if "=" not in name:
        name = Path(name).stem
    if name in ("nnembed", "model", "the table", "the model", "the data set") or len(name) > 60:
        return model.label or ", ".join(model.outputs)
    return name.removeprefix("the ")
