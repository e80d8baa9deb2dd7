"""One home's archive and index, with the services that operations work through."""

from __future__ import annotations

import os
import re
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from ideamine.base import projects
from ideamine.base.caller import Caller
from ideamine.base.clock import Clock, now
from ideamine.base.errors import InvalidInput, NotRunning, StorageFailure
from ideamine.base.home import Home
from ideamine.base.reversals import Reversals
from ideamine.builds import jobs as build_jobs
from ideamine.ideas import changes, renumbering, repositories, table
from ideamine.ideas import editor as editors
from ideamine.ideas import search as idea_search
from ideamine.ideas.picture_files import PictureFiles
from ideamine.interop.node_plugin.ideas_json import Copy
from ideamine.memory import collections, relocation
from ideamine.memory import events as memory_events
from ideamine.memory import search as memory_search
from ideamine.models import gateway
from ideamine.notes import vault
from ideamine.search import embedder as embedders
from ideamine.search import index as indexes
from ideamine.search import long_search, long_texts, short_search, short_texts
from ideamine.search import reranker as rerankers
from ideamine.search import topics as chat_topics
from ideamine.store import jobs as stored_jobs
from ideamine.store import meta, numbered_texts
from ideamine.store.archive import Archive
from ideamine.sync import devices as paired_devices

if TYPE_CHECKING:
    from ideamine.app.host import Host
    from ideamine.ideas.model import Idea
    from ideamine.search.searcher import Searcher

_Service = TypeVar("_Service")

# The start of a path on any system: `~`, `/`, `\` or a drive such as `C:`.
_PATH_START = re.compile(r"[~/\\]|\w:")


class Callbacks(NamedTuple):
    """The few calls that go up the order of the features. `app/startup.py` supplies them."""

    withheld_from_servers: Callable[[App, Searcher], list[str]]
    """Returns the keys of the documents that an embedding server may not be sent."""
    after_ideas_moved: Callable[[App, Caller, Sequence[Idea]], None]
    """Starts and ends the builds of ideas that have changed lanes."""
    left_out_at_chat_start: Callable[[App], set[str]]
    """Returns the keys of the rules and facts that do not fit into a new chat's context."""
    scrub: Callable[[App], None]
    """Removes purged text from every file but the backups."""


class _OnFirstUse(Generic[_Service]):
    """Like `cached_property`, but threads that ask at the same moment get the same object."""

    _lock = threading.RLock()

    def __init__(self, create: Callable[[App], _Service]) -> None:
        self._create = create

    def __get__(self, app: App, owner: object) -> _Service:
        created: dict[str, _Service] = vars(app)
        with self._lock:
            if (name := self._create.__name__) not in created:
                created[name] = self._create(app)
        return created[name]


class _Recall(NamedTuple):
    """All who declare tables in the recall index. It is rebuilt if it opens without one of them."""

    notes: vault.Vault
    memories: memory_search.MemoryFinder
    entries: memory_search.EntryFinder


class App:
    """What every operation is given: the stores and services of one home.

    It opens nothing until it is used, so that it can report on an archive that will not open.
    Most services are also created only then, since a command needs few of their modules.
    """

    def __init__(
        self,
        home: Home,
        callbacks: Callbacks,
        *,
        clock: Clock = now,
        host: Host | None = None,
        stopping: threading.Event | None = None,
    ) -> None:
        self.home = home
        self.callbacks = callbacks
        self.settings = home.settings
        self.clock = clock
        self.host = host
        """The running app around it. It is None in a standalone command."""
        self.archive = Archive(home)
        self.pictures = PictureFiles(home)
        self.needs_embedding = threading.Event()
        """Set when notes have been indexed that may lack vectors."""
        self.copy = Copy(home, self.archive, clock)
        self.reversals = Reversals()
        self.was_edited = threading.Event()
        """Set after each transaction of `editing`."""
        self.after_reply = deque[Callable[[], object]]()
        """Work that no caller waits for. `upkeep.run_deferred_work` does it."""
        self._stopping = stopping or threading.Event()

    @_OnFirstUse
    def embedder(self) -> embedders.Embedder:
        return embedders.Embedder(self.home)

    @_OnFirstUse
    def reranker(self) -> rerankers.Reranker:
        return rerankers.Reranker(self.home)

    @_OnFirstUse
    def finder(self) -> idea_search.IdeaFinder:
        index = indexes.Index(self.home, self.home.index)
        texts = short_texts.ShortTexts(index, idea_search.COLLECTION)
        searcher = short_search.ShortSearcher(texts, self.embedder)
        return idea_search.IdeaFinder(self.archive, searcher)

    @property
    def index(self) -> indexes.Index:
        return self.finder.searcher.collection.index

    @_OnFirstUse
    def _recall(self) -> _Recall:
        # A file of its own, so that a capture never waits for a vault's indexing.
        index = indexes.Index(self.home, self.home.recall_index)
        searcher = partial(self._long_searcher, index)
        return _Recall(
            vault.Vault(self.home, self.archive, searcher("notes"), collections.follow_note),
            memory_search.MemoryFinder(self.archive, searcher("episodes")),
            memory_search.EntryFinder(self.archive, searcher("statements")),
        )

    @property
    def recall_index(self) -> indexes.Index:
        return self.notes.index

    @property
    def notes(self) -> vault.Vault:
        return self._recall.notes

    @property
    def memories(self) -> memory_search.MemoryFinder:
        return self._recall.memories

    @property
    def entries(self) -> memory_search.EntryFinder:
        return self._recall.entries

    @_OnFirstUse
    def topics(self) -> chat_topics.Topics:
        return chat_topics.Topics(self.recall_index)

    @_OnFirstUse
    def events(self) -> memory_events.EventLog:
        return memory_events.EventLog(self.archive)

    @_OnFirstUse
    def devices(self) -> paired_devices.Devices:
        return paired_devices.Devices(self.home)

    @_OnFirstUse
    def jobs(self) -> stored_jobs.Jobs:
        return stored_jobs.Jobs(self.archive, self.clock, self._stopping)

    @_OnFirstUse
    def models(self) -> gateway.Models:
        return gateway.Models(self.archive, self.settings, self.clock)

    @property
    def searchers(self) -> list[Searcher]:
        """The searcher of each collection, in the order in which they are embedded."""
        return [
            self.finder.searcher,
            self.notes.searcher,
            self.entries.searcher,
            self.memories.searcher,
        ]

    def flush(self) -> None:
        """Stores what recalls have left in memory."""
        if self._has_created("_recall"):
            self.notes.usage.flush()
        if self._has_created("events"):
            self.events.flush()
        if self._has_created("topics"):
            self.topics.flush()

    def close(self) -> None:
        """Stores what is still in memory, if it can, and closes the databases."""
        with suppress(StorageFailure):
            self.flush()
        if self._has_created("_recall"):
            self.recall_index.close()
        if self._has_created("finder"):
            self.index.close()
        self.archive.close()
        self.home.remove_temporary_folder()

    def running_host(self) -> Host:
        """Returns the running app. Raises NotRunning in a standalone command."""
        if self.host is None:
            raise NotRunning("ideamine is not running. Start it with `ideamine`.")
        return self.host

    @contextmanager
    def editing(self, caller: Caller, verb: str) -> Iterator[editors.Editor]:
        """Opens a write transaction for the caller's action. It is on disk when the block ends."""
        device = self.archive.device
        with self.archive.write() as db:
            start = changes.position(db)
            editor = editors.Editor(
                db=db,
                action=caller.change_id,
                verb=verb,
                device=device,
                actor=caller.actor,
                now=self.clock(),
            )
            yield editor
            # Every number changes in here, so no text is ever stored with an outdated one.
            if moves := renumbering.follow(editor, start):
                numbered_texts.renumber_all(db, moves)
                meta.write(db, numbered_texts.FILES_DUE, True)
        self.was_edited.set()

    def project_at(self, folder: str) -> str:
        """Returns a folder's project, and registers its repository if that is new."""
        project = projects.project_of(folder)
        if os.path.isdir(os.path.join(project, ".git")):
            with self.archive.read() as db:
                is_known = repositories.is_known(db, project)
            if not is_known:
                self._register_repository(project)
        return project

    def project_named(self, name: str, caller: Caller) -> str | None:
        """Returns the project that a user gives by its name or folder, or None for an empty name.

        Raises InvalidInput if no project fits, or more than one.
        """
        name = name.strip()
        if not name:
            return None
        with self.archive.read() as db:
            known_projects = table.project_counts(db)
        # A path on another machine cannot be looked at here, so it is taken as it is.
        if name in known_projects or (caller.is_remote and _PATH_START.match(name)):
            return name
        folder = os.path.expanduser(name)
        if os.path.isabs(folder):
            return self.project_at(os.path.normpath(folder))

        matches = _ending_in(name, known_projects)
        # A folder relative to the caller's.
        if not matches and caller.folder and os.path.isdir(os.path.join(caller.folder, folder)):
            return self.project_at(os.path.join(caller.folder, folder))
        matches = matches or self.projects_called(name, caller)
        if len(matches) > 1:
            raise InvalidInput(f"{name!r} could be {' or '.join(matches)}. Give the folder.")
        if matches:
            return matches[0]
        raise InvalidInput(f"No project or folder is called {name!r}. Give the folder's full path.")

    def projects_called(self, name: str, caller: Caller) -> list[str]:
        """Returns the projects with a name such as `app` or `work/app`, also those without ideas.

        Those with ideas count first, then those that chats were in, and last a repository in or
        beside the caller's folder.
        """
        with self.archive.read() as db:
            matches = _ending_in(name, table.project_counts(db))
            # Another device learns nothing of this machine's chats and folders.
            if matches or caller.is_remote:
                return matches
            known = {*repositories.folders(db), *relocation.projects_in_use(db)}
        nearby = []
        if caller.folder:
            current = projects.project_of(caller.folder)
            known.add(current)
            nearby = [os.path.join(folder, name) for folder in (current, os.path.dirname(current))]
        existing = filter(os.path.isdir, _ending_in(name, sorted(known)))
        return list(existing) or list(filter(projects.is_a_repository, nearby))[:1]

    def project_folders(self, folder: str | None) -> set[str]:
        """Returns a folder's project, with the subfolders that the Node plugin recorded for it."""
        if not folder:
            return set()
        project = self.project_at(folder)
        with self.archive.read() as db:
            recorded = table.project_counts(db)
        return {project, *(other for other in recorded if projects.project_of(other) == project)}

    def _register_repository(self, project: str) -> None:
        """Records a repository. If it has moved here, what is known of it moves along."""
        marks = projects.repository_fingerprints(project)
        system = Caller(actor=editors.SYSTEM)
        # A read must not fail because this write does, and the next call tries again.
        with suppress(StorageFailure), self.editing(system, "follow") as editor:
            for former in repositories.register(editor, project, marks):
                relocation.follow_repository(editor.db, former, project)
                build_jobs.follow_repository(editor.db, former, project)

    def _has_created(self, service: str) -> bool:
        return service in vars(self)

    def _long_searcher(self, index: indexes.Index, name: str) -> long_search.LongSearcher:
        searcher = long_search.LongSearcher(long_texts.LongTexts(index, name), self.embedder)
        find_withheld = self.callbacks.withheld_from_servers
        searcher.withheld_from_servers = lambda: find_withheld(self, searcher)
        return searcher


def _ending_in(name: str, folders: Iterable[str]) -> list[str]:
    """Returns the folders whose path ends in a name such as `app` or `work/app`, in any case."""
    depth = name.count("/") + 1
    wanted = name.lower()
    return [folder for folder in folders if projects.project_name(folder, depth).lower() == wanted]
