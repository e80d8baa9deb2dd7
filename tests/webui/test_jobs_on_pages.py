"""Jobs show on every page, outlast a reload, and say how they ended."""

import re
import threading

from playwright.sync_api import expect

from tests.support.browser import assert_usable, press
from tests.support.cards import cards_of
from tests.support.judge import judging
from tests.support.mock_model import refusal
from tests.support.sandbox import wait_until
from tests.support.stalling import StallingModel
from tests.support.transcripts import write_transcript


def fill_the_inbox(server):
    """With the samples, 25 ideas then await triage: a whole batch and a part of one."""
    for number in range(21):
        server.call("add", text=f"idea number {number}")


def after_one_batch(model, then):
    first = len(model.requests) + 1

    def respond(request):
        return judging()(request) if len(model.requests) == first else then(request)

    model.respond = respond


def awaiting(server):
    return sum(card["awaits_triage"] for card in cards_of(server))


def test_a_triage_outlasts_a_reload_and_a_cancelled_one_offers_its_undo(visit, server, model):
    fill_the_inbox(server)
    after_one_batch(model, model.hang)
    page = visit()
    press(page, "Triage 25")
    wait_until(lambda: len(model.requests) == 2)
    page.reload()
    status = page.get_by_role("status")
    expect(status).to_contain_text("Triaging 25 ideas: 20 done")
    expect(page.get_by_role("button", name="Triage 5")).to_be_disabled()
    press(page, "Cancel")
    expect(status).to_contain_text("Triage was cancelled. 20 ideas were judged.")
    press(page, "Undo")
    expect(page.get_by_role("button", name="Triage 25")).to_be_enabled()

    after_one_batch(model, lambda request: refusal(401, "invalid x-api-key"))
    press(page, "Triage 25")
    expect(status).to_contain_text("Triaged 20 ideas")
    page.reload()
    expect(status).to_contain_text("ANTHROPIC_API_KEY")
    expect(status).to_contain_text("5 still to triage")
    press(page, "Undo")
    wait_until(lambda: awaiting(server) == 25)


def test_a_failure_stays_until_it_is_dismissed(visit, server, model):
    model.respond = lambda request: refusal(401, "invalid x-api-key")
    for _ in range(2):
        job = server.call("sort", wait=False)["job"]
        wait_until(lambda job=job: server.call("jobs", id=job)["jobs"][0]["ended"])
    page = visit()
    failure = page.locator(".toast.error")
    expect(failure).to_contain_text("Triage failed.")
    page.locator("#idea-14").click()
    page.keyboard.press("Delete")
    expect(page.get_by_role("status")).to_contain_text("Removed")
    expect(failure).to_have_count(1)

    other = visit("usage")
    expect(other.locator(".toast.error")).to_contain_text("ANTHROPIC_API_KEY")
    assert_usable(other)
    press(other, "Dismiss")
    expect(failure).to_have_count(0)
    assert server.call("open_jobs")["jobs"] == []


def test_a_job_that_ends_while_no_page_is_open_is_told_once(visit, server, model):
    is_closed = threading.Event()
    model.respond = lambda request: is_closed.wait(30) and judging()(request)
    page = visit()
    press(page, "Triage 4")
    wait_until(lambda: model.requests)
    page.close()
    is_closed.set()
    wait_until(lambda: server.call("jobs")["jobs"][0]["state"] == "done")
    page = visit("flow")
    expect(page.get_by_role("status")).to_contain_text("Triaged 4 ideas")
    press(page, "Undo")
    wait_until(lambda: awaiting(server) == 4 and not server.call("open_jobs")["jobs"])


def test_a_triage_that_was_killed_says_what_it_had_judged(sandbox, visit, server, model):
    fill_the_inbox(server)
    after_one_batch(model, model.hang)
    page = visit()
    command = sandbox.launch("sort", "--limit", "25")
    expect(page.get_by_role("status")).to_contain_text("20 done")
    command.kill()
    expect(page.locator(".toast.error")).to_contain_text("stopped midway. 20 ideas were judged.")


def test_the_button_counts_what_it_triages_also_under_a_filter(visit, server):
    (idea,) = server.call("add", text="queued by hand #mine")["ideas"]
    server.call("update", id=idea["id"], status="do")
    page = visit("board?tag=mine")
    press(page, "Triage 1")
    expect(page.get_by_role("status")).to_contain_text("Triaged 1 idea (")
    expect(page.get_by_role("status")).to_contain_text("4 still to triage")
    expect(page.get_by_role("button", name="Triage", exact=True)).to_be_disabled()

    page.get_by_role("link", name="Home").click()
    expect(page.get_by_role("main")).to_contain_text("4 ideas to triage")
    press(page, "Triage")
    expect(page.get_by_role("status")).to_contain_text("Triaged 4 ideas")


def test_an_import_is_told_once_though_its_dialog_hears_of_it_late(sandbox, visit, server):
    question = "Why is the total of the basket one cent too high when it has a coupon in it?"
    write_transcript(sandbox, "a", question, "It rounds twice: for each line, and for the sum.")
    page = visit("memories")
    press(page, "Import")
    expect(page.get_by_role("dialog").get_by_role("button", name="Claude Code")).to_be_visible()
    page.route("**/api/memory", lambda route: route.fulfill(status=503))
    press(page, "Claude Code")
    wait_until(lambda: page.title() and server.call("open_jobs")["jobs"])
    for _ in range(3):  # The page takes a job on at its second look.
        page.wait_for_event("request", lambda sent: sent.url.endswith("/open_jobs"))
    page.unroute("**/api/memory")
    expect(page.get_by_role("dialog")).to_contain_text("Imported: 1 new")
    wait_until(lambda: page.title() and not server.call("open_jobs")["jobs"])
    assert page.locator(".toast").all_inner_texts() == []


def test_the_vectors_of_an_import_show_their_progress(visit, sandbox, server, embedding_server):
    stalling = StallingModel(sandbox, embedding_server)
    stalling.import_chats()
    page = visit()
    working = page.locator(".toast.working")
    expect(working).to_contain_text(re.compile(r"Indexing by meaning: \d+%"))
    stalling.go_on()
    expect(working).to_have_count(0, timeout=240_000)
    expect(page.locator(".toast")).to_have_count(0)
