"""The operation `add_picture`, and how other operations take pictures as arguments."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from pydantic import Base64Bytes, ConfigDict, with_config

from ideamine.app.arguments import caller_path
from ideamine.app.context import App
from ideamine.app.ideas import pastes
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.errors import Forbidden, InvalidInput
from ideamine.ideas import pictures
from ideamine.ideas.model import Picture, each_once, is_picture_id, picture_name

_NO_REMOTE_FILES = "Another device cannot name a file here. Upload it with add_picture."


@with_config(ConfigDict(extra="ignore"))
@dataclass(frozen=True)
class Upload:
    """A picture that `add_picture` has taken. The other keys of its record may be left in."""

    id: str
    name: str = ""


PictureArgument = Upload | str
"""An upload, its id alone, or the path of a file on this machine."""


@dataclass(frozen=True, kw_only=True)
class AddedPicture(Reply):
    picture: Picture


@operation(scope="hub", uses_archive=False)
def add_picture(app: App, caller: Caller, *, data: Base64Bytes, name: str = "") -> AddedPicture:
    """Upload an image as base64, to give its record to `add` or `update` within 30 days."""
    picture = app.pictures.add(data, picture_name(name))
    return AddedPicture(picture=picture, message=f"Uploaded {picture.name}.")


def take(app: App, caller: Caller, given: Sequence[PictureArgument]) -> list[Picture]:
    """Returns the pictures that a request gives, each once, and keeps those that are files.

    It needs no archive. Raises InvalidInput for one that is missing, too large or no image.
    """
    pictures.check_count(len(given))
    return each_once(_take_one(app, caller, argument) for argument in given)


def take_pasted(app: App, caller: Caller, files: Sequence[str]) -> list[pastes.PastedImage]:
    """Keeps what it can of the images that were pasted into a chat on this machine."""
    if caller.is_remote and files:
        raise Forbidden(_NO_REMOTE_FILES)
    return pastes.keep(app, files)


def title_for(picture: Picture) -> str:
    """Returns the words for an idea that is only a picture: its name, with nothing like a #tag."""
    words = re.sub(r"[_#@＃＠\s]+", " ", PurePosixPath(picture.name).stem)
    return words.strip(" -*+") or "Picture"


def _take_one(app: App, caller: Caller, given: PictureArgument) -> Picture:
    if isinstance(given, str) and is_picture_id(given):
        given = Upload(given)
    if isinstance(given, Upload):
        name = picture_name(given.name)
        file = app.pictures.path(given.id)
        if not file:
            raise InvalidInput(f"The upload of {name} is no longer here. Attach it again.")
    elif caller.is_remote:
        raise Forbidden(_NO_REMOTE_FILES)
    else:
        file = caller_path(given, caller)
        name = picture_name(file.name)
    return app.pictures.add_file(file, name)
