"""Moves the archive from one folder of this machine to another."""

import sqlite3
from contextlib import closing

from ideamine.base.caller import new_id
from ideamine.base.clock import now, time_for_file_name
from ideamine.base.disk import make_folder
from ideamine.base.errors import StorageFailure
from ideamine.base.files import delete_if_possible, move_file
from ideamine.base.home import Home
from ideamine.base.ownership import owner_is_alive
from ideamine.store import backups, meta


def move_archive(former: Home, home: Home) -> None:
    """Moves the archive of `former` to `home`, if it has one in another folder.

    No file is deleted but the indexes: the original, and any archive that was in the way, go to the
    backups.
    """
    if former.state.resolve() == home.state.resolve():
        return
    if not former.archive.exists() or former.archive.stat().st_size == 0:
        return
    if owner_is_alive(former):
        raise StorageFailure(
            f"ideamine is still running on {former.archive}. Quit it, so that it can move."
        )
    home.create()
    _set_aside(home)
    try:
        with closing(sqlite3.connect(former.archive)) as db:
            backups.copy_database(db, home.archive)
    except sqlite3.DatabaseError:
        return  # Syncing has corrupted it already. It stays, and the ideas come from ideas.json.
    if home.shared_by:  # Another machine may have taken the same file.
        with closing(sqlite3.connect(home.archive, isolation_level=None)) as db:
            meta.write(db, "device", new_id())
    _set_aside(former)
    home.forget_state_dir()
    home.record_state_dir()


def _set_aside(home: Home) -> None:
    """Moves the archive and its logs into the backups, and deletes the indexes."""
    name = f"moved-{time_for_file_name(now())}"
    for file in home.state.glob(f"{home.archive.name}*"):
        make_folder(home.backups, 0o700)
        move_file(file, home.backups / f"{name}{file.suffix}")
    for file in home.state.glob("index*.db*"):
        delete_if_possible(file)
