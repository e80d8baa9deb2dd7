"""Operations that rename, caption, delete and restore a design."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ideamine.app import indexing
from ideamine.app.context import App
from ideamine.app.notes.designs import Caption, find_design
from ideamine.app.operation import Reply, operation
from ideamine.base import edit_conflicts
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, InvalidInput
from ideamine.base.secrets import masked
from ideamine.notes import catalog, designs, trash
from ideamine.notes.designs import Design

# The index cuts a longer one.
_MAX_TITLE_CHARACTERS = 200


@dataclass(frozen=True, kw_only=True)
class EditedDesign(Reply):
    design: Design


@operation()
def edit_design(
    app: App,
    caller: Caller,
    *,
    note: str,
    title: str | None = None,
    caption: Caption | None = None,
    base: Mapping[str, str] | None = None,
) -> EditedDesign:
    """Change a design's title or caption. Its files keep their names, so no link breaks.

    It is refused if a field no longer has its value in `base`.
    """
    design = find_design(app, caller, note)
    wanted = {}
    if title is not None:
        wanted["title"] = " ".join(masked(title).split())
        if not 0 < len(wanted["title"]) <= _MAX_TITLE_CHARACTERS:
            problem = f"Give a title, of up to {_MAX_TITLE_CHARACTERS} characters."
            raise InvalidInput(problem, field="title")
    if caption is not None:
        wanted["caption"] = masked(caption.replace("\r\n", "\n").replace("\0", "").strip())
    if not wanted:
        raise InvalidInput("Give a new title or a new caption.")
    current = {"title": design.title, "caption": design.caption}
    edit_conflicts.check(design.title, base=base or {}, current=current, wanted=wanted)

    folder = app.notes.folder()
    text = folder.read(design.note)
    if wanted.get("title", design.title) != design.title:
        text = designs.with_title(text, wanted["title"])
    if wanted.get("caption", design.caption) != design.caption:
        text = designs.with_caption(text, wanted["caption"])
    folder.rewrite(design.note, text)
    indexing.refresh_notes(app, [design.note])
    edited = find_design(app, caller, design.note)
    return EditedDesign(design=edited, message=f"Saved “{edited.title}”")


@dataclass(frozen=True, kw_only=True)
class DeletedDesign(Reply):
    trashed: str
    """Its name in the trash, by which it is restored."""


@operation()
def delete_design(
    app: App, caller: Caller, *, note: str, version: str | None = None
) -> DeletedDesign:
    """Move a design to the vault's `.trash` folder. Its image stays if another note shows it.

    With `version`, it is refused if the design has another image by now.
    """
    design = find_design(app, caller, note)
    if version not in (None, design.version):
        raise Conflict(f"“{design.title}” has another image by now, so it was not deleted.")
    folder = app.notes.folder()
    note_file = folder.locate(design.note)
    image = Path(design.image)
    with app.recall_index.read() as db:
        users = catalog.notes_linking_to_file(db, image.name) - {design.note}
    files = [note_file]
    if image.is_file() and not users:
        files.append(image)
    trashed = trash.discard(folder, note_file.stem, files)
    indexing.refresh_notes(app)
    lines = [
        f"Moved “{design.title}” to {trash.FOLDER} in the vault.",
        f'`ideamine design restore "{trashed}"` brings it back.',
    ]
    if users:
        lines.append("Its image stays, as another note shows it.")
    return DeletedDesign(trashed=trashed, message=" ".join(lines))


@operation()
def restore_design(app: App, caller: Caller, *, trashed: str) -> Reply:
    """Bring a deleted design back, by its name in the vault's trash."""
    indexing.require_vault(app)
    note = designs.restore(app.notes.folder(), trashed)
    indexing.refresh_notes(app, [note])
    return Reply(message=f"Restored {note}")
