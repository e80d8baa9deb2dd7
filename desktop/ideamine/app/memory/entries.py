"""The operations on entries: stating and editing one, a chat's focus, and a project's memory."""

import os
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from ideamine.app import indexing, privacy, retrieval
from ideamine.app.context import App
from ideamine.app.memory import entry_store, project_notes
from ideamine.app.memory.entry_store import RecordResult
from ideamine.app.operation import Reply, operation
from ideamine.app.projects import NOTES_FOLDER, note_in_repository, note_path, project_names
from ideamine.base import edit_conflicts
from ideamine.base.caller import Caller
from ideamine.base.disk import make_folder
from ideamine.base.errors import Conflict, InvalidInput
from ideamine.base.files import delete_file, replacing
from ideamine.base.projects import can_be_built_in, project_name
from ideamine.base.secrets import masked
from ideamine.base.text import clip
from ideamine.memory import briefing, entries, project_note, replacements, wording
from ideamine.memory.entries import Entry, Kind, State
from ideamine.memory.replacements import Replacement
from ideamine.notes.access import Audience, audience_of

Statement = Annotated[str, Field(max_length=10_000)]

# The kinds of entry that may say how a blocker was solved before. Gotchas come as warnings.
_FIX_KINDS = ("progress", "outcome", "learning")
# A blocker brings up this many past fixes, and as many episodes and notes.
_MAX_HINTS = 2
# From this many rejected approaches in one chat, Claude is advised to check its assumptions.
_REJECTIONS_TO_STEP_BACK = 3
_MAX_ROWS_PER_SECTION = 40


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
        raise Conflict(
            "Memory is kept out of this project. `ideamine memory include` ends that.",
            on_page="Memory is kept out of this project. Settings → Memory can end that.",
        )
    if caller.folder:
        app.project_at(caller.folder)  # So that it is known again after a move.
    new = entry_store.draft(app, caller, kind, text, why, for_all=everywhere)
    if kind in entries.CHAT_KINDS and caller.session and not everywhere:
        new = replace(new, session=caller.session)
    elif kind in entries.CHAT_KINDS and kind not in project_note.HEADINGS:
        # With no chat to belong to, it becomes the nearest kind that a project has.
        new = replace(new, kind="problem" if kind == "blocker" else "learning")
    elif kind == "rule" and caller.source == "mcp":
        new = replace(new, state="proposed")  # Claude may have read this in a file or on the web.
    warnings = _warnings_for(app, caller, new)  # Before it is stored, or it would find itself.
    result = entry_store.record(app, new, replaces=replaces)
    entry_store.offer_undo(app, caller, result.revisions)

    entry = result.entry
    outcome = "Known already" if result.is_repeat else "Kept"
    lines = [f"{outcome}: {wording.entry_row(entry, app.clock())}"]
    visible = privacy.allowed_entries(app, audience_of(caller), result.replaced)
    lines += map(wording.replacement_notice, visible)
    if caller.source == "mcp":
        entry_store.queue_replacement_news(app, [result])
    if not entry.session:
        problem = project_notes.reconcile(app, entry.project)
        if problem:
            lines.append(problem)
    if entry.state == "proposed":
        lines.append(f"It holds once the user types `/ideas-rules accept {entry.id}`.")
    lines += [f"! {warning}" for warning in warnings]
    return SavedEntry(
        entry=entry, replaced=list(result.replaced), warnings=warnings, message="\n".join(lines)
    )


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
    """This chat's focus, the project's memory, and what applies in all projects.

    A `checkpoint` copies the focus's lessons and rejections to the project's memory instead.
    """
    if caller.folder:
        app.project_at(caller.folder)  # So that it is known again after a move.
    project = project or caller.project
    now = app.clock()
    project_notes.follow_edits(app, project)
    if caller.session:
        sessions = [caller.session]
    else:  # In a terminal, it covers all of the project's chats.
        with app.archive.read() as db:
            sessions = entries.chats_with_focus(db, project)
    if checkpoint:
        return _checkpoint(app, caller, sessions, now)

    with app.archive.read() as db:
        live = [entry for session in sessions for entry in entries.chat_focus(db, session)]
        live += entries.active_in(db, project, [*project_note.HEADINGS, *entries.CLAUDE_KINDS])
        replaced = replacements.of_focus(db, project, sessions)
    audience = audience_of(caller)
    live = privacy.allowed_entries(app, audience, live)
    replaced = privacy.allowed_replacements(app, audience, replaced)
    sections = {
        "": [wording.entry_row(entry, now) for entry in live],
        "Replaced (`ideamine focus --restore ID`):": [
            wording.replacement_row(replacement, now) for replacement in replaced
        ],
    }
    blocks = [
        wording.section(heading, rows, _MAX_ROWS_PER_SECTION, "ideamine focus --json")
        for heading, rows in sections.items()
        if rows
    ]
    message = "\n\n".join(blocks) or "Nothing is logged here yet."
    return Focus(entries=live, replaced=replaced, message=message)


@dataclass(frozen=True, kw_only=True)
class EntryEdit(Entries):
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
    expected_state: State | None = None,
    base: dict[str, str] | None = None,
) -> EntryEdit:
    """Reword an entry, retract or restore it, or count it as confirmed once more.

    `base` has the `text` that the edit started from. If that has changed since, nothing is saved.
    The same goes for an entry that is no longer in the `expected_state`.
    """
    if base:
        project_notes.follow_edits(app)  # It may have been reworded in its project's note.
    entry = entry_store.by_id(app, id)
    if not privacy.allowed_entries(app, audience_of(caller), [entry]):
        raise Conflict("That entry is private or excluded. Only the user can change it.")
    if expected_state:
        entry_store.require_state(entry, expected_state)
    if text is not None:
        edit_conflicts.check(
            f"this {entry.kind.replace('_', ' ')}",
            base=base or {},
            current={"text": entry.line},
            wanted={"text": text},
        )
    if entry.kind == "rule" and caller.source == "mcp" and (text or everywhere or not retracted):
        raise Conflict("Only the user can change a rule. You may retract one if they ask.")

    if text is not None:
        statement, detail = project_note.split_detail(masked(text))
        if not statement:
            raise InvalidInput("Give its text, or retract it.", field="text")
        entry_store.require_statement(statement, detail)
        entry = replace(entry, text=statement, detail=detail)
    if retracted:
        entry = replace(entry, state="retracted")
    if reinforce:
        entry = replace(entry, times=entry.times + 1)
    if everywhere:
        entry = replace(entry, project=None)
    entry = replace(entry, updated=app.clock())
    revisions = entry_store.store(app, entry)
    if retracted is False:  # None leaves its state alone.
        result = entry_store.activate(app, entry)
    else:
        result = RecordResult(entry, is_repeat=False)
    entry_store.offer_undo(app, caller, [*revisions, *result.revisions])
    message = "\n".join(result.format_lines(app.clock()))
    return EntryEdit(entries=[result.entry], replaced=list(result.replaced), message=message)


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
    listed = []
    for folder, size in reversed(sizes.items()):
        name = names.get(folder) or project_name(folder)
        listed.append(ProjectMemory(folder, name, size, str(note_path(app, folder))))
    lines = [f"{project.name:<24} {project.entries:>4}  {project.note}" for project in listed]
    return Projects(projects=listed, message="\n".join(lines) or "No project has a memory yet.")


@operation()
def init(app: App, caller: Caller) -> Reply:
    """Keep this project's note in its repository from now on, to track in git and share."""
    project = caller.project
    if not (os.path.isdir(project) and can_be_built_in(project)):
        raise InvalidInput("Run this in a project's folder.")
    project_notes.reconcile(app, project)
    former = note_path(app, project)
    shared = note_in_repository(project)
    if former != shared:
        if os.path.lexists(shared) or shared.parent.is_symlink():
            raise Conflict(f"{shared} is a link or a folder. Move it away first.")
        indexing.require_vault(app)  # Or the user's own lines would stay behind on its drive.
        empty = project_note.new_note(project_name(project)).encode()
        make_folder(shared.parent)
        with replacing(shared) as draft:
            delete_file(draft)  # It is made anew, with the permissions that the user's files get.
            draft.write_bytes(former.read_bytes() if former.exists() else empty)
        delete_file(former)
        project_notes.reconcile(app, project)
    return Reply(
        message=f"This project's memory is in {shared}. Commit it to share it; rules stay yours."
    )


def _warnings_for(app: App, caller: Caller, new: Entry) -> list[str]:
    """Returns what memory knows that is relevant to a new entry, such as an earlier rejection."""
    now = app.clock()
    if new.kind in ("rule", "gotcha", *entries.CLAUDE_KINDS):
        return []
    # A chat that logs a blocker has not asked for notes, so it gets only those that are shared.
    audience = Audience.USER if audience_of(caller) is Audience.USER else Audience.CUE
    is_stuck = new.kind in ("blocker", "problem")
    limit = _MAX_HINTS if is_stuck else 0
    hits = retrieval.answer(
        app, caller, new.text, how_many=limit, episodes=limit, audience=audience
    )
    lines = [line.text for line in briefing.warnings(hits.entries, now)]
    # Someone who is stuck is also shown how such a thing was solved before.
    if is_stuck:
        confident = [hit.entry for hit in hits.entries if hit.confidence >= 1]
        fixes = [entry for entry in confident if entry.kind in _FIX_KINDS]
        lines += [briefing.entry_line(entry, now).text for entry in fixes[:_MAX_HINTS]]
        for episode in hits.episodes:
            if episode.confidence >= 1:
                origin = wording.origin(episode.memory, now, episode.at)
                lines.append(f"Before, {origin}: {clip(episode.text, 400)}")
        for note in hits.notes:
            # A project's note would only repeat its entries.
            if not (note.weak or note.path.startswith(NOTES_FOLDER)):
                lines.append(f"Note {note.path}: {clip(note.snippet, 300)}")
    if new.kind == "rejected" and new.session:
        with app.archive.read() as db:
            logged = entries.chat_focus(db, new.session)
        rejected = 1 + sum(entry.kind == "rejected" for entry in logged)
        if rejected >= _REJECTIONS_TO_STEP_BACK:
            lines.append(
                f"That is {rejected} rejected approaches. Step back, and check the assumptions."
            )
    return lines


def _checkpoint(app: App, caller: Caller, sessions: list[str], now: str) -> Focus:
    promoted = []
    for session in sessions:
        promoted += entry_store.checkpoint(app, session)
    lines = [f"{len(promoted):,} went to the project's memory."]
    for result in promoted:
        lines += result.format_lines(now)
    if caller.source == "mcp":
        entry_store.queue_replacement_news(app, promoted)
    copies = [result.entry for result in promoted]
    return Focus(entries=copies, replaced=[], message="\n".join(lines))
