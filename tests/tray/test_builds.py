from pathlib import Path

import pytest

from tests.support.builder import Hang, report, shell, write
from tests.support.sandbox import wait_until
from tests.support.workshop import Workshop
from tests.tray.looking import Indicator, await_text

pytestmark = pytest.mark.slow


def test_the_tray_shows_what_runs_and_tells_once_how_each_build_ends(sandbox, desktop, model):
    shop = Workshop(sandbox, model)
    for title in ("Greet <b>user_id</b>", "Choose a colour", "Do nothing"):
        shop.add(title)
    hang = Hang()
    shop.script.on("Greet", write("greeting.txt", "hello\n"), hang)
    shop.script.on("Choose a colour", report("question", question="Red or green?"))
    tray = desktop.start_tray("--hidden")
    desktop.icon()
    indicator = Indicator(desktop, tray)
    tray.call("build", ids=[1, 2])
    indicator.await_item("1 build queued or waiting")
    indicator.choose("Building: #1 Greet <b>user__id</b>")
    assert indicator.title() == "ideamine: building #1, inbox empty"
    await_text(desktop, "Write greeting.txt")

    hang.release()
    assert desktop.await_notification("Red or green?") == [
        "Build #1 is ready to review · Greet &lt;b&gt;user_id&lt;/b&gt;\nThe check has passed",
        "Build #2 has a question · Choose a colour\nRed or green?",
    ]
    indicator.await_item("2 builds to review")
    await_text(desktop, "1 file changed")

    # A check of the user's is no news, even if it turns a ready build into a failed one.
    finish = Path(shop.show()["worktree"], "finish")
    sandbox.run("builds", "setup", "--check", "until [ -e finish ]; do sleep 0.1; done; exit 1")
    tray.call("check_build", id=1, wait=False)
    wait_until(lambda: "building #1" in indicator.title())
    finish.touch()
    wait_until(lambda: indicator.title() == "ideamine: 2 builds to review, inbox empty")
    assert "Traceback" not in desktop.tray_errors()

    # After a restart, the only news is what has ended meanwhile.
    sandbox.run("quit")
    tray.process.wait()
    shop.build(3)
    tray = desktop.start_tray("--hidden")
    desktop.await_notification("#3")
    shop.script.on("Green", shell("true"), report("question", question="Which green?"))
    tray.call("retry_build", id=2, note="Green")
    assert desktop.await_notification("Which green?")[2:] == [
        "Build #3 has failed · Do nothing\nThe model changed nothing.",
        "Build #2 has a question · Choose a colour\nWhich green?",
    ]
    assert "Traceback" not in desktop.tray_errors()
