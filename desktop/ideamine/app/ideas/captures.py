"""Gets a capture into the archive, or into the spool when the archive cannot take it."""

import socket
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from ideamine.app.context import App
from ideamine.base.caller import Caller
from ideamine.base.errors import InvalidInput
from ideamine.base.files import delete_file, move_file, patiently, write_file, write_json
from ideamine.base.text import parse_json
from ideamine.ideas import parsing
from ideamine.ideas.changes import PROJECT_CHOSEN
from ideamine.ideas.model import Idea
from ideamine.ideas.parsing import Draft
from ideamine.interop.node_plugin.records import derived_uid


@dataclass(frozen=True, kw_only=True)
class Capture:
    """Also the format of a file in the spool, which the hook script writes too."""

    change_id: str
    text: str
    at: str
    source: str
    folder: str | None = None
    session: str | None = None
    tags: Sequence[str] = ()
    split: bool = True
    project_chosen: bool = False
    project_name: str | None = None
    """A project that the user named, if the archive was not there to look it up in."""
    host: str | None = None
    """Set if it was typed on another device, whose folder means nothing on this one."""


def drafts_of(app: App, capture: Capture) -> dict[str, Draft]:
    """By the uid that each will have."""
    with keeping_text_if_refused(app, capture):
        texts = parsing.split_ideas(capture.text) if capture.split else [parsing.tidy(capture.text)]
    return {
        derived_uid(capture.change_id, position): Draft(
            parsing.title_of(text), text, parsing.tag_names([*parsing.tags_in(text), *capture.tags])
        )
        for position, text in enumerate(texts)
    }


def save(app: App, capture: Capture, drafts: Mapping[str, Draft], actor: str) -> list[Idea]:
    """Saving one capture again, by whatever route, gives the ideas from the first time."""
    project = capture.folder or None
    if project and not capture.host:
        project = app.project_at(project)
    with app.editing(Caller(change_id=capture.change_id, actor=actor), "add") as editor:
        if editor.made():
            return editor.touched()
        origin = {
            "project": project,
            PROJECT_CHOSEN: capture.project_chosen or None,
            "source": capture.source,
            "session": capture.session,
            "host": capture.host or socket.gethostname(),
            "created": capture.at,
        }
        return [editor.create(uid, vars(draft) | origin) for uid, draft in drafts.items()]


def spool(app: App, capture: Capture) -> None:
    write_json(app.home.spool / f"{capture.change_id}.json", asdict(capture))


def spooled(app: App) -> list[Path]:
    return list(app.home.spool.glob("*.json"))


def save_spooled(app: App, actor: str) -> None:
    waiting = []
    for path in spooled(app):
        try:
            stored = parse_json(patiently(path.read_bytes))
            waiting.append((TypeAdapter(Capture).validate_python(stored), path))
        except FileNotFoundError:
            continue  # Another process has just saved it.
        except ValueError:
            app.home.refused.mkdir(mode=0o700, exist_ok=True)
            with suppress(FileNotFoundError):  # Another process has just set it aside.
                move_file(path, app.home.refused / path.name)
    for capture, path in sorted(waiting, key=lambda each: each[0].at):
        with suppress(InvalidInput):  # Its text is in `refused` now.
            save(app, _with_project_found(app, capture), drafts_of(app, capture), actor)
        delete_file(path)


def _with_project_found(app: App, capture: Capture) -> Capture:
    if not capture.project_name:
        return capture
    caller = Caller(folder=capture.folder, device=capture.host)
    try:
        return replace(capture, folder=app.project_named(capture.project_name, caller))
    except InvalidInput:  # Nobody is there to ask any more.
        return replace(capture, folder=None, project_chosen=False)


@contextmanager
def keeping_text_if_refused(app: App, capture: Capture) -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        # A page keeps its draft. A prompt or a pipe is gone once it has been read.
        if not capture.text.strip() or capture.source in ("web", "box") or capture.host:
            raise
        kept = app.home.refused / f"{capture.change_id}.txt"
        write_file(kept, capture.text)
        raise InvalidInput(f"{error} Your text is in {kept}.") from None
