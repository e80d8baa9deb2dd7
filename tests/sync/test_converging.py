import random
import shutil
from contextlib import suppress

import pytest

from ideamine.app import upkeep
from ideamine.app.ideas import watcher
from ideamine.base.errors import Conflict, InvalidInput, NotFound, Unreachable
from tests.support.judge import data_in, judging, use_api
from tests.support.sandbox import SAMPLE_IDEAS, tool


@pytest.fixture
def laptop(network):
    return network.joined("laptop")


@pytest.fixture
def desktop(network):
    return network.joined("desktop")


def add_ideas(machine, how_many):
    return machine.call("add", text="\n".join(f"- idea {n}" for n in range(how_many)))["ideas"]


def test_offline_a_change_shows_at_once_keeps_its_number_and_the_reply_says_so(
    network, laptop, desktop
):
    network.fault = lambda: "lost"
    with pytest.raises(Unreachable):
        network.sync(laptop)
    reply = laptop.call("add", text="on the train")
    at_home = desktop.add("at home")
    assert "does not answer. 1 change kept here" in reply["message"]
    assert len(laptop.ideas()) == 1

    network.fault = lambda: None
    ideas = network.converge(desktop, laptop)
    assert {number: idea["text"] for number, idea in ideas.items()} == {
        reply["ideas"][0]["id"]: "on the train",
        at_home["id"]: "at home",
    }
    assert "!" not in laptop.call("ls")["message"]


def test_past_its_lease_an_idea_is_renumbered_the_user_is_told_once_and_edits_follow(
    network, laptop, desktop
):
    late = add_ideas(laptop, 21)[-1]
    laptop.call("update", id=late["id"], note="follows it")
    theirs = desktop.add("has the lease")
    assert theirs["id"] == late["id"]

    message = network.sync(laptop)["message"]
    ideas = network.converge(laptop, desktop)

    moved = next(idea for idea in ideas.values() if idea["uid"] == late["uid"])
    assert f"new numbers: #{late['id']} → #{moved['id']}." in message
    assert (moved["notes"][0]["text"], ideas[theirs["id"]]["text"]) == (
        "follows it",
        "has the lease",
    )
    assert "new numbers" not in laptop.call("ls")["message"]


def test_joining_merges_after_a_backup_and_copies_give_no_duplicates(network):
    laptop = network.machine("laptop")
    for machine in (network.hub, laptop):
        machine.call("import_ideas", path=str(SAMPLE_IDEAS))
        machine.add(f"only on {machine.home.folder.name}")
    laptop.close()
    shutil.copytree(laptop.home.folder, laptop.home.folder.with_name("clone"))
    clone = network.machine("clone")

    assert "#18 → #19" in network.join(laptop)["message"]
    network.join(clone)

    ideas = network.converge(laptop, clone)
    assert (len(ideas), ideas[18]["text"], ideas[19]["text"]) == (
        17,
        "only on hub",
        "only on laptop",
    )
    assert list(laptop.home.backups.glob("before-sync-*.db"))


def test_leaving_keeps_a_full_copy_that_goes_on_by_itself(network, laptop, desktop):
    desktop.add("from the desktop")
    network.sync(desktop)
    assert "Left the hub, with a full copy" in laptop.call("sync", off=True)["message"]
    laptop.add("alone")
    assert sorted(idea["text"] for idea in laptop.ideas().values()) == ["alone", "from the desktop"]
    with pytest.raises(Conflict, match="no hub"):
        network.sync(laptop)


def test_tags_and_parts_of_a_rating_merge_and_the_loser_of_a_field_is_kept(
    network, laptop, desktop
):
    uid = laptop.add("dark mode #old")["uid"]
    network.converge(laptop, desktop)
    laptop.call("update", id=uid, add_tags=["ui"], impact=5, title="Earlier")
    desktop.wait(hours=1)
    desktop.call("update", id=uid, tags=["theme"], model="opus", title="Later")

    (idea,) = network.converge(laptop, desktop).values()

    assert (idea["title"], idea["tags"]) == ("Later", ["ui", "theme"])
    assert (idea["triage"]["impact"], idea["triage"]["model"]) == (5, "opus")
    assert "Earlier" in str(desktop.call("ticket", id=uid)["history"])


def test_an_idea_is_triaged_once_and_no_model_overrides_the_user_elsewhere(
    sandbox, model, network, laptop, desktop
):
    use_api(sandbox, model)
    first, _ = add_ideas(laptop, 2)
    network.converge(laptop, desktop)
    desktop.call("update", id=first["id"], status="done")

    def meanwhile(request):
        watcher.run_pass(network.hub.app)
        assert "another machine's triage" in desktop.call("sort")["message"]
        return judging()(request)

    model.respond = meanwhile
    laptop.wait(hours=1)
    watcher.run_pass(laptop.app)
    network.sync(laptop)
    watcher.run_pass(desktop.app)

    assert [len(data_in(request)["ideas"]) for request in model.requests] == [2]
    assert [idea["lane"] for _, idea in sorted(network.converge(laptop, desktop).items())] == [
        "done",
        "do",
    ]


def test_a_repository_is_one_project_wherever_it_is_cloned(sandbox, network):
    git = [tool("git"), "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    here, there = sandbox.project, sandbox.root / "work" / "webshop"
    for words in (["init"], ["commit", "--allow-empty", "-m", "first"], ["clone", here, there]):
        assert sandbox.execute([*git, *words]).returncode == 0
    laptop, desktop = network.joined("laptop", here), network.joined("desktop", there)
    laptop.add("from the laptop")
    network.sync(laptop, desktop)

    (idea,) = desktop.call("ls", here=True)["ideas"]
    assert idea["project"] == str(there)
    desktop.add("from the desktop")
    network.sync(desktop, laptop)
    assert {idea["project"] for idea in laptop.ideas().values()} == {str(here)}


@pytest.mark.parametrize("what", ["restored", "replaced"])
def test_a_hub_that_has_lost_changes_gets_them_back_also_from_a_third_machine(
    network, laptop, desktop, what
):
    laptop.add("before the backup")
    network.sync(laptop)
    network.back_up_hub()
    laptop.add("after the backup")
    laptop.app.settings.set("prompt_log", "on")
    laptop.call("log_prompt", prompt="a prompt")
    network.sync(laptop, desktop)
    if what == "restored":
        network.restore_hub()
    else:
        network.hub = network.machine("another hub")
    add_ideas(network.hub, 3)

    assert len(network.converge(desktop)) == 5
    network.sync(laptop)
    assert len(network.hub.call("list_prompts")["prompts"]) == 1


def test_a_wrong_clock_does_not_cut_the_thirty_days_of_a_removal_short(network, laptop, desktop):
    laptop.wait(days=-400)
    desktop.wait(days=400)
    laptop.call("rm", ids=[laptop.add("by mistake")["id"]])
    network.converge(laptop, desktop)
    for machine in (network.hub, desktop):
        upkeep.daily_chores(machine.app)
        assert len(machine.ideas("removed")) == 1
    for _ in range(11):
        network.hub.wait(days=2.9)
        upkeep.daily_chores(network.hub.app)
    network.sync(laptop)
    assert laptop.ideas("removed") == {}


def test_only_changes_travel(network, laptop, desktop):
    add_ideas(laptop, 700)
    network.converge(laptop, desktop)
    network.bytes = 0
    laptop.add("one more")
    network.sync(laptop, desktop)
    assert (len(desktop.ideas()), network.bytes < 5_000) == (701, True)


@pytest.mark.parametrize(
    "fields",
    [
        {"text": ["a", None]},
        {"status": [None, "soon"]},
        {"triage": [None, {"size": "huge"}]},
        {"note:1": [None, "text"]},
        {"number": [1, -1]},
        {"closed": [None, "yesterday"]},
    ],
    ids=lambda fields: next(iter(fields)),
)
def test_a_change_that_would_break_every_archive_is_refused(network, fields):
    change = {
        "id": "c" * 32,
        "action": "a",
        "verb": "update",
        "kind": "edit",
        "device": "d",
        "actor": "user",
    }
    change |= {"idea": network.hub.add("one")["uid"], "at": network.hub.time, "base": 1}
    network.hub.call(
        "exchange", offer={"holder": "h", "changes": [change | {"id": "ok", "fields": {}}]}
    )
    with pytest.raises(InvalidInput):
        network.hub.call(
            "exchange", offer={"holder": "h", "changes": [change | {"fields": fields}]}
        )


@pytest.mark.parametrize("seed", range(8))
def test_three_machines_converge_through_any_faults_and_lose_nothing(network, seed):
    chance = random.Random(seed)
    machines = [network.joined(name) for name in "abc"]
    for machine in machines:
        machine.wait(days=chance.randint(-3, 3))
    network.back_up_hub()
    cut_off, added, purged, notes = set(), set(), set(), set()
    moves = "add add paste edit edit note rm sync sync sync sync repeat cut kill restore".split()
    for step in range(120):
        machine, move = chance.choice(machines), chance.choice(moves)
        uid = chance.choice([idea["uid"] for idea in machine.ideas().values()] or [None])
        if move == "sync":
            faults = (
                ["lost"] if machine in cut_off else [None, None, "lost", "unanswered", "repeated"]
            )
            network.fault = lambda faults=faults: chance.choice(faults)
            with suppress(Unreachable):
                network.sync(machine)
        elif move == "repeat" and network.delayed:
            network.deliver(*chance.choice(network.delayed))
        elif move == "cut":
            cut_off ^= {machine}
        elif move == "kill":
            network.restart(chance.choice([machine, network.hub]))
        elif move == "restore":
            if chance.random() < 0.3:
                network.restore_hub()
            else:
                network.back_up_hub()
        elif move in ("add", "paste") or not uid:
            added |= {idea["uid"] for idea in add_ideas(machine, 12 if move == "paste" else 2)}
        elif move == "note":
            machine.call("update", id=uid, note=f"note {step}")
            notes.add((uid, f"note {step}"))
        elif move == "rm":
            is_purge = chance.random() < 0.3
            machine.call("rm", ids=[uid], purge=is_purge)
            if is_purge:
                purged.add(uid)
        else:
            edits = [
                {"status": "done"},
                {"title": f"t{step}"},
                {"add_tags": [f"t{step}"]},
                {"size": "l"},
            ]
            with suppress(NotFound):
                machine.call("update", id=uid, **chance.choice(edits))

    network.fault = lambda: None
    network.sync(*machines)
    ideas = [*network.converge(*machines).values(), *network.hub.ideas("removed").values()]

    assert {idea["uid"] for idea in ideas} == added - purged
    assert len({idea["id"] for idea in ideas}) == len(ideas)
    kept = sorted((idea["uid"], note["text"]) for idea in ideas for note in idea["notes"])
    assert kept == sorted(pair for pair in notes if pair[0] not in purged)
