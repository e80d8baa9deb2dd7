"""Captures ideas. `/idea`, `ideamine add`, the capture box and the MCP tool all end in `add`.

A capture must never lose what the user typed, so its text ends up in one of three places:

- The **archive**, as one idea or several. This is the normal case.
- The **spool**, a folder of JSON files, if the archive cannot be written. The hook script writes
  there too. `save_spooled` moves them into the archive before a later operation.
- The **refused** folder, if the input is invalid and the user has no other copy of it.

A capture can arrive twice, such as by a retried request and again from the spool. Its `change_id`
makes saving it idempotent.
"""

import socket
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from pathlib import Path

from pydantic import TypeAdapter

from ideamine.app import indexing
from ideamine.app.context import App
from ideamine.app.ideas import (
    capture_context,
    capture_history,
    capture_marks,
    capture_pictures,
    pastes,
    pictures,
    wording,
)
from ideamine.app.operation import ListedIdea, Reply, operation
from ideamine.base import secrets
from ideamine.base.caller import Caller
from ideamine.base.clock import local_day, shift_time
from ideamine.base.disk import make_folder
from ideamine.base.errors import InvalidInput, KeptForLater, NotFound, StorageFailure
from ideamine.base.files import (
    delete_if_possible,
    move_file,
    retry_if_in_use,
    write_file,
    write_json,
)
from ideamine.base.text import parse_json
from ideamine.ideas import table
from ideamine.ideas.changes import PROJECT_CHOSEN
from ideamine.ideas.drafts import Draft
from ideamine.ideas.due import parse as parse_due
from ideamine.ideas.model import ATTACHMENTS, Fields, Idea, Lane, Picture
from ideamine.ideas.search import Comparison, duplicates_to_name
from ideamine.ideas.whole_files import is_a_backlog
from ideamine.interop.node_plugin.records import derived_uid

# How far back `add(once=True)` looks for the same text from `/idea`.
_REPEAT_WINDOW = timedelta(minutes=10)
# The dashboard and the capture box leave a refused text in their input field.
_SOURCES_THAT_KEEP_TEXT = ("web", "box")


@dataclass(frozen=True, kw_only=True)
class Capture:
    """The text that a user wants saved, with when and where it was typed.

    This is also the format of a file in the spool, which the hook script writes too.
    """

    change_id: str
    """Identifies the request. The uids of its ideas are derived from it."""
    text: str
    at: str
    source: str
    """The way by which it came, such as "hook", "cli", "mcp" or "box"."""
    folder: str | None = None
    """The folder whose project the ideas belong to."""
    session: str | None = None
    """The chat that it was typed in."""
    tags: Sequence[str] = ()
    """Tags for each of its ideas, besides the #tags in the text."""
    due: str | None = None
    """The due date of those of its ideas that name none."""
    split: bool = True
    """Whether a list becomes one idea for each bullet."""
    project_chosen: bool = False
    """Whether the user named the project. Then triage does not move the ideas to another."""
    project_name: str | None = None
    """A project that the user named, and that could not be looked up without the archive."""
    host: str | None = None
    """Set if it was typed on another device, whose folder means nothing on this one."""
    pictures: Sequence[Picture] = ()
    """Pictures for each of its ideas. Their files are kept already."""
    pasted: Sequence[pastes.PastedImage] = ()
    """The images that were pasted into the chat along with the text."""

    @property
    def paste(self) -> pastes.Paste:
        return pastes.Paste.of(self.source, self.text, self.pasted)


@dataclass(frozen=True)
class SimilarIdea:
    """An earlier idea that a new one may duplicate."""

    id: int
    title: str
    lane: Lane
    to: int
    """The number of the new idea."""


@dataclass(frozen=True, kw_only=True)
class CaptureReply(Reply):
    """The saved ideas, and what is already known about them."""

    action: str
    """Give this to `undo` to take the capture back."""
    ideas: list[ListedIdea]
    similar: list[SimilarIdea]
    past: list[str]
    """A line for each similar thing that was already built, dropped or decided against."""
    warnings: list[str]
    """The lines of the message that say why an `@project` or a `due:` had no effect."""
    inbox: int
    """How many ideas are in the inbox now."""


@operation(scope="hub", brings_news=True)
def add(
    app: App,
    caller: Caller,
    *,
    text: str = "",
    tags: Sequence[str] = (),
    project: str | None = None,
    split: bool = True,
    once: bool = False,
    due: str | None = None,
    attachments: Sequence[pictures.PictureArgument] = (),
    pasted: Sequence[str] = (),
) -> CaptureReply:
    """Save an idea, or one for each bullet of a list unless `split` is off.

    `project` defaults to the caller's folder, and an empty one means none. In the text, `@name`
    chooses another, `due:friday` sets a due date as `due` does, and a ticked item is done. With
    `once`, a text that `/idea` saved in the last ten minutes is not saved again.

    Each idea gets the `attachments`: records from `add_picture`, or paths of image files. Without
    a text, the first one's name is the title. `pasted` has the files of a chat's `[Image #1]`.
    """
    capture = Capture(
        change_id=caller.change_id,
        text=text,
        at=app.clock(),
        source=caller.source,
        folder=caller.folder if project is None else project,
        session=caller.session,
        tags=tags,
        split=split,
        project_chosen=bool(project),
        host=caller.device,
        pasted=pictures.take_pasted(app, caller, pasted),
    )
    # Parsing needs no archive, so invalid text is refused now and is never spooled.
    if split and caller.source == "cli":
        _refuse_a_backlog(app, capture)
    with _keep_text_if_refused(app, capture):
        capture = replace(capture, due=parse_due(due or "", local_day(capture.at)))
        capture = replace(capture, pictures=pictures.take(app, caller, attachments))
    drafts = parse_drafts(app, capture)

    try:
        # The search for duplicates starts first, so that the embedder works while we save.
        comparison: Comparison | None = app.finder.start_comparing(drafts)
        if project:
            with _keep_text_if_refused(app, capture):
                capture = replace(capture, folder=app.project_named(project, caller))

        mentioned = capture_marks.look_up_mentions(app, caller, drafts.values())
        marks = capture_marks.Marks(drafts, mentioned, local_day(capture.at))
        if app.host and app.host.desktop:
            app.host.desktop.expect_capture(capture.change_id, marks)
        ideas = _recently_saved_by_hook(app, drafts, mentioned) if once else []
        if ideas:
            comparison = None  # It is of the drafts, and these ideas have other uids.
        else:
            ideas = save_capture(app, capture, drafts, caller.actor, mentioned)
        with app.archive.read() as db:
            inbox_count = table.lane_counts(db)["inbox"]
    except StorageFailure as failure:
        if project:
            # The name is looked up later, and may be a path relative to the caller's folder.
            capture = replace(capture, folder=caller.folder, project_name=project)
        spool(app, capture)
        raise KeptForLater(f"Your idea is kept and will be added later. {failure}") from failure
    if not ideas:
        raise NotFound("That capture was saved before, and has been purged since.")

    # The ideas are on disk. Reading git and the chat's transcript can wait until after the reply.
    capture_context.record_after_reply(app, caller, ideas)
    losses = []
    if comparison:  # Otherwise the hook has saved these ideas, and has said what it kept.
        losses = capture.paste.losses(ideas[0].number, attached=len(capture.pictures))
    return _build_reply(app, caller, ideas, comparison, inbox_count, marks, losses)


def parse_drafts(app: App, capture: Capture) -> dict[str, Draft]:
    """Parses a capture into one draft for each idea, by the uid that the idea will have.

    Raises InvalidInput if the text is empty or too long, or has too many bullets.
    """
    with _keep_text_if_refused(app, capture):
        drafts = capture_pictures.parse(
            capture.text,
            local_day(capture.at),
            split=capture.split,
            tags=capture.tags,
            attached=capture.pictures,
            paste=capture.paste,
        )
    drafts = [replace(draft, due=draft.due or capture.due) for draft in drafts]
    # Not random, so that a capture gives the same uids each time that it is parsed.
    return {derived_uid(capture.change_id, index): draft for index, draft in enumerate(drafts)}


def save_capture(
    app: App,
    capture: Capture,
    drafts: Mapping[str, Draft],
    actor: str,
    mentioned: capture_marks.Mentioned | None = None,
) -> list[Idea]:
    """Creates an idea from each draft, all in one transaction, and returns them.

    If the capture was saved before, it returns those ideas instead, less any that are purged.
    """
    project = capture.folder or None
    if project and not capture.host:
        project = app.project_at(project)  # A subfolder or a worktree counts as its repository.
    if mentioned is None:
        caller = Caller(folder=capture.folder, device=capture.host)
        mentioned = capture_marks.look_up_mentions(app, caller, drafts.values())

    with app.editing(Caller(change_id=capture.change_id, actor=actor), "add") as editor:
        if editor.recorded_changes():
            return editor.changed_ideas()
        origin = {
            "source": capture.source,
            "session": capture.session,
            "host": capture.host or socket.gethostname(),
            "created": capture.at,
        }
        ideas = []
        for uid, typed in drafts.items():
            draft, named_project = capture_marks.follow_mention(typed, mentioned)
            values = _fields_of(draft, capture.at) | origin
            values["project"] = named_project or project
            if named_project or capture.project_chosen:
                values[PROJECT_CHOSEN] = True
            ideas.append(editor.create(uid, values))
        return ideas


def spool(app: App, capture: Capture) -> None:
    """Writes a capture to the spool, where it waits for `save_spooled`."""
    write_json(app.home.spool / f"{capture.change_id}.json", asdict(capture))


def spooled_files(app: App) -> list[Path]:
    """Returns the files that wait in the spool."""
    return list(app.home.spool.glob("*.json"))


def save_spooled(app: App, actor: str) -> None:
    """Moves the spooled captures into the archive. Several processes may do this at once."""
    for capture, path in _read_spool(app):
        with suppress(InvalidInput):  # `parse_drafts` has put its text in the refused folder.
            resolved = _resolve_project_name(app, capture)
            resolved = replace(resolved, pasted=pastes.keep(app, capture.pasted))
            save_capture(app, resolved, parse_drafts(app, resolved), actor)
        # The file goes last. After a crash it is saved again, which changes nothing.
        delete_if_possible(path)


def _fields_of(draft: Draft, at: str) -> Fields:
    values: Fields = {"title": draft.title, "text": draft.text, "tags": draft.tags}
    if draft.is_done:
        values |= {"status": "done", "closed": at}
    extra = {"due": draft.due, ATTACHMENTS: [picture.to_json() for picture in draft.pictures]}
    values["extra"] = {key: value for key, value in extra.items() if value} or None
    return values


def _refuse_a_backlog(app: App, capture: Capture) -> None:
    """Raises InvalidInput for a file that was piped to `add`, and that `import ideas` is for."""
    if is_a_backlog(capture.text):
        with _keep_text_if_refused(app, capture):
            raise InvalidInput(
                "Not saved, since this looks like a whole backlog. `ideamine import ideas FILE` "
                "makes an idea of each item, and `ideamine add --no-split` saves it as one."
            )


def _build_reply(
    app: App,
    caller: Caller,
    ideas: list[Idea],
    comparison: Comparison | None,
    inbox_count: int,
    marks: capture_marks.Marks,
    losses: list[str],
) -> CaptureReply:
    """Finishes the search for duplicates, and words the reply."""
    # A single idea is compared only with earlier ones, so the owner's timer can index it.
    can_wait = app.host and len(ideas) == 1 and _is_only_change_to_index(app)
    has_indexer = bool(can_wait) or indexing.leave_ideas_to_background(app, len(ideas))
    matches = app.finder.find_duplicates(ideas, comparison, has_indexer=has_indexer)
    duplicates = duplicates_to_name(matches)
    # This machine's memory is not for other devices to read.
    past = capture_history.find_precedents(app, ideas, matches, with_memory=not caller.is_remote)
    return CaptureReply(
        action=caller.change_id,
        ideas=ideas,
        similar=[
            SimilarIdea(earlier.number, earlier.title, earlier.lane, to=idea.number)
            for idea in ideas
            for earlier in duplicates.get(idea.uid, ())
        ],
        past=[line for lines in past.values() for line in lines.values()],
        warnings=marks.warnings(ideas) + losses,
        inbox=inbox_count,
        message=wording.saved(ideas, duplicates, past, inbox_count, marks.remarks(ideas) + losses),
    )


def _is_only_change_to_index(app: App) -> bool:
    try:
        return not app.finder.is_behind_by_more_than(1)
    except StorageFailure:  # A damaged index has deleted itself.
        return False


def _recently_saved_by_hook(
    app: App, drafts: Mapping[str, Draft], mentioned: capture_marks.Mentioned
) -> list[Idea]:
    """Returns the ideas that `/idea` has just saved from this text, or none unless it saved all."""
    with app.archive.read() as db:
        recent = table.newest_since(db, shift_time(app.clock(), -_REPEAT_WINDOW))
    # Secrets are masked in what Claude sends but not in what the user typed, so mask both sides.
    ideas_by_text = {secrets.masked(idea.text): idea for idea in recent if idea.source == "hook"}
    if not ideas_by_text:
        return []
    as_saved = (capture_marks.follow_mention(draft, mentioned)[0] for draft in drafts.values())
    texts = [secrets.masked(draft.text) for draft in as_saved]
    if not all(part in ideas_by_text for part in texts):
        return []
    return [ideas_by_text[part] for part in texts]


@contextmanager
def _keep_text_if_refused(app: App, capture: Capture) -> Iterator[None]:
    """On InvalidInput, writes the text to the refused folder and names the file in the error."""
    try:
        yield
    except InvalidInput as error:
        # A page or another device still has the text. A prompt or a pipe is gone once it is read.
        sender_has_text = capture.source in _SOURCES_THAT_KEEP_TEXT or capture.host
        if sender_has_text or not capture.text.strip():
            raise
        path = app.home.refused / f"{capture.change_id}.txt"
        write_file(path, capture.text)
        raise InvalidInput(f"{error} Your text is in {path}.") from None


def _read_spool(app: App) -> list[tuple[Capture, Path]]:
    """Returns the spooled captures, oldest first. A damaged file moves to the refused folder."""
    captures = []
    for path in spooled_files(app):
        try:
            content = parse_json(retry_if_in_use(path.read_bytes))
            captures.append((TypeAdapter(Capture).validate_python(content), path))
        except FileNotFoundError:
            continue  # Another process has just saved it.
        except ValueError:
            make_folder(app.home.refused, 0o700)
            with suppress(FileNotFoundError):  # Another process has just moved it.
                move_file(path, app.home.refused / path.name)
    # The ideas then get their numbers in the order in which they were typed.
    return sorted(captures, key=lambda pair: pair[0].at)


def _resolve_project_name(app: App, capture: Capture) -> Capture:
    """Returns a spooled capture with the folder of the project that it names, if it names one."""
    if not capture.project_name:
        return capture
    caller = Caller(folder=capture.folder, device=capture.host)
    try:
        return replace(capture, folder=app.project_named(capture.project_name, caller))
    except InvalidInput:
        # The user is no longer there to correct the name, so the ideas get no project.
        return replace(capture, folder=None, project_chosen=False)
