"""Kinds of work that `kills.py` interrupts, each with what has to hold afterwards.

What a command has confirmed must be there. Anything else is there in whole or not at all.
"""

import json
import shutil
import sqlite3
import subprocess
import zipfile
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path

from ideamine.base.errors import IdeamineError
from ideamine.base.home import Home
from ideamine.base.ownership import owner_is_alive
from ideamine.store import migrations
from ideamine.store.archive import Archive
from ideamine.sync.devices import Devices
from tests.hardship.rounds import Command, Prompt
from tests.support.archives import write_ideas_json
from tests.support.judge import sent_data, shaped, use_api
from tests.support.machine import Machine
from tests.support.mock_model import MockModel
from tests.support.pictures import image, saved
from tests.support.sandbox import IDEAMINE
from tests.support.transcripts import write_transcript
from tests.support.vaults import write_notes

# Rounds in one account. Few, where the first use of a home is among what is tried.
_SHORT, _LONG = 4, 25


@contextmanager
def opened(sandbox):
    """The archive, once it and the copies that a recovery would need have proved to be sound."""
    for copy in filter(Path.exists, (sandbox.home / f"ideas.json{end}" for end in ("", ".bak"))):
        assert "ideas" in json.loads(copy.read_bytes())
    for file in sandbox.home.glob("backups/*.db"):
        with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as db:
            assert db.execute("PRAGMA quick_check").fetchall() == [("ok",)]
            assert db.execute("SELECT count(*) FROM ideas").fetchone()
    with closing(Machine(sandbox.home, sandbox.project)) as machine:
        machine.app.archive.check()
        yield machine


def texts(machine):
    return [idea["text"] for idea in machine.ideas().values()]


def added(held, earlier, new, *, is_confirmed):
    """Checks that `held` has gained all that is `new`, or none of it and no promise. Gives it."""
    assert sorted(held) == sorted([*earlier, *new]) or (
        not is_confirmed and sorted(held) == sorted(earlier)
    ), f"These differ: {set(held) ^ {*earlier, *new}!s:.300}"
    return list(held)


def _check_derived(machine, held):
    """The index and ideas.json have mended themselves."""
    assert sorted(idea["text"] for idea in machine.copy()["ideas"]) == sorted(held)
    for text in held[:1] + held[-1:]:
        assert text in [idea["text"] for idea in machine.call("find", query=text)["ideas"]]


def _word(*numbers):
    return "w" + "x".join(map(str, numbers))


def capture(sandbox, stack):
    held = []
    for turn in range(_SHORT):
        bullets = [f"idea {_word(turn, n)}" for n in range(40)]
        said = yield Command("add", "\n".join(f"- {each}" for each in bullets), sort=turn == 0)
        with opened(sandbox) as machine:
            held = added(texts(machine), held, bullets, is_confirmed="Saved" in said)
            _check_derived(machine, held)


def served(sandbox, stack):
    """With the app running, an idea is in the archive's log and not yet in its file."""
    held = []
    for turn in range(_LONG):
        if not owner_is_alive(Home(sandbox.home, sandbox.home)):
            with (sandbox.root / "served.txt").open("wb") as output:
                server = sandbox.await_owner(sandbox.launch("serve", stdout=output))
            server.call("add", text=f"idea {_word(turn, 0)}")
            held.append(f"idea {_word(turn, 0)}")
        said = yield Command("add", text := f"idea {_word(turn, 1)}")
        with opened(sandbox) as machine:
            held = added(texts(machine), held, [text], is_confirmed="Saved" in said)
            _check_derived(machine, held)


def hook(sandbox, stack):
    """`/idea` with no app running. Every other time, only the spool can take it."""
    sandbox.run("install")
    shutil.rmtree(sandbox.home, ignore_errors=True)
    held = []
    for turn in range(_SHORT):
        text = f"idea {_word(turn)}"
        with _without_fallback(sandbox) if turn % 2 == 0 else nullcontext():
            said = yield Prompt(f"/idea {text}", sort=turn % 2)
        with opened(sandbox) as machine:
            held = added(texts(machine), held, [text], is_confirmed=bool(said))
        assert not any(sandbox.home.glob("refused/*"))


@contextmanager
def _without_fallback(sandbox):
    """Python cannot start with this. The hook can, since it ignores the environment."""
    sandbox.env["PYTHONHOME"] = str(sandbox.root / "nowhere")
    try:
        yield
    finally:
        del sandbox.env["PYTHONHOME"]


def pictures(sandbox, stack):
    """Pasted into a prompt, or attached by a command."""
    sandbox.run("install")
    held, contents = [], {}
    for turn in range(_SHORT):
        text = f"idea {_word(turn)}"
        contents[text] = [image(size=(900 + turn, 900 + n), compress_level=1) for n in range(3)]
        files = [saved(sandbox.root, f"{n}.png", data) for n, data in enumerate(contents[text])]
        if turn % 2:
            said = yield Command("add", text, *(f"--attach={file}" for file in files))
        else:
            said = yield Prompt(
                f"/idea [Image #1] [Image #2] [Image #3] {text}", files, sort="paste"
            )
        with opened(sandbox) as machine:
            held = added(texts(machine), held, [text], is_confirmed="Saved" in said)
            for idea in machine.ideas().values():
                kept = [machine.app.pictures.read(each["id"])[0] for each in idea["attachments"]]
                assert kept == contents[idea["text"]]


def notes(sandbox, stack):
    """A new note in a new folder, and an entry at the end of the journal."""
    held = []
    for turn in range(_SHORT):
        text = " ".join(_word(turn, n) for n in range(2_000))
        adding = ["notes", "add", text, "--folder", f"Topics/{turn}", "--title", "Long"]
        said = yield Command("journal", text, sort="journal") if turn % 2 else Command(*adding)
        files = [file.read_text() for file in sandbox.home.glob("vault/**/*.md")]
        assert all(files)
        assert "\0" not in "".join(files)
        lines = [line for file in files for line in file.splitlines() if line.startswith("w")]
        held = added(lines, held, [text], is_confirmed="Saved" in said)
        with opened(sandbox) as machine:
            for line in held:
                assert machine.call("recall", query=line.split()[0])["notes"]


def memories(sandbox, stack):
    """A decision, which also goes into the project's note, a saved context and a reminder."""
    held = []
    for turn in range(2 * _SHORT):
        text = f"Prices come from {_word(turn)}"
        commands = (["remember", text], ["save", text], ["remind", f"tomorrow {text}"])
        said = yield Command(*commands[turn % 3], sort=(turn % 3, turn == 0))
        assert turn % 3 != 2 or not said or Home(*[sandbox.home] * 2).reminders_marker.exists()
        with opened(sandbox) as machine:
            found = [entry["text"] for entry in machine.call("focus")["entries"]]
            found += [memory["summary"] for memory in machine.call("list_memories")["memories"]]
            found += [reminder["text"] for reminder in machine.call("reminders")["reminders"]]
            held = added(found, held, [text], is_confirmed=bool(said))


def settings(sandbox, stack):
    budget = Home(sandbox.home, sandbox.home).settings.get("build_budget")
    for turn in range(_SHORT):
        said = yield Command("config", "build_budget", new := str(20 + turn))
        with opened(sandbox) as machine:
            earlier, budget = budget, machine.app.settings.get("build_budget")
            assert budget == new or (budget == earlier and not said)


def tokens(sandbox, stack):
    """A device's token keeps working, and a revoked one does not come back."""
    devices, now = Devices(Home(sandbox.home, sandbox.home)), "2026-10-01T09:00:00.000Z"
    token = (yield Command("token", "new", "laptop", sort="new")).strip()
    assert not token or devices.name_of(token, now) == "laptop"
    token = devices.add("phone", now)
    said = yield Command("token", "revoke", "phone", sort="revoke")
    assert devices.name_of(token, now) in ((None,) if said else (None, "phone"))
    earlier = sandbox.run("token").stdout
    said = yield Command("token", "--renew")
    assert (token := sandbox.run("token").stdout).strip()
    assert not said or said == token != earlier


def backlog_import(sandbox, stack):
    """A cut-off import is whole once it is run again, and adds nothing twice."""
    held = []
    for turn in range(_SHORT):
        items = [f"item {_word(turn, n)}" for n in range(150)]
        file = sandbox.root / f"backlog-{turn}.{('md', 'csv')[turn % 2]}"
        lines = ["title", *items] if turn % 2 else [f"- [ ] {item}" for item in items]
        file.write_text("\n".join(lines))
        said = yield Command("import", "ideas", file, sort=turn == 0)
        with opened(sandbox) as machine:
            assert set(held) <= set(texts(machine)) <= {*held, *items}
        if "150 added" not in said:
            sandbox.run("import", "ideas", file)
        with opened(sandbox) as machine:
            held = added(texts(machine), held, items, is_confirmed=True)
            _check_derived(machine, held)


def migration(sandbox, stack):
    write_ideas_json(sandbox.home / "ideas.json", 300)
    with opened(sandbox) as machine:
        expected = texts(machine)
    whole = (sandbox.home / "archive.db").replace(sandbox.root / "whole.db")
    for _ in range(_LONG):
        for file in sandbox.home.iterdir():
            shutil.rmtree(file) if file.is_dir() else file.unlink()
        _as_first_released(whole, Home(sandbox.home, sandbox.home))
        yield Command("next")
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


def chat_import(sandbox, stack):
    turns = [f"Turn {n} of a long talk about the shipping rates" for n in range(120)]
    for turn in range(_SHORT):
        files = [write_transcript(sandbox, f"chat-{turn}-{n}", *turns) for n in range(3)]
        said = yield Command("import", "claude-code", sort=turn == 0)
        with opened(sandbox) as machine:
            if "Imported" not in said:
                machine.call("import", source="claude-code")
            for file in files:
                file.unlink()
            with machine.app.archive.read() as db:
                query = "SELECT count(fingerprint) FROM turns JOIN memories ON id = memory"
                assert db.execute(query).fetchone()[0] == (turn + 1) * len(files) * len(turns)
            assert machine.call("recall", query="shipping rates")["episodes"]


def sync(sandbox, stack):
    other = sandbox.other_account("hub")  # It is no fork, since all of those are killed.
    hub = other.await_owner(other.start([IDEAMINE, "serve"], stdout=subprocess.DEVNULL))
    sandbox.run("sync", hub.url, "--token", hub.call("tokens", new="laptop")["token"])
    for turn in range(_LONG):
        hub.call("add", text="\n".join(f"- there {turn}.{n}" for n in range(10)))
        with opened(sandbox) as machine:
            machine.source = "hook"  # Which does not wait for the hub.
            machine.add("\n".join(f"- here {turn}.{n}" for n in range(10)))
        yield Command("sync", "now")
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
    for _ in range(_LONG):
        with opened(sandbox) as machine:
            plan = machine.call("reorganize")["plan"]["id"]
        said = yield Command("reorganize", "--apply", plan)
        assert sorted(file.read_text() for file in vault.rglob("*.md")) == sorted(notes.values())
        assert "Moved" not in said or not any(vault.glob("*.md"))
        with opened(sandbox) as machine, suppress(IdeamineError):  # It may not have begun.
            machine.call("undo_reorganization", id=plan)
        assert {str(f.relative_to(vault)): f.read_text() for f in vault.rglob("*.md")} == notes


def backup(sandbox, stack):
    write_ideas_json(sandbox.home / "ideas.json", 1_000)
    sandbox.run("backup", first := sandbox.root / "first.zip")
    for turn in range(_LONG):
        (file := sandbox.user / "next.zip").unlink(missing_ok=True)
        said = (
            yield Command("restore", first, sort="restore") if turn % 2 else Command("backup", file)
        )
        if file.exists() or "Backed up" in said:
            with zipfile.ZipFile(file) as zipped:
                assert (zipped.testzip(), zipped.namelist()) == (None, ["archive.db"])
        with opened(sandbox) as machine:
            assert len(machine.ideas()) == 1_000 + turn
            machine.add(f"after round {turn}")


KINDS = (
    *(capture, served, hook, pictures, notes, memories, settings, tokens),
    *(backlog_import, chat_import, migration, sync, reorganize, backup),
)
