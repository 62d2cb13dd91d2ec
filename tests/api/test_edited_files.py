"""No command replaces a file that someone has edited, or one of another kind."""

import json
import os
from pathlib import Path

import pytest
from PIL import Image

import nnembed as api
from support.system import nnembed

WRITERS = {
    "model.json": ["train", "-o"],
    "page.html": ["lab", "--board", "uno", "-o"],
    "plot.svg": ["train", "--picture", "network", "--plot"],
    "plot.png": ["train", "--picture", "network", "--plot"],
}


def write(name, spec, target=None):
    command, *options = WRITERS[name]
    return nnembed(command, spec, *options, target or name)


@pytest.mark.parametrize("name", WRITERS)
def test_a_command_replaces_its_own_file_until_someone_edits_it(name):
    path = Path(name)
    assert write(name, "and").exit_code == 0
    first = path.read_bytes()
    if name != "plot.png":
        path.write_bytes(first.replace(b"\n", b"\r\n"))  # as git checks it out on Windows
    assert write(name, "or").exit_code == 0
    assert path.read_bytes() != first

    path.write_bytes(edited := path.read_bytes() + b" ")
    result = write(name, "nand")
    assert (result.exit_code, path.read_bytes()) == (2, edited)
    assert f"{name}: has been edited" in result.stderr


def test_a_stamped_png_is_still_a_png():
    write("plot.png", "xor")
    with Image.open("plot.png") as picture:
        assert picture.info["Software"].startswith("nnembed plot")
        picture.verify()  # checks every chunk's CRC


def test_a_model_with_a_changed_weight_still_opens_and_is_kept():
    write("model.json", "and")
    edited = Path("model.json").read_text().replace('"bias": -2', '"bias": -1')
    Path("model.json").write_text(edited)
    assert api.read("model.json").model.table().values.ravel().tolist() == [False, True, True, True]
    with pytest.raises(api.InputError, match="has been edited"):
        api.train("xor").save("model.json")
    assert Path("model.json").read_text() == edited


@pytest.mark.parametrize("suffix", [".json", ".html"])
def test_reports_models_and_lab_sheets_never_take_each_others_place(suffix):
    (name,) = (name for name in WRITERS if name.endswith(suffix))
    check = ["verify", "xor", "--board", "uno", "--sim", "--report"]
    assert nnembed(*check, f"class{suffix}").exit_code == write(name, "xor").exit_code == 0
    before = [Path(each).read_bytes() for each in (name, f"class{suffix}")]
    assert write(name, "and", f"class{suffix}").exit_code == 2
    assert nnembed(*check, name, "--new-report").exit_code == 2
    assert [Path(each).read_bytes() for each in (name, f"class{suffix}")] == before


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_from_elsewhere_is_kept(name):
    Path(name).write_bytes(b"a week's work")
    assert (write(name, "and").exit_code, Path(name).read_bytes()) == (2, b"a week's work")


@pytest.mark.skipif(os.name != "posix", reason="needs links and named pipes")
def test_a_link_stays_a_link_and_a_device_is_not_replaced():
    write("model.json", "and")
    Path("model.json").chmod(0o600)
    Path("link.json").symlink_to("model.json")
    assert write("model.json", "not", "link.json").exit_code == 0
    assert json.loads(Path("model.json").read_text())["inputs"] == ["a"]
    assert (Path("link.json").is_symlink(), Path("model.json").stat().st_mode & 0o777) == (True, 0o600)
    os.mkfifo("pipe")
    assert (write("model.json", "and", "pipe").exit_code, Path("pipe").is_fifo()) == (2, True)


@pytest.mark.parametrize("name", ["src/gates.c", "model.json", "manifest.json"])
def test_an_edit_in_the_build_folder_survives_and_the_result_says_what_ran(name):
    path = api.build("xor", board="uno").folder / name
    path.write_bytes(edited := path.read_bytes() + b"\n")
    for spec in ("xor", "and"):
        result = nnembed("verify", spec, "--board", "uno", "--sim")
        assert result.exit_code == 0
        assert "is nnembed's own code" in result.stdout
        assert f"{path}: has been edited" in result.stdout
        assert nnembed("build", spec, "--board", "uno").exit_code == 2
    assert path.read_bytes() == edited
    path.unlink()
    assert nnembed("build", "xor", "--board", "uno").exit_code == 0


def test_a_changed_image_is_set_aside_and_built_again():
    built = api.build("xor", board="uno")
    built.image.write_bytes(b":00000001FF\n")
    again = api.build("xor", board="uno")
    (kept,) = built.folder.glob("changed-*.hex")
    assert (again.image.read_bytes(), kept.read_bytes()) == (built.image_bytes, b":00000001FF\n")
    assert kept.name in again.notes[0]
