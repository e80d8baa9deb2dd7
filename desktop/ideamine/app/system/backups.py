"""The operations that back everything up, and that restore a backup."""

import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ideamine.app import upkeep
from ideamine.app.arguments import caller_path
from ideamine.app.context import App
from ideamine.app.operation import Reply, operation
from ideamine.app.sync import hub_client
from ideamine.base.caller import Caller
from ideamine.base.clock import local_time, time_for_file_name
from ideamine.base.disk import flush_file, flush_folders, make_folder
from ideamine.base.errors import Conflict, InvalidInput, NotFound, StorageFailure
from ideamine.base.files import retry_if_in_use
from ideamine.base.limits import IDEAS_PER_PASTE
from ideamine.base.text import clip, count
from ideamine.ideas import pictures, table
from ideamine.interop.node_plugin import ideas_json
from ideamine.interop.node_plugin.merging import merge
from ideamine.interop.node_plugin.records import IdeasFile
from ideamine.notes import presence
from ideamine.store import meta, missing, restoring

# These keep each line of a restore's report short.
_MAX_FILES_LISTED = 5
_MAX_NUMBER_LIST_LENGTH = 200


@dataclass(frozen=True, kw_only=True)
class Backup(Reply):
    """The backup that was written or restored."""

    path: str


@operation(runs="in_command")
def backup(app: App, caller: Caller, *, path: str | None = None) -> Backup:
    """Write the archive, pictures, settings and our own vault to a zip file, or into a folder."""
    app.archive.check()
    if not app.home.is_read_only():
        app.flush()
    elif not path:
        raise StorageFailure(
            f"{app.home.state} is read-only or full. Name another place: `ideamine backup FILE`."
        )
    target = caller_path(path, caller) if path else app.home.backups
    if not path or target.is_dir():
        make_folder(target, 0o700)
        target /= f"ideamine-{time_for_file_name(app.clock())}.zip"
    if target.exists():
        raise Conflict(f"{target} exists. Choose another name.")
    restoring.write_backup(app.home, app.archive, target)
    message = f"Backed up to {target}"
    vault = app.notes.folder()
    if not vault.is_ours:
        message += f"\nYour own vault, {vault.root}, is not in it."
    return Backup(path=str(target), message=message)


@operation(uses_archive=False, runs="in_command")
def restore(
    app: App, caller: Caller, *, path: str | None = None, exactly: bool = False, new: bool = False
) -> Backup:
    """Go back to a backup, by default the last good one, or with `new` to an empty archive.

    Later changes to ideas come back from ideas.json, unless it is to be `exactly` as it was.
    """
    app.home.check_settings()
    if app.home.is_read_only():
        raise StorageFailure(f"{app.home.archive} cannot be written. Check the disk and its room.")
    file = _backup_to_restore(app, caller, path, new)
    now = app.clock()

    # Save what can be saved of the archive that is about to be replaced: its ideas and numbering.
    rescued = _rescue_ideas(app)
    next_in_copy = ideas_json.next_number_in(app.home.ideas_json)
    next_number = max(next_in_copy, ideas_json.next_number_in(app.home.ideas_json_bak))
    is_next_number_lost = not next_in_copy and _has_lost_next_number(app)

    # To the restored archive, ideas.json is another program's version, which a running app would
    # merge at once.
    with app.copy.held():
        result = restoring.restore(app.home, app.archive, file, now, next_number=next_number)
        if exactly:
            _set_copy_aside(app, now)
    # The settings that came back may name a vault whose drive is not plugged in yet.
    vault = app.notes.folder()
    if not vault.is_ours:
        presence.expect_notes(vault.root, vault.last_seen)
    with app.archive.write() as db:
        meta.write(db, table.LEASED_NUMBERS, [])  # They may have been used since the backup.

    if rescued and not exactly:
        merge(rescued, partial(app.editing, Caller(actor="file"), "import"), requested=False)
    skipped = None
    if is_next_number_lost:  # This has to come before the ideas in the spool take their numbers.
        skipped = _skip_numbers(app)
    upkeep.refresh_copy(app)

    message = _describe_restore(app, file, result, skipped, exactly=exactly)
    return Backup(path=str(file or app.home.archive), message=message)


def _set_copy_aside(app: App, now: str) -> None:
    """Moves ideas.json among the backups, so that nothing comes back from it."""
    if not app.home.ideas_json.exists():
        return
    aside = app.home.backups / f"before-restore-{time_for_file_name(now)}.json"
    retry_if_in_use(lambda: shutil.move(app.home.ideas_json, aside))
    flush_file(aside)  # From another disk, it is a copy.
    flush_folders([aside.parent, app.home.folder])


def _backup_to_restore(app: App, caller: Caller, path: str | None, new: bool) -> Path | None:
    """Returns the backup that the arguments ask for, or None for an empty archive."""
    if new and path:
        raise InvalidInput("Give a backup or --new, not both.")
    if new:
        return None
    file = caller_path(path, caller) if path else restoring.last_good_backup(app.home)
    if not file:
        raise NotFound(
            f"{app.home.backups} holds no good backup. Give the path of one, "
            "or run `ideamine restore --new` to go on with only the ideas."
        )
    return file


def _rescue_ideas(app: App) -> IdeasFile | None:
    """Brings ideas.json up to date. If that fails, returns the latest ideas that can be read."""
    try:
        if upkeep.refresh_copy(app):
            return None
        return app.copy.snapshot()
    except StorageFailure:
        return ideas_json.previous_version(app.home)


def _has_lost_next_number(app: App) -> bool:
    """Returns whether the archive is unusable, and its next number was not recorded elsewhere.

    Release 1.0.0 kept no such record.
    """
    try:
        app.archive.check()
    except StorageFailure:
        return not missing.read_next_number(app.home)
    return False


def _skip_numbers(app: App) -> range:
    """Reserves the numbers that a lost ideas.json may have used, and returns them.

    Its .bak is one capture behind, and one capture may be a pasted list.
    """
    with app.archive.write() as db:
        first = table.next_number(db)
        table.reserve_numbers_below(db, first + IDEAS_PER_PASTE)
    return range(first, first + IDEAS_PER_PASTE)


def _describe_restore(
    app: App,
    file: Path | None,
    result: restoring.RestoreResult,
    skipped: range | None,
    *,
    exactly: bool,
) -> str:
    """Returns the report of what a restore has brought back, and what not."""
    with app.archive.read() as db:
        ideas = count(sum(table.lane_counts(db).values()), "idea")
        absent = pictures.in_use(db) - app.pictures.ids()
    if file:
        lines = [f"Restored {file}: {ideas}."]
    else:
        lines = [f"Started a new archive with {ideas}."]

    # What is lost.
    since = f"from after {local_time(result.made)}" if result.made else "from before"
    lines.append(
        f"Rules, memories, runs and prompts {since} are not in it. "
        "`ideamine import claude-code` reads your chats again."
    )
    if skipped:
        lines.append(
            f"Any ideas from #{skipped.start} on are not brought back. "
            f"So that no number is used twice, new ones start at #{skipped.stop}."
        )
    elif not exactly:
        lost = _format_lost_numbers(app, result)
        if lost:
            lines.append(f"Not brought back: {lost}. The numbers stay unused.")
    if absent:
        lines.append(
            f"Not in {app.home.pictures}: {count(len(absent), 'picture')}. Copy that folder from "
            "the old home, or restore a zip file from `ideamine backup`, which holds them."
        )
    problem = app.copy.state().problem
    if problem:
        lines.append(f"{problem} Ideas and edits that only it holds come back once it is fixed.")

    # What has become of the files.
    if result.files:
        lines.append(f"Brought back {count(result.files, 'file')}.")
    if result.differing:
        names = ", ".join(result.differing[:_MAX_FILES_LISTED])
        if len(result.differing) > _MAX_FILES_LISTED:
            names += f" and {len(result.differing) - _MAX_FILES_LISTED:,} more"
        lines.append(f"Kept the later version of {count(len(result.differing), 'file')}: {names}")
    if result.set_aside:
        lines.append(f"The archive that was here is now {result.set_aside}")
    return "\n".join(lines)


def _format_lost_numbers(app: App, result: restoring.RestoreResult) -> str:
    """Lists the numbers assigned since the backup that no idea has now, as in `#4, #7 to #9`."""
    if hub_client.hub_url(app):  # The hub sends its ideas again, and its leases leave gaps anyway.
        return ""
    with app.archive.read() as db:
        gaps = ideas_json.unused_numbers(db, result.next_number)
    ranges = []
    for gap in gaps:
        if len(gap) == 1:
            ranges.append(f"#{gap[0]}")
        else:
            ranges.append(f"#{gap[0]} to #{gap[-1]}")
    return clip(", ".join(ranges), _MAX_NUMBER_LIST_LENGTH)
