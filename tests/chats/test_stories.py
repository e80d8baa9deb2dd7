"""A chat's title, what it did and what it left open, with no model."""

import pytest

from tests.support.git import git, start_repository

REPORT = "The importer now reads night rates from the tariff file, and rounds them to whole cents."
PLAN = "# Plan: Night rates for the tariff importer\n\n## Context\n\nRates differ after ten."


def test_thanks_and_shipping_erase_nothing(machine, record, imported):
    chat = record().user("Can you add night rates to the tariff importer?").edit("src/rates.py")
    chat.claude(f"{REPORT}\n\n**Next steps:**\n- Handle public holidays\n- Commit and push\n")
    chat.branch = "feat/night-rates"
    chat.user("commit and push").run(
        "git add -A && git commit -m 'Read night rates' && git push",
        "[feat/night-rates 3fa2c91b] Read night rates\n 1 file changed",
    )
    chat.run("gh pr create --fill", "https://example.com/acme/shop/pull/41\n").claude("Pushed.")
    chat.tool("Write", {"file_path": "/tmp/scratch.txt"}).exchange("thanks!", "You're welcome!")
    memory = imported()
    assert memory["title"] == "Add night rates to the tariff importer?"
    assert f"Done: {REPORT}" in memory["summary"]
    assert memory["next_steps"] == ["Handle public holidays"]
    assert [memory[name] for name in ("branch", "files", "commits", "pull_request")] == [
        "feat/night-rates",
        ["src/rates.py"],
        ["3fa2c91b Read night rates"],
        "https://example.com/acme/shop/pull/41",
    ]
    record("two").exchange("Why are the rates in src wrong?", "They are read as text, py style.")
    imported()
    for query in ("rates.py", "src/rates.py", "3fa2c91", "3fa2c91b77e0", "feat/night-rates"):
        assert machine.call("search", query=query)["matches"][0]["name"] == memory["id"], query


@pytest.mark.parametrize(
    ("prompt", "title"),
    [
        (f"Implement the following plan:\n\n{PLAN}", "Night rates for the tariff importer"),
        ("fix the lint errors", "Fix rounding of night rates"),
        ("have a look at SHOP-12", "SHOP-12: Fix rounding of night rates"),
        ("Rates look odd. Please round night tariffs to cents.", "Round night tariffs to cents"),
    ],
)
def test_a_title_tells_what_the_chat_was_about(record, imported, prompt, title):
    chat = record().user(prompt).edit("rates.py").claude(REPORT).user("commit this")
    chat.run("git commit -qm 'Fix rounding of night rates'").claude("Committed.")
    assert imported()["title"] == title


def test_a_title_from_tasks_shows_the_whole_and_a_weak_one_says_where(record, imported):
    chat = record()
    chat.branch = "me/shop-12"
    steps = ["Read the importer", "Parse night tariffs", "Round to cents"]
    todos = [{"content": each, "status": "pending"} for each in steps]
    chat.user("take the next ticket").tool("TodoWrite", {"todos": todos}).claude(REPORT)
    assert imported()["title"].endswith("SHOP-12: Parse night tariffs; Round to cents")
    remark = "The rounding of night tariffs loses a cent " + "again and again, " * 8
    record("two").user(f"Medium Severity\n\n{remark}").edit("src/rates.py").claude("Mended.")
    title = imported("two")["title"]
    assert (title[:28], title[-12:]) == ("The rounding of night tariff", "… (rates.py)")
    chat = record("three")
    chat.branch = "me/night-tariffs"
    chat.user("fix the tests").edit("/home/me/.claude/plans/a.md").edit("rates.py").claude("Green.")
    assert imported("three")["title"] == "fix the tests (rates.py, branch: night tariffs)"


def test_a_title_record_counts_only_if_it_is_of_this_chat(record, imported):
    chat = record().add("summary", summary="Passkeys for login", leafUuid="of-another-chat")
    chat.exchange("Round night tariffs to cents", REPORT)
    assert imported()["title"] == "Round night tariffs to cents"
    chat.add("summary", summary="Rounding in the importer", leafUuid="one-2")
    assert imported()["title"] == "Rounding in the importer"


def test_unfinished_tasks_are_open_in_either_kind_of_list(record, imported):
    todos = [
        {"content": "Parse the file", "status": "completed"},
        {"content": "Convert the currency", "status": "pending"},
    ]
    record().user("Import the tariffs").tool("TodoWrite", {"todos": todos}).claude(REPORT)
    chat = record("two").user("Export the tariffs")
    for number, subject in enumerate(["Write the header", "Quote the cells", "Zip it"], 1):
        chat.tool("TaskCreate", {"subject": subject}, f"Task #{number} created successfully")
    for number, status in (("1", "completed"), ("2", "in_progress"), ("3", "deleted")):
        chat.tool("TaskUpdate", {"taskId": number, "status": status})
    chat.claude(REPORT)
    assert imported()["next_steps"] == ["Convert the currency"]
    assert imported("two")["next_steps"] == ["Quote the cells"]


def test_a_chat_that_stops_midway_or_on_a_question_says_so(record, imported):
    record().exchange("Import the tariffs", REPORT).user("Now convert the currency").edit("a.py")
    record("two").user("Add night rates").tool("ExitPlanMode", {"plan": PLAN}, "User has approved")
    record("three").exchange("Import the tariffs", f"{REPORT} Want me to add weekend rates too?")
    record("four").exchange("Import the tariffs", f"{REPORT} Is there anything else?")
    assert [imported(each)["next_steps"] for each in ("one", "two", "three", "four")] == [
        ["Unfinished: Convert the currency"],
        ["Carry out the plan: Night rates for the tariff importer"],
        ["Add weekend rates too?"],
        [],
    ]


def test_a_new_chat_is_told_first_of_its_own_branch(sandbox, machine, record, imported):
    start_repository(sandbox)
    git(sandbox, "switch", "-c", "feat/night-rates")
    record(branch="feat/night-rates", day="2026-06-01").exchange("Import the tariffs", REPORT)
    for session in ("two", "three"):
        record(session).exchange(f"Restyle the basket, take {session}", "It has round corners.")
    imported()
    machine.call("memory", on=True)
    lines = machine.call("chat_started", caller={"session": "new"})["message"].splitlines()
    assert "on this branch" in lines[2]
    assert "night rates" in lines[2]
    assert "on branch main" in lines[3]


def test_a_prompt_with_no_topic_is_cued_with_nothing(sandbox, machine, record, imported):
    sandbox.add_model()
    prompts = ["commit, push and pr it", "review your changes please", "night rates of the tariffs"]
    chat = record().exchange("Import the tariffs", REPORT)
    for prompt in prompts:
        chat.exchange(prompt, f"I did as you asked: {prompt}. All is well.")
    imported()
    machine.call("memory", on=True)
    told = [machine.call("chat_prompted", prompt=p, caller={"session": p}) for p in prompts]
    assert [bool(each["message"]) for each in told] == [False, False, True]


def test_the_files_that_a_subagent_edited_count(sandbox, record, imported):
    chat, helper = record().exchange("Import the tariffs", REPORT), record("agent-1")
    helper.path = chat.path.with_suffix("") / "subagents" / "agent-1.jsonl"
    helper.user("You parse the file").edit("parser.py")
    assert imported()["files"] == ["parser.py"]


def test_no_way_of_wrapping_up_erases_what_is_open(record, imported):
    chat = record().exchange("Import the tariffs", f"{REPORT}\n\nNext: backfill the refunds")
    for prompt in (
        "great, that did the trick",
        "commit this with a sensible message",
        "thank you, you're a star",
        "<command-name>/model</command-name><command-args>opus</command-args>",
    ):
        chat.exchange(prompt, "All right.")
        assert imported()["next_steps"] == ["backfill the refunds"], prompt


def test_only_what_git_committed_is_a_commit(record, imported):
    chat = record().user("Import the tariffs").run('git commit --dry-run -m "Tried"')
    chat.run("cat > ship.sh <<EOF\ngit commit -m 'Scripted'\nEOF")
    chat.run('if true; then git -C "/my repo" commit -m One; fi', "[main 1111111] One")
    chat.run("git --no-pager commit -m Tow", "[main 2222222] Tow")
    chat.run("git commit --amend -m Two", "[main 3333333] Two").claude(REPORT)
    assert imported()["commits"] == ["1111111 One", "3333333 Two"]
