"""A note keeps its collections and its exclusion under a new name, and no other note gets them."""

import pytest

from tests.support.vaults import paths_in

POOL = "# Pool\nEvery worker opens twenty connections to Postgres, and it allows a hundred.\n"
TEMPLATE = "What went well today, what could have gone better, and what am I grateful for?\n"


@pytest.fixture
def collected(machine, write):
    """Puts Pool.md into a collection. Returns a function that lists that collection."""
    write({"Pool.md": POOL, "Templates/Day.md": TEMPLATE, "Monday.md": f"{TEMPLATE}Rain at noon."})
    machine.call("edit_collection", name="Ops", add=["Pool.md", "Monday.md"])

    def keys():
        machine.call("vault")
        with machine.app.archive.read() as db:
            return {key for (key,) in db.execute("SELECT key FROM collected")} - {"Monday.md"}

    return keys


@pytest.mark.parametrize(
    "text",
    [
        POOL + "Put pgbouncer in front of it, and give each of them five slots. " * 20,
        POOL.replace("Pool", "Slots").replace("twenty", "five"),
        "---\ntags: [db]\n---\r\nEvery worker opens twenty connections to Postgres.\r\n",
    ],
)
@pytest.mark.parametrize("seen", ["together", "deletion first", "new file first"])
def test_a_note_that_is_renamed_and_edited_is_followed(vault, write, collected, text, seen):
    steps = [(vault / "Pool.md").unlink, lambda: write({"db/Slots.md": text})]
    for step in reversed(steps) if seen == "new file first" else steps:
        step()
        if seen != "together":
            collected()
    assert collected() == {"db/Slots.md"}


def test_a_stranger_inherits_nothing(vault, write, collected):
    (vault / "Pool.md").unlink(), (vault / "Monday.md").unlink()
    write({"sport/Pool.md": "# Pool\nEvery morning it opens at six, and it allows no dogs."})
    write({"Tuesday.md": f"{TEMPLATE}Sun at last."})
    assert collected() == {"Pool.md"}


def test_a_new_note_under_the_old_name_inherits_nothing(vault, write, collected):
    write({"Slots.md": f"{POOL}Too many.", "Pool.md": "Swimming is at six on Mondays."})
    assert collected() == {"Slots.md"}


def test_a_note_that_is_read_ahead_of_a_large_backlog_is_followed(machine, vault, write, collected):
    write({"big/Slots.md": POOL}), (vault / "Pool.md").unlink()
    notes = machine.app.notes
    notes.catalog.index_backlog(notes.folder(), notes.catalog.scan(notes.folder()).newest(10_000))
    assert collected() == {"big/Slots.md"}


@pytest.mark.parametrize(
    ("excluded", "new"),
    [("Pay/Dana.md", "Pay/Dana Q3.md"), ("Pay", "Salaries/Dana.md"), ("Pay", "Salaries/Q3.md")],
)
def test_an_exclusion_follows_a_rename_with_an_edit(machine, vault, write, excluded, new):
    write({"Pay/Dana.md": "Dana earns ninety thousand a year.", "Open.md": "Dana likes tea."})
    machine.call("memory", exclude=excluded), machine.call("vault")
    (vault / "Pay/Dana.md").unlink(), (vault / "Pay").rmdir()
    write({new: "Dana earns ninety thousand a year. A raise is due.", "New.md": "Dana is away."})
    found = paths_in(machine.call("recall", query="Dana", caller={"source": "mcp"}))
    assert sorted(found) == ["New.md", "Open.md"]


def test_an_exclusion_outlasts_a_lookalike_and_a_folder_that_is_left_empty(machine, vault, write):
    def given_to_a_model():
        return paths_in(machine.call("recall", query="Dana", caller={"source": "mcp"}))

    pay = "Dana earns ninety thousand a year."
    write({"Pay/Dana.md": pay})
    machine.call("memory", exclude="Pay"), machine.call("vault")
    # One branch is checked out, and then the other again.
    (vault / "Pay/Dana.md").unlink(), (vault / "Pay").rmdir()
    write({"Drafts/Dana.md": f"{pay} Or so."})
    assert given_to_a_model() == []
    write({"Pay/Dana.md": pay})
    assert given_to_a_model() == []
    (vault / "Salaries").mkdir(), (vault / "Pay/Dana.md").rename(vault / "Salaries/Dana.md")
    assert given_to_a_model() == []
