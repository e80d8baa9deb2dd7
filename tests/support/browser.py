"""Drives the pages in the system's Chromium."""

from contextlib import contextmanager
from datetime import datetime, timedelta

from playwright.sync_api import expect, sync_playwright

from tests.support.sandbox import TOOLS, tool, wait_until

_AXE = TOOLS / "node_modules" / "axe-core" / "axe.min.js"


@contextmanager
def chromium(home):
    """The whole browser, as users have it, with no window."""
    with sync_playwright() as playwright, launch(playwright, home) as browser:
        yield browser


def launch(playwright, home, program="chromium", options=()):
    """The browser keeps whatever it writes in the folder `home`."""
    env = {"HOME": str(home), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
    return playwright.chromium.launch(executable_path=tool(program), args=list(options), env=env)


def login_link(server, view="", *, window="dashboard"):
    """A link that logs one page of a plain server in. `view` is a route such as `idea/12`."""
    return server.call("show", window=window, view=view)["url"]


def press(page, name):
    """In the dialog that is on top, if there is one."""
    reachable = page.locator("dialog:modal:last-of-type, body:not(:has(dialog:modal))")
    reachable.get_by_role("button", name=name, exact=True).first.click()


def hold_next(page, operation):
    """Holds back the next call of an operation. The result waits for it, and returns its route."""
    held = []

    def hold(route):
        held.append(route)

    page.route(f"**/api/{operation}", hold, times=1)
    # Playwright hands requests over only during a call.
    return lambda: wait_until(lambda: page.title() and held)[0]


def stop_timers(page):
    """No timer that the page sets from now on fires, until `page.clock.resume()`."""
    page.clock.install()
    page.clock.pause_at(datetime.now() + timedelta(minutes=1))


def assert_usable(page):
    """Light and wide, then dark and 400 pixels narrow."""
    # A row is dimmed while its request runs.
    expect(page.locator('.setting[aria-busy="true"]')).to_have_count(0)
    assert axe_violations(page) == []
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 400, "height": 760})
    assert axe_violations(page) == []
    assert page.evaluate("document.body.scrollWidth") <= 400


def axe_violations(page):
    """What axe finds on the page as it stands, a line for each element."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(f"() => {{ {_AXE.read_text()} }}")
    run = "axe.run({resultTypes: ['violations'], preload: false}).then(found => found.violations)"
    return [
        f"{violation['id']}: {node['html'][:200]} {node['failureSummary']}"
        for violation in page.evaluate(run)
        for node in violation["nodes"]
    ]
