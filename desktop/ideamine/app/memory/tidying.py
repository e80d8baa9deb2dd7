"""The operations that look over all memories: for cold ones, duplicates and recurring themes.

None of them deletes anything.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Annotated

from pydantic import Field

from ideamine.app import indexing, privacy, retrieval
from ideamine.app.arguments import Limit
from ideamine.app.context import App
from ideamine.app.memory import memory_store
from ideamine.app.memory.forgetting import AffectedMemories
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.clock import local_day, shift_time
from ideamine.base.text import count
from ideamine.memory import duplicates, table, wording
from ideamine.memory.model import Memory
from ideamine.notes.access import Audience, audience_of

# A message lists this many memories, and counts the rest.
_MAX_ROWS = 30
# Each theme costs one search for a note that covers it.
_MAX_THEMES = 12


@operation()
def prune(app: App, caller: Caller, *, dry_run: bool = False) -> AffectedMemories:
    """Cool what has not been used. All text is kept."""
    cooled = memory_store.cool(app, dry_run=dry_run)
    verb = "Would cool" if dry_run else "Cooled"
    heading = f"{verb} {len(cooled):,}. Nothing is deleted."
    return AffectedMemories(memories=cooled, message=_format_list(app, heading, cooled))


@operation(runs="in_command")
def cleanup(app: App, caller: Caller, *, dry_run: bool = False) -> AffectedMemories:
    """Forget each memory that another contains in full. That one takes over its links and tags."""
    with app.archive.read() as db:
        pairs = duplicates.find(db)
    if dry_run:
        heading = f"Would collapse {count(len(pairs), 'duplicate')}."
    else:
        for duplicate, container in pairs:
            _collapse(app, duplicate.id, container.id)
        heading = f"Collapsed {count(len(pairs), 'duplicate')}."
        if pairs:
            heading += " `ideamine memory restore ID` brings one back."
    indexing.refresh_memory(app)
    memories = [duplicate for duplicate, _ in pairs]
    return AffectedMemories(memories=memories, message=_format_list(app, heading, memories))


@dataclass(frozen=True, kw_only=True)
class MemoryAudit(AffectedMemories):
    cold_from: dict[str, str | None]
    """When each memory turns cold, by its id. None for one in a pinned collection."""


@operation()
def audit(app: App, caller: Caller, *, limit: Limit = 30) -> MemoryAudit:
    """Where each memory came from, how often it was resumed, and the day that it turns cold."""
    decay = memory_store.current_decay(app)
    now = app.clock()
    with app.archive.read() as db:
        memories = [decay.cooled(memory, now) for memory in table.remembered(db, limit=limit or -1)]
    memories = privacy.allowed_memories(app, audience_of(caller), memories)
    cold_from = {memory.id: decay.cold_from(memory) for memory in memories}
    message = "\n".join(_format_audit(memory, cold_from[memory.id], now) for memory in memories)
    return MemoryAudit(memories=memories, cold_from=cold_from, message=message or "No memories.")


@dataclass(frozen=True, kw_only=True)
class TidyReport(AffectedMemories):
    score: int | None


@operation()
def tidy(app: App, caller: Caller, *, limit: Limit = 5, score: bool = False) -> TidyReport:
    """The stalest memories, to forget or promote. The `score` is the share that is not cold."""
    memory_store.cool(app)
    with app.archive.read() as db:
        memories = table.stalest(db, limit or -1)
        counts = table.tier_counts(db)
    memories = privacy.allowed_memories(app, audience_of(caller), memories)
    heading = "Nothing is cold."
    if memories:
        heading = (
            "The stalest. `ideamine forget ID` drops one, "
            "and `ideamine memory promote ID` keeps it."
        )
    percent = None
    if score:
        percent = _percent_not_cold(counts)
        heading = f"Cleanliness {percent} of 100. {heading}"
    message = _format_list(app, heading, memories)
    return TidyReport(memories=memories, score=percent, message=message)


@dataclass(frozen=True)
class Theme:
    label: str
    example: str
    memories: list[str]
    note: str | None
    """The path of a note that covers it already."""


@dataclass(frozen=True, kw_only=True)
class Themes(Reply):
    themes: list[Theme]
    total: int
    """How many there are without the `limit`."""


@operation()
def consolidate(
    app: App,
    caller: Caller,
    *,
    days: Annotated[int, Field(ge=1, le=36_500)] = 90,
    limit: Limit = _MAX_THEMES,
) -> Themes:
    """What has come up in several chats, and so is worth writing down."""
    audience = audience_of(caller)
    themes, total = indexing.when_current(app, lambda: _find_themes(app, audience, days, limit))
    blocks = []
    for theme in themes:
        chats = count(len(theme.memories), "chat")
        advice = f"see {theme.note}" if theme.note else "worth writing down"
        blocks.append(f"{theme.label} · {chats} · {advice}\n  {theme.example}")
    if total > len(themes):
        blocks.append(f"… and {total - len(themes):,} more")
    nothing = app.embedder.problem() or f"Nothing has come up in two chats in {count(days, 'day')}."
    return Themes(themes=themes, total=total, message="\n".join(blocks) or nothing)


def _collapse(app: App, duplicate_id: str, container_id: str) -> None:
    """Forgets a duplicate, and gives its links and tags to the memory that contains it."""
    with app.archive.write() as db:
        # Both are read again, since an earlier pair or another process may have changed them.
        duplicate = table.by_id(db, duplicate_id)
        container = table.by_id(db, container_id)
        if not (duplicate and container):
            return
        table.link(db, [(container.id, other.id) for other in table.linked(db, duplicate.id)])
        tags = list(dict.fromkeys([*container.tags, *duplicate.tags]))
        collapsed = replace(duplicate, forgotten=app.clock(), collapsed=True)
        table.store(db, collapsed, replace(container, tags=tags))


def _percent_not_cold(counts: dict[str, int]) -> int:
    if not counts["cold"]:
        return 100
    not_cold = counts["hot"] + counts["warm"]
    return round(100 * not_cold / (not_cold + counts["cold"]))


def _find_themes(app: App, audience: Audience, days: int, limit: int) -> tuple[list[Theme], int]:
    """Returns the first themes, and how many there are."""
    from ideamine.memory.themes import recurring  # It loads numpy.

    since = shift_time(app.clock(), -timedelta(days))
    with app.recall_index.read() as index, app.archive.read() as archive:
        candidates = recurring(index, archive, app.memories.searcher, since)
        chats = table.by_ids(archive, [chat for theme in candidates for chat in theme.memories])
    # A label or an example may have the words of any of its chats, so all must be allowed.
    allowed = {chat.id for chat in privacy.allowed_memories(app, audience, chats.values())}
    candidates = [theme for theme in candidates if allowed.issuperset(theme.memories)]
    themes = []
    for theme in candidates[: limit or None]:
        notes = retrieval.answer(app, Caller(), theme.example, how_many=1, audience=audience).notes
        covering = next((note.path for note in notes if not note.weak), None)
        themes.append(Theme(theme.label, theme.example, theme.memories, covering))
    return themes, len(candidates)


def _format_audit(memory: Memory, cold_from: str | None, now: str) -> str:
    facts = [f"used {count(memory.uses, 'time')}"]
    if cold_from is None:
        facts.append("pinned")
    elif memory.tier == "cold":
        facts.append(f"cold since {local_day(cold_from)}")
    else:
        facts.append(f"cold on {local_day(cold_from)}")
    if memory.redacted:
        facts.append("secrets masked")
    return f"{wording.memory_row(memory, now)}\n  {' · '.join(facts)}"


def _format_list(app: App, heading: str, memories: Sequence[Memory]) -> str:
    lines = [heading, *(wording.memory_row(memory, app.clock()) for memory in memories[:_MAX_ROWS])]
    if len(memories) > _MAX_ROWS:
        lines.append(f"… and {len(memories) - _MAX_ROWS:,} more")
    return "\n".join(lines)
