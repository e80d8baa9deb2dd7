"""Chooses a folder for each note, by a model or by the clusters, and checks the moves."""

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
from ideamine.notes.folder import GENERATED_FOLDER, file_name, is_skipped
from ideamine.notes.graph import Graph
from ideamine.store.jobs import Progress

# Together these give the 3,000 notes that a model plans at most.
_NOTES_PER_CALL = 300
_MAX_CALLS = 10
# How many folder names one call is sent. Those that earlier calls made up are kept first.
_MAX_FOLDERS_SENT = 200
# Without a model, fewer notes than this get no new folder.
_MIN_NOTES_IN_FOLDER = 3
# How many levels a new folder may have, below the scope.
_MAX_DEPTH = 2
# Notes in these folders, or with these names, never move. Programs look for them where they are.
_FIXED_FOLDERS = {GENERATED_FOLDER, "journal", "daily", "daily notes", "templates"}
_FIXED_NAMES = "readme index home inbox 404 license changelog contributing claude agents".split()


@dataclass(frozen=True)
class Scope:
    """The part of the vault that one plan covers."""

    prefix: str
    """Its folder with a trailing slash, or empty for the whole vault."""
    paths: list[str]
    """The notes that may move, cluster by cluster."""
    folders: list[str]
    """The existing folders, relative to the prefix."""
    graph: Graph


def load_scope(app: App, folder: str | None, planner: Audience) -> Scope:
    """Returns the notes and folders that the planner may see and move."""
    indexing.require_vault(app)
    indexing.read_all_notes(app, lambda share: None)
    prefix = retrieval.folder_prefix(app, folder, app.notes.access(Audience.USER))
    withheld = privacy.note_access(app, planner).withheld()
    graph = indexing.when_current(app, app.notes.graph).without(withheld)

    # In the order of the clusters, so that related notes go to a model in the same call.
    clustered = [path for cluster in graph.clusters for path in cluster.paths]
    ordered = dict.fromkeys([*clustered, *graph.titles])
    paths = [path for path in ordered if path.startswith(prefix) and not _is_fixed(path)]
    if not paths:
        reason = "Journals and what ideamine writes stay put."
        if withheld:
            reason += " A model is sent no private or excluded note."
        raise NotFound(f"There are no notes to move. {reason}")

    with app.recall_index.read() as db:
        all_folders = catalog.folders(db, without=withheld)
    # `_is_fixed` takes a note's path, so each folder is tried with a made-up note.
    folders = sorted(
        path.removeprefix(prefix)
        for path in all_folders
        if path.startswith(prefix) and not _is_fixed(f"{path}/_")
    )
    return Scope(prefix, paths, folders, graph)


def plan_by_clusters(scope: Scope) -> dict[str, str]:
    """Returns the new path of each unfiled note, which is one at the top or in the inbox.

    It joins the rest of its cluster, or goes to a new folder named by the cluster's words.
    """
    movable = set(scope.paths)
    destinations: dict[str, str] = {}
    for cluster in scope.graph.clusters:
        unfiled = []
        filed: Counter[str] = Counter()
        for path in cluster.paths:
            if path not in movable:
                continue
            folder = path.removeprefix(scope.prefix).rpartition("/")[0]
            if folder.lower() in ("", "inbox"):
                unfiled.append(path)
            else:
                filed[folder] += 1

        if filed and filed.total() >= len(unfiled):
            destination, _ = filed.most_common(1)[0]
        elif len(unfiled) >= _MIN_NOTES_IN_FOLDER:
            # The cluster "cache, redis, ttl" gets the folder "Cache and redis".
            destination = " and ".join(cluster.name.split(", ")[:2]).capitalize()
        else:
            continue
        destinations |= dict.fromkeys(unfiled, destination)
    return _as_moves(scope, destinations)


class _Folder(Shape):
    path: str
    notes: list[int]


class _Folders(Shape):
    folders: list[_Folder]


def plan_by_model(app: App, scope: Scope, progress: Progress) -> tuple[dict[str, str], str]:
    """Asks a model for folders. Returns the new path of each note that moves, and the model."""
    folders = list(scope.folders)
    destinations = {}
    model = ""
    for calls_made, question in enumerate(questions(scope, folders)):
        progress.report(f"Planning: {calls_made * _NOTES_PER_CALL:,} of {len(scope.paths):,} notes")
        result = ask(app, "reorganize", question, _Folders, progress.is_cancelled)
        for folder in result.value.folders:
            for number in folder.notes:
                if 0 <= number < len(scope.paths):  # The model may make up a number.
                    destinations[scope.paths[number]] = folder.path
            folders.append(folder.path)  # The next call can then reuse it.
        model = result.model
    return _as_moves(scope, destinations), model


def questions(scope: Scope, folders: list[str]) -> Iterator[dict[str, object]]:
    """Yields what each model call is sent. The caller may add to `folders` between calls."""
    if len(scope.paths) > _NOTES_PER_CALL * _MAX_CALLS:
        raise InvalidInput(
            "A model plans up to 3,000 notes. Plan for one folder, or without a model.",
            field="scope",
        )
    topics = {path: cluster.name for cluster in scope.graph.clusters for path in cluster.paths}
    for start in range(0, len(scope.paths), _NOTES_PER_CALL):
        batch = enumerate(scope.paths[start : start + _NOTES_PER_CALL], start)
        notes = {
            number: [
                path.removeprefix(scope.prefix),
                scope.graph.titles[path],
                topics.get(path, ""),
            ]
            for number, path in batch
        }
        yield {"folders": list(dict.fromkeys(folders))[-_MAX_FOLDERS_SENT:], "notes": notes}


def refusals(app: App, wanted: Mapping[str, str]) -> dict[str, str]:
    """Returns the reason for each move that cannot be made. All the others can be, together.

    A move may not expose a note to chats or models, hide it from search, or break a link.
    """
    access = app.notes.access(Audience.MODEL)
    folder = app.notes.folder()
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
    """Returns the `refusals`, and also refuses the moves that hide a note from chats or models.

    Undoing such a move would expose the note, and so would be refused.
    """
    access = app.notes.access(Audience.MODEL)
    refused = {}
    for old, new in wanted.items():
        if access.is_excluded(new) and not access.is_excluded(old):
            refused[old] = "it would enter an excluded folder"
        elif access.is_shared(old) and not access.is_shared(new):
            refused[old] = "it would leave a folder that is shared with chats"
    rest = {old: new for old, new in wanted.items() if old not in refused}
    return refused | refusals(app, rest)


def _as_moves(scope: Scope, destinations: dict[str, str]) -> dict[str, str]:
    """Turns each note's proposed folder into its new path, and drops the moves not to be made."""
    spellings = {folder.casefold(): folder for folder in scope.folders}
    wanted = {}
    for path, proposed in destinations.items():
        folder = _safe_folder(proposed, spellings)
        new = f"{scope.prefix}{folder}/{PurePosixPath(path).name}"
        is_off_limits = _is_fixed(new) or any(map(is_skipped, new.split("/")))
        if folder and new != path and not is_off_limits:
            wanted[path] = new
    return wanted


def _safe_folder(proposed: str, spellings: dict[str, str]) -> str:
    """Turns a model's text into a valid folder inside the scope. It is empty if nothing is left.

    `spellings` has the folders by their names in lower case, and gains each new one. So "Recipes"
    and "recipes" become one folder.
    """
    existing = spellings.get(proposed.strip("/ ").casefold())
    if existing:
        return existing
    # Parts such as ".." are dropped, as they would lead out of the scope.
    parts = [file_name(part) for part in proposed.split("/") if part.strip(". ")]
    folder = ""
    for part in parts[:_MAX_DEPTH]:
        folder = f"{folder}/{part}".lstrip("/")
        folder = spellings.setdefault(folder.casefold(), folder)
    return folder


def _is_fixed(path: str) -> bool:
    """Returns whether a note has a name or a folder that no plan moves from or to."""
    file = PurePosixPath(path.lower())
    return file.stem in _FIXED_NAMES or not _FIXED_FOLDERS.isdisjoint(file.parts[:-1])
