"""What a machine and a hub refuse, and what is left as it was."""

import pytest

from ideamine.base.errors import Conflict, InvalidInput, NotFound, Unreachable


@pytest.fixture
def laptop(network):
    return network.joined("laptop")


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"new": " "}, InvalidInput, "Give the device a name"),
        ({"new": "two\nlines"}, InvalidInput, "Give the device a name"),
        ({"new": "x" * 61}, InvalidInput, "up to 60 characters"),
        ({"new": "phone"}, Conflict, "has a token already"),
        ({"revoke": "Phone"}, NotFound, "No device is called 'Phone'"),
    ],
)
def test_a_wrong_name_leaves_the_devices_as_they_were(machine, arguments, error, cause):
    token = machine.call("tokens", new="phone")["token"]
    with pytest.raises(error, match=cause):
        machine.call("tokens", **arguments)
    assert [device["name"] for device in machine.call("tokens")["devices"]] == ["phone"]
    assert machine.app.devices.name_of(token, machine.time) == "phone"


@pytest.mark.parametrize(
    ("url", "token", "cause"),
    [
        ("ftp://hub.example", "t", "not a hub's address"),
        ("https://hub.example", "hub_…", "not a token"),
    ],
)
def test_a_wrong_address_or_token_joins_nothing(network, url, token, cause):
    with pytest.raises(InvalidInput, match=cause):
        (machine := network.machine("new")).call("sync", url=url, token=token)
    with pytest.raises(Conflict, match="has no hub"):
        network.sync(machine)


def test_another_kind_of_server_is_not_joined(network, monkeypatch):
    monkeypatch.setattr(network, "deliver", lambda path, body: {"status": "ok"})
    with pytest.raises(Unreachable, match="not an ideamine hub"):
        network.join(machine := network.machine("new"))
    assert machine.app.settings.get("sync_url") == ""


def test_a_member_is_no_hub_to_others(laptop):
    with pytest.raises(Conflict, match="has joined another hub"):
        laptop.call("exchange", offer={"holder": "other"})


@pytest.mark.parametrize(
    "harm", [{"at": "2026-10-01T09:00:00Z"}, {"base": -1}, {"idea": "x" * 65}], ids=str
)
def test_neither_side_takes_an_unsound_change_and_nothing_is_skipped(
    network, laptop, monkeypatch, harm
):
    def deliver_harmed(path, body):
        reply = deliver(path, body)
        for change in reply.get("answer", {}).get("changes", ()):
            change.update(harm)
            harmed.append(change)
        return reply

    network.hub.add("one")
    deliver, harmed = network.deliver, []
    monkeypatch.setattr(network, "deliver", deliver_harmed)
    with pytest.raises(Unreachable, match="cannot read"):
        network.sync(laptop)
    assert laptop.ideas() == {}
    with pytest.raises(InvalidInput):
        network.hub.call("exchange", offer={"holder": "other", "changes": harmed})

    monkeypatch.setattr(network, "deliver", deliver)
    assert [idea["text"] for idea in network.converge(laptop).values()] == ["one"]


def test_with_the_hub_away_the_prompts_say_that_they_are_this_machines_only(network, laptop):
    laptop.call("log_prompt", prompt="fix the login")
    network.fault = lambda: "lost"
    reply = laptop.call("list_prompts")
    assert [each["prompt"] for each in reply["prompts"]] == ["fix the login"]
    assert "this machine's only" in reply["notice"]
