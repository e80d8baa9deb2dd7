"""Deletes the files of pictures that were purged, or that no idea has had for a long time."""

from ideamine.app.context import App
from ideamine.base.clock import shift_time
from ideamine.base.files import signature
from ideamine.ideas import changes, pictures
from ideamine.ideas.undo import REMOVAL_RETENTION
from ideamine.store import meta

# By a picture's id: when it was first seen unused, and the signature of its file then.
_UNUSED_KEY = "unused pictures"


def delete_purged(app: App) -> None:
    """Deletes the pictures that purged ideas have ever had, unless another idea has them now."""
    # Under the write lock, so that no idea takes one up meanwhile.
    with app.archive.write() as db:
        purged = set(meta.read(db, changes.PURGED_PICTURES) or ())
        if purged:
            for id in purged - pictures.in_use(db):
                app.pictures.delete(id)
            meta.write(db, changes.PURGED_PICTURES, None)


def delete_unused(app: App, now: str) -> None:
    """Deletes what has been unused for 30 days: until then a draft or an undo may want it."""
    if not app.pictures.folder.exists():
        return
    cutoff = shift_time(now, -REMOVAL_RETENTION)
    with app.archive.write() as db:
        earlier = meta.read(db, _UNUSED_KEY) or {}
        unused = {}
        for id in (app.pictures.ids() | app.pictures.partial_ids()) - pictures.in_use(db):
            current = signature(app.pictures.path(id) or app.pictures.partial_file(id))
            since, seen = earlier.get(id, (now, current))
            if seen != current:  # It has been uploaded again.
                since = now
            if since < cutoff:
                app.pictures.delete(id)
            else:
                unused[id] = [since, current]
        if unused != earlier:
            meta.write(db, _UNUSED_KEY, unused)
