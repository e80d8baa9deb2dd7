"""Keeping and changing a statement; a chat's focus and a project's memory."""

import os
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from ideamine.app import indexing, privacy, retrieval
from ideamine.app.context import App
from ideamine.app.memory import entry_store, project_notes
from ideamine.app.memory.entry_store import Stated
from ideamine.app.operation import Reply, operation
from ideamine.app.projects import NOTES_FOLDER, note_in_repository, note_path, project_names
from ideamine.base import clashes
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, InvalidInput
from ideamine.base.files import delete_file, replacing
from ideamine.base.projects import can_be_built_in, project_name
from ideamine.base.secrets import masked
from ideamine.base.text import clip
from ideamine.memory import briefing, entries, project_note, replacements, wording
from ideamine.memory.entries import Entry, Kind
from ideamine.memory.replacements import Replacement
from ideamine.notes.access import Audience, audience_of

Statement = Annotated[str, Field(max_length=10_000)]
_FIXES = ("progress", "outcome", "learning", "gotcha")
_MOST_LISTED = 40
_REJECTIONS_TO_STEP_BACK = 3


@dataclass(frozen=True, kw_only=True)
class SavedEntry(Reply):
    entry: Entry
    replaced: list[Entry]
    warnings: list[str]


@operation()
def remember(
    app: App,
    caller: Caller,
    *,
    text: Statement,
    kind: Kind = "decision",
    why: Statement = "",
    everywhere: bool = False,
    replaces: str | None = None,
) -> SavedEntry:
    """Keep one statement. In a chat, its goal, blockers and the like are that chat's own."""
    if privacy.is_excluded(app, caller.folder) and not everywhere:
        raise Conflict("Memory is kept out of this project. `ideamine memory include` ends that.")
    if caller.folder:
        app.project_at(caller.folder)  # So that it is known again after a move.
    new = entry_store.draft(app, caller, kind, text, why, for_all=everywhere)
    if kind in entries.OF_A_CHAT and caller.session and not everywhere:
        new = replace(new, session=caller.session)
    elif kind in entries.OF_A_CHAT and kind not in project_note.HEADINGS:
        new = replace(new, kind="problem" if kind == "blocker" else "learning")
    elif kind == "rule" and caller.source == "mcp":
        new = replace(new, state="proposed")  # It may have read this in a file or on the web.
    warnings = _bearing_on(app, caller, new)
    stated = entry_store.state(app, new, replaces=replaces)
    entry, now = stated.entry, app.clock()
    lines = [f"{'Known already' if stated.is_repeat else 'Kept'}: {wording.entry_row(entry, now)}"]
    nameable = privacy.allowed_entries(app, audience_of(caller), stated.replaced)
    lines += map(wording.replacing, nameable)
    if caller.source == "mcp":
        entry_store.tell_the_user_later(app, [stated])
    lines += filter(None, [project_notes.reconcile(app, None if entry.session else entry.project)])
    if entry.state == "proposed":
        lines.append(f"It holds once the user types `/ideas-rules accept {entry.id}`.")
    return SavedEntry(
        entry=entry,
        replaced=list(stated.replaced),
        warnings=warnings,
        message="\n".join([*lines, *(f"! {w}" for w in warnings)]),
    )


def _bearing_on(app: App, caller: Caller, new: Entry) -> list[str]:
    now, is_stuck = app.clock(), new.kind in ("blocker", "problem")
    if new.kind in ("rule", "gotcha", *entries.OF_CLAUDE):
        return []
    # A chat that logs a blocker has not asked for notes, so it gets only those that are shared.
    audience = Audience.USER if audience_of(caller) is Audience.USER else Audience.CUE
    most = 2 if is_stuck else 0
    found = retrieval.answer(app, caller, new.text, how_many=most, episodes=most, audience=audience)
    lines = [line.text for line in briefing.warnings(found.entries, now)]
    if is_stuck:
        fixes = [n.entry for n in found.entries if n.entry.kind in _FIXES and n.confidence >= 1]
        lines += [briefing.line_of(entry, now).text for entry in fixes if entry.kind != "gotcha"][
            :2
        ]
        lines += [
            f"Before, {wording.origin(h.memory, now, h.at)}: {clip(h.text, 400)}"
            for h in found.episodes
            if h.confidence >= 1
        ]
        notes = (n for n in found.notes if not (n.weak or n.path.startswith(NOTES_FOLDER)))
        lines += [f"Note {note.path}: {clip(note.snippet, 300)}" for note in notes]
    if new.kind == "rejected" and new.session:
        with app.archive.read() as db:
            rejected = 1 + sum(each.kind == "rejected" for each in entries.of_chat(db, new.session))
        if rejected >= _REJECTIONS_TO_STEP_BACK:
            lines.append(
                f"That is {rejected} rejected approaches. Step back, and check the assumptions."
            )
    return lines


@dataclass(frozen=True, kw_only=True)
class Entries(Reply):
    entries: list[Entry]


@dataclass(frozen=True, kw_only=True)
class Focus(Entries):
    replaced: list[Replacement]


@operation()
def focus(
    app: App, caller: Caller, *, checkpoint: bool = False, project: str | None = None
) -> Focus:
    """This chat's focus, the project's memory, and what holds for all. A `checkpoint` promotes."""
    if caller.folder:
        app.project_at(caller.folder)
    project, now = project or caller.project, app.clock()
    project_notes.follow_edits(app, project)
    with app.archive.read() as db:
        chats = [caller.session] if caller.session else entries.chats_with_focus(db, project)
    if checkpoint:
        promoted = [each for session in chats for each in entry_store.checkpoint(app, session)]
        lines = [f"{len(promoted):,} went to the project's memory."]
        for each in promoted:
            lines += [wording.entry_row(each.entry, now), *map(wording.replacing, each.replaced)]
        entry_store.tell_the_user_later(app, promoted if caller.source == "mcp" else ())
        return Focus(entries=[e.entry for e in promoted], replaced=[], message="\n".join(lines))
    with app.archive.read() as db:
        found = [entry for session in chats for entry in entries.of_chat(db, session)]
        found += entries.holding_in(db, project, [*project_note.HEADINGS, *entries.OF_CLAUDE])
        replaced = replacements.in_place(db, project, chats)
    audience = audience_of(caller)
    found = privacy.allowed_entries(app, audience, found)
    replaced = privacy.allowed_replacements(app, audience, replaced)
    sections = {
        "": [wording.entry_row(entry, now) for entry in found],
        "Replaced (`ideamine focus --restore ID`):": [
            wording.replacement_row(each, now) for each in replaced
        ],
    }
    blocks = (
        wording.section(heading, rows, _MOST_LISTED, "ideamine focus --json")
        for heading, rows in sections.items()
    )
    message = "\n\n".join(filter(None, blocks)) or "Nothing is logged here yet."
    return Focus(entries=found, replaced=replaced, message=message)


@dataclass(frozen=True, kw_only=True)
class Edited(Entries):
    replaced: list[Entry]


@operation()
def edit_entry(
    app: App,
    caller: Caller,
    *,
    id: str,
    text: Statement | None = None,
    retracted: bool | None = None,
    reinforce: bool = False,
    everywhere: bool = False,
    base: dict[str, str] | None = None,
) -> Edited:
    """Reword an entry, retract it or let it hold again, or count it as confirmed once more.

    `base` has the `text` that the edit started from. If that has changed since, nothing is saved.
    """
    if base:
        project_notes.follow_edits(app)  # It may have been reworded in its project's note.
    entry = entry_store.by_id(app, id)
    if not privacy.allowed_entries(app, audience_of(caller), [entry]):
        raise Conflict("That entry is private or excluded. Only the user can change it.")
    if text is not None:
        clashes.check(
            entry.id, base=base or {}, current={"text": entry.line}, wanted={"text": text}
        )
    if entry.kind == "rule" and caller.source == "mcp" and (text or everywhere or not retracted):
        raise Conflict("Only the user can change a rule. You may retract one if they ask.")
    if text is not None:
        words, detail = project_note.split(masked(text))
        if not words:
            raise InvalidInput("Give its text, or retract it.")
        entry = replace(entry, text=words, detail=detail)
    entry = replace(
        entry,
        state="retracted" if retracted else entry.state,
        times=entry.times + reinforce,
        project=None if everywhere else entry.project,
        updated=app.clock(),
    )
    entry_store.store(app, entry)
    stated = entry_store.let_hold(app, entry) if retracted is False else Stated(entry, False)
    lines = [wording.entry_row(stated.entry, app.clock()), *map(wording.replacing, stated.replaced)]
    return Edited(entries=[stated.entry], replaced=list(stated.replaced), message="\n".join(lines))


@dataclass(frozen=True)
class ProjectMemory:
    folder: str
    name: str
    entries: int
    note: str


@dataclass(frozen=True, kw_only=True)
class Projects(Reply):
    projects: list[ProjectMemory]


@operation()
def projects(app: App, caller: Caller) -> Projects:
    """The projects that have a memory, each with its note."""
    project_notes.follow_edits(app)
    with app.archive.read() as db:
        sizes = entries.project_sizes(db)
    names = project_names(app)
    found = [
        ProjectMemory(folder, names.get(folder) or project_name(folder), size, str(note))
        for folder, size in reversed(sizes.items())
        if (note := note_path(app, folder))
    ]
    lines = [f"{each.name:<24} {each.entries:>4}  {each.note}" for each in found]
    return Projects(projects=found, message="\n".join(lines) or "No project has a memory yet.")


@operation()
def init(app: App, caller: Caller) -> Reply:
    """Keep this project's note in its repository from now on, to track in git and share."""
    project = caller.project
    if not (os.path.isdir(project) and can_be_built_in(project)):
        raise InvalidInput("Run this in a project's folder.")
    project_notes.reconcile(app, project)
    former, shared = note_path(app, project), note_in_repository(project)
    if former != shared:
        if os.path.lexists(shared) or shared.parent.is_symlink():
            raise Conflict(f"{shared} is a link or a folder. Move it away first.")
        indexing.require_vault(app)  # Or the user's own lines would stay behind on its drive.
        empty = project_note.empty(project_name(project)).encode()
        shared.parent.mkdir(exist_ok=True)
        with replacing(shared) as draft:
            delete_file(draft)  # It is made anew, with the permissions that the user's files get.
            draft.write_bytes(former.read_bytes() if former.exists() else empty)
        delete_file(former)
        project_notes.reconcile(app, project)
    return Reply(
        message=f"This project's memory is in {shared}. Commit it to share it; rules stay yours."
    )
