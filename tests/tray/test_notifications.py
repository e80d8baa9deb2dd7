import json

import pytest

from tests.support.desktop import BOX
from tests.support.sandbox import SAMPLE_IDEAS

pytestmark = pytest.mark.slow


def test_each_capture_is_confirmed_once_whatever_its_route(sandbox, desktop, tray):
    tray.call("install")
    sandbox.prompt("/idea Offline maps for the hiking view")
    sandbox.run("add", "-", stdin="- one thing\n- another")
    desktop.await_notification("2 ideas")
    # With no owner.json, a command writes to the archive by itself.
    (sandbox.home / "owner.json").unlink()
    sandbox.run("add", "offline maps for hiking view")

    hook, paste, direct = desktop.await_notification("#4")
    assert hook.startswith("💡 Saved #1 · Offline maps for the hiking view")
    assert paste == "💡 Saved 2 ideas: #2, #3  (3 in inbox)"
    assert direct.endswith("\nsimilar to #1 (inbox): Offline maps for the hiking view")


def test_old_spooled_and_imported_ideas_are_not_announced(sandbox, desktop):
    sandbox.run("add", "saved before the start")
    spooled = {"change_id": "a" * 32, "text": "spooled", "at": "2020-01-01T00:00:00.000Z"}
    (sandbox.home / "spool").mkdir(exist_ok=True)
    (sandbox.home / "spool" / "old.json").write_text(json.dumps({**spooled, "source": "hook"}))
    tray = desktop.start_tray("--hidden")
    sandbox.run("import", "ideas", SAMPLE_IDEAS)
    tray.call("add", text="<b>Tom & Jerry</b>")

    (notification,) = desktop.await_notification("Jerry")
    assert "&lt;b&gt;Tom &amp; Jerry&lt;/b&gt;" in notification
    assert tray.call("find", query="spooled")["total"] == 1


def test_replies_are_repeated_only_when_asked_and_never_twice(sandbox, desktop, tray):
    tray.call("install")
    sandbox.prompt("/ideas-ls")
    sandbox.prompt("/idea first")
    desktop.await_notification("first")

    tray.call("config", key="notify_replies", value="on")
    sandbox.prompt("/idea second")
    desktop.await_notification("second")
    done = sandbox.prompt("/ideas-done 1")
    desktop.await_notification(done)

    tray.call("config", key="notify_captures", value="off")
    tray.call("add", text="unannounced")
    third = sandbox.prompt("/idea third")
    assert desktop.await_notification("third") == [
        "💡 Saved #1 · first  (1 in inbox)",
        "💡 Saved #2 · second  (2 in inbox)",
        done,
        third,
    ]


def test_a_reminder_is_shown_when_it_is_due(desktop, tray):
    tray.call("remind", text="water the ferns tomorrow")
    tray.call("remind", text="in 0 minutes renew the cert")
    assert desktop.await_notification("cert") == ["⏰ renew the cert"]


def test_what_became_of_the_marks_is_told_after_the_box_has_closed(desktop, tray):
    tray.call("add", text="a till due:2031-03-05")
    assert desktop.await_notification("till")[0].endswith("\nDue on Wednesday, 2031-03-05.")
    tray.call("config", key="notify_captures", value="off")
    for text in ("nothing to remark", "a counter @shop"):
        desktop.open_box()
        desktop.type(text)
        desktop.press("Return")
        desktop.await_hidden(BOX)
    assert desktop.await_notification("counter")[1:] == [
        "💡 Saved #3 · a counter @shop  (3 in inbox)\n"
        "There is no project called shop. The idea has no project."
    ]
