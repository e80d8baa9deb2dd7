"""The built installer under Wine, in an account whose name has a space and accents.

One account goes through the whole life of an install, so these tests run in order.
"""

import json
import subprocess
from contextlib import closing
from pathlib import Path
from unittest import mock

import pytest

import windows_python
from build_installer import INSTALLER, build
from ideamine import __version__
from tests.support.desktop import Desktop
from tests.support.judge import judging
from tests.support.sandbox import REPOSITORY, Sandbox, wait_until
from tests.support.windows import Windows
from wine import as_windows_path

ANY_SCRIPT = "抹茶 идея café 🍨"
CURRENT_VERSION = r"Software\Microsoft\Windows\CurrentVersion"
RUN, UNINSTALL = rf"{CURRENT_VERSION}\Run", rf"{CURRENT_VERSION}\Uninstall\ideamine"
# Longer than the strings of NSIS, and with a variable that has to stay one.
USERS_PATH = ";".join([r"%USERPROFILE%\bin", *(rf"C:\Tools\number {n}" for n in range(80))])


@pytest.fixture(scope="module")
def desktop(tmp_path_factory):
    with (
        closing(Sandbox(tmp_path_factory.mktemp("windows"))) as sandbox,
        Desktop(sandbox) as desktop,
    ):
        yield desktop


@pytest.fixture(scope="module")
def windows(desktop):
    build()
    with closing(Windows(desktop.sandbox, desktop)) as windows:
        path = ["/v", "Path", "/t", "REG_EXPAND_SZ", "/d", USERS_PATH]
        windows.run("reg", "add", r"HKCU\Environment", *path)
        # Wine has no web view, so the app falls back on the browser, which this stands in for.
        (browser := windows.user / "browser.bat").write_text(
            '@set > "%~dp0variables.txt"\n@echo "%~1">> "%~dp0opened.txt"\n'
        )
        windows.env["BROWSER"] = windows.as_windows_sees(browser)
        yield windows


def pages_opened(windows):
    log = windows.user / "opened.txt"
    return log.read_text().split() if log.exists() else []


def shortcuts(windows):
    return list(windows.user.glob("AppData/Roaming/**/ideamine.lnk"))


def texts(windows):
    return [idea["text"] for idea in json.loads(windows.ideamine("ls", "-a", "--json"))["ideas"]]


def test_it_installs_for_the_user_alone(windows):
    assert INSTALLER.stat().st_size < 120e6
    assert windows.install("/AUTOSTART", "/CONNECT") == 0

    app = windows.as_windows_sees(windows.cli.parent)
    assert windows.ideamine("--version").strip() == __version__
    assert windows.registry("Environment")["Path"] == f"{USERS_PATH};{app}"
    assert windows.registry(RUN)["ideamine"].startswith(f'"{app}\\ideamine-tray.exe"')
    assert windows.registry(UNINSTALL)["DisplayVersion"] == __version__
    assert len(shortcuts(windows)) == 1
    licences = (windows.cli.parent / "THIRD-PARTY-LICENSES.txt").read_text()
    assert all(name in licences for name in ("pystray", "onnxruntime", "openssl", "Apache License"))
    assert "\0" not in licences


def test_the_tray_app_is_windowed_and_the_others_are_console_programs(windows):
    def subsystem(program):
        content = program.read_bytes()
        assert __version__.encode("utf-16-le") in content
        header = int.from_bytes(content[0x3C:0x40], "little")
        return {2: "windowed", 3: "console"}[content[header + 0x5C]]

    assert (subsystem(windows.tray), subsystem(windows.cli)) == ("windowed", "console")


def test_with_the_app_down_the_hook_saves_and_search_needs_no_download(windows):
    assert f"Saved #1 · {ANY_SCRIPT}" in windows.prompt(f"/idea {ANY_SCRIPT}")
    assert windows.prompt("an ordinary prompt") is None
    windows.ideamine("add", "monetization: a paid tier")
    found = json.loads(windows.ideamine("find", "make money", "--json"))
    assert (found["ideas"][0]["id"], found["notice"]) == (2, None)
    assert "Published" in windows.ideamine("publish", "--dir", "site")
    windows.ideamine("publish", "off")


def test_it_reads_other_encodings_and_masks_a_key_that_only_the_detector_knows(windows):
    wish = "Показывать ночной тариф в отчёте за месяц, чтобы клиенты видели экономию"
    windows.run(windows.cli, "add", "-", stdin=wish.encode("cp1251"))
    assert wish in texts(windows)
    key = "dop_v1_" + "5f2c8a91d7b3e640" * 4
    kept = windows.ideamine("remember", f"Deploy with {key} only", "--json")
    assert ("REDACTED" in kept, key in kept) == (True, False)


def test_the_tray_its_menu_and_its_hotkey_work_without_a_web_view(windows, desktop):
    windows.start(windows.tray, "--hidden")
    server = windows.server()
    icon = desktop.icon("explorer.exe")
    assert "microsoft-edge/webview2" in wait_until(lambda: server.call("status")["notices"])[0]
    assert f" · {ANY_SCRIPT}!  (" in windows.prompt(f"/idea {ANY_SCRIPT}!")

    desktop.click(icon, button=3)
    menu = wait_until(lambda: desktop.shown_window(lambda w: is_menu(desktop, w)), "the menu")
    left, top, _, _ = desktop.area(menu)
    server.call("update", id=1, due="tomorrow")  # The menu's items change while it is open.
    desktop.xdotool("mousemove", left + 50, top + 28, "sleep", 6, "click", 1)  # Dashboard.
    assert "/#/?code" in wait_until(lambda: pages_opened(windows), "the dashboard")[0]
    inherited = (windows.user / "variables.txt").read_bytes()  # By the browser, from the app.
    assert b"IDEAMINE_SERVE_PORT" in inherited
    assert b"_internal" not in inherited
    assert b"_PYI_" not in inherited

    # Wine sees the keyboard only while one of its windows has the focus.
    with windows.start("notepad") as notepad:
        wait_until(lambda: "Notepad" in (desktop.focused() or ""), "Notepad")
        assert windows.ideamine("installer", "hotkey").strip() == "Alt+Win+I"
        desktop.press("alt+super+i")
        wait_until(lambda: "/capture#" in pages_opened(windows)[-1], "the capture box")
        notepad.kill()


def is_menu(desktop, window):
    return "ideamine-tray.exe" in (window.get_wm_class() or ()) and desktop.area(window)[3] > 100


def test_an_idea_goes_as_far_toward_a_build_as_wine_allows(windows, model):
    """Claude Code for Windows does not start under Wine 8, and this account has no git."""
    model.respond = judging()
    runner = {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "dummy"}
    with mock.patch.dict(windows.env, runner, IDEAMINE_TRIAGE_RUNNER="anthropic"):
        windows.ideamine("sort")
    (folder := windows.user / "shop").mkdir()
    windows.ideamine("edit", "2", "--project", windows.as_windows_sees(folder))
    assert "Brief for 2." in windows.ideamine("go", "2", "--print")
    status, said = windows.run(windows.cli, "build", "2")
    assert (status, "git" in said, said.count("\n")) == (1, True, 1), said
    assert json.loads(windows.ideamine("builds", "--json"))["builds"] == []


def test_an_upgrade_stops_the_app_and_its_servers_and_loses_no_prompt(windows):
    before = windows.owner()["token"]
    chats = [windows.start_mcp_server() for _ in range(2)]
    (leftover := windows.cli.parent / "_internal" / "of the old version.txt").touch()
    (skill := windows.plugin / "skills/idea/SKILL.md").write_text("of the old version")

    answered = windows.upgrade_while_typing()

    assert all(chat.wait(10) is not None for chat in chats)
    assert not leftover.exists()
    assert sorted(path.name for path in windows.folder.iterdir()) == ["app", "uninstall.exe"]
    assert "Save an idea" in skill.read_text()
    assert windows.registry("Environment")["Path"].count("ideamine") == 1
    assert "ideamine" in windows.registry(RUN)
    wait_until(lambda: (windows.owner() or {}).get("token", before) != before, "the tray's return")
    assert {ANY_SCRIPT, *answered} <= set(texts(windows))


def test_an_upgrade_that_cannot_replace_the_app_fails_and_leaves_it_working(windows):
    (windows.folder / "ideamine-setup-old").mkdir()
    holding = "import sys; file = open(sys.argv[1], 'w'); print(flush=True); input()"
    held = windows.as_windows_sees(windows.folder / "ideamine-setup-old" / "held")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with windows.start(windows_python.executable(), "-c", holding, held, **pipes) as holder:
        holder.stdout.readline()
        assert windows.install() == 2
    assert "Saved" in windows.prompt("/idea still here")


def test_uninstalling_takes_everything_back_but_the_ideas(windows):
    wait_until(windows.owner, "the tray")
    windows.start(windows.folder / "uninstall.exe", "/S").wait(60)
    # It returns at once, and goes on as a copy of itself.
    wait_until(lambda: not windows.folder.exists() and not windows.registry(UNINSTALL), seconds=120)

    assert windows.registry("Environment")["Path"] == USERS_PATH
    assert "ideamine" not in windows.registry(RUN)
    assert (shortcuts(windows), windows.our_processes()) == ([], [])
    assert not (windows.user / ".claude").exists()
    assert ANY_SCRIPT in (windows.home / "ideas.json").read_text()


def test_a_chosen_folder_keeps_the_users_files_and_is_never_left_half_removed(windows):
    folder = windows.user.parents[1] / "Tools"
    mine = [folder / name / "mine.txt" for name in ("app.old", "app.new")]
    for file in mine:
        file.parent.mkdir(parents=True), file.touch()
    assert windows.install(r"/D=C:\Tools") == 0
    assert windows.install(r"/D=C:\Other") == 2

    def uninstall():  # With `_?=` it stays in place, and so can be waited for.
        return windows.start(folder / "uninstall.exe", "/S", r"_?=C:\Tools").wait(120)

    cli, settings = folder / "app/ideamine.exe", windows.user / ".claude/settings.json"
    windows.run(cli, "install", "--allow-tools")
    sound = settings.read_bytes()
    settings.write_bytes(sound + b",")
    assert uninstall() == 2
    settings.write_bytes(sound)
    aside = cli.rename(folder / "in quarantine")
    assert uninstall() == 2
    assert windows.registry("Environment")["Path"].endswith(r"C:\Tools\app")

    aside.rename(cli)
    assert uninstall() == 0
    assert windows.registry("Environment")["Path"] == USERS_PATH
    assert (cli.parent.exists(), [file.exists() for file in mine]) == (False, [True, True])


def test_the_smoke_test_of_the_workflow_passes(windows):
    python, results = windows_python.executable(), windows.user / "results"
    window = as_windows_path(Path(__file__).with_name("stand_in_window.py"))
    pythonw = as_windows_path(python.with_stem("pythonw"))
    # It always succeeds, or the app would go on to a real browser.
    (windows.user / "browser.bat").write_text(f'@"{pythonw}" "{window}" %*\n@exit 0\n')
    windows.env |= windows_python.search_path()
    script = as_windows_path(REPOSITORY / "packaging/smoke_test.py")
    status, said = windows.run(python, script, windows.as_windows_sees(results), seconds=900)
    assert status == 0, said
    assert sorted(file.name for file in results.glob("*.png")) == ["box.png", "dashboard.png"]
    assert (windows.registry(UNINSTALL), windows.our_processes()) == ({}, [])
