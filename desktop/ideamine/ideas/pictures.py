"""Attaches and detaches pictures, and finds those that ideas have."""

from collections.abc import Iterable, Sequence
from sqlite3 import Connection

from ideamine.base.errors import InvalidInput, NotFound
from ideamine.base.limits import PICTURES_PER_IDEA
from ideamine.ideas import edits
from ideamine.ideas.model import ATTACHMENTS, Fields, Idea, Picture, is_picture_id, picture_name

# Enough of an id to tell the pictures of one idea apart, and more than any position has.
_MIN_ID_PREFIX = 6
# The condition is that of the index `ideas_with_pictures`.
_SELECT_IDS = """
    SELECT json_extract(record.value, '$.id') AS picture
    FROM ideas, json_each(extra, '$.attachments') AS record
    WHERE json_type(extra, '$.attachments') = 'array' AND record.type = 'object'
"""


def attach(idea: Idea, pictures: Iterable[Picture]) -> Fields:
    """Returns the field that adds pictures to an idea. Raises InvalidInput if they are too many."""
    fields = edits.with_pictures(idea, pictures)
    check_count(len(idea.with_fields(fields).attachments))
    return fields


def detach(idea: Idea, references: Sequence[str]) -> Fields:
    """Returns the field that takes pictures off an idea. Raises NotFound for one that it lacks."""
    unwanted = {picture.id for reference in references for picture in _named(idea, reference)}
    kept = [
        record
        for record in edits.picture_records(idea)
        if not (isinstance(record, dict) and str(record.get("id")) in unwanted)
    ]
    return edits.with_extra(idea, **{ATTACHMENTS: kept})


def check_count(pictures: int) -> None:
    """Raises InvalidInput if one idea cannot have this many pictures."""
    if pictures > PICTURES_PER_IDEA:
        raise InvalidInput(f"An idea can have {PICTURES_PER_IDEA} pictures. Attach fewer.")


def in_use(db: Connection) -> set[str]:
    """Returns the ids of the pictures of all ideas, removed ones included."""
    return {id for (id,) in db.execute(_SELECT_IDS) if is_picture_id(id)}


def is_in_use(db: Connection, id: str) -> bool:
    """Returns whether any idea has a picture, also a removed one."""
    query = f"{_SELECT_IDS} AND instr(extra, :id) AND picture = :id"
    return bool(db.execute(query, {"id": id}).fetchone())


def _named(idea: Idea, reference: str) -> list[Picture]:
    """Returns the pictures that a user means by a position, a name, an id or `all`."""
    pictures = idea.attachments
    if not pictures:
        raise NotFound(f"#{idea.number} has no pictures.")
    if reference.lower() == "all":
        return pictures
    name = picture_name(reference).casefold()
    stem = name.partition(".")[0]  # The file that `cat` shows is named by the id.
    matches = [
        picture
        for position, picture in enumerate(pictures, 1)
        if name in (str(position), picture.name.casefold())
        or (len(stem) >= _MIN_ID_PREFIX and picture.id.startswith(stem))
    ]
    if len(matches) == 1:
        return matches
    listed = ", ".join(f"{position} {picture.name}" for position, picture in enumerate(pictures, 1))
    if matches:
        raise InvalidInput(f"{reference!r} fits several pictures. Give its number: {listed}.")
    raise NotFound(f"#{idea.number} has no picture {reference!r}. It has: {listed}.")
