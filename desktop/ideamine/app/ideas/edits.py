"""Changing, removing and undoing. Each is all or nothing, and applies once."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any

from pydantic import Field

from ideamine.app.context import App
from ideamine.app.ideas import wording
from ideamine.app.operation import Changed, Id, operation
from ideamine.base import clashes
from ideamine.base.caller import Caller
from ideamine.base.clock import local_time
from ideamine.base.errors import Conflict, InvalidInput, StorageFailure
from ideamine.base.text import clip
from ideamine.council import runs
from ideamine.ideas import changes, edits, parsing, table, waiting
from ideamine.ideas import undo as idea_undo
from ideamine.ideas.editor import Editor
from ideamine.ideas.model import Fields, Idea, Model, Size
from ideamine.ideas.undo import Undone
from ideamine.memory import reminders
from ideamine.publishing import state as publishing


@operation(scope="hub", brings_news=True)
def update(
    app: App,
    caller: Caller,
    *,
    id: Id | None = None,
    ids: Sequence[Id] = (),
    status: str | None = None,
    note: str | None = None,
    title: str | None = None,
    text: str | None = None,
    tags: Sequence[str] | None = None,
    add_tags: Sequence[str] = (),
    remove_tags: Sequence[str] = (),
    project: str | None = None,
    model: Model | None = None,
    impact: Annotated[int, Field(ge=1, le=5)] | None = None,
    size: Size | None = None,
    snooze: str | None = None,
    waits_on: Sequence[Id] | None = None,
    base: dict[str, Any] | None = None,
    note_a_clash: bool = False,
) -> Changed:
    """Change one idea or many. `status` is a lane or `reopen`; an empty `project` means none.

    `snooze` is a time such as `2 weeks` or `friday`, or `off`.

    `base` has the values that the edit started from, by the names of these arguments. If one has
    changed since, nothing is saved, and the error quotes both versions. With `note_a_clash`, a
    title or text that clashes becomes a note, for a caller that will not be there to choose.
    """
    references = [*ids] if id is None else [id, *ids]
    if not references:
        raise InvalidInput("Name the idea to change, as id or ids.")
    destination = edits.destination_named(status) if status else None
    folder = None if project is None else app.project_named(project, caller)
    judgement = {k: v for k, v in {"model": model, "impact": impact, "size": size}.items() if v}
    until = None if snooze is None else _end_of_snooze(snooze, app.clock())

    def wanted_for(idea: Idea, editor: Editor) -> Fields:
        steps, now = edits.Steps(idea), editor.time_after(idea)
        typed = {"title": title, "text": text}
        for name, value in list(typed.items()):
            if note_a_clash and value and _clashes(idea, name, value, base or {}):
                steps.add(edits.annotate(f"A {name} that clashed with another edit: {value}", now))
                typed[name] = None
        if typed["text"] is not None:
            steps.add(edits.rewrite(steps.idea, typed["text"]))
            if changes.has_own_title(editor.db, idea):
                steps.add({"title": idea.title})
        if typed["title"] is not None:
            steps.add({"title": clip(typed["title"], 200) or parsing.title_of(steps.idea.text)})
        if tags is not None:
            steps.add({"tags": parsing.tag_names(tags)})
        if add_tags or remove_tags:
            steps.add(edits.retag(steps.idea, add=add_tags, remove=remove_tags))
        if project is not None:
            steps.add({"project": folder})
        if judgement:
            steps.add(edits.assess(steps.idea, **judgement))
        if snooze is not None:
            steps.add(edits.with_extra(steps.idea, snoozed_until=until))
        if waits_on is not None:
            waiting.check_no_circle(editor.db, idea, awaited := table.named(editor.db, waits_on))
            steps.add(edits.with_extra(steps.idea, waits_on=[each.uid for each in awaited]))
        if destination:
            steps.add(edits.move(steps.idea, destination, now))
        if note or (note is not None and not steps.taken):
            steps.add(edits.annotate(note, now))
        if not steps.taken:
            raise InvalidInput("Nothing to change. Give a status, note, title, text or tags.")
        if base:
            given: dict[str, object] = {**typed, **judgement, "status": status, "tags": tags}
            given |= {"project": project, "snooze": snooze, "waits_on": waits_on}
            _check_base(idea, steps.idea, base, [k for k, v in given.items() if v is not None])
        return steps.values

    with app.editing(caller, "update") as editor:
        is_repeat = bool(editor.made())
        ideas = table.named(editor.db, references, removed=is_repeat)
        if not is_repeat:
            ideas = [editor.edit(idea, wanted_for(idea, editor)) for idea in ideas]
    message = wording.updated(ideas, moved=bool(destination), noted=bool(note))
    message += f"\n  Snoozed until {local_time(until)}." if until else ""
    if destination and not caller.is_remote:
        app.callbacks.after_ideas_moved(app, caller, ideas)
    return Changed(action=caller.change_id, ideas=ideas, message=message)


def _clashes(idea: Idea, name: str, value: str, base: dict[str, Any]) -> bool:
    return name in base and getattr(idea, name) not in (base[name], value.strip())


def _check_base(idea: Idea, edited: Idea, base: dict[str, Any], names: list[str]) -> None:
    """Refuses to overwrite one of the named fields if it has changed since `base`."""
    after = edits.as_arguments(edited)
    wanted = {name: after[name] for name in names}
    clashes.check(f"#{idea.number}", base=base, current=edits.as_arguments(idea), wanted=wanted)


def _end_of_snooze(typed: str, now: str) -> str | None:
    if (when := re.sub(r"^(for|until|till) ", "", typed.strip().lower())) in ("", "off"):
        return None
    for spelling in (when, f"in {when}"):
        with suppress(InvalidInput):
            if due := reminders.read("snooze", spelling, id="", now=now).due:
                return due
    raise InvalidInput(f"{typed!r} is no time to come. Write 2 weeks, friday, 2027-03-01 or off.")


@operation(scope="hub", brings_news=True)
def merge(app: App, caller: Caller, *, id: Id, into: Id) -> Changed:
    """Add an idea's text, notes and tags to another, and drop it as a duplicate of that."""
    with app.editing(caller, "merge") as editor:
        (idea,), (kept,) = table.named(editor.db, [id]), table.named(editor.db, [into])
        if idea.uid == kept.uid:
            raise InvalidInput("Name two different ideas.")
        if not editor.made():
            if kept.lane == "dropped":
                raise Conflict(f"#{kept.number} is dropped. Reopen it, or merge into another idea.")
            if idea.dup_of == kept.uid and idea.lane == "dropped":
                raise Conflict(
                    f"#{idea.number} is dropped as a duplicate of #{kept.number} already."
                )
            editor.edit(kept, edits.absorb(kept, idea, editor.time_after(kept)))
            dropped = edits.move(idea, "dropped", editor.time_after(idea))
            editor.edit(idea, dropped | {"dup_of": kept.uid})
        ideas = table.by_uids(editor.db, [kept.uid, idea.uid])
    message = (
        f"✓ Merged #{idea.number} into #{kept.number} {clip(kept.title, 60)}\n"
        f"  `{wording.command(caller, 'undo')}` takes this back."
    )
    return Changed(action=caller.change_id, ideas=ideas, message=message)


@operation(scope="hub", brings_news=True)
def rm(app: App, caller: Caller, *, ids: Sequence[Id], purge: bool = False) -> Changed:
    """Remove ideas, which can be undone for 30 days. `purge` erases their text for good."""
    if not ids:
        raise InvalidInput("Name the ideas to remove.")
    with app.editing(caller, "purge" if purge else "remove") as editor:
        if not editor.made():
            for idea in table.named(editor.db, ids, removed=purge):
                if purge:
                    editor.purge(idea)
                else:
                    editor.edit(idea, {"removed": editor.time_after(idea)})
        ideas = editor.touched()
        purged = table.purged_numbers(editor.db, [change.idea for change in editor.made()])
        uids = [change.idea for change in editor.made() if change.kind == "purge"]
        heirs = changes.merged_into(editor.db, uids)
    message = _finish_purge(app, purged) if purged else wording.removed(ideas, caller)
    if purged and caller.is_remote:
        message = f"✗ Purged {wording.numbers(purged)} for good, except in older backups."
    elif purged and app.settings.get("sync_url"):
        message += (
            "\nThe hub and your other machines erase it as they sync, except in their backups."
        )
    if purged and not caller.is_remote:
        message += _copies_of(app, uids)
    if heirs:
        message += (
            f"\nA merge copied it to {wording.numbers(heirs)}, whose notes or history keep it."
        )
    return Changed(action=caller.change_id, ideas=ideas, message=message)


def _copies_of(app: App, uids: list[str]) -> str:
    """A plan is the user's own document, so a purge only names it."""
    with app.archive.read() as db:
        plans = [run.id for uid in uids for run in runs.ROWS.find(db, idea=uid)]
    return "".join(f"\nIts plan keeps it, until `ideamine runs rm {each}`." for each in plans)


def _finish_purge(app: App, numbers: list[int]) -> str:
    try:
        app.callbacks.scrub(app)
    except StorageFailure as failure:
        raise StorageFailure(
            f"Purged {wording.numbers(numbers)}, but its text is not yet erased from every file. "
            f"{failure} ideamine finishes this by itself."
        ) from failure
    message = (
        f"✗ Purged {wording.numbers(numbers)} for good. The text is in no file of ideamine's, "
        f"except older backups in {app.home.backups}."
    )
    with app.archive.read() as db:
        is_published = publishing.read(db).published
    if is_published:
        message += "\nA published copy keeps it until that is published again, or deleted."
    if app.copy.state().problem:
        message += f"\n{app.home.ideas_json} is damaged and was left alone, so it may hold it too."
    if (outbox := app.home.folder / "outbox.jsonl").exists():
        message += f"\n{outbox} is the Node plugin's, and may hold it too."
    return message


@operation(scope="hub", brings_news=True)
def undo(app: App, caller: Caller, *, id: Id | None = None, action: str | None = None) -> Changed:
    """Take back your last action, your last one on idea `id`, or the given `action`.

    A field that has changed since is left alone, and named.
    """
    with app.editing(caller, "undo") as editor:
        if made := editor.made():
            result = Undone("last action", [change.idea for change in made])
        else:
            idea = None if id is None else table.named(editor.db, [id], removed=True)[0]
            result = idea_undo.undo(editor, idea=idea, action=action)
        ideas = table.by_uids(editor.db, result.uids)
    return Changed(action=caller.change_id, ideas=ideas, message=wording.undone(result, ideas))
