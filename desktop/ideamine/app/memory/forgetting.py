"""Forgetting well: on request, by cooling, and by tidying. Nothing is deleted unasked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Annotated

from pydantic import Field

from ideamine.app import indexing, privacy, retrieval
from ideamine.app.arguments import Limit, Text
from ideamine.app.context import App
from ideamine.app.memory import chat_traces, memory_store
from ideamine.app.memory.memory_choice import best_for
from ideamine.app.operation import Reply, operation
from ideamine.app.sync import hub_client
from ideamine.base.caller import Caller
from ideamine.base.clock import local_day, shifted
from ideamine.base.errors import Conflict, InvalidInput
from ideamine.base.text import count
from ideamine.council import runs
from ideamine.ideas import table
from ideamine.memory import duplicates, reminders, wording
from ideamine.memory.entries import Entry
from ideamine.memory.model import Memory
from ideamine.memory.table import (
    MEMORIES,
    by_id,
    by_ids,
    link,
    linked,
    remembered,
    stalest,
    store,
    tier_counts,
)
from ideamine.notes.access import audience_of

_MOST_LISTED = 30


@dataclass(frozen=True, kw_only=True)
class AffectedMemories(Reply):
    memories: Sequence[Memory]


@operation(runs="in_command", only_if={"purge": [True]})
def forget(app: App, caller: Caller, *, what: Text, purge: bool = False) -> AffectedMemories:
    """Forget a memory, by its id or a description. Unless `purge`, it can be restored.

    A chat takes its prompts along, the ideas' contexts that quote it, and what only it has stated.
    """
    if not what.strip():
        raise InvalidInput("Give the id of a memory, or describe it.")
    memory, *others = best_for(app, caller, what)
    is_by_id = memory.id.startswith(what.strip())
    if others or (purge and not is_by_id):
        shown = (memory_store.as_shown_to(caller, each) for each in (memory, *others))
        named = "; ".join(f'{each.id} "{each.title}"' for each in shown)
        raise Conflict(f"Nothing was forgotten. Give the id of the one that you mean: {named}.")
    if purge:
        return _purge(app, memory)
    title = memory_store.as_shown_to(caller, memory).title
    memory = replace(memory, forgotten=app.clock(), collapsed=False)
    statements = chat_traces.store(app, memory)
    indexing.refresh_memory(app)
    way_back = f"`ideamine memory restore {memory.id}` brings it back."
    lines = [f'Forgot "{title}"{_along_with(statements)}. {way_back}', *_unfinished(app)]
    memories = [memory_store.as_shown_to(caller, memory)]
    return AffectedMemories(memories=memories, message="\n".join(lines))


def _purge(app: App, memory: Memory) -> AffectedMemories:
    statements = chat_traces.erase(app, memory.id)
    app.callbacks.scrub(app)
    lines = [
        f"Erased {memory.id}{_along_with(statements)}. "
        "Older backups still have it, and so may the tool that it came from."
    ]
    if memory.kind == "chat" and memory.session:
        lines += _what_outlasts(app, memory.session)
    return AffectedMemories(memories=[], message="\n".join([*lines, *_unfinished(app)]))


def _along_with(statements: Sequence[Entry]) -> str:
    if not statements:
        return ""
    rules = sum(each.kind == "rule" for each in statements)
    of_them = f" ({count(rules, 'rule')})" if rules else ""
    return f", with {count(len(statements), 'statement')} from it{of_them}"


def _unfinished(app: App) -> list[str]:
    if problem := chat_traces.files_problem(app):
        return [f"! A note may still quote it, until ideamine can rewrite that. {problem}"]
    return []


def _what_outlasts(app: App, session: str) -> list[str]:
    """Names what the user chose to keep from a chat, and a hub that has its prompts."""
    with app.archive.read() as db:
        kept = [f"idea #{number}" for number in table.numbers_caught_in(db, session)]
        kept += [f"saved context {m.id}" for m in MEMORIES.find(db, session=session)]
        kept += [f"reminder {r.id}" for r in reminders.ROWS.find(db, session=session)]
        kept += [f"what the council wrote in {r.id}" for r in runs.on_ideas_from_chat(db, session)]
        has_own_hub = hub_client.has_own_hub(app, db)
    lines = [f"What you kept from it stays: {', '.join(kept)}."] if kept else []
    if has_own_hub:
        lines.append("The hub erases its prompts at the next sync.")
    elif hub_client.hub_url(app):
        lines.append("The Node plugin's hub keeps the prompts that it was sent.")
    return lines


@operation()
def restore_memory(app: App, caller: Caller, *, id: str) -> AffectedMemories:
    """Bring a forgotten memory back, with all that went with it."""
    memory = replace(memory_store.by_id(app, id), forgotten=None, collapsed=False)
    statements = chat_traces.store(app, memory)
    memory_store.follow(app, memory)
    message = f'Restored "{memory.title}"{_along_with(statements)}.'
    return AffectedMemories(memories=[memory], message=message)


@operation()
def prune(app: App, caller: Caller, *, dry_run: bool = False) -> AffectedMemories:
    """Cool what has not been used. All text is kept."""
    cooled = memory_store.cool(app, dry_run=dry_run)
    heading = f"{'Would cool' if dry_run else 'Cooled'} {len(cooled):,}. Nothing is deleted."
    return _listed(app, heading, cooled)


@operation(runs="in_command")
def cleanup(app: App, caller: Caller, *, dry_run: bool = False) -> AffectedMemories:
    """Forget each memory that another holds in full. That one takes over its links and tags."""
    with app.archive.read() as db:
        pairs = duplicates.find(db)
    for duplicate, holder in () if dry_run else pairs:
        with app.archive.write() as db:
            if (gone := by_id(db, duplicate.id)) and (kept := by_id(db, holder.id)):
                link(db, [(kept.id, other.id) for other in linked(db, gone.id)])
                tags = list(dict.fromkeys([*kept.tags, *gone.tags]))
                collapsed = replace(gone, forgotten=app.clock(), collapsed=True)
                store(db, collapsed, replace(kept, tags=tags))
    indexing.refresh_memory(app)
    heading = f"{'Would collapse' if dry_run else 'Collapsed'} {count(len(pairs), 'duplicate')}."
    way_back = " `ideamine memory restore ID` brings one back." if pairs and not dry_run else ""
    return _listed(app, heading + way_back, [duplicate for duplicate, _ in pairs])


@dataclass(frozen=True, kw_only=True)
class Audited(AffectedMemories):
    cold_from: dict[str, str | None]
    """By id. None for one that a pinned collection holds."""


@operation()
def audit(app: App, caller: Caller, *, limit: Limit = 30) -> Audited:
    """Where each memory came from, how often it was resumed, and the day that it turns cold."""
    fading, now = memory_store.decay_rate(app), app.clock()
    with app.archive.read() as db:
        memories = [fading.cooled(each, now) for each in remembered(db, limit=limit or -1)]
    memories = privacy.allowed_memories(app, audience_of(caller), memories)
    days = {memory.id: fading.cold_from(memory) for memory in memories}
    lines = [
        f"{wording.row(each, now)}\n  used {count(each.uses, 'time')} · "
        f"{_fate(each, days[each.id])}" + (" · secrets masked" if each.redacted else "")
        for each in memories
    ]
    return Audited(memories=memories, cold_from=days, message="\n".join(lines) or "No memories.")


def _fate(memory: Memory, cold_from: str | None) -> str:
    if cold_from is None:
        return "pinned"
    return f"cold {'since' if memory.tier == 'cold' else 'on'} {local_day(cold_from)}"


@dataclass(frozen=True, kw_only=True)
class Tidied(AffectedMemories):
    score: int | None


@operation()
def tidy(app: App, caller: Caller, *, limit: Limit = 5, score: bool = False) -> Tidied:
    """The stalest memories, to forget or promote. The `score` is the share that is not cold."""
    memory_store.cool(app)
    with app.archive.read() as db:
        memories = stalest(db, limit or -1)
        counts = tier_counts(db)
    memories = privacy.allowed_memories(app, audience_of(caller), memories)
    alive = counts["hot"] + counts["warm"]
    share = round(100 * alive / (alive + counts["cold"])) if counts["cold"] else 100
    advice = (
        "The stalest. `ideamine forget ID` drops one, and `ideamine memory promote ID` keeps it."
    )
    heading = (f"Cleanliness {share} of 100. " if score else "") + (
        advice if memories else "Nothing is cold."
    )
    return Tidied(
        memories=memories,
        score=share if score else None,
        message=_listed(app, heading, memories).message,
    )


@dataclass(frozen=True)
class Theme:
    label: str
    example: str
    memories: list[str]
    note: str | None
    """One that covers it already."""


@dataclass(frozen=True, kw_only=True)
class Themes(Reply):
    themes: list[Theme]


@operation()
def consolidate(
    app: App, caller: Caller, *, days: Annotated[int, Field(ge=1, le=36_500)] = 90
) -> Themes:
    """What has come up in several chats, and so is worth writing down."""
    from ideamine.memory.themes import recurring

    def work() -> list[Theme]:
        audience = audience_of(caller)
        with app.recall_index.read() as index, app.archive.read() as archive:
            found = recurring(
                index, archive, app.memories.searcher, shifted(app.clock(), -timedelta(days))
            )
            chats = by_ids(archive, [key for each in found for key in each.memories])
        allowed = {m.id for m in privacy.allowed_memories(app, audience, chats.values())}
        found = [each for each in found if allowed.issuperset(each.memories)]
        notes = (
            retrieval.answer(app, Caller(), each.example, how_many=1, audience=audience).notes
            for each in found[:12]
        )
        covering = (next((n.path for n in hits if not n.weak), None) for hits in notes)
        return [
            Theme(t.label, t.example, t.memories, note)
            for t, note in zip(found, covering, strict=False)
        ]

    themes = indexing.when_current(app, work)
    blocks = [
        f"{theme.label} · {count(len(theme.memories), 'chat')} · "
        f"{f'see {theme.note}' if theme.note else 'worth writing down'}\n  {theme.example}"
        for theme in themes
    ]
    nothing = app.embedder.problem() or f"Nothing has come up in two chats in {count(days, 'day')}."
    return Themes(themes=themes, message="\n".join(blocks) or nothing)


def _listed(app: App, heading: str, memories: Sequence[Memory]) -> AffectedMemories:
    rows = [wording.row(memory, app.clock()) for memory in memories[:_MOST_LISTED]]
    more = [f"… and {len(memories) - len(rows):,} more"] if len(memories) > len(rows) else []
    return AffectedMemories(memories=memories, message="\n".join([heading, *rows, *more]))
