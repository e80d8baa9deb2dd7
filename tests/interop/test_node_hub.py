"""Both directions of the Node plugin's protocol."""

import copy
import json
from contextlib import closing, suppress

import pytest

from ideamine.base.errors import Conflict, Unreachable
from tests.support.json_server import JsonServer
from tests.support.judge import verdict
from tests.support.machine import Machine
from tests.support.pictures import upload
from tests.support.sandbox import SAMPLE_IDEAS


class NodeHub:
    """By that protocol: the hub gives numbers and times, and the last arrival wins."""

    def __init__(self):
        self.db, self.applied, self.drops_replies = json.loads(SAMPLE_IDEAS.read_text()), {}, False
        self.refusal, self.longest_request = None, 0

    def idea(self, number):
        return next(idea for idea in self.db["ideas"] if idea["id"] == number)

    def answer(self, path, body):
        if path != "/api/ops":
            return {"ok": True, "app": "ideamine", "db": self.db}
        self.longest_request = max(self.longest_request, len(body["ops"]))
        if self.refusal:
            results = [{"ok": False, "error": self.refusal} for _ in body["ops"]]
            return {"ok": True, "results": results, "db": self.db}
        for op in body["ops"]:
            self.applied[op["oid"]] = self.applied.get(op["oid"]) or {
                "ok": True,
                "value": self.apply(op),
            }
        results = [self.applied[op["oid"]] for op in body["ops"]]
        return None if self.drops_replies else {"ok": True, "results": results, "db": self.db}

    def apply(self, op):
        self.db["rev"] += 1
        now = f"2027-01-01T00:00:00.{self.db['rev']:03}Z"
        if op["op"] == "add":
            new = {
                "id": self.db["next_id"],
                "text": op["texts"][0],
                "tags": op["tags"],
                "notes": [],
            }
            self.db["ideas"].append(
                new | {"status": "inbox", "created": now, "updated": now, "project": op["project"]}
            )
            self.db["next_id"] += 1
        elif op["op"] == "remove":
            self.db["ideas"] = [idea for idea in self.db["ideas"] if idea["id"] not in op["ids"]]
        elif op["op"] == "triage":
            (rating,) = op["verdicts"]
            idea = self.idea(rating["id"])
            idea["triage"] = {k: v for k, v in rating.items() if k not in ("id", "title")} | {
                "at": now
            }
            idea["status"] = "triaged" if idea["status"] == "inbox" else idea["status"]
        else:
            patch, idea = dict(op["patch"]), self.idea(op["id"])
            idea["notes"] += [{"at": now, "text": patch.pop("note")}] if "note" in patch else []
            idea |= patch | {"updated": now}
            if patch.get("status") == "doing":
                idea["started"] = now


@pytest.fixture
def node(machine):
    node, machine.source = NodeHub(), "hook"
    with closing(JsonServer(node.answer)) as server:
        node.url = server.url
        yield node


def sync(machine, **arguments):
    return machine.call("sync", caller={"source": "cli"}, **arguments or {"now": True})["message"]


def test_pictures_stay_here_and_are_said_to_wait(machine, node):
    picture = upload(machine.call)
    machine.add("mine", attachments=[picture])
    assert "1 picture not on the hub yet. The Node plugin's hub" in sync(machine, url=node.url)
    node.apply({"op": "update", "id": 18, "patch": {"title": "Theirs"}})
    sync(machine)
    assert (machine.idea(18)["title"], machine.idea(18)["attachments"]) == ("Theirs", [picture])


def test_we_join_its_hub_and_edits_go_both_ways(machine, node):
    mine = machine.add("mine #ours")
    machine.call("update", id=1, status="maybe", note="a note")

    assert "#1 → #18" in sync(machine, url=node.url)
    theirs = node.idea(18)
    assert (theirs["text"], theirs["triage"]["verdict"], len(theirs["notes"])) == (
        "mine #ours",
        "maybe",
        1,
    )
    assert (len(machine.ideas()), machine.idea(18)["uid"]) == (16, mine["uid"])

    node.apply(
        {"op": "update", "id": 14, "patch": {"title": "Theirs", "status": "doing", "note": "n"}}
    )
    node.apply({"op": "remove", "ids": [15]})
    machine.call("update", id=14, title="Ours")
    machine.call("rm", ids=[16])
    sync(machine)

    for idea in (machine.idea(14), node.idea(14)):
        assert (idea["title"], idea["status"], len(idea["notes"])) == ("Ours", "doing", 1)
    assert "Theirs" in str(machine.call("ticket", id=14)["history"])
    assert (
        set(machine.ideas())
        == {idea["id"] for idea in node.db["ideas"]}
        == set(machine.ideas()) - {15, 16}
    )
    rev = node.db["rev"]
    assert ("nothing to send" in sync(machine), node.db["rev"]) == (True, rev)


def test_a_copy_of_its_archive_and_lost_replies_give_no_duplicates(sandbox, machine, node):
    sandbox.add_samples()
    sync(machine, url=node.url)
    assert node.applied == {}
    machine.add("once"), machine.call("update", id=14, note="once")
    node.drops_replies = True
    with pytest.raises(Unreachable):
        sync(machine)
    node.drops_replies = False
    sync(machine)
    assert (len(node.db["ideas"]), len(machine.ideas()), len(node.idea(14)["notes"])) == (16, 16, 1)


def test_a_change_that_its_hub_refuses_is_reported_kept_here_and_holds_up_no_other(machine, node):
    sync(machine, url=node.url)
    machine.call("update", id=14, tags=["kept"])
    node.refusal = "The disk is full."
    with pytest.raises(Unreachable, match="did not take a change: The disk is full"):
        sync(machine)
    node.refusal = None
    machine.call("update", id=14, note="The next edit takes it along."), sync(machine)
    assert node.idea(14)["tags"] == machine.idea(14)["tags"] == ["kept"]


def test_more_than_fits_one_request_arrives_whole(machine, node):
    machine.add("\n".join(texts := [f"- mine {n}" for n in range(120)]))
    sync(machine, url=node.url)
    assert len(node.db["ideas"]) == len(machine.ideas()) == 15 + len(texts)
    assert node.longest_request == 100


def test_an_idea_purged_here_does_not_come_back_from_its_hub(sandbox, machine, node):
    sandbox.add_samples()
    machine.call("rm", ids=[14], purge=True)
    sync(machine, url=node.url)
    assert 14 not in {*machine.ideas(), *machine.ideas("removed")}


def test_its_hub_restored_from_a_backup_gets_our_changes_again(machine, node):
    sync(machine, url=node.url)
    backup = copy.deepcopy(node.db)
    machine.add("after the backup"), machine.call("update", id=14, title="Changed")
    sync(machine)
    node.db, node.applied = backup, {}
    sync(machine)
    assert (node.idea(18)["text"], node.idea(14)["title"]) == ("after the backup", "Changed")
    assert len(machine.ideas()) == 16


def test_a_restored_hub_that_others_have_written_to_since_loses_nothing(machine, node):
    sync(machine, url=node.url)
    backup = copy.deepcopy(node.db)
    machine.add("after the backup"), sync(machine)
    theirs = node.idea(18) | {
        "text": "theirs",
        "title": "theirs",
        "created": "2026-11-11T11:11:11.000Z",
    }
    node.db = backup | {
        "ideas": [*backup["ideas"], theirs],
        "next_id": 19,
        "rev": node.db["rev"] + 1,
    }
    node.applied = {}
    sync(machine)
    assert [machine.idea(n)["text"] for n in (18, 19)] == ["theirs", "after the backup"]


def test_its_clients_use_our_hub_once_that_is_allowed(sandbox, server):
    def send(*ops):
        return server.http.post("/api/ops", json={"ops": ops}).json()

    add = {
        "op": "add",
        "oid": "a",
        "at": "2026-09-01T09:00:00.000Z",
        "texts": ["dark mode #ui", "two"],
    }
    add |= {"source": "hook", "project": "C:\\shop", "session": None, "tags": [], "host": "laptop"}
    assert "node_clients" in send(add)["error"]
    sandbox.run("config", "node_clients", "on")
    done = {"op": "update", "oid": "b", "id": 2, "patch": {"status": "done", "note": "n"}}
    judge = {
        "op": "triage",
        "oid": "c",
        "verdicts": [verdict(1), verdict(9)],
        "by": "haiku",
        "projects": [],
    }

    reply = send(
        add, done, judge, {"op": "remove", "oid": "d", "ids": [7]}, {"op": "dance", "oid": "e"}
    )

    added, updated, judged, *failed = reply["results"]
    assert (added["value"], updated["value"]) == (
        [{"id": 1, "similar": []}, {"id": 2, "similar": []}],
        {"id": 2},
    )
    assert [judged["value"][0]["verdict"], judged["value"][1]["error"]] == ["do", "No idea #9."]
    assert [each["ok"] for each in failed] == [False, False]
    assert [(idea["host"], idea["project"]) for idea in reply["db"]["ideas"]] == [
        ("laptop", "C:\\shop")
    ] * 2

    server.call("update", id=2, status="reopen")
    again = send(add, done)
    assert again["results"] == [added, updated]
    assert [idea["status"] for idea in server.http.get("/api/db").json()["db"]["ideas"]] == [
        "triaged",
        "inbox",
    ]
    assert server.http.post("/api/add", json={"text": "x"}).status_code == 401
    assert server.http.get("/api/db", headers={"X-Real-IP": "8.8.8.8"}).status_code == 401


@pytest.mark.parametrize("loses_the_answer", [False, True])
def test_the_first_machine_to_report_a_start_keeps_its_claim(
    tmp_path, machine, node, loses_the_answer
):
    number = next(idea["id"] for idea in node.db["ideas"] if idea["status"] == "triaged")

    def start(each, session):
        each.call("begin_build", id=number, session=session, caller={"source": "hook"})

    node.idea(number)["project"] = None
    with closing(Machine(tmp_path / "other", machine.folder)) as other:
        sync(machine, url=node.url), sync(other, url=node.url)
        start(machine, "first"), start(other, "second")
        node.drops_replies = loses_the_answer
        with suppress(Unreachable):
            sync(machine)
        node.drops_replies = False
        sync(other), sync(machine), sync(other)
        with pytest.raises(Conflict, match="a chat on another machine"):
            start(other, "second")
        assert "abandoned" in other.call("backstory", id=number)["message"]
    assert machine.idea(number)["claimed_by"]["holder"] == "first"
    assert node.idea(number)["status"] == "doing"


def test_a_note_follows_the_hubs_numbers_and_is_not_doubled(machine, node):
    machine.add("- kept\n- copy")
    machine.call("merge", id=2, into=1)
    sync(machine, url=node.url)
    sync(machine)
    by_text = {idea["text"]: idea for idea in machine.ideas().values()}
    kept, merged = by_text["kept"], by_text["copy"]
    for notes in (kept["notes"], node.idea(kept["id"])["notes"]):
        assert [note["text"] for note in notes] == [f"Merged from #{merged['id']}: copy"]
