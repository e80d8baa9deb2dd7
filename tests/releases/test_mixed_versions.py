"""A hub and its machines upgrade one at a time. Release 1.0.0 runs for real on one side."""

import pytest

from tests.support.release import join, released, serve_as_hub

pytestmark = pytest.mark.slow


def listed(sandbox, *keys):
    return [tuple(idea.get(key) for key in ("title", *keys)) for idea in sandbox.ideas().values()]


def sync(*sandboxes):
    for each in (*sandboxes, *sandboxes[:-1]):
        each.run("sync", "now")


def test_order_and_dates_pass_through_a_hub_of_the_release(sandbox):
    hub, laptop = sandbox.other_account("hub"), sandbox.other_account("laptop")
    with released(hub):
        url = serve_as_hub(hub)
        assert hub.run("edit", "1", "--top", check=False).returncode == 2
        join(sandbox, hub, url)
        join(laptop, hub, url)
        ideas = sandbox.json("add", "- a #billing/stripe\n- b due:2099-03-01\n- c")["ideas"]
        sandbox.run("edit", ideas[0]["uid"], "--before", ideas[1]["uid"])
        hub.run("note", ideas[1]["uid"], "from the hub")
        sync(sandbox, laptop)
        expected = [("c", None, []), ("a", None, ["billing/stripe"]), ("b", "2099-03-01", [])]
        assert listed(laptop, "due", "tags") == expected
        assert laptop.ideas() == sandbox.ideas()
    assert listed(hub, "due", "tags") == expected


def test_a_machine_of_the_release_loses_nothing_and_agrees_after_its_upgrade(sandbox):
    hub, old = sandbox.other_account("hub"), sandbox.other_account("old")
    url = serve_as_hub(hub)
    join(sandbox, hub, url)
    a, b, c = (idea["uid"] for idea in sandbox.json("add", "- a\n- b\n- c")["ideas"])
    with released(old):
        join(old, hub, url)
        hub.run("quit")
        sandbox.run("edit", a, "--due", "2099-03-01", "--top")
        sandbox.run("wait", a, b)
        old.run("note", a, "from the old machine")
        old.run("wait", a, c)
        serve_as_hub(hub)
        sync(sandbox, old)
        # Of two lists, 1.0.0 shows only the later.
        assert listed(old, "due", "waits_on")[-1] == ("a", "2099-03-01", [c])
    for each in (sandbox, hub, old):
        assert listed(each, "due", "waits_on")[0] == ("a", "2099-03-01", [b, c])
