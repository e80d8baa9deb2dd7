"""Finds out whether a new idea was already built, dropped or decided against, and why."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from ideamine.app import privacy
from ideamine.app.context import App
from ideamine.base.clock import age
from ideamine.base.errors import EmbedderUnavailable, StorageFailure
from ideamine.base.projects import repository_of
from ideamine.base.text import clip
from ideamine.chats import routine
from ideamine.ideas.model import Idea
from ideamine.ideas.parsing import without_tags
from ideamine.ideas.search import NearIdea
from ideamine.memory import comparing, entries
from ideamine.memory.entries import Entry
from ideamine.notes import access

# Of a longer paste, only this many ideas are checked, since the capture is waiting.
_MAX_IDEAS = 5
_MAX_LINES_PER_IDEA = 2
# For the same reason, only this many memory entries are embedded for each idea.
_MAX_ENTRIES_COMPARED = 2

# A match stands out if at most this many other ideas are about as near.
_MAX_RIVALS = 1
# A match that does not stand out needs this many of its title's words in the text, and this share.
_MIN_TITLE_WORDS = 3
_MIN_TITLE_SHARE = 0.75
# How far above the embedder's threshold for a duplicate an idea must be: "already built" claims
# more than "similar".
_MIN_MARGIN = 0.05
# How far below that threshold a memory entry may be. It is known to share words with the idea.
_ENTRY_TOLERANCE = 0.05
# Without an embedder, the idea needs this share of the words of what an entry rejects.
_MIN_REJECTED_SHARE = 2 / 3

_PHRASE_OF_LANE = {"done": "already built as", "dropped": "dropped as", "skip": "skipped as"}
# How a decision starts that sets a candidate aside. All that follows is what it rejects.
_SET_ASIDE_PREFIXES = ("Killed: ", "Parked: ")
# With one of these words added, a text reports a problem with a feature instead of asking for it.
_PROBLEM_WORDS = "broken breaks bug crash fails slow wrong fix regression remove disable"


def find_precedents(
    app: App, ideas: Sequence[Idea], alike: Mapping[str, Sequence[NearIdea]], *, with_memory: bool
) -> dict[str, dict[str, str]]:
    """Returns lines such as "already built as #12 …" for each new idea, by its uid.

    `alike` holds the earlier ideas that resemble each. A line's key is the uid of the idea, or the
    id of the memory entry, that it is about.
    """
    if not app.settings.is_on("capture_history"):
        return {}
    lines_by_uid = {}
    for idea in ideas[:_MAX_IDEAS]:
        lines = {
            match.idea.uid: _describe_closed(app, idea, match.idea)
            for match in alike.get(idea.uid, ())
            if _is_closed_duplicate(idea, match)
        }
        # The idea is saved already, and its capture must not fail over a remark.
        with suppress(StorageFailure, EmbedderUnavailable):
            rejections = _find_rejections(app, idea) if with_memory else []
            if idea.source == "mcp":  # Then the model reads the reply.
                rejections = privacy.allowed_entries(app, access.Audience.MODEL, rejections)
            for entry in rejections:
                when = age(entry.updated, app.clock())
                line = f"decided against ({when}): {clip(entry.line, 200)}"
                # A decision about an idea replaces that idea's own line.
                lines[entry.about or entry.id] = line
        lines_by_uid[idea.uid] = dict(islice(lines.items(), _MAX_LINES_PER_IDEA))
    return lines_by_uid


def is_distinctive(near: NearIdea, text: str, *, is_a_prompt: bool = False) -> bool:
    """Returns whether an idea's match with a text is distinctive enough to show.

    In one project all texts share a vocabulary, so whatever is typed is near some ideas. The idea
    has to stand out from the others, or the text has to have nearly all the words of its title.
    """
    title_words = set(routine.topic(near.idea.title))
    text_words = set(routine.topic(text))
    if not title_words or not text_words:
        return False
    shared = len(title_words & text_words)
    if shared >= max(_MIN_TITLE_WORDS, _MIN_TITLE_SHARE * len(title_words)):
        return True
    if near.rivals > _MAX_RIVALS:
        return False
    if not is_a_prompt:
        return True
    # Of hundreds of short prompts, some are near a short idea by chance. So a prompt has to share
    # two words, or one if the idea has no rival and neither text is very short.
    if shared == 1:
        return not near.rivals and min(len(title_words), len(text_words)) > 2
    return shared > 1


def _is_closed_duplicate(idea: Idea, match: NearIdea) -> bool:
    """Returns whether a match is surely the same idea, and was built, dropped or skipped."""
    earlier = match.idea
    if earlier.lane not in _PHRASE_OF_LANE:
        return False
    if earlier.lane == "dropped" and earlier.dup_of:
        return False  # It was merged into another idea, not decided against.
    if None not in (idea.project, earlier.project) and idea.project != earlier.project:
        return False
    return (
        match.margin >= _MIN_MARGIN
        and not _is_variation(idea.text, earlier.text)
        and is_distinctive(match, idea.text)
    )


def _describe_closed(app: App, idea: Idea, earlier: Idea) -> str:
    """Returns the line that says what became of `earlier`, and why if that is known."""
    when = age(earlier.closed or earlier.updated, app.clock())
    line = f"{_PHRASE_OF_LANE[earlier.lane]} #{earlier.number} ({when}): {clip(earlier.title, 60)}"
    # With words that the earlier idea lacks, the new one may be asking for more.
    if _content_words(idea.text) - _content_words(f"{earlier.title} {earlier.text}"):
        line = f"perhaps {line}"

    reason = ""
    if earlier.lane == "skip" and earlier.triage and earlier.triage.why:
        reason = clip(earlier.triage.why, 120)
    elif earlier.notes:
        reason = clip(earlier.notes[-1].text, 120)
    if reason:
        line += f" — {reason}"
    return line


def _is_variation(new: str, old: str) -> bool:
    """Returns whether two texts differ in a way that embeddings miss.

    They put "export to PDF" next to "export to CSV", and a bug report next to its feature.
    """
    new_words = _content_words(new)
    old_words = _content_words(old)
    added = new_words - old_words
    missing = old_words - new_words
    if added & comparing.topic_words(_PROBLEM_WORDS):
        return True
    # Mostly the same words, with a few swapped. A paraphrase would share fewer.
    return bool(added and missing) and len(new_words & old_words) >= 2 * len(missing)


def _content_words(text: str) -> frozenset[str]:
    return comparing.topic_words(without_tags(text[:500]))


def _find_rejections(app: App, idea: Idea) -> list[Entry]:
    """Returns the entries in the project's memory that decide against an idea."""
    if privacy.is_excluded(app, idea.project):
        return []
    with app.archive.read() as db:
        repository = repository_of(idea.project) if idea.project else idea.project
        decisions = entries.active_in(db, repository, ("decision", "rejected"))
    if not decisions:
        return []

    # Shortlist by shared words, which is cheap.
    text = clip(idea.text, 200)
    words = comparing.topic_words(text)
    candidates = []
    for entry in decisions:
        rejected = _rejected_words(entry.text, entry.kind)
        if words & rejected:
            candidates.append((len(words & rejected) / len(rejected), entry))
    shortlist = sorted(candidates, key=lambda pair: -pair[0])[:_MAX_ENTRIES_COMPARED]
    if not shortlist:
        return []

    # Confirm by embeddings, if they can be had without a wait.
    loaded = app.embedder.load_if_quick()
    if not loaded or not loaded.model.can_read(text):
        return [entry for share, entry in shortlist if share >= _MIN_REJECTED_SHARE]
    vector = app.embedder.embed_phrase(loaded, text)
    min_similarity = loaded.model.thresholds.duplicate - _ENTRY_TOLERANCE
    return [
        entry
        for _, entry in shortlist
        if app.embedder.embed_phrase(loaded, clip(entry.text, 200)) @ vector >= min_similarity
    ]


# Cached because every capture goes through the same entries.
@lru_cache(maxsize=4_096)
def _rejected_words(text: str, kind: str) -> frozenset[str]:
    """Returns the content words of what a memory entry rejects."""
    if text.startswith(_SET_ASIDE_PREFIXES):
        return comparing.topic_words(text.partition(": ")[2])
    return comparing.rejected_words(text, is_rejection=kind == "rejected")
