"""Where ideamine keeps its files."""

import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from ideamine.base.errors import BrokenSettings
from ideamine.base.files import can_write, delete_file, write_file
from ideamine.base.settings import Origin, Settings, Value

if TYPE_CHECKING:
    from tempfile import TemporaryDirectory

_SERVICE_FOLDER = re.compile(
    r"(Dropbox|OneDrive|Google ?Drive|My Drive|iCloud ?Drive|Mobile Documents|CloudStorage"
    r"|Nextcloud|ownCloud|pCloud ?Drive|Box Sync|MEGAsync|Proton Drive|Seafile|SynologyDrive)"
    r"( - .+| \(.+\))?",
    re.IGNORECASE,
)
# Not `.dropbox`: that is also the name of the client's settings folder in the user's home.
_MARKERS = {".dropbox.cache": "Dropbox", ".stfolder": "Syncthing"}
_NETWORK_FILE_SYSTEMS = re.compile(r"nfs\d?|cifs|smb\w*|afpfs|9p|\w*dav\w*|fuse\.(sshfs|rclone)")


@dataclass(frozen=True)
class Home:
    folder: Path
    """Plain files, which are safe to sync."""
    state: Path
    """Databases, locks and secrets of this machine: `folder` itself unless that is shared."""
    shared_by: str | None = None
    state_origin: Origin | Literal["guess"] = "default"
    """Where `state_dir` was set. While that cannot be read, `state` is where it last was."""

    @classmethod
    def locate(cls, folder: Path | None = None) -> "Home":
        named = folder or os.environ.get("IDEAMINE_HOME") or "~/.ideamine"
        folder = Path(os.path.abspath(os.path.expanduser(named)))
        shared_by = sync_service(folder)
        usual = cls(folder, _state_of_this_machine(folder) if shared_by else folder, shared_by)
        chosen = _state_dir(usual.settings)
        if chosen is None:
            return cls(folder, usual.last_state_dir() or usual.state, shared_by, "guess")
        if chosen.text:
            return cls(folder, Path(chosen.text).expanduser(), shared_by, chosen.origin)
        return usual

    def check_settings(self) -> None:
        """Raises BrokenSettings unless the databases may be used."""
        self.settings.check()
        if self.state_origin == "guess" and Home.locate(self.folder).state != self.state:
            raise BrokenSettings(
                "ideamine started while its settings were broken. Quit it and start it again."
            )

    def last_state_dir(self) -> Path | None:
        """The `state_dir` in which this machine last had the archive."""
        try:
            return Path(os.fsdecode(self._state_dir_note.read_bytes()))
        except OSError:
            return None

    def note_state_dir(self) -> None:
        """Noted elsewhere, to notice when the setting is lost or the folder's drive is away."""
        if self.state_origin in ("file", "environment") and self.last_state_dir() != self.state:
            with suppress(OSError):
                write_file(self._state_dir_note, os.fsencode(self.state))

    def forget_state_dir(self) -> None:
        delete_file(self._state_dir_note)

    @property
    def _state_dir_note(self) -> Path:
        return _state_of_this_machine(self.folder).with_suffix(".state_dir")

    def is_read_only(self) -> bool:
        """Whether there is an archive that can be read at most."""
        if not os.path.exists(self.archive):
            return False
        return not (can_write(self.state) and os.access(self.archive, os.W_OK))

    def work_folder(self) -> Path:
        """For locks and files that can be made again. In a read-only home, a temporary folder."""
        return self.temporary_folder() if self.is_read_only() else self.state

    def temporary_folder(self) -> Path:
        """Private, and there until `remove_temporary_folder` or the end of the process."""
        return Path(self._temporary.name)

    def remove_temporary_folder(self) -> None:
        if temporary := vars(self).pop("_temporary", None):
            temporary.cleanup()

    @cached_property
    def _temporary(self) -> "TemporaryDirectory[str]":
        import tempfile

        return tempfile.TemporaryDirectory(prefix="ideamine-", ignore_cleanup_errors=True)

    def create(self) -> None:
        for folder in (self.folder, self.state):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    @cached_property
    def settings(self) -> Settings:
        return Settings(self.folder / "config.json")

    @property
    def ideas_json(self) -> Path:
        return self.folder / "ideas.json"

    @property
    def ideas_json_bak(self) -> Path:
        return self.folder / "ideas.json.bak"

    @property
    def spool(self) -> Path:
        return self.folder / "spool"

    @property
    def refused(self) -> Path:
        return self.folder / "refused"

    @property
    def archive(self) -> Path:
        return self.state / "archive.db"

    @property
    def next_number(self) -> Path:
        """The next idea's number. It also marks the home as used."""
        return self.state / "next-number"

    @property
    def index(self) -> Path:
        return self.state / "index.db"

    @property
    def recall_index(self) -> Path:
        """Apart from that of the ideas, so that a capture never waits for a vault's indexing."""
        return self.state / "index-recall.db"

    @property
    def backups(self) -> Path:
        return self.state / "backups"

    @property
    def owner_lock(self) -> Path:
        return self.state / "owner.lock"

    @property
    def owner_json(self) -> Path:
        return self.state / "owner.json"

    @property
    def quit_marker(self) -> Path:
        """There from a Quit until the next start, so that the hook does not bring the app back."""
        return self.state / "quit"

    @property
    def reminders_marker(self) -> Path:
        return self.state / "has-reminders"

    @property
    def builds_marker(self) -> Path:
        """There while a build runs, so that the hook reports the end of a chat."""
        return self.state / "has-builds"

    @property
    def chats(self) -> Path:
        """A file for each Claude Code process, which names its chat."""
        return self.state / "chats"

    @property
    def log(self) -> Path:
        return self.state / "ideamine.log"


def _state_dir(settings: Settings) -> Value | None:
    """None if the setting cannot be told."""
    try:
        value = settings.value("state_dir")
    except BrokenSettings:
        return settings.variable("state_dir")
    # With a fault elsewhere in the settings, this key may be the one that is misspelt.
    if not value.text and settings.problem():
        return None
    return value


def _state_of_this_machine(folder: Path) -> Path:
    import hashlib

    import platformdirs

    name = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:12]
    return platformdirs.user_state_path("ideamine", appauthor=False) / name


def sync_service(folder: Path) -> str | None:
    """The service or network that shares `folder`, if we can tell."""
    folder = folder.resolve()
    for ancestor in (folder, *folder.parents):
        if named := _SERVICE_FOLDER.fullmatch(ancestor.name):
            return named[1]
        for marker, service in _MARKERS.items():
            if os.path.exists(ancestor / marker):  # Unlike Path.exists, it never raises.
                return service
    return "a network drive" if _is_remote(folder) else None


def _is_remote(folder: Path) -> bool:
    if sys.platform == "win32":
        # Resolving turned a mapped drive letter into its UNC path.
        return folder.drive.startswith("\\\\")
    import psutil

    mounts = [
        mount
        for mount in psutil.disk_partitions(all=True)
        if folder.is_relative_to(mount.mountpoint)
    ]
    innermost = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    return bool(innermost and _NETWORK_FILE_SYSTEMS.fullmatch(innermost.fstype))
