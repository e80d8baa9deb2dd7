"""Judges again the rules that release 1.0.0 caught, most of which were orders for one moment."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from sqlite3 import Connection

from ideamine.base.clock import shifted
from ideamine.memory import entries, events, replacements, table
from ideamine.memory.comparing import Claim, relation
from ideamine.memory.entries import Entry
from ideamine.memory.events import Event
from ideamine.memory.model import id_for
from ideamine.memory.rule_detection import Spotted, rules_in
from ideamine.store import feed

_A_MOMENT = timedelta(seconds=5)
_A_DAY = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Rejudged:
    demoted: int
    narrowed: int
    """Of the rules that still hold, but no longer in all projects."""


def rejudge(db: Connection, given: Sequence[Entry], *, has_log: bool) -> Rejudged:
    """The log and the feed are only of this machine's own entries."""
    log = events.of_kind(db, "rule") if has_log else []
    log_start = events.start(db) if has_log else None
    writes = feed.counts(db, entries.FEED_KIND) if has_log else {}
    judged = {}
    for rule in (each for each in given if each.kind == "rule" and each.state != "retracted"):
        catches = [each for each in log if rule.id in each.keys]
        if _was_only_caught(rule, catches, log_start, writes.get(rule.id)):
            judged[rule.id] = _judged(db, rule, catches)
    demoted = {each for each, (rule, *_) in judged.items() if rule.state == "proposed"}
    narrowed = 0
    for entry in given:
        new, *copies = judged.get(entry.id, [entry])
        if new.state == "superseded" and new.replaced_by in demoted:
            is_sound = entry.id not in judged or _passes(_spotted(db, entry))
            new = replace(new, state="active" if is_sound else "proposed", replaced_by=None)
        if (new := _with_true_exceptions(db, new)) != entry:
            entries.store(db, new, *copies)
        narrowed += new.is_live and new.project != entry.project
    replaced = (e.id for e in given if e.state == "superseded" and not e.session)
    replacements.note_unseen(db, [*replaced, *(each for e in given for each in e.overrides)])
    return Rejudged(len(demoted), narrowed)


def _was_only_caught(
    rule: Entry, catches: Sequence[Event], log_start: str | None, writes: int | None
) -> bool:
    """As opposed to entered, accepted, reworded or widened by the user.

    That release did not record which. But outside a chat it put the day in place of the chat's id,
    it logged each catch, and each catch or edit was one write and moved `updated`.
    """
    if rule.source != "user" or any(map(_A_DAY.fullmatch, rule.chats)):
        return False
    is_all_logged = log_start is not None and log_start <= shifted(rule.created, _A_MOMENT)
    if is_all_logged and not (catches and catches[0].at <= shifted(rule.created, _A_MOMENT)):
        return False
    if rule.state == "superseded":
        return True
    if rule.times == 1:
        return rule.updated == rule.created
    return (writes or 0) <= (len(catches) if is_all_logged else rule.times)


def _judged(db: Connection, rule: Entry, catches: Sequence[Event]) -> list[Entry]:
    """The rule, and a copy for each further project in which it was said."""
    spotted, places = _spotted(db, rule), [rule.project]
    if not rule.project and not any(each.is_for_all for each in spotted):
        chats = table.by_ids(db, [id_for("claude-code", chat) for chat in rule.chats]).values()
        seen = [
            *(each.project for each in catches),
            *(each.project for each in chats),
            *events.projects_of(db, rule.chats),
        ]
        # With its project unknown, only the user can say where it holds.
        spotted = spotted if any(seen) else []
        places = [*dict.fromkeys(filter(None, seen))] or places
    rule = replace(rule, project=places[0])
    if not (rule.is_live and _passes(spotted)):
        return [replace(rule, state="proposed") if rule.is_live else rule]
    return [rule, *(replace(rule, id=id_for(rule.id, p or "")[:8], project=p) for p in places[1:])]


def _spotted(db: Connection, rule: Entry) -> list[Spotted]:
    """In its prompt where that is kept, since a line of a pasted plan looks sound by itself."""
    turns = (t for chat in rule.chats for t in table.turns(db, id_for("claude-code", chat)))
    prompts = [t.text for t in turns if t.role == "user" and rule.text in " ".join(t.text.split())]
    found = (each for prompt in prompts or [rule.line] for each in rules_in(prompt))
    return [each for each in found if each.text in rule.line or rule.text in each.text]


def _passes(spotted: Sequence[Spotted]) -> bool:
    return any(each.verdict == "rule" for each in spotted)


def _with_true_exceptions(db: Connection, entry: Entry) -> Entry:
    def is_opposite(old: Entry) -> bool:
        claims = (
            Claim.of(e.text, e.detail, is_rejection=e.kind == "rejected") for e in (old, entry)
        )
        return relation(next(claims), next(claims), 0) == "opposite"

    excepted = entries.by_ids(db, entry.overrides)
    return replace(entry, overrides=[each for each in excepted if is_opposite(excepted[each])])
