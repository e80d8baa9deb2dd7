"""The operation that reads a note."""

import math
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from ideamine.app import privacy, retrieval
from ideamine.app.arguments import Limit
from ideamine.app.context import App
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.errors import InvalidInput, StorageFailure
from ideamine.base.secrets import masked
from ideamine.notes import catalog, edges
from ideamine.notes.access import Audience, audience_of
from ideamine.notes.folder import Unreadable
from ideamine.notes.search import WITHHELD_NOTE
from ideamine.notes.tree import Node

# Most commands load this module to find their operation, and parse no note. So the modules that
# need yaml or the Markdown parser are imported in the functions that use them.

# A note is read in parts of this size, since five megabytes would flood a model's context.
_PART_CHARACTERS = 20_000


@dataclass(frozen=True, kw_only=True)
class NoteContent(Reply):
    path: str
    title: str
    date: str
    text: str
    superseded_by: str | None
    tree: list[Node | str] = field(default_factory=list)
    properties: list[Node] = field(default_factory=list)


@operation()
def read_note(
    app: App, caller: Caller, *, note: str, part: Limit = 0, formatted: bool = False
) -> NoteContent:
    """A note by its path or name. The message has all of it, or a `part` of 20,000 characters."""
    audience = audience_of(caller)
    path = _find_note(app, note, audience)
    text = read_text(app, path)
    with app.recall_index.read() as db:
        entry = catalog.entries(db, [path]).get(path)
        successor = edges.successors(db, [path]).get(path)
    if successor and not privacy.note_access(app, audience).allows(successor):
        successor = WITHHELD_NOTE
    if audience is not Audience.USER:
        # Before it is cut into parts, since half of a key cannot be recognised.
        text = masked(_without_hidden_text(text))

    if formatted:
        # A page shows it, which does not count as a recall.
        properties, tree = _parse_for_a_page(app, path, text, audience)
        message = ""
    else:
        retrieval.strengthen(app, caller, [path])
        properties, tree = [], []
        message = _format_note(text, part, successor)
    return NoteContent(
        path=path,
        title=entry.title if entry else PurePosixPath(path).stem,
        date=entry.day if entry else "",
        text=text,
        superseded_by=successor,
        tree=tree,
        properties=properties,
        message=message,
    )


def _find_note(app: App, name: str, audience: Audience) -> str:
    """Returns a note's path. Only the user can name one that Obsidian's filters hide."""
    if audience is Audience.USER:
        with suppress(StorageFailure):  # The look-up below rebuilds a damaged index.
            path = _find_ignored_note(app, name)
            if path:
                return path
    return retrieval.resolve_note(app, name, audience, by_description=False)


def _find_ignored_note(app: App, name: str) -> str | None:
    """Returns the path of a note that is not indexed, because Obsidian's filters hide it."""
    name = name.removeprefix(f"{app.notes.folder().root.as_posix()}/")
    for path in (name, f"{name}.md"):
        if app.notes.folder().signature(path) and is_ignored(app, path):
            return path
    return None


def is_ignored(app: App, path: str) -> bool:
    """Returns whether Obsidian's excluded files cover a path."""
    with app.recall_index.read() as db:
        state = catalog.state(db)
    filters, _ = catalog.current_filters(app.notes.folder(), state)
    return filters.hides(path)


def read_text(app: App, path: str) -> str:
    """Returns a note's text. The error names the note, or a vault that is away."""
    app.notes.folder().require()
    try:
        return app.notes.folder().read(path)
    except Unreadable as cause:
        raise InvalidInput(f"{path} {cause}.") from None


def _without_hidden_text(text: str) -> str:
    """Returns a note with its front matter, but without the comments in its body."""
    from ideamine.notes import (
        front_matter,
        visible_text,  # Slow to load; see above.
    )

    _, body = front_matter.split(text)
    return text.removesuffix(body) + visible_text.visible(body)


def _parse_for_a_page(
    app: App, path: str, text: str, audience: Audience
) -> tuple[list[Node], list[Node | str]]:
    """Returns a note's properties and its body as trees, with their links resolved."""
    # Slow to load; see above.
    from ideamine.notes import front_matter, link_targets, reader, visible_text

    _, body = front_matter.split(text)
    allows = privacy.note_access(app, audience).allows
    with app.recall_index.read() as db:
        targets = link_targets.LinkTargets(db, app.notes.folder(), allows).of(path)
        if audience is not Audience.USER:  # An embedded note would not be masked.
            targets = reader.Targets(targets.note)
        properties = reader.property_nodes(text, targets)
        if len(body) > link_targets.MAX_FORMATTED_CHARACTERS:
            return properties, [Node("pre", [visible_text.without_comments(body)])]
        return properties, reader.note_tree(body, targets)


def _format_note(text: str, part: int, successor: str | None) -> str:
    """Returns the message for a whole note, or for one part of it. Parts count from 1."""
    parts = math.ceil(len(text) / _PART_CHARACTERS)
    if part:
        text = text[(part - 1) * _PART_CHARACTERS : part * _PART_CHARACTERS]
    text = text.rstrip("\n")
    lines = []
    if successor:
        lines.append(f"[Superseded by {successor}]")
    if text:
        lines.append(text)
    if part and parts > 1:
        lines.append(f"[Part {part} of {parts}]")
    return "\n".join(lines)
