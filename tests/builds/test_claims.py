"""One claim on an idea, on one machine and among a hub's machines."""

import json
from contextlib import closing, suppress

import pytest

from ideamine.app import upkeep
from ideamine.app.ideas.claims import take
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, Unreachable
from ideamine.base.web_client import Refused
from ideamine.ideas import claims, table
from tests.support.network import Network


def stored(machine, number=1):
    with machine.app.archive.read() as db:
        return table.by_number(db, number)[0]


def holder(machine, number=1):
    """Who has the idea. Its key must be there for just as long."""
    idea = stored(machine, number)
    claim = claims.claim_of(idea)
    assert (claims.KEY in idea.extra) == bool(claim)
    return claim and claim.holder


def build(machine, name, number=1, **options):
    return take(machine.app, Caller(), stored(machine, number).uid, "build", name, **options)


def chat(machine, session, number=1, **arguments):
    caller = {"source": "mcp", "session": session}
    return machine.call("update", id=number, status="doing", caller=caller, **arguments)


def end_chat(machine, session):
    machine.call("chat_ended", caller={"session": session})
    upkeep.run_deferred_work(machine.app)


def fail(editor, idea):
    raise OSError("The disk is full")


@pytest.fixture
def queued(machine):
    machine.add("dark mode")
    machine.call("update", id=1, status="maybe")
    return machine


def test_the_holder_may_claim_again_and_another_is_told_how_to_release_it(queued):
    chat(queued, "a"), chat(queued, "a", note="again")
    for other in (lambda: chat(queued, "b", note="mine"), lambda: build(queued, "x")):
        with pytest.raises(Conflict, match=r"#1 is taken: a chat on .+`ideamine reopen 1`"):
            other()
    assert (holder(queued), [note.text for note in stored(queued).notes]) == ("a", ["again"])

    queued.call("update", id=1, status="reopen")
    assert build(queued, "x") == build(queued, "x")
    for other in (
        lambda: chat(queued, None),
        lambda: queued.call("begin_build", id=1, session="s"),
    ):
        with pytest.raises(Conflict, match=r"a build on .+`ideamine builds cancel 1`"):
            other()
    idea = stored(queued)
    assert claims.release(idea, "y", idea.updated) == {}
    assert idea.with_fields(claims.release(idea, "x", idea.updated)).lane == "maybe"


def test_an_idea_dragged_to_doing_is_free_and_a_closed_one_is_not_built(queued):
    queued.call("update", id=1, status="doing")
    assert holder(queued) is None
    with pytest.raises(Conflict, match="has left the queue"):
        build(queued, "x", only_queued=True)
    chat(queued, "a")
    queued.call("undo")
    assert (holder(queued), stored(queued).lane) == (None, "doing")
    for status in ("done", "dropped"):
        queued.call("update", id=1, status=status)
        with pytest.raises(Conflict, match=f"#1 is {status}"):
            build(queued, "x")
    queued.call("rm", ids=[1])
    with pytest.raises(Conflict, match="#1 is removed"):
        build(queued, "x")


@pytest.mark.parametrize(
    ("operation", "arguments"), [("update", {"id": 1, "status": "done"}), ("rm", {"ids": [1]})]
)
def test_leaving_doing_ends_a_claim_and_undo_does_not_bring_it_back(queued, operation, arguments):
    build(queued, "x")
    queued.call(operation, **arguments)
    assert holder(queued) is None
    assert "changed since" not in queued.call("undo")["message"]
    assert (holder(queued), stored(queued).lane) == (None, "doing")


def test_undo_passes_over_a_builds_claim(queued):
    queued.call("update", id=1, snooze="2 weeks")
    build(queued, "x")
    assert "changed since" not in queued.call("undo")["message"]
    assert (holder(queued), stored(queued).snoozed_until) == ("x", None)


@pytest.mark.parametrize("edit", [{"status": "done"}, {"started": "2026-10-02T09:00:00.000Z"}])
def test_a_move_in_ideas_json_ends_a_claim(queued, edit):
    build(queued, "x")
    content = queued.copy()
    content["ideas"][0] |= edit
    queued.home.ideas_json.write_text(json.dumps(content))
    assert claims.KEY not in queued.idea(1)


def test_what_runs_with_a_claim_shares_its_transaction(queued):
    with pytest.raises(OSError, match="full"):
        build(queued, "x", then=fail)
    assert (holder(queued), stored(queued).lane) == (None, "maybe")
    seen = []
    for _ in range(2):
        build(queued, "x", then=lambda editor, idea: seen.append(editor.db.in_transaction))
    assert seen == [True, True]


@pytest.mark.parametrize("reports", ["on", "off"])
def test_a_chat_that_ends_or_falls_silent_releases_only_its_own_ideas(queued, reports):
    queued.call("config", key="build_reports", value=reports)
    queued.call("add", text="- two\n- three\n- four")
    chat(queued, "a"), chat(queued, "b", 2), chat(queued, None, 3), build(queued, "x", 4)
    end_chat(queued, "a")
    assert [holder(queued, number) for number in (1, 2)] == [None, "b"]
    assert [note.text[:12] for note in stored(queued).notes] == ["Queued again"]
    queued.wait(hours=11), queued.ideas()
    assert queued.home.builds_marker.exists()
    queued.wait(hours=2)
    lanes = {number: idea["lane"] for number, idea in queued.ideas().items()}
    assert lanes == {1: "maybe", 2: "inbox", 3: "doing", 4: "doing"}
    assert [holder(queued, number) for number in (2, 3, 4)] == [None, None, "x"]
    assert not queued.home.builds_marker.exists()


class TestWithAHub:
    @pytest.fixture
    def network(self, tmp_path, monkeypatch):
        with closing(Network(tmp_path, monkeypatch)) as network:
            network.hub.add("dark mode")
            network.hub.call("update", id=1, status="do")
            yield network

    @pytest.fixture
    def machines(self, network):
        return network.joined("laptop"), network.joined("desktop")

    def test_the_hub_decides_between_machines_that_have_not_heard_of_each_other(
        self, network, machines
    ):
        laptop, desktop = machines
        deliver = network.deliver

        def let_the_desktop_in_first(path, body):
            if path == "/api/claim_idea":
                network.deliver = deliver
                build(desktop, "theirs")
            return deliver(path, body)

        network.deliver = let_the_desktop_in_first
        for late in (laptop, network.hub):
            with pytest.raises(Conflict, match="#1 is taken: a build"):
                chat(late, "ours")
        assert [holder(each) for each in (network.hub, *machines)] == ["theirs"] * 3

        laptop.call("update", id=1, status="reopen")
        chat(laptop, "ours", note="started")
        assert network.converge(*machines)[1]["notes"][0]["text"] == "started"
        assert holder(desktop) == "ours"

    def test_a_chats_claim_is_undone_where_it_was_asked_for(self, network, machines):
        laptop, _ = machines
        chat(laptop, "ours")
        laptop.call("undo")
        assert network.converge(*machines)[1]["lane"] == "do"

    @pytest.mark.parametrize("hub", ["away", "without the idea"])
    def test_without_its_decision_both_go_ahead_and_one_claim_stands(
        self, tmp_path, network, machines, hub
    ):
        deliver = network.deliver

        def lack_the_idea(path, body):
            if path == "/api/claim_idea":
                raise Refused("There is no such idea.", 404)
            return deliver(path, body)

        if hub == "away":
            network.fault = lambda: "lost"
            with pytest.raises(Unreachable):
                build(machines[0], "night", needs_hub=True)
        else:
            network.deliver = lack_the_idea
        for name, machine in zip("ab", machines, strict=True):
            # As `go` does it, which sends the claim only with its next sync.
            machine.call("begin_build", id=1, session=name, caller={"folder": str(tmp_path)})
            assert holder(machine) == name

        network.fault = lambda: None
        network.converge(*machines)
        (winner,) = {holder(each) for each in (network.hub, *machines)}
        (loser,) = {"a", "b"} - {winner}
        losing_machine = machines["ab".index(loser)]
        assert "abandoned" in losing_machine.call("backstory", id=1)["message"]
        end_chat(losing_machine, loser)
        network.converge(*machines)
        assert holder(network.hub) == winner

    def test_a_move_that_had_not_seen_the_claim_ends_it(self, network, machines):
        laptop, desktop = machines
        desktop.wait(hours=1)
        desktop.call("update", id=1, status="done"), desktop.call("update", id=1, status="doing")
        build(laptop, "x")
        network.converge(*machines)
        assert [holder(each) for each in machines] == [None, None]

    @pytest.mark.parametrize("is_killed", [False, True])
    def test_a_claim_whose_work_never_began_does_not_stay(self, network, machines, is_killed):
        laptop, desktop = machines

        def die(editor, idea):
            raise SystemExit

        with suppress(OSError, SystemExit):
            build(laptop, "x", then=die if is_killed else fail)
        if is_killed:
            assert network.converge(*machines)[1]["lane"] == "doing"
            desktop.call("update", id=1, status="reopen")
        assert network.converge(*machines)[1]["lane"] == "do"
        assert holder(network.hub) is None
