"""Recognises folders in which SQLite is unsafe: sync clients copy a database and its log at
different moments, and network file systems do not honour its locks."""

import os
import re
import sys
from pathlib import Path

_SERVICE_FOLDER = re.compile(
    r"(Dropbox|OneDrive|Google ?Drive|My Drive|iCloud ?Drive|Mobile Documents|CloudStorage"
    r"|Nextcloud|ownCloud|pCloud ?Drive|Box Sync|MEGAsync|Proton Drive|Seafile|SynologyDrive)"
    r"( - .+| \(.+\))?",
    re.IGNORECASE,
)
# Not `.dropbox`: that is also the name of the client's settings folder in the user's home.
_MARKERS = {".dropbox.cache": "Dropbox", ".stfolder": "Syncthing"}
_NETWORK_FILE_SYSTEMS = re.compile(r"nfs\d?|cifs|smb\w*|afpfs|9p|\w*dav\w*|fuse\.(sshfs|rclone)")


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
