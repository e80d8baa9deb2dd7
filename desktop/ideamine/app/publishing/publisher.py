"""Publishes the dashboard on request and after each change, and retries after a failure."""

import os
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
from ideamine.base.clock import local_day, shift_time
from ideamine.base.errors import Conflict, IdeamineError, InvalidInput, describe_os_error
from ideamine.base.files import write_file
from ideamine.base.setting_table import SETTINGS
from ideamine.publishing import state
from ideamine.publishing.page import MARK, page_with
from ideamine.publishing.state import State
from ideamine.store import feed

# The wait after the first failure in a row, after the second, and so on. The last one repeats.
_RETRY_SECONDS = (5, 30, 120, 600)

_UPLOAD_SECONDS = 60
_CONTENT_TYPES = {"data.json": "application/json", "index.html": "text/html; charset=utf-8"}
# Our page has its mark near the top. Further down, another page may only be quoting it.
_MARK_WITHIN_BYTES = 500


@dataclass(frozen=True, kw_only=True)
class Publication(Reply):
    """Where the ideas are published, when that last worked, and why it fails if it does."""

    targets: list[str]
    published: str | None
    problem: str | None


@operation(tag="ideas", runs="in_command")
def publish(
    app: App, caller: Caller, *, url: str | None = None, dir: str | None = None, off: bool = False
) -> Publication:
    """Publish now, and again after each change: to `url` or `dir` if given, else as before."""
    if off:
        return _turn_off(app)
    if url:
        app.settings.set(
            "publish_url", addresses.restore_redacted(url, app.settings.get("publish_url"))
        )
    if dir:
        folder = os.path.join(caller.folder or os.path.expanduser("~"), os.path.expanduser(dir))
        check_folder(Path(folder))
        app.settings.set("publish_dir", os.path.normpath(folder))
    names = _target_names(app)
    if not names:
        raise InvalidInput("Nothing is published yet. Give an address, or a folder with --dir.")
    try:
        publish_now(app)
    except IdeamineError as error:
        raise Conflict(f"{error} This is tried again until `ideamine publish off`.") from None
    return _reply(
        app,
        f"Published index.html and data.json to {' and '.join(names)}\n"
        "They follow each change. Whoever can open them can read every idea and note.",
    )


@operation(internal=True, tag="ideas")
def publication(app: App, caller: Caller) -> Publication:
    """Where the ideas are published, and how that went."""
    return _reply(app, "")


def problem(app: App) -> str | None:
    """Returns a message if publishing is on and its last attempt failed."""
    if not _target_names(app):
        return None
    cause = _read_state(app).problem
    if not cause:
        return None
    return f"Publishing failed, and will be tried again. {cause}"


def is_due(app: App) -> bool:
    """Returns whether the published copy is out of date, and may be published now."""
    if not _target_names(app):
        return False
    last = _read_state(app)
    try:
        with _lock(app).acquire(timeout=0):
            now = app.clock()
            # A retry that is further off than the longest wait was set by a clock that was ahead.
            latest_retry = shift_time(now, timedelta(seconds=max(_RETRY_SECONDS)))
            is_waiting = now < last.next_try <= latest_retry
            return last.version != _current_version(app) and not is_waiting
    except Timeout:  # Publishing is under way.
        return False


def publish_now(app: App) -> None:
    """Publishes to each target. On a failure, stores when to try again and raises the error."""
    app.home.create()
    with _lock(app):
        # Read before the snapshot, so that a change in between is published the next time.
        version = _current_version(app)
        last = _read_state(app)
        try:
            _deliver(app)
        except IdeamineError as error:
            seconds = _RETRY_SECONDS[min(last.failures, len(_RETRY_SECONDS) - 1)]
            failed = State(
                published=last.published,
                problem=str(error),
                failures=last.failures + 1,
                next_try=shift_time(app.clock(), timedelta(seconds=seconds)),
            )
            _write_state(app, failed)
            raise
        _write_state(app, State(version=version, published=app.clock()))


def _deliver(app: App) -> None:
    data = snapshot(app)
    files = {"data.json": to_json(data), "index.html": page_with(data).encode()}
    folder = app.settings.get("publish_dir")
    if folder:
        _write_to_folder(Path(os.path.expanduser(folder)), files)
    url = app.settings.get("publish_url")
    if url:
        _upload(url, files)


def _turn_off(app: App) -> Publication:
    names = _target_names(app)
    for key in ("publish_url", "publish_dir"):
        app.settings.set(key, "")
    message = "Publishing is off."
    if names:
        message += f" The files stay at {' and '.join(names)}."
    return _reply(app, message)


def _reply(app: App, message: str) -> Publication:
    return Publication(
        targets=_target_names(app),
        published=_read_state(app).published,
        problem=problem(app),
        message=message,
    )


def _target_names(app: App) -> list[str]:
    """Returns the address and the folder that are set, with any password hidden."""
    names = (addresses.redact_url(app.settings.get("publish_url")), app.settings.get("publish_dir"))
    return [name for name in names if name]


def _current_version(app: App) -> str:
    """Returns a text that changes whenever the published files would."""
    with app.archive.read() as db:
        feed_end = feed.end(db)
    # Groups and related ideas are complete only once the last idea has been embedded.
    unembedded, _ = app.finder.when_current(app.finder.searcher.progress)
    keys = [key for key, setting in SETTINGS.items() if setting.group in ("search", "sharing")]
    settings_checksum = crc32(" ".join(app.settings.get(key) for key in keys).encode())
    today = local_day(app.clock())  # What has come due moves up its lane.
    return f"{feed_end} {settings_checksum} {bool(unembedded)} {today}"


def _read_state(app: App) -> State:
    with app.archive.read() as db:
        return state.read(db)


def _write_state(app: App, new_state: State) -> None:
    with app.archive.write() as db:
        state.write(db, new_state)


def _lock(app: App) -> FileLock:
    return FileLock(app.home.state / "publish.lock")


def check_folder(folder: Path) -> None:
    """Raises Conflict if publishing to the folder would overwrite a file that is not ours."""
    page = folder / "index.html"
    if page.is_file() and MARK.encode() in page.read_bytes()[:_MARK_WITHIN_BYTES]:
        return
    for name in _CONTENT_TYPES:
        if (folder / name).exists():
            raise Conflict(f"{folder / name} is not ours. Name another folder.")


def _write_to_folder(folder: Path, files: dict[str, bytes]) -> None:
    """Writes the files into the folder, which is made if need be. Raises Conflict on failure."""
    try:
        check_folder(folder)
        folder.mkdir(parents=True, exist_ok=True)
        for name in sorted(files, reverse=True):  # The page first, as it marks both as ours.
            (folder / name).touch()  # With the usual permissions, so that a web server can read it.
            write_file(folder / name, files[name], durable=False)
    except OSError as error:
        raise Conflict(f"{describe_os_error(error)} Check the folder.") from None


def _upload(url: str, files: dict[str, bytes]) -> None:
    """Uploads the files to the address of a folder, or of its page. Raises Conflict on failure."""
    import httpx

    base = url.removesuffix("index.html").rstrip("/")
    for name, content in files.items():
        # The address may have a password in it. So may httpx's message, which is left out.
        shown_url = addresses.redact_url(f"{base}/{name}")
        try:
            reply = httpx.put(
                f"{base}/{name}",
                content=content,
                headers={"Content-Type": _CONTENT_TYPES[name]},
                timeout=_UPLOAD_SECONDS,
                verify=certificates.ssl_context(),
            )
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Conflict(f"{shown_url} cannot be reached ({type(error).__name__}).") from None
        if not reply.is_success:
            remedies = {
                401: "Put user:password@ in the address.",
                405: "The server has to allow PUT there.",
                413: f"The server has to take {len(content) / 1e6:.1f} MB.",
            }
            remedy = remedies.get(reply.status_code, "")
            raise Conflict(f"{shown_url} answered HTTP {reply.status_code}. {remedy}".strip())
