from pathlib import Path


def snapshot(folder):
    """Every file below the folder, hidden ones too."""
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
