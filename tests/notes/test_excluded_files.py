"""What Obsidian's setting "Excluded files" hides is left out."""

import json

import pytest

from tests.support.vaults import paths_in

PATHS = ["Archive/a.md", "Archives.md", "Work/Archive/b.md", "Work/c.draft.md", "Café/d.md"]


def filters(*written):
    return {".obsidian/app.json": json.dumps({"userIgnoreFilters": written})}


def listed(machine):
    return set(paths_in(machine.call("list_notes")))


@pytest.mark.parametrize(
    ("written", "hidden"),
    [
        ("Archive/", ["Archive/a.md"]),
        (" archive/ ", ["Archive/a.md"]),
        ("Archive", ["Archive/a.md", "Archives.md"]),
        ("Work/c.draft.md", ["Work/c.draft.md"]),
        ("Cafe\u0301/", ["Café/d.md"]),
        ("/archive\\//", ["Archive/a.md", "Work/Archive/b.md"]),
        ("/\\.DRAFT\\.md$/", ["Work/c.draft.md"]),
        ("/^(?<top>Work)\\/(?!Archive)/", ["Work/c.draft.md"]),
        ("*.draft.md", []),
        ("/(/", []),
        ("/", []),
        ("", []),
        (None, []),
    ],
)
def test_each_form_of_a_filter(machine, write, written, hidden):
    write(dict.fromkeys(PATHS, "Zebras.") | filters(written))
    assert set(PATHS) - listed(machine) == set(hidden)


def test_a_running_app_follows_the_filters_at_once(sandbox, write):
    write({"Archive/Old.md": "Deploy zebras by hand.", "New.md": "Deploy zebras by merging."})
    sandbox.run("index")
    server = sandbox.serve()

    def found():
        return sorted(paths_in(server.call("recall", query="deploy zebras")))

    assert found() == ["Archive/Old.md", "New.md"]
    write(filters("Archive/"))
    assert found() == ["New.md"]
    assert "leave out 1 note" in server.call("vault")["message"]
    assert "by hand" in server.call("read_note", note="Archive/Old.md")["text"]
    assert (
        "no search finds it" in server.call("add_note", text="zebras", folder="Archive")["message"]
    )
    assert found() == ["New.md"]
    write(filters())
    assert "Archive/Old.md" in found()


def test_settings_that_cannot_be_read_bring_nothing_back(machine, write):
    write({"Archive/a.md": "x", "b.md": "y"} | filters("Archive/"))
    assert listed(machine) == {"b.md"}
    write({".obsidian/app.json": '{"userIgnoreFilters": ['})
    assert listed(machine) == {"b.md"}
    assert "app.json is not valid JSON" in machine.call("vault")["problems"][0]


def test_the_filters_hold_in_a_folder_of_an_obsidian_vault(machine, vault, write):
    write(dict.fromkeys(PATHS, "Zebras.") | filters("Work/Archive/", "Archive/"))
    machine.call("vault", path=str(vault / "Work"))
    assert listed(machine) == {"c.draft.md"}
    machine.call("vault", path=str(vault / "Archive"))
    assert listed(machine) == {"a.md"}
