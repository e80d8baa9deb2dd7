"""Mends the ideas that release 1.0.0 has stored. A migration marks each step as due, once."""

from ideamine.app.context import App
from ideamine.base.caller import Caller
from ideamine.ideas import changes, renumbering, table
from ideamine.ideas import editor as editors
from ideamine.store import feed, meta

_DUE_KEY = "replay due"
_REFERENCES_DUE_KEY = "references due"


def correct_references_if_due(app: App) -> None:
    """Corrects the notes that still name an idea by its number from before a join."""
    with app.archive.read() as db:
        if not meta.read(db, _REFERENCES_DUE_KEY):
            return
    with app.editing(Caller(actor=editors.SYSTEM), changes.RENUMBER_VERB) as editor:
        renumbering.follow_all(editor)
        meta.write(editor.db, _REFERENCES_DUE_KEY, None)


def replay_if_due(app: App) -> None:
    """Replays the histories that 1.0.0 may have merged otherwise than the other machines do.

    Of two concurrent changes to an idea's pictures, waits or place, it kept only the later. It
    stored both, so nothing is lost.
    """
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
