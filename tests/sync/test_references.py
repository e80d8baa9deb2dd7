"""What we wrote about an idea names it by today's number, after it has been renumbered."""

import json
import re
from contextlib import closing
from dataclasses import replace

import pytest

from ideamine.app.builds.closing_commits import follow_commits
from ideamine.app.memory import entry_store
from ideamine.base.caller import Caller
from ideamine.base.clock import now
from ideamine.ideas import table
from tests.support import release
from tests.support.council import BRIEF, deliberating
from tests.support.git import commit, start_repository
from tests.support.judge import use_api, verdict
from tests.support.machine import Machine


def strangers(machine, count=6):
    machine.add("\n".join(f"- stranger {letter}" for letter in "abcdefgh"[:count]))


def named(ideas, text):
    """A text with each number replaced by the start of that idea's own text."""
    return re.sub(r"#(\d+)", lambda match: f"<{ideas[int(match[1])]['text'].split()[0]}>", text)


def remarks(ideas):
    """Every note, reason and brief that has a number, with the ideas that it names."""
    texts = []
    for idea in ideas.values():
        texts += [note["text"].partition(": ideamine/")[0] for note in idea["notes"]]
        texts += [(idea["triage"] or {}).get(key, "") for key in ("why", "brief")]
    return sorted(named(ideas, text) for text in texts if "#" in text)


PLANNED = ["From the plan for <Warn>", "From the plan for <Warn>", "Planned as <Fetch>, <Send>"]


@pytest.fixture
def seated(sandbox, model):
    use_api(sandbox, model)
    model.respond = deliberating


def plan(machine):
    """Makes #1, which is like #2, and planned as #3 and #4. Returns the run and that action."""
    machine.add(BRIEF["idea"])
    machine.add("Tell and warn gardeners the evening before a frost.")
    machine.app.finder.index_all()
    run = machine.call("council", id=1)["run"]
    return run, machine.call("accept_backlog", run=run)["action"]


def remember_a_build(machine, idea):
    text = f"Built #{idea['id']} {idea['title']}: as in pull request #1"
    entry = entry_store.draft(machine.app, Caller(folder=machine.folder), "outcome", text)
    entry_store.store(machine.app, replace(entry, about=idea["uid"]))


def vault_text(machine):
    return "".join(file.read_text() for file in (machine.home.folder / "vault").rglob("*.md"))


def test_after_a_join_every_reader_has_todays_numbers(sandbox, seated, model, network):
    strangers(network.hub)
    laptop = network.machine("laptop", sandbox.project)
    run, accepting = plan(laptop)
    remember_a_build(laptop, laptop.idea(1))
    laptop.add("- Copy that fixes #5\n- Other about #3")
    laptop.call("merge", id=5, into=2)
    laptop.call("update", id=6, note="Typed: see #1")
    judged = verdict(6, why="Overlaps with #2.", brief="Do #4 first. Close #3 on GitHub.")
    laptop.call("save_verdicts", verdicts=[judged])

    network.join(laptop)
    ideas = network.converge(laptop, network.joined("desktop"))
    assert remarks(ideas) == sorted(
        [
            *PLANNED,
            "Merged from <Copy>: Copy that fixes <stranger>",
            "Typed: see <stranger>",
            "Overlaps with <Tell>.",
            "Do <Send> first. Close <stranger> on GitHub.",
        ]
    )
    assert remarks({idea["id"]: idea for idea in laptop.copy()["ideas"]}) == remarks(ideas)
    shown = laptop.call("cat", ids=[7])["message"]
    assert "Planned as #9, #10" in shown
    assert ideas[9]["uid"] not in shown
    for text in (laptop.call("show_run", run=run)["message"], vault_text(laptop)):
        assert "Similar idea #8 (inbox)" in text.replace("\\", "")
    assert re.search(r"Built #7 Warn.*pull request #1", vault_text(laptop).replace("\\", ""))

    # The corrections are no edits of the user's, and do not stand in the way of undo.
    assert "left" not in laptop.call("undo", action=accepting)["message"]
    assert laptop.idea(7)["notes"] == []


def test_what_the_user_has_typed_in_our_phrases_stays(sandbox, network):
    strangers(network.hub)
    laptop = network.machine("laptop", sandbox.project)
    laptop.add("- first\n- Built #1 on Jenkins is broken")
    laptop.call("remember", text="Built #2 on Jenkins is the last good one", kind="learning")
    laptop.call("decide", about=2, verdict="killed")
    run = laptop.call("council", title="Frost", idea="Idea #2 of the workshop", offline=True)["run"]
    network.join(laptop)
    assert "Built #2 on Jenkins" in laptop.call("focus")["message"]
    assert "Built #1 on Jenkins" in laptop.call("decisions")["decisions"][0]["text"]
    assert "Idea #2 of the" in laptop.call("show_run", run=run)["message"].replace("\\", "")


def test_a_suggestion_and_an_export_follow_too(sandbox, seated, internet, network, tmp_path):
    strangers(network.hub)
    laptop = network.machine("laptop", sandbox.project)
    plan(laptop)
    project = str(sandbox.project)
    suggestion = laptop.call("roadmap", project=project)["suggestions"][0]
    laptop.call("accept_suggestion", id=suggestion["id"])
    network.join(laptop)
    ideas = laptop.ideas()
    accepted = laptop.call("last_roadmap", project=project)["suggestions"][0]["accepted"]
    assert named(ideas, accepted) == "idea <Cover>"
    for name in ("ideas.md", "ideas.csv"):
        laptop.call("export", path=str(tmp_path / name))
        assert "Planned as #9, #10" in (tmp_path / name).read_text("utf-8").replace("\\", "")
        laptop.call("import_ideas", path=str(tmp_path / name))
        assert laptop.ideas() == ideas


def test_a_brief_that_a_merge_has_carried_over_follows(network):
    laptop = network.machine("laptop")
    laptop.add("- first\n- second\n- kept\n- copy")
    judged = [verdict(3, why="Like #1.", brief=""), verdict(4, brief="Build on #2.")]
    laptop.call("save_verdicts", verdicts=judged)
    laptop.call("merge", id=4, into=3)
    strangers(network.hub)
    network.join(laptop)
    expected = ["Build on <second>."] * 2 + ["Like <first>.", "Merged from <copy>: copy"]
    assert remarks(laptop.ideas()) == expected


def test_a_correction_gives_way_to_a_triage_that_it_had_not_seen(network):
    laptop = network.machine("laptop")
    laptop.add("- first\n- second")
    laptop.call("save_verdicts", verdicts=[verdict(2, why="Needs #1.")])
    strangers(network.hub)
    network.join(laptop)
    network.fault = lambda: "lost"
    with network.hub.app.editing(Caller(actor="system"), "renumber") as editor:
        for number in (7, 8):
            editor.renumber(table.by_number(editor.db, number)[0])
    laptop.call("save_verdicts", verdicts=[verdict(8, why="Better than #7.")])
    network.fault = lambda: None
    assert remarks(network.converge(laptop)) == ["Better than <first>."]


def test_a_passport_brings_its_texts_in_the_numbers_of_here(sandbox, seated, machine, tmp_path):
    strangers(machine)
    remember_a_build(machine, machine.idea(1))
    with closing(Machine(tmp_path / "laptop", sandbox.project)) as laptop:
        laptop.wait(days=1)
        run, _ = plan(laptop)
        remember_a_build(laptop, laptop.idea(1))
        laptop.call("passport", path=str(tmp_path / "all.json"))
    sandbox.run("import", "passport", str(tmp_path / "all.json"))
    ideas = machine.ideas()
    assert remarks(ideas) == PLANNED
    vault = named(ideas, vault_text(machine).replace("\\", ""))
    assert "Similar idea <Tell>" in vault
    assert set(re.findall(r"Built <(\w+)> (\w+)", vault)) == {("Warn",) * 2, ("stranger",) * 2}
    assert "Similar idea #8" in machine.call("show_run", run=run)["message"].replace("\\", "")


def test_a_commit_from_before_the_join_closes_no_stranger(sandbox, network):
    start_repository(sandbox)
    strangers(network.hub)
    laptop = network.machine("laptop", sandbox.project)
    laptop.time = network.hub.time = f"{int(now()[:4]) - 1}-01-01T09:00:00.000Z"
    laptop.add("- dark mode\n- light mode")
    commit(sandbox, "Dark\n\nCloses IDEA-1")
    laptop.ideas()
    commit(sandbox, "Light\n\nCloses IDEA-2")
    laptop.time = f"{int(now()[:4]) + 1}-01-01T09:00:00.000Z"
    network.join(laptop)
    follow_commits(laptop.app)
    assert [idea["text"] for idea in laptop.ideas("done").values()] == ["light mode", "dark mode"]


@pytest.mark.slow
@pytest.mark.parametrize("old", ["hub", "notes", "notes and join"])
def test_with_the_last_release(sandbox, seated, old):
    hub = sandbox.other_account("hub")

    def write():
        sandbox.run("add", BRIEF["idea"])
        sandbox.run("runs", "accept", sandbox.json("council", "1")["run"])
        sandbox.run("add", "Copy of it")
        sandbox.run("merge", "4", "1")

    expected = sorted([*PLANNED, "Merged from <Copy>: Copy of it"])
    with release.released(hub):
        hub.run("add", "- stranger a\n- stranger b\n- stranger c")
        url = release.serve_as_hub(hub)
        if old == "hub":
            write()
        else:
            with release.released(sandbox):
                write()
                if old == "notes and join":
                    release.join(sandbox, hub, url)
                    assert remarks(sandbox.ideas()) != expected
        if old != "notes and join":
            release.join(sandbox, hub, url)
        sandbox.run("sync", "now")
        assert remarks(sandbox.ideas()) == remarks(hub.ideas()) == expected
    stored = json.loads((sandbox.home / "ideas.json").read_text())["ideas"]
    assert remarks({idea["id"]: idea for idea in stored}) == expected
