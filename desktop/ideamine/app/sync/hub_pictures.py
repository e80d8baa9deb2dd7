"""The operations by which machines exchange the files of pictures with their hub."""

import base64
from dataclasses import dataclass
from typing import Annotated

from pydantic import Base64Bytes, Field

from ideamine.app.context import App
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.errors import NotFound
from ideamine.ideas import pictures
from ideamine.sync.picture_parts import PART_BYTES, IncomingPictures

_Bytes = Annotated[int, Field(ge=0)]


@dataclass(frozen=True, kw_only=True)
class MissingPictures(Reply):
    missing: dict[str, int]
    """By id, how many of a picture's bytes have arrived."""


@operation(scope="hub")
def missing_pictures(app: App, caller: Caller) -> MissingPictures:
    """List the pictures that this hub's ideas have, and whose files it lacks."""
    with app.archive.read() as db:
        ids = pictures.in_use(db) - app.pictures.ids()
    incoming = IncomingPictures(app.home)
    missing = {id: incoming.received(id) for id in sorted(ids)}
    return MissingPictures(missing=missing)


@dataclass(frozen=True, kw_only=True)
class StoredPart(Reply):
    received: int
    """The offset of the next part, or the picture's size once it is whole."""


@operation(scope="hub")
def put_picture_part(
    app: App, caller: Caller, *, id: str, size: _Bytes, offset: _Bytes, data: Base64Bytes
) -> StoredPart:
    """Store a part of a missing picture of `size` bytes."""
    return StoredPart(received=store_part(app, id, size, offset, data))


@dataclass(frozen=True, kw_only=True)
class PicturePart(Reply):
    data: str
    """As base64."""
    size: int
    """That of the whole picture."""


@operation(scope="hub", uses_archive=False)
def picture_part(app: App, caller: Caller, *, id: str, offset: _Bytes = 0) -> PicturePart:
    """Read the part of a picture that starts at `offset`."""
    data, _ = app.pictures.read(id)
    part = data[offset : offset + PART_BYTES]
    return PicturePart(data=base64.b64encode(part).decode(), size=len(data))


def store_part(app: App, id: str, size: int, offset: int, data: bytes) -> int:
    """Stores a part, and returns the next offset. Raises NotFound if no idea has the picture."""
    _require_in_use(app, id)
    received = IncomingPictures(app.home).add(id, size, offset, data)
    try:
        _require_in_use(app, id)
    except NotFound:  # It was purged meanwhile, and the scrub may be over.
        app.pictures.delete(id)
        raise
    return received


def _require_in_use(app: App, id: str) -> None:
    with app.archive.read() as db:
        if not pictures.is_in_use(db, id):
            raise NotFound("No idea has that picture.")
