"""What the hook's operations leave undone, so that they stay quick. The benchmarks time them."""

import pytest

from ideamine.app import upkeep
from ideamine.base import settings_file
from ideamine.search.long_texts import LongTexts
from ideamine.store.database import Database
from tests.support.vaults import write_notes


def calls_of(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)

    def counted(*arguments):
        calls.append(arguments)
        return original(*arguments)

    monkeypatch.setattr(owner, name, counted)
    return calls


def test_with_nothing_pending_an_operation_is_preceded_by_few_reads(machine, monkeypatch):
    machine.add("cache the rates")
    upkeep.catch_up(machine.app)
    transactions = calls_of(monkeypatch, Database, "connection")
    upkeep.catch_up(machine.app)
    assert 0 < len(transactions) <= 4


@pytest.mark.parametrize(
    ("prompt", "is_cued"),
    [
        ("why does the deploy fail on Fridays when the cache is cold?", True),
        ("a cold Friday is no day to deploy gnomes", False),
    ],
)
def test_passages_are_read_for_a_prompt_only_if_one_may_be_cued(
    machine, monkeypatch, prompt, is_cued
):
    note = "The deploy fails on Fridays when the cache is cold."
    write_notes(machine.home.folder / "vault", {"outage.md": note})
    machine.home.settings.set("memory", "on")
    assert machine.call("recall", query=prompt)["notes"]
    readings = calls_of(monkeypatch, LongTexts, "passages")

    reply = machine.call("chat_prompted", prompt=prompt, caller={"source": "hook", "session": "a"})

    assert (note in reply["message"], bool(readings)) == (is_cued, is_cued)


def test_a_capture_finds_its_duplicate_although_the_app_has_yet_to_index_that(server):
    for number, text in enumerate(["export the invoices", "resize avatars", "archive old tabs"]):
        assert server.call("add", text=text)["similar"] == []
        (similar,) = server.call("add", text=text)["similar"]
        assert (similar["id"], similar["to"]) == (2 * number + 1, 2 * number + 2)


def test_an_event_reads_the_settings_once_and_still_sees_what_it_sets(machine, monkeypatch):
    settings = machine.home.settings
    machine.add("cache the rates")
    readings = calls_of(monkeypatch, settings_file, "read")
    with settings.read_once():
        machine.add("resize the avatars")
        assert len(readings) == 1
        settings.set("memory", "on")
        assert settings.is_on("memory")
    with settings.read_once():
        settings.path.write_text("{}")
    assert not settings.is_on("memory")
