import pytest

pytestmark = pytest.mark.slow


def test_the_tray_starts_tells_of_the_line_and_goes_on_once_it_is_fixed(sandbox, desktop):
    sandbox.home.mkdir(exist_ok=True)
    (path := sandbox.home / "config.json").write_text('{\n"theme": "dark",\n}')
    tray = desktop.start_tray("--hidden")
    desktop.icon()
    desktop.await_notification("comma of line 2")
    assert tray.post("add", text="meanwhile").json()["code"] == "kept"
    path.write_text("{}")
    assert tray.idea(1)["text"] == "meanwhile"
    assert "Traceback" not in desktop.tray_errors()
