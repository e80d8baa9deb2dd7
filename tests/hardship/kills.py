"""Work that is killed at a random moment, and what has to hold afterwards.

Each kind gives, for a round, the command to kill. It is then told what that command printed.
"""

import random
import shutil
import sqlite3
import subprocess
import time
import zipfile
from contextlib import ExitStack, closing, suppress

from ideamine.base.errors import IdeamineError
from ideamine.base.home import Home
from ideamine.store import migrations
from ideamine.store.archive import Archive
from tests.support.archives import write_ideas_json
from tests.support.judge import sent_data, shaped, use_api
from tests.support.machine import Machine
from tests.support.mock_model import MockModel
from tests.support.transcripts import write_transcript
from tests.support.vaults import write_notes


def kill_repeatedly(sandbox, kind, kills):
    """Gives how many rounds it took, since a command may end before its kill."""
    chance, rounds, seconds = random.Random(kind), 0, None
    said = sandbox.root / "said.txt"
    earliest = 0 if sandbox.can_fork() else 0.5  # A real start takes the first half.
    with ExitStack() as stack:
        work = KINDS[kind](sandbox, stack)
        command = next(work)
        sandbox.run("--version")  # Or the first round's time might include the fork server's start.
        while kills:
            start, rounds = time.monotonic(), rounds + 1
            with said.open("wb") as output:
                process = sandbox.launch(*command, stdout=output)
            try:
                # The first round is only timed. Most of the writing comes last.
                process.wait(seconds and seconds * chance.triangular(earliest, 1, 1))
                assert process.returncode == 0
                seconds = time.monotonic() - start
            except subprocess.TimeoutExpired:
                process.kill(), process.wait()
                kills -= 1
                seconds *= 1.03  # Or on a machine that slows down, no kill would reach the writing.
            command = work.send(said.read_text(errors="replace"))
    return rounds


def opened(sandbox):
    machine = Machine(sandbox.home, sandbox.project)
    machine.app.archive.check()
    return closing(machine)


def texts(machine):
    return [idea["text"] for idea in machine.ideas().values()]


def capture(sandbox, stack):
    earlier = set()
    for turn in range(10**6):
        bullets = [f"idea {turn}.{n}" for n in range(40)]
        said = yield ["add", "\n".join(f"- {each}" for each in bullets)]
        with opened(sandbox) as machine:
            held = sorted(texts(machine))
            if "Saved" in said or held != sorted(earlier):
                earlier.update(bullets)
            assert held == sorted(earlier)
            assert len(machine.copy()["ideas"]) == len(held)


def migration(sandbox, stack):
    write_ideas_json(sandbox.home / "ideas.json", 300)
    with opened(sandbox) as machine:
        expected = texts(machine)
    whole = (sandbox.home / "archive.db").replace(sandbox.root / "whole.db")
    while True:
        for file in sandbox.home.iterdir():
            shutil.rmtree(file) if file.is_dir() else file.unlink()
        _as_first_released(whole, Home(sandbox.home, sandbox.home))
        yield ["next"]
        with opened(sandbox) as machine:
            assert texts(machine) == expected


def _as_first_released(whole, home):
    with closing(Archive(home, migrations.steps()[:1])) as old:
        old.check()
    with closing(sqlite3.connect(home.archive)) as db, db:
        db.execute("ATTACH ? AS whole", (str(whole),))
        for table in ("ideas", "notes"):
            columns = ", ".join(row[1] for row in db.execute(f"PRAGMA main.table_info({table})"))
            db.execute(f"INSERT INTO {table} ({columns}) SELECT {columns} FROM whole.{table}")


def importing(sandbox, stack):
    turns = [f"Turn {n} of a long talk about the shipping rates" for n in range(120)]
    for turn in range(10**6):
        files = [write_transcript(sandbox, f"chat-{turn}-{n}", *turns) for n in range(3)]
        said = yield ["import", "claude-code"]
        with opened(sandbox) as machine:
            if "Imported" not in said:
                machine.call("import", source="claude-code")
            for file in files:
                file.unlink()
            with machine.app.archive.read() as db:
                query = "SELECT count(fingerprint) FROM turns JOIN memories ON id = memory"
                assert db.execute(query).fetchone()[0] == (turn + 1) * len(files) * len(turns)


def sync(sandbox, stack):
    hub = sandbox.other_account("hub").serve()
    sandbox.run("sync", hub.url, "--token", hub.call("tokens", new="laptop")["token"])
    for turn in range(10**6):
        hub.call("add", text="\n".join(f"- there {turn}.{n}" for n in range(10)))
        with opened(sandbox) as machine:
            machine.source = "hook"  # Which does not wait for the hub.
            machine.add("\n".join(f"- here {turn}.{n}" for n in range(10)))
        yield ["sync", "now"]
        with opened(sandbox) as machine:
            machine.call("sync", now=True)
            theirs = {idea["id"]: idea["text"] for idea in hub.call("ls")["ideas"]}
            assert {n: idea["text"] for n, idea in machine.ideas().items()} == theirs
            assert len(set(theirs.values())) == len(theirs) == (turn + 1) * 20


def reorganize(sandbox, stack):
    use_api(sandbox, model := stack.enter_context(closing(MockModel())))
    model.respond = lambda request: shaped(
        request, folders=[{"path": "Sorted", "notes": list(map(int, sent_data(request)["notes"]))}]
    )
    notes = {f"note {n}.md": f"Text {n}" for n in range(150)}
    write_notes(vault := sandbox.home / "vault", notes)
    while True:
        with opened(sandbox) as machine:
            plan = machine.call("reorganize")["plan"]["id"]
        yield ["reorganize", "--apply", plan]
        assert {file.read_text() for file in vault.rglob("*.md")} == set(notes.values())
        with opened(sandbox) as machine, suppress(IdeamineError):  # It may not have begun.
            machine.call("undo_reorganization", id=plan)
        assert {str(f.relative_to(vault)): f.read_text() for f in vault.rglob("*.md")} == notes


def backup(sandbox, stack):
    write_ideas_json(sandbox.home / "ideas.json", 1_000)
    sandbox.run("backup", first := sandbox.root / "first.zip")
    for turn in range(10**6):
        (file := sandbox.root / "next.zip").unlink(missing_ok=True)
        said = yield ["restore", first] if turn % 2 else ["backup", file]
        if file.exists() or "Backed up" in said:
            with zipfile.ZipFile(file) as zipped:
                assert (zipped.testzip(), zipped.namelist()) == (None, ["archive.db"])
        with opened(sandbox) as machine:
            assert len(machine.ideas()) == 1_000 + turn
            machine.add(f"after round {turn}")


KINDS = {each.__name__: each for each in (capture, migration, importing, sync, reorganize, backup)}
