"""What the user corrects, refuses or is told to be wrong does not come back as it was."""

import json

import pytest

from tests.support.judge import use_api
from tests.support.mock_model import text

QUESTION = "Which port does the staging database listen on?"
ANSWER = "The staging database listens on port 5433, behind the pooler that the platform team runs."


def views(machine):
    """Everything that shows a chat's words to the user or to another chat."""
    machine.call("memory", on=True)
    return [
        json.dumps(machine.call("recall", query="staging database port")),
        json.dumps(machine.call("search", query="staging database port")),
        machine.call("chat_prompted", prompt=QUESTION, caller={"session": "a"})["message"],
        machine.call("chat_started", caller={"session": "b"})["message"],
    ]


@pytest.mark.parametrize(
    "correct",
    [lambda summary: summary.replace("5433", "6543"), lambda _: "Staging is on 6543."],
    ids=["in place", "rewritten"],
)
def test_a_corrected_value_is_given_everywhere(machine, record, imported, correct):
    chat = record().exchange(QUESTION, ANSWER)
    chat.exchange("Connect to the staging database", f"Connected on port 5433. {ANSWER}")
    machine.call("edit_memory", id=(memory := imported())["id"], summary=correct(memory["summary"]))
    chat.exchange("thanks", "You're welcome!")
    imported()
    assert [("6543" in view, "5433" in view) for view in views(machine)] == [(True, False)] * 4


def test_a_correction_is_shown_first_wherever_it_was_typed(machine, record, imported):
    record().exchange(QUESTION, ANSWER * 7)
    summary = imported()["summary"].replace("Answered:", "It has moved to 6543.\nAnswered:")
    machine.call("edit_memory", id=imported()["id"], summary=summary)
    assert imported()["gist"].startswith("It has moved to 6543.")
    assert all("6543" in view.partition("5433")[0] for view in views(machine))


@pytest.mark.parametrize(
    "what_followed",
    [
        lambda chat: chat.refuse("use 6543").claude("Switched."),
        lambda chat: chat.exchange("no, it's 6543", "Switched."),
        lambda chat: chat.exchange("hm, I see 6543 here", "You're right. Switched."),
        lambda chat: chat.run("cat config").claude("I was wrong. It is 6543."),
        lambda chat: chat.exchange("Restyle the basket page a little", "Restyled it.").exchange(
            "Run the seeds", "Correction: the staging database is on 6543."
        ),
        lambda chat: chat.user("Assume 6543, and go on", parentUuid="one-0").claude("Done."),
    ],
)
def test_an_answer_that_did_not_stand_comes_with_what_followed(
    machine, record, imported, what_followed
):
    chat = record().add("system").exchange(QUESTION, ANSWER)
    what_followed(chat).user("Rename the basket to cart").edit("cart.py").claude("Renamed. " * 20)
    imported()
    for query in ("staging database port", "pooler of the platform team"):
        (episode,) = machine.call("recall", query=query)["episodes"]
        assert "6543" in episode["text"].partition("5433")[0]


def test_a_refused_last_answer_is_not_how_the_chat_stands(machine, record, imported):
    record().exchange(QUESTION, ANSWER).exchange("no, it's 6543", "Switched.")
    imported()
    assert all("6543" in view.partition("5433")[0] for view in views(machine))


def test_only_the_edited_field_stays_as_the_chat_goes_on(machine, record, imported):
    chat = record().exchange(QUESTION, ANSWER)
    as_the_form_sends = {k: imported()[k] for k in ("id", "summary", "key_points", "next_steps")}
    machine.call("edit_memory", **as_the_form_sends, title="Staging")
    chat.user("Seed the orders").edit("seed.py").claude(f"Seeded. {ANSWER}\nNext: index the orders")
    memory = imported()
    assert (memory["title"], memory["next_steps"]) == ("Staging", ["index the orders"])
    assert "Seeded" in memory["summary"]
    assert "port" in machine.call("edit_memory", id=memory["id"], reset=True)["memory"]["title"]


def test_a_models_summary_leaves_the_users_words(sandbox, machine, model, record, imported):
    use_api(sandbox, model)
    record().exchange(QUESTION, ANSWER)
    machine.call("edit_memory", id=imported()["id"], summary="Staging is on 6543.")
    theirs = {"title": "Port 5433", "summary": "On 5433.", "key_points": [], "next_steps": []}
    model.respond = lambda request: text(json.dumps(theirs))
    assert "Your edits stay (summary)" in machine.call("summarize", id=imported()["id"])["message"]
    assert (imported()["title"], imported()["summary"]) == ("Port 6543", "Staging is on 6543.")


def test_a_swapped_word_counts_in_its_own_sentence_only(machine, record, imported):
    chat = record().exchange("Where do the backups go?", "Staging dumps go to the cold bucket.")
    chat.user("Speed the orders up").edit("a.sql")
    chat.claude(f"Added the customer index on staging. {'It is quick. ' * 6}\nNext: wipe staging")
    summary = imported()["summary"].replace("index on staging", "index on production")
    machine.call("edit_memory", id=imported()["id"], summary=summary)
    assert imported()["next_steps"] == ["wipe staging"]
    assert "Staging dumps" in machine.call("recall", query="cold bucket")["message"]
    assert "index on staging" not in machine.call("recall", query="customer index")["message"]
