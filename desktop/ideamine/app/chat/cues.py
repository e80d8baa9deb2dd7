"""Chooses the lines that are worth injecting into a chat, the most important first."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from ideamine.app import privacy, retrieval
from ideamine.app.chat.injection import choose_lines
from ideamine.app.context import App
from ideamine.app.memory import instruction_files
from ideamine.app.projects import NOTES_FOLDER
from ideamine.base.caller import Caller
from ideamine.base.clock import age
from ideamine.base.errors import EmbedderUnavailable
from ideamine.base.projects import branch_at
from ideamine.base.text import clip
from ideamine.chats import routine
from ideamine.memory import briefing, entries, persona, reminders, table, wording
from ideamine.memory.briefing import Line
from ideamine.memory.comparing import topic_words
from ideamine.memory.entries import Entry
from ideamine.memory.model import Memory
from ideamine.memory.reminders import Reminder
from ideamine.notes.access import Audience

# Of a chat's focus, these kinds come first, in this order.
_FIRST_KINDS = ("goal", "rejected", "blocker")
# How many lines each source may offer, so that none crowds the others out.
_MAX_FOCUS_ENTRIES = 10
_MAX_OWN_ENTRIES = 2
_MAX_DECISIONS = 3
_MAX_RELATED_ENTRIES = 3
# A shorter prompt has too few words to find a note or a chat by.
_MIN_PROMPT_BYTES = 20
# A recall counts 1 as a match. Nobody has asked for a cue, so it has to be surer than that.
_MIN_CONFIDENCE = 1.2
# How far above the embedder's threshold for a strong match a reminder's subject has to be.
_REMINDER_MARGIN = 0.05
# Each of these reminders costs an embedding, while the hook waits.
_MAX_EMBEDDED_REMINDERS = 20


def standing(app: App, caller: Caller) -> Iterator[Line]:
    """Yields what a chat always has to know: its focus, the rules and the persona."""
    project = caller.project
    now = app.clock()
    with app.archive.read() as db:
        focus = entries.chat_focus(db, caller.session or "")
        facts = persona.active_in(db, project)
        about_claude = entries.active_in(db, project, entries.CLAUDE_KINDS)

    # The newest of a kind come first, since the oldest may not fit.
    focus.reverse()
    for entry in sorted(focus, key=_rank_in_focus)[:_MAX_FOCUS_ENTRIES]:
        yield briefing.entry_line(entry, now)
    for rule in briefing.strongest_first(_rules(app, caller), now):
        yield briefing.entry_line(rule, now)
    # What the user has declared comes before what we have inferred.
    for fact in sorted(facts, key=lambda fact: fact.source != "declared"):
        text = f"The user's {fact.category}: {fact.text_for_chat}"
        yield Line(briefing.FACT_PREFIX + fact.id, text, "fact", fact.text_for_chat, is_whole=True)
    for entry in about_claude[:_MAX_OWN_ENTRIES]:
        yield briefing.entry_line(entry, now)


def left_out_at_chat_start(app: App) -> set[str]:
    """Returns the keys of the standing lines that, in at least one project, do not fit."""
    with app.archive.read() as db:
        projects = {rule.project for rule in entries.rules_in_state(db, "active")}
        projects |= {fact.project for fact in persona.load_facts(db)}
    left_out = set[str]()
    for project in projects:
        lines = list(standing(app, Caller(folder=project)))
        left_out |= {line.key for line in lines} - choose_lines(app, lines, ()).keys()
    return left_out


def orientation(app: App, caller: Caller) -> Iterator[Line]:
    """Yields where the project's last chats stopped, and its latest goals and decisions."""
    project = caller.project
    if not project:
        return
    now = app.clock()
    branch = branch_at(caller.folder or "")
    with app.archive.read() as db:
        saved = table.to_resume(db, project, branch, caller.session, are_chats=False)
        chats = table.to_resume(db, project, branch, caller.session, are_chats=True)
        decisions = entries.active_in(db, project, ("goal", "decision"))

    memories = [*saved, *chats]
    if branch:
        memories.sort(key=lambda memory: memory.branch != branch)
    for memory in privacy.allowed_memories(app, Audience.CUE, memories):
        # Older chats get less room, unless the user has written the summary.
        if memory in chats[1:] and "summary" not in memory.user_fields:
            progress = _progress(memory, length=100, steps=1)
        else:
            progress = _progress(memory, length=300, steps=3)
        text = f"{_opening(memory, branch)} {_heading(memory, now)} {progress}"
        yield Line(memory.id, text, _kind_name(memory), memory.title, is_whole=True)

    decisions = privacy.allowed_entries(app, Audience.CUE, decisions)
    # A decision on an idea or a candidate of no project is not about this one.
    decisions = [entry for entry in decisions if entry.project or not entry.about]
    for entry in decisions[:_MAX_DECISIONS]:
        yield briefing.entry_line(entry, now)


def for_prompt(app: App, caller: Caller, prompt: str) -> Iterator[Line]:
    """Yields what is relevant to a prompt: rules, warnings, entries, notes and one earlier chat."""
    now = app.clock()
    words = topic_words(prompt[:2_000])
    rules = [rule for rule in _rules(app, caller) if briefing.is_relevant(rule, words)]
    for rule in briefing.strongest_first(rules, now):
        yield briefing.entry_line(rule, now)

    if not routine.topic(prompt):  # "Yes, go on" is about nothing that could be searched for.
        return
    if len(prompt.encode()) < _MIN_PROMPT_BYTES:
        if len(words) > 1:
            yield from briefing.warnings(retrieval.search_entries(app, caller, prompt), now)
        return
    answer = retrieval.answer(
        app,
        caller,
        prompt,
        how_many=2,
        episodes=2,
        audience=Audience.CUE,
        min_confidence=_MIN_CONFIDENCE,
    )
    yield from briefing.warnings(answer.entries, now)
    yield from _confident_matches(answer, now)


def due_reminders(app: App, caller: Caller, prompt: str | None) -> list[Reminder]:
    """Returns the reminders that are due at this prompt or, with none, as the chat starts."""
    with app.archive.read() as db:
        waiting = reminders.still_open(db)
    if not waiting:
        return []
    now = app.clock()
    overdue = [reminder for reminder in waiting if reminder.due and reminder.due <= now]
    project = caller.project
    here = [reminder for reminder in waiting if reminder.project in (None, project)]
    if prompt:
        by_context = [reminder for reminder in here if reminder.kind == "context"]
        return overdue + _mentioned_in(app, prompt, by_context)
    by_session = [reminder for reminder in here if reminder.kind == "session"]
    return overdue + [reminder for reminder in by_session if reminder.session != caller.session]


def _rank_in_focus(entry: Entry) -> int:
    if entry.kind in _FIRST_KINDS:
        return _FIRST_KINDS.index(entry.kind)
    return len(_FIRST_KINDS)


def _rules(app: App, caller: Caller) -> list[Entry]:
    """Returns the project's active rules, except those that Claude reads in CLAUDE.md anyway."""
    with app.archive.read() as db:
        rules = entries.active_in(db, caller.project, ["rule"])
    if rules and app.settings.is_on("graduate_rules"):
        return [rule for rule in rules if not instruction_files.has_rule(rule)]
    return rules


def _confident_matches(answer: retrieval.Answer, now: str) -> Iterator[Line]:
    """Yields the entries, the notes and the one chat that match a prompt well enough."""
    for near in answer.entries[:_MAX_RELATED_ENTRIES]:
        # A chat knows its own focus, and rules and warnings have been offered already.
        is_covered = near.entry.session or near.entry.kind in ("rule", *briefing.WARNING_KINDS)
        if near.confidence >= _MIN_CONFIDENCE and not is_covered:
            yield briefing.entry_line(near.entry, now)
    for note in answer.notes:
        # A project's note only repeats its entries.
        if note.superseded_by or note.path.startswith(NOTES_FOLDER):
            continue
        if note.confidence >= _MIN_CONFIDENCE:
            text = f"Note {note.path} ({age(note.date, now)}): {note.snippet}"
            yield Line(note.path, text, "note", note.path)
    for hit in answer.episodes[:1]:
        if hit.confidence < _MIN_CONFIDENCE:
            continue
        memory = hit.memory
        opening = f"From {_heading(memory, now, hit.at)}"
        if hit.kind == memory.kind:  # The chat matched as a whole, and not by one episode.
            text = f"{opening} {_progress(memory, length=320, steps=1)}"
            yield Line(memory.id, text, _kind_name(memory), memory.title)
        else:
            yield Line(hit.key, f"{opening} {hit.text}", _kind_name(memory), memory.title)


def _mentioned_in(app: App, prompt: str, waiting: Sequence[Reminder]) -> list[Reminder]:
    """Returns the reminders whose subject a prompt names, in the same words or in others."""
    found = [reminder for reminder in waiting if reminders.is_mentioned(reminder, prompt[:5_000])]
    rest = [reminder for reminder in waiting if reminder not in found][:_MAX_EMBEDDED_REMINDERS]
    if not rest:
        return found
    loaded = app.embedder.load_if_quick()
    if not loaded or not loaded.model.can_read(prompt):
        return found
    with suppress(EmbedderUnavailable):
        vector = app.embedder.embed_phrase(loaded, clip(prompt, 120))
        threshold = loaded.model.thresholds.strong + _REMINDER_MARGIN

        def is_near(subject: str) -> bool:
            return bool(app.embedder.embed_phrase(loaded, subject) @ vector >= threshold)

        found += [reminder for reminder in rest if any(map(is_near, reminder.about))]
    return found


def _kind_name(memory: Memory) -> str:
    return "chat" if memory.kind == "chat" else "saved context"


def _opening(memory: Memory, branch: str | None) -> str:
    """Returns the words that say what a memory is, and on which branch it was made."""
    is_chat = memory.kind == "chat"
    if not memory.branch:
        return "An earlier chat," if is_chat else "Saved"
    where = f"branch {memory.branch}"
    if memory.branch == branch:
        where = "this branch"
    if is_chat:
        return f"An earlier chat on {where},"
    return f"Saved on {where},"


def _heading(memory: Memory, now: str, at: str | None = None) -> str:
    return f'"{memory.title}" ({wording.origin(memory, now, at)}; id {memory.id}):'


def _progress(memory: Memory, *, length: int, steps: int) -> str:
    """Returns what was left to do, then how things stood, then the pull request."""
    # One step gets 200 characters, and each of several gets half of that.
    next_steps = [clip(step, 200 // min(steps, 2)) for step in memory.next_steps[:steps]]
    parts = []
    if len(next_steps) == 1:
        parts.append(f"Next step: {next_steps[0]}")
    elif next_steps:
        parts.append(f"Next steps: {'; '.join(next_steps)}")
    parts.append(clip(memory.gist or memory.summary, length))
    if memory.pull_request:
        parts.append(memory.pull_request)
    return " · ".join(parts)
