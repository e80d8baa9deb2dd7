"""Finds out whether a new idea was already built, dropped or decided against, and why."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from ideamine.app import privacy
from ideamine.app.context import App
from ideamine.base.clock import age
from ideamine.base.errors import EmbedderUnavailable, StorageFailure
from ideamine.base.projects import repository_of
from ideamine.base.text import clip
from ideamine.chats.routine import topic
from ideamine.ideas.model import Idea
from ideamine.ideas.parsing import without_tags
from ideamine.ideas.search import Alike
from ideamine.memory import entries
from ideamine.memory.comparing import content, refused_in
from ideamine.memory.entries import Entry
from ideamine.notes.access import Audience

_MOST_RIVALS = 1
_WORDS_THAT_SETTLE_IT, _SHARE_THAT_SETTLES_IT = 3, 0.75

_FATES = {"done": "already built as", "dropped": "dropped as", "skip": "skipped as"}
_SET_ASIDE = ("Killed: ", "Parked: ")
_TROUBLE = content("broken breaks bug crash fails slow wrong fix regression remove disable")
_MOST_TOLD, _MOST_COMPARED, _MOST_IDEAS = 2, 2, 5
# How far above the model's threshold for a duplicate: "already built" claims more than "similar".
_SURER = 0.05


def is_telling(near: Alike, text: str, *, is_a_prompt: bool = False) -> bool:
    """In one project all texts share a vocabulary, so whatever is typed is near some ideas.

    The idea has to stand out from the others, or the text has to have nearly all of its words.
    """
    theirs, ours = set(topic(near.idea.title)), set(topic(text))
    shared = len(theirs & ours)
    is_spelt_out = shared >= max(_WORDS_THAT_SETTLE_IT, _SHARE_THAT_SETTLES_IT * len(theirs))
    # Of hundreds of short prompts, some are near a short idea by chance.
    is_no_chance = shared > 1 or (shared and not near.rivals and min(len(theirs), len(ours)) > 2)
    stands_out = near.rivals <= _MOST_RIVALS and (is_no_chance or not is_a_prompt)
    return bool(theirs and ours and (stands_out or is_spelt_out))


def of_ideas(
    app: App, ideas: Sequence[Idea], alike: Mapping[str, Sequence[Alike]], *, with_memory: bool
) -> dict[str, dict[str, str]]:
    """By the uid of each new idea, its lines, by the uid or id of what each tells of."""
    told = {}
    for idea in ideas[:_MOST_IDEAS] if app.settings.is_on("capture_history") else ():
        lines = dict(_closed(app, idea, alike.get(idea.uid, ())))
        with suppress(StorageFailure, EmbedderUnavailable):
            against = _decided_against(app, idea) if with_memory else []
            if idea.source == "mcp":  # Then the model reads the reply.
                against = privacy.allowed_entries(app, Audience.MODEL, against)
            for entry in against:
                when = age(entry.updated, app.clock())
                lines[entry.about or entry.id] = (
                    f"decided against ({when}): {clip(entry.line, 200)}"
                )
        told[idea.uid] = dict(list(lines.items())[:_MOST_TOLD])
    return told


def _closed(app: App, idea: Idea, alike: Sequence[Alike]) -> Iterator[tuple[str, str]]:
    for each in alike:
        other = each.idea
        is_here = None in (idea.project, other.project) or idea.project == other.project
        is_merged = other.lane == "dropped" and other.dup_of
        is_alike = each.margin >= _SURER and not _is_a_variation(idea.text, other.text)
        if (
            other.lane in _FATES
            and is_here
            and is_alike
            and not is_merged
            and is_telling(each, idea.text)
        ):
            hedge = "" if _words(idea.text) <= _words(f"{other.title} {other.text}") else "perhaps "
            judged = other.triage.why if other.triage and other.lane == "skip" else ""
            why = clip(judged or (other.notes[-1].text if other.notes else ""), 120)
            when = age(other.closed or other.updated, app.clock())
            line = f"{hedge}{_FATES[other.lane]} #{other.number} ({when}): {clip(other.title, 60)}"
            yield other.uid, line + (f" — {why}" if why else "")


def _is_a_variation(new: str, old: str) -> bool:
    """The model holds "export to PDF" for "export to CSV", and a bug report for its feature."""
    added, lacking = _words(new) - _words(old), _words(old) - _words(new)
    shared = len(_words(new) & _words(old))
    return bool(added & _TROUBLE) or (bool(added and lacking) and shared >= 2 * len(lacking))


def _words(text: str) -> frozenset[str]:
    return content(without_tags(text[:500]))


def _decided_against(app: App, idea: Idea) -> list[Entry]:
    """Only the few that share words with it are embedded, since the capture is waiting."""
    if privacy.is_excluded(app, idea.project):
        return []
    with app.archive.read() as db:
        holding = entries.holding_in(
            db, idea.project and repository_of(idea.project), ("decision", "rejected")
        )
    text = clip(idea.text, 200)
    words = content(text) if holding else frozenset()
    shares = (
        (len(words & refused) / len(refused), entry)
        for entry in holding
        if (refused := _refused(entry.text, entry.kind)) & words
    )
    nearest = sorted(shares, key=lambda each: -each[0])[:_MOST_COMPARED]
    if not (nearest and (loaded := app.embedder.if_quick()) and loaded.model.can_read(text)):
        return [entry for share, entry in nearest if share >= 2 / 3]
    vector, least = app.embedder.of_phrase(loaded, text), loaded.model.thresholds.duplicate
    return [
        entry
        for _, entry in nearest
        if app.embedder.of_phrase(loaded, clip(entry.text, 200)) @ vector >= least - _SURER
    ]


@lru_cache(maxsize=4_096)
def _refused(text: str, kind: str) -> frozenset[str]:
    """The words of what an entry turns down."""
    if text.startswith(_SET_ASIDE):
        return content(text.partition(": ")[2])
    return refused_in(text, is_rejection=kind == "rejected")
