"""The import engine, given items directly: what they become, and what a later import does."""

import random
from base64 import b64encode
from contextlib import closing
from dataclasses import replace
from graphlib import TopologicalSorter

import pytest

from ideamine.app import indexing, upkeep
from ideamine.app.ideas import watcher
from ideamine.app.interop import backlog_import
from ideamine.base.caller import Caller
from ideamine.base.limits import IDEA_CHARACTERS
from ideamine.ideas import table
from ideamine.ideas.model import SourceLink
from ideamine.interop.backlogs.blockers import closing_cycles
from ideamine.interop.backlogs.items import Backlog, Comment, Item
from tests.ideas.test_exchange import converge
from tests.support.judge import verdict
from tests.support.machine import Machine
from tests.support.sandbox import wait_until

JANUARY = "2026-01-05T09:00:00.000Z"
FEBRUARY = "2026-02-05T09:00:00.000Z"
MARCH = "2026-03-05T09:00:00.000Z"


def item(key, **fields):
    return Item(key=key, **{"title": f"Task {key}", **fields})


def bring(machine, *items, project="/code/shop", namespace="tracker", dry_run=False):
    backlog = Backlog(kind="a backlog", namespace=namespace, items=items)
    return backlog_import.import_backlog(
        machine.app, Caller(source="cli"), backlog, name="f", project=project, dry_run=dry_run
    )


def lanes(machine):
    return {idea["title"]: idea["lane"] for idea in machine.ideas().values()}


@pytest.fixture
def other(tmp_path):
    with closing(Machine(tmp_path / "other")) as other:
        yield other


def test_every_field_carries_over(machine):
    full = item(
        "a",
        title="Retry payouts",
        body="As in #billing, with `#fff`.",
        state="done",
        labels=["Good First Issue", "area/api"],
        impact=5,
        created=JANUARY,
        updated=MARCH,
        closed=FEBRUARY,
        due="2026-04-01",
        comments=[Comment("Seen twice.", FEBRUARY, "octocat")],
        blocked_by=["b"],
        link=SourceLink("acme/shop#1", "https://example.com/1"),
    )
    bring(machine, full, item("b"))
    first, second = machine.ideas()[1], machine.ideas()[2]
    assert (first["title"], first["lane"], first["project"]) == (full.title, "done", "/code/shop")
    assert first["text"] == "Retry payouts\n\nAs in #billing, with `#fff`."
    assert first["tags"] == ["good-first-issue", "area/api"]
    assert (first["created"], first["updated"], first["closed"]) == (JANUARY, MARCH, FEBRUARY)
    assert (first["triage"]["impact"], first["due"]) == (5, "2026-04-01")
    assert first["notes"] == [{"at": FEBRUARY, "text": "octocat: Seen twice."}]
    assert first["waits_on"] == [second["uid"]]
    assert first["source_link"] == {"label": "acme/shop#1", "url": "https://example.com/1"}


def test_a_priority_orders_the_queue_and_outlasts_triage(machine):
    bring(machine, item("a", impact=3), item("b", impact=5), item("c", impact=1), item("d"))
    assert list(lanes(machine).items()) == [
        ("Task b", "do"),
        ("Task a", "do"),
        ("Task c", "maybe"),
        ("Task d", "inbox"),
    ]
    machine.call("save_verdicts", verdicts=[verdict(2, impact=1, size="s", title="Renamed")])
    idea = machine.idea(2)
    assert (idea["triage"]["impact"], idea["triage"]["size"], idea["title"]) == (5, "s", "Task b")


def test_undated_items_stay_in_their_order(machine):
    bring(machine, *map(item, "cab"))
    assert [(number, idea["title"]) for number, idea in machine.ideas().items()] == [
        (1, "Task c"),
        (2, "Task a"),
        (3, "Task b"),
    ]


def test_a_text_past_the_limit_goes_on_in_a_note(machine):
    reply = bring(machine, item("a", body="x" * IDEA_CHARACTERS))
    idea = machine.idea(1)
    assert idea["text"] + idea["notes"][0]["text"] == "Task a\n\n" + "x" * IDEA_CHARACTERS
    assert "goes on in a note after 100,000 characters: Task a" in reply.message


def test_a_dry_run_tells_all_and_writes_nothing(machine):
    items = [item(str(number), labels=["ui"]) for number in range(11)]
    reply = bring(machine, *items, item("z", state="done"), item("", title=" "), dry_run=True)
    assert machine.ideas() == {}
    assert reply.lanes == {"inbox": 11, "done": 1}
    assert "  inbox    Task 0  #ui\n" in reply.message
    assert "… and 2 more\nLeft out: 1 item without any text." in reply.message


class TestNothingIsSpent:
    def test_the_watcher_leaves_an_import_alone_and_a_capture_goes_first(self, machine):
        machine.call("config", key="watch", value="on")
        reply = bring(machine, item("a"), item("b", impact=4))
        assert "The watcher leaves imported ideas alone" in reply.message
        assert not watcher.has_work(machine.app)

        machine.add("typed later")
        assert watcher.has_work(machine.app)
        with machine.app.archive.read() as db:
            assert [idea.number for idea in table.oldest_unjudged(db, 9)] == [3, 1, 2]

    def test_a_build_pays_for_no_triage_of_the_backlog(self, machine):
        bring(machine, item("a"), item("b", impact=4, due="2026-01-01"))
        # No model is set up, so a call would fail.
        assert machine.call("triage_for_build")["message"] == ""


class TestImportingAgain:
    def test_it_adds_only_what_is_new(self, machine):
        first = item("a", updated=JANUARY, comments=[Comment("one"), Comment("one")])
        bring(machine, first)
        before = machine.idea(1)
        reply = bring(machine, first, item("b"))
        assert (reply.result.added, reply.result.changed, reply.result.unchanged) == (1, 0, 1)
        assert machine.idea(1) == before
        assert len(before["notes"]) == 2

    def test_an_untouched_idea_follows_its_source(self, machine):
        bring(machine, item("a", labels=["old", "kept"], updated=JANUARY))
        later = item("a", title="Reworded", state="done", closed=MARCH, updated=MARCH, impact=4)
        reply = bring(machine, replace(later, labels=["kept", "new"], comments=[Comment("Done.")]))
        idea = machine.idea(1)
        assert (idea["title"], idea["lane"], idea["closed"]) == ("Reworded", "done", MARCH)
        assert (idea["tags"], idea["triage"]["impact"]) == (["kept", "new"], 4)
        assert [note["text"] for note in idea["notes"]] == ["Done."]
        assert "Changed at the source (1 closed): #1." in reply.message

        machine.call("undo")
        assert (machine.idea(1)["title"], machine.idea(1)["lane"]) == ("Task a", "inbox")

    def test_a_new_title_without_a_body_also_heads_the_text(self, machine):
        bring(machine, item("a", body="Why"))
        bring(machine, item("a", title="Reworded", not_given=["text"]))
        assert machine.idea(1)["text"] == "Reworded\n\nWhy"
        bring(machine, item("a", title="Reworded", body="How"))
        assert machine.idea(1)["text"] == "Reworded\n\nHow"

    def test_edits_made_here_stay(self, machine):
        bring(machine, item("a", labels=["x"], impact=3, due="2027-01-01"))
        mine = {"title": "Mine", "status": "doing", "impact": 1, "due": "2027-02-02"}
        machine.call("update", id=1, tags=["y"], **mine)
        theirs = {"title": "Theirs", "state": "dropped", "impact": 5, "due": "2027-03-03"}
        reply = bring(machine, item("a", labels=["x", "z"], **theirs))
        idea = machine.idea(1)
        assert (idea["title"], idea["lane"], idea["due"]) == ("Mine", "doing", "2027-02-02")
        assert (idea["tags"], idea["triage"]["impact"]) == (["y", "z"], 1)
        assert "where your change stays: #1." in reply.message

    def test_what_was_closed_here_is_not_reopened(self, machine):
        bring(machine, item("a"))
        machine.call("update", id=1, status="done")
        bring(machine, item("a", state="doing"))
        assert lanes(machine) == {"Task a": "done"}

    def test_a_triaged_idea_is_still_closed_with_its_source(self, machine):
        bring(machine, item("a"))
        machine.call("save_verdicts", verdicts=[verdict(1, verdict="maybe")])
        bring(machine, item("a", state="done"))
        assert lanes(machine) == {"Task a": "done"}
        bring(machine, item("a"))
        assert lanes(machine) == {"Task a": "maybe"}

    def test_an_older_export_takes_nothing_back(self, machine):
        bring(machine, item("a", state="done", updated=MARCH))
        assert bring(machine, item("a", updated=JANUARY)).result.changed == 0
        assert lanes(machine) == {"Task a": "done"}

    def test_removed_and_purged_ideas_stay_away(self, machine):
        bring(machine, item("a"), item("b"))
        machine.call("rm", ids=[1])
        machine.call("rm", ids=[2], purge=True)
        assert "2 ideas that you removed here" in bring(machine, item("a"), item("b")).message
        assert machine.ideas() == {}

    @pytest.mark.parametrize("days", [0, 40])
    def test_an_import_that_was_undone_comes_back(self, machine, days):
        bring(machine, item("a"), item("b", blocked_by=["a"]))
        machine.call("undo")
        assert machine.ideas() == {}
        for _ in range(days):
            machine.wait(days=1)
            upkeep.daily_chores(machine.app)
        assert len(machine.ideas("removed")) == (0 if days else 2)

        for added in (2, 0):
            reply = bring(machine, item("a"), item("b", blocked_by=["a"]), project="/code/blog")
            assert reply.result.added == added
        first, second = machine.ideas().values()
        assert (first["project"], second["waits_on"]) == ("/code/blog", [first["uid"]])

    def test_it_mends_an_import_that_broke_off(self, machine, monkeypatch):
        items = [item(str(number), blocked_by=["4"] * (number < 4)) for number in range(5)]
        monkeypatch.setattr(backlog_import, "_ITEMS_PER_TRANSACTION", 2)
        apply = backlog_import._apply
        with monkeypatch.context() as patch:
            patch.setattr(
                backlog_import,
                "_apply",
                lambda editor, step: (
                    1 / 0 if step.incoming.item.key == "3" else apply(editor, step)
                ),
            )
            with pytest.raises(ZeroDivisionError):
                bring(machine, *items)
        assert len(machine.ideas()) == 2

        bring(machine, *items)
        by_number = machine.ideas()
        assert [by_number[number]["title"] for number in range(1, 6)] == [i.title for i in items]
        assert by_number[1]["waits_on"] == [by_number[5]["uid"]]


def test_one_undo_takes_back_every_batch(machine, monkeypatch):
    monkeypatch.setattr(backlog_import, "_ITEMS_PER_TRANSACTION", 7)
    machine.add("mine")
    bring(machine, *(item(str(number)) for number in range(30)))
    assert machine.call("undo")["message"] == "↩ Undid the import of 30 ideas"
    assert lanes(machine) == {"mine": "inbox"}


@pytest.mark.slow
def test_a_large_import_is_indexed_without_a_capture_waiting_for_it(machine, monkeypatch):
    finder = machine.app.finder
    with monkeypatch.context() as patch:
        patch.setattr(indexing, "start_in_background", lambda *arguments: None)
        bring(machine, item("a", title="Retry the payouts"), *(item(str(n)) for n in range(600)))
        machine.add("cache the prices")
        assert finder.is_behind_by_more_than(600)

    machine.add("this one starts the indexing")
    wait_until(lambda: not finder.is_behind_by_more_than(0), "the index")
    assert [each["id"] for each in machine.call("add", text="retry payouts")["similar"]] == [1]


def import_text(machine, text):
    return machine.call("import_ideas", path="stdin", content=b64encode(text.encode()).decode())


@pytest.mark.parametrize(
    ("full", "short"),
    [
        (
            '[{"number": 1, "title": "Fax", "state": "CLOSED", "stateReason": "NOT_PLANNED"}]',
            '[{"number": 1, "title": "Fax", "state": "CLOSED"}]',
        ),
        (
            "Summary,Issue key,Issue id,Status,Resolution\nFax,S-1,1,Closed,Won't Do",
            "Summary,Issue key,Issue id,Status\nFax,S-1,1,Closed",
        ),
    ],
)
def test_an_export_without_resolutions_makes_nothing_dropped_done(machine, full, short):
    for text in (full, short):
        import_text(machine, text)
    assert lanes(machine) == {"Fax": "dropped"}


class TestBlockers:
    def test_one_that_comes_with_a_later_import_is_linked_then(self, machine):
        reply = bring(machine, item("a", blocked_by=["b"]))
        assert "1 blocker that no import has brought yet" in reply.message
        assert "waits_on" not in machine.idea(1)
        bring(machine, item("b"))
        assert machine.idea(1)["waits_on"] == [machine.idea(2)["uid"]]

    def test_an_export_without_blockers_forgets_none_that_is_still_to_come(self, machine):
        bring(machine, item("a", blocked_by=["b", "c"]))
        silent = item("a", not_given=["waits_on"])
        bring(machine, silent)
        for key in "bc":
            bring(machine, silent, item(key))
        assert machine.idea(1)["waits_on"] == [machine.idea(number)["uid"] for number in (2, 3)]

    @pytest.mark.parametrize(
        ("first", "second"),
        [
            (
                '[{"title": "Pay", "url": "https://github.com/a/b/issues/1"}]',
                '[{"title": "Key", "url": "https://github.com/a/b/issues/2", "body": "Blocks #1"}]',
            ),
            (
                "Summary,Issue key,Issue id\nPay,S-1,1",
                "Summary,Issue key,Issue id,Outward issue link (Blocks)\nKeys,S-2,2,S-1",
            ),
        ],
    )
    def test_a_new_item_can_block_one_of_an_earlier_import(self, machine, first, second):
        import_text(machine, first)
        import_text(machine, second)
        assert machine.idea(1)["waits_on"] == [machine.idea(2)["uid"]]
        machine.call("update", id=1, waits_on=[])
        import_text(machine, second)
        assert "waits_on" not in machine.idea(1)

    def test_an_export_with_only_outward_links_takes_no_blocker_away(self, machine):
        header = "Summary,Issue key,Issue id,Outward issue link (Blocks)\nPay,S-1,1,\n"
        for blocker in ("Keys,S-2,2,S-1", "Terms,S-3,3,S-1"):
            import_text(machine, header + blocker)
        assert machine.idea(1)["waits_on"] == [machine.idea(number)["uid"] for number in (2, 3)]

    def test_a_cycle_is_broken_and_counted(self, machine):
        ring = [item(key, blocked_by=[blocker]) for key, blocker in ("ab", "bc", "ca", "dd")]
        assert (
            "2 blockers that would make ideas wait on each other" in bring(machine, *ring).message
        )
        assert [n for n, idea in machine.ideas().items() if "waits_on" in idea] == [1, 2]
        assert bring(machine, *ring).result.changed == 0

    def test_a_wait_of_the_users_own_wins(self, machine):
        bring(machine, item("a"), item("b"))
        machine.call("update", id=2, waits_on=[1])
        bring(machine, item("a", blocked_by=["b"]), item("b"))
        assert [n for n, idea in machine.ideas().items() if "waits_on" in idea] == [2]

    def test_no_graph_keeps_a_cycle(self):
        dice = random.Random(1)
        for _ in range(300):
            pairs = [tuple(dice.choices("abcdefg", k=2)) for _ in range(12)]
            present = {}
            for uid, awaited in pairs[:5]:
                if uid < awaited:
                    present.setdefault(uid, []).append(awaited)
            left_out = closing_cycles(present, pairs[5:])
            graph = {uid: set(awaited) for uid, awaited in present.items()}
            assert not any(awaited in graph.get(uid, ()) for uid, awaited in left_out)
            for uid, awaited in set(pairs[5:]) - left_out:
                graph.setdefault(uid, set()).add(awaited)
            TopologicalSorter(graph).prepare()


class TestIdentity:
    def test_two_machines_that_import_one_source_agree(self, machine, other):
        items = [item("a", comments=[Comment("hi", JANUARY)]), item("b", blocked_by=["a"])]
        bring(machine, *items, namespace=None, project="/home/me/shop")
        machine.call("update", id=1, status="done")
        other.wait(hours=1)
        bring(other, *items, namespace=None, project="C:\\code\\Shop")
        merged = converge(machine, other)
        assert {number: idea["lane"] for number, idea in merged.items()} == {1: "done", 2: "inbox"}
        assert len(merged[1]["notes"]) == 1

    def test_an_undo_is_the_same_on_another_machine(self, machine, other):
        bring(machine, item("a", comments=[Comment("hi")]))
        machine.call("undo")
        assert converge(machine, other) == {}

    def test_two_projects_of_one_name_each_get_their_own(self, machine, tmp_path):
        folders = [tmp_path / "work" / "app", tmp_path / "play" / "app"]
        for folder in folders * 2:
            folder.mkdir(parents=True, exist_ok=True)
            bring(machine, item("a"), namespace=None, project=str(folder))
        assert sorted(idea["project"] for idea in machine.ideas().values()) == sorted(
            map(str, folders)
        )

    def test_ideas_are_known_after_their_project_is_renamed(self, machine):
        bring(machine, item("a"), namespace=None)
        machine.call("update", id=1, project="/code/store")
        for project in ("/code/store", "/code/shop"):
            assert bring(machine, item("a"), namespace=None, project=project).result.added == 0
