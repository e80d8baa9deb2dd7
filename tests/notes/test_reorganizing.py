import errno
import os
import time

import pytest

from ideamine.base.errors import Conflict
from tests.support.judge import sent_data, shaped, use_api


def snapshot(folder):
    return {
        p.relative_to(folder).as_posix(): p.is_file() and p.read_bytes() for p in folder.rglob("*")
    }


@pytest.fixture
def plan(sandbox, machine, model):
    """Has the model put each of these notes, or all, in a folder."""
    use_api(sandbox, model)

    def plan(folder, *names, **options):
        def respond(request):
            notes = sent_data(request)["notes"].items()
            chosen = [int(number) for number, note in notes if note[0] in names or not names]
            return shaped(request, folders=[{"path": folder, "notes": [*chosen, 10**6]}])

        model.respond = respond
        return machine.call("reorganize", **options)["plan"]

    return plan


def test_a_plan_moves_nothing_and_an_undo_restores_every_byte(sandbox, machine, vault, write, plan):
    write({"Rye.md": b"\xef\xbb\xbfSee [[Oat]]\r\n", "old/Oat.md": "Oats.", "Journal/1.md": "x"})
    machine.call("edit_collection", name="Goals", add=["Rye"])
    before, made = snapshot(vault), plan("Food/Grains")
    assert snapshot(vault) == before
    sandbox.run("reorganize", "--apply")
    assert {path for path, data in snapshot(vault).items() if data} == {
        "Food/Grains/Rye.md",
        "Food/Grains/Oat.md",
        "Journal/1.md",
    }
    assert "Food/Grains/Rye.md" in machine.call("collections")["message"]
    sandbox.run("reorganize", "--undo", made["id"])
    assert snapshot(vault) == before


@pytest.mark.parametrize(
    ("others", "cause"),
    [
        ({"b.md": "[a](a.md)"}, "would break"),
        ({"b.md": "[a]: <./a.md#top>"}, "would break"),
        ({"x/b.md": "[a](../a)"}, "would break"),
        ({"a.md": "![](p%20q.png)", "p q.png": b"x"}, "would break"),
        ({"a.md": '<img src="./p.png">', "p.png": b"x"}, "would break"),
        ({"a.md": "<img src=p.png>", "p.png": b"x"}, "would break"),
        ({"a.md": "![](.files/p.png)", ".files/p.png": b"x"}, "would break"),
        ({"a.md": "[more](x/)", "x/b.md": "in a folder"}, "would break"),
        ({"a.md": "[out](../out.txt)", "../out.txt": "beside the vault"}, "would break"),
        ({"b.md": "[[/a|the note]]"}, "would break"),
        ({"b.md": "[[a]]", "A/a.md": "a namesake"}, "would break"),
        ({"m.canvas": '{"nodes": [{"file": "a.md"}]}'}, "would break"),
        ({"New/A.md": "another"}, "is taken"),
    ],
)
def test_a_move_that_would_break_a_link_or_replace_a_file_is_refused(write, plan, others, cause):
    write({"a.md": "text", **others})
    made = plan("New", "a.md")
    assert (made["moves"], cause in made["refused"][0][1]) == ([], True)


def test_a_link_that_leads_nowhere_holds_no_note_back(write, plan):
    write({"a.md": "[gone](gone.png) [top](/) [odd](%00)"})
    assert plan("New", "a.md")["moves"] == [["a.md", "New/a.md"]]


def test_notes_that_move_together_keep_their_links_and_a_later_link_stops_the_plan(
    machine, write, plan
):
    write({"a.md": "[b](b.md)", "b.md": "[[a]]"})
    assert len(plan("New")["moves"]) == 2
    write({"c.md": "[a](a.md)"})
    with pytest.raises(Conflict, match="Nothing was moved"):
        machine.call("apply_reorganization")


@pytest.mark.parametrize("folder", ["../../out", "/etc", ".git/x", "ideamine/Designs", "C:\\x"])
def test_a_models_folder_stays_inside_the_scope(write, plan, folder):
    write({"work/a.md": "text", "b.md": "text"})
    for old, new in plan(folder, scope="work")["moves"]:
        assert (old, new.startswith("work/"), ".." in new, "/." in new) == (
            "work/a.md",
            True,
            False,
            False,
        )


def test_with_no_model_loose_notes_join_their_cluster(sandbox, write, model):
    use_api(sandbox, model)
    write({"Inbox/Rye.md": "[[Oat]] [[Spelt]]", "food/Oat.md": "[[Spelt]]", "food/Spelt.md": "x"})
    assert '"Inbox/Rye.md"' in sandbox.run("reorganize", "--dry-prompt").stdout
    assert sandbox.json("reorganize", "--offline")["plan"]["moves"] == [
        ["Inbox/Rye.md", "food/Rye.md"]
    ]
    assert model.requests == []


def test_an_undo_replaces_nothing_that_has_come_since(machine, vault, write, plan):
    write({"a.md": "first", "b.md": "other"})
    plan("New"), machine.call("apply_reorganization"), write({"a.md": "second"})
    with pytest.raises(Conflict, match=r"there is a new a\.md"):
        machine.call("undo_reorganization")
    assert snapshot(vault) == {
        "a.md": b"second",
        "b.md": b"other",
        "New": False,
        "New/a.md": b"first",
    }


@pytest.mark.parametrize("then", ["--undo", "--apply"])
def test_a_kill_midway_is_taken_back_or_carried_on(sandbox, vault, write, plan, then):
    write({f"n{number}.md": f"Note {number}" for number in range(600)})
    before = snapshot(vault)
    plan("New")
    process = sandbox.launch("reorganize", "--apply")
    while not (vault / "New").exists() and process.poll() is None:
        time.sleep(0.001)
    process.kill(), process.wait()
    # On a very busy machine the kill may come too late, and then there is nothing left to apply.
    sandbox.run("reorganize", then, check=then == "--undo")
    moved = {f"New/{path}": data for path, data in before.items()} | {"New": False}
    assert snapshot(vault) == (before if then == "--undo" else moved)


def test_an_undo_names_a_note_that_has_gone_and_takes_the_others_back(machine, vault, write, plan):
    write({"a.md": "first", "b.md": "second"})
    plan("New"), machine.call("apply_reorganization")
    (vault / "New/a.md").unlink()
    with pytest.raises(Conflict, match=r"New/a\.md has been moved or deleted since"):
        machine.call("undo_reorganization")
    assert snapshot(vault) == {"b.md": b"second"}


def test_nothing_moves_once_a_planned_note_has_gone(machine, vault, write, plan):
    write({"a.md": "first", "b.md": "second"})
    plan("New"), (vault / "a.md").unlink()
    with pytest.raises(Conflict, match=r"a\.md cannot be, as it is no longer there"):
        machine.call("apply_reorganization")
    assert snapshot(vault) == {"b.md": b"second"}


def test_nothing_moves_while_a_folder_hides_its_links(machine, vault, write, plan, monkeypatch):
    def scandir(path):
        """Root, as in a container, may list a folder whatever its mode."""
        if path == vault / "locked":
            raise PermissionError(errno.EACCES, "Permission denied")
        return real_scandir(path)

    write({"a.md": "first", "locked/b.md": "second"})
    plan("New")
    before, real_scandir = snapshot(vault), os.scandir
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", scandir)
        with pytest.raises(Conflict, match=r"locked/ cannot be listed .* cannot be checked"):
            machine.call("apply_reorganization")
    assert snapshot(vault) == before


@pytest.mark.parametrize(
    "since",
    [
        {"c.md": "[a](New/a.md)"},
        {"c.md": "[[New/a]]"},
        {"m.canvas": '{"nodes": [{"file": "New/a.md"}]}'},
        {"New/a.md": "![](p.png)", "New/p.png": b"x"},
        {"c.md": "[[a]]", "x/y/a.md": "a namesake"},
    ],
)
def test_an_undo_breaks_no_link_that_was_written_since(machine, vault, write, plan, since):
    write({"x/y/z/a.md": "first", "b.md": "second"})
    plan("New"), machine.call("apply_reorganization"), write(since)
    with pytest.raises(Conflict, match=r"Moved 1 of 2 notes back\. New/a\.md stays, as the link"):
        machine.call("undo_reorganization")
    assert [(vault / path).exists() for path in ("New/a.md", "b.md")] == [True, True]
    assert machine.call("reorganization")["plan"]["moves"] == [["x/y/z/a.md", "New/a.md"]]

    write(dict.fromkeys(since, "no link"))
    assert machine.call("undo_reorganization")["plan"]["state"] == "undone"
    assert (vault / "x/y/z/a.md").exists()


def test_an_applied_plan_stays_in_sight_and_is_undone_after_later_ones(machine, vault, write, plan):
    write({"a.md": "first", "b.md": "second"})
    before, first = snapshot(vault), plan("One")["id"]
    machine.call("apply_reorganization")
    second = plan("Two", "One/a.md")["id"]
    shown = machine.call("reorganization")
    assert [each["id"] for each in shown["earlier"]] == [first]
    assert f"--undo {first}" in shown["message"]

    machine.call("apply_reorganization")
    with pytest.raises(Conflict, match=f"Plan {second} has moved some of these notes on"):
        machine.call("undo_reorganization", id=first)
    machine.call("undo_reorganization"), machine.call("undo_reorganization")
    assert snapshot(vault) == before


def test_a_deleted_note_does_not_keep_a_plan_from_being_undone(machine, vault, write, plan):
    write({"a.md": "first", "b.md": "second"})
    plan("New"), machine.call("apply_reorganization"), (vault / "New/a.md").unlink()
    with pytest.raises(Conflict):
        machine.call("undo_reorganization")
    assert machine.call("reorganization")["plan"]["state"] == "undone"


def test_an_undo_with_nothing_applied_says_so(sandbox, machine, write):
    def refusal(*arguments):
        return sandbox.run("reorganize", "--undo", *arguments, check=False).stderr

    assert "nothing to undo: no plan has been applied" in refusal()
    write({f"{number}.md": "[[Oat]]" for number in range(14)} | {"food/Oat.md": "x"})
    planned = machine.call("reorganize", offline=True)
    assert all(f"  {number}.md" in planned["message"] for number in range(14))
    assert "has moved no note" in refusal()
    machine.call("apply_reorganization"), machine.call("undo_reorganization")
    assert "undone already" in refusal(planned["plan"]["id"])
    assert "no plan 'nope'" in refusal("nope")
