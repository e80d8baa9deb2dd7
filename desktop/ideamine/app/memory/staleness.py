"""Notes the files that a memory is about, and marks it once they have moved on."""

import json
from collections.abc import Iterable

from ideamine.app.context import App
from ideamine.base.clock import days_between
from ideamine.memory import fingerprints
from ideamine.memory.fingerprints import ROWS, Fingerprint

_FRESH_DAYS = 2


def note(
    app: App, key: str, folder: str | None, updated: str, text: str, edited: Iterable[str] = ()
) -> None:
    """Only what was said anew is sketched anew, or reading a memory would make it look fresh."""
    if not (folder and app.settings.is_on("mark_stale")):
        return
    with app.archive.read() as db:
        if (known := ROWS.first(db, "key = ?", key)) and known.at >= updated:
            return
    is_fresh = days_between(updated, app.clock()) < _FRESH_DAYS
    if (files := fingerprints.of_files(folder, text, edited, is_fresh=is_fresh)) or known:
        with app.archive.write() as db:
            ROWS.put(db, Fingerprint(key, updated, folder, files))


def marks(app: App, keys: Iterable[str]) -> dict[str, str]:
    """For those that are stale, words to put before them, with a space."""
    if not ((wanted := list(keys)) and app.settings.is_on("mark_stale")):
        return {}
    with app.archive.read() as db:
        found = ROWS.where(db, "key IN (SELECT value FROM json_each(?))", json.dumps(wanted))
    return {sketch.key: f"{mark} " for sketch in found if (mark := sketch.mark)}


def mark_of(app: App, key: str) -> str:
    return marks(app, [key]).get(key, "")
