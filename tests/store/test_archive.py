"""A damaged, foreign or newer archive is refused and left alone; migrations are all or nothing."""

import sqlite3
from contextlib import closing

import pytest

from ideamine.app import upkeep
from ideamine.base.errors import KeptForLater, StorageFailure
from ideamine.store import backups, database, migrations
from ideamine.store.archive import Archive


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def overwrite_a_page(path):
    with open(path, "r+b") as file:
        file.seek(5 * 4096)
        file.write(b"\xff" * 4096)


def make_foreign(path):
    path.unlink()
    run_sql(path, "CREATE TABLE recipes (name)")


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda path: path.write_bytes(b"junk" * 999), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:20_000]), "is damaged"),
        (overwrite_a_page, "is damaged"),
        (lambda path: run_sql(path, "PRAGMA user_version = 99"), "newer ideamine"),
        (make_foreign, "not an ideamine archive"),
    ],
    ids=["junk", "cut off", "one page", "newer", "foreign"],
)
def test_an_unusable_archive_is_untouched_and_captures_wait_for_it(machine, harm, cause):
    machine.add("before")
    machine.copy()
    machine.close()
    harm(machine.home.archive)
    harmed = machine.home.archive.read_bytes()

    with pytest.raises(KeptForLater, match=cause):
        machine.add("meanwhile #kept")
    with pytest.raises(StorageFailure, match=cause):
        machine.ideas()
    assert cause in machine.call("status")["problems"][0]
    assert cause in machine.call("doctor")["message"]
    assert machine.home.archive.read_bytes() == harmed

    for file in machine.home.state.glob("archive.db*"):
        file.unlink()
    machine.call("restore", new=True)
    assert {n: i["text"] for n, i in machine.ideas().items()} == {1: "before", 2: "meanwhile #kept"}
    assert list(machine.home.spool.iterdir()) == []


def test_the_remedy_of_doctor_brings_back_everything(machine):
    machine.add("in the backup")
    upkeep.daily_chores(machine.app)
    machine.add("only in ideas.json")
    machine.copy()
    machine.close()
    overwrite_a_page(machine.home.archive)
    (backup,) = backups.daily(machine.home)
    (torn := backup.with_name("archive-2026-10-02.db")).write_bytes(backup.read_bytes()[:9_000])
    assert f"`ideamine restore` goes back to {backup}" in machine.call("doctor")["message"]
    damaged = machine.home.archive.read_bytes()

    assert machine.call("restore")["path"] == str(backup) != str(torn)

    assert [file.read_bytes() for file in machine.home.backups.glob("damaged-*.db")] == [damaged]
    assert len(machine.call("find", query="in")["ideas"]) == 2
    assert machine.call("doctor")["problems"] == 0


def test_under_anothers_write_lock_reads_go_on_and_a_capture_is_kept(machine, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.05)
    machine.add("before")
    with closing(sqlite3.connect(machine.home.archive)) as intruder:
        intruder.execute("BEGIN IMMEDIATE")
        assert len(machine.ideas()) == len(machine.call("find", query="before")["ideas"]) == 1
        with pytest.raises(KeptForLater, match="locked"):
            machine.add("meanwhile")
    assert machine.idea(2)["text"] == "meanwhile"


def test_daily_backups_rotate(machine):
    machine.add("one")
    for _ in range(10):
        machine.wait(days=1)
        upkeep.daily_chores(machine.app)
    kept = backups.daily(machine.home)
    assert [path.stem for path in kept] == [f"archive-2026-10-{day:02}" for day in range(5, 12)]
    with closing(sqlite3.connect(kept[-1])) as db:
        assert db.execute("SELECT text FROM ideas").fetchall() == [("one",)]


class TestMigrations:
    def upgrade(self, machine, tmp_path, script):
        machine.add("from the older version")
        machine.close()
        (step := tmp_path / "900_next.sql").write_text(script)
        return closing(Archive(machine.home, [*migrations.steps(), step]))

    def test_a_step_runs_after_a_backup_and_older_code_then_refuses(self, machine, tmp_path):
        script = "ALTER TABLE ideas ADD COLUMN colour TEXT DEFAULT 'red';"
        with self.upgrade(machine, tmp_path, script) as archive, archive.read() as db:
            assert db.execute("SELECT colour FROM ideas").fetchone()[0] == "red"
        with pytest.raises(StorageFailure, match="newer"):
            machine.ideas()
        (backup,) = machine.home.backups.glob("before-900_next-*.db")
        backup.replace(machine.home.archive)
        assert machine.idea(1)["text"] == "from the older version"

    def test_a_step_that_orphans_rows_changes_nothing(self, machine, tmp_path):
        script = """PRAGMA defer_foreign_keys = ON; UPDATE ideas SET text = 'changed';
            CREATE TABLE links (idea REFERENCES ideas (uid)); INSERT INTO links VALUES ('none');"""
        with (
            self.upgrade(machine, tmp_path, script) as archive,
            pytest.raises(StorageFailure, match="breaks a foreign key"),
        ):
            archive.check()
        assert machine.idea(1)["text"] == "from the older version"

    def test_a_failing_step_changes_nothing(self, machine, tmp_path):
        script = "DELETE FROM ideas; DROP TABLE missing;"
        with self.upgrade(machine, tmp_path, script) as archive, pytest.raises(StorageFailure):
            archive.check()
        assert machine.idea(1)["text"] == "from the older version"


def test_saved_means_that_the_disk_has_it(machine):
    """No kill can show this, as the system's cache outlives the process."""
    with machine.app.archive.write() as db:
        assert db.execute("PRAGMA synchronous").fetchone()[0] == 2


def journal_of_a_new_database(folder):
    """What SQLite keeps beside a new file until its first page is safely written."""
    with closing(sqlite3.connect(folder / "new.db", isolation_level=None)) as db:
        db.executescript("PRAGMA synchronous = OFF; BEGIN; PRAGMA user_version = 0")
        return (folder / "new.db-journal").read_bytes()


def test_a_kill_while_the_archive_is_created_does_not_shut_it_for_good(machine, tmp_path):
    machine.home.create()
    run_sql(machine.home.archive, "PRAGMA journal_mode = WAL")
    (machine.home.state / "archive.db-journal").write_bytes(journal_of_a_new_database(tmp_path))

    machine.add("the first")

    assert machine.idea(1)["text"] == "the first"


def test_a_journal_left_by_a_kill_does_not_empty_a_restored_archive(machine, tmp_path):
    machine.add("in the backup")
    upkeep.daily_chores(machine.app)
    machine.close()
    machine.home.archive.unlink()
    (machine.home.state / "archive.db-journal").write_bytes(journal_of_a_new_database(tmp_path))

    machine.call("restore")

    assert machine.idea(1)["text"] == "in the backup"
