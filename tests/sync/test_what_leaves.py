"""Which prompts and repositories a machine gives to its hub, and a hub to its devices."""

import pytest

from ideamine.app.sync import hub_client
from ideamine.memory.model import id_for
from tests.support.git import start_repository
from tests.support.transcripts import holding, write_transcript

CHAT = id_for("claude-code", "a")


@pytest.fixture
def laptop(sandbox, network):
    laptop = network.machine("laptop", sandbox.project)
    laptop.app.settings.set("prompt_log", "on")
    laptop.call("log_prompt", prompt="about the quokka", caller={"session": "a"})
    write_transcript(sandbox, "a", "Where does the quokka live now?", "On Rottnest Island.")
    laptop.call("import", source="claude-code")
    return laptop


def on_the_hub(network):
    listed = network.hub.call("list_prompts", caller={"device": "phone"})["prompts"]
    return [each["prompt"] for each in listed]


@pytest.mark.parametrize(
    ("hold_back", "let_go"),
    [
        (
            lambda machine: machine.app.settings.set("prompt_log", "off"),
            lambda machine: machine.app.settings.set("prompt_log", "on"),
        ),
        (
            lambda machine: machine.call("memory", exclude=machine.folder),
            lambda machine: machine.call("memory", include=machine.folder),
        ),
        (
            lambda machine: machine.call("forget", what=CHAT),
            lambda machine: machine.call("restore_memory", id=CHAT),
        ),
    ],
    ids=["the log is off", "its folder is excluded", "its chat is forgotten"],
)
def test_an_old_prompt_stays_here_while(network, laptop, hold_back, let_go):
    hold_back(laptop)
    assert laptop.call("list_prompts", caller={"device": "phone"})["prompts"] == []
    network.join(laptop)
    network.sync(laptop)
    assert holding(network.hub.home.folder, "quokka") == []
    assert not hub_client.has_outbox(laptop.app)
    let_go(laptop)
    network.sync(laptop)
    assert on_the_hub(network) == ["about the quokka"]


def test_a_restored_hub_is_sent_no_prompt_once_the_log_is_off(network, laptop):
    network.hub.add("one")
    network.back_up_hub()
    network.join(laptop)
    laptop.app.settings.set("prompt_log", "off")
    network.restore_hub()
    network.sync(laptop)
    assert on_the_hub(network) == []


def test_the_hub_hides_shows_and_erases_a_chats_prompts_with_the_chat(network, laptop):
    network.join(laptop)
    laptop.app.settings.set("prompt_log", "off")
    laptop.call("forget", what=CHAT)
    network.sync(laptop)
    assert on_the_hub(network) == []
    laptop.call("restore_memory", id=CHAT)
    network.sync(laptop)
    assert on_the_hub(network) == ["about the quokka"]
    laptop.call("forget", what=CHAT, purge=True)
    network.sync(laptop)
    late = {"id": "late", "at": laptop.time, "session": "a", "prompt": "the quokka again"}
    network.hub.call("prompts", prompts=[late])
    assert holding(network.hub.home.folder, "quokka") == []


def test_clearing_erases_on_the_hub_this_machines_prompts_only(network, laptop):
    theirs = {"id": "theirs", "at": laptop.time, "prompt": "from the desktop"}
    network.hub.call("prompts", prompts=[theirs])
    network.join(laptop)
    laptop.call("clear_prompts")
    network.sync(laptop)
    assert on_the_hub(network) == ["from the desktop"]
    assert holding(network.hub.home.folder, "quokka") == []


def test_the_hub_hears_of_a_repository_only_once_it_has_an_idea(sandbox, network, laptop):
    start_repository(sandbox)
    laptop.call("focus")  # It is now known here.
    network.join(laptop)
    assert holding(network.hub.home.folder, "commit:") == []
    laptop.add("dark mode")
    network.sync(laptop)
    assert holding(network.hub.home.folder, "commit:") != []


def test_a_text_that_lost_to_another_machines_stays_in_sight(network):
    network.hub.add("dark mode")
    laptop, desktop = network.joined("laptop"), network.joined("desktop")
    laptop.call("update", id=1, text="dark mode for the shop")
    desktop.wait(hours=1)
    desktop.call("update", id=1, text="dark mode for the blog")
    assert network.converge(laptop, desktop)[1]["text"] == "dark mode for the blog"
    assert "text     dark mode for the shop" in laptop.call("cat", ids=[1])["message"]
    laptop.call("update", id=1, text="dark mode for both")
    assert "overwritten" not in laptop.call("cat", ids=[1])["message"]
