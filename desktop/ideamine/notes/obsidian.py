"""The vaults that Obsidian knows on this machine, and the files that it hides in one."""

import os
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from ideamine.base.errors import Conflict
from ideamine.base.files import read_json_object

if TYPE_CHECKING:
    import regex

_SANDBOXED = (".var/app/md.obsidian.Obsidian/config", "snap/obsidian/current/.config")


def known_vaults() -> list[str]:
    """The last used first."""
    usual = platformdirs.user_config_path(appauthor=False, roaming=True)
    opened: dict[str, float] = {}
    for folder in (usual, *(Path.home() / each for each in _SANDBOXED)):
        with suppress(OSError, Conflict, AttributeError, KeyError, TypeError, ValueError):
            for vault in read_json_object(folder / "obsidian" / "obsidian.json")["vaults"].values():
                opened[str(vault["path"])] = float(vault.get("ts", 0))
    return sorted(filter(os.path.isdir, opened), key=lambda path: -opened[path])


@dataclass(frozen=True)
class IgnoreFilters:
    """Obsidian's setting "Excluded files"."""

    filters: list[str] = field(default_factory=list)
    prefix: str = ""
    """Where our vault lies in Obsidian's, if the user has chosen only a folder of that."""

    def hides(self, path: str) -> bool:
        """Matches as Obsidian does: `/regex/` anywhere, all else as a prefix, in any case."""
        return any(_matches(each, self.prefix + path) for each in self.filters)


def ignore_filters(vault: Path) -> IgnoreFilters:
    """Reads the filters of the Obsidian vault that holds this folder.

    Raises Conflict or OSError if Obsidian's settings cannot be read.
    """
    for top in (vault, *vault.parents):
        if os.path.isdir(top / ".obsidian"):
            stored = read_json_object(top / ".obsidian" / "app.json").get("userIgnoreFilters")
            if not isinstance(stored, list):
                break
            filters = [each.strip() for each in stored if isinstance(each, str) and each.strip()]
            prefix = "".join(f"{part}/" for part in vault.relative_to(top).parts)
            if prefix:
                # The user wants this folder searched, even if Obsidian hides all of it.
                filters = [each for each in filters if not _matches(each, prefix)]
            return IgnoreFilters(filters, prefix)
    return IgnoreFilters()


def _matches(written: str, path: str) -> bool:
    written, path = unicodedata.normalize("NFC", written), unicodedata.normalize("NFC", path)
    if len(written) > 2 and written.startswith("/") and written.endswith("/"):
        pattern = _compiled(written[1:-1])
        return bool(pattern and pattern.search(path))
    return path.lower().startswith(written.lower())


@cache
def _compiled(expression: str) -> "regex.Pattern[str] | None":
    """Returns None for a broken expression, which Obsidian skips too."""
    import regex  # Unlike `re`, it reads JavaScript's named groups and lookbehinds.

    try:
        return regex.compile(expression, regex.IGNORECASE)
    except regex.error:
        return None
