"""The Node plugin's file: taken in whole, kept current, and merged when others write it."""

import json
import os
import shutil
import threading
import time
from contextlib import closing

import pytest

from ideamine.app import upkeep
from ideamine.base.errors import InvalidInput
from tests.support.machine import Machine
from tests.support.sandbox import SAMPLE_IDEAS

LATER = "2027-01-01T00:00:00.000Z"


@pytest.fixture
def sample():
    return json.loads(SAMPLE_IDEAS.read_bytes())


def put(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(content))
    return str(path)


def record(content, number):
    return next(idea for idea in content["ideas"] if idea["id"] == number)


def test_an_existing_file_is_taken_in_whole_with_unknown_keys(machine, sample):
    sample["coop"] = {"url": None}
    record(sample, 3)["agent"] = {"name": "builder", "msg": None}
    record(sample, 3)["triage"]["confidence"] = 0.8
    record(sample, 3)["notes"][0]["phase"] = "plan"
    record(sample, 14)["dup_of"] = 6  # That idea was deleted long ago.
    original = put(machine.home.ideas_json, sample)

    copy = machine.copy()

    for idea in copy["ideas"]:
        del idea["uid"]
    assert copy == sample | {"rev": 48}
    assert [json.loads(b.read_text()) for b in machine.home.backups.glob("ideas-*")] == [sample]
    with open(f"{original}.bak") as bak:
        assert json.load(bak) == sample
    assert machine.add("new")["id"] == 18, "numbers of deleted ideas are not given out again"


def test_a_title_that_javascript_cut_inside_an_emoji_is_taken_in(machine, sample):
    record(sample, 1)["title"] = "ice cream \ud83c…"
    put(machine.home.ideas_json, sample)
    assert machine.idea(1)["title"] == "ice cream \ufffd…"


def test_a_foreign_version_adds_and_updates_but_never_deletes(machine, sample):
    put(machine.home.ideas_json, sample)
    theirs = machine.copy()
    machine.call("update", id=5, status="done")
    machine.call("update", id=4, note="ours")
    machine.call("rm", ids=[7])
    machine.call("rm", ids=[8], purge=True)
    record(theirs, 4).update(status="doing", updated=LATER)
    record(theirs, 7).update(updated=LATER)
    record(theirs, 8).update(updated=LATER)
    theirs["ideas"].remove(record(theirs, 9))
    theirs["ideas"].append({"id": 18, "text": "from Node", "created": LATER, "updated": LATER})
    put(machine.home.ideas_json, theirs)

    ideas = machine.ideas()

    assert (ideas[4]["status"], ideas[4]["notes"][0]["text"]) == ("doing", "ours")
    assert (ideas[5]["status"], ideas[18]["title"]) == ("done", "from Node")
    assert (7 in ideas, 8 in ideas, 9 in ideas) == (False, False, True)


@pytest.mark.parametrize(
    ("created", "expected"),
    [("2020-01-01T00:00:00.000Z", ["theirs", "ours"]), (LATER, ["ours", "theirs"])],
)
def test_on_a_number_clash_the_older_idea_keeps_it(machine, created, expected):
    machine.add("ours")
    for _ in range(2):
        put(machine.home.ideas_json, {"ideas": [{"id": 1, "text": "theirs", "created": created}]})
        assert [idea["text"] for idea in machine.copy()["ideas"]] == expected


def test_a_damaged_file_is_left_alone_and_named_until_it_is_fixed(machine, sample):
    machine.add("ours")
    machine.home.ideas_json.write_text('{"ideas": [{"id": 1,')

    assert "is not valid JSON" in machine.call("add", text="still saved")["message"]
    assert "is not valid JSON" in machine.call("ls")["message"]
    upkeep.before_exit(machine.app)

    assert machine.home.ideas_json.read_text() == '{"ideas": [{"id": 1,'
    assert "ideas.json is not valid JSON" in machine.call("status")["problems"][0]
    machine.home.ideas_json.unlink()
    assert len(machine.copy()["ideas"]) == 2
    assert machine.call("status")["problems"] == []


def test_the_copy_waits_for_the_node_plugins_lock_and_reads_what_it_wrote(machine):
    machine.add("ours")
    theirs = machine.copy()
    machine.add("ours too")
    lock = machine.home.folder / ".lock"
    lock.mkdir()
    writer = threading.Thread(target=machine.copy)
    writer.start()
    while writer.is_alive() and not list(machine.home.folder.glob("ideas.json.*.tmp")):
        time.sleep(0.01)
    theirs["ideas"].append({"id": 9, "text": "written under the lock"})
    put(machine.home.ideas_json, theirs)
    lock.rmdir()
    writer.join()

    assert [i["id"] for i in json.loads(machine.home.ideas_json.read_text())["ideas"]] == [1, 2, 9]


def test_a_stale_lock_of_the_node_plugin_is_broken(machine):
    machine.add("ours")
    (lock := machine.home.folder / ".lock").mkdir()
    os.utime(lock, (0, 0))
    assert len(machine.copy()["ideas"]) == 1


def test_two_machines_share_ideas_through_a_synced_file_and_then_rest(tmp_path):
    def settle():
        for _ in range(4):
            for source, target in ((one, two), (two, one)):
                source.copy()
                shutil.copy(source.home.ideas_json, target.home.ideas_json)
        assert one.ideas() == two.ideas()
        assert (
            one.copy()["rev"] == two.copy()["rev"] == revs.setdefault(len(revs), one.copy()["rev"])
        )

    revs = {}
    with closing(Machine(tmp_path / "one")) as one, closing(Machine(tmp_path / "two")) as two:
        one.add("from one")
        two.wait(minutes=1)
        two.add("from two")
        settle()
        two.call("update", id=1, status="done", note="by two")
        one.call("rm", ids=[2])
        settle()
        assert {n: idea["status"] for n, idea in two.ideas().items()} == {1: "done"}
        one.wait(minutes=5)
        one.call("undo")
        settle()
        assert two.idea(2)["text"] == "from two"
        settle()
        assert revs[2] == revs[3], "with nothing new, neither rewrites the file"


def test_a_writer_that_has_not_seen_a_note_never_deletes_it(machine):
    machine.add("one")
    theirs = machine.copy()
    machine.call("update", id=1, note="precious")
    record(theirs, 1).update(status="doing", updated=LATER)
    for rev in (8, 99):
        put(machine.home.ideas_json, theirs | {"rev": rev})
        assert [note["text"] for note in machine.idea(1)["notes"]] == ["precious"]


def test_a_purge_reaches_an_archive_that_was_restored_or_shares_the_file(machine, tmp_path):
    with closing(Machine(tmp_path / "other")) as other:
        machine.add("the secret")
        put(other.home.ideas_json, machine.copy())
        assert len(other.ideas()) == 1
        machine.call("rm", ids=[1], purge=True)
        put(other.home.ideas_json, machine.copy())
        assert other.ideas() == other.ideas("removed") == {}


@pytest.mark.posix
def test_edits_in_the_copy_itself_bring_titles_and_tags_and_keep_its_symlink(machine, tmp_path):
    machine.add("old words #old")
    content = machine.copy()
    record(content, 1)["text"] = "new words #new"
    machine.home.ideas_json.unlink()
    machine.home.ideas_json.symlink_to(put(tmp_path / "linked.json", content))
    for _ in range(2):
        content = machine.copy()
        content["ideas"].append({"text": "buy milk #home"})
        put(machine.home.ideas_json, content)

    found = [(idea["title"], idea["tags"]) for idea in machine.copy()["ideas"]]
    assert found == [("new words", ["new"]), ("buy milk", ["home"]), ("buy milk", ["home"])]
    assert machine.home.ideas_json.is_symlink()


class TestImportingAnEditedFile:
    def test_a_second_round_of_edits_applies_too(self, machine, tmp_path):
        machine.add("first")
        listed = machine.call("ls")
        for text in ("second", "third"):
            listed["ideas"][0]["text"] = text
            machine.call("import_ideas", path=put(tmp_path / "f.json", {"ideas": listed["ideas"]}))
            assert machine.idea(1)["title"] == text

    def test_a_short_file_imported_again_undoes_no_work(self, machine, tmp_path):
        path = put(tmp_path / "short.json", {"ideas": [{"text": "buy milk", "status": "inbox"}]})
        machine.call("import_ideas", path=path)
        machine.call("undo")
        assert "1 added" in machine.call("import_ideas", path=path)["message"]
        (done,) = machine.call("update", id=1, status="done", note="bought")["ideas"]
        machine.call("import_ideas", path=path)
        assert machine.idea(1) == done

    def test_edits_apply_and_can_be_undone_together(self, machine, sample, tmp_path):
        put(machine.home.ideas_json, sample)
        edited, before = machine.copy(), machine.ideas()
        record(edited, 4).update(title="By hand", status="Done")
        record(edited, 3)["notes"][0]["text"] = "reworded"
        del record(edited, 3)["notes"][1]
        edited["ideas"] = [record(edited, 3), record(edited, 4), {"text": "typed into the file"}]
        path = put(tmp_path / "edited.json", edited)

        assert (
            "1 added, 2 changed, 0 unchanged" in machine.call("import_ideas", path=path)["message"]
        )
        assert (
            "0 added, 0 changed, 3 unchanged" in machine.call("import_ideas", path=path)["message"]
        )

        ideas = machine.ideas()
        assert (ideas[4]["title"], ideas[4]["lane"], len(ideas)) == ("By hand", "done", 16)
        assert [note["text"] for note in ideas[3]["notes"]] == ["reworded"]
        machine.call("undo")
        undated = [{n: i | {"updated": 0} for n, i in s.items()} for s in (machine.ideas(), before)]
        assert undated[0] == undated[1]

    def test_work_done_since_the_file_was_copied_is_kept(self, machine, tmp_path):
        machine.call("add", text="- one\n- two")
        edited = machine.copy()
        machine.call("update", id=1, status="done")
        machine.call("update", id=2, title="Ours")
        record(edited, 1)["title"] = record(edited, 2)["title"] = "Theirs"

        reply = machine.call("import_ideas", path=put(tmp_path / "edited.json", edited))

        assert (machine.idea(1)["title"], machine.idea(1)["status"]) == ("Theirs", "done")
        assert machine.idea(2)["title"] == "Ours"
        assert "Kept your later changes to #2" in reply["message"]

    @pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
    def test_as_windows_editors_save_it(self, machine, tmp_path, encoding):
        text = SAMPLE_IDEAS.read_text(encoding="utf-8")
        (tmp_path / "saved.json").write_text(text, encoding=encoding, newline="\r\n")
        machine.call("import_ideas", path=str(tmp_path / "saved.json"))
        assert "抹茶" in machine.idea(15)["text"]

    @pytest.mark.parametrize(
        ("content", "cause"),
        [
            (b"", "is empty"),
            (b'{"ideas": [{"text": "a"},]}', "line 1 column 26"),
            (b"{}", 'no "ideas" list'),
            (b'{"ideas": [{"text": "caf\xe9"}]}', "not UTF-8"),
            (b'{"version": 2, "ideas": []}', "version is 2"),
            (b'{"ideas": [{"text": "a"}, {"id": 7}]}', "text of idea #7 is missing"),
            (b'{"ideas": [{"text": "a", "status": "soon"}]}', "status of entry 1 is 'soon'"),
            (b'{"ideas": [{"text": "a", "created": "01/02/2026"}]}', "should be a time like"),
            (b'{"ideas": [{"uid": "u", "text": "a"}, {"uid": "u", "text": "b"}]}', "two versions"),
        ],
    )
    def test_a_bad_file_changes_nothing_and_names_the_cause(
        self, machine, tmp_path, content, cause
    ):
        (tmp_path / "bad.json").write_bytes(content)
        with pytest.raises(InvalidInput, match=cause):
            machine.call("import_ideas", path=str(tmp_path / "bad.json"))
        assert machine.ideas() == {}
