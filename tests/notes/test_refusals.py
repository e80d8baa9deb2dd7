"""What cannot be read or written is named, and costs no other note."""

import os
from contextlib import closing

import pytest

from ideamine.base.errors import Conflict, InvalidInput, NotFound
from ideamine.base.limits import NOTE_BYTES
from tests.support.machine import Machine
from tests.support.vaults import paths_in, write_notes


@pytest.mark.posix
def test_a_name_or_a_text_that_is_not_utf8_is_reported(machine, write, vault):
    write({"plain.md": "zebra", "wide.md": "zebra".encode("utf-16-le")})
    (vault / os.fsdecode(b"caf\xe9.md")).write_text("zebra")
    assert machine.call("vault")["problems"] == [
        "caf\ufffd.md has a name that is not UTF-8.",
        "wide.md is not UTF-8 text; save it as that.",
    ]
    assert paths_in(machine.call("recall", query="zebra")) == ["plain.md"]


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"text": "x " * (NOTE_BYTES // 2) + "x", "title": "Long"}, InvalidInput, "5 MiB"),
        ({"text": "x", "folder": "Plans/Why?"}, InvalidInput, r"'Why\?' cannot be a folder's name"),
        ({"text": "x", "folder": "Taken"}, Conflict, "Taken is a file"),
    ],
    ids=["too long", "unfit folder", "a file"],
)
def test_a_note_that_cannot_be_saved_leaves_nothing(machine, write, vault, arguments, error, cause):
    write({"Taken": "mine"})
    with pytest.raises(error, match=cause):
        machine.call("add_note", **arguments)
    assert [(path.name, path.read_text()) for path in vault.iterdir()] == [("Taken", "mine")]


def test_a_page_is_not_added_to_past_what_can_be_read_back(machine, write, vault):
    write({"Journal/1.md": (page := b"x" * (NOTE_BYTES - 3))})
    with pytest.raises(InvalidInput, match="would pass 5 MiB"):
        machine.app.notes.folder().append("Journal/1.md", "more")
    assert (vault / "Journal/1.md").read_bytes() == page


def test_a_passport_overwrites_no_note_and_adds_its_own_once(sandbox, machine, tmp_path):
    with closing(Machine(tmp_path / "other")) as other:
        write_notes(other.home.folder / "vault", {"Work/Plan.md": "Theirs."})
        other.call("passport", path=str(file := tmp_path / "passport.json"))
    vault = write_notes(sandbox.home / "vault", {"Work/Plan.md": "Mine."})
    for _ in range(2):
        machine.call("import", source="passport", path=str(file))
    notes = {path.name: path.read_text() for path in (vault / "Work").iterdir()}
    assert notes == {"Plan.md": "Mine.", "Plan 2.md": "Theirs."}


def test_no_vault_is_made_where_a_drive_is_missing(machine, vault):
    vault.rmdir()
    with pytest.raises(NotFound, match="Plug its drive in"):
        machine.app.notes.folder().restore("Work/Plan.md", b"Text", None)
    assert not vault.exists()


def test_notes_that_were_being_read_as_the_vault_was_switched_stay_out(sandbox, machine, write):
    write({"old.md": "zebra"})
    notes = machine.app.notes
    backlog = notes.catalog.scan(former := notes.folder())
    machine.call("vault", path=str(write_notes(sandbox.user / "Other", {"new.md": "zebra"})))
    notes.catalog.index_backlog(former, backlog)
    with machine.app.recall_index.read() as db:
        assert [path for (path,) in db.execute("SELECT path FROM note_files")] == ["new.md"]


def test_a_link_that_is_no_address_stays_text(machine, write):
    write({"a.md": "[broken](//[x) and [[b]]", "b.md": "B."})
    assert [step["path"] for step in machine.call("explain", note="a")["connections"]] == ["b.md"]


@pytest.mark.parametrize(
    ("name", "day"),
    [
        ("25.12.2023", "2023-12-25"),
        ("12-25-2023", "2023-12-25"),
        ("03.03.2023", "2023-03-03"),
        ("01.02.2023", "2017-07-14"),
        ("31.02.2023", "2017-07-14"),
    ],
)
def test_a_date_that_is_two_days_or_none_is_passed_over(machine, write, vault, name, day):
    write({f"Call {name}.md": ""})
    os.utime(vault / f"Call {name}.md", (0, 1_500_000_000))
    assert machine.call("list_notes")["notes"][0]["day"] == day


def test_a_note_among_the_designs_is_not_taken_for_one(machine, write):
    write({"ideamine/Designs/Thoughts.md": "No picture."})
    assert machine.call("designs")["designs"] == []
    with pytest.raises(NotFound, match="is no design"):
        machine.call("design_preview", note="ideamine/Designs/Thoughts.md")
