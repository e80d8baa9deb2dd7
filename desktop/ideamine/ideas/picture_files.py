"""The folder with the pictures of ideas, in which a file is named by the SHA-256 of its content.

They are not in the archive, since every daily backup would copy them and every purge would rewrite
them. As files, they can also be kept while the archive is unavailable, and be opened by a model.
"""

import hashlib
import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ideamine.base.disk import flush_folders
from ideamine.base.errors import InvalidInput, NotFound
from ideamine.base.files import delete_file, retry_if_in_use, write_file
from ideamine.base.home import Home
from ideamine.base.limits import IMAGE_BYTES
from ideamine.ideas.model import Picture, is_picture_id

SUFFIXES = {"image/png": ".png", "image/jpeg": ".jpg", "image/gif": ".gif", "image/webp": ".webp"}
_PARTIAL_SUFFIX = ".part"
THUMBNAIL_TYPE = "image/webp"
# In pixels: sharp on a card and on a ticket, also on a screen of twice the density.
_THUMBNAIL_SIDE = 640
# An uncompressed screenshot of a 5K screen, which is much smaller once it is a PNG.
_MAX_BYTES_TO_READ = 3 * IMAGE_BYTES


class PictureFiles:
    """The pictures of one home. No file is ever changed, so any process may add or read one."""

    def __init__(self, home: Home) -> None:
        self.folder = home.pictures
        # Only the top of the folder is backed up. All below can be made or fetched again.
        self._thumbnails = home.pictures / "thumbnails"
        self._upright = home.pictures / "upright"
        self._incoming = home.pictures / "incoming"

    def path(self, id: str) -> Path | None:
        """Returns the file of a picture, or None if it is not on this machine."""
        if not is_picture_id(id):
            return None
        files = (self.folder / f"{id}{suffix}" for suffix in SUFFIXES.values())
        return next(filter(Path.is_file, files), None)

    def ids(self) -> set[str]:
        """Returns the ids of all pictures that are here."""
        return _ids_in(self.folder, SUFFIXES.values())

    def partial_file(self, id: str) -> Path:
        """Returns the file in which a picture is collected while it arrives."""
        if not is_picture_id(id):
            raise InvalidInput("That is not the id of a picture.")
        return self._incoming / f"{id}{_PARTIAL_SUFFIX}"

    def partial_ids(self) -> set[str]:
        """Returns the ids of the pictures of which only a part has arrived."""
        return _ids_in(self._incoming, [_PARTIAL_SUFFIX])

    def read(self, id: str) -> tuple[bytes, str]:
        """Returns a picture's content and media type. Raises NotFound."""
        path = self.path(id)
        if not path:
            raise NotFound("That picture is not on this machine.")
        type = next(type for type, suffix in SUFFIXES.items() if suffix == path.suffix)
        return retry_if_in_use(path.read_bytes), type

    def add(self, data: bytes, name: str) -> Picture:
        """Keeps an image. Raises InvalidInput if it is too large, damaged or no image."""
        from ideamine.base import images  # It loads PIL.

        too_large = InvalidInput(f"{name} is larger than 20 MiB. Scale it down.")
        if len(data) > _MAX_BYTES_TO_READ:
            raise too_large
        image = images.check(data, name)
        if len(image.data) > IMAGE_BYTES:
            raise too_large
        id = hashlib.sha256(image.data).hexdigest()
        path = self.folder / f"{id}{SUFFIXES[image.type]}"
        if path.is_file() and retry_if_in_use(path.read_bytes) == image.data:
            path.touch()  # If no idea uses it, its time starts anew.
            flush_folders([self.folder])  # Whoever wrote it may have been killed before that.
        else:
            write_file(path, image.data)
        return Picture(id, name, image.type, len(image.data), image.width, image.height)

    def add_file(self, file: Path, name: str | None = None) -> Picture:
        """Keeps a copy of an image file. Raises InvalidInput, also if it cannot be read."""
        try:
            if file.is_dir():
                raise InvalidInput(f"{file} is a folder. Name a picture in it.")
            if not file.is_file():
                raise InvalidInput(f"There is no file {file}. Check the path.")
            with file.open("rb") as stream:
                data = stream.read(_MAX_BYTES_TO_READ + 1)  # One more shows that it is too large.
        except OSError as error:
            raise InvalidInput(f"{file} cannot be read: {error.strerror}.") from None
        return self.add(data, name or file.name)

    def add_copy(self, id: str, data: bytes) -> None:
        """Keeps a picture from elsewhere. Raises InvalidInput unless it is the one with this id."""
        if hashlib.sha256(data).hexdigest() != id:
            raise InvalidInput("A picture was damaged on its way.")
        self.add(data, "A picture")

    def thumbnail(self, id: str) -> bytes:
        """Returns a small version of a picture, which is made on first use. Raises NotFound."""
        from ideamine.base import images  # It loads PIL.

        if self.path(id):
            with suppress(FileNotFoundError):
                return retry_if_in_use(self._thumbnail_file(id).read_bytes)
        small = images.thumbnail(self.read(id)[0], "That picture", _THUMBNAIL_SIDE)
        with suppress(OSError):  # A read-only home makes it anew each time.
            write_file(self._thumbnail_file(id), small)
            if not self.path(id):  # It was purged meanwhile.
                self.delete(id)
        return small

    def for_a_model(self, id: str) -> Path | None:
        """Returns a file that shows a picture upright and does not say where it was taken.

        It is None if the picture is not on this machine, or is damaged.
        """
        from ideamine.base import images  # It loads PIL.

        path = self.path(id)
        if not path:
            return None
        copy = self._upright / path.name
        if copy.is_file():
            return copy
        try:
            data = retry_if_in_use(path.read_bytes)
            stripped = images.without_exif(data, "That picture")
            if stripped == data:
                return path
            write_file(copy, stripped)
        except (InvalidInput, OSError):
            return None
        return copy

    def delete(self, id: str) -> None:
        """Deletes a picture, all that was made of it, and any draft that a crash has left."""
        if not is_picture_id(id):
            return
        for folder in (self.folder, self._thumbnails, self._upright, self._incoming):
            for file in list(folder.glob(f"*{id}*")):
                delete_file(file, durable=True)

    def _thumbnail_file(self, id: str) -> Path:
        return self._thumbnails / f"{id}.webp"


def _ids_in(folder: Path, suffixes: Collection[str]) -> set[str]:
    with suppress(FileNotFoundError):
        names = map(os.path.splitext, os.listdir(folder))
        return {id for id, suffix in names if suffix in suffixes and is_picture_id(id)}
    return set()
