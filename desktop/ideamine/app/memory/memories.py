"""The operations that save a context, and resume, list, show and edit memories."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from sqlite3 import Connection
from typing import Annotated, Any, Literal

from pydantic import Field

from ideamine.app import privacy
from ideamine.app.arguments import Limit, Text
from ideamine.app.context import App
from ideamine.app.memory import chat_traces, memory_lookup, memory_store, redigesting
from ideamine.app.operation import Reply, operation
from ideamine.app.projects import project_names
from ideamine.base import edit_conflicts, projects
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, InvalidInput, NotFound
from ideamine.base.processes import own_command
from ideamine.base.text import clip, count
from ideamine.integrations import terminals
from ideamine.memory import collections, corrections, decay, forgotten, table, wording
from ideamine.memory.model import TEXT_FIELDS, Memory, Turn, id_for
from ideamine.models.claude_cli import ClaudeCli
from ideamine.notes.access import audience_of

Texts = Annotated[Sequence[Annotated[str, Field(max_length=2_000)]], Field(max_length=100)]

# A page of a conversation ends with the turn that reaches this length.
_PAGE_CHARACTERS = 20_000


@dataclass(frozen=True, kw_only=True)
class MemoryReply(Reply):
    memory: Memory


@operation()
def save(
    app: App,
    caller: Caller,
    *,
    summary: Text,
    title: Text | None = None,
    key_points: Texts = (),
    next_steps: Texts = (),
    tags: Texts = (),
    links: Texts = (),
    kind: Literal["context", "brainstorm"] = "context",
    workspace: str | None = None,
) -> MemoryReply:
    """Keep a context for a later chat. Saving under the same title in one chat replaces it."""
    summary = summary.strip()
    if not summary:
        raise InvalidInput("Give a summary of where things stand.")
    folder = workspace or caller.folder
    now = app.clock()
    title = (title or "").strip() or clip(summary.partition("\n")[0], 80)
    linked_ids = [memory_lookup.by_id(app, caller, typed).id for typed in links]
    memory = Memory(
        id=id_for("saved", caller.session or caller.change_id, title.lower()),
        kind=kind,
        title=title,
        summary=summary,
        key_points=list(key_points),
        next_steps=list(next_steps),
        tags=[tag.lstrip("#").lower() for tag in tags],
        source="chat" if caller.source == "mcp" else caller.source,
        session=caller.session,
        workspace=folder,
        project=folder and projects.repository_of(folder),
        branch=folder and projects.branch_at(folder),
        created=now,
        updated=now,
        last_used=now,
        written_by="user",
    ).without_secrets()
    with app.archive.read() as db:
        while table.is_erased(db, memory.id):  # Or a passport's mark would erase the new one too.
            memory = replace(memory, id=id_for(memory.id))
        former = table.by_id(db, memory.id)
    if former:
        memory = replace(memory, created=former.created, uses=former.uses, promoted=former.promoted)
    memory_store.store(app, memory)
    with app.archive.write() as db:
        table.link(db, [(memory.id, other) for other in linked_ids])
    message = f'Saved "{memory.title}" as {memory.id}.'
    if memory.redacted:
        message += " Secrets in it are masked."
    return MemoryReply(memory=memory, message=message)


@dataclass(frozen=True, kw_only=True)
class ResumeReply(Reply):
    memory: Memory | None
    """None if there is a choice to make."""
    choices: list[Memory]
    folder: str | None = None
    next_step: str | None = None


@operation(reads_chats=True)
def resume(
    app: App, caller: Caller, *, topic: Text | None = None, id: str | None = None
) -> ResumeReply:
    """Pick up a memory by its topic or id, or with neither, this project's latest."""
    now = app.clock()
    if id:
        candidates = [memory_lookup.by_id(app, caller, id)]
    else:
        candidates = memory_lookup.best_for(app, caller, topic or "")
    if len(candidates) > 1:
        choices = [memory_lookup.as_shown_to(caller, memory) for memory in candidates]
        names = project_names(app)
        rows = [wording.memory_row(memory, now, names) for memory in choices]
        message = "\n".join(["Several fit. Choose one by its id:", *rows])
        return ResumeReply(memory=None, choices=choices, message=message)

    memory_lookup.require_remembered(candidates[0])
    memory = decay.used(decay.promoted(candidates[0], now), now)
    memory_store.store(app, memory)
    with app.archive.read() as db:
        linked = privacy.allowed_memories(app, audience_of(caller), table.linked(db, memory.id))
        turns = table.turn_count(db, conversation_id(db, memory))
    blocks = [memory_store.stale_warning(app, memory.id) + wording.details(memory, linked, now)]
    if turns:
        blocks.append(f"Its {count(turns, 'turn')}: `ideamine memory show {memory.id} --full`")
    return ResumeReply(
        memory=memory,
        choices=[],
        folder=memory.workspace,
        next_step=next(iter(memory.next_steps), None),
        message="\n\n".join(blocks),
    )


@operation()
def open_memory(app: App, caller: Caller, *, id: str) -> Reply:
    """Open Claude Code in a new terminal, in a memory's folder and with that memory."""
    memory = memory_lookup.by_id(app, caller, id)
    folder = memory_lookup.folder_to_resume_in(memory)
    ClaudeCli(app.settings).program()  # If Claude Code is missing, fail before a terminal opens.
    command = own_command("--home", str(app.home.folder), "resume", "--open", "--opened", memory.id)
    terminals.open_with(command, folder, f"ideamine resume --open {memory.id}")
    return Reply(message=f'Opened Claude Code in {folder} for "{clip(memory.title, 60)}".')


@dataclass(frozen=True)
class MemoryTreeBranch:
    source: str
    project: str | None
    memories: int


@dataclass(frozen=True, kw_only=True)
class MemoryTree(Reply):
    branches: list[MemoryTreeBranch]


@operation(internal=True)
def memory_tree(app: App, caller: Caller) -> MemoryTree:
    """How many memories each tool has given in each project."""
    with app.archive.read() as db:
        branches = [MemoryTreeBranch(*row) for row in table.counts_by_origin(db)]
    lines = [
        f"{branch.source} · {branch.project or 'no project'} · {branch.memories:,}"
        for branch in branches
    ]
    return MemoryTree(branches=branches, message="\n".join(lines) or "No memories.")


@dataclass(frozen=True, kw_only=True)
class MemoryDetails(MemoryReply):
    linked: list[Memory]
    collections: list[str]
    stale: str
    """A warning if its files have changed since, and otherwise empty."""
    cold_from: str | None
    """None while it is in a pinned collection."""
    turns: list[Turn]
    turn_count: int
    next_turn: int | None
    """The `from_turn` of the conversation's next page, if there is one."""


@operation(reads_chats=True)
def show_memory(
    app: App, caller: Caller, *, id: str, from_turn: Limit | None = None
) -> MemoryDetails:
    """One memory, and with `from_turn`, 20,000 characters of its conversation."""
    memory = memory_lookup.by_id(app, caller, id)
    if caller.source == "mcp":
        memory_lookup.require_remembered(memory)
    turns = []
    with app.archive.read() as db:
        conversation = conversation_id(db, memory)
        linked = privacy.allowed_memories(app, audience_of(caller), table.linked(db, memory.id))
        turn_count = table.turn_count(db, conversation)
        containing = collections.containing(db, "memory", memory.id)
        if from_turn is not None:
            turns = first_page(table.turns(db, conversation, from_turn))
    next_turn = None
    if turns and turns[-1].position + 1 < turn_count:
        next_turn = turns[-1].position + 1
    stale = memory_store.stale_warning(app, memory.id)
    blocks = []
    if not from_turn:  # Later pages do not repeat the details.
        blocks.append(stale + wording.details(memory, linked, app.clock()))
    blocks += wording.conversation(turns)
    return MemoryDetails(
        memory=memory,
        linked=linked,
        collections=[collection.name for collection in containing],
        stale=stale.strip("[] "),
        cold_from=memory_store.current_decay(app).cold_from(memory),
        turns=turns,
        turn_count=turn_count,
        next_turn=next_turn,
        message="\n\n".join(blocks),
    )


@operation()
def edit_memory(
    app: App,
    caller: Caller,
    *,
    id: str,
    title: Text | None = None,
    summary: Text | None = None,
    key_points: Texts | None = None,
    next_steps: Texts | None = None,
    tags: Texts | None = None,
    promoted: bool | None = None,
    link: str | None = None,
    unlink: str | None = None,
    reset: bool = False,
    base: dict[str, Any] | None = None,
) -> MemoryReply:
    """Change a memory. One that is promoted cools half as fast. `reset` drops a chat's edits.

    `base` has the values that the edit started from. If one has changed since, nothing is saved.
    """
    memory = memory_lookup.by_id(app, caller, id)
    now = app.clock()
    if caller.source == "mcp":
        memory_lookup.require_remembered(memory)
    if reset and memory.kind != "chat":
        raise Conflict("That is a saved context, and has no conversation of its own.")
    # An outdated digest is renewed first, so that the edit is recorded field by field.
    if memory.is_outdated:
        redigesting.redigest(app, memory)
    if reset:
        redigesting.drop_edits(app, memory_lookup.by_id(app, caller, id))
    if link:
        link = memory_lookup.by_id(app, caller, link).id
    if unlink:
        unlink = memory_lookup.by_id(app, caller, unlink).id
    if link == memory.id:
        raise InvalidInput("A memory cannot be linked to itself.", field="link")
    if title is not None and not title.strip():
        raise InvalidInput("A memory needs a title.", field="title")
    if summary is not None and not summary.strip() and memory.kind != "chat":
        raise InvalidInput("Give a summary of where things stand.", field="summary")
    texts = {"title": title, "summary": summary, "key_points": key_points, "next_steps": next_steps}
    changes: dict[str, Any] = {name: value for name, value in texts.items() if value is not None}
    if tags is not None:
        changes["tags"] = list(tags)

    # It is read again in the transaction, so that no change since the check for clashes is lost.
    with app.archive.write() as db:
        before = table.by_id(db, memory.id)
        if not before:
            raise NotFound(f"{memory.id} has just been erased.")
        current = {name: getattr(before, name) for name in (*TEXT_FIELDS, "tags")}
        edit_conflicts.check("this memory", base=base or {}, current=current, wanted=changes)
        earlier_corrections = corrections.of_memory(db, memory.id)
        memory = replace(before, **changes)
        if promoted:
            memory = decay.promoted(memory, now)
        elif promoted is False:
            memory = replace(memory, promoted=None)
        memory = _record_edit(db, before, memory.without_secrets())
        if link:
            table.link(db, [(memory.id, link)])
        if unlink:
            table.remove_link(db, memory.id, unlink)
        table.store(db, memory)
    if before.forgotten and not memory.forgotten:  # Promoting has restored it.
        chat_traces.store(app, memory)
    elif not (reset or link or unlink):
        memory_store.offer_undo(app, caller, before, memory, earlier_corrections)
    memory_store.refresh_derived(app, memory)
    return MemoryReply(memory=memory, message=f"✓ {wording.memory_row(memory, now)}")


def conversation_id(db: Connection, memory: Memory) -> str:
    """Returns the id whose turns a memory shows. A context shows its chat's, unless forgotten."""
    if memory.kind == "chat" or forgotten.fate_of_chat(db, memory.session) != "kept":
        return memory.id
    return id_for("claude-code", memory.session or "")


def first_page(turns: Iterable[Turn]) -> list[Turn]:
    """Returns the first of these turns, as many as one reply holds."""
    page = []
    length = 0
    for turn in turns:
        page.append(turn)
        length += len(turn.text)
        if length >= _PAGE_CHARACTERS:
            break
    return page


def _record_edit(db: Connection, before: Memory, after: Memory) -> Memory:
    """Marks the edited fields, and in a chat applies the edit's corrections to the others."""
    memory = corrections.mark_edited(before, after)
    if memory.kind != "chat":
        return memory
    corrections.record(db, before, memory)
    return corrections.apply(memory, corrections.of_memory(db, memory.id))
