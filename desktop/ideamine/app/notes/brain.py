"""The data of the Brain page, which draws folders as lobes and edges as synapses."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import chain, islice

from ideamine.app import indexing
from ideamine.app.context import App
from ideamine.app.notes.topic_map import latest_topic_map, unlinked_pairs
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.notes import catalog, edges, lobes, usage
from ideamine.store import meta

# How many connections the page is sent. Links come first, so inferred edges are cut before them.
_MAX_SYNAPSES = 30_000


@dataclass(frozen=True, kw_only=True)
class Brain(Reply):
    # The first five lists have one item for each note, in the same order.
    paths: list[str]
    titles: list[str]
    uses: list[int]
    lobes: list[str]
    places: list[float]
    synapses: list[int]
    """Two indexes into `paths` for each connection."""
    is_current: bool
    """False while the connections other than links are being recomputed."""
    version: str
    """The vault's version, as `vault` gives it."""


@operation(internal=True)
def brain(app: App, caller: Caller) -> Brain:
    """Every note with how often it was recalled, and the links, shared tags and similarities."""

    def work() -> Brain:
        app.notes.usage.flush()
        with app.recall_index.read() as index, app.archive.read() as archive:
            version = app.notes.catalog.version(index)
            titles = catalog.titles(index)
            uses = usage.most_used(archive, app.notes.key())
            pairs = edges.linked_pairs(index, _MAX_SYNAPSES)
        is_current = latest_topic_map(app).is_current  # This also renews the unlinked pairs.
        pairs += unlinked_pairs(app)
        layout = _layout(app, titles)
        locations = lobes.locate(titles, layout)
        return Brain(
            paths=list(titles),
            titles=list(titles.values()),
            uses=[uses.get(path, 0) for path in titles],
            lobes=[lobe for lobe, _ in locations],
            places=[position for _, position in locations],
            synapses=_synapses(titles, pairs),
            is_current=is_current,
            version=version,
        )

    return indexing.when_current(app, work, needs_vectors=False)


def _synapses(paths: Iterable[str], pairs: Iterable[tuple[str, str]]) -> list[int]:
    """Returns the distinct pairs as one flat list of indexes into `paths`."""
    indexes = {path: index for index, path in enumerate(paths)}
    distinct: dict[tuple[int, int], None] = {}
    for source, target in pairs:
        a, b = indexes.get(source), indexes.get(target)
        if a is not None and b is not None:  # A cached pair may name a note that is gone.
            distinct[(a, b) if a < b else (b, a)] = None
    return list(chain.from_iterable(islice(distinct, _MAX_SYNAPSES)))


def _layout(app: App, paths: Collection[str]) -> lobes.Lobes:
    """Returns the vault's lobes. They are kept until it has doubled, so that notes stay put."""
    with app.recall_index.read() as db:
        key = f"lobes {app.notes.key()}"
        stored = meta.read(db, key)
    if not stored or len(paths) > 2 * stored["notes"]:
        stored = {"notes": len(paths), "lobes": lobes.lay_out(paths)}
        with app.recall_index.write() as db:
            meta.write(db, key, stored)
    return dict(stored["lobes"])
