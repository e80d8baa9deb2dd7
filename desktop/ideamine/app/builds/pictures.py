"""Copies an idea's pictures to where the model of its unattended build can read them."""

from pathlib import Path

from ideamine.app.builds.workspace import Workspace
from ideamine.app.sync import picture_transfer
from ideamine.base.files import write_file
from ideamine.builds.repository import folders

# How long a build waits for a picture that is still on the hub.
_FETCH_SECONDS = 60
# Enough of an id to tell one idea's pictures apart. Windows limits the length of a path.
_NAME_LENGTH = 12


def path_of_copy(work: Workspace, id: str) -> Path | None:
    """Returns where the model will find a picture, or None if it is not on this machine."""
    file = work.app.pictures.path(id)
    if not file:
        return None
    return work.files.pictures.resolve() / f"{id[:_NAME_LENGTH]}{file.suffix}"


def copy_in(work: Workspace) -> list[str]:
    """Replaces the build's copies. Returns the names of the pictures that it cannot have."""
    attached = work.idea.attachments
    if not all(work.app.pictures.path(picture.id) for picture in attached):
        picture_transfer.run(work.app, seconds=_FETCH_SECONDS)
    folders.remove_tree(work.files.pictures)
    work.files.pictures.mkdir()
    missing = []
    for picture in attached:
        source = work.app.pictures.for_a_model(picture.id)
        copy = path_of_copy(work, picture.id)
        if source and copy:
            write_file(copy, source.read_bytes(), durable=False)
        else:
            missing.append(picture.name)
    return missing
