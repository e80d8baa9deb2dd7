"""Backing everything up, and going back to a backup."""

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
from ideamine.base.clock import for_file_name, local_time
from ideamine.base.errors import Conflict, InvalidInput, NotFound, StorageFailure
from ideamine.base.files import patiently
from ideamine.base.limits import IDEAS_PER_PASTE
from ideamine.base.text import clip, count
from ideamine.ideas import table
from ideamine.interop.node_plugin import ideas_json
from ideamine.interop.node_plugin.merging import merge
from ideamine.interop.node_plugin.records import IdeasFile
from ideamine.notes import presence
from ideamine.store import meta, missing, restoring


@dataclass(frozen=True, kw_only=True)
class Backup(Reply):
    path: str


@operation(runs="in_command")
def backup(app: App, caller: Caller, *, path: str | None = None) -> Backup:
    """Write the archive, the settings and our own vault to one zip file, or into a folder."""
    app.archive.check()
    if not app.home.is_read_only():
        app.flush()
    elif not path:
        raise StorageFailure(
            f"{app.home.state} is read-only or full. Name another place: `ideamine backup FILE`."
        )
    target = caller_path(path, caller) if path else app.home.backups
    if not path or target.is_dir():
        target.mkdir(mode=0o700, exist_ok=True, parents=True)
        target /= f"ideamine-{for_file_name(app.clock())}.zip"
    if target.exists():
        raise Conflict(f"{target} exists. Choose another name.")
    restoring.write_backup(app.home, app.archive, target)
    vault = app.notes.folder()
    lack = "" if vault.is_ours else f"\nYour own vault, {vault.root}, is not in it."
    return Backup(path=str(target), message=f"Backed up to {target}{lack}")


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
    file, now = _backup_to_restore(app, caller, path, new), app.clock()
    rescued = _ideas_missing_from_the_copy(app)
    in_the_copy = ideas_json.next_number_in(app.home.ideas_json)
    next_number = max(in_the_copy, ideas_json.next_number_in(app.home.ideas_json_bak))
    is_last_number_lost = not in_the_copy and _has_lost_count(app)
    done = restoring.restore(app.home, app.archive, file, now, next_number=next_number)
    # The settings that came back may name a vault whose drive is not plugged in yet.
    if not (vault := app.notes.folder()).is_ours:
        presence.expect_notes(vault.root, vault.last_seen)
    with app.archive.write() as db:
        meta.write(db, table.LEASED_NUMBERS, [])  # They may have been used since the backup.
    if exactly and app.home.ideas_json.exists():
        aside = app.home.backups / f"before-restore-{for_file_name(now)}.json"
        patiently(lambda: shutil.move(app.home.ideas_json, aside))
    if rescued and not exactly:
        merge(rescued, partial(app.editing, Caller(actor="file"), "import"), requested=False)
    # Before the ideas in the spool take their numbers.
    skipped = _skip_numbers(app) if is_last_number_lost else None
    upkeep.refresh_copy(app)
    with app.archive.read() as db:
        ideas = count(sum(table.lane_counts(db).values()), "idea")
    lines = [f"Restored {file}: {ideas}." if file else f"Started a new archive with {ideas}."]
    lines.append(_what_is_not_in_it(done))
    if skipped:
        lines.append(
            f"Any ideas from #{skipped.start} on are not brought back. "
            f"So that no number is used twice, new ones start at #{skipped.stop}."
        )
    elif not exactly and (lost := _lost_numbers(app, done)):
        lines.append(f"Not brought back: {lost}. The numbers stay unused.")
    if problem := app.copy.state().problem:
        lines.append(f"{problem} Ideas and edits that only it holds come back once it is mended.")
    if done.files:
        lines.append(f"Brought back {count(done.files, 'file')}.")
    if done.differing:
        left = f"Kept the later version of {count(len(done.differing), 'file')}"
        lines.append(f"{left}: {', '.join(done.differing[:5])}")
    if done.set_aside:
        lines.append(f"The archive that was here is now {done.set_aside}")
    return Backup(path=str(file or app.home.archive), message="\n".join(lines))


def _backup_to_restore(app: App, caller: Caller, path: str | None, new: bool) -> Path | None:
    if new and path:
        raise InvalidInput("Give a backup or --new, not both.")
    if new:
        return None
    file = caller_path(path, caller) if path else restoring.last_good(app.home)
    if not file:
        raise NotFound(
            f"{app.home.backups} holds no good backup. Give the path of one, "
            "or run `ideamine restore --new` to go on with only the ideas."
        )
    return file


def _ideas_missing_from_the_copy(app: App) -> IdeasFile | None:
    """Brings ideas.json up to date. Where that fails, gives the latest ideas to be had."""
    try:
        return None if upkeep.refresh_copy(app) else app.copy.snapshot()
    except StorageFailure:
        return ideas_json.previous_version(app.home)


def _has_lost_count(app: App) -> bool:
    """Whether the archive has failed with no note of its next number, which 1.0.0 did not keep."""
    try:
        app.archive.check()
    except StorageFailure:
        return not missing.noted_next_number(app.home)
    return False


def _skip_numbers(app: App) -> range:
    """Passes over those that the lost ideas.json may have had. Its .bak is one capture behind."""
    with app.archive.write() as db:
        first = table.next_number(db)
        table.reserve_numbers_below(db, first + IDEAS_PER_PASTE)
    return range(first, first + IDEAS_PER_PASTE)


def _what_is_not_in_it(done: restoring.Restored) -> str:
    since = f"from after {local_time(done.made)}" if done.made else "from before"
    return (
        f"Rules, memories, runs and prompts {since} are not in it. "
        "`ideamine import claude-code` reads your chats again."
    )


def _lost_numbers(app: App, done: restoring.Restored) -> str:
    """Those given out since the backup that no idea has now, as in `#4, #7 to #9`."""
    if hub_client.hub_url(app):  # It sends its ideas again, and its leases leave gaps anyway.
        return ""
    with app.archive.read() as db:
        gaps = ideas_json.unused_numbers(db, done.next_number)
    named = [f"#{gap[0]}" if len(gap) == 1 else f"#{gap[0]} to #{gap[-1]}" for gap in gaps]
    return clip(", ".join(named), 200)
