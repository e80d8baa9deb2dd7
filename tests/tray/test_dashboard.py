import time
from contextlib import closing, suppress

import psutil
import pytest

from ideamine.tray import windows
from tests.support.desktop import DASHBOARD
from tests.support.proxy_servers import HttpProxy
from tests.support.sandbox import wait_until
from tests.tray.looking import Indicator, await_text

pytestmark = pytest.mark.slow


def test_capture_reaches_the_open_board_and_no_cache(sandbox, desktop):
    sandbox.run("install")
    tray = desktop.start_tray()
    desktop.await_focus(DASHBOARD)
    desktop.icon()
    assert "Welcome" not in await_text(desktop, "Board")

    desktop.open_box()
    desktop.type("zanzibar ferry times")
    desktop.press("Return")
    desktop.await_focus(DASHBOARD)
    await_text(desktop, "Inbox\n1")

    tray.call("quit")
    assert tray.process.wait(30) == 0
    holders = [p for p in sandbox.root.rglob("*") if p.is_file() and b"zanzibar" in p.read_bytes()]
    assert sandbox.home / "archive.db" in holders
    assert {path.name for path in holders if sandbox.home not in path.parents} <= {
        "notifications.jsonl"
    }


def test_only_the_first_start_welcomes(desktop):
    for expected in ("Welcome to ideamine", "Board"):
        tray = desktop.start_tray()
        desktop.await_focus(DASHBOARD)
        await_text(desktop, expected)
        tray.call("quit")
        assert tray.process.wait(30) == 0


def test_menu_opens_views_and_raising_keeps_the_one_shown(sandbox, desktop, tray):
    indicator = Indicator(desktop, tray)
    tray.call("add", text="Miles as well as kilometres")
    sandbox.run("edit", "1", "--lane", "do")
    sandbox.run("note", "1", "asked for by cyclists")

    indicator.choose("Settings")
    desktop.await_focus(DASHBOARD)
    await_text(desktop, "Capture hotkey")
    indicator.choose("Next: #1 Miles as well as kilometres")
    await_text(desktop, "asked for by cyclists")

    desktop.press("alt+F4")
    desktop.await_hidden(DASHBOARD)
    tray.call("stop")  # Logs browsers out, which the window is not one of.
    indicator.choose("Dashboard")
    desktop.await_focus(DASHBOARD)
    desktop.press("F5")
    sandbox.run("note", "1", "and by runners")
    await_text(desktop, "and by runners")


def test_the_windows_use_no_proxy(desktop):
    with closing(HttpProxy()) as proxy:
        desktop.start_tray(env={"http_proxy": proxy.url})
        desktop.await_focus(DASHBOARD)
        await_text(desktop, "Welcome to ideamine")
    assert proxy.hosts == []


def renderers(tray):
    children = psutil.Process(tray.process.pid).children(recursive=True)
    return {child.pid for child in children if _name(child) == "WebKitWebProcess"}


def _name(process):
    with suppress(psutil.NoSuchProcess):
        return process.name()


def test_closing_ends_its_renderer_and_opening_resumes_the_view(sandbox, desktop, tray):
    tray.call("add", text="Miles as well as kilometres")
    sandbox.run("note", "1", "asked for by cyclists")
    of_the_box = wait_until(lambda: renderers(tray))
    tray.call("show", view="idea/1")
    for _ in range(2):
        desktop.await_focus(DASHBOARD)
        await_text(desktop, "asked for by cyclists")
        assert renderers(tray) > of_the_box
        desktop.press("alt+F4")
        wait_until(lambda: renderers(tray) == of_the_box, "the dashboard's renderer to end")
        tray.call("show")

    desktop.await_focus(DASHBOARD)
    desktop.open_box()
    desktop.type("still listening")
    desktop.press("Return")
    wait_until(lambda: tray.call("ls")["total"] == 2, "the capture")
    assert tray.call("status")["notices"] == []


def test_closing_keeps_a_page_that_has_unsaved_text(desktop, tray):
    tray.call("show", view="board")
    desktop.await_focus(DASHBOARD)
    await_text(desktop, "Board")
    desktop.press("ctrl+k")
    desktop.type("half a thought")
    await_text(desktop, "half a thought")
    before = renderers(tray)

    desktop.press("alt+F4")
    desktop.await_hidden(DASHBOARD)
    time.sleep(3 * windows._UNLOAD_AFTER_SECONDS)  # Nothing shows that the page has said no.
    tray.call("show")
    desktop.await_focus(DASHBOARD)
    await_text(desktop, "half a thought")
    assert renderers(tray) == before
