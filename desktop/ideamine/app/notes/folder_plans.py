"""Chooses a folder for each note: by a model, or by the clusters alone."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from ideamine.app import indexing, privacy, retrieval
from ideamine.app.context import App
from ideamine.app.models.calls import Shape, ask
from ideamine.base.errors import InvalidInput, NotFound
from ideamine.notes import catalog, moves
from ideamine.notes.access import Audience
from ideamine.notes.folder import GENERATED, file_name, is_skipped
from ideamine.notes.graph import Graph
from ideamine.store.jobs import Progress

_NOTES_IN_A_CALL, _MOST_CALLS = 300, 10
_SMALLEST_FOLDER, _DEEPEST = 3, 2
# Programs look for these where they are.
_FIXED_FOLDERS = {GENERATED, "journal", "daily", "daily notes", "templates"}
_FIXED_NAMES = "readme index home inbox 404 license changelog contributing claude agents".split()


@dataclass(frozen=True)
class Scope:
    prefix: str
    paths: list[str]
    """Of the notes that may move, cluster by cluster."""
    folders: list[str]
    """Below the prefix, and without it."""
    graph: Graph


def scope_of(app: App, folder: str | None, planner: Audience) -> Scope:
    """Returns the notes and folders that the planner may see and move."""
    indexing.require_vault(app)
    indexing.read_all_notes(app, lambda share: None)
    prefix = retrieval.prefix_of(app, folder, app.notes.access(Audience.USER))
    withheld = privacy.note_access(app, planner).withheld()
    graph = indexing.when_current(app, app.notes.graph).without(withheld)
    ordered = dict.fromkeys([*(p for each in graph.clusters for p in each.paths), *graph.titles])
    if not (paths := [path for path in ordered if path.startswith(prefix) and not _is_fixed(path)]):
        staying = "Journals and what ideamine writes stay put."
        if withheld:
            staying += " A model is sent no private or excluded note."
        raise NotFound(f"There are no notes to move. {staying}")
    with app.recall_index.read() as db:
        inside = (each for each in catalog.folders(db, without=withheld) if each.startswith(prefix))
    folders = sorted(each.removeprefix(prefix) for each in inside if not _is_fixed(f"{each}/_"))
    return Scope(prefix, paths, folders, graph)


def refusals(app: App, wanted: Mapping[str, str]) -> dict[str, str]:
    """Returns why some of these moves cannot be made. All the others can be, together."""
    access, folder = app.notes.access(Audience.MODEL), app.notes.folder()
    with app.recall_index.read() as db:
        filters = catalog.state(db).filters
    refused = {}
    for old, new in wanted.items():
        if access.is_excluded(old) and not access.is_excluded(new):
            refused[old] = "it would leave an excluded folder"
        elif access.is_shared(new) and not access.is_shared(old):
            refused[old] = "it would enter a folder that is shared with chats"
        elif filters.hides(new) and not filters.hides(old):
            refused[old] = f"Obsidian's excluded files would hide {new}"
    rest = {old: new for old, new in wanted.items() if old not in refused}
    return refused | moves.refusals(folder, rest)


def refusals_of_a_new_plan(app: App, wanted: Mapping[str, str]) -> dict[str, str]:
    """Also refuses the moves that take a note from chats or models, as undoing them would be."""
    access, refused = app.notes.access(Audience.MODEL), {}
    for old, new in wanted.items():
        if access.is_excluded(new) and not access.is_excluded(old):
            refused[old] = "it would enter an excluded folder"
        elif access.is_shared(old) and not access.is_shared(new):
            refused[old] = "it would leave a folder that is shared with chats"
    return refused | refusals(app, {old: new for old, new in wanted.items() if old not in refused})


def by_clusters(scope: Scope) -> dict[str, str]:
    """Only loose notes move: to where most of their cluster is, or to a folder of its words."""
    movable, chosen = set(scope.paths), dict[str, str]()
    for cluster in scope.graph.clusters:
        places = {path: _folder_of(scope, path) for path in cluster.paths if path in movable}
        loose = [path for path, place in places.items() if place.lower() in ("", "inbox")]
        filed = Counter(place for path, place in places.items() if path not in loose)
        if filed and filed.total() >= len(loose):
            chosen |= dict.fromkeys(loose, filed.most_common(1)[0][0])
        elif len(loose) >= _SMALLEST_FOLDER:
            chosen |= dict.fromkeys(loose, " and ".join(cluster.name.split(", ")[:2]).capitalize())
    return _as_moves(scope, chosen)


def questions(scope: Scope, folders: list[str]) -> Iterator[dict[str, object]]:
    """What each call is sent. `folders` may grow in between."""
    if len(scope.paths) > _NOTES_IN_A_CALL * _MOST_CALLS:
        raise InvalidInput("A model plans up to 3,000 notes. Give a --scope, or plan --offline.")
    words = {path: each.name for each in scope.graph.clusters for path in each.paths}
    for start in range(0, len(scope.paths), _NOTES_IN_A_CALL):
        batch = enumerate(scope.paths[start : start + _NOTES_IN_A_CALL], start)
        notes = {
            number: [path[len(scope.prefix) :], scope.graph.titles[path], words.get(path, "")]
            for number, path in batch
        }
        yield {"folders": list(dict.fromkeys(folders))[-200:], "notes": notes}


class _Folder(Shape):
    path: str
    notes: list[int]


class _Folders(Shape):
    folders: list[_Folder]


def by_a_model(app: App, scope: Scope, progress: Progress) -> tuple[dict[str, str], str]:
    """And the model's name."""
    folders, chosen, model = list(scope.folders), dict[str, str](), ""
    for done, question in enumerate(questions(scope, folders)):
        progress.report(f"Planning: {done * _NOTES_IN_A_CALL:,} of {len(scope.paths):,} notes")
        result = ask(app, "reorganize", question, _Folders, progress.is_cancelled)
        for each in result.value.folders:
            known = (number for number in each.notes if 0 <= number < len(scope.paths))
            chosen |= {scope.paths[number]: each.path for number in known}
            folders.append(each.path)
        model = result.model
    return _as_moves(scope, chosen), model


def _as_moves(scope: Scope, folders: dict[str, str]) -> dict[str, str]:
    """A name that a model gives is made fit to be a folder, inside the scope."""
    spellings, wanted = {each.casefold(): each for each in scope.folders}, {}
    for path, given in folders.items():
        if not (folder := spellings.get(given.strip("/ ").casefold(), "")):
            for part in [file_name(p) for p in given.split("/") if p.strip(". ")][:_DEEPEST]:
                folder = f"{folder}/{part}".lstrip("/")
                folder = spellings.setdefault(folder.casefold(), folder)
        new = f"{scope.prefix}{folder}/{PurePosixPath(path).name}"
        if folder and new != path and not (_is_fixed(new) or any(map(is_skipped, new.split("/")))):
            wanted[path] = new
    return wanted


def _folder_of(scope: Scope, path: str) -> str:
    return path.removeprefix(scope.prefix).rpartition("/")[0]


def _is_fixed(path: str) -> bool:
    file = PurePosixPath(path.lower())
    return file.stem in _FIXED_NAMES or not _FIXED_FOLDERS.isdisjoint(file.parts[:-1])
