"""The lines that a chat may be told, the most pressing first."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from ideamine.app import privacy, retrieval
from ideamine.app.context import App
from ideamine.app.memory import instruction_files, memory_store
from ideamine.app.projects import NOTES_FOLDER
from ideamine.base.caller import Caller
from ideamine.base.clock import age
from ideamine.base.errors import EmbedderUnavailable
from ideamine.base.projects import branch_at
from ideamine.base.text import clip
from ideamine.chats import routine
from ideamine.memory import entries, persona, reminders, table, wording
from ideamine.memory.briefing import (
    FACT,
    WARNING_KINDS,
    Line,
    bears_on,
    briefing,
    line_of,
    strongest,
    warnings,
)
from ideamine.memory.comparing import content
from ideamine.memory.entries import Entry
from ideamine.memory.model import Memory
from ideamine.memory.reminders import Reminder
from ideamine.notes.access import Audience

_SHORTEST_PROMPT = 20
# Unasked, so it has to be surer than an answer to a question.
_SURE_ENOUGH = 1.2
# Above the model's threshold for a strong match.
_NEAR_A_REMINDER = 0.05


def standing(app: App, caller: Caller) -> Iterator[Line]:
    """What has to be said again after a compaction."""
    project, now = caller.project, app.clock()
    with app.archive.read() as db:
        focus, facts = entries.of_chat(db, caller.session or ""), persona.applying(db, project)
        own = entries.holding_in(db, project, entries.OF_CLAUDE)
    first = ("goal", "rejected", "blocker")
    # The newest of a kind first, since the oldest may not fit.
    focus.reverse()
    for entry in sorted(focus, key=lambda each: (*first, each.kind).index(each.kind))[:10]:
        yield line_of(entry, now)
    for rule in strongest(_rules(app, caller), now):
        yield line_of(rule, now)
    for fact in sorted(facts, key=lambda each: each.source != "declared"):
        text = f"The user's {fact.category}: {fact.told}"
        yield Line(FACT + fact.id, text, "fact", fact.told, is_whole=True)
    yield from (line_of(entry, now) for entry in own[:2])


def untold(app: App) -> set[str]:
    """The keys of the standing lines that do not fit as a chat starts, in some project or other."""
    with app.archive.read() as db:
        projects = {each.project for each in entries.rules_in_state(db, "active")}
        projects |= {each.project for each in persona.listed(db)}
    left_out = set[str]()
    for project in projects:
        lines = marked_if_stale(app, list(standing(app, Caller(folder=project))))
        left_out |= {line.key for line in lines} - set(briefing(lines, ())[1])
    return left_out


def marked_if_stale(app: App, lines: Sequence[Line]) -> list[Line]:
    # The keys look like "ID", "warning ID" or "ID/POSITION".
    ids = [line.key.rpartition(" ")[2].partition("/")[0] for line in lines]
    stale = memory_store.stale_marks(app, ids)
    return [replace(e, text=stale.get(id, "") + e.text) for e, id in zip(lines, ids, strict=True)]


def orientation(app: App, caller: Caller) -> Iterator[Line]:
    if not (project := caller.project):
        return
    now, branch = app.clock(), branch_at(caller.folder or "")
    with app.archive.read() as db:
        saved, chats = (
            table.to_resume(db, project, branch, caller.session, are_chats=each)
            for each in (False, True)
        )
        holding = entries.holding_in(db, project, ("goal", "decision"))
    holding = privacy.allowed_entries(app, Audience.CUE, holding)
    decided = [entry for entry in holding if entry.project or not entry.about]
    for memory in sorted([*saved, *chats], key=lambda each: not branch or each.branch != branch):
        if not privacy.allows_memory(app, Audience.CUE, memory):
            continue
        what = "An earlier chat" if memory.kind == "chat" else "Saved"
        where = "this branch" if memory.branch == branch else f"branch {memory.branch}"
        opening = f"{what} on {where}," if memory.branch else what + "," * (memory.kind == "chat")
        is_brief = memory in chats[1:] and "summary" not in memory.users_own
        stand = _stand(memory, 100, steps=1) if is_brief else _stand(memory, 300, steps=3)
        text = f"{opening} {_named(memory, now)} {stand}"
        yield Line(memory.id, text, _kind_of(memory), memory.title, is_whole=True)
    yield from (line_of(entry, now) for entry in decided[:3])


def for_prompt(app: App, caller: Caller, prompt: str) -> Iterator[Line]:
    now, words = app.clock(), content(prompt[:2_000])
    bearing = [rule for rule in _rules(app, caller) if bears_on(rule, words)]
    yield from (line_of(rule, now) for rule in strongest(bearing, now))
    if not routine.topic(prompt):
        return
    if len(prompt.encode()) < _SHORTEST_PROMPT:  # Too little to find a note or a chat by.
        yield from warnings(
            retrieval.entries_near(app, caller, prompt) if len(words) > 1 else (), now
        )
        return
    found = retrieval.answer(app, caller, prompt, how_many=2, episodes=2, audience=Audience.CUE)
    yield from warnings(found.entries, now)
    for near in found.entries[:3]:
        is_told = near.entry.session or near.entry.kind in ("rule", *WARNING_KINDS)
        if near.confidence >= _SURE_ENOUGH and not is_told:
            yield line_of(near.entry, now)
    for note in found.notes:
        # A project's note says what its entries do.
        is_of_use = not (note.superseded_by or note.path.startswith(NOTES_FOLDER))
        if note.confidence >= _SURE_ENOUGH and is_of_use:
            text = f"Note {note.path} ({age(note.date, now)}): {note.snippet}"
            yield Line(note.path, text, "note", note.path)
    for hit in found.episodes[:1]:
        if hit.confidence >= _SURE_ENOUGH:
            is_episode = hit.kind != hit.memory.kind
            key, text = (
                (hit.key, hit.text) if is_episode else (hit.memory.id, _stand(hit.memory, 320))
            )
            text = f"From {_named(hit.memory, now, hit.at)} {text}"
            yield Line(key, text, _kind_of(hit.memory), hit.memory.title)


def due_reminders(app: App, caller: Caller, prompt: str | None) -> list[Reminder]:
    """With no `prompt`, the chat is starting."""
    with app.archive.read() as db:
        waiting = reminders.still_open(db)
    project, now = caller.project if waiting else "", app.clock()
    here = [each for each in waiting if each.project in (None, project)]
    about = [each for each in here if each.kind == "context" and prompt]
    return [
        *(each for each in waiting if each.due and each.due <= now),
        *(e for e in here if e.kind == "session" and not prompt and e.session != caller.session),
        *_concerned(app, about, prompt or ""),
    ]


def _rules(app: App, caller: Caller) -> list[Entry]:
    """Not those that CLAUDE.md has."""
    with app.archive.read() as db:
        holding = entries.holding_in(db, caller.project, ["rule"])
    is_graduating = holding and app.settings.is_on("graduate_rules")
    return [rule for rule in holding if not (is_graduating and instruction_files.has_rule(rule))]


def _concerned(app: App, waiting: Sequence[Reminder], prompt: str) -> list[Reminder]:
    by_words = [each for each in waiting if reminders.is_mentioned(each, prompt[:5_000])]
    rest = [each for each in waiting if each not in by_words][:20]
    if not (rest and (loaded := app.embedder.if_quick()) and loaded.model.can_read(prompt)):
        return by_words
    with suppress(EmbedderUnavailable):
        asked, least = (
            app.embedder.of_phrase(loaded, clip(prompt, 120)),
            loaded.model.thresholds.strong + _NEAR_A_REMINDER,
        )
        by_words += [
            r
            for r in rest
            if any(app.embedder.of_phrase(loaded, s) @ asked >= least for s in r.about)
        ]
    return by_words


def _kind_of(memory: Memory) -> str:
    return "chat" if memory.kind == "chat" else "saved context"


def _named(memory: Memory, now: str, at: str | None = None) -> str:
    return f'"{memory.title}" ({wording.origin(memory, now, at)}; id {memory.id}):'


def _stand(memory: Memory, length: int, steps: int = 1) -> str:
    """How things stood, and what was left to do."""
    shown = [clip(step, 200 // min(steps, 2)) for step in memory.next_steps[:steps]]
    left = f"Next step{'s' * (len(shown) > 1)}: {'; '.join(shown)} · " if shown else ""
    request = f" · {memory.pull_request}" if memory.pull_request else ""
    return left + clip(memory.gist or memory.summary, length) + request
