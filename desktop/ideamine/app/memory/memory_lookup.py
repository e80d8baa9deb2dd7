"""Finds the memory that a caller means by an id, a topic or nothing, and limits what it sees."""

from pathlib import Path

from ideamine.app import privacy, retrieval
from ideamine.app.context import App
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, InvalidInput, NotFound
from ideamine.base.text import clip
from ideamine.memory import table
from ideamine.memory.model import Memory
from ideamine.memory.search import EpisodeHit
from ideamine.notes.access import Audience, audience_of

# A score this near the best one leaves the choice to the user.
_TIE_MARGIN = 0.3
_MAX_CHOICES = 5
# With no topic, the choice is made among this many of the latest memories.
_LATEST_CONSIDERED = 10


def by_id(app: App, caller: Caller, typed: str) -> Memory:
    """Returns the one memory whose id starts as typed, also a forgotten one.

    Raises Conflict if it is withheld from the caller.
    """
    with app.archive.read() as db:
        matches = table.starting_with(db, typed.strip().lower())
    if len(matches) > 1:
        raise InvalidInput(f"Several memories start with {typed!r}. Give more of the id.")
    if not matches:
        raise NotFound(f"No memory {clip(typed, 40)!r}. `ideamine memory list` shows their ids.")
    require_allowed(app, audience_of(caller), matches[0])
    return matches[0]


def require_allowed(app: App, audience: Audience, memory: Memory) -> None:
    """Raises Conflict if the memory is withheld from the audience."""
    if not privacy.allows_memory(app, audience, memory):
        raise Conflict("That is from an excluded folder, so no model is given it.")


def best_for(app: App, caller: Caller, topic: str) -> list[Memory]:
    """Returns the memory that fits an id or a topic best, or several that fit about as well.

    With no topic, it returns the latest. Raises NotFound if none fits.
    """
    if not topic.strip():
        return [_latest(app, caller)]
    with app.archive.read() as db:
        named = table.starting_with(db, topic.strip())
        # As a topic, its id would find the chats that mention it.
        if table.is_erased(db, topic.strip()):
            raise NotFound("That memory has been erased.")
    if named := privacy.allowed_memories(app, audience_of(caller), named):
        return named
    hits = search(app, caller, topic, _MAX_CHOICES * 2)
    confident = [hit for hit in hits if hit.confidence >= 1]
    if not confident:
        raise NotFound(f"No memory fits {clip(topic, 60)!r}.{_hint(app, caller, topic, hits)}")
    # A saved context stands for the chat that it was saved from.
    saved_from = {hit.memory.session for hit in confident if hit.memory.kind != "chat"}
    confident = [
        hit
        for hit in confident
        if hit.memory.kind != "chat" or hit.memory.session not in saved_from
    ]
    tied = [hit.memory for hit in confident if hit.score > confident[0].score - _TIE_MARGIN]
    return tied[:_MAX_CHOICES]


def search(app: App, caller: Caller, query: str, limit: int) -> list[EpisodeHit]:
    """Searches the memories that the caller may see, and no notes."""
    audience = audience_of(caller)
    answer = retrieval.answer(
        app, caller, query, how_many=0, episodes=limit, audience=audience, rerank=True
    )
    return answer.episodes


def require_remembered(memory: Memory) -> None:
    """Raises Conflict if the memory is forgotten."""
    if memory.forgotten:
        raise Conflict(
            f"That is forgotten. `ideamine memory restore {memory.id}` brings it back.",
            on_page="That is forgotten. Bring it back first, under Forgotten.",
        )


def as_shown_to(caller: Caller, memory: Memory) -> Memory:
    """Returns the memory, but without its text if it is forgotten and the caller is a model.

    The user still sees it, to choose what to restore.
    """
    if not (memory.forgotten and caller.source == "mcp"):
        return memory
    return Memory(
        id=memory.id,
        kind=memory.kind,
        title=f"a forgotten {memory.kind}",
        source=memory.source,
        project=memory.project,
        created=memory.created,
        updated=memory.updated,
        last_used=memory.last_used,
        forgotten=memory.forgotten,
    )


def _latest(app: App, caller: Caller) -> Memory:
    """Returns the latest memory of the caller's project, or else of any, but not its own chat."""
    with app.archive.read() as db:
        latest = table.remembered(db, caller.project, _LATEST_CONSIDERED)
        if not latest:
            latest = table.remembered(db, None, _LATEST_CONSIDERED)
    others = [
        memory
        for memory in privacy.allowed_memories(app, audience_of(caller), latest)
        if memory.kind != "chat" or memory.session != caller.session
    ]
    if not others:
        raise NotFound(
            "Nothing is remembered yet. `ideamine save` or `ideamine import` starts that."
        )
    # A saved context stands for the chat that it was saved from.
    for memory in others:
        if memory.kind != "chat" and memory.session == others[0].session:
            return memory
    return others[0]


def _hint(app: App, caller: Caller, topic: str, weak_hits: list[EpisodeHit]) -> str:
    """Returns what to add to "No memory fits": an entry that does, or else the nearest memories."""
    for near in retrieval.search_entries(app, caller, topic, audience_of(caller)):
        if near.confidence >= 1:
            entry = near.entry
            return f" `ideamine focus --retract {entry.id}` drops “{clip(entry.text, 60)}”."
    if not weak_hits:
        return ""
    return " Perhaps" + "".join(f' {hit.memory.id} "{hit.memory.title}"?' for hit in weak_hits[:2])


def folder_to_resume_in(memory: Memory) -> str:
    """Returns the folder in which to go on with a memory. Raises Conflict if that is missing."""
    if not memory.workspace:  # A chat from the web has none.
        return str(Path.home())
    if not Path(memory.workspace).is_dir():
        raise Conflict(
            f"{memory.workspace} is not on this machine. "
            f"Type `/ideas-resume {memory.id}` in a chat, wherever you work on it now."
        )
    return memory.workspace
