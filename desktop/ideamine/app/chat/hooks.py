"""What memory does as a chat starts, at each prompt or tool call, and as it ends."""

import hashlib
import json
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ideamine.app import privacy, retrieval
from ideamine.app.builds import reports
from ideamine.app.chat import cues, waiting_ideas
from ideamine.app.context import App
from ideamine.app.ideas import loose_ends
from ideamine.app.memory import chat_import, entry_store, project_notes, redigesting
from ideamine.app.memory.entry_store import Stated
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.text import clip, count
from ideamine.chats import open_chats
from ideamine.chats.chat import typed
from ideamine.memory import reminders, wording
from ideamine.memory.briefing import REMINDER, Line, briefing, receipt, warnings
from ideamine.memory.events import INJECTED, Event
from ideamine.notes import guard
from ideamine.store import meta

# The hook waits a second. What comes later is not seen, and must not count as told.
_DEADLINE_SECONDS = 0.85
_READ_AT_A_START, _REDIGESTING_SECONDS = 2_000_000, 0.15
# Logged in place of a chat's id, so that a loose end is announced in one chat only.
_LOOSE_ENDS = "loose ends"
_TURNED_AWAY = "cache turned away"
_RECALL_FIRST = (
    "This folder is the user's ideamine vault. Its `recall` tool searches these notes by words and "
    "meaning and gives only the lines that answer, and `note_read` opens one. Use those. If you "
    "do need this exact search or listing, run it again unchanged."
)


@dataclass(frozen=True, kw_only=True)
class Told(Reply):
    """The message goes to the model."""

    for_the_user: str = ""

    def showing(self, *lines: str) -> "Told":
        return replace(self, for_the_user="\n".join(filter(None, [self.for_the_user, *lines])))


@operation(internal=True, tag="memory")
def chat_started(
    app: App, caller: Caller, *, transcript: str | None = None, compacted: bool = False
) -> Told:
    """Reminders, rules, the persona, and where the project's last chats stopped."""
    due = [r for r in cues.due_reminders(app, caller, None) if r.kind != "session" or not compacted]
    if not privacy.is_memory_on(app, caller.folder):
        return _tell(app, caller, due, [])
    if caller.folder:
        app.project_at(caller.folder)  # If it has moved, its memory follows.
    _note(app, transcript, has_ended=False)
    chat_import.take_in_open_chats(app, most_bytes=_READ_AT_A_START)  # /clear has just ended one.
    until = time.monotonic() + _REDIGESTING_SECONDS
    redigesting.catch_up(
        app,
        lambda: time.monotonic() > until,
        project=caller.project,
        most_bytes=_READ_AT_A_START,
    )
    entry_store.checkpoint_idle_chats(app)
    project_notes.follow_edits(app, caller.project)
    standing = list(cues.standing(app, caller))
    again = [line.key for line in standing] if compacted else []
    told = _tell(
        app, caller, due, [*standing, *([] if compacted else cues.orientation(app, caller))], again
    )
    return told if compacted else told.showing(*entry_store.news(app), _new_loose_ends(app, caller))


def _new_loose_ends(app: App, caller: Caller) -> str:
    """Each is announced once, in its project."""
    project = caller.project
    ends = [end for end, chat in loose_ends.on_offer(app) if chat.project == project]
    known = app.events.injected(_LOOSE_ENDS) if ends else set()
    if not (new := [end for end in ends if end.id not in known]):
        return ""
    said = f"Showed you {count(len(new), 'loose end')}. The model did not see it."
    app.events.record(Event(app.clock(), INJECTED, _LOOSE_ENDS, project, said, [e.id for e in new]))
    return f"An earlier chat put this off: “{clip(new[0].text, 120)}” /ideas-loose lists such work."


@operation(internal=True, tag="memory")
def chat_prompted(app: App, caller: Caller, *, prompt: str, is_heard: bool = True) -> Told:
    """Catches the rules in a prompt, and gives what bears on it."""
    deadline, text = time.monotonic() + _DEADLINE_SECONDS, typed(prompt)
    if not text or text.startswith("/"):
        return Told()
    remembers = privacy.is_memory_on(app, caller.folder)
    stated = entry_store.catch_rules(app, caller, prompt) if remembers else []
    caught = [each.entry for each in stated]
    for rule in caught:
        app.events.record(
            Event(app.clock(), "rule", caller.session, rule.project, rule.text, [rule.id])
        )
    if not is_heard:
        entry_store.tell_the_user_later(app, stated)
        return Told()
    waiting_idea = waiting_ideas.start(app, caller, text)
    due = cues.due_reminders(app, caller, text)
    lines = cues.for_prompt(app, caller, text) if remembers else ()
    new = [line for line in lines if line.key not in [rule.id for rule in caught]]
    if app.host and time.monotonic() > deadline:
        entry_store.tell_the_user_later(app, stated)
        return Told()
    told = _tell(app, caller, due, new)
    news = entry_store.news(app) if remembers else []
    return told.showing(*(line for each in stated for line in _noted(each)), *news, waiting_idea())


def _noted(stated: Stated) -> Iterator[str]:
    rule, quoted = stated.entry, f'"{clip(stated.entry.text, 80)}"'
    if not rule.is_live and not stated.is_repeat:
        yield f"Is {quoted} a standing rule? `/ideas-rules accept {rule.id}` makes it one."
    elif not stated.is_repeat or stated.replaced:
        yield f"ideamine keeps the rule {quoted}. `/ideas-rules drop {rule.id}` drops it."
    yield from (wording.replacing(old, in_a_chat=True) for old in stated.replaced)


@operation(internal=True, tag="memory")
def check_tool(app: App, caller: Caller, *, input: dict[str, Any]) -> Told:
    """The rejected approaches and gotchas that a tool call comes near."""
    said = (input.get(key) for key in ("description", "command", "new_string", "content"))
    text = "\n".join(each for each in said if isinstance(each, str)).strip()
    if not (text and privacy.is_memory_on(app, caller.folder)):
        return Told()
    return _tell(app, caller, [], warnings(retrieval.entries_near(app, caller, text), app.clock()))


@operation(internal=True, tag="memory")
def chat_ended(app: App, caller: Caller, *, transcript: str | None = None) -> Reply:
    """Ends its builds, and notes that it is to be taken in by the owner, or else this process."""
    if session := caller.session:
        app.after_reply.append(lambda: reports.end_chat(app, session))
    if privacy.is_memory_on(app, caller.folder):
        _note(app, transcript, has_ended=True)
    return Reply()


def _note(app: App, transcript: str | None, *, has_ended: bool) -> None:
    if transcript:
        with app.archive.write() as db:
            open_chats.note(db, transcript, app.clock(), has_ended=has_ended)


def _tell(
    app: App,
    caller: Caller,
    due: Sequence[reminders.Reminder],
    lines: Iterable[Line],
    again: Iterable[str] = (),
) -> Told:
    """Returns the lines that are new to this chat, and names them to the user."""
    reminding = [
        Line(REMINDER + r.id, f"Remind the user (id {r.id}): {r.text}", "reminder", r.text)
        for r in due
    ]
    if not (caller.session and (lines := [*reminding, *lines])):
        return Told()
    known = app.events.injected(caller.session) - set(again)
    text, keys = briefing(cues.marked_if_stale(app, lines), known)
    if text:
        where = (caller.session, caller.project)
        app.events.record(Event(app.clock(), INJECTED, *where, text, keys))
    shown = [each for each in due if REMINDER + each.id in keys]
    if once := [replace(each, done=app.clock()) for each in shown if each.kind == "session"]:
        with app.archive.write() as db:
            reminders.ROWS.put(db, *once)
    # A reminder is shown in full, on a line of its own.
    told = {line.key: line for line in lines if line.key in keys and line not in reminding}
    return Told(message=text).showing(*(f"⏰ {r.text}" for r in shown), receipt(told.values()))


@operation(uses_archive=False, internal=True, tag="notes")
def guard_vault(app: App, caller: Caller, *, tool: str, input: dict[str, Any]) -> Reply:
    """Why Claude should not make this tool call, or nothing. A call that it repeats may pass."""
    if not guard.looks_through(app.notes.folder().root, tool, input, caller.folder or ""):
        return Reply()
    essence = [caller.session, tool, *(input.get(key) for key in ("command", "pattern", "path"))]
    mark = hashlib.sha256(json.dumps(essence).encode()).hexdigest()[:16]
    with app.recall_index.write() as db:
        marks = meta.read(db, _TURNED_AWAY) or []
        meta.write(db, _TURNED_AWAY, [*marks[-50:], mark])
    return Reply(message="" if mark in marks else _RECALL_FIRST)
