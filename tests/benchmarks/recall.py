"""How well and how fast notes are recalled, through the running app."""

import random
import re
import shutil
import sys
import time
from contextlib import closing
from functools import partial
from statistics import mean

import numpy as np

from ideamine.app import indexing
from ideamine.app.startup import create_app
from ideamine.base.home import Home
from tests.benchmarks.search import timed

_LINES_IN_A_NOTE = 14
# What `fill_vault` does to the index, in the modules of 1.0.0.
_INDEX_WITH_THE_RELEASE = """
import os, pathlib, numpy
from ideamine.app.context import App
from ideamine.app.notes import note_index
from ideamine.base.home import Home

app = App(Home(*[pathlib.Path(os.environ["IDEAMINE_HOME"])] * 2))
note_index.read_all(app, lambda share: None)
vectors, identity = app.notes.searcher.vectors, app.meaning.chosen().identity
while waiting := list(vectors.waiting(identity, 5_000)):
    vectors.store(identity, waiting, numpy.random.default_rng(0).normal(size=(len(waiting), 384)))
app.close()
"""


def write_chats(vault, chats):
    """One note for each. Gives their ids by path."""
    vault.mkdir(parents=True)
    paths = {f"{chat['id'].rpartition('/')[2]}.md": chat for chat in chats}
    for path, chat in paths.items():
        content = f"---\ndate: {chat['date']}\n---\n# {chat['title']}\n\n{chat['text']}\n"
        (vault / path).write_text(content, encoding="utf-8")
    return {path: chat["id"] for path, chat in paths.items()}


def quality(rankings, questions):
    """Recall at 5, hit at 1, and the mean reciprocal rank."""
    rows = []
    for found, question in zip(rankings, questions, strict=True):
        relevant = set(question["relevant"])
        ranks = [rank for rank, each in enumerate(found, 1) if each in relevant]
        best = min(ranks, default=float("inf"))
        rows.append((sum(rank <= 5 for rank in ranks) / len(relevant), best == 1, 1 / best))
    return [mean(column) for column in zip(*rows, strict=True)]


def strangers_questions(collection, chats, questions):
    """A share of each other conversation's questions, with this one's speakers put in."""
    speakers = {chat["collection"]: chat["title"].split(" and ") for chat in chats}
    names = sorted(speakers)
    for number, question in enumerate(questions):
        others = [name for name in names if name != question["collection"]]
        if others[number % len(others)] == collection:
            swaps = dict(zip(speakers[question["collection"]], speakers[collection], strict=True))
            yield re.sub("|".join(swaps), lambda name, to=swaps: to[name[0]], question["query"])


def fill_vault(sandbox, lines, *, chunks=0, notes=0):
    """Notes of lines drawn at random, each with two links, until there are so many of either.

    They are the user's own vault, and all shared. Their vectors are random too: a scan takes as
    long, and real ones would take half an hour.
    """
    chance, vault, written = random.Random(1), sandbox.user / "notes", 0
    vault.mkdir()
    sandbox.run("vault", str(vault), "--share", ".")
    with closing(create_app(Home(sandbox.home, sandbox.home))) as app:
        vectors, identity = app.notes.searcher.vectors, app.embedder.chosen().identity
        while chunks > 0 or written < notes:
            for number in range(written, written := written + max(chunks // 12, notes, 10)):
                links = " ".join(f"[[note {chance.randint(0, number)}]]" for _ in range(2))
                (folder := vault / f"topic {number % 20}").mkdir(parents=True, exist_ok=True)
                text = "\n".join([*chance.sample(lines, _LINES_IN_A_NOTE), links])
                (folder / f"note {number}.md").write_text(text, encoding="utf-8")
            indexing.read_all_notes(app, lambda share: None)
            while waiting := list(vectors.waiting(identity, 5_000)):
                random_vectors = np.random.default_rng(waiting[0]).normal(size=(len(waiting), 384))
                vectors.store(identity, waiting, random_vectors)
                chunks -= len(waiting)
    return vault


def copy_vault(vault, released):
    """Gives an account that runs 1.0.0 the same notes. That release shared every note."""
    released.run("vault", str(shutil.copytree(vault, released.user / "notes")))
    assert released.start([sys.executable, "-c", _INDEX_WITH_THE_RELEASE]).wait() == 0


def prompts(questions, lines):
    """310 of them. Every fifth has 100 to 400 words pasted before its question."""
    chance = random.Random(4)
    return [
        "\n".join([*chance.sample(lines, 0 if turn % 5 else chance.randint(4, 16)), each["query"]])
        for turn, each in enumerate(chance.sample(questions, 310))
    ]


def times_of(operation, argument, texts, *servers, **options):
    """Milliseconds for each server in turn. Ten texts make a chat, and the first chat warms up."""
    times = []
    for turn, text in enumerate(texts):
        arguments = {argument: text, "caller": {"session": f"chat {turn // 10}"}, **options}
        times.append([timed(partial(each.call, operation, **arguments))[0] for each in servers])
    return list(zip(*times[10:], strict=True))


def edit_times(server, vault, rounds):
    """Milliseconds from saving a note with a new link to the graph having that."""
    times = []
    for turn in range(rounds):
        time.sleep(0.3)
        start = time.perf_counter()
        with (vault / "topic 0" / "note 0.md").open("a") as note:
            note.write(f"\ndepends on [[note {turn + 1}]]")
        while not _has_a_dependent(server, f"note {turn + 1}"):
            time.sleep(0.005)
        times.append((time.perf_counter() - start) * 1000)
    return times


def _has_a_dependent(server, note):
    return any(e["kind"] == "depends_on" for e in server.call("explain", note=note)["connections"])
