import pytest

from ideamine.app import upkeep
from ideamine.chats.open_ends import find_deferrals
from tests.ideas import relevance
from tests.support.git import commit, start_repository
from tests.support.judge import sent_data, use_api
from tests.support.transcripts import holding, write_transcript
from tests.support.vaults import write_notes

CODE = "".join(f"def rate_{n}(): return {n}\n" for n in range(40))


@pytest.mark.parametrize("cases", ["first", "second"])
def test_what_is_shown_is_mostly_relevant_and_most_of_what_is_due_is_shown(sandbox, cases):
    sandbox.add_model()
    for precision, recall, wrong in relevance.measure(sandbox, cases).values():
        assert (precision >= 0.9, recall >= 0.6) == (True, True), wrong


def test_triage_gets_the_relevant_memory_within_a_budget(sandbox, machine, model):
    use_api(sandbox, model)
    for part in "headers footers totals dates logos margins fonts colours borders".split():
        machine.call("remember", kind="gotcha", text=f"Invoice PDF {part} break", why="x" * 60)
    machine.call("remember", kind="decision", text="Deploys happen on Tuesdays")
    machine.add("invoice PDF breaks")
    machine.call("sort")
    lines = sent_data(model.requests[0])["ideas"][0]["memory"]
    assert 0 < len("".join(lines)) <= 400
    assert all("gotcha: Invoice PDF" in line and "(shop, " in line for line in lines)


def test_a_memory_is_marked_once_its_file_has_changed_much(sandbox, machine):
    (file := sandbox.project / "rates.py").write_text(CODE)
    machine.call("remember", kind="gotcha", text="The surcharge in rates.py is rounded twice")
    saved = machine.call("save", summary="Reworked the surcharge in rates.py")["memory"]["id"]
    file.write_text(CODE.replace("\n", "\r\n") + "def one_more(): pass")
    assert machine.call("recall", query="surcharge")["stale"] == {}
    file.write_text("RATES = {}")
    assert (
        machine.call("recall", query="surcharge")["message"].count("rates.py has changed much") == 2
    )
    for _ in range(2):
        assert "May be stale" in machine.call("resume", id=saved)["message"]
    sandbox.project.rename(sandbox.user / "unplugged")
    assert machine.call("recall", query="surcharge")["stale"] == {}


@pytest.mark.parametrize(
    ("sentence", "is_put_off"),
    [
        ("Let's handle the pagination later.", True),
        ("- **Rate limiting** is out of scope for this change.", True),
        ("The cache invalidation can go in a follow-up.", True),
        ("I skipped the Windows tests for now.", True),
        ("TODO: add retry logic later.", True),
        ("Let's use Python 3.11 or later.", False),
        ("The variable goes out of scope when the block ends.", False),
        ("We can see that the later call wins.", False),
        ("We defer the import to keep the start quick.", False),
        ("Ok, we can deal with that later.", False),
        ("Should we leave the pagination for later?", False),
        ("Don't leave the migration for later.", False),
        ("The later version of the parser is faster.", False),
        ("```\n# leave the cleanup for later\n```", False),
    ],
)
def test_what_counts_as_put_off(sentence, is_put_off):
    assert bool(list(find_deferrals(sentence))) == is_put_off


def test_a_dismissed_loose_end_stays_away_and_old_chats_offer_none(sandbox, machine):
    turns = [
        "Make the shipping rates load from the table",
        "Done. Customs fees are out of scope here.",
    ]
    (
        write_transcript(sandbox, "old", *turns, day="2026-01-01"),
        write_transcript(sandbox, "new", *turns),
    )
    machine.call("import", source="claude-code")
    (end,) = machine.call("loose_ends")["loose_ends"]
    machine.call("loose_ends", dismiss=[end["id"]])
    machine.call("import", source="claude-code", reimport=True)
    assert (machine.call("loose_ends")["loose_ends"], machine.ideas()) == ([], {})


def fill_with_frost(sandbox, machine):
    write_notes(sandbox.home / "vault", {"Garden.md": "Fleece keeps the frost off."})
    write_transcript(
        sandbox, "a", "Why is the frost forecast late? " * 3, "The frost feed is cached."
    )
    machine.call("import", source="claude-code")
    machine.call("remember", kind="rule", text="Always give frost margins in kelvin")
    machine.call("council", id=machine.add("Frost alerts for gardeners")["id"], offline=True)


def test_one_search_finds_every_kind_from_any_folder(sandbox, machine):
    fill_with_frost(sandbox, machine)
    found = sandbox.json("search", "frost", cwd=sandbox.user)["matches"]
    assert {each["kind"] for each in found} == {"idea", "note", "chat", "rule", "plan"}
    sandbox.run("config", "search_everything", "off")
    assert [each["kind"] for each in sandbox.json("search", "frost")["matches"]] == ["idea"]


def test_a_purge_takes_the_context_along_and_an_excluded_project_has_none(sandbox, machine):
    write_transcript(sandbox, "chat", "Why does the okapi flicker?", "It is drawn twice.")

    def captured():
        number = machine.add("fix that", caller={"session": "chat"})["id"]
        upkeep.run_deferred_work(machine.app)
        return machine.call("backstory", id=number)["backstory"]["context"]

    assert captured()["asked"] == "Why does the okapi flicker?"
    machine.call("rm", ids=[1], purge=True)
    assert holding(sandbox.home, "okapi") == []
    machine.call("config", key="memory_exclude", value=str(sandbox.project))
    assert captured() == {}


def test_each_switch_turns_its_part_off(sandbox, machine):
    start_repository(sandbox)
    for setting in machine.call("config")["settings"]:
        if setting["group"] == "loop":
            machine.call("config", key=setting["key"], value="off")
    (file := sandbox.project / "rates.py").write_text(CODE)
    machine.call("remember", kind="rejected", text="Caching the rates in rates.py")
    file.unlink()
    assert machine.call("recall", query="caching rates")["stale"] == {}
    assert machine.call("add", text="cache the rates in rates.py")["past"] == []
    upkeep.run_deferred_work(machine.app), commit(sandbox, "Closes IDEA-1"), machine.wait(days=8)
    asked = {"prompt": "cache the rates in rates.py", "caller": {"session": "s"}}
    assert machine.call("chat_prompted", **asked)["for_the_user"] == ""
    machine.call("update", id=1, status="doing", caller={"source": "mcp", "session": "s"})
    assert (machine.call("backstory", id=1)["message"], machine.idea(1)["lane"]) == ("", "doing")
    write_transcript(
        sandbox, "a", "Make the shipping rates load " * 3, "Customs fees are out of scope."
    )
    machine.call("import", source="claude-code")
    assert machine.call("loose_ends")["loose_ends"] == []
    sandbox.run("install")
    assert "modules" not in (sandbox.claude_folder / "skills/ideamine/hooks/hooks.json").read_text()
