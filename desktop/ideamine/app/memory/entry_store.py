"""Records an entry: as new, as a repeat, or in place of what it contradicts.

Entries come from `remember`, from the rules in a prompt, and from a checkpoint of a chat's focus.
What they replace unseen is reported to the user later, as news.
"""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from sqlite3 import Connection

from ideamine.app import indexing, retrieval
from ideamine.app.context import App
from ideamine.app.memory import instruction_files, memory_store, project_notes
from ideamine.base.caller import Caller, new_id
from ideamine.base.clock import shift_time
from ideamine.base.errors import Conflict, IdeamineError, InvalidInput, NotFound
from ideamine.base.secrets import masked
from ideamine.base.text import clip
from ideamine.memory import entries, forgotten, project_note, replacements, wording
from ideamine.memory.comparing import Claim, Relation, relation
from ideamine.memory.entries import Entry, Kind, State
from ideamine.memory.project_note import MAX_ENTRY_LENGTH
from ideamine.memory.rule_detection import rules_in
from ideamine.store import meta
from ideamine.store.revisions import Revision, for_storing, inverses

# An entry keeps the ids of this many of the last chats that said it, and of related entries.
_MAX_CHATS = 20
_MAX_LINKS = 3
_MAX_RULES_PER_PROMPT = 5
# The news names this many replacements, and counts the rest.
_MAX_REPLACEMENTS_IN_NEWS = 3
_NEWS_KEY = "news of rules"
# A chat that has logged nothing for this long gets a checkpoint.
_IDLE_TIME = timedelta(minutes=30)
# Within one of these groups of kinds, an entry can repeat or contradict another.
_FAMILIES = (
    ("decision", "rejected"),
    ("learning", "gotcha"),
    ("preference", "feedback"),
    ("progress", "outcome"),
)
# These kinds report what happened, so one with another value is one more and corrects nothing.
_EVENT_KINDS = ("progress", "outcome", "rejected", "problem", "blocker", "experience")
# Signs that an experience is worth keeping: code, a path, an arrow, or words like "turns out".
_INSIGHT = re.compile(
    r"`|\w[/.]\w+\.?\w|->|→|\b(?:turns out|because|learned|found"
    r"|discovered|realized|only works|must|requires|caused)\b",
    re.IGNORECASE,
)
_STATE_WORDS: dict[State, str] = {
    "active": "in force",
    "weighed": "in force",
    "proposed": "a proposal",
    "superseded": "replaced",
    "retracted": "retracted",
}

_Relations = list[tuple[Entry, Relation]]


@dataclass(frozen=True)
class RecordResult:
    """The outcome of recording an entry."""

    entry: Entry
    """The entry as it is stored. For a repeat, that is the earlier one."""
    is_repeat: bool
    replaced: Sequence[Entry] = ()
    """The entries that it has superseded, or overrides in its project."""
    revisions: Sequence[Revision] = ()

    def format_lines(self, now: str) -> list[str]:
        """Returns the entry's row, and a line for each entry that it replaces."""
        return [wording.entry_row(self.entry, now), *map(wording.replacement_notice, self.replaced)]


def by_id(app: App, typed: str) -> Entry:
    """Returns the one entry whose id starts as typed, or raises NotFound."""
    with app.archive.read() as db:
        matches = entries.starting_with(db, typed.strip("^ "))  # A note shows it as ^ID.
    if len(matches) != 1:
        raise NotFound(
            f"No one entry has the id {clip(typed, 40)!r}. `ideamine rules` and `focus` show them."
        )
    return matches[0]


def require_state(entry: Entry, expected: State) -> None:
    """Raises Conflict if the entry has left the state in which the caller saw it."""
    # A checkpoint weighs a chat's entry, which changes nothing that the user sees.
    if _STATE_WORDS[entry.state] != _STATE_WORDS[expected]:
        state = _STATE_WORDS[entry.state]
        raise Conflict(f"Nothing changed, since “{clip(entry.text, 60)}” is {state} by now.")


def draft(
    app: App, caller: Caller, kind: Kind, text: str, detail: str = "", *, for_all: bool = False
) -> Entry:
    """Builds a masked entry from what the caller said, without storing it."""
    if _is_in_a_forgotten_chat(app, caller):
        raise Conflict("This chat is forgotten, so nothing that is said in it is remembered.")
    text, inline_detail = project_note.split_detail(masked(text))
    require_statement(text, inline_detail + detail)
    now = app.clock()
    project = None
    if not for_all and kind not in entries.CLAUDE_KINDS:
        project = caller.project or None
    return Entry(
        id=new_id()[:8],
        kind=kind,
        text=text,
        detail=" ".join(masked(f"{inline_detail} {detail}").split()),
        project=project,
        source="claude" if caller.source == "mcp" else "user",
        chats=[caller.session or now[:10]],  # Outside a chat, each day counts as one.
        created=now,
        updated=now,
    )


def require_statement(text: str, detail: str) -> None:
    """Raises InvalidInput if an entry's text is empty, or with its detail too long."""
    if not text:
        raise InvalidInput("Write down what to remember, in one statement.", field="text")
    if len(text) + len(detail) > MAX_ENTRY_LENGTH:
        message = "Give one statement of up to 2,000 characters. A longer text is a note."
        raise InvalidInput(message, field="text")


def record(app: App, new: Entry, *, replaces: str | None = None) -> RecordResult:
    """Stores an entry, or merges it into one that it repeats, and replaces what it contradicts.

    `replaces` is the id of an entry to replace whatever its words are.
    """
    project_notes.reconcile(app, new.project)  # So that it is compared with the note's edits too.
    relations = _compare_with_stored(app, new)
    repeats = ((old, how) for old, how in relations if how in ("same", "fuller"))
    repeated, how_repeated = next(repeats, (None, None))

    # Find what it puts out of force. A proposal replaces nothing that the user has said.
    is_proposed = new.state == "proposed"
    superseded: list[Entry] = []
    overridden: list[Entry] = []
    if not is_proposed:
        superseded, overridden = _contradicted(new, relations)
    if replaces and not is_proposed:
        named = by_id(app, replaces)
        if named.kind == "rule" and new.source != "user":
            raise Conflict("Only the user can replace a rule.")
        superseded = [*(old for old in superseded if old != named), named]
        if repeated == named:
            repeated = None

    # Choose the entry that stands for it.
    if not repeated:
        related = [old.id for old, how in relations if how == "related"]
        kept = replace(new, links=related[:_MAX_LINKS])
    elif is_proposed:  # Nor does a proposal strengthen anything.
        kept = repeated
    else:
        kept = _merge_repeat(repeated, new)
        if how_repeated == "fuller":
            kept = replace(kept, text=new.text)
        # The user has let the older ones stand beside it, so saying it again does not replace them.
        if repeated.is_live and not replaces:
            superseded = [old for old in superseded if old.created > repeated.created]
            overridden = [old for old in overridden if old.created > repeated.created]

    kept = replace(kept, overrides=list({*kept.overrides, *(old.id for old in overridden)}))
    superseded = [
        replace(old, state="superseded", replaced_by=kept.id, updated=new.updated)
        for old in superseded
    ]
    revisions = store(app, kept, *superseded)
    is_repeat = repeated is not None and (is_proposed or repeated.is_live)
    return RecordResult(kept, is_repeat, [*superseded, *overridden], revisions)


def activate(app: App, entry: Entry) -> RecordResult:
    """Accepts a proposal, or brings back an entry that was retracted or replaced."""
    now = app.clock()
    if entry.state == "proposed":
        result = record(app, replace(entry, state="active", source="user", updated=now))
        if result.entry.id != entry.id:  # It was merged into another.
            merged = store(app, replace(entry, state="retracted", updated=now))
            return replace(result, revisions=[*result.revisions, *merged])
        return result
    with app.archive.read() as db:
        restored, *others = replacements.undo(db, replace(entry, updated=now))
    return RecordResult(restored, is_repeat=False, revisions=store(app, restored, *others))


def store(app: App, *changed: Entry) -> list[Revision]:
    """Stores entries as they are, and updates all that is derived from them."""
    with app.archive.write() as db:
        revisions = for_storing(db, entries.ROWS, changed)
        entries.store(db, *changed)
    for entry in changed:
        if entry.state == "active":
            memory_store.record_fingerprint(app, entry.id, entry.project, entry.updated, entry.line)
    projects = {entry.project for entry in changed if not entry.session}
    refresh_derived(app, projects, has_rules=any(entry.kind == "rule" for entry in changed))
    return revisions


def offer_undo(app: App, caller: Caller, revisions: Sequence[Revision]) -> None:
    """Lets the caller's change be undone. That retracts the entries which it has added."""

    def revert() -> None:
        with app.archive.read() as db:
            steps = inverses(db, revisions)
        store(app, *(step.after or replace(step.before, state="retracted") for step in steps))

    app.reversals.offer(caller.change_id, revert)


def refresh_derived(app: App, projects: Iterable[str | None], *, has_rules: bool) -> None:
    """Updates the projects' notes and the index, and CLAUDE.md too if the change `has_rules`."""
    for project in projects:
        project_notes.reconcile(app, project)
    while app.entries.index_a_batch():
        pass
    app.needs_embedding.set()
    if has_rules:
        with suppress(IdeamineError, OSError):  # `ideamine rules --graduate` reports the error.
            instruction_files.write_rules(app)


def capture_rules(app: App, caller: Caller, prompt: str) -> list[RecordResult]:
    """Records the rules and proposals in a prompt, which must be as the user typed it."""
    results = []
    for detected in rules_in(prompt)[:_MAX_RULES_PER_PROMPT]:
        if _is_in_a_forgotten_chat(app, caller):
            break
        rule = draft(app, caller, "rule", detected.text, for_all=detected.is_for_all)
        # A rule with no project would apply in all, so unless it says so it is only proposed.
        if detected.verdict == "rule" and (rule.project or detected.is_for_all):
            results.append(record(app, rule))
        elif not _was_retracted(app, rule):
            results.append(record(app, replace(rule, state="proposed")))
    return results


def checkpoint(app: App, session: str) -> list[RecordResult]:
    """Copies a chat's lessons, and its rejections that have a reason, to its project.

    The focus itself stays, and is marked as weighed so that no later checkpoint copies it again.
    """
    with app.archive.read() as db:
        waiting = [entry for entry in entries.chat_focus(db, session) if entry.state == "active"]
    promoted = []
    for entry in waiting:
        kind = _kind_for_project(entry)
        if kind and entry.project:
            promoted.append(record(app, replace(entry, id=new_id()[:8], kind=kind, session=None)))
        store(app, replace(entry, state="weighed"))
    return promoted


def checkpoint_idle_chats(app: App) -> None:
    """Runs a checkpoint for each chat that has logged nothing for a while."""
    with app.archive.read() as db:
        idle = entries.idle_chats(db, shift_time(app.clock(), -_IDLE_TIME))
    for session in idle:
        queue_replacement_news(app, checkpoint(app, session))


def queue_replacement_news(app: App, results: Iterable[RecordResult]) -> None:
    """Queues news of what these have replaced, for when only Claude or nobody saw it happen."""
    ids = [old.id for result in results for old in result.replaced if not old.session]
    if ids:
        with app.archive.write() as db:
            replacements.mark_unseen(db, ids)


def queue_news(db: Connection, line: str) -> None:
    """Queues a line for `pop_news`."""
    meta.write(db, _NEWS_KEY, [*(meta.read(db, _NEWS_KEY) or ()), line])


def pop_news(app: App) -> list[str]:
    """Returns lines on what has happened to the user's entries unseen, and empties the queue."""
    # There is rarely any, so a prompt should not wait for the write lock to find that out.
    with app.archive.read() as db:
        if not (replacements.has_unseen(db) or meta.read(db, _NEWS_KEY)):
            return []
    with app.archive.write() as db:
        unseen = replacements.pop_unseen(db)
        queued = meta.read(db, _NEWS_KEY) or []
        meta.write(db, _NEWS_KEY, None)
    lines = [
        f'ideamine replaced "{clip(old.text, 80)}" by "{clip(old.by, 80)}". '
        f"`ideamine focus --restore {old.id}` keeps both."
        for old in unseen[:_MAX_REPLACEMENTS_IN_NEWS]
    ]
    more = len(unseen) - len(lines)
    if more:
        lines.append(
            f"`ideamine rules` and `ideamine focus` list {more:,} more that were replaced."
        )
    return [*lines, *queued]


def _compare_with_stored(app: App, new: Entry) -> _Relations:
    """Compares a new entry with each that it could repeat or contradict. Live ones are first."""
    indexing.embed_pending(app, app.entries.searcher)
    caller = Caller(folder=new.project, session=new.session)
    cosines = {
        near.entry.id: near.cosine for near in retrieval.search_entries(app, caller, new.text)
    }
    with app.archive.read() as db:
        if new.session:
            stored = [old for old in entries.chat_focus(db, new.session) if old.kind == new.kind]
        elif new.kind == "rule":
            stored = entries.active_or_proposed_rules(db)
        else:
            family = next((kinds for kinds in _FAMILIES if new.kind in kinds), (new.kind,))
            stored = entries.active_in(db, new.project, family)
    claim = Claim.of_entry(new)
    are_events = new.kind in _EVENT_KINDS
    relations: _Relations = []
    for old in stored:
        is_of_another_project = old.project and new.project and old.project != new.project
        if old.id == new.id or is_of_another_project:
            continue
        how = relation(Claim.of_entry(old), claim, cosines.get(old.id, 0), are_events=are_events)
        if new.kind == "goal" and new.session and how not in ("same", "fuller"):
            how = "opposite"  # A chat has one goal, so a new one replaces the old.
        relations.append((old, how))
    return sorted(relations, key=lambda pair: not pair[0].is_live)


def _contradicted(new: Entry, relations: _Relations) -> tuple[list[Entry], list[Entry]]:
    """Returns the live entries that a new one supersedes, and those that it only overrides."""
    superseded, overridden = [], []
    for old, how in relations:
        if how != "opposite" or not old.is_live:
            continue
        # In one project, the opposite of an entry for all projects is an exception to it.
        if new.project and not (old.project or old.session):
            overridden.append(old)
        else:
            superseded.append(old)
    return superseded, overridden


def _merge_repeat(old: Entry, new: Entry) -> Entry:
    """Returns `old` as said once more, active and with any new reason added."""
    reasons = [old.detail] if old.detail else []
    if new.detail.lower() not in old.detail.lower():
        reasons.append(new.detail)
    # One that applies in all projects stays so. Any other widens only if it is said for all now.
    project = new.project
    if old.is_live and not old.project:
        project = None
    return replace(
        old,
        detail="; ".join(reasons)[-MAX_ENTRY_LENGTH:],
        project=project,
        source=new.source if old.state == "proposed" else old.source,
        state="active",
        chats=list(dict.fromkeys([*old.chats, *new.chats]))[-_MAX_CHATS:],
        times=old.times + 1,
        updated=new.updated,
    )


def _kind_for_project(entry: Entry) -> Kind | None:
    """Returns the kind as which a chat's entry is worth keeping for its project, if it is."""
    if entry.kind == "experience" and _INSIGHT.search(entry.line):
        return "learning"
    if entry.kind == "rejected" and entry.detail:
        return "rejected"
    return None


def _is_in_a_forgotten_chat(app: App, caller: Caller) -> bool:
    with app.archive.read() as db:
        return forgotten.fate_of_chat(db, caller.session) != "kept"


def _was_retracted(app: App, rule: Entry) -> bool:
    """Whether the user has dropped this very rule before, and so should not be asked again."""
    with app.archive.read() as db:
        retracted = entries.rules_in_state(db, "retracted")
    claim = Claim.of_entry(rule)
    return any(relation(Claim.of_entry(old), claim, 0) == "same" for old in retracted)
