import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.browser import launch, login_link
from tests.support.judge import use_api

expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def playwright():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="package")
def headless_shell(playwright, tmp_path_factory):
    """Chromium's engine without the browser around it, which is half of what a page costs."""
    # A page lives too briefly for the optimizing compilers to pay, and the GPU would be emulated.
    options = ["--js-flags=--max-opt=1", "--disable-gpu"]
    home = tmp_path_factory.mktemp("chromium")
    with launch(playwright, home, "chromium-headless-shell", options) as browser:
        yield browser


@pytest.fixture
def browser(request, playwright, sandbox):
    if request.node.get_closest_marker("whole_browser"):
        with launch(playwright, sandbox.root / "tmp") as browser:
            yield browser
    else:
        yield request.getfixturevalue("headless_shell")


@pytest.fixture
def server(sandbox, model):
    sandbox.add_samples()
    use_api(sandbox, model)
    return sandbox.serve()


@pytest.fixture
def context(browser, server):
    """A script's error, or a request to another origin, fails the test."""
    context = browser.new_context()
    faults = []

    def note_error(line):
        # Chromium logs each refusal of the server's, which the pages show in their own words.
        if line.type == "error" and not line.text.startswith("Failed to load resource"):
            faults.append(line.text)

    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", note_error)
    own = (server.url, f"blob:{server.url}")
    context.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
    yield context
    context.close()
    assert faults == []


@pytest.fixture
def visit(context, server):
    """Opens a logged-in page."""

    def visit(view="", window="dashboard"):
        page = context.new_page()
        path, _, options = view.partition("?")
        page.goto(f"{login_link(server, path, window=window)}&{options}")
        if window == "dashboard":  # It starts after the page has loaded.
            page.locator(".app").wait_for(state="attached")
        return page

    return visit
