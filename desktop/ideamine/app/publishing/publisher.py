"""Writes the two files where the settings say, and remembers how that went."""

import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from zlib import crc32

from filelock import FileLock, Timeout
from pydantic_core import to_json

from ideamine.app.context import App
from ideamine.app.operation import Reply, operation
from ideamine.app.publishing.data import snapshot
from ideamine.base import addresses, certificates
from ideamine.base.caller import Caller
from ideamine.base.clock import shifted
from ideamine.base.errors import Conflict, IdeamineError, InvalidInput, describe_os_error
from ideamine.base.files import write_file
from ideamine.base.setting_table import SETTINGS
from ideamine.publishing import state
from ideamine.publishing.page import MARK, page_with
from ideamine.publishing.state import State
from ideamine.store import feed

_RETRY_SECONDS = (5, 30, 120, 600)
_UPLOAD_SECONDS = 60
_TYPES = {"data.json": "application/json", "index.html": "text/html; charset=utf-8"}


def shown_targets(app: App) -> list[str]:
    """As they may be shown."""
    given = (addresses.shown(app.settings.get("publish_url")), app.settings.get("publish_dir"))
    return [target for target in given if target]


def last_state(app: App) -> State:
    with app.archive.read() as db:
        return state.read(db)


def problem(app: App) -> str | None:
    failure = shown_targets(app) and last_state(app).problem
    return f"Publishing failed, and will be tried again. {failure}" if failure else None


def is_due(app: App) -> bool:
    if not shown_targets(app):
        return False
    last = last_state(app)
    with suppress(Timeout), _lock(app).acquire(timeout=0):
        now = app.clock()
        # A later time than the longest wait was set by a clock that was ahead.
        is_waiting = now < last.next_try <= shifted(now, timedelta(seconds=max(_RETRY_SECONDS)))
        return last.version != _version(app) and not is_waiting
    return False  # It is under way.


def publish_now(app: App) -> None:
    """Raises what went wrong, after noting when to try again."""
    app.home.create()
    with _lock(app):
        version, last = _version(app), last_state(app)
        try:
            data = snapshot(app)
            files = {"data.json": to_json(data), "index.html": page_with(data).encode()}
            if folder := app.settings.get("publish_dir"):
                _write(Path(os.path.expanduser(folder)), files)
            if url := app.settings.get("publish_url"):
                _upload(url, files)
        except IdeamineError as failure:
            wait = timedelta(seconds=_RETRY_SECONDS[min(last.failures, len(_RETRY_SECONDS) - 1)])
            retry = shifted(app.clock(), wait)
            _remember(app, State("", last.published, str(failure), last.failures + 1, retry))
            raise
        _remember(app, State(version, app.clock()))


def _lock(app: App) -> FileLock:
    return FileLock(app.home.state / "publish.lock")


def _version(app: App) -> str:
    """Also changes when the last vector arrives, since groups and related ideas come with it."""
    with app.archive.read() as db:
        end = feed.end(db)
    waiting, _ = app.finder.when_current(app.finder.searcher.progress)
    keys = (key for key, setting in SETTINGS.items() if setting.group in ("search", "sharing"))
    settings = crc32(" ".join(map(app.settings.get, keys)).encode())
    return f"{end} {settings} {bool(waiting)}"


def check_folder(folder: Path) -> None:
    page = folder / "index.html"
    is_ours = page.is_file() and MARK.encode() in page.read_bytes()[:500]
    if not is_ours and (taken := [name for name in _TYPES if (folder / name).exists()]):
        raise Conflict(f"{folder / taken[0]} is not ours. Name another folder.")


def _write(folder: Path, files: dict[str, bytes]) -> None:
    try:
        check_folder(folder)
        folder.mkdir(parents=True, exist_ok=True)
        for name in sorted(files, reverse=True):  # The page first, as it marks both as ours.
            (folder / name).touch()  # With the usual permissions, so that a web server can read it.
            write_file(folder / name, files[name], durable=False)
    except OSError as error:
        raise Conflict(f"{describe_os_error(error)} Check the folder.") from None


def _upload(url: str, files: dict[str, bytes]) -> None:
    import httpx

    base = url.removesuffix("index.html").rstrip("/")
    for name, content in files.items():
        place = addresses.shown(f"{base}/{name}")
        try:
            headers = {"Content-Type": _TYPES[name]}
            reply = httpx.put(
                f"{base}/{name}",
                content=content,
                headers=headers,
                timeout=_UPLOAD_SECONDS,
                verify=certificates.trusted(),
            )
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Conflict(f"{place} cannot be reached ({type(error).__name__}).") from None
        if not reply.is_success:
            remedy = {
                401: "Put user:password@ in the address.",
                405: "The server has to allow PUT there.",
                413: f"The server has to take {len(content) / 1e6:.1f} MB.",
            }.get(reply.status_code, "")
            raise Conflict(f"{place} answered HTTP {reply.status_code}. {remedy}".strip())


def _remember(app: App, new: State) -> None:
    with app.archive.write() as db:
        state.write(db, new)


@dataclass(frozen=True, kw_only=True)
class Publication(Reply):
    targets: list[str]
    published: str | None
    problem: str | None


@operation(tag="ideas", runs="in_command")
def publish(
    app: App, caller: Caller, *, url: str | None = None, dir: str | None = None, off: bool = False
) -> Publication:
    """Publish now, and again after each change: to `url` or `dir` if given, else as before."""
    if off:
        earlier = shown_targets(app)
        for key in ("publish_url", "publish_dir"):
            app.settings.set(key, "")
        left = f" The files stay at {' and '.join(earlier)}." if earlier else ""
        return _publication(app, f"Publishing is off.{left}")
    if url:
        app.settings.set("publish_url", addresses.as_meant(url, app.settings.get("publish_url")))
    if dir:
        folder = os.path.join(caller.folder or os.path.expanduser("~"), os.path.expanduser(dir))
        check_folder(Path(folder))
        app.settings.set("publish_dir", os.path.normpath(folder))
    if not (targets := shown_targets(app)):
        raise InvalidInput("Nothing is published yet. Give an address, or a folder with --dir.")
    try:
        publish_now(app)
    except IdeamineError as failure:
        raise Conflict(f"{failure} This is tried again until `ideamine publish off`.") from None
    return _publication(
        app,
        f"Published index.html and data.json to {' and '.join(targets)}\n"
        "They follow each change. Whoever can open them can read every idea and note.",
    )


@operation(internal=True, tag="ideas")
def publication(app: App, caller: Caller) -> Publication:
    """Where the ideas are published, and how that went."""
    return _publication(app, "")


def _publication(app: App, message: str) -> Publication:
    return Publication(
        targets=shown_targets(app),
        published=last_state(app).published,
        problem=problem(app),
        message=message,
    )
