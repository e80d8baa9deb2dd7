"""Saving a context, resuming it, and reading and changing memories."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from sqlite3 import Connection
from typing import Annotated, Any, Literal

from pydantic import Field

from ideamine.app import privacy
from ideamine.app.arguments import Limit, Text
from ideamine.app.context import App
from ideamine.app.jobs import JobReply, as_job
from ideamine.app.memory import chat_traces, memory_choice, memory_store, redigesting
from ideamine.app.memory.memory_choice import best_for
from ideamine.app.operation import Reply, operation
from ideamine.app.projects import project_names
from ideamine.base import clashes, projects
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, InvalidInput, NotFound
from ideamine.base.text import clip, count
from ideamine.memory import collections, corrections, decay, forgotten, table, wording
from ideamine.memory.model import WORDED, Memory, Tier, Turn, id_for
from ideamine.notes.access import audience_of
from ideamine.store.jobs import Progress

Texts = Annotated[Sequence[Annotated[str, Field(max_length=2_000)]], Field(max_length=100)]

# A second match that scores within this of the best is offered as a choice.
_PART_CHARACTERS = 20_000


@dataclass(frozen=True, kw_only=True)
class One(Reply):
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
) -> One:
    """Keep a context for a later chat. Saving under the same title in one chat replaces it."""
    if not summary.strip():
        raise InvalidInput("Give a summary of where things stand.")
    folder, now = workspace or caller.folder, app.clock()
    title = (title or "").strip() or clip(summary.strip().partition("\n")[0], 80)
    others = [memory_store.by_id(app, each).id for each in links]
    memory = Memory(
        id=id_for("saved", caller.session or caller.change_id, title.lower()),
        kind=kind,
        title=title,
        summary=summary.strip(),
        key_points=list(key_points),
        next_steps=list(next_steps),
        tags=[tag.lstrip("#").lower() for tag in tags],
        source={"mcp": "chat"}.get(caller.source, caller.source),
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
        if known := table.by_id(db, memory.id):
            memory = replace(
                memory, created=known.created, uses=known.uses, promoted=known.promoted
            )
    memory_store.store(app, memory)
    with app.archive.write() as db:
        table.link(db, [(memory.id, other) for other in others])
    masking = " Secrets in it are masked." if memory.redacted else ""
    return One(memory=memory, message=f'Saved "{memory.title}" as {memory.id}.{masking}')


@dataclass(frozen=True, kw_only=True)
class Resumed(Reply):
    memory: Memory | None
    """None if there is a choice to make."""
    choices: list[Memory]
    folder: str | None = None
    next_step: str | None = None


@operation(reads_chats=True)
def resume(
    app: App, caller: Caller, *, topic: Text | None = None, id: str | None = None
) -> Resumed:
    """Pick up a memory by its topic or id, or with neither, this project's latest."""
    now = app.clock()
    fitting = [memory_choice.by_id(app, caller, id)] if id else best_for(app, caller, topic or "")
    if len(fitting) > 1:
        fitting = [memory_store.as_shown_to(caller, each) for each in fitting]
        rows = [wording.row(each, now, project_names(app)) for each in fitting]
        return Resumed(
            memory=None,
            choices=fitting,
            message="\n".join(["Several fit. Choose one by its id:", *rows]),
        )
    memory_store.require_remembered(fitting[0])
    memory = decay.used(decay.promoted(fitting[0], now), now)
    memory_store.store(app, memory)
    with app.archive.read() as db:
        linked = table.linked(db, memory.id)
        turns = table.turn_count(db, _conversation_of(db, memory))
    blocks = [memory_store.stale_mark(app, memory.id) + wording.described(memory, linked, now)]
    if turns:
        blocks.append(f"Its {count(turns, 'turn')}: `ideamine memory show {memory.id} --full`")
    step = next(iter(memory.next_steps), None)
    return Resumed(
        memory=memory,
        choices=[],
        folder=memory.workspace,
        next_step=step,
        message="\n\n".join(blocks),
    )


def _conversation_of(db: Connection, memory: Memory) -> str:
    """The id whose turns it shows. A context shows those of its chat, unless that is forgotten."""
    if memory.kind == "chat" or forgotten.fate_of_chat(db, memory.session) != "kept":
        return memory.id
    return id_for("claude-code", memory.session or "")


@dataclass(frozen=True, kw_only=True)
class Several(Reply):
    memories: Sequence[Memory]
    counts: dict[str, int]


@operation(reads_chats=True)
def list_memories(
    app: App,
    caller: Caller,
    *,
    query: Text = "",
    tier: Tier | Literal["forgotten"] | None = None,
    source: str | None = None,
    project: str | None = None,
    here: bool = False,
    limit: Limit = 30,
) -> Several:
    """The latest memories, or the best for `query`. An empty `project` means none."""
    project = caller.project if here else project
    hits = (
        memory_choice.matching(app, Caller(folder=caller.folder), query, 50)
        if query.strip()
        else None
    )
    with app.archive.read() as db:
        criteria = table.Filter(tier, source, project)
        if hits is None:
            found = table.latest_matching(db, criteria, limit or -1)
        else:
            ids = [hit.memory.id for hit in hits]
            found = table.matching_among(db, criteria, ids)[: limit or None]
        counts = table.tier_counts(db)
    found = privacy.allowed_memories(app, audience_of(caller), found)
    found = [memory_store.as_shown_to(caller, memory) for memory in found]
    names = project_names(app)
    rows = [wording.row(memory, app.clock(), names) for memory in found]
    return Several(memories=found, counts=counts, message="\n".join(rows) or "No memories.")


@dataclass(frozen=True)
class Branch:
    source: str
    project: str | None
    memories: int


@dataclass(frozen=True, kw_only=True)
class Tree(Reply):
    branches: list[Branch]


@operation(internal=True)
def memory_tree(app: App, caller: Caller) -> Tree:
    """How many memories each tool has given in each project."""
    with app.archive.read() as db:
        branches = [Branch(*row) for row in table.counts_by_origin(db)]
    lines = [
        f"{each.source} · {each.project or 'no project'} · {each.memories:,}" for each in branches
    ]
    return Tree(branches=branches, message="\n".join(lines) or "No memories.")


@dataclass(frozen=True, kw_only=True)
class MemoryDetails(One):
    linked: list[Memory]
    collections: list[str]
    stale: str
    cold_from: str | None
    """None while a pinned collection holds it."""
    turns: list[Turn]
    turn_count: int
    next_turn: int | None
    """Where the conversation goes on."""


@operation(reads_chats=True)
def show_memory(
    app: App, caller: Caller, *, id: str, from_turn: Limit | None = None
) -> MemoryDetails:
    """One memory, and with `from_turn`, 20,000 characters of its conversation."""
    memory, turns, room = memory_choice.by_id(app, caller, id), [], _PART_CHARACTERS
    if caller.source == "mcp":
        memory_store.require_remembered(memory)
    with app.archive.read() as db:
        conversation = _conversation_of(db, memory)
        linked, total = table.linked(db, memory.id), table.turn_count(db, conversation)
        holders = [each.name for each in collections.holding(db, "memory", memory.id)]
        for turn in () if from_turn is None else table.turns(db, conversation, from_turn):
            turns.append(turn)
            if (room := room - len(turn.text)) <= 0:
                break
    next_turn = turns[-1].position + 1 if turns and turns[-1].position + 1 < total else None
    stale = memory_store.stale_mark(app, memory.id)
    blocks = [] if from_turn else [stale + wording.described(memory, linked, app.clock())]
    return MemoryDetails(
        memory=memory,
        linked=linked,
        collections=holders,
        stale=stale.strip("[] "),
        cold_from=memory_store.decay_rate(app).cold_from(memory),
        turns=turns,
        turn_count=total,
        next_turn=next_turn,
        message="\n\n".join([*blocks, *wording.conversation(turns)]),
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
) -> One:
    """Change a memory. One that is promoted fades half as fast. `reset` drops a chat's edits.

    `base` has the values that the edit started from. If one has changed since, nothing is saved.
    """
    memory, now = memory_store.by_id(app, id), app.clock()
    if caller.source == "mcp":
        memory_store.require_remembered(memory)
    if reset and memory.kind != "chat":
        raise Conflict("That is a saved context, and has no conversation of its own.")
    if memory.is_outdated:
        redigesting.again(app, memory)
    if reset:
        redigesting.reset(app, memory_store.by_id(app, id))
    linking, unlinking = (other and memory_store.by_id(app, other).id for other in (link, unlink))
    if linking == memory.id or (title is not None and not title.strip()):
        raise InvalidInput("A memory needs a title, and cannot be linked to itself.")
    words = {"title": title, "summary": summary, "key_points": key_points, "next_steps": next_steps}
    changes: dict[str, Any] = {name: value for name, value in words.items() if value is not None}
    if tags is not None:
        changes["tags"] = list(tags)
    with app.archive.write() as db:
        if not (before := table.by_id(db, memory.id)):
            raise NotFound(f"{memory.id} has just been erased.")
        current = {name: getattr(before, name) for name in (*WORDED, "tags")}
        clashes.check(memory.id, base=base or {}, current=current, wanted=changes)
        memory = replace(before, **changes)
        if promoted is not None:
            memory = decay.promoted(memory, now) if promoted else replace(memory, promoted=None)
        memory = corrections.with_edits(before, memory.without_secrets())
        if memory.kind == "chat":
            corrections.note(db, before, memory)
            memory = corrections.mended(memory, corrections.of_memory(db, memory.id))
        table.link(db, [(memory.id, linking)] if linking else [])
        table.remove_link(db, memory.id, unlinking or "")
        table.store(db, memory)
    if before.forgotten and not memory.forgotten:  # Promoting has restored it.
        chat_traces.store(app, memory)
    memory_store.follow(app, memory)
    return One(memory=memory, message=f"✓ {wording.row(memory, now)}")


@operation(runs="in_caller")
def summarize(app: App, caller: Caller, *, id: str, wait: bool = True) -> JobReply:
    """Have a model sum a chat up. It is one call."""
    from ideamine.app.memory import summaries

    if (memory := memory_store.by_id(app, id)).kind != "chat":
        raise Conflict("That is a saved context, and has no conversation of its own.")
    memory_store.require_remembered(memory)

    def work(progress: Progress) -> JobReply:
        better = summaries.summarize(app, memory, progress.is_cancelled, background=False)
        lines = [wording.described(better, [], app.clock())]
        if own := ", ".join(better.users_own).replace("_", " "):
            lines.append(
                f"Your edits stay ({own}). `ideamine memory edit {id} --reset` drops them."
            )
        return JobReply(message="\n\n".join(lines))

    return as_job(app, "summary", work, wait=wait, started=JobReply())
