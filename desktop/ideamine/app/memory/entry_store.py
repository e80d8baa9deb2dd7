"""Takes a statement into memory: as new, as said again, or in place of what it contradicts."""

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
from ideamine.base.clock import shifted
from ideamine.base.errors import Conflict, IdeamineError, InvalidInput, NotFound
from ideamine.base.secrets import masked
from ideamine.base.text import clip
from ideamine.memory import entries, forgotten, project_note, replacements
from ideamine.memory.comparing import Claim, Relation, relation
from ideamine.memory.entries import Entry, Kind
from ideamine.memory.rule_detection import rules_in
from ideamine.store import meta

_IDLE = timedelta(minutes=30)
_LONGEST = 2_000
_CHATS_KEPT = 20
_MOST_LINKS = _MOST_NAMED = 3
_NEWS = "news of rules"
# Within one of these, an entry can repeat or contradict another.
_FAMILIES = (
    ("decision", "rejected"),
    ("learning", "gotcha"),
    ("preference", "feedback"),
    ("progress", "outcome"),
)
_EVENTS = ("progress", "outcome", "rejected", "problem", "blocker", "experience")
_INSIGHT = re.compile(
    r"`|\w[/.]\w+\.?\w|->|→|\b(?:turns out|because|learned|found"
    r"|discovered|realized|only works|must|requires|caused)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Stated:
    entry: Entry
    is_repeat: bool
    replaced: Sequence[Entry] = ()


def draft(
    app: App, caller: Caller, kind: Kind, text: str, detail: str = "", *, for_all: bool = False
) -> Entry:
    if _is_in_a_forgotten_chat(app, caller):
        raise Conflict("This chat is forgotten, so nothing that is said in it is remembered.")
    text, own_detail = project_note.split(masked(text))
    if not text or len(text) + len(own_detail) + len(detail) > _LONGEST:
        raise InvalidInput("Give one statement of up to 2,000 characters. A longer text is a note.")
    now, is_claudes = app.clock(), caller.source == "mcp"
    return Entry(
        id=new_id()[:8],
        kind=kind,
        text=text,
        detail=" ".join(masked(f"{own_detail} {detail}").split()),
        project=None if for_all or kind in entries.OF_CLAUDE else caller.project or None,
        source="claude" if is_claudes else "user",
        chats=[caller.session or now[:10]],
        created=now,
        updated=now,
    )


def state(app: App, new: Entry, *, replaces: str | None = None) -> Stated:
    project_notes.reconcile(app, new.project)
    relations = _relations(app, new)
    same, likeness = next(
        ((old, how) for old, how in relations if how in ("same", "fuller")), (None, None)
    )
    # A proposal neither strengthens nor replaces what the user has said.
    is_proposed = new.state == "proposed"
    opposed = [
        old for old, how in relations if how == "opposite" and old.is_live and not is_proposed
    ]
    # In one project, the opposite of what holds for all is an exception.
    overridden = [old for old in opposed if new.project and not (old.project or old.session)]
    opposed = [old for old in opposed if old not in overridden]
    if replaces and not is_proposed:
        if (named := by_id(app, replaces)).kind == "rule" and new.source != "user":
            raise Conflict("Only the user can replace a rule.")
        opposed, same = (
            [*(e for e in opposed if e != named), named],
            None if same == named else same,
        )
    if not same:
        related = [entry.id for entry, how in relations if how == "related"][:_MOST_LINKS]
        kept = replace(new, links=related)
    elif is_proposed:
        kept = same
    else:
        kept = _repeated(replace(same, text=new.text) if likeness == "fuller" else same, new)
        # The user has let these hold beside it, so saying it again replaces nothing.
        if same.is_live and not replaces:
            opposed = [old for old in opposed if old.created > same.created]
            overridden = [old for old in overridden if old.created > same.created]
    kept = replace(kept, overrides=list({*kept.overrides, *(old.id for old in overridden)}))
    replaced = [
        replace(old, state="superseded", replaced_by=kept.id, updated=new.updated)
        for old in opposed
    ]
    store(app, kept, *replaced)
    is_known = same is not None and (is_proposed or same.is_live)
    return Stated(kept, is_known, [*replaced, *overridden])


def let_hold(app: App, entry: Entry) -> Stated:
    """Accepts a proposal, or brings back what was dropped or replaced."""
    now = app.clock()
    if entry.state == "proposed":
        stated = state(app, replace(entry, state="active", source="user", updated=now))
        if stated.entry.id != entry.id:
            store(app, replace(entry, state="retracted", updated=now))
        return stated
    with app.archive.read() as db:
        restored, *others = replacements.undone(db, replace(entry, updated=now))
    store(app, restored, *others)
    return Stated(restored, is_repeat=False)


def store(app: App, *changed: Entry) -> None:
    """And has everything that shows them follow."""
    with app.archive.write() as db:
        entries.store(db, *changed)
    for entry in (each for each in changed if each.state == "active"):
        memory_store.record_fingerprints(app, entry.id, entry.project, entry.updated, entry.line)
    have_followed(
        app,
        {entry.project for entry in changed if not entry.session},
        has_rules=any(entry.kind == "rule" for entry in changed),
    )


def have_followed(app: App, projects: Iterable[str | None], *, has_rules: bool) -> None:
    """Brings the projects' notes, the index and CLAUDE.md up to date."""
    for project in projects:
        project_notes.reconcile(app, project)
    while app.entries.index_a_batch():
        pass
    app.needs_embedding.set()
    if has_rules:
        with suppress(IdeamineError, OSError):  # `ideamine rules --graduate` tells why.
            instruction_files.write_rules(app)


def tell_the_user_later(app: App, statements: Iterable[Stated]) -> None:
    """Of what these have replaced, where only Claude or nobody was there to see it."""
    if ids := [old.id for each in statements for old in each.replaced if not old.session]:
        with app.archive.write() as db:
            replacements.note_unseen(db, ids)


def note_news(db: Connection, line: str) -> None:
    meta.write(db, _NEWS, [*(meta.read(db, _NEWS) or ()), line])


def news(app: App) -> list[str]:
    """What has happened to the user's statements behind their back. Each line is given once."""
    with app.archive.read() as db:
        if not (replacements.has_unseen(db) or meta.read(db, _NEWS)):
            return []
    with app.archive.write() as db:
        unseen, noted = replacements.take_unseen(db), meta.read(db, _NEWS)
        meta.write(db, _NEWS, None)
    lines = [
        f'ideamine replaced "{clip(each.text, 80)}" by "{clip(each.by, 80)}". '
        f"`ideamine focus --restore {each.id}` keeps both."
        for each in unseen[:_MOST_NAMED]
    ]
    if more := len(unseen[_MOST_NAMED:]):
        lines.append(
            f"`ideamine rules` and `ideamine focus` list {more:,} more that were replaced."
        )
    return [*lines, *(noted or ())]


def by_id(app: App, typed: str) -> Entry:
    with app.archive.read() as db:
        found = entries.starting_with(db, typed.strip("^ "))
    if len(found) != 1:
        raise NotFound(
            f"No one entry has the id {clip(typed, 40)!r}. `ideamine rules` and `focus` show them."
        )
    return found[0]


def catch_rules(app: App, caller: Caller, prompt: str) -> list[Stated]:
    """`prompt` has to be as the user typed it."""
    caught = []
    for spotted in rules_in(prompt)[:5]:
        if _is_in_a_forgotten_chat(app, caller):
            break
        rule = draft(app, caller, "rule", spotted.text, for_all=spotted.is_for_all)
        # With no folder to hold in, it would hold in all.
        if spotted.verdict == "rule" and (rule.project or spotted.is_for_all):
            caught.append(state(app, rule))
        elif not _was_dropped(app, rule):
            caught.append(state(app, replace(rule, state="proposed")))
    return caught


def _is_in_a_forgotten_chat(app: App, caller: Caller) -> bool:
    with app.archive.read() as db:
        return forgotten.fate_of_chat(db, caller.session) != "kept"


def _was_dropped(app: App, rule: Entry) -> bool:
    with app.archive.read() as db:
        dropped = entries.rules_in_state(db, "retracted")
    return any(relation(_claim(old), _claim(rule), 0) == "same" for old in dropped)


def checkpoint(app: App, session: str) -> list[Stated]:
    """What of a chat's focus is worth keeping goes to its project. The focus itself stays."""
    with app.archive.read() as db:
        waiting = [entry for entry in entries.of_chat(db, session) if entry.state == "active"]
    promoted = []
    for entry in waiting:
        is_lesson = entry.kind == "experience" and _INSIGHT.search(entry.line)
        if entry.project and (is_lesson or (entry.kind == "rejected" and entry.detail)):
            kind: Kind = "learning" if is_lesson else "rejected"
            promoted.append(state(app, replace(entry, id=new_id()[:8], kind=kind, session=None)))
        store(app, replace(entry, state="weighed"))
    return promoted


def checkpoint_idle_chats(app: App) -> None:
    with app.archive.read() as db:
        idle = entries.idle_chats(db, shifted(app.clock(), -_IDLE))
    for session in idle:
        tell_the_user_later(app, checkpoint(app, session))


def _relations(app: App, new: Entry) -> list[tuple[Entry, Relation]]:
    indexing.embed_pending(app, app.entries.searcher)
    caller = Caller(folder=new.project, session=new.session)
    cosines = {near.entry.id: near.cosine for near in retrieval.entries_near(app, caller, new.text)}
    family = next((kinds for kinds in _FAMILIES if new.kind in kinds), (new.kind,))
    with app.archive.read() as db:
        if new.session:
            others = [each for each in entries.of_chat(db, new.session) if each.kind == new.kind]
        elif new.kind == "rule":
            others = entries.active_or_proposed_rules(db)
        else:
            others = entries.holding_in(db, new.project, family)
    claim, found = _claim(new), []
    for old in (each for each in others if each.id != new.id):
        how = relation(_claim(old), claim, cosines.get(old.id, 0), are_events=new.kind in _EVENTS)
        if new.kind == "goal" and new.session and how not in ("same", "fuller"):
            how = "opposite"  # A chat has one goal, so a new one replaces the old.
        if not (old.project and new.project) or old.project == new.project:
            found.append((old, how))
    return sorted(found, key=lambda each: not each[0].is_live)


def _claim(entry: Entry) -> Claim:
    return Claim.of(entry.text, entry.detail, is_rejection=entry.kind == "rejected")


def _repeated(old: Entry, new: Entry) -> Entry:
    """It widens only if it is said for all projects this time."""
    has_a_new_reason = new.detail.lower() not in old.detail.lower()
    reasons = filter(None, [old.detail, new.detail if has_a_new_reason else ""])
    return replace(
        old,
        detail="; ".join(reasons)[-_LONGEST:],
        project=new.project if old.project or not old.is_live else None,
        source=new.source if old.state == "proposed" else old.source,
        state="active",
        chats=list(dict.fromkeys([*old.chats, *new.chats]))[-_CHATS_KEPT:],
        times=old.times + 1,
        updated=new.updated,
    )
