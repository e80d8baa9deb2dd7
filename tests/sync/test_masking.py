"""Machines are upgraded one after the other, and their archives stay equal."""

import pytest

from ideamine.app import upkeep
from ideamine.store import meta
from tests.support.transcripts import holding

SECRET, MASKED = "DB_PASSWORD=swordfish", "DB_PASSWORD=[REDACTED:secret]"


def upgrade(machine):
    """Leaves the mark that the migration from release 1.0.0 leaves."""
    with machine.app.archive.write() as db:
        meta.write(db, "masking due", {})
    upkeep.catch_up(machine.app)


@pytest.mark.parametrize("first", ["hub", "laptop"])
def test_masking_reaches_every_machine_and_overrules_no_edit(network, first):
    laptop, desktop = network.joined("laptop"), network.joined("desktop")
    number = laptop.add("move the database")["id"]
    network.converge(laptop, desktop)
    desktop.call("update", id=number, text="move the database tonight")  # Not sent yet.
    laptop.call("update", id=number, note=SECRET, title=SECRET)
    network.sync(laptop)

    upgrade(network.hub if first == "hub" else laptop)
    idea = network.converge(laptop, desktop)[number]
    assert (idea["text"], idea["notes"][0]["text"]) == ("move the database tonight", MASKED)

    upgrade(desktop)
    newcomer = network.joined("newcomer")
    assert network.converge(laptop, desktop, newcomer)[number] == idea
    for machine in (network.hub, laptop, desktop, newcomer):
        upkeep.scrub(machine.app)
        assert holding(machine.home.folder, "swordfish") == []


def test_a_note_that_is_typed_after_the_upgrade_stays_on_every_machine(network):
    laptop = network.joined("laptop")
    number = laptop.add("move the database")["id"]
    laptop.call("update", id=number, note=SECRET)
    upgrade(laptop)
    laptop.call("update", id=number, note="ROUTER_PASSWORD=catfish")
    notes = network.converge(laptop)[number]["notes"]
    assert [note["text"] for note in notes] == [MASKED, "ROUTER_PASSWORD=catfish"]
