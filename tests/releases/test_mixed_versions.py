"""A hub and its machines cannot all upgrade at one moment. Nothing is lost in between."""

import pytest

from tests.support.pictures import files_with, image, saved
from tests.support.release import join, released, serve_as_hub

pytestmark = pytest.mark.slow


def listed(sandbox, *keys):
    return [tuple(idea.get(key) for key in ("title", *keys)) for idea in sandbox.ideas().values()]


def sync(*sandboxes):
    for each in (*sandboxes, *sandboxes[:-1]):
        each.run("sync", "now")


def test_a_hub_that_is_upgraded_last_gets_all_that_it_could_not_take(sandbox):
    hub = sandbox.other_account("hub")
    sandbox.run("config", "prompt_log", "on")
    with released(hub):
        join(sandbox, hub, serve_as_hub(hub))
        sandbox.run("add", "a due:2099-03-01", "--attach", saved(sandbox.project))
        sandbox.serve().call("log_prompt", prompt="Why is checkout slow?")
        sync(sandbox)
        assert "Why is checkout slow?" in hub.run("prompts").stdout
        sandbox.run("prompts", "clear")
        sandbox.run("sync", "now", check=False)
    serve_as_hub(hub)
    sync(sandbox)
    assert listed(hub, "due") == [("a", "2099-03-01")]
    assert files_with(hub.home, image())
    assert hub.json("prompts")["prompts"] == []


def test_a_machine_that_is_upgraded_last_loses_nothing_and_then_agrees(sandbox):
    hub, old = sandbox.other_account("hub"), sandbox.other_account("old")
    url = serve_as_hub(hub)
    join(sandbox, hub, url)
    a, b, c = (idea["uid"] for idea in sandbox.json("add", "- a\n- b\n- c")["ideas"])
    with released(old):
        join(old, hub, url)
        hub.run("quit")
        sandbox.run("edit", a, "--due", "2099-03-01", "--top", "--attach", saved(sandbox.project))
        sandbox.run("wait", a, b)
        old.run("note", a, "from the old machine")
        old.run("wait", a, c)
        serve_as_hub(hub)
        sync(sandbox, old)
        # Of two lists, 1.0.0 shows only the later.
        assert listed(old, "due", "waits_on")[-1] == ("a", "2099-03-01", [c])
    sync(old)
    for each in (sandbox, hub, old):
        assert listed(each, "due", "waits_on")[0] == ("a", "2099-03-01", [b, c])
        assert files_with(each.home, image())
