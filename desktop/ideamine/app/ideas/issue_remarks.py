"""Tells the user what a move of ideas will do on GitHub, where other people see it."""

from collections import defaultdict
from collections.abc import Sequence
from sqlite3 import Connection

from ideamine.app.context import App
from ideamine.base.text import count
from ideamine.ideas import followed_repositories, issue_links
from ideamine.ideas.model import Idea

_CONSEQUENCES = {
    "open": "will be reopened",
    "done": "will be closed as completed",
    "dropped": "will be closed as not planned",
}


def after_move(app: App, ideas: Sequence[Idea]) -> str:
    """Returns a sentence for each thing that will happen to the ideas' issues, or will not."""
    pairs = [pair for pair in map(issue_links.pair_of, ideas) if pair]
    if not pairs:
        return ""
    with app.archive.read() as db:
        return _describe(db, pairs)


def after_moves_since(db: Connection, position: int) -> str:
    """Returns the same for all ideas that were moved after a position in the history."""
    return _describe(db, issue_links.moved_since(db, position))


def _describe(db: Connection, pairs: Sequence[issue_links.Pair]) -> str:
    issues_by_fate = defaultdict(list)
    followed = followed_repositories.read(db)
    for pair in pairs:
        link = pair.link
        if link.mode == "off" or pair.state == link.state or pair.is_removed:
            continue
        wanted = issue_links.wanted_state(db, pair)
        if not wanted:
            fate = "will stay open" if link.state == "open" else "will stay closed"
        elif link.address.repository.key in followed:
            fate = _CONSEQUENCES[wanted]
        else:
            fate = f"{_CONSEQUENCES[wanted]} by any machine that follows the repository"
        issues_by_fate[fate].append(link.address)
    return " ".join(
        f"On GitHub, {addresses[0] if len(addresses) == 1 else count(len(addresses), 'issue')} "
        f"{fate}."
        for fate, addresses in issues_by_fate.items()
    )
