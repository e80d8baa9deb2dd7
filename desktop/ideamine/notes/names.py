"""Resolves a link or a typed name to a note, as Obsidian and Foam would."""

import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterable
from sqlite3 import Connection

# The ranks of a note's names, as `note_names` stores them. The lower rank wins.
FILE_NAME = 0
ALIAS = 1
TITLE = 2


def normalize(name: str) -> str:
    """Normalizes a name or a path for comparing: lower case, forward slashes, and no `.md`."""
    # macOS stores é as two characters, and people type one.
    normalized = unicodedata.normalize("NFC", name.strip().replace("\\", "/").casefold())
    return re.sub(r"\.(md|markdown)$", "", normalized)


def base_name(name: str) -> str:
    """Returns the normalized name of a file, without its folders."""
    return normalize(name).rstrip("/").rpartition("/")[2]


def resolve(
    db: Connection, name: str, source: str = "", among: Callable[[str], bool] | None = None
) -> str | None:
    """Returns the path of the note that has this file name, alias or title, or None.

    `source` is the note that holds the link. `among` limits the notes that are considered.
    """
    # A file name (rank 0) is stored without its folders, and an alias or a title in full.
    query = "SELECT path, rank FROM note_names WHERE (name = ? AND NOT rank) OR (name = ? AND rank)"
    rows = db.execute(query, (base_name(name), normalize(name))).fetchall()
    candidates = [(path, rank) for path, rank in rows if among is None or among(path)]
    return best_match(name, source, candidates)


def best_match(name: str, source: str, candidates: Iterable[tuple[str, int]]) -> str | None:
    """Chooses among the paths that have a name, each given with that name's rank.

    A file beside the source wins, then one at the root, then one anywhere, and last an alias or a
    title. Among equals, the path with the fewest folders wins.
    """
    wanted = normalize(name)
    beside_source = posixpath.normpath(posixpath.join(posixpath.dirname(normalize(source)), wanted))
    ranked = []
    for path, rank in candidates:
        normalized = normalize(path)
        is_beside = normalized == beside_source
        is_at_root = normalized == wanted.lstrip("/")
        is_anywhere = normalized.endswith(f"/{wanted}")
        # A file of the right name does not count if the link names other folders.
        if is_beside or is_at_root or is_anywhere or rank != FILE_NAME:
            order = (not is_beside, not is_at_root, not is_anywhere, rank, path.count("/"))
            ranked.append((order, path))
    if not ranked:
        return None
    _, best = min(ranked)
    return best
