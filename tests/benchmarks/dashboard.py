"""The tray app's memory before the dashboard opens, while it is open, and after it is closed."""

import time

import psutil

from tests.benchmarks.everyday import full_account
from tests.benchmarks.harness import report
from tests.benchmarks.hotkey import await_rest
from tests.support.desktop import DASHBOARD, Desktop
from tests.tray.looking import await_text

# The page is unloaded after 4 seconds, and the app frees its own memory every 10.
_SETTLE_SECONDS = 20
_ROUNDS = 3


def measure_closing():
    """After several rounds, so that a leak would show."""
    with Desktop(full_account()) as desktop:
        tray = desktop.start_tray("--hidden")
        desktop.icon()
        tray.call("recall", query="anything"), tray.call("find", query="anything")
        idle = _settled_megabytes(tray)
        for _ in range(_ROUNDS):
            tray.call("show", view="board")
            desktop.await_focus(DASHBOARD)
            await_text(desktop, "Inbox")
            while_open = _settled_megabytes(tray)
            desktop.press("alt+F4")
            closed = _settled_megabytes(tray)
        tray.call("quit"), tray.process.wait(60)
    yield report(
        "Dashboard closed again, to before it opened",
        f"{closed / idle:.2f} ×",
        "1.1 ×",
        closed / idle <= 1.1,
        f"{idle:.0f} MB before, {while_open:.0f} MB open, {closed:.0f} MB closed",
    )


def _settled_megabytes(tray):
    await_rest(tray)
    time.sleep(_SETTLE_SECONDS)
    app = psutil.Process(tray.process.pid)
    return sum(each.memory_full_info().pss for each in (app, *app.children(recursive=True))) / 1e6
