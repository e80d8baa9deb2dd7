"""Stores memories, and keeps up what is derived from them: the index, tiers and fingerprints."""

from collections.abc import Iterable

from ideamine.app import indexing
from ideamine.app.context import App
from ideamine.base.caller import Caller
from ideamine.base.clock import days_between
from ideamine.base.errors import Conflict
from ideamine.base.text import clip
from ideamine.memory import collections, corrections, fingerprints, table
from ideamine.memory.corrections import Correction
from ideamine.memory.decay import Decay
from ideamine.memory.events import MemoryEvent
from ideamine.memory.fingerprints import Fingerprint
from ideamine.memory.model import Memory
from ideamine.store.revisions import CHANGED_SINCE

# For this long after a memory was written, the files on disk count as those that it saw.
_FRESH_DAYS = 2
# The log names this many of the memories that have changed their tier.
_MAX_LOGGED = 20


def store(app: App, *memories: Memory) -> None:
    """Stores memories, and updates the index and their fingerprints."""
    with app.archive.write() as db:
        table.store(db, *memories)
    refresh_derived(app, *memories)


def refresh_derived(app: App, *memories: Memory) -> None:
    """Updates the index and the fingerprints for memories that were just stored."""
    for memory in memories:
        if memory.kind != "chat":  # A chat gets its fingerprint as it is imported.
            text = "\n".join([memory.summary, *memory.key_points, *memory.next_steps])
            record_fingerprint(app, memory.id, memory.project, memory.updated, text)
    indexing.refresh_memory(app)
    app.needs_embedding.set()


def offer_undo(
    app: App,
    caller: Caller,
    before: Memory,
    after: Memory,
    earlier_corrections: list[Correction] | None = None,
) -> None:
    """Lets the caller's change of a memory be undone, with any corrections that it has made."""

    def revert() -> None:
        with app.archive.write() as db:
            # The whole row, since a correction in one field is applied to the others.
            if table.by_id(db, after.id) != after:
                raise Conflict(CHANGED_SINCE)
            table.store(db, before)
            if earlier_corrections is not None:
                corrections.ROWS.remove(db, memory=before.id)
                corrections.ROWS.put(db, *earlier_corrections)
        refresh_derived(app, before)

    app.reversals.offer(caller.change_id, revert)


def current_decay(app: App) -> Decay:
    """Returns the decay by today's settings and pinned collections."""
    with app.archive.read() as db:
        return Decay.from_settings(app.settings, collections.pinned_keys(db, "memory"))


def cool(app: App, *, dry_run: bool = False) -> list[Memory]:
    """Moves each memory to the tier that it has by now. Returns those whose tier has changed."""
    decay = current_decay(app)
    now = app.clock()
    with app.archive.read() as db:
        memories = table.remembered(db)
    changed = []
    for memory in memories:
        cooled = decay.cooled(memory, now)
        if cooled.tier != memory.tier:
            changed.append(cooled)
    if changed and not dry_run:
        with app.archive.write() as db:
            table.change_tiers(db, changed)
        logged = changed[:_MAX_LOGGED]
        text = "; ".join(f"{clip(memory.title, 60)} → {memory.tier}" for memory in logged)
        app.events.record(
            MemoryEvent(now, "prune", None, None, text, [memory.id for memory in logged])
        )
    return changed


def record_fingerprint(
    app: App, key: str, folder: str | None, updated: str, text: str, edited: Iterable[str] = ()
) -> None:
    """Samples the files in `folder` that a memory or an entry names in `text`, or has edited."""
    if not (folder and app.settings.is_on("mark_stale")):
        return
    with app.archive.read() as db:
        previous = fingerprints.ROWS.get(db, key=key)
    # Only new words get a new sample. Otherwise resuming a stale memory would clear its warning.
    if previous and previous.at >= updated:
        return
    is_fresh = days_between(updated, app.clock()) < _FRESH_DAYS
    files = fingerprints.sample_files(folder, text, edited, is_fresh=is_fresh)
    if files or previous:
        with app.archive.write() as db:
            fingerprints.ROWS.put(db, Fingerprint(key, updated, folder, files))


def stale_warnings(app: App, keys: Iterable[str]) -> dict[str, str]:
    """Returns, for each key whose files have changed, a warning and a space to put before it."""
    wanted = list(keys)
    if not (wanted and app.settings.is_on("mark_stale")):
        return {}
    with app.archive.read() as db:
        stored = fingerprints.by_keys(db, wanted)
    warnings = {fingerprint.key: fingerprint.stale_warning() for fingerprint in stored}
    return {key: f"{warning} " for key, warning in warnings.items() if warning}


def stale_warning(app: App, key: str) -> str:
    """Returns one key's warning as `stale_warnings` does, or the empty string."""
    return stale_warnings(app, [key]).get(key, "")
