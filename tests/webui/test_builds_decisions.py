"""Each decision on a build is made once, on the build that is shown, and can be taken back."""

import pytest
from playwright.sync_api import expect

from ideamine.app.builds import worker
from ideamine.base.clock import now
from tests.support.browser import press
from tests.support.builder import report, use_subscription, write
from tests.support.sandbox import wait_until
from tests.support.workshop import Workshop
from tests.webui.test_builds_review import await_button, build

pytestmark = pytest.mark.slow


@pytest.fixture
def shop(sandbox, model):
    return Workshop(sandbox, model, check="true")


@pytest.fixture
def server(sandbox, shop):
    use_subscription(sandbox)
    return sandbox.serve()


def test_a_discard_takes_one_build_and_is_undone_without_a_model(shop, server, visit):
    for name in ("first", "second"):
        build(shop, f"Add the {name} file", write(f"{name}.txt", "x\n"), report())
    page = visit("builds/1")
    await_button(page, "Discard")
    press(page, "Retry")
    expect(page.get_by_label("Note", exact=True)).to_be_focused()
    expect(page.locator(".feedback .field-error")).to_contain_text("Say what should change")

    page.get_by_role("button", name="Discard", exact=True).dblclick()
    expect(page.get_by_role("heading", name="#2 Add the second")).to_be_visible()
    assert shop.states() == {1: "discarded", 2: "ready"}
    seen = {"queued": shop.show()["build"]["queued"], "state": "ready"}
    stale = server.post("retry_build", id=1, note="From a stale page.", shown=seen).json()
    assert "changed since it was shown" in stale["error"]

    page.keyboard.press("Control+z")
    expect(page.get_by_role("group", name="To review").get_by_role("link")).to_have_count(2)
    assert (shop.lane(1), len(shop.calls())) == ("doing", 2)
    page.get_by_role("link", name="#1 Add the first").click()
    expect(page.locator(".diff-path")).to_have_text("first.txt")
    await_button(page, "Merge")
    page.get_by_role("button", name="Merge", exact=True).dblclick()
    expect(page.get_by_role("heading", name="#2 Add the second")).to_be_visible()
    assert shop.states() == {1: "merged", 2: "ready"}


def test_a_ready_build_leaves_the_review_with_its_idea_and_comes_back(shop, server, visit, machine):
    build(shop, "Add a file", write("a.txt", "x\n"), report())
    page = visit("builds/1")
    to_review = page.get_by_role("group", name="To review")
    for status in ("done", "dropped"):
        expect(to_review).to_contain_text("#1 Add a file")
        server.call("update", id=1, status=status)
        expect(to_review).to_contain_text("Nothing awaits")
        expect(page.locator(".review-verdict")).to_have_text(f"The idea is {status}.")
        server.call("undo")
    await_button(page, "Merge")

    server.call("update", id=1, status="dropped")
    machine.time = now()
    machine.wait(minutes=11)
    worker.work(machine.app)
    assert shop.show()["worktree"] is None
    await_button(page, "Bring back")
    press(page, "Bring back")
    expect(page.locator(".review-foot")).to_contain_text("#1 is dropped.")
    server.call("update", id=1, status="reopen")
    press(page, "Bring back")
    expect(to_review).to_contain_text("#1 Add a file")


def test_a_merge_shows_after_a_reload_and_can_be_cancelled(sandbox, shop, server, visit):
    build(shop, "Add a file", write("a.txt", "x\n"), report())
    sandbox.run("builds", "setup", "--check", "sleep 600")
    page = visit("builds/1")
    await_button(page, "Merge")
    press(page, "Merge")
    wait_until(shop.programs)
    page.reload()
    page.locator(".toast.working").get_by_role("button", name="Cancel").click()
    expect(page.locator(".toasts")).to_contain_text("The merge was cancelled.")
    assert (shop.states(), shop.programs()) == ({1: "ready"}, [])
