"""What a caller is told when others use the same file, or when it makes a mistake itself."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from ideamine.app import upkeep
from ideamine.base.errors import KeptForLater, StorageFailure
from ideamine.store import database


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.05)


def test_a_capture_does_not_wait_for_ever_behind_another_thread(impatient, machine):
    machine.add("before")
    with ThreadPoolExecutor() as pool, machine.app.archive.write():
        refusal = pool.submit(machine.add, "meanwhile").exception()
    assert (type(refusal), "locked" in str(refusal)) == (KeptForLater, True)
    assert machine.idea(2)["text"] == "meanwhile"


def test_a_purge_that_a_reader_holds_up_is_finished_later(impatient, machine):
    def is_in_the_files():
        return any(b"okapi" in path.read_bytes() for path in machine.home.state.glob("*.db*"))

    machine.add("the okapi plan")
    with closing(sqlite3.connect(machine.home.archive)) as reader:
        reader.executescript("BEGIN; SELECT * FROM ideas;")
        with pytest.raises(StorageFailure, match=r"not yet erased.*locked by another program"):
            machine.call("rm", ids=[1], purge=True)
    assert is_in_the_files()
    upkeep.daily_chores(machine.app)
    machine.close()
    assert not is_in_the_files()


def test_a_broken_constraint_is_not_blamed_on_the_disk_and_undoes_its_transaction(machine):
    def copy_the_idea():
        with machine.app.archive.write() as db:
            db.execute("UPDATE ideas SET text = 'changed'")
            db.execute("INSERT INTO ideas SELECT * FROM ideas")

    machine.add("kept")
    with pytest.raises(sqlite3.IntegrityError):
        copy_the_idea()
    assert machine.idea(1)["text"] == "kept"


@pytest.mark.posix
def test_a_connection_to_a_file_that_was_replaced_is_not_used_again(machine, tmp_path):
    machine.add("early"), machine.close()
    shutil.copy(machine.home.archive, tmp_path / "copy.db")
    machine.add("late"), machine.close()

    with machine.app.archive.connection() as outdated:
        (tmp_path / "copy.db").replace(machine.home.archive)
        assert len(machine.ideas()) == 1
    with pytest.raises(sqlite3.ProgrammingError, match="closed"):
        outdated.execute("SELECT 1")
