"""The home folder: where each file is kept, and how databases stay out of synced folders."""

import os
import re
import sys
import weakref
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from ideamine.base.disk import make_folder
from ideamine.base.errors import BrokenSettings
from ideamine.base.files import (
    can_write,
    delete_file,
    delete_if_possible,
    new_scratch_folder,
    write_file,
)
from ideamine.base.settings import Origin, Settings, Value

# The top folder of a sync client: "Dropbox", "OneDrive - Contoso", "Dropbox (Personal)".
_SYNC_FOLDER_NAME = re.compile(
    r"(Dropbox|OneDrive|Google ?Drive|My Drive|iCloud ?Drive|Mobile Documents|CloudStorage"
    r"|Nextcloud|ownCloud|pCloud ?Drive|Box Sync|MEGAsync|Proton Drive|Seafile|SynologyDrive)"
    r"( - .+| \(.+\))?",
    re.IGNORECASE,
)
# What a sync client leaves in its top folder, whatever that is called. Not `.dropbox`: that is
# also the name of the client's settings folder in the user's home.
_SYNC_MARKERS = {".dropbox.cache": "Dropbox", ".stfolder": "Syncthing"}
# Types in the mount table: "nfs4", "smbfs", "davfs", "fuse.sshfs".
_NETWORK_FILE_SYSTEMS = re.compile(r"nfs\d?|cifs|smb\w*|afpfs|9p|\w*dav\w*|fuse\.(sshfs|rclone)")
_MOUNT_TABLE = Path("/proc/self/mounts")


@dataclass(frozen=True)
class Home:
    """The folders of one user's data, and the path of each file in them.

    SQLite's locks and logs do not survive a sync client or a network drive. So when `folder` is
    shared, the databases go into a separate `state` folder on this machine.
    """

    folder: Path
    """Plain files, which are safe to sync."""
    state: Path
    """Databases, locks and secrets of this machine: `folder` itself unless that is shared."""
    shared_by: str | None = None
    """The sync service or network that shares `folder`, if any."""
    state_origin: Origin | Literal["guess"] = "default"
    """Where `state_dir` was set. With "guess" it is unreadable, and its last value is used."""

    @classmethod
    def locate(cls, folder: Path | None = None) -> "Home":
        """Finds the home at `folder`, IDEAMINE_HOME or ~/.ideamine. Creates nothing."""
        path = folder or os.environ.get("IDEAMINE_HOME") or "~/.ideamine"
        folder = Path(os.path.abspath(os.path.expanduser(path)))
        shared_by = sync_service(folder)
        if shared_by:
            default = cls(folder, _local_state_folder(folder), shared_by)
        else:
            default = cls(folder, folder)
        state_dir = _configured_state_dir(default.settings)
        if state_dir is None:
            return cls(folder, default.last_state_dir() or default.state, shared_by, "guess")
        if state_dir.text:
            return cls(folder, Path(state_dir.text).expanduser(), shared_by, state_dir.origin)
        return default

    def check_settings(self) -> None:
        """Raises BrokenSettings unless the databases may be used."""
        self.settings.check()
        # The settings have been fixed since the start, and show that the guess was wrong.
        if self.state_origin == "guess" and Home.locate(self.folder).state != self.state:
            raise BrokenSettings(
                "ideamine started while its settings were broken. Quit it and start it again."
            )

    def last_state_dir(self) -> Path | None:
        """Returns the `state_dir` in which this machine last had the archive."""
        try:
            return Path(os.fsdecode(self._state_dir_record.read_bytes()))
        except OSError:
            return None

    def record_state_dir(self) -> None:
        """Records `state_dir` outside the home, to notice a lost setting or an absent drive."""
        if self.state_origin in ("file", "environment") and self.last_state_dir() != self.state:
            with suppress(OSError):
                write_file(self._state_dir_record, os.fsencode(self.state))

    def forget_state_dir(self) -> None:
        """Deletes the record of the last `state_dir`."""
        delete_file(self._state_dir_record, durable=True)

    @property
    def _state_dir_record(self) -> Path:
        return _local_state_folder(self.folder).with_suffix(".state_dir")

    def is_read_only(self) -> bool:
        """Returns whether there is an archive that cannot be written."""
        if not os.path.exists(self.archive):
            return False
        return not (can_write(self.state) and os.access(self.archive, os.W_OK))

    def work_folder(self) -> Path:
        """Returns the folder for locks and derived files: a temporary one in a read-only home."""
        if self.is_read_only():
            return self.temporary_folder()
        return self.state

    def temporary_folder(self) -> Path:
        """Returns a private folder that lasts until it is removed or the process ends."""
        return self._temporary

    def remove_temporary_folder(self) -> None:
        """Deletes the temporary folder, if one was made."""
        # `cached_property` keeps its value in the instance's dict. Reading it would make a folder.
        if temporary := vars(self).pop("_temporary", None):
            delete_if_possible(temporary)

    @cached_property
    def _temporary(self) -> Path:
        folder = new_scratch_folder()
        weakref.finalize(self, delete_if_possible, folder)
        return folder

    def create(self) -> None:
        """Creates the home and state folders, private to the user, unless they exist."""
        for folder in (self.folder, self.state):
            make_folder(folder, 0o700)

    @cached_property
    def settings(self) -> Settings:
        return Settings(self.folder / "config.json")

    @property
    def ideas_json(self) -> Path:
        """The copy of the ideas in the Node plugin's format."""
        return self.folder / "ideas.json"

    @property
    def ideas_json_bak(self) -> Path:
        return self.folder / "ideas.json.bak"

    @property
    def spool(self) -> Path:
        """The folder of captures that wait to be stored in the archive."""
        return self.folder / "spool"

    @property
    def refused(self) -> Path:
        """The folder of captures that were unreadable or past a limit."""
        return self.folder / "refused"

    @property
    def pictures(self) -> Path:
        """The folder with the pictures of ideas."""
        return self.folder / "pictures"

    @property
    def archive(self) -> Path:
        return self.state / "archive.db"

    @property
    def next_number(self) -> Path:
        """The next idea's number. It also marks the home as used."""
        return self.state / "next-number"

    @property
    def index(self) -> Path:
        """The search index of the ideas."""
        return self.state / "index.db"

    @property
    def recall_index(self) -> Path:
        """The index of notes and memory. It is separate, so no capture waits for a vault."""
        return self.state / "index-recall.db"

    @property
    def backups(self) -> Path:
        return self.state / "backups"

    @property
    def owner_lock(self) -> Path:
        """The lock that the owner holds for as long as it runs."""
        return self.state / "owner.lock"

    @property
    def owner_json(self) -> Path:
        """The owner's port and token."""
        return self.state / "owner.json"

    @property
    def quit_marker(self) -> Path:
        """Exists from a Quit until the next start, so that the hook does not restart the app."""
        return self.state / "quit"

    @property
    def reminders_marker(self) -> Path:
        """Exists while a reminder is open, so that the hook knows without a database."""
        return self.state / "has-reminders"

    @property
    def builds_marker(self) -> Path:
        """Exists while a build runs, so that the hook reports the end of a chat."""
        return self.state / "has-builds"

    @property
    def builds(self) -> Path:
        """The folder with the worktree and the logs of each unattended build."""
        return self.state / "builds"

    @property
    def chats(self) -> Path:
        """The folder with a file for each Claude Code process, which names its chat."""
        return self.state / "chats"

    @property
    def log(self) -> Path:
        return self.state / "ideamine.log"


def sync_service(folder: Path) -> str | None:
    """Returns the name of the sync service or network that shares `folder`, if one is found."""
    folder = folder.resolve()
    for ancestor in (folder, *folder.parents):
        if match := _SYNC_FOLDER_NAME.fullmatch(ancestor.name):
            return match[1]
        for marker, service in _SYNC_MARKERS.items():
            if os.path.exists(ancestor / marker):  # Unlike Path.exists, it never raises.
                return service
    if _is_on_network_drive(folder):
        return "a network drive"
    return None


def _configured_state_dir(settings: Settings) -> Value | None:
    """Returns the `state_dir` setting, or None if broken settings leave it unknown."""
    try:
        value = settings.value("state_dir")
    except BrokenSettings:
        return settings.variable("state_dir")
    # With a fault elsewhere in the settings, this key may be the one that is misspelt.
    if not value.text and settings.problem():
        return None
    return value


def _local_state_folder(folder: Path) -> Path:
    """Returns this machine's own folder for the state of the home at `folder`."""
    # Only a synced or relocated home needs these, so they are not loaded at start.
    import hashlib

    import platformdirs

    name = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:12]
    return platformdirs.user_state_path("ideamine", appauthor=False) / name


def _is_on_network_drive(folder: Path) -> bool:
    if sys.platform == "win32":
        # Resolving turned a mapped drive letter into its UNC path.
        return folder.drive.startswith("\\\\")
    # A later mount at the same point hides an earlier one.
    types = dict(_mounts())
    innermost = next((path for path in (folder, *folder.parents) if str(path) in types), None)
    return bool(innermost and _NETWORK_FILE_SYSTEMS.fullmatch(types[str(innermost)]))


def _mounts() -> Iterator[tuple[str, str]]:
    """Yields each mount point with the type of its file system, in the order of mounting."""
    if sys.platform == "linux":  # Loading psutil would take a tenth of a command's time.
        for line in _MOUNT_TABLE.read_bytes().splitlines():
            _, point, kind, *_ = line.split(b" ")
            # A space, a tab, a newline and a backslash are written in octal, such as `\040`.
            point = re.sub(rb"\\(\d{3})", lambda code: bytes([int(code[1], 8)]), point)
            yield os.fsdecode(point), os.fsdecode(kind)
    else:
        import psutil

        yield from ((mount.mountpoint, mount.fstype) for mount in psutil.disk_partitions(all=True))
