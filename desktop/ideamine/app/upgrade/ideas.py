"""Replays the histories that release 1.0.0 may have merged otherwise than the other machines do.

Of two concurrent changes to an idea's pictures, waits or place, it kept only the later. It stored
both, so nothing is lost. A migration marks this as due, and it runs once.
"""

from ideamine.app.context import App
from ideamine.ideas import changes, table
from ideamine.store import feed, meta

_DUE_KEY = "replay due"


def replay_if_due(app: App) -> None:
    with app.archive.read() as db:
        if not meta.read(db, _DUE_KEY):
            return
    with app.archive.write() as db:
        for stored in table.by_uids(db, changes.edited_concurrently(db)):
            replayed = changes.replay(changes.for_idea(db, stored.uid))
            if replayed.extra != stored.extra:
                table.save(db, replayed)
                feed.append(db, changes.FEED_KIND, stored.uid)
        meta.write(db, _DUE_KEY, None)
