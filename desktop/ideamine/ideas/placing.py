"""Puts ideas where the user wants them in a lane. `queue.sort_key` reads the result.

A *placed* idea has a rank, and comes before those that have none. So to place one below the top,
the ideas above it are *pinned*: they get ranks that keep them where the user saw them. A rank lies
between those of its neighbours, so a move leaves the other ranks alone, and the moves of two
machines both hold. It is the same in every lane, so that it outlasts triage and a failed build.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ideamine.base.clock import local_day, parse_time
from ideamine.base.errors import InvalidInput
from ideamine.ideas import due, edits, queue, table
from ideamine.ideas.changes import PIN_VERB
from ideamine.ideas.editor import Editor, just_after
from ideamine.ideas.model import PLACED, Fields, Idea, Lane, Placement


def place(editor: Editor, idea: Idea, neighbour: Idea | None, *, is_after: bool = False) -> Fields:
    """Returns the fields that put an idea before or after another of its lane, or else on top.

    It pins other ideas as needed. Raises InvalidInput if the lane is not one to arrange.
    """
    _check(idea, neighbour)
    lane = _Lane(editor, idea.lane)
    position = 0
    if neighbour:
        position = lane.uids.index(neighbour.uid) + is_after
    # Those that come first for their date would otherwise stay above it.
    if position < len(lane.due_first) or idea.uid in lane.due_first:
        lane.pin_those_due(leaving=idea.uid)
    lane.pin_down_to(position, leaving=idea.uid)

    rank = lane.rank_for(position, leaving=idea.uid)
    if rank is None:
        lane.spread_ranks(leaving=idea.uid)
        rank = lane.rank_for(position, leaving=idea.uid)
    assert rank is not None
    return _with_rank(editor, idea, rank)


def unplace(idea: Idea) -> Fields:
    """Returns the fields that leave an idea's position to its rating again."""
    return edits.with_extra(idea, **{PLACED: None})


def _check(idea: Idea, neighbour: Idea | None) -> None:
    if idea.lane not in queue.ARRANGED_LANES:
        raise InvalidInput(f"#{idea.number} is {idea.lane}, and only open ideas can be arranged.")
    if neighbour and neighbour.uid == idea.uid:
        raise InvalidInput("Name two different ideas.")
    if neighbour and neighbour.lane != idea.lane:
        raise InvalidInput(
            f"#{neighbour.number} is in {neighbour.lane}, and #{idea.number} is in {idea.lane}. "
            "Name an idea of the same lane."
        )


def _with_rank(editor: Editor, idea: Idea, rank: float) -> Fields:
    overruled = None
    if due.is_near(idea.due, local_day(editor.now)):
        overruled = idea.due
    return edits.with_extra(idea, **{PLACED: Placement(rank, overruled).to_json()})


class _Lane:
    """One lane in the order in which the user sees it. `leaving` is the idea that is moving."""

    def __init__(self, editor: Editor, lane: Lane) -> None:
        self._editor = editor
        keys = table.sort_keys(editor.db, lane, local_day(editor.now))
        self.uids = sorted(keys, key=keys.__getitem__)
        self.due_first = [uid for uid in self.uids if keys[uid].group == queue.DUE]
        self._ranks = {uid: key.value for uid, key in keys.items() if key.group == queue.PLACED}

    def pin_those_due(self, leaving: str) -> None:
        """Gives the ideas that come first for their date the ranks above all others."""
        first = self._rank_on_top() - len(self.due_first) + 1
        self._pin(((uid, first + index) for index, uid in enumerate(self.due_first)), leaving)

    def pin_down_to(self, position: int, leaving: str) -> None:
        """Gives a rank to each idea above a position that is there by its rating alone."""
        loose = [uid for uid in self.uids[len(self.due_first) : position] if uid not in self._ranks]
        # Counted with the one that leaves, so that two machines give an idea the same rank.
        last = max([0, *self._ranks.values()])
        self._pin(((uid, last + index) for index, uid in enumerate(loose, 1)), leaving)

    def spread_ranks(self, leaving: str) -> None:
        """Makes room between all ranks, which halving has used up or two machines have shared."""
        ranked = [uid for uid in self.uids if uid in self._ranks]
        on_top = sum(self._ranks[uid] < 0 for uid in ranked)
        self._pin(((uid, index - on_top + 0.5) for index, uid in enumerate(ranked)), leaving)

    def rank_for(self, position: int, leaving: str) -> float | None:
        """Returns a rank between those on either side of a position, or None if none fits."""
        above = self._ranks_of(self.uids[:position], leaving)
        below = self._ranks_of(self.uids[position:], leaving)
        if not above:
            if set(self.uids[:position]) <= {leaving}:
                return self._rank_on_top()
            # It follows those that are due, and is no more than first among the rest.
            return below[0] - 1 if below else 1
        if not below:
            return above[-1] + 0.5  # Before the next whole rank, which another machine may give.
        middle = (above[-1] + below[0]) / 2
        return middle if above[-1] < middle < below[0] else None

    def _ranks_of(self, uids: Sequence[str], leaving: str) -> list[float]:
        return [self._ranks[uid] for uid in uids if uid in self._ranks and uid != leaving]

    def _rank_on_top(self) -> float:
        """By the clock, so that the latest to be put on top is first on any machine and lane."""
        by_clock = -parse_time(self._editor.now).timestamp()
        return min([by_clock, *(rank - 1 for rank in self._ranks.values())])

    def _pin(self, ranks: Iterable[tuple[str, float]], leaving: str) -> None:
        new_ranks = {uid: rank for uid, rank in ranks if uid != leaving}
        pinning = replace(self._editor, verb=PIN_VERB)
        for idea in table.by_uids(pinning.db, list(new_ranks)):
            # Not dated now, or the weekly review would take these ideas for ones in use.
            pinning.edit(idea, _with_rank(pinning, idea, new_ranks[idea.uid]), at=just_after(idea))
        self._ranks |= new_ranks
