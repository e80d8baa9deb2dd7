"""Which note a link or a typed name means, as Obsidian and Foam would have it."""

import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterable
from sqlite3 import Connection

FILE_NAME, ALIAS, TITLE = range(3)


def folded(name: str) -> str:
    """macOS stores é as two characters, and people type one."""
    plain = unicodedata.normalize("NFC", name.strip().replace("\\", "/").casefold())
    return re.sub(r"\.(md|markdown)$", "", plain)


def last_part(name: str) -> str:
    return folded(name).rstrip("/").rpartition("/")[2]


def resolve(
    db: Connection, written: str, source: str = "", among: Callable[[str], bool] | None = None
) -> str | None:
    """`source` is the note that holds the link. `among` tells which notes may be meant."""
    query = "SELECT path, rank FROM note_names WHERE (name = ? AND NOT rank) OR (name = ? AND rank)"
    rows = db.execute(query, (last_part(written), folded(written))).fetchall()
    named = [(path, rank) for path, rank in rows if among is None or among(path)]
    return choose(written, source, named)


def choose(written: str, source: str, named: Iterable[tuple[str, int]]) -> str | None:
    """Of the paths that bear its name: beside the source, at the root, anywhere."""
    wanted = folded(written)
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(folded(source)), wanted))
    fitting = []
    for path, rank in named:
        own = folded(path)
        fits = (own == beside, own == wanted.lstrip("/"), own.endswith(f"/{wanted}"))
        if any(fits) or rank != FILE_NAME:
            fitting.append(([not each for each in fits], rank, path.count("/"), path))
    return min(fitting)[-1] if fitting else None
