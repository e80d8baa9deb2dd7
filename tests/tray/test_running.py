import signal

import psutil
import pytest

from tests.support.desktop import DASHBOARD
from tests.support.sandbox import wait_until
from tests.tray.looking import Indicator

pytestmark = [pytest.mark.slow, pytest.mark.real_starts]

ENDINGS = {
    "menu": lambda desktop, tray: Indicator(desktop, tray).choose("Quit"),
    "command": lambda desktop, tray: desktop.sandbox.run("quit"),
    "sigterm": lambda desktop, tray: tray.process.terminate(),
    "ctrl+c": lambda desktop, tray: tray.process.send_signal(signal.SIGINT),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_quitting_leaves_nothing_behind(sandbox, desktop, ending):
    tray = desktop.start_tray()
    desktop.await_focus(DASHBOARD)
    desktop.icon()
    children = psutil.Process(tray.process.pid).children(recursive=True)
    assert children

    ENDINGS[ending](desktop, tray)
    assert tray.process.wait(30) == 0
    assert [child for child in children if child.is_running()] == []
    assert sandbox.owner() is None
    assert list((sandbox.root / "tmp").iterdir()) == []
    assert "Traceback" not in desktop.tray_errors()


def test_quitting_while_it_starts(desktop):
    tray = desktop.start_tray()
    tray.process.terminate()
    assert tray.process.wait(30) == 0


def test_closing_hides_and_a_second_launch_raises(sandbox, desktop):
    tray = desktop.start_tray()
    desktop.await_focus(DASHBOARD)
    window = desktop.windows()[DASHBOARD]
    assert desktop.property(window, "_NET_WM_ICON")
    assert window.get_wm_normal_hints().min_width == 400

    desktop.press("alt+F4")
    desktop.await_hidden(DASHBOARD)
    sandbox.run()
    desktop.await_focus(DASHBOARD)

    desktop.open_other_app()
    desktop.press("x")
    sandbox.run()
    desktop.await_focus(DASHBOARD)
    assert desktop.windows()[DASHBOARD] == window
    assert sandbox.owner()["pid"] == tray.process.pid


def test_background_server_makes_way_and_web_off_spares_the_tray(sandbox, desktop):
    sandbox.run("install")
    sandbox.run("web")
    background = psutil.Process(sandbox.owner()["pid"])

    tray = desktop.start_tray("--hidden")
    wait_until(lambda: not background.is_running() or background.status() == psutil.STATUS_ZOMBIE)
    desktop.icon()

    assert "The tray app keeps running" in sandbox.prompt("/ideas-web off")
    desktop.open_box()
    desktop.type("still logged in")
    desktop.press("Return")
    desktop.await_notification("still logged in")
    assert tray.process.poll() is None
