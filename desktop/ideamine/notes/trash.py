"""Moves files to the vault's `.trash` folder, which is Obsidian's too. Nothing is deleted."""

from collections.abc import Iterable
from pathlib import Path

from ideamine.base.disk import make_folder
from ideamine.base.files import move_file
from ideamine.notes.folder import Folder, file_name, numbered

FOLDER = ".trash"


def discard(folder: Folder, name: str, files: Iterable[Path]) -> str:
    """Moves files that belong together into a new folder of the trash, and returns its name."""
    free = next(stem for stem in numbered(file_name(name)) if not _place(folder, stem).exists())
    make_folder(_place(folder, free))
    for file in files:
        move_file(file, _place(folder, free) / file.name)
    return free


def files(folder: Folder, name: str) -> list[Path]:
    """Returns the files that were discarded under this name."""
    return sorted(_place(folder, name).glob("*"))


def _place(folder: Folder, name: str) -> Path:
    return folder.root / FOLDER / file_name(name)
