"""Turns the items of another tool's backlog into ideas, and follows them at later imports."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from sqlite3 import Connection
from typing import Any, NamedTuple

from ideamine.app import indexing
from ideamine.app.context import App
from ideamine.app.ideas import issue_remarks
from ideamine.app.interop.import_report import IdeaImport, Tally, backlog_reply
from ideamine.base import activity
from ideamine.base.caller import Caller
from ideamine.base.clock import shift_time
from ideamine.base.projects import project_name
from ideamine.ideas import changes, edits, imported, table
from ideamine.ideas.editor import Editor
from ideamine.ideas.model import Fields, Idea
from ideamine.interop.backlogs import blockers, conversion, github_identity, origins, twins
from ideamine.interop.backlogs.conversion import Incoming
from ideamine.interop.backlogs.items import Backlog, Item, keys_named_by
from ideamine.interop.backlogs.tables import keys as row_keys
from ideamine.interop.node_plugin.records import derived_uid

# Between two transactions, a capture can get the write lock.
_ITEMS_PER_TRANSACTION = 500


def item_uid(namespace: str | None, project: str | None, key: str) -> str:
    """Returns the uid of an item's idea, which is the same on every machine.

    Without a namespace it goes by the project's name, since its folder differs between machines.
    """
    if namespace:
        return derived_uid("backlog", namespace, key)
    return derived_uid("backlog in", project_name(project or "").lower(), key)


def import_backlog(
    app: App,
    caller: Caller,
    backlog: Backlog,
    *,
    name: str,
    project: str | None,
    dry_run: bool,
    path: Path | None = None,
) -> IdeaImport:
    """Imports a backlog into the folder `project`. `name` is what the reply calls its source.

    It commits in batches under one action. Importing again after a crash does the rest. `path` is
    that of a source on this machine's disk.
    """
    tally = Tally()
    file = origins.file_name(path, project) if path else name
    with app.archive.read() as db:
        first_position = changes.position(db)
        plan = _plan(db, backlog, file, project, app.clock(), tally)

    for start in range(0, len(plan.incoming), _ITEMS_PER_TRANSACTION):
        batch = plan.incoming[start : start + _ITEMS_PER_TRANSACTION]
        # Deciding takes no lock, which gives a capture in another process its turn.
        with app.archive.read() as db:
            position = changes.position(db)
            steps = _decide(db, batch, project, app.clock(), tally)
        if steps and not dry_run:
            with app.editing(caller, "import") as editor:
                if changes.position(editor.db) != position:
                    steps = _decide(editor.db, batch, project, editor.now, Tally())
                tally.numbers += filter(None, [_apply(editor, step) for step in steps])
    if plan.arrived_blockers and not dry_run:
        with app.editing(caller, "import") as editor:
            for idea in table.by_uids(editor.db, list(plan.arrived_blockers)):
                arrived = plan.arrived_blockers[idea.uid]
                editor.edit(idea, conversion.resolve_blockers(idea, arrived))

    with app.archive.read() as db:
        tally.on_github = issue_remarks.after_moves_since(db, first_position)
    reply = backlog_reply(app, caller, backlog, tally, name=name, project=project, dry_run=dry_run)
    if not dry_run:
        indexing.leave_ideas_to_background(app)
        activity.record(app.home, "import", reply.message.partition("\n")[0])
    return reply


@dataclass
class _Plan:
    """The items to import, with their uids and their blockers settled."""

    incoming: list[Incoming] = field(default_factory=list)
    arrived_blockers: dict[str, list[str]] = field(default_factory=dict)
    """By the uid of an idea from an earlier import, those of its blockers that this one brings."""


def _plan(
    db: Connection, backlog: Backlog, file: str, project: str | None, now: str, tally: Tally
) -> _Plan:
    links = list(imported.read_links(db))
    backlog, series = _with_earlier_keys(db, backlog, file, project, links)
    items = _distinct(backlog.items, tally)
    keys = list(keys_named_by(items.values()))
    uids, known = _identify(db, backlog, project, keys, links)
    deleted = {key for key, item in items.items() if item.is_deleted and uids[key] not in known}
    tally.deleted = len(deleted)
    items = {key: item for key, item in items.items() if key not in deleted}
    brought = {uids[key] for key in items}
    # What an export has no column for, it cannot take back.
    restated = {uids[key] for key, item in items.items() if "waits_on" not in item.not_given}

    edges = []
    for item in items.values():
        for key in dict.fromkeys(item.blocked_by):
            if key in items or uids[key] in known:
                edges.append((uids[item.key], uids[key]))
            elif key not in deleted:
                tally.unknown_blockers += 1
    late_edges = [
        (link.uid, uid)
        for link in links
        for uid in link.unresolved
        if uid in brought and link.uid not in restated
    ]
    late_edges += [
        (uids[key], uids[item.key])
        for item in items.values()
        for key in item.blocks
        # Only once, so that the user can take the wait away.
        if uids[key] in known and uids[item.key] not in known
    ]
    present = {link.uid: link.waits_on for link in links if link.waits_on}
    in_cycles = blockers.closing_cycles(present, edges + late_edges)
    tally.circular_blockers = len(in_cycles)

    plan = _Plan()
    accepted = {edge for edge in edges if edge not in in_cycles and not known.get(edge[1])}
    for position, item in enumerate(items.values()):
        uid = uids[item.key]
        awaited = [uids[key] for key in dict.fromkeys(item.blocked_by) if key not in deleted]
        origin = {
            "key": item.key,
            "file": file,
            "series": series,
            "created": series and item.created,
        }
        plan.incoming.append(
            Incoming(
                item=item,
                uid=uid,
                # The inbox has the newest first, so these times keep an undated file in its order.
                created=item.created or shift_time(now, timedelta(milliseconds=-position)),
                origin={} if backlog.namespace else origin,
                waits_on=[other for other in awaited if (uid, other) in accepted],
                unresolved=[other for other in awaited if not (other in brought or other in known)],
            )
        )
    for uid, blocker in late_edges:
        if (uid, blocker) not in in_cycles:
            plan.arrived_blockers.setdefault(uid, []).append(blocker)
    return plan


def _with_earlier_keys(
    db: Connection,
    backlog: Backlog,
    file: str,
    project: str | None,
    links: Sequence[imported.Links],
) -> tuple[Backlog, str | None]:
    """Gives each item the key of its idea, if it has one. Also returns the backlog's series."""
    in_project = [link for link in links if link.key and link.project == project]
    items = list(backlog.items)
    series = None
    if backlog.has_common_keys and items:
        items, series = origins.kept_apart(items, file, project, in_project)
    uids = _by_key(links, project)
    items = twins.match(items, partial(_record_for, db, project, uids))
    is_new_file = not any(origins.is_same_file(file, link.file) for link in in_project)
    return replace(backlog, items=row_keys.continuing(items, uids, is_new_file)), series


def _distinct(items: Sequence[Item], tally: Tally) -> dict[str, Item]:
    """Returns the items that have any text by their keys, and of two with one key the later."""
    distinct: dict[str, Item] = {}
    for item in items:
        earlier = distinct.get(item.key)
        if not (item.title.strip() or conversion.whole_text(item)):
            tally.empty += 1
            continue
        if earlier:
            tally.repeated += 1
        if not earlier or (item.updated or "") >= (earlier.updated or ""):
            distinct[item.key] = item
    return distinct


def _identify(
    db: Connection,
    backlog: Backlog,
    project: str | None,
    keys: list[str],
    links: Sequence[imported.Links],
) -> tuple[dict[str, str], Mapping[str, bool]]:
    """Returns the uid for each key, and by uid whether an idea that we have had is purged."""
    uids = {key: item_uid(backlog.namespace, project, key) for key in keys}
    if not backlog.namespace:
        projects = {link.uid: link.project for link in links}
        for key, uid in uids.items():
            if _is_a_namesake(projects.get(uid), project):
                uids[key] = derived_uid(uid, project)
        # The project may have had another name, here or on the machine that imported first.
        uids |= _by_key(links, project)
    uids |= github_identity.known_ideas(db, backlog, project)

    known = imported.known_uids(db, list(uids.values()))
    for key in keys:
        # An import that was undone long ago is purged, and its uids cannot be used again.
        while known.get(uids[key]) and imported.was_taken_back(db, uids[key]):
            uids[key] = derived_uid(uids[key], "again")
            known |= imported.known_uids(db, [uids[key]])
    return uids, known


def _by_key(links: Sequence[imported.Links], project: str | None) -> dict[str, str]:
    return {link.key: link.uid for link in links if link.key and link.project == project}


def _record_for(
    db: Connection, project: str | None, uids: Mapping[str, str], key: str
) -> Mapping[str, Any] | None:
    """Returns what a key's idea remembers of its item, or None if the key has had no idea."""
    uid = uids.get(key) or item_uid(None, project, key)
    idea = table.by_uid(db, uid)
    if idea:
        return imported.record_of(idea)
    return {} if table.is_purged(db, uid) else None


def _is_a_namesake(other: str | None, project: str | None) -> bool:
    """Returns whether `other` is a different folder of this machine with the project's name."""
    if not other or not project or other == project:
        return False
    return project_name(other).lower() == project_name(project).lower() and os.path.isdir(other)


class _Step(NamedTuple):
    """The fields to give an item's idea, which does not exist yet if it is None."""

    incoming: Incoming
    idea: Idea | None
    values: Fields


def _decide(
    db: Connection, batch: Sequence[Incoming], project: str | None, now: str, tally: Tally
) -> list[_Step]:
    """Returns what is to be written for some items, and counts the outcome of each."""
    uids = [incoming.uid for incoming in batch]
    known = imported.known_uids(db, uids)
    ideas = {idea.uid: idea for idea in table.by_uids(db, uids)}
    steps = []
    for incoming in batch:
        idea = ideas.get(incoming.uid)
        values: Fields = {}
        if incoming.uid not in known:
            tally.count_new(incoming.item)
            values = conversion.new_fields(incoming)
            if project:
                values |= {"project": project, changes.PROJECT_CHOSEN: True}
        elif idea and not idea.removed:
            followed = conversion.follow(idea, incoming, now)
            tally.count_followed(idea, followed)
            values = followed.values
        elif idea and not incoming.item.is_deleted and imported.was_taken_back(db, idea.uid):
            tally.count_new(incoming.item)
            values = conversion.follow(idea, incoming, now).values
            values |= edits.restore(now) | {"project": project}
        else:
            tally.result.stay_removed += 1
        if values:
            steps.append(_Step(incoming, idea, values))
    return steps


def _apply(editor: Editor, step: _Step) -> int | None:
    """Writes a step. Returns the number of its idea, if that is new or has come back."""
    incoming, idea, values = step
    if idea:
        editor.edit(idea, values)
        return idea.number if idea.removed else None
    at = min(max(incoming.item.updated or "", incoming.created), editor.now)
    return editor.create(incoming.uid, values, at=at).number
