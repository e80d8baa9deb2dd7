"""Puts the same documents and queries through both rankers: stored as ideas, and as notes."""

import subprocess
from math import sqrt
from statistics import mean, stdev

import psutil

from tests.benchmarks import recall, search
from tests.benchmarks.harness import account, embed, report, serving
from tests.support.sandbox import IDEAMINE

_DEPTH = 10
_FIGURES = ("recall at 5", "hit at 1", "MRR at 10")


def measure(gitbugs, locomo):
    """Each kind of document has to do at least as well with its own ranker as with the other."""
    yield from _compare("Reports", gitbugs, own=_as_ideas, other=_as_notes)
    yield from _compare("Chats", locomo, own=_as_notes, other=_as_ideas)


def _compare(name, folder, *, own, other):
    corpus = search.read_lines(folder / "corpus.jsonl")
    queries = search.read_lines(folder / "queries.jsonl")
    ours, our_cost = _evaluate(own, corpus, queries)
    theirs, their_cost = _evaluate(other, corpus, queries)
    for column, figure in enumerate(_FIGURES):
        gains = [a[column] - b[column] for a, b in zip(ours, theirs, strict=True)]
        error = stdev(gains) / sqrt(len(gains))
        yield report(
            f"{name}, own ranker, {figure}",
            f"{mean(row[column] for row in ours):.3f}",
            f"the other's {mean(row[column] for row in theirs):.3f}",
            mean(gains) >= 0,
            f"{mean(gains):+.3f} ± {error:.3f}, {len(gains)} queries",
        )
    print(f"{name}, CPU time a query: {our_cost:.1f} ms, with the other {their_cost:.1f} ms")


def _evaluate(store, corpus, queries):
    """The figures of each query, and the server's CPU time for one in milliseconds."""
    rows, seconds = [], 0
    for collection in sorted({document["collection"] for document in corpus}):
        documents = [each for each in corpus if each["collection"] == collection]
        asked = [each for each in queries if each["collection"] == collection]
        with account() as sandbox:
            rank = store(sandbox, documents)
            with serving(sandbox) as server:
                rank(server, "a first query, which fills the caches")
                start = _cpu_seconds(server)
                rankings = [rank(server, query["query"]) for query in asked]
                seconds += _cpu_seconds(server) - start
        for ranking, query in zip(rankings, asked, strict=True):
            rows.append(recall.quality([ranking], [query]))
    return rows, 1000 * seconds / len(rows)


def _as_ideas(sandbox, documents):
    search.store_reports(sandbox, documents)
    embed(sandbox)

    def rank(server, query):
        ideas = server.call("find", query=query, limit=_DEPTH)["ideas"]
        return [documents[idea["id"] - 1]["id"] for idea in ideas]

    return rank


def _as_notes(sandbox, documents):
    ids = recall.write_chats(sandbox.home / "vault", documents)
    assert sandbox.start([IDEAMINE, "index"], stdout=subprocess.DEVNULL).wait() == 0

    def rank(server, query):
        notes = server.call("recall", query=query, k=_DEPTH, browsing=True)["notes"]
        return [ids[note["path"]] for note in notes]

    return rank


def _cpu_seconds(server):
    times = psutil.Process(server.process.pid).cpu_times()
    return times.user + times.system
