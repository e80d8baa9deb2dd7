import pytest

from ideamine.app import upkeep
from ideamine.base.errors import Conflict, InvalidInput, NotFound
from tests.support.judge import verdict


@pytest.fixture(autouse=True)
def _samples(sandbox):
    sandbox.add_samples()


@pytest.mark.parametrize(
    ("number", "status", "lane"),
    [
        (14, "start", "doing"),
        (14, "Finished", "done"),
        (14, "drop", "dropped"),
        (14, "maybe", "maybe"),
        (4, "inbox", "inbox"),
        (2, "reopen", "do"),
        (11, "reopen", "inbox"),
        pytest.param(10, "reopen", "do", id="a skipped idea is really queued"),
    ],
)
def test_moving(machine, number, status, lane):
    (idea,) = machine.call("update", id=f"#{number}", status=status)["ideas"]
    assert idea["lane"] == lane
    assert ("closed" in idea) is (lane in ("done", "dropped"))
    assert lane != "doing" or idea["started"] == idea["updated"]


def test_a_new_verdict_keeps_the_rest_of_the_triage(machine):
    before = machine.idea(4)["triage"]
    machine.call("update", id=4, status="maybe")
    assert machine.idea(4)["triage"] == before | {"verdict": "maybe", "by_hand": ["verdict"]}


def test_a_model_for_an_unjudged_idea_queues_it(machine):
    (idea,) = machine.call("update", id=14, model="opus")["ideas"]
    assert (idea["lane"], idea["triage"]["model"], "at" in idea["triage"]) == ("do", "opus", False)


def test_a_title_that_the_user_wrote_outlives_a_new_text(machine):
    machine.call("update", id=14, title="Mine")
    assert machine.call("update", id=14, text="other words")["ideas"][0]["title"] == "Mine"
    assert machine.call("update", id=14, title="")["ideas"][0]["title"] == "other words"


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("print labells for the seed trays\nin braille too", "Judged title 14"),
        ("For the spring sale:\nprint labells for the seed trays", "Judged title 14"),
        ("print labels for the seed trays", "Judged title 14"),
        ("order more compost", "order more compost"),
    ],
)
def test_triages_title_stays_until_the_text_is_about_something_else(machine, text, title):
    machine.call("update", id=14, text="print labells for the seed trays")
    machine.call("save_verdicts", verdicts=[verdict(14)])
    assert machine.call("update", id=14, text=text)["ideas"][0]["title"] == title


def test_new_text_brings_its_title_and_tags_and_keeps_tags_set_by_hand(machine):
    machine.call("update", id=14, add_tags=["Garden"])
    (idea,) = machine.call("update", id=14, text="laminate the labels #diy")["ideas"]
    assert (idea["title"], idea["tags"]) == ("laminate the labels", ["garden", "diy"])


@pytest.mark.parametrize(
    ("operation", "arguments", "error", "message"),
    [
        ("update", {"ids": [4, 6, 99], "status": "done"}, NotFound, "No idea #6, #99."),
        ("rm", {"ids": [4, 99]}, NotFound, "No idea #99."),
        ("rm", {"ids": [4, "all"]}, InvalidInput, "'all' is not the number"),
        ("rm", {"ids": [10**30]}, InvalidInput, "is not the number"),
        ("update", {"id": 4}, InvalidInput, "Nothing to change"),
        ("update", {"id": 4, "text": " "}, InvalidInput, "needs some text"),
        ("update", {"id": 4, "note": ""}, InvalidInput, "A note needs some text"),
        ("update", {"id": 4, "status": "soon"}, InvalidInput, "'soon' is not one of"),
        ("update", {"id": 4, "impact": 9}, InvalidInput, "impact should be 5 or less"),
        ("update", {"id": 4, "colour": "red"}, InvalidInput, "no argument 'colour'"),
        ("update", {"id": 4, "project": "nowhere"}, InvalidInput, "No project or folder"),
    ],
)
def test_a_bad_request_changes_nothing(machine, operation, arguments, error, message):
    before = machine.ideas()
    with pytest.raises(error, match=message):
        machine.call(operation, **arguments)
    assert machine.ideas() == before


@pytest.mark.parametrize(
    ("operation", "arguments"),
    [("update", {"id": 4, "note": "n"}), ("rm", {"ids": [4]}), ("undo", {})],
)
def test_a_repeated_request_applies_once(machine, operation, arguments):
    machine.call("update", id=5, status="done")
    machine.call("update", id=7, status="done")
    machine.call(operation, caller={"change_id": "same-request"}, **arguments)
    once = machine.ideas()
    machine.call(operation, caller={"change_id": "same-request"}, **arguments)
    assert machine.ideas() == once


class TestUndo:
    def test_it_walks_back_one_action_at_a_time(self, machine):
        def contents():
            undated = {"updated": None, "restored": None}
            return {number: idea | undated for number, idea in machine.ideas().items()}

        earlier = []
        for operation, arguments in [
            ("add", {"text": "- one\n- two"}),
            ("update", {"ids": [4, 18], "status": "done", "note": "shipped"}),
            ("update", {"id": 4, "text": "new words #new", "project": ""}),
            ("rm", {"ids": [3, 19]}),
        ]:
            earlier.append(contents())
            machine.call(operation, **arguments)
        while earlier:
            machine.call("undo")
            assert contents() == earlier.pop()
        with pytest.raises(NotFound, match="Nothing to undo"):
            machine.call("undo")

    def test_it_spares_other_actors_and_names_what_they_changed_since(self, machine):
        machine.call("update", id=14, title="Mine", status="done")
        machine.call("update", id=14, title="The watcher's", caller={"actor": "watcher"})

        reply = machine.call("undo")

        assert (machine.idea(14)["title"], machine.idea(14)["lane"]) == ("The watcher's", "inbox")
        assert "left title alone" in reply["message"]

    def test_it_can_pick_an_action_or_one_idea(self, machine):
        action = machine.call("update", id=4, status="done")["action"]
        machine.call("rm", ids=[5, 7])
        machine.call("update", id=8, status="done")
        machine.call("undo", action=action)
        machine.call("undo", id=5)
        lanes = {number: idea["lane"] for number, idea in machine.ideas().items()}
        assert (lanes[4], lanes[5], 7 in lanes, lanes[8]) == ("do", "do", False, "done")

    def test_an_undone_capture_can_be_brought_back(self, machine):
        machine.add("second thoughts")
        machine.call("undo")
        assert machine.call("undo", id=18)["ideas"][0]["lane"] == "inbox"

    def test_after_a_purge_it_does_not_slip_to_an_earlier_action(self, machine):
        machine.call("update", id=4, status="done")
        machine.call("rm", ids=[5], purge=True)
        assert "cannot be undone" in machine.call("undo")["message"]
        assert machine.idea(4)["lane"] == "done"

    def test_a_removal_lasts_thirty_days(self, machine):
        machine.call("rm", ids=[4, 16])
        for _ in range(29):
            machine.wait(days=1)
            upkeep.daily_chores(machine.app)
        machine.call("undo", id=4)
        machine.wait(days=2)
        upkeep.daily_chores(machine.app)

        assert (4 in machine.ideas(), machine.ideas("removed")) == (True, {})
        assert b"brassicas" not in machine.home.archive.read_bytes()


def test_a_merge_loses_nothing_and_is_undone_whole(machine):
    before = machine.ideas()
    machine.call("merge", id=3, into=14)

    kept, dropped = machine.idea(14), machine.idea(3)
    notes = [note["text"] for note in kept["notes"]]
    assert notes == [
        *(n["text"] for n in before[3]["notes"]),
        f"Merged from #3: {before[3]['text']}",
    ]
    assert (dropped["lane"], dropped["dup_of"]) == ("dropped", 14)
    with pytest.raises(Conflict, match="already"):
        machine.call("merge", id=3, into=14)
    with pytest.raises(Conflict, match="#3 is dropped"):
        machine.call("merge", id=14, into=3)

    machine.call("undo")
    for number in (3, 14):
        assert machine.idea(number) | {"updated": ""} == before[number] | {"updated": ""}


def test_a_purge_says_where_a_merge_left_a_copy(machine):
    machine.call("merge", id=4, into=14)
    assert machine.idea(14)["tags"] == ["print", "weather", "alerts"]
    assert "copied it to #14" in machine.call("rm", ids=[4], purge=True)["message"]
