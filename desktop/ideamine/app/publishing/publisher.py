"""Publishes the dashboard on request and after each change, and retries after a failure.

The folder and the server each have their own state and lock, so that neither holds up the other.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import lru_cache
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic_core import to_json

from ideamine.app.context import App
from ideamine.app.operation import Reply, operation
from ideamine.app.publishing import data as published_data
from ideamine.app.publishing import delivery
from ideamine.base import addresses, hosts
from ideamine.base.caller import Caller
from ideamine.base.clock import local_day, shift_time
from ideamine.base.errors import Conflict, IdeamineError, InvalidInput
from ideamine.base.setting_table import SETTINGS
from ideamine.base.setting_types import unquoted
from ideamine.base.settings import named, refusal
from ideamine.publishing import page, state
from ideamine.publishing.state import TARGETS, State, Target
from ideamine.store import feed

# The wait after the first failure in a row, after the second, and so on. The last one repeats.
_RETRY_SECONDS = (5, 30, 120, 600)


@dataclass(frozen=True)
class PublishedCopy:
    """One place that is published to. With no time and no problem, its first try is under way."""

    place: str
    published: str | None
    problem: str | None


@dataclass(frozen=True, kw_only=True)
class Publication(Reply):
    """Where the ideas are published, when that last worked, and why it fails if it does."""

    targets: list[str]
    published: str | None
    problem: str | None
    copies: list[PublishedCopy]


@operation(tag="ideas", runs="in_command")
def publish(
    app: App, caller: Caller, *, url: str | None = None, dir: str | None = None, off: bool = False
) -> Publication:
    """Publish now, and again after each change: to `url` or `dir` if given, else as before."""
    if off:
        return _turn_off(app)
    _choose_targets(app, caller, url, dir)
    is_page = caller.source == "web"
    if not _targets(app):
        how = "a folder" if is_page else "a folder with --dir"
        raise InvalidInput(f"Nothing is published yet. Give an address, or {how}.")
    try:
        publish_now(app)
    except IdeamineError as error:
        until = "" if is_page else " until `ideamine publish off`"
        done = [copy.place for copy in _copies(app) if copy.published and not copy.problem]
        sentences = [f"Published to {place}." for place in done]
        raise Conflict(" ".join([*sentences, f"{error} This is tried again{until}."])) from None
    return _reply(
        app,
        f"Published index.html and data.json to {_places(app)}\n"
        "They follow each change. Whoever can open them can read every idea and note.",
    )


@operation(internal=True, tag="ideas")
def publication(app: App, caller: Caller) -> Publication:
    """Where the ideas are published, and how that went."""
    return _reply(app, "")


def problem(app: App) -> str | None:
    """Returns a message if publishing is on and its last attempt failed."""
    causes = [copy.problem for copy in _copies(app) if copy.problem]
    if not causes:
        return None
    return f"Publishing failed, and will be tried again. {' '.join(causes)}"


def is_due(app: App, among: Sequence[Target] = TARGETS) -> bool:
    """Returns whether a published copy is out of date, and may be published now."""
    return any(_is_due(app, target) for target in _targets(app, among))


def is_untried(app: App, target: Target) -> bool:
    """Returns whether the target's setting has changed since the last attempt."""
    last = _read_state(app, target)
    return not (last.published or last.failures)


def publish_now(app: App, among: Sequence[Target] = TARGETS) -> None:
    """Publishes to each target. On a failure, stores when to try again and raises the error."""
    app.home.create()

    @lru_cache(maxsize=1)
    def files_at(version: str) -> dict[str, bytes]:
        data = published_data.snapshot(app)
        return {"data.json": to_json(data), "index.html": page.page_with(data).encode()}

    problems = []
    for target in _targets(app, among):
        with _lock(app, target):
            # Read before the snapshot, so that a change in between is published the next time.
            version = _current_version(app)
            last = _read_state(app, target)
            try:
                _deliver(app, target, files_at(version))
                outcome = State(last.place, version, published=app.clock())
            except IdeamineError as error:
                problems.append(str(error))
                outcome = _after_failure(app, last, str(error))
            with app.archive.write() as db:
                state.write(db, target, outcome)
    if problems:
        raise Conflict(" ".join(problems))


def _choose_targets(app: App, caller: Caller, url: str | None, folder: str | None) -> None:
    """Stores the address and the folder that are given, or neither if one is refused."""
    if url:
        url = addresses.restore_redacted(unquoted(url), app.settings.get("publish_url"))
        try:
            url = hosts.typed_address(url)
        except ValueError as advice:
            raise refusal("publish_url", url, advice, named("publish_url", caller)) from None
    if folder:
        start = caller.folder or os.path.expanduser("~")
        folder = os.path.join(start, os.path.expanduser(unquoted(folder)))
        if os.path.isfile(folder):
            raise InvalidInput(f"{folder} is a file. Name a folder.", field="dir")
        delivery.check_folder(Path(folder))
        app.settings.set("publish_dir", os.path.normpath(folder))
    if url:
        app.settings.set("publish_url", url)


def _is_due(app: App, target: Target) -> bool:
    try:
        with _lock(app, target).acquire(timeout=0):
            last = _read_state(app, target)
            now = app.clock()
            # A retry that is further off than the longest wait was set by a clock that was ahead.
            latest_retry = shift_time(now, timedelta(seconds=max(_RETRY_SECONDS)))
            is_waiting = now < last.next_try <= latest_retry
            return not is_waiting and last.version != _current_version(app)
    except Timeout:  # Publishing is under way.
        return False


def _deliver(app: App, target: Target, files: dict[str, bytes]) -> None:
    place = app.settings.get(target)
    if not place:
        raise Conflict("Publishing was turned off meanwhile.")
    if target == "publish_dir":
        delivery.write_to_folder(Path(os.path.expanduser(place)), files)
    else:
        delivery.upload(place, files, is_wanted=lambda: app.settings.get(target) == place)


def _after_failure(app: App, last: State, cause: str) -> State:
    seconds = _RETRY_SECONDS[min(last.failures, len(_RETRY_SECONDS) - 1)]
    next_try = shift_time(app.clock(), timedelta(seconds=seconds))
    return replace(last, version="", problem=cause, failures=last.failures + 1, next_try=next_try)


def _turn_off(app: App) -> Publication:
    places = _places(app)
    published = _reply(app, "").published  # The files that stay are of this time.
    app.settings.store(dict.fromkeys(TARGETS))
    message = "Publishing is off."
    if places:
        message += f" The files stay at {places}."
    return replace(_reply(app, message), published=published)


def _reply(app: App, message: str) -> Publication:
    copies = _copies(app)
    return Publication(
        targets=[copy.place for copy in copies],
        published=max((copy.published for copy in copies if copy.published), default=None),
        problem=problem(app),
        copies=copies,
        message=message,
    )


def _targets(app: App, among: Sequence[Target] = TARGETS) -> list[Target]:
    """Returns the targets that are set."""
    return [target for target in among if app.settings.get(target)]


def _copies(app: App) -> list[PublishedCopy]:
    """Returns how the address and the folder are doing, with any password hidden."""
    copies = []
    for target in reversed(_targets(app)):
        last = _read_state(app, target)
        place = addresses.redact_setting(target, app.settings.get(target))
        copies.append(PublishedCopy(place, last.published, last.problem))
    return copies


def _places(app: App) -> str:
    return " and ".join(copy.place for copy in _copies(app))


def _current_version(app: App) -> str:
    """Returns a text that changes whenever the published files would."""
    with app.archive.read() as db:
        feed_end = feed.end(db)
    # Groups and related ideas are complete only once the last idea has been embedded.
    unembedded, _ = app.finder.when_current(app.finder.searcher.progress)
    keys = [key for key, setting in SETTINGS.items() if setting.group == "search"]
    today = local_day(app.clock())  # What has come due moves up its lane.
    return f"{feed_end} {app.settings.checksum(*keys)} {bool(unembedded)} {today}"


def _read_state(app: App, target: Target) -> State:
    """Returns a target's state. A corrected address has none of the old one's failures or wait."""
    with app.archive.read() as db:
        stored = state.read(db, target)
    place = app.settings.checksum(target)
    if stored.place == place:
        return stored
    return State(place, has_earlier_copy=bool(stored.published) or stored.has_earlier_copy)


def _lock(app: App, target: Target) -> FileLock:
    return FileLock(app.home.state / f"{target.replace('_', '-')}.lock")
