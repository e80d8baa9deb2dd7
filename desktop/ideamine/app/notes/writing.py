"""Operations that write a note or a journal entry, and take that back."""

import json
from contextlib import suppress
from dataclasses import dataclass

from filelock import FileLock

from ideamine.app import indexing
from ideamine.app.context import App
from ideamine.app.notes.reading import is_ignored, read_text
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.clock import local_day, local_time
from ideamine.base.errors import Conflict, InvalidInput, StorageFailure
from ideamine.base.inert_markdown import inert
from ideamine.base.secrets import masked
from ideamine.notes import trash
from ideamine.notes.folder import file_name

# Most commands load this module to find their operation, and parse no note. So the modules that
# need yaml or the Markdown parser are imported in the functions that use them.

# How many of its first words name a note that has no title.
_TITLE_WORDS = 10


@dataclass(frozen=True, kw_only=True)
class SavedNote(Reply):
    path: str
    added: str = ""
    """The text that was written. Empty if it was there already."""


@operation()
def add_note(
    app: App, caller: Caller, *, text: str, folder: str | None = None, title: str | None = None
) -> SavedNote:
    """Write a note, in Inbox unless `folder` is given. With no title, its first words name it."""
    from ideamine.notes import front_matter, parsing, visible_text  # Slow to load; see above.

    text = _clean_text(text, caller)
    title = " ".join(masked(title or "").split())
    properties, body = front_matter.split(text)

    own_titles = properties.values("title")
    if title:
        name = title
    elif own_titles:
        name = own_titles[0]
    else:
        first_line = visible_text.visible(body).strip().partition("\n")[0].lstrip("#>-* ")
        name = " ".join(parsing.plain_text(first_line).split()[:_TITLE_WORDS])

    # Below a header of ours, front matter that does not parse would no longer say private.
    if not properties.raw and not front_matter.is_marked_private(text):
        header = [f"date: {local_day(app.clock())}"]
        if title and file_name(title) != title:  # The file's name cannot hold all of it.
            header.append(f"title: {json.dumps(title, ensure_ascii=False)}")
        text = "\n".join(["---", *header, "---", text])

    indexing.require_vault(app)
    vault = app.notes.folder()
    folder = (folder or "").strip() or "Inbox"
    try:
        existing = set(vault.locate(folder).glob("*.md"))
    except InvalidInput as error:
        raise InvalidInput(str(error), field="folder") from None
    path = vault.create(folder, name, f"{text}\n")
    return _index_saved_note(app, path, "" if vault.locate(path) in existing else f"{text}\n")


@operation()
def journal(app: App, caller: Caller, *, text: str, heading: str | None = None) -> SavedNote:
    """Add to today's page of the journal."""
    day, time = local_time(app.clock()).split()
    path = f"Journal/{day}.md"
    folder = app.notes.folder()
    heading = " ".join([time, *masked(heading or "").split()])
    entry = f"## {heading}\n\n{_clean_text(text, caller)}\n"
    indexing.require_vault(app)
    existing = read_text(app, path) if folder.locate(path).exists() else ""
    if existing.endswith(entry):  # A request may come twice.
        return SavedNote(path=path, message=f"That is already the last entry of {path}")
    if existing:
        entry = f"\n{entry}"
    with FileLock(app.home.work_folder() / "journal.lock"):
        folder.append(path, entry)
    return _index_saved_note(app, path, entry)


@operation(internal=True)
def take_back_note(app: App, caller: Caller, *, path: str, added: str) -> Reply:
    """Remove the text that was just `added` to a note. A note with no other goes to the trash."""
    folder = app.notes.folder()
    text = read_text(app, path)
    if not (added and text.endswith(added)):
        raise Conflict(f"{path} has been edited since, so it stays as it is.")
    if text == added:
        file = folder.locate(path)
        trash.discard(folder, file.stem, [file])
    else:
        folder.rewrite(path, text.removesuffix(added))
    indexing.refresh_notes(app, [path])
    return Reply(message=f"Took back what was written to {path}")


def _clean_text(text: str, caller: Caller) -> str:
    """Returns a note's text as it is to be stored. Raises InvalidInput if it is empty."""
    text = text.replace("\r\n", "\n").replace("\0", "").strip()
    if not text:
        raise InvalidInput("Give the text of the note.", field="text")
    if caller.source == "mcp":  # What a model writes must not load or run anything in an editor.
        return inert(text)
    return text


def _index_saved_note(app: App, path: str, added: str) -> SavedNote:
    """Indexes a note that has just been written, and returns the reply for it."""
    message = f"Saved {path}"
    with suppress(StorageFailure):  # The note is saved, even if the index fails.
        indexing.refresh_notes(app, [path])
        if is_ignored(app, path):
            message += "\nObsidian's excluded files cover it, so no search finds it."
    return SavedNote(path=path, added=added, message=message)
