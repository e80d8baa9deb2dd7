"""Secrets that release 1.0.0 stored are masked. They are planted in the home that it recorded."""

import hashlib
import json
import os
import shutil
import sqlite3
import zipfile
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

from ideamine.app import upkeep
from ideamine.app.memory import project_notes
from ideamine.app.upgrade import secrets
from ideamine.memory import entries
from ideamine.store import masking
from tests.support.transcripts import holding

RELEASE = Path(__file__).with_name("1.0.0")
PASSWORD = "swordfish"
SECRET, MASKED = f"DB_PASSWORD={PASSWORD}", "DB_PASSWORD=[REDACTED:secret]"
TYPED = "ROUTER_PASSWORD=catfish"
IN_CHAT_TEXT = {
    "memories": "summary",
    "turns": "text",
    "episodes": "text",
    "entries": "text",
    "facts": "text",
    "reminders": "text",
    "contexts": "asked",
    "prompts": "prompt",
    "happenings": "text",
    "jobs": "message",
    "loose_ends": "text",
}

pytestmark = pytest.mark.posix


def plant(home):
    """As if a model had written the secret everywhere, and the user had typed one of their own."""
    shutil.copytree(RELEASE / "home", home, dirs_exist_ok=True)
    with closing(sqlite3.connect(home / "archive.db")) as db, db:
        db.execute("PRAGMA secure_delete = OFF")
        for table, column in IN_CHAT_TEXT.items():
            db.execute(f"UPDATE {table} SET {column} = {column} || ' {SECRET}'")
        in_history = {"Brief for ": f"{SECRET} Brief for "}
        for source, secret in (("mcp", SECRET), ("cli", TYPED)):
            query = (
                "SELECT text FROM ideas WHERE source = ? AND removed IS NULL ORDER BY number DESC"
            )
            (text,) = db.execute(query, (source,)).fetchone()
            in_history[text] = f"{secret} {text}"
        (note,) = db.execute("SELECT text FROM notes ORDER BY at DESC").fetchone()
        in_history[note] = f"{SECRET} {note}"
        columns = [("ideas", name) for name in ("title", "text", "triage")]
        for old, new in in_history.items():
            for table, column in [*columns, ("notes", "text"), ("changes", "fields")]:
                db.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (old, new))
        plant_in_notes(db, home / "vault")
    (home / "ideas.json").unlink()  # It is written anew, with the secrets.
    (home / "ideamine.log").write_text(f"ValueError: {SECRET}\n")


def plant_in_notes(db, vault):
    (note,) = vault.glob("ideamine/Projects/*.md")
    lines = note.read_text().split("\n")
    for entry_id, text in db.execute("SELECT id, text FROM entries"):
        was = text.removesuffix(f" {SECRET}")
        lines = [each.replace(was, text) if entry_id in each else each for each in lines]
    note.write_text("\n".join(lines) + f"\n## Mine\n\n{TYPED}\n")
    db.execute("UPDATE project_notes SET path = ?", (str(note),))

    folder, written = db.execute("SELECT folder, written FROM runs").fetchone()
    plan = vault / folder / "Plan.md"
    plan.write_text(f"{plan.read_text()}{SECRET}\n")
    written = json.loads(written) | {"Plan": hashlib.sha256(plan.read_bytes()).hexdigest()[:16]}
    db.execute("UPDATE runs SET written = ?", (json.dumps(written),))
    (vault / folder).rename(vault / f"{folder} {SECRET}")
    db.execute("UPDATE runs SET folder = ?", (f"{folder} {SECRET}",))
    db.execute("UPDATE runs SET brief = json_set(brief, '$.idea', ?)", (f"Move {SECRET} away",))


def left_in(home):
    """The files that hold the secret, but for the backup from before the upgrade."""
    found = [name for name in holding(home, PASSWORD) if "before-" not in name]
    return sorted([*found, *(path.name for path in home.rglob(f"*{PASSWORD}*"))])


def assert_masked(ideas):
    everything = json.dumps(ideas)
    assert PASSWORD not in everything
    assert any(idea["text"].startswith(MASKED) for idea in ideas.values())
    assert any(idea["text"].startswith(TYPED) for idea in ideas.values())
    assert f"{MASKED} Brief for " in everything


def test_one_command_masks_every_file_and_leaves_what_the_user_typed(sandbox):
    plant(sandbox.home)
    assert_masked(sandbox.ideas())
    assert left_in(sandbox.home) == []
    note = next(sandbox.home.glob("vault/ideamine/Projects/*.md")).read_text()
    assert MASKED in note
    assert TYPED in note


def test_of_the_vault_only_what_claude_wrote_and_nobody_edited_is_masked(sandbox):
    plant(sandbox.home)
    vault, at = sandbox.home / "vault", "2026-10-01T09:30:00.000Z"
    texts = {"Inbox/Claude's.md": SECRET, "Inbox/Edited.md": TYPED, "Inbox/Mine.md": TYPED}
    texts["Journal/2026-10-01.md"] = f"## 09:10\n\n{TYPED}\n\n## 09:30 Deploy\n\n{SECRET}\n"
    for path, text in texts.items():
        (vault / path).write_text(text)
        seconds = datetime.fromisoformat(at).timestamp() + 60 * ("Edited" in path)
        os.utime(vault / path, (seconds, seconds))
    with closing(sqlite3.connect(sandbox.home / "archive.db")) as db, db:
        for path in texts.keys() - {"Inbox/Mine.md"}:
            call = (at, "journal" if "Journal" in path else "add_note", json.dumps([path]))
            db.execute("INSERT INTO happenings (at, kind, text, keys) VALUES (?, ?, '', ?)", call)

    sandbox.run("ls")
    for path, text in texts.items():
        assert (vault / path).read_text() == text.replace(SECRET, MASKED)


def test_it_goes_on_after_an_interruption_at_any_batch(sandbox, machine, monkeypatch):
    plant(sandbox.home)
    with monkeypatch.context() as patched:
        # First the files and the indexes get the secrets, as they had with release 1.0.0.
        patched.setattr(secrets, "continue_masking", lambda app: None)
        machine.copy(), machine.add("for the .bak"), machine.copy()
        machine.call("search", query="anything")
    assert {"ideas.json", "ideas.json.bak", "index.db"} <= {
        name.removesuffix("-wal") for name in left_in(sandbox.home)
    }

    correct, killed_in = masking.correct, set()

    def killed_once_in_each_table(db, table, correction):
        correct(db, table, correction)
        if table not in killed_in:
            killed_in.add(table)
            raise KeyboardInterrupt

    monkeypatch.setattr(masking, "correct", killed_once_in_each_table)
    for _ in masking.TABLES:
        try:
            upkeep.catch_up(machine.app)
        except KeyboardInterrupt:
            continue
    assert len(killed_in) > 5
    upkeep.before_exit(machine.app)
    assert_masked(machine.ideas())
    assert left_in(sandbox.home) == []


def test_a_restored_backup_is_masked(sandbox):
    plant(old := sandbox.root / "old")
    backup = sandbox.root / "backup.zip"
    with zipfile.ZipFile(RELEASE / "backup.zip") as recorded, zipfile.ZipFile(backup, "w") as new:
        for name in recorded.namelist():
            is_planted = name.endswith("archive.db")
            new.writestr(
                name, (old / "archive.db").read_bytes() if is_planted else recorded.read(name)
            )
    sandbox.run("restore", backup)
    assert_masked(sandbox.ideas())
    assert left_in(sandbox.home) == []


def test_an_imported_passport_is_masked_and_ideas_of_this_archive_stay(sandbox):
    passport = json.loads((RELEASE / "passport.json").read_bytes())
    for idea in passport["ideas"]:
        idea["notes"] = [{"at": idea["created"], "text": SECRET}]
    passport["runs"][0]["brief"]["idea"] = SECRET
    passport["memories"][0]["summary"] = SECRET
    (file := sandbox.root / "passport.json").write_text(json.dumps(passport))
    sandbox.run("add", "mine"), sandbox.run("note", "1", TYPED)

    sandbox.run("import", "passport", file)
    notes = [note["text"] for idea in sandbox.ideas().values() for note in idea["notes"]]
    assert set(notes) == {MASKED, TYPED}
    assert left_in(sandbox.home) == []


def test_a_plans_folder_loses_a_secret_that_only_its_title_shows(sandbox):
    plant(sandbox.home)
    with closing(sqlite3.connect(sandbox.home / "archive.db")) as db, db:
        (old,) = db.execute("SELECT folder FROM runs").fetchone()
        new = f"ideamine/Council/2026-10-01 Use postgres me {PASSWORD}@db"
        (sandbox.home / "vault" / old).rename(sandbox.home / "vault" / new)
        title = f"Use postgres://me:{PASSWORD}@db"
        db.execute(
            "UPDATE runs SET folder = ?, brief = json_set(brief, '$.title', ?)", (new, title)
        )
    sandbox.run("ls")
    assert left_in(sandbox.home) == []
    assert len(list(sandbox.home.glob("vault/ideamine/Council/* Use postgres me */Plan.md"))) == 1


@pytest.mark.parametrize("name", [f"{SECRET} is what the box uses", f"Use mysql -p{PASSWORD}"])
def test_a_note_that_claude_began_with_a_secret_loses_it_from_its_name_too(sandbox, name):
    plant(sandbox.home)
    note, at = sandbox.home / f"vault/Inbox/{name}.md", "2026-10-01T09:30:00.000Z"
    note.write_text(f"{name}\nand the zebra agrees")
    os.utime(note, (datetime.fromisoformat(at).timestamp(),) * 2)
    with closing(sqlite3.connect(sandbox.home / "archive.db")) as db, db:
        call = (at, json.dumps([f"Inbox/{name}.md"]))
        db.execute(
            "INSERT INTO happenings (at, kind, text, keys) VALUES (?, 'add_note', '', ?)", call
        )

    assert "the zebra agrees" in sandbox.run("recall", "zebra").stdout
    assert left_in(sandbox.home) == []


@pytest.mark.parametrize("more", ["", " ![x](https://example.com/x.png)"])
def test_a_project_note_that_is_read_before_the_masking_is_masked_too(sandbox, machine, more):
    plant(sandbox.home)
    (file,) = sandbox.home.glob("vault/ideamine/Projects/*.md")
    file.write_text(file.read_text().replace(SECRET, SECRET + more))
    with closing(sqlite3.connect(sandbox.home / "archive.db")) as db, db:
        db.execute("UPDATE entries SET text = text || ?, source = 'claude'", (more,))
    with machine.app.archive.read() as db:
        projects = list(entries.project_sizes(db))
    for project in projects:  # As a running app may, between two batches.
        assert project_notes.reconcile(machine.app, project) is None
    sandbox.run("ls")
    note = file.read_text()
    assert (MASKED in note, PASSWORD in note, "![x]" in note) == (True, False, False)


def test_an_old_passport_puts_no_unmasked_copy_beside_a_plan_or_a_project_note(sandbox):
    plant(sandbox.home)
    passport, vault = json.loads((RELEASE / "passport.json").read_bytes()), sandbox.home / "vault"
    with closing(sqlite3.connect(sandbox.home / "archive.db")) as db:
        folder, written = db.execute("SELECT folder, written FROM runs").fetchone()
    passport["runs"][0] |= {"folder": folder, "written": json.loads(written)}
    passport["files"] = [
        {"path": path.relative_to(vault).as_posix(), "text": path.read_text()}
        for path in vault.glob("ideamine/**/*.md")
    ]
    (file := sandbox.root / "passport.json").write_text(json.dumps(passport))

    sandbox.run("import", "passport", file)
    assert left_in(sandbox.home) == []
    assert len(list(vault.rglob("Plan*.md"))) == 1
