"""Judges again the rules that release 1.0.0 captured, most of which were orders for one moment."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from sqlite3 import Connection

from ideamine.base.clock import shift_time
from ideamine.memory import entries, events, replacements, table
from ideamine.memory.comparing import Claim, relation
from ideamine.memory.entries import Entry
from ideamine.memory.events import MemoryEvent
from ideamine.memory.model import id_for
from ideamine.memory.rule_detection import DetectedRule, rules_in
from ideamine.store import feed

# An event that is logged this soon after a rule was created is its first capture.
_LOGGING_DELAY = timedelta(seconds=5)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Rejudged:
    demoted: int
    """The number of rules that are now proposals."""
    narrowed: int
    """The number of rules that still apply, but no longer in all projects."""


def rejudge(db: Connection, candidates: Sequence[Entry], *, has_log: bool) -> Rejudged:
    """Demotes or narrows the captured rules among the entries, and restores what they replaced.

    `has_log` says that the entries are this machine's own, so its event log and feed cover them.
    """
    judged = _judge_captured_rules(db, candidates, has_log=has_log)
    demoted = {rule_id for rule_id, (rule, *_) in judged.items() if rule.state == "proposed"}
    narrowed = 0
    for entry in candidates:
        new, *copies = judged.get(entry.id, [entry])
        # What a demoted rule had replaced comes back, as a proposal if it is no real rule either.
        if new.state == "superseded" and new.replaced_by in demoted:
            is_sound = entry.id not in judged or _has_a_rule(_detect_again(db, entry))
            new = replace(new, state="active" if is_sound else "proposed", replaced_by=None)
        new = _without_false_overrides(db, new)
        if new != entry:
            entries.store(db, new, *copies)
        if new.is_live and new.project != entry.project:
            narrowed += 1
    # The user is shown the replacements that remain, to undo the wrong ones.
    replaced = [old.id for old in candidates if old.state == "superseded" and not old.session]
    overridden = [entry_id for entry in candidates for entry_id in entry.overrides]
    replacements.mark_unseen(db, [*replaced, *overridden])
    return Rejudged(len(demoted), narrowed)


def _judge_captured_rules(
    db: Connection, candidates: Sequence[Entry], *, has_log: bool
) -> dict[str, list[Entry]]:
    """Returns the result of `_judge` by id, for each rule that the user has never confirmed."""
    log: list[MemoryEvent] = []
    log_start = None
    writes: dict[str, int] = {}
    if has_log:
        log = events.of_kind(db, "rule")
        log_start = events.oldest_time(db)
        writes = feed.counts(db, entries.FEED_KIND)
    judged = {}
    for rule in candidates:
        if rule.kind != "rule" or rule.state == "retracted":
            continue
        captures = [event for event in log if rule.id in event.keys]
        if _was_only_captured(rule, captures, log_start, writes.get(rule.id, 0)):
            judged[rule.id] = _judge(db, rule, captures)
    return judged


def _was_only_captured(
    rule: Entry, captures: Sequence[MemoryEvent], log_start: str | None, writes: int
) -> bool:
    """Whether a rule came from prompts alone, and the user never entered, accepted or edited it.

    That release did not record which. But outside a chat it put the day in place of the chat's id,
    it logged each capture, and each capture or edit was one write and moved `updated`.
    """
    if rule.source != "user" or any(map(_DATE.fullmatch, rule.chats)):
        return False
    just_after_creation = shift_time(rule.created, _LOGGING_DELAY)
    is_fully_logged = log_start is not None and log_start <= just_after_creation
    if is_fully_logged and not (captures and captures[0].at <= just_after_creation):
        return False
    if rule.state == "superseded":
        return True
    if rule.times == 1:
        return rule.updated == rule.created
    if is_fully_logged:
        return writes <= len(captures)
    return writes <= rule.times


def _judge(db: Connection, rule: Entry, captures: Sequence[MemoryEvent]) -> list[Entry]:
    """Returns the rule as it should be, and a copy for each further project that it was said in."""
    detected = _detect_again(db, rule)
    is_a_rule = _has_a_rule(detected)
    other_projects: list[str] = []
    # A rule applies in all projects only if it says so.
    if not rule.project and not any(each.is_for_all for each in detected):
        if projects := _projects_said_in(db, rule, captures):
            rule = replace(rule, project=projects[0])
            other_projects = projects[1:]
        else:
            is_a_rule = False  # With its project unknown, only the user can say where it applies.
    if not rule.is_live:
        return [rule]
    if not is_a_rule:
        return [replace(rule, state="proposed")]
    copies = (
        replace(rule, id=id_for(rule.id, project)[:8], project=project)
        for project in other_projects
    )
    return [rule, *copies]


def _projects_said_in(db: Connection, rule: Entry, captures: Sequence[MemoryEvent]) -> list[str]:
    chats = table.by_ids(db, [id_for("claude-code", session) for session in rule.chats])
    projects = [event.project for event in captures]
    projects += [chat.project for chat in chats.values()]
    projects += events.projects_of(db, rule.chats)
    return [project for project in dict.fromkeys(projects) if project]


def _detect_again(db: Connection, rule: Entry) -> list[DetectedRule]:
    """Runs today's detection on a rule.

    It reads the whole prompt where that is stored, since a line of a pasted plan looks like a rule
    by itself.
    """
    prompts = []
    for session in rule.chats:
        for turn in table.turns(db, id_for("claude-code", session)):
            if turn.role == "user" and rule.text in " ".join(turn.text.split()):
                prompts.append(turn.text)
    detected = (each for prompt in prompts or [rule.line] for each in rules_in(prompt))
    return [each for each in detected if each.text in rule.line or rule.text in each.text]


def _has_a_rule(detected: Sequence[DetectedRule]) -> bool:
    return any(each.verdict == "rule" for each in detected)


def _without_false_overrides(db: Connection, entry: Entry) -> Entry:
    """Returns the entry overriding only what it contradicts by today's comparison."""
    overrides = [
        old.id
        for old in entries.by_ids(db, entry.overrides).values()
        if relation(Claim.of_entry(old), Claim.of_entry(entry), 0) == "opposite"
    ]
    return replace(entry, overrides=overrides)
