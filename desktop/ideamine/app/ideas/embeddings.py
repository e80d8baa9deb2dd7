"""Reports on the embeddings of the ideas: the model, its progress and its thresholds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from ideamine.app.arguments import parse_lane_filter
from ideamine.app.context import App
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.errors import EmbedderUnavailable
from ideamine.base.text import clip, count
from ideamine.ideas import table
from ideamine.search.catalog import DEFAULT, Thresholds
from ideamine.search.words import is_not_english

# Nearest neighbours are found for this many of the newest ideas. The message lists a sample.
_MAX_IDEAS_COMPARED = 2_000
_MAX_PAIRS_LISTED = 20
# The language is guessed from the titles of this many of the newest ideas.
_LANGUAGE_SAMPLE_SIZE = 100


@dataclass(frozen=True)
class Neighbour:
    """The number of an idea, the number of the idea nearest to it, and their cosine similarity."""

    id: int
    nearest: int
    similarity: float


@dataclass(frozen=True, kw_only=True)
class EmbeddingStatus(Reply):
    model: str | None
    thresholds: Thresholds | None
    problem: str | None
    downloaded: float | None
    """The share of the model that has arrived, while it is being downloaded."""
    waiting: int
    """How many ideas are not yet embedded."""
    total: int
    suggests_multilingual: bool
    neighbours: Sequence[Neighbour] = field(default_factory=list)


@operation(internal=True)
def retry_embedding(app: App, caller: Caller) -> Reply:
    """Try the model's download or its server again now, in the background."""
    app.embedder.forget_failures()
    app.needs_embedding.set()
    return Reply(message="Trying again.")


@operation()
def embeddings(app: App, caller: Caller, *, neighbours: bool = False) -> EmbeddingStatus:
    """Show how many ideas are embedded and, with `neighbours`, each one's nearest neighbour."""
    waiting, total = app.finder.when_current(app.finder.searcher.progress)
    problem = app.embedder.problem()
    try:
        model = app.embedder.chosen()
    except EmbedderUnavailable:
        model = None
    needs_multilingual = _needs_multilingual_model(app)
    model_name = model.name if model else None

    progress = f"{total - waiting:,} of {count(total, 'idea')} embedded with {model_name}."
    lines = [problem or progress]
    nearest = []
    if neighbours and not problem:
        nearest = _nearest_neighbours(app)
    if model and nearest:
        lines += _neighbour_lines(app, nearest, model.thresholds)
    if needs_multilingual:
        lines.append(
            "Many ideas are not in English, which is all that this model knows. "
            "`ideamine config embed_model multilingual` switches to one for 50 languages (128 MB)."
        )
    return EmbeddingStatus(
        model=model_name,
        thresholds=model.thresholds if model else None,
        problem=problem,
        downloaded=app.embedder.downloaded,
        waiting=waiting,
        total=total,
        suggests_multilingual=needs_multilingual,
        neighbours=nearest,
        message="\n".join(lines),
    )


def _needs_multilingual_model(app: App) -> bool:
    """Returns whether the English model is in use, and many recent titles are not English."""
    loaded = app.embedder.load_if_quick()
    if not loaded or loaded.model.name != DEFAULT.name:
        return False
    with app.archive.read() as db:
        titles = [idea.title for idea in table.newest(db, _LANGUAGE_SAMPLE_SIZE)]
    return is_not_english(titles, loaded.backend.knows)


def _nearest_neighbours(app: App) -> list[Neighbour]:
    """Returns the nearest neighbour of each of the newest ideas, the most similar pair first."""
    # It loads numpy, and every operation's module is imported to look up any one of them.
    from ideamine.search.neighbours import nearest_neighbours

    with app.archive.read() as db:
        numbers = table.numbers_by_uid(db, parse_lane_filter("all"))
    nearest = nearest_neighbours(app.finder.searcher, each=1, newest=_MAX_IDEAS_COMPARED)
    pairs = []
    for uid, similarities in nearest.items():
        for other_uid, similarity in similarities.items():
            if uid in numbers and other_uid in numbers:
                pairs.append(Neighbour(numbers[uid], numbers[other_uid], round(similarity, 3)))
    return sorted(pairs, key=lambda pair: -pair.similarity)


def _neighbour_lines(app: App, pairs: list[Neighbour], thresholds: Thresholds) -> list[str]:
    """Formats an even sample of the pairs, so that one can see where a threshold should lie."""
    step = math.ceil(len(pairs) / _MAX_PAIRS_LISTED)
    sample = pairs[::step]
    numbers = [number for pair in sample for number in (pair.id, pair.nearest)]
    with app.archive.read() as db:
        titles = {number: idea.title for number, idea in table.by_numbers(db, numbers).items()}

    def label(number: int) -> str:
        return clip(f"#{number} {titles.get(number, '')}", 42)

    from statistics import median  # It would slow the start of `add`.

    middle = median(pair.similarity for pair in pairs)
    lines = [
        f"Search shows matches from {thresholds.search:g}, as weak below {thresholds.strong:g}; "
        f"groups form from {thresholds.group:g}.",
        "",
        f"Similarity to the nearest idea (median {middle:.2f}):",
    ]
    for pair in sample:
        lines.append(f"  {pair.similarity:.2f}  {label(pair.id):<42}  {label(pair.nearest)}")
    return lines
