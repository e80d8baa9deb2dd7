"""The archive of a home that gets a state folder, or turns out to be synced."""

from contextlib import closing

import pytest
from filelock import FileLock

from ideamine.base.errors import StorageFailure
from ideamine.base.home import Home
from ideamine.store.relocation import move_archive
from tests.support.machine import Machine


@pytest.fixture
def moved(machine, tmp_path):
    """The same home with its state elsewhere. Its first use moves the archive."""
    machine.add("one"), machine.copy(), machine.close()
    with closing(Machine(machine.home.folder, state=tmp_path / "state")) as moved:
        yield moved


def test_it_stays_while_the_app_runs_on_it(machine, moved):
    with FileLock(machine.home.owner_lock), pytest.raises(StorageFailure, match="Quit it"):
        moved.ideas()
    assert (machine.home.archive.exists(), moved.home.archive.exists()) == (True, False)
    assert "Undid" in moved.call("undo")["message"]


def test_one_that_syncing_has_broken_stays_and_the_ideas_come_from_the_copy(machine, moved):
    machine.home.archive.write_bytes(broken := b"junk" * 999)
    assert moved.idea(1)["text"] == "one"
    assert machine.home.archive.read_bytes() == broken


@pytest.mark.parametrize(("shared_by", "is_the_same_device"), [(None, True), ("Dropbox", False)])
def test_one_that_another_machine_may_also_take_becomes_another_device(
    machine, moved, shared_by, is_the_same_device
):
    device = machine.app.archive.device
    machine.close()
    move_archive(machine.home, Home(moved.home.folder, moved.home.state, shared_by))
    assert (moved.app.archive.device == device) is is_the_same_device
