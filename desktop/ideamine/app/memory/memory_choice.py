"""Which memory the user means by a topic, an id, or nothing at all."""

from ideamine.app import privacy, retrieval
from ideamine.app.context import App
from ideamine.app.memory import memory_store
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, NotFound
from ideamine.base.text import clip
from ideamine.memory import table
from ideamine.memory.model import Memory
from ideamine.memory.search import Hit
from ideamine.notes.access import audience_of

# A score this near the best one leaves the choice to the user.
_AS_GOOD = 0.3
_MOST_OFFERED = 5


def best_for(app: App, caller: Caller, topic: str) -> list[Memory]:
    """One, or several that fit about as well."""
    audience = audience_of(caller)
    with app.archive.read() as db:
        named = table.starting_with(db, topic.strip())
        if named := privacy.allowed_memories(app, audience, named):
            return named
        if not topic.strip():
            here = table.remembered(db, caller.project, 10)
            latest = here or table.remembered(db, None, 10)
            latest = privacy.allowed_memories(app, audience, latest)
            if not (
                others := [m for m in latest if m.kind != "chat" or m.session != caller.session]
            ):
                raise NotFound(
                    "Nothing is remembered yet. `ideamine save` or `ideamine import` starts that."
                )
            saved = (m for m in others if m.kind != "chat" and m.session == others[0].session)
            return [next(saved, others[0])]
    hits = matching(app, caller, topic, _MOST_OFFERED * 2)
    if not (sure := [hit for hit in hits if hit.confidence >= 1]):
        nearest = "".join(f' {hit.memory.id} "{hit.memory.title}"?' for hit in hits[:2])
        near = retrieval.entries_near(app, caller, topic, audience)
        stated = (each.entry for each in near if each.confidence >= 1)
        hints = [f" `ideamine focus --retract {e.id}` drops “{clip(e.text, 60)}”." for e in stated]
        hint = hints[0] if hints else nearest and f" Perhaps{nearest}"
        raise NotFound(f"No memory fits {clip(topic, 60)!r}.{hint}")
    # A context stands for the chat that it was saved from.
    summed_up = {hit.memory.session for hit in sure if hit.memory.kind != "chat"}
    sure = [hit for hit in sure if hit.memory.kind != "chat" or hit.memory.session not in summed_up]
    return [hit.memory for hit in sure if hit.score > sure[0].score - _AS_GOOD][:_MOST_OFFERED]


def by_id(app: App, caller: Caller, memory_id: str) -> Memory:
    """Returns the memory with this id, unless it is withheld from the caller."""
    memory = memory_store.by_id(app, memory_id)
    if not privacy.allows_memory(app, audience_of(caller), memory):
        raise Conflict("That is from an excluded folder, so no model is given it.")
    return memory


def matching(app: App, caller: Caller, query: str, how_many: int) -> list[Hit]:
    return retrieval.answer(
        app, caller, query, how_many=0, episodes=how_many, audience=audience_of(caller)
    ).episodes
