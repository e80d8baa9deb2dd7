"""The Builds page, with real builds: the pinned Claude Code, git and the sandbox."""

import json
import re
from pathlib import Path
from unittest import mock

import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_usable, press
from tests.support.builder import Hang, report, shell, usage_limit, use_subscription, write
from tests.support.git import commit
from tests.support.github import URL
from tests.support.sandbox import wait_until
from tests.support.workshop import Workshop

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"
PRICES = f'def total(prices):\n    # {MARKUP}\n    return sum(prices) * 2 + "\u202e"\n'


@pytest.fixture
def shop(sandbox, model):
    return Workshop(sandbox, model, check="echo '<b>2 passed</b>'; ! ls forbidden.txt 2>/dev/null")


@pytest.fixture
def server(sandbox, shop):
    """Programs that a test puts into `bin` come first on the app's path."""
    use_subscription(sandbox)
    (programs := sandbox.root / "bin").mkdir()
    sandbox.env |= {"PATH": f"{programs}:{sandbox.env['PATH']}", "TERMINAL": "terminal"}
    sandbox.env |= {"GH_TOKEN": "valid", "GH_TELEMETRY": "0", "DO_NOT_TRACK": "1"}
    return sandbox.serve()


def add_program(sandbox, name, script):
    (program := sandbox.root / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)


def build(shop, title, *steps):
    number = shop.add(title)
    shop.script.on(title, *steps)
    return shop.build(number)


def await_button(page, name):
    """A build's buttons work once it has been on screen for a moment."""
    expect(page.get_by_role("button", name=name, exact=True)).to_be_enabled(timeout=60_000)


def widen(page):
    page.emulate_media(color_scheme="light")
    page.set_viewport_size({"width": 1280, "height": 720})


def test_ideas_are_queued_on_the_board_and_each_is_merged_with_one_key(
    sandbox, shop, server, visit
):
    for title in ("Add the total", "Add a greeting"):
        shop.add(title)
    hang = Hang(report(summary=f"Added `total`. {MARKUP}"))
    shop.script.on("Add the total", write("prices.py", PRICES), hang)
    shop.script.on("Add a greeting", write(f"{MARKUP}.txt", "hello\n"), report())
    page = visit()
    page.locator("#idea-1").click(modifiers=["Control"])
    page.locator("#idea-2").click(modifiers=["Control"])
    await_button(page, "Build 2")
    page.keyboard.press("b")
    expect(page.locator("#idea-2")).to_contain_text("Queued")
    page.locator("#idea-1").get_by_text("Running").click()
    expect(page.get_by_role("group", name="Progress")).to_contain_text("prices.py")
    assert page.url.endswith("#/builds/1")
    assert_usable(page)

    hang.release()
    board = visit("idea/2")
    line = board.locator(".review-line", has_text="to review")
    expect(line).to_have_text("2 builds to review2 ready", timeout=60_000)
    expect(board.get_by_role("link", name="Builds 2 to review")).to_be_visible()
    expect(board.locator(".ticket .build-link")).to_have_attribute("href", "#/builds/2")
    assert_usable(board)
    home = visit("home")
    expect(home.locator(".page section").first).to_contain_text("#2 Add a greeting")
    assert_usable(home)

    widen(page)
    review = page.locator(".review")
    for words in (f"Added total. {MARKUP}", "The check has passed", "Haiku", " of $5.00", "1 MB"):
        expect(review).to_contain_text(words)
    expect(review.locator(".added .keyword").first).to_have_text("def")
    expect(review.locator(".added .comment")).to_have_text(f"# {MARKUP}")
    expect(review.locator(".invisible")).to_have_text("<U+202E>")
    review.get_by_text("Passed", exact=True).click()
    expect(page.get_by_role("group", name="Output of the check")).to_have_text("<b>2 passed</b>")
    await_button(page, "Merge")
    assert_usable(page)
    widen(page)

    # The test moves the clock, so that each press comes soon after the second build has appeared.
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now() / 1000") + 60)
    page.keyboard.down("m")

    def has_moved_on():
        page.clock.run_for(100)
        return review.get_by_role("heading", name="#2 Add a greeting").count()

    wait_until(has_moved_on)
    for _ in range(4):
        page.keyboard.up("m"), page.keyboard.down("m")
        page.clock.run_for(600)
    page.clock.resume()
    await_button(page, "Merge")
    page.keyboard.down("m")  # The key is still held, and repeats.
    expect(review.locator(".diff-path")).to_have_text(f"{MARKUP}.txt")
    assert page.locator("img").count() == 0
    assert [job["kind"] for job in server.call("jobs")["jobs"]] == ["merge"]
    assert shop.states() == {1: "merged", 2: "ready"}

    page.keyboard.up("m"), page.keyboard.press("m")
    expect(page.locator(".review-verdict")).to_have_text("Merged into main", timeout=60_000)
    expect(page.get_by_role("group", name="To review")).to_contain_text("Nothing awaits")
    assert (sandbox.project / "prices.py").read_text() == PRICES
    assert (shop.lane(1), shop.lane(2)) == ("done", "done")
    assert_usable(page)
    page.get_by_role("link", name="Figures").click()
    expect(page.get_by_role("row", name="Haiku")).to_contain_text("Haiku2002 of 2")


def test_comments_and_a_note_outlast_mishaps_and_go_back_as_one_retry(shop, visit):
    build(
        shop, "Add the total", shell("echo A store. > README.md"), write("a.py", PRICES), report()
    )
    asking = report("question", summary="", question=f"In which language? {MARKUP}")
    build(shop, "Add a greeting", asking)
    page = visit("builds")
    expect(page.locator(".diff-line")).to_have_count(5)
    for key in ("l", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    page.keyboard.type("Keep my words")
    for key in ("Escape", "l", "ArrowDown", "Enter", "Escape", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    page.keyboard.type("Why times 2?")
    page.keyboard.press("Escape"), page.keyboard.press("r")
    page.keyboard.type("Almost.")
    page.keyboard.press("Escape"), page.keyboard.press("j")

    expect(page.locator(".review-question")).to_contain_text(f"In which language? {MARKUP}")
    expect(page.get_by_label("Answer")).to_have_value("")
    assert_usable(page)
    widen(page)
    shop.script.on("Welsh", write("greeting.txt", "helo\n"), report())
    page.get_by_label("Answer").fill("Welsh")
    press(page, "Send the answer")
    expect(page.locator(".diff")).to_contain_text("helo", timeout=60_000)

    page.get_by_role("link", name="#1 Add the total").click()
    page.reload()
    expect(page.get_by_label("Comment on a.py:3", exact=True)).to_have_value("Why times 2?")
    await_button(page, "Merge")
    page.keyboard.press("m")
    expect(page.locator(".toast")).to_contain_text("comments that you have not sent")
    press(page, "Dismiss")
    page.route("**/api/retry_build", lambda request: request.abort(), times=1)
    press(page, "Retry")
    expect(page.locator(".review-foot")).to_contain_text("not answering")
    page.get_by_text("2 comments will go").click()
    assert_usable(page)

    shop.script.on("Almost.", shell("echo '# Doubled.' >> a.py"), report())
    page.get_by_label("Note", exact=True).press("Control+Enter")
    expect(page.locator(".diff")).to_contain_text("# Doubled.", timeout=60_000)
    sent = json.loads(shop.script.prompts[-1])
    assert sent["note"] == "Almost."
    assert [(each["path"], each["line"], each["text"]) for each in sent["comments"]] == [
        ("a.py", 3, "Why times 2?"),
        ("README.md", 1, "(On a line that you removed.) Keep my words"),
    ]
    await_button(page, "Merge")
    expect(page.get_by_label("Note", exact=True)).to_have_value("")
    expect(page.locator(".diff-comment")).to_have_count(0)


def test_a_conflict_is_retried_on_the_new_base_and_nothing_unseen_is_merged(sandbox, shop, visit):
    build(shop, "Add a greeting", write("greeting.txt", "hello\n"), report())
    (sandbox.project / "greeting.txt").write_text("hi\n")
    commit(sandbox, "Greet")
    page = visit("builds/1")
    await_button(page, "Merge")
    page.keyboard.press("m")
    expect(page.locator(".review-verdict")).to_contain_text("conflicts with this build in greeting")
    await_button(page, "Merge")
    assert_usable(page)
    shop.script.on("conflicts", shell("printf 'hi\\nhello\\n' > greeting.txt"), report())
    press(page, "Retry on the new base")
    expect(page.locator(".diff-line")).to_have_text(["hi", "hello"], timeout=60_000)

    await_button(page, "Merge")
    Path(shop.show()["worktree"], "unseen.txt").write_text("Added in the chat.\n")
    press(page, "Merge")
    expect(page.locator(".review-foot")).to_contain_text("changed since it was shown")
    expect(page.locator(".diff")).to_contain_text("Added in the chat.")
    expect(page.locator(".review-verdict")).to_contain_text("Unchecked.")
    await_button(page, "Merge unchecked")
    page.keyboard.press("t")
    await_button(page, "Merge")
    assert shop.states() == {1: "ready"}

    add_program(sandbox, "terminal", f'echo "$@" > "{sandbox.root}/opened"')
    page.keyboard.press("o")
    expect(page.locator(".toast")).to_contain_text("Opened the chat of #1")
    assert "builds chat 1" in (sandbox.root / "opened").read_text()


def test_a_pull_request_is_a_link_only_if_it_is_a_web_address(sandbox, shop, github, visit):
    build(shop, "Add a greeting", write("greeting.txt", "hello\n"), report())
    page = visit("builds/1")
    await_button(page, "Pull request")
    page.keyboard.press("Shift+P")
    expect(page.locator(".review-foot")).to_contain_text("has no remote")

    shop.git("init", "--bare", sandbox.root / "remote")
    shop.git("remote", "add", "origin", "https://github.com/example/shop.git")
    shop.git("config", "remote.origin.pushurl", sandbox.root / "remote")
    for address, links in ((URL, 1), ("javascript:alert(1)", 0)):
        with mock.patch("tests.support.github.URL", address):
            press(page, "Pull request")
            expect(page.locator(".review-heading")).to_contain_text(address)
        assert page.get_by_role("link", name=address).count() == links
    assert [request["title"] for request in github.created] == ["Add a greeting"]


def test_failed_and_waiting_builds_say_why_and_are_discarded_or_cancelled(sandbox, shop, visit):
    sandbox.run("builds", "setup", "--check", "echo 1 failed; exit 1")
    number = shop.add("Add a file")
    outside = write(sandbox.user / "outside.txt", "x\n")
    shop.script.on("Add a file", outside, shell("echo x > a.txt"), report())
    shop.build(number)
    sandbox.run("builds", "setup", "--install", "echo 'No such package'; exit 3")
    build(shop, "Add a greeting")
    sandbox.run("builds", "setup", "--install", "")
    build(shop, "Add the total", usage_limit())
    page = visit("builds")
    expect(page.get_by_role("group", name="Output of the check")).to_contain_text("1 failed")
    expect(page.locator(".refusals")).to_contain_text("outside.txt")
    await_button(page, "Discard")
    page.keyboard.press("m")
    assert_usable(page)
    widen(page)

    page.keyboard.press("Control+k"), page.keyboard.type("discard"), page.keyboard.press("Enter")
    expect(page.get_by_role("group", name="Output of the install")).to_have_text("No such package")
    assert_usable(page)
    page.keyboard.press("j")
    await_button(page, "Try now"), await_button(page, "Cancel")
    assert_usable(page)
    page.keyboard.press("Shift+X")
    expect(page.locator(".review-heading .badge")).to_have_text("Discarded")
    assert shop.states() == {1: "discarded", 2: "failed", 3: "discarded"}
    page.get_by_role("link", name="All builds").click()
    expect(page.get_by_role("group", name="Closed").get_by_role("link")).to_have_count(2)
    assert_usable(page)


def test_with_no_sandbox_the_check_is_offered_only_after_the_whole_diff(sandbox, shop, visit):
    add_program(sandbox, "bwrap", "exit 1")
    files = [write(f"{name}.txt", "line\n" * 80) for name in "abc"]
    build(shop, "Add three files", *files, report())
    page = visit("builds/1")
    expect(page.locator(".review-verdict")).to_contain_text("Unchecked. There is no sandbox")
    await_button(page, "Merge unchecked")
    run = page.get_by_role("button", name="Run the check unconfined")
    expect(page.get_by_role("button", name="not yet shown")).to_be_attached()
    expect(run).to_have_count(0)
    for _ in files:
        page.keyboard.press("l")
        expect(page.locator(".diff-file:focus-within .diff-line")).to_have_count(80)
    page.keyboard.press("t")
    expect(run).to_be_focused()
    assert shop.show()["build"]["check"] == "unchecked"
    assert_usable(page)
    page.keyboard.press("Enter")
    expect(page.locator(".review-verdict")).to_have_text("The check has passed.")


def test_a_large_diff_is_fetched_as_it_is_read(sandbox, shop, visit):
    many = 'for n in $(seq 100 399); do echo "x = $n" > part$n.py; done'
    long = "seq 5000 | sed 's/.*/value_& = compute(&, \"text\")  # note/' > zebra.py"
    build(shop, "Split it up", shell(f"{many}; {long}"), report())
    page = visit()
    fetched = []
    page.on("request", lambda sent: "build_diff" in sent.url and fetched.append(sent))
    page.keyboard.press("g"), page.keyboard.press("q")
    expect(page.locator(".diff-heading")).to_contain_text("301 files changed")
    expect(page.locator(".diff-line").first).to_have_text("x = 100")
    page.keyboard.press("/"), page.keyboard.type("zebra"), page.keyboard.press("Enter")
    zebra = page.locator(".diff-file:focus-within")
    expect(zebra.locator(".diff-line")).to_have_count(5000)
    expect(zebra.locator(".diff-line").first).to_be_in_viewport()
    assert len(fetched) < 60
    zebra.locator(".gutter").last.click()
    expect(page.get_by_label("Comment on zebra.py:5000")).to_be_focused()


def test_the_key_with_no_card_chosen_builds_the_best_idea_once(sandbox, shop, visit):
    for title in ("First", "Second"):
        sandbox.run("edit", str(shop.add(title)), "--lane", "do")
    shop.script.on("", Hang())
    page = visit("settings")
    expect(page.get_by_role("heading", name="Connections")).to_be_visible()
    for key in "bgb":
        page.keyboard.press(key)
    expect(page.locator(".card")).to_have_count(2)
    assert shop.states() == {}
    page.keyboard.down("b")
    expect(page.locator(".toast")).to_contain_text(re.compile("Queued #[12] to be built"))
    page.keyboard.down("b"), page.keyboard.up("b")
    (number,) = wait_until(shop.states)
    page.goto(page.url.replace("#/", f"#/idea/{3 - number}"))
    page.locator(".ticket").get_by_role("button", name="Build", exact=True).click()
    expect(page.locator(".build-link")).to_contain_text("Queued")
    page.keyboard.press("v")
    expect(page.locator(".review-verdict")).to_contain_text("Queued for ideamine/")
