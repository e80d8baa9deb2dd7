"""Every machine of a hub reads the same past from the history."""

from tests.support.judge import verdict


def test_an_undo_and_a_conflict_give_one_timeline_everywhere(network):
    laptop, desktop = network.joined("laptop"), network.joined("desktop")
    done, contested = (laptop.add(text)["uid"] for text in ("dark mode", "export"))
    laptop.call("update", id=done, status="done")
    network.converge(laptop, desktop)
    finishes = laptop.call("timeline")["finishes"]

    laptop.call("update", id=done, status="doing")
    laptop.call("undo")
    laptop.call("update", id=contested, status="doing")
    desktop.wait(days=1)
    desktop.call("save_verdicts", verdicts=[verdict(desktop.idea(contested)["id"], verdict="skip")])
    network.converge(laptop, desktop)

    timeline = network.hub.call("timeline")
    assert laptop.call("timeline") == desktop.call("timeline") == timeline
    assert timeline["finishes"] == finishes
    name, _, end, _ = timeline["phases"][contested][-1]
    assert (name, end) == ("doing", None)
