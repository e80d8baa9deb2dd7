"""The windows on Windows, with a stand-in for WebView2, which runs nowhere else."""

import sys
from queue import SimpleQueue
from types import SimpleNamespace
from unittest.mock import MagicMock, patch

import pytest
import webview

from ideamine.owner import Owner
from ideamine.tray import page
from ideamine.tray.systems import webview2
from ideamine.tray.windows import NativeWindows
from tests.support.sandbox import wait_until
from tests.tray import dotnet

BOX, DASHBOARD = "ideamine capture", "ideamine"
SELF_HEALING = """FrameRenderProcessExited UtilityProcessExited SandboxHelperProcessExited
    GpuProcessExited PpapiPluginProcessExited PpapiBrokerProcessExited UnknownProcessExited"""


@pytest.fixture
def app(machine, monkeypatch):
    # Neither the timers' threads nor the interpreter's setting may outlast this test.
    monkeypatch.setattr("ideamine.owner.chores.schedule", lambda *_: None)
    monkeypatch.setattr("sys.setswitchinterval", lambda _: None)
    system = dotnet.Windows()
    app = SimpleNamespace(system=system, forms=system.forms, tabs=SimpleQueue(), troubles=[])
    monkeypatch.setattr("webbrowser.open", app.tabs.put)
    monkeypatch.setattr(webview, "windows", [])
    create = webview.create_window

    def create_window(**options):
        window = create(**options)
        if not window.hidden:
            system.build(window)
        return window

    def start(*outcomes):
        system.starts.extend(outcomes)
        app.windows = NativeWindows(
            owner, system, lambda: True, system.on_main_thread, app.troubles.append
        )
        system.build(webview.windows[0])
        system.pump()

    monkeypatch.setattr(webview, "create_window", create_window)
    with Owner(machine.home, "serve") as owner:
        app.start = start
        yield app


def open_both(app):
    app.start()
    app.windows.show_capture()
    app.windows.show_dashboard("settings")
    app.system.pump()
    return [app.forms[title] for title in (BOX, DASHBOARD)]


def fail(app, kind, *forms):
    for form in forms:
        form.webview.fail(kind)
    app.system.pump()


@pytest.mark.parametrize("kind", ["RenderProcessExited", "BrowserProcessExited"])
def test_both_windows_come_back_logged_in_after_each_crash(app, kind):
    forms = open_both(app)
    for _ in range(2):
        before = [form.webview for form in forms]
        fail(app, kind, *forms)
        for form, old in zip(forms, before, strict=True):
            assert form.is_visible
            assert form.webview.token
            assert form.Controls == [form.webview] == [form.browser.webview]
            is_replaced = kind == "BrowserProcessExited"
            assert (old.is_disposed, form.webview.is_selected) == (is_replaced, is_replaced)
    assert (app.troubles, app.tabs.empty()) == ([], True)


def test_a_process_that_webview2_restarts_itself_leaves_the_page_alone(app):
    box, _ = open_both(app)
    token = box.webview.token
    for kind in SELF_HEALING.split():
        fail(app, kind, box)
    assert box.webview.token == token


def test_a_page_is_replaced_when_it_stays_hung_but_not_when_it_is_slow_now_and_then(
    app, monkeypatch
):
    box, _ = open_both(app)
    first = box.webview
    for seconds, is_replaced in [(0, False), (3, False), (600, False), (615, True)]:
        monkeypatch.setattr(webview2, "time", SimpleNamespace(monotonic=lambda at=seconds: at))
        fail(app, "RenderProcessUnresponsive", box)
        assert (box.webview is not first) == is_replaced
    assert box.webview.token


def test_windows_that_keep_crashing_give_way_to_the_browser(app):
    forms = open_both(app)
    for _ in range(4):
        fail(app, "BrowserProcessExited", *forms)
    assert not any(form.is_visible for form in forms)
    dashboard, box = sorted(app.tabs.get(timeout=30) for _ in forms)
    assert "/capture#/?code=" in box
    assert "/#/settings?code=" in dashboard
    assert "has crashed" in app.troubles[-1]


def test_a_start_that_fails_once_is_tried_again(app):
    app.start("fails")
    app.windows.show_capture()
    assert app.forms[BOX].is_visible
    assert app.forms[BOX].webview.token
    assert app.troubles == []


def test_no_blank_window_is_shown_if_it_never_starts(app):
    app.start(*["fails"] * 10)
    assert "has not started" in app.troubles[-1]
    assert app.tabs.empty()
    app.windows.show_capture()
    assert "/capture#" in app.tabs.get(timeout=30)
    app.windows.show_dashboard("settings")
    assert "/#/settings" in app.tabs.get(timeout=30)
    assert not any(form.is_visible for form in app.forms.values())


def test_the_browser_stands_in_for_a_silent_one_until_it_does_start(app, monkeypatch):
    monkeypatch.setattr(page, "_START_SECONDS", 0)
    app.start("silent")
    box = app.forms[BOX]
    app.windows.show_capture()
    assert "/capture#" in app.tabs.get(timeout=30)
    assert not box.is_visible
    wait_until(lambda: app.system.pump() or app.troubles)

    box.webview.complete(True)
    app.system.pump()
    app.windows.show_capture()
    assert box.is_visible
    assert app.troubles[-1] is None


@pytest.mark.parametrize("starts", [["silent"], ["fails"] * 4])
def test_a_box_that_has_failed_is_tried_again_a_while_later(app, monkeypatch, starts):
    with monkeypatch.context() as patches:
        if starts == ["silent"]:
            patches.setattr(page, "_START_SECONDS", 0)
        app.start(*starts)
    box = app.forms[BOX]
    first = box.webview
    app.windows.show_capture()
    app.system.pump()
    assert box.webview is first

    monkeypatch.setattr(page, "_RESTARTS_WITHIN_SECONDS", 0)
    app.windows.show_capture()
    app.system.pump()
    assert not box.is_visible  # A tab has stood in once more.
    app.windows.show_capture()
    assert box.is_visible
    assert box.webview.token
    assert app.troubles[-1] is None


def test_a_crashed_control_that_cannot_be_disposed_of_is_replaced_all_the_same(app):
    box, _ = open_both(app)
    box.webview.Dispose = MagicMock(side_effect=RuntimeError("0x8007139F"))
    fail(app, "BrowserProcessExited", box)
    assert box.is_visible
    assert box.webview.token


def test_on_macos_a_page_whose_process_ends_is_loaded_again():
    view = MagicMock(uid="master")
    cocoa = MagicMock()
    cocoa.BrowserView.BrowserDelegate = object
    cocoa.BrowserView.get_instance = lambda name, value: getattr(view, name) is value and view
    missing = ("AppKit", "PyObjCTools", "ideamine.tray.systems.carbon", "webview")
    modules = {name: MagicMock() for name in missing} | {"webview.platforms.cocoa": cocoa}
    with patch.dict(sys.modules, modules):
        from ideamine.tray.systems.macos import MacOS

        system = MacOS()
        system.load_web_view()
    system.set_up_window(view, True, page.Page(lambda _: "a new link", print), print)
    cocoa.BrowserView.BrowserDelegate().webViewWebContentProcessDidTerminate_(view.webview)
    view.gui.load_url.assert_called_once_with("a new link", uid="master")


def close_dashboard(app, monkeypatch, answer):
    """`answer` stands for the page, when it is asked for the view to resume."""
    monkeypatch.setattr("ideamine.tray.windows._UNLOAD_AFTER_SECONDS", 0)
    window = webview.windows[1]
    window.gui = SimpleNamespace(evaluate_js=lambda *_: answer())
    window.events.closing.set()
    app.system.pump()
    app.windows.unload_closed_dashboard()
    app.system.pump()


def test_a_closed_dashboard_loses_its_control_and_resumes_in_a_new_one(app, monkeypatch):
    box, dashboard = open_both(app)
    old = dashboard.webview
    close_dashboard(app, monkeypatch, lambda: "#/table?q=miles")
    assert (old.is_disposed, dashboard.Controls, box.webview.is_disposed) == (True, [], False)

    app.windows.show_dashboard("")
    app.system.pump()
    assert (dashboard.is_visible, dashboard.Controls) == (True, [dashboard.webview])
    assert dashboard.webview.token
    assert "#/table?q=miles&code=" in webview.windows[1].real_url
    assert (app.troubles, app.tabs.empty()) == ([], True)


def test_a_dashboard_with_unsaved_text_or_opened_meanwhile_keeps_its_control(app, monkeypatch):
    _, dashboard = open_both(app)
    close_dashboard(app, monkeypatch, lambda: None)
    assert (dashboard.is_visible, dashboard.webview.is_disposed) == (False, False)
    close_dashboard(app, monkeypatch, lambda: app.windows.show_dashboard("") or "#/")
    assert (dashboard.is_visible, dashboard.webview.is_disposed) == (True, False)
