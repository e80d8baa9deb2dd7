"""The operation `update`, which sets whatever a user can set on an idea, in one change."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import Field

from ideamine.app.context import App
from ideamine.app.ideas import capture_marks, claims, issue_remarks, pastes, wording
from ideamine.app.ideas.pictures import PictureArgument, take_pasted
from ideamine.app.ideas.pictures import take as take_pictures
from ideamine.app.operation import Changed, Id, operation
from ideamine.base import edit_conflicts
from ideamine.base.caller import Caller, new_id
from ideamine.base.clock import local_day, local_time
from ideamine.base.errors import InvalidInput
from ideamine.base.text import clip
from ideamine.ideas import (
    changes,
    drafts,
    edits,
    expected_lanes,
    parsing,
    pictures,
    placing,
    snoozes,
    table,
    waiting,
)
from ideamine.ideas import due as due_dates
from ideamine.ideas.claims import Claim
from ideamine.ideas.claims import take as take_claim
from ideamine.ideas.editor import Editor
from ideamine.ideas.model import Fields, Idea, Lane, Model, Picture, Size

# In characters, for a title that the user writes.
_MAX_TITLE_LENGTH = 200
# Between these, an idea follows the one that it is put beside. No other lane is entered in passing.
_WAITING_LANES = ("do", "maybe", "inbox", "skip")


@dataclass(frozen=True, kw_only=True)
class Updated(Changed):
    """The reply of `update`."""

    on_github: str
    """What a move means for the ideas' GitHub issues, if they have any."""
    is_unchanged: bool
    """Whether the ideas were as asked already, so that there is nothing to undo."""


@dataclass(frozen=True, kw_only=True)
class _UpdateRequest:
    """The arguments of `update`, with what can be parsed once for all of its ideas."""

    status: str | None
    destination: edits.Destination | None
    """Parsed from `status`."""
    claim: Claim | None
    """That of the chat, if its model starts on the ideas."""
    note: str | None
    title: str | None
    text: str | None
    marks: capture_marks.Marks
    """Those that are new in `text`."""
    tags: Sequence[str] | None
    add_tags: Sequence[str]
    remove_tags: Sequence[str]
    project: str | None
    folder: str | None
    """Looked up from `project`."""
    rating: dict[str, Any]
    """Those of `model`, `impact` and `size` that are given."""
    snooze: str | None
    snoozed_until: str | None
    """Parsed from `snooze`."""
    waits_on: Sequence[Id] | None
    due: str | None
    due_day: str | None
    """Parsed from `due`."""
    top: bool | None
    neighbour: Id | None
    """From `before` or `after`."""
    is_after: bool
    attach: Sequence[Picture]
    detach: Sequence[str]
    not_a_duplicate: bool
    has_paste: bool
    base: dict[str, Any]
    note_a_clash: bool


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
    due: str | None = None,
    top: bool | None = None,
    before: Id | None = None,
    after: Id | None = None,
    attach: Sequence[PictureArgument] = (),
    detach: Sequence[str] = (),
    not_a_duplicate: bool = False,
    pasted: Sequence[str] = (),
    base: dict[str, Any] | None = None,
    note_a_clash: bool = False,
    lanes: Sequence[Lane] = (),
) -> Updated:
    """Change one idea or many. `status` is a lane or `reopen`; an empty `project` means none.

    A `due:friday` or an `@name` that is new in `text` counts as in `add`.

    `snooze` is a time such as `2 weeks` or `friday`, or `off`. `due` is a day in the same words.

    `top` puts the ideas first in their lane, and false leaves their position to the rating again.
    `before` or `after` puts them beside another idea, in its lane.

    `attach` has records from `add_picture`, or paths of image files. `detach` names pictures by
    their id, name or position from 1, or as `all`. `pasted` is as for `add`.

    `not_a_duplicate` overrules a triage that took the ideas for repeats of others.

    `base` has the values that the edit started from, by the names of these arguments. If one has
    changed since, nothing is saved, and the error quotes both versions. With `note_a_clash`, a
    title or text that clashes becomes a note, for a caller that will not be there to choose.

    `lanes` has the lane in which each idea was seen. If one has left it, nothing is saved.
    """
    references = list(ids)
    if id is not None:
        references.insert(0, id)
    if not references:
        raise InvalidInput("Name the idea to change, as id or ids.")
    if sum(value is not None for value in (top, before, after)) > 1:
        raise InvalidInput("Give only one of top, before and after.")
    typed = "\n".join(filter(None, [title, text, note]))
    paste = pastes.Paste.of(caller.source, typed, take_pasted(app, caller, pasted))
    if paste.has_placeholders:
        # What is only a placeholder changes nothing but the pictures.
        title, text, note = (
            words and (paste.reworded(words) or None) for words in (title, text, note)
        )
    today = local_day(app.clock())
    rating = {"model": model, "impact": impact, "size": size}
    destination = edits.parse_destination(status) if status else None
    claim = None
    if destination == "doing" and caller.source == "mcp":
        claim = claims.new_claim(app, "chat", caller.session or claims.UNKNOWN_CHAT)
    if text is not None:
        text = parsing.tidy(text)
    mentioned = capture_marks.look_up_mentions(app, caller, [drafts.parse_one(text or "", today)])
    marks = capture_marks.Marks({}, mentioned, today, is_an_edit=True)
    request = _UpdateRequest(
        status=status,
        destination=destination,
        claim=claim,
        note=note,
        title=title,
        text=text,
        marks=marks,
        tags=tags,
        add_tags=add_tags,
        remove_tags=remove_tags,
        project=project,
        folder=None if project is None else app.project_named(project, caller),
        rating={name: value for name, value in rating.items() if value},
        snooze=snooze,
        snoozed_until=None if snooze is None else snoozes.parse(snooze, app.clock()),
        waits_on=waits_on,
        due=due,
        due_day=None if due is None else due_dates.parse(due, today),
        top=top,
        neighbour=after if before is None else before,
        is_after=after is not None,
        attach=[*take_pictures(app, caller, attach), *paste.pictures],
        has_paste=paste.has_placeholders or bool(pasted),
        detach=detach,
        not_a_duplicate=not_a_duplicate,
        base=base or {},
        note_a_clash=note_a_clash,
    )

    with _ask_for_claims(app, caller, references, claim), app.editing(caller, "update") as editor:
        is_retry = bool(editor.recorded_changes())
        if not is_retry:
            expected_lanes.check(editor.db, references, lanes)
        # A retry still gets its reply if an idea has been removed since.
        ideas = table.resolve_references(editor.db, references, removed=is_retry)
        if not is_retry:
            if text is not None:
                parsed = {idea.uid: drafts.parse_edit(text, idea.text, today) for idea in ideas}
                marks = replace(marks, parsed=parsed)
            ideas = _edit_each(editor, ideas, replace(request, marks=marks))
        is_unchanged = not editor.recorded_changes()
        neighbours = [] if request.neighbour is None else [request.neighbour]
        beside = table.resolve_references(editor.db, neighbours, removed=True)
        if claim:
            claims.await_end_of_chat(app)

    message = wording.updated(ideas, moved=bool(request.destination), noted=bool(note))
    if request.snoozed_until:
        message += f"\n  Snoozed until {local_time(request.snoozed_until)}."
    if request.due_day:
        message += f"\n  {wording.due_date(ideas[0], today)}"
    if top or beside:
        message += f"\n  {wording.placed(ideas, beside, is_after=request.is_after)}"
    if request.attach or detach:
        message += f"\n  {wording.picture_count(ideas)}"
    # An argument overrules a mark, which would then be confirmed wrongly.
    remarks = marks.remarks(ideas) if due is None and project is None else []
    for line in remarks + paste.losses(ideas[0].number, attached=len(attach)):
        message += f"\n  {line}"
    if request.destination and not caller.is_remote:
        app.callbacks.after_ideas_moved(app, caller, ideas)
    on_github = issue_remarks.after_move(app, ideas) if request.destination else ""
    if on_github:
        message += f"\n  {on_github}"
    return Updated(
        action=caller.change_id,
        ideas=ideas,
        on_github=on_github,
        is_unchanged=is_unchanged,
        message=message,
    )


def _ask_for_claims(
    app: App, caller: Caller, references: Sequence[Id], claim: Claim | None
) -> ExitStack:
    """Has the hub, if there is one, grant the claim on each idea, for a block that makes them."""
    with ExitStack() as granted:
        if claim:
            with app.archive.read() as db:
                is_retry = bool(changes.for_action(db, caller.change_id))
                ideas = [] if is_retry else table.resolve_references(db, references)
            # Under the caller's action, the hub's change would make the request pass for a retry.
            asker = replace(caller, change_id=new_id())
            for idea in ideas:
                granted.enter_context(claims.granted_by_hub(app, asker, idea.uid, claim))
        return granted.pop_all()


def _edit_each(editor: Editor, ideas: list[Idea], request: _UpdateRequest) -> list[Idea]:
    """Edits the ideas. Several that are placed together keep the order in which they were named."""
    uids = [idea.uid for idea in ideas]
    for uid in reversed(uids) if request.top or request.is_after else uids:
        # Read anew, since placing an earlier one may have pinned it.
        (idea,) = table.by_uids(editor.db, [uid])
        editor.edit(idea, _fields_to_set(editor, idea, request))
    return table.by_uids(editor.db, uids)


def _fields_to_set(editor: Editor, idea: Idea, request: _UpdateRequest) -> Fields:
    """Returns what a request changes in one idea. A later step overrides an earlier one."""
    edit = edits.PendingEdit(idea)
    now = editor.time_after(idea)

    title = _divert_clash_to_note(edit, "title", request.title, request, now)
    text = _divert_clash_to_note(edit, "text", request.text, request, now)
    # The text comes first, since it brings a title and tags that the request may replace.
    if text is not None:
        edit.add(request.marks.fields_of_edit(edit.idea))
        if changes.has_own_title(editor.db, idea):
            edit.add({"title": idea.title})
    if title is not None:
        # An empty title goes back to the default one.
        edit.add({"title": clip(title, _MAX_TITLE_LENGTH) or parsing.title_of(edit.idea.text)})
    if request.tags is not None:
        edit.add({"tags": parsing.tag_names(request.tags)})
    if request.add_tags or request.remove_tags:
        edit.add(edits.retag(edit.idea, add=request.add_tags, remove=request.remove_tags))
    if request.project is not None:
        edit.add({"project": request.folder})
    if request.rating:
        edit.add(edits.rate(edit.idea, **request.rating))
    if request.snooze is not None:
        edit.add(edits.with_extra(edit.idea, snoozed_until=request.snoozed_until))
    if request.waits_on is not None:
        awaited = table.resolve_references(editor.db, request.waits_on)
        waiting.check_no_cycle(editor.db, idea, awaited)
        edit.add(edits.with_extra(edit.idea, waits_on=[other.uid for other in awaited]))
    if request.due is not None:
        edit.add(edits.with_extra(edit.idea, due=request.due_day))
    if request.detach:
        edit.add(pictures.detach(edit.idea, request.detach))
    if request.attach or request.has_paste:  # If a paste is lost, the reply says so.
        edit.add(pictures.attach(edit.idea, request.attach))
    if request.not_a_duplicate:
        edit.add(edits.deny_duplicate(edit.idea, now))
    # The move comes after the rating, which would take an idea out of the inbox again.
    if request.claim:
        edit.add(take_claim(edit.idea, request.claim, now))
    elif request.destination:
        edit.add(edits.move(edit.idea, request.destination, now))
    _place(editor, edit, request, now)
    # An empty note is ignored beside another change. On its own, `annotate` refuses it.
    if request.note or (request.note is not None and not edit.has_steps):
        edit.add(edits.annotate(request.note, now))
    if not edit.has_steps:
        raise InvalidInput("Nothing to change. Give a status, note, title, text or tags.")

    if request.base:
        _check_base(idea, edit.idea, replace(request, title=title, text=text))
    return edit.values


def _place(editor: Editor, edit: edits.PendingEdit, request: _UpdateRequest, now: str) -> None:
    if request.top:
        edit.add(placing.place(editor, edit.idea, None))
    elif request.top is not None:
        edit.add(placing.unplace(edit.idea))
    elif request.neighbour is not None:
        (neighbour,) = table.resolve_references(editor.db, [request.neighbour])
        if not request.destination and {edit.idea.lane, neighbour.lane} <= set(_WAITING_LANES):
            edit.add(edits.move(edit.idea, edits.parse_destination(neighbour.lane), now))
        edit.add(placing.place(editor, edit.idea, neighbour, is_after=request.is_after))


def _divert_clash_to_note(
    edit: edits.PendingEdit, name: str, value: str | None, request: _UpdateRequest, now: str
) -> str | None:
    """Returns the new title or text, or None if it clashes and was added as a note instead."""
    if not (request.note_a_clash and value and name in request.base):
        return value
    # It is no clash if the field is as the caller saw it, or has the new value already.
    if getattr(edit.idea, name) in (request.base[name], value.strip()):
        return value
    edit.add(edits.annotate(f"A {name} that clashed with another edit: {value}", now))
    return None


def _check_base(idea: Idea, edited: Idea, request: _UpdateRequest) -> None:
    """Refuses to overwrite a field that has changed since the request's `base`."""
    arguments: dict[str, object] = {
        "title": request.title,
        "text": request.text,
        **request.rating,
        "status": request.status,
        "tags": request.tags,
        "project": request.project,
        "snooze": request.snooze,
        "waits_on": request.waits_on,
        "due": request.due,
    }
    after = edits.as_arguments(edited)
    wanted = {name: after[name] for name, value in arguments.items() if value is not None}
    current = edits.as_arguments(idea)
    edit_conflicts.check(f"#{idea.number}", base=request.base, current=current, wanted=wanted)
