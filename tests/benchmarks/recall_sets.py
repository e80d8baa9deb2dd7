"""The data sets that the ranking of notes and chats is fitted to, each stored in real archives."""

from collections.abc import Callable
from contextlib import closing
from functools import cache, partial
from typing import NamedTuple
from unittest import mock

from ideamine.app import indexing, retrieval
from ideamine.base.caller import Caller
from ideamine.notes.access import Audience
from tests.benchmarks import chats as real_chats
from tests.benchmarks import recall, search
from tests.benchmarks.harness import ACCOUNTS, account
from tests.support.machine import Machine

LOCOMO, GITBUGS, CHATS = "LoCoMo", "GitBugs", "Coding chats"
_DEPTH = 32


class Found(NamedTuple):
    id: str
    score: float
    confidence: float


class Question(NamedTuple):
    data_set: str
    part: str
    """The conversation, project or developer. Each part is left out of one fit."""
    relevant: set
    """Empty if the archive has no answer."""
    ask: Callable
    """Takes `rerank`, and gives what is found, the best first."""
    recall: Callable | None = None
    """Takes a caller, and gives the ids that `recall` finds. That counts as a use of the notes."""


def load(chats, gitbugs, locomo):
    yield from _as_notes(LOCOMO, locomo, recall.strangers_questions)
    yield from _as_notes(GITBUGS, gitbugs, _of_the_other_project)
    yield from _commits(chats)


def _as_notes(data_set, folder, unanswerable):
    corpus, queries = (search.read_lines(folder / f"{n}.jsonl") for n in ("corpus", "queries"))
    queries.sort(key=lambda each: each["collection"])
    for part in sorted({each["collection"] for each in corpus}):
        machine = _machine()
        own = [each for each in corpus if each["collection"] == part]
        ids = recall.write_chats(machine.home.folder / "vault", own)
        indexing.index_all(machine.app, lambda *progress: None)
        asked = [(e["query"], set(e["relevant"])) for e in queries if e["collection"] == part]
        asked += [(text, set()) for text in unanswerable(part, corpus, queries)]
        for text, relevant in asked:
            ways = partial(_notes, machine.app, ids, text), partial(_recall, machine, ids, text)
            yield Question(data_set, part, relevant, *ways)


def _of_the_other_project(project, corpus, queries):
    return [each["query"] for each in queries if each["collection"] != project]


def _commits(folder):
    """Each commit's subject is to find its chat, in which every subject is blanked."""
    machine, commits = _machine(), search.read_lines(folder / "commits.jsonl")
    real_chats.write_blanked(folder, blanked := machine.home.folder.parent / "blanked", commits)
    machine.call("import", source="claude-code", path=str(blanked))
    indexing.index_all(machine.app, lambda *progress: None)
    developers = {f.stem: f.parent.name.split("-")[2] for f in folder.glob("projects/*/*.jsonl")}
    for commit in commits:
        ask = partial(_chats, machine.app, commit["subject"])
        yield Question(CHATS, developers[commit["chats"][0]], set(commit["chats"]), ask)


def _machine():
    sandbox = ACCOUNTS.enter_context(account())
    machine = ACCOUNTS.enter_context(closing(Machine(sandbox.home)))
    # Each question is asked many times, and the model's ratings do not depend on the weights.
    machine.app.reranker.start(1)
    model = machine.app.reranker._model
    model.rate = cache(model.rate)
    return machine


def _notes(app, ids, text, *, rerank):
    hits = _answer(app, text, how_many=_DEPTH, rerank=rerank).notes
    return [Found(ids[hit.path], hit.score, hit.confidence) for hit in hits]


def _recall(machine, ids, text, caller):
    notes = machine.call("recall", query=text, k=_DEPTH, caller=caller)["notes"]
    machine.app.flush()
    return [ids[note["path"]] for note in notes]


def _chats(app, text, *, rerank):
    hits = _answer(app, text, how_many=0, episodes=_DEPTH, rerank=rerank).episodes
    return [Found(hit.memory.session, hit.score, hit.confidence) for hit in hits]


def _answer(app, text, **options):
    # Nothing changes, and with no app running each search would first look at every file.
    with mock.patch.object(indexing, "when_current", lambda app, search: search()):
        return retrieval.answer(app, Caller(), text, audience=Audience.USER, **options)
