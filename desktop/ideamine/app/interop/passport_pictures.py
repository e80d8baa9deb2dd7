"""The section of a passport that holds the pictures of its ideas."""

import base64
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from ideamine.app.context import App
from ideamine.base.errors import InvalidInput, NotFound
from ideamine.ideas import pictures
from ideamine.ideas.model import Idea

SECTION = "pictures"
# A passport is parsed as a stream, which is slow on a string that is longer than its buffer.
_PIECE_BYTES = 384 * 1024


def exported(app: App, ideas: Iterable[Idea]) -> Iterator[dict[str, Any]]:
    """Yields each picture of these ideas that is on this machine, as pieces of base64."""
    for id in sorted({picture.id for idea in ideas for picture in idea.attachments}):
        with suppress(NotFound):
            data, _ = app.pictures.read(id)
            pieces = (data[at : at + _PIECE_BYTES] for at in range(0, len(data), _PIECE_BYTES))
            yield {"id": id, "base64": [base64.b64encode(piece).decode() for piece in pieces]}


def restore(app: App, items: Iterable[Any]) -> tuple[int, int]:
    """Keeps the pictures that ideas here lack. Returns how many are new, and how many damaged."""
    # So that the picture of an idea that was purged here does not come back.
    with app.archive.read() as db:
        wanted = pictures.in_use(db) - app.pictures.ids()
    if not wanted:
        return 0, 0
    added = damaged = 0
    for item in items:
        try:
            if item["id"] in wanted:
                app.pictures.add_copy(item["id"], b"".join(map(base64.b64decode, item["base64"])))
                added += 1
        except (KeyError, TypeError, ValueError, InvalidInput):
            damaged += 1
    return added, damaged
