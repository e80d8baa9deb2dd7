"""Finds the files that hold a login, in folders that a build must be able to read."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ideamine.base import files
from ideamine.builds.sandbox.locations import real

# Tools' settings, which a build needs for a mirror or a version, but which may hold a login.
_SETTINGS_NAMES = ("config", "config.toml", "npmrc", "pip.conf", "settings.xml")
_SETTINGS_PATTERNS = """npmrc pip.conf settings.xml etc/npmrc node/*/etc/npmrc
    */installation/etc/npmrc maven/settings.xml maven/*/conf/settings.xml""".split()
# A key that names a secret, a login in an address, or mise's table of variables.
_IN_SETTINGS = re.compile(r"(token|password|secret|_auth)\W{0,2}[=>]|://[^/\s]+@|\[env\]", re.I)
# Maven's settings come with examples of passwords.
_XML_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
# A password in an address. A user name alone is harmless, unless it is as long as a token.
_IN_ADDRESS = re.compile(r"(?<=://)([^/\s@:]*:[^/\s]+|[^/\s]{20,})@")
# A line of git's settings that holds a header, a password, or a helper that prints one.
_IN_GIT_LINE = re.compile(r"^.*(extraheader|pass|password|token)\s*=.*$", re.I | re.MULTILINE)


def has_login(path: Path) -> bool:
    """Returns whether a file is a tool's settings with a login in them."""
    if path.name not in _SETTINGS_NAMES:
        return False
    return bool(_IN_SETTINGS.search(_XML_COMMENT.sub("", _read(path))))


def in_tools(folders: Iterable[Path]) -> Iterator[Path]:
    """Yields the settings with a login that installations keep among their programs."""
    for folder in filter(os.path.isdir, folders):
        for pattern in _SETTINGS_PATTERNS:
            yield from map(real, filter(has_login, folder.glob(pattern)))


def in_repository(git_dir: Path) -> Iterator[Path]:
    """Yields git's settings if they hold a login, as after a clone with a token in the address."""
    for pattern in ("config", "modules/*/config", "modules/*/*/config"):
        for path in git_dir.glob(pattern):
            if git_settings_without_logins(path) != _read(path):
                yield real(path)


def git_settings_without_logins(path: Path) -> str:
    """Returns a file of git's settings with the logins left out."""
    return _IN_GIT_LINE.sub("", _IN_ADDRESS.sub("", _read(path)))


def not_public(folder: Path) -> Iterator[Path]:
    """Yields what this user may read but others may not, such as /etc/shadow for root."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_symlink():
                continue
            if not entry.stat().st_mode & stat.S_IROTH:
                if os.access(entry, os.R_OK):
                    yield real(entry.path)
            elif entry.is_dir():
                yield from not_public(Path(entry))


def _read(path: Path) -> str:
    try:
        return files.read_text(path, errors="replace")
    except OSError:
        return ""
